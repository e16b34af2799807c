//! Runs a program to its end, and looks at other processes.

use std::io::{self, ErrorKind, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::os;
use crate::error::LogError;

/// A process that the program started may keep its pipes open for ever.
const OUTPUT_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub struct ProcessInfo {
    pub name: String,
    pub memory_bytes: u64,
    pub cpu_time: Duration,
    pub activity: Activity,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    /// It runs, or waits for a core or the disk. Only Linux tells this reliably.
    Busy,
    /// By a signal or a debugger.
    Stopped,
    Other,
}

/// A program that is still running after `timeout` is ended. `Duration::MAX` is no limit.
pub fn run(command: &mut Command, input: &str, timeout: Duration) -> io::Result<Output> {
    log_start(command);
    let mut child = os::spawn_tied(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let streams = [child.stdout.take().map(drain), child.stderr.take().map(drain)];
    if let Some(mut stdin) = child.stdin.take() {
        stdin.write_all(input.as_bytes()).log_error();
    }
    let (pid, (sender, receiver)) = (child.id(), mpsc::channel());
    std::thread::spawn(move || sender.send(child.wait()));
    let Ok(status) = receiver.recv_timeout(timeout) else {
        os::terminate(pid).log_error();
        return Err(io::Error::new(ErrorKind::TimedOut, format!("it did not finish within {} s", timeout.as_secs())));
    };
    let ([stdout, stderr], status) = (streams.map(|pieces| pieces.map(text_of).unwrap_or_default()), status?);
    log::debug!("pid {pid} ended ({status})\n{stdout}{stderr}");
    Ok(Output { status, stdout, stderr })
}

/// Without the command's environment, which can hold secrets.
pub fn log_start(command: &Command) {
    log::debug!("running {} {:?}", command.get_program().display(), command.get_args().collect::<Vec<_>>());
}

/// Nothing when no such process runs.
pub fn info(pid: u32) -> Option<ProcessInfo> {
    let mut system = System::new().ok()?;
    let pid = Pid::from_u32(pid);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory().with_cpu();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    let process = system.process(pid)?;
    Some(ProcessInfo {
        name: process.name().to_string_lossy().into_owned(),
        memory_bytes: process.memory(),
        cpu_time: Duration::from_millis(process.accumulated_cpu_time()),
        activity: match process.status() {
            ProcessStatus::Run | ProcessStatus::UninterruptibleDiskSleep if cfg!(target_os = "linux") => Activity::Busy,
            ProcessStatus::Stop | ProcessStatus::Tracing => Activity::Stopped,
            _ => Activity::Other,
        },
    })
}

fn drain(mut pipe: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, pieces) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = pipe.read(&mut buffer)
            && sender.send(buffer[..count].to_vec()).is_ok()
        {}
    });
    pieces
}

fn text_of(pieces: Receiver<Vec<u8>>) -> String {
    let deadline = Instant::now() + OUTPUT_TIMEOUT;
    let next = || pieces.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok();
    String::from_utf8_lossy(&std::iter::from_fn(next).flatten().collect::<Vec<_>>()).into_owned()
}
