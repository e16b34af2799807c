//! The programs that run on this machine, as far as this user may see them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::sys::disk;

pub struct Running {
    pub pid: u32,
    pub program: PathBuf,
    /// The first is the program, as it was named.
    pub arguments: Vec<OsString>,
    /// Its variable HOME.
    pub home: Option<PathBuf>,
    /// To the second.
    pub started: SystemTime,
    pub parent: Option<u32>,
}

pub fn all() -> Vec<Running> {
    find(ProcessesToUpdate::All)
}

pub fn with_pids(pids: impl IntoIterator<Item = u32>) -> Vec<Running> {
    find(ProcessesToUpdate::Some(&pids.into_iter().map(Pid::from_u32).collect::<Vec<_>>()))
}

/// The processes that were started from this file, even if it has been replaced since.
pub fn pids_of(program: &Path) -> Vec<u32> {
    let Ok(program) = program.canonicalize() else { return Vec::new() };
    if !cfg!(target_os = "linux") {
        let is_named = |process: &&Running| {
            process.arguments.first().and_then(|first| Path::new(first).file_name()) == program.file_name()
        };
        return all().iter().filter(is_named).map(|process| process.pid).collect();
    }
    // One system call for each process, where sysinfo makes fifteen. A replaced file's name ends in " (deleted)".
    let runs_it = |folder: &PathBuf| {
        let file = folder.join("exe").read_link().unwrap_or_default();
        file.as_os_str().as_encoded_bytes().starts_with(program.as_os_str().as_encoded_bytes())
    };
    let folders = disk::list("/proc".as_ref()).unwrap_or_default().into_iter().filter(runs_it);
    folders.filter_map(|folder| folder.file_name()?.to_str()?.parse().ok()).collect()
}

fn find(processes: ProcessesToUpdate) -> Vec<Running> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let wanted = ProcessRefreshKind::nothing().without_tasks();
    let wanted = wanted.with_exe(UpdateKind::Always).with_cmd(UpdateKind::Always).with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(processes, true, wanted);
    system.processes().values().filter_map(Running::of).collect()
}

impl Running {
    fn of(process: &Process) -> Option<Self> {
        let home = process.environ().iter().find_map(|variable| variable.to_str()?.strip_prefix("HOME="));
        Some(Self {
            pid: process.pid().as_u32(),
            program: process.exe().map(Path::to_owned)?,
            arguments: process.cmd().to_vec(),
            home: home.map(PathBuf::from),
            started: UNIX_EPOCH + Duration::from_secs(process.start_time()),
            parent: process.parent().map(Pid::as_u32),
        })
    }
}
