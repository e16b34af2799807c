//! Starting, stopping and asking the supervisor.

mod control;
mod event_loop;
mod hang;
mod last_good;
mod log;
mod message;
mod port;
mod port_watcher;
mod presence;
mod python;
mod record;
mod wire;

use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use self::control::SupervisorOrder;
pub use self::control::{Launch, Report, RunState};
use self::event_loop::{START_TIMEOUT, too_slow};
pub use self::last_good::last_good_settings;
pub use self::log::{follow_log, log_tail};
use self::port::Port;
pub use self::port::url_of;
pub use self::presence::{Presence, checked_report, dead_supervisor, death, end_unresponsive, presence, report};
pub use self::record::RunRecord;
use self::wire::{Contact, REPLY_TIMEOUT};
use crate::config::Config;
use crate::error::{Code, Error, IoContext, Remedy, Result};
use crate::event::WarningCode;
use crate::home::lock::{self, ChangeLock, Purpose};
use crate::home::{Context, builds};
use crate::runtime::receipt::Install;
use crate::server::background;
use crate::server::launcher::Launcher;
use crate::server::service::Unit;
use crate::settings::{self, proxy};
use crate::sys::{disk, os, process};

const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug)]
pub struct Start {
    /// Lifts `stop --hold`; any other start fails with `held`.
    pub explicit: bool,
    /// A supervisor started here exits with its last `Lease`; otherwise it is pinned.
    pub leased: bool,
    pub timeout: Duration,
}

impl Start {
    pub const BY_HAND: Self = Self { explicit: true, leased: false, timeout: START_TIMEOUT };
}

pub struct Attached {
    pub url: String,
    pub report: Report,
    /// Present after a leased start.
    pub lease: Option<Lease>,
}

/// Keeps a leased supervisor running until it is dropped or this process dies.
pub struct Lease {
    _connection: TcpStream,
}

/// Returns once a connection to the server will be answered. A running one is only attached to.
pub fn start(context: &Context, config: &Config, how: Start) -> Result<Attached> {
    let deadline = Instant::now() + how.timeout;
    if how.explicit {
        proxy::pick_up(context, config)?;
    }
    if let Some(server) = attach(context, how, deadline)?.filter(|server| !is_outdated(context, &server.report)) {
        return Ok(server);
    }
    // Before the lock, so that a search does not wait out a whole install only to time out.
    Install::current(&context.layout)?;
    let left = || deadline.saturating_duration_since(Instant::now());
    let held = ChangeLock::take_within(context, Purpose::Start, left())?;
    start_under(context, config, Start { timeout: left(), ..how }, &held)
}

/// Attaches to a supervisor that answers, and ends one that never will. A healthy one costs a single message.
pub fn attach_or_clear(context: &Context, how: Start) -> Result<Option<Attached>> {
    match attach(context, how, Instant::now() + how.timeout)? {
        Some(server) => Ok(Some(server).filter(|server| !is_outdated(context, &server.report))),
        None => end_unresponsive(context).map(|()| None),
    }
}

pub fn start_under(context: &Context, config: &Config, mut how: Start, held: &ChangeLock) -> Result<Attached> {
    let layout = &context.layout;
    let deadline = Instant::now() + how.timeout;
    if how.explicit {
        disk::remove(&layout.hold())?;
    }
    let mut launched = false;
    let mut child = None::<Child>;
    let outcome = loop {
        if let Some(server) = attach(context, how, deadline)? {
            if launched || !is_outdated(context, &server.report) {
                break Ok(server);
            }
            how.leased &= !server.report.pinned;
            stop(context, false)?;
        }
        if Instant::now() >= deadline {
            break Err(too_slow(how.timeout));
        }
        let has_exited = child.as_mut().is_some_and(|child| !matches!(child.try_wait(), Ok(None)));
        if lock::is_held(&layout.run_lock()) {
            if !launched {
                end_unresponsive(context)?;
            }
        } else if layout.hold().exists() {
            let hint = "start it with `searxng-bootstrap start`, or press Start on the card in DSH";
            break Err(Error::new(Code::Held, "SearXNG was stopped by hand and is held", hint));
        } else if !launched {
            (launched, child) = (true, launch(context, config, how, held)?);
        } else if let Some(failure) = RunRecord::read(layout)?.failure {
            break Err(failure);
        } else if has_exited {
            break Err(last_line(child.take()));
        }
        std::thread::sleep(POLL_INTERVAL);
    };
    // A long-lived client would otherwise collect a zombie for each start.
    if let Some(mut child) = child {
        std::thread::spawn(move || child.wait());
    }
    outcome
}

pub fn stop(context: &Context, hold: bool) -> Result<()> {
    let layout = &context.layout;
    if hold && layout.profile().is_dir() {
        disk::replace(&layout.hold(), b"")?;
    }
    end_unresponsive(context)?;
    let deadline = Instant::now() + REPLY_TIMEOUT;
    // A client may start the next supervisor at once, so only this one's end is awaited.
    let holder = || lock::RunLock::holder(layout).map(|holder| holder.pid);
    let first = holder();
    while lock::is_held(&layout.run_lock()) && holder() == first {
        // The supervisor answers this order by ending.
        wire::send(layout, SupervisorOrder::Stop, REPLY_TIMEOUT)?;
        std::thread::sleep(POLL_INTERVAL);
        if Instant::now() >= deadline {
            presence::end_by_force(layout)?;
        }
    }
    Unit::installed(context)?.inspect(|unit| unit.stop(context));
    presence::log_death(layout)
}

/// Replaces a running server with one that has today's runtime, settings and options, and
/// returns its address. The old one keeps serving if the new one fails. With none running it does nothing.
pub fn reload(context: &Context, config: &Config, held: &ChangeLock) -> Result<Option<String>> {
    end_unresponsive(context)?;
    let Some(report) = report(context)? else { return Ok(None) };
    let launch = Launch::new(&context.layout, config, Install::current(&context.layout)?);
    if report.can_become(&launch) {
        return reload_to(context, launch, held);
    }
    Port::bind(launch.bind, Some(0), None)?;
    Launcher::of(context, &launch.install)?.check(&launch.settings)?;
    stop(context, false)?;
    start_under(context, config, Start { leased: !report.pinned, ..Start::BY_HAND }, held)
        .map(|server| Some(server.url))
}

pub fn reload_to(context: &Context, launch: Launch, _held: &ChangeLock) -> Result<Option<String>> {
    let contact = wire::send(&context.layout, SupervisorOrder::Reload { launch: launch.into() }, 2 * START_TIMEOUT)?;
    Ok(contact.report().map(|report| report.url()))
}

pub fn restart(context: &Context, config: &Config) -> Result<String> {
    Install::current(&context.layout)?;
    let held = ChangeLock::take(context, Purpose::Restart)?;
    settings::undo_interrupted_edit(context, &held)?;
    proxy::pick_up(context, config)?;
    reload(context, config, &held)?;
    Ok(start_under(context, config, Start::BY_HAND, &held)?.url)
}

/// Becomes the supervisor, until stopped.
pub fn run_here(context: &Context, config: Result<Config>, leased: bool, on_ready: impl FnOnce(String)) -> Result<()> {
    let launch = config.and_then(|config| {
        let install = Install::to_start(&context.layout)?;
        proxy::pick_up_as_server(context, &config)?;
        Ok(Launch::new(&context.layout, &config, install))
    });
    event_loop::run(context, launch, !leased, on_ready)
}

/// Replaces a Python that hangs or has another proxy than the profile's, or ends a supervisor that hangs.
/// The connections that wait on a hung one are cut.
pub fn refresh(context: &Context) -> Result<()> {
    end_unresponsive(context)?;
    wire::send(&context.layout, SupervisorOrder::Attach { lease: true, wake: false }, START_TIMEOUT).map(drop)
}

/// Fails as a start would, when the chosen port or address cannot be had.
pub fn check_port(config: &Config) -> Result<()> {
    Port::bind(config.bind_address(), Some(config.port.unwrap_or(0)), None).map(drop)
}

fn attach(context: &Context, how: Start, deadline: Instant) -> Result<Option<Attached>> {
    let order = SupervisorOrder::Attach { lease: how.leased, wake: how.explicit };
    match wire::send(&context.layout, order, deadline.saturating_duration_since(Instant::now()))? {
        Contact::Answered(report, _connection) => Ok(Some(Attached {
            url: report.url(),
            report: *report,
            lease: how.leased.then_some(Lease { _connection }),
        })),
        Contact::NoAnswer => Ok(None),
        Contact::Hung => presence::end_by_force(&context.layout).map(|()| None),
    }
}

/// Whether it is another build's, and a start would bring this one. A service runs the home's copy of the program.
fn is_outdated(context: &Context, report: &Report) -> bool {
    let program = || match Unit::installed(context) {
        Ok(None) => background::program(&context.layout),
        _ => context.layout.binary(),
    };
    !report.is_this_build() && builds::is_this_build(&program())
}

/// Has the service manager run a supervisor, or else runs a detached one and returns it.
fn launch(context: &Context, config: &Config, how: Start, held: &ChangeLock) -> Result<Option<Child>> {
    let layout = &context.layout;
    Install::to_start(layout)?;
    settings::undo_interrupted_edit(context, held)?;
    proxy::pick_up(context, config)?;
    let record = RunRecord::read(layout)?;
    if record.failure.is_some() {
        RunRecord { failure: None, ..record }.write(layout)?;
    }
    if let Some(unit) = Unit::installed(context)? {
        match unit.start(context) {
            Ok(()) => return Ok(None),
            Err(error) => context
                .events
                .warn(WarningCode::WithoutService, format!("{error}; starting without the service manager")),
        }
    }
    let mut command = background::command(context);
    command.args(["--json", "supervise"]).args(how.leased.then_some("--leased"));
    command.args(config.port.map(|port| format!("--port={port}"))).arg(format!("--bind={}", config.bind_address()));
    command.arg("--settings").arg(config.settings_file(layout)).arg(format!("--idle-seconds={}", config.idle_seconds));
    command.stdout(Stdio::piped());
    process::log_start(&command);
    os::spawn_detached(&mut command).map(Some).or_cannot("run", command.get_program().as_ref())
}

/// Why a supervisor ended that could not write the reason down, as on a full disk.
fn last_line(supervisor: Option<Child>) -> Error {
    let said = supervisor.and_then(|child| child.wait_with_output().ok()).map(|said| said.stdout).unwrap_or_default();
    serde_json::from_str(String::from_utf8_lossy(&said).lines().last().unwrap_or_default()).unwrap_or_else(|_| {
        let hint = "run `searxng-bootstrap --foreground` to see why";
        Error::new(Code::StartFailed, "the supervisor ended before SearXNG was ready", hint)
            .with_remedy(Remedy::ShowLogs)
    })
}
