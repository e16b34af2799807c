//! The programs that run on this machine, as far as this user may see them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

pub struct Running {
    pub pid: u32,
    pub program: PathBuf,
    /// The first is the program, as it was named.
    pub arguments: Vec<OsString>,
    /// Its variable HOME.
    pub home: Option<PathBuf>,
    /// To the second.
    pub started: SystemTime,
    pub parent_name: Option<String>,
}

pub fn all() -> Vec<Running> {
    matching(|_, _| true)
}

/// Those whose pid and name are wanted. Only for them is more than that read.
pub fn matching(is_wanted: impl Fn(u32, &str) -> bool) -> Vec<Running> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let names = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, names);
    let wanted =
        system.processes().values().filter(|found| is_wanted(found.pid().as_u32(), &found.name().to_string_lossy()));
    let pids: Vec<Pid> = wanted.map(Process::pid).collect();
    let details = names.with_exe(UpdateKind::Always).with_cmd(UpdateKind::Always).with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, details);
    pids.iter().filter_map(|pid| Running::of(system.process(*pid)?, &system)).collect()
}

impl Running {
    fn of(process: &Process, system: &System) -> Option<Self> {
        let home = process.environ().iter().find_map(|variable| variable.to_str()?.strip_prefix("HOME="));
        let parent = process.parent().and_then(|pid| system.process(pid));
        Some(Self {
            pid: process.pid().as_u32(),
            program: process.exe().map(Path::to_owned)?,
            arguments: process.cmd().to_vec(),
            home: home.map(PathBuf::from),
            started: UNIX_EPOCH + Duration::from_secs(process.start_time()),
            parent_name: parent.map(|parent| parent.name().to_string_lossy().into_owned()),
        })
    }
}
