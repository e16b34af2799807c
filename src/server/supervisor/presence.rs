//! Whether a supervisor runs and answers, and the end of one that does not.

use std::fs::{File, TryLockError};
use std::net::{Ipv4Addr, TcpStream};
use std::time::{Duration, Instant};

use super::POLL_INTERVAL;
use super::control::{Report, SupervisorOrder};
use super::log::ServerLog;
use super::record::RunRecord;
use super::wire::{self, Contact, REPLY_TIMEOUT};
use crate::error::{Code, Error, LogError, Remedy, Result};
use crate::home::lock::{self, RunLock};
use crate::home::{Context, Layout};
use crate::sys::{disk, os, process};

/// A supervisor holds the lock without answering for less than this, when it starts and when it ends.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(5);
/// More than a health check can take on a loaded machine.
const CHECK_TIMEOUT: Duration = Duration::from_secs(90);
const PORT_TIMEOUT: Duration = Duration::from_secs(1);

pub enum Presence {
    Down,
    Up(Box<Report>),
    Unresponsive,
}

/// What the supervisor believes. Python is not asked.
pub fn report(context: &Context) -> Result<Option<Report>> {
    Ok(wire::send(&context.layout, SupervisorOrder::Status { check: false }, REPLY_TIMEOUT)?.report())
}

/// As `report`, after Python has been asked whether it is well.
pub fn checked_report(context: &Context) -> Result<Option<Report>> {
    Ok(wire::send(&context.layout, SupervisorOrder::Status { check: true }, CHECK_TIMEOUT)?.report())
}

/// As `checked_report`, and waits for a supervisor that is just starting or ending. Changes nothing.
pub fn presence(context: &Context) -> Result<Presence> {
    ask(&context.layout, true)
}

fn ask(layout: &Layout, check: bool) -> Result<Presence> {
    let deadline = Instant::now() + SILENCE_TIMEOUT;
    while lock::is_held(&layout.run_lock()) {
        match wire::send(layout, SupervisorOrder::Status { check }, if check { CHECK_TIMEOUT } else { REPLY_TIMEOUT })?
        {
            Contact::Answered(report, _) => return Ok(Presence::Up(report)),
            Contact::NoAnswer if Instant::now() < deadline => std::thread::sleep(POLL_INTERVAL),
            Contact::NoAnswer | Contact::Hung => return Ok(Presence::Unresponsive),
        }
    }
    Ok(Presence::Down)
}

/// A supervisor that hangs, or whose run record is lost, takes no order and would keep the profile for ever.
pub fn end_unresponsive(context: &Context) -> Result<()> {
    match ask(&context.layout, false)? {
        Presence::Unresponsive => end_by_force(&context.layout),
        Presence::Down | Presence::Up(_) => Ok(()),
    }
}

pub fn end_by_force(layout: &Layout) -> Result<()> {
    let Ok(run_lock) = File::open(layout.run_lock()) else { return Ok(()) };
    let is_held = || matches!(run_lock.try_lock_shared(), Err(TryLockError::WouldBlock));
    if !is_held() {
        return Ok(());
    }
    let RunRecord { control, port, .. } = RunRecord::read(layout)?;
    let recorded = control.map(|control| control.pid);
    // The pid comes from a file, so it is used only if that process is one of ours.
    let is_ours = |pid: &u32| process::info(*pid).is_some_and(|process| process.name.starts_with("searxng-boot"));
    let refusal = Error { hint: "it does not answer; end that process".into(), ..RunLock::refusal(layout) };
    match RunLock::holder(layout).map(|holder| holder.pid).or(recorded).filter(is_ours) {
        Some(pid) => os::terminate(pid).map_err(|cause| Error::io(format_args!("end pid {pid}"), &cause))?,
        // A supervisor ends when its lock is deleted.
        None => disk::remove(&layout.run_lock())?,
    }
    let deadline = Instant::now() + REPLY_TIMEOUT;
    while is_held() {
        if Instant::now() >= deadline {
            return Err(refusal.with_remedy(None));
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    drop(run_lock);
    // Python outlives its supervisor by a moment, and the next one wants the same port.
    let deadline = Instant::now() + PORT_TIMEOUT;
    let is_open = |port| TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), PORT_TIMEOUT).is_ok();
    while port.is_some_and(is_open) && Instant::now() < deadline {
        std::thread::sleep(POLL_INTERVAL);
    }
    ServerLog::open(layout).map(|log| log.write("the supervisor did not answer, and was ended")).log_error();
    forget_control(layout, recorded)
}

/// After a stop by hand, an earlier death is only history.
pub fn log_death(layout: &Layout) -> Result<()> {
    let Some(pid) = dead_supervisor(layout)? else { return Ok(()) };
    ServerLog::open(layout).map(|log| log.write(&death(pid).message)).log_error();
    forget_control(layout, Some(pid))
}

/// The pid of a supervisor that ended without clearing its record, since the machine was started.
pub fn dead_supervisor(layout: &Layout) -> Result<Option<u32>> {
    let is_down = || !lock::is_held(&layout.run_lock());
    if !is_down() {
        return Ok(None);
    }
    Ok(RunRecord::read(layout)?.uncleared_pid(layout).filter(|_| is_down()))
}

pub fn death(pid: u32) -> Error {
    let message = format!("the supervisor (pid {pid}) died: it was killed or it crashed");
    Error::new(Code::StartFailed, message, "the next search starts it again, and so does `searxng-bootstrap start`")
        .with_remedy(Remedy::Start)
}

fn forget_control(layout: &Layout, pid: Option<u32>) -> Result<()> {
    let record = RunRecord::read(layout)?;
    if record.control.as_ref().is_some_and(|control| Some(control.pid) == pid) {
        RunRecord { control: None, ..record }.write(layout).log_error();
    }
    Ok(())
}
