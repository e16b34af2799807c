//! The supervisor: holds the run lock and the port, and keeps one Python serving on it.

mod checks;
mod starts;

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant, SystemTime};

pub use self::starts::{START_TIMEOUT, too_slow};
use super::control::{self, Launch, Report, RunState, SupervisorOrder};
use super::log::ServerLog;
use super::message::LoopMessage;
use super::port::{self, Port};
use super::port_watcher::PortWatcher;
use super::python::PythonProcess;
use super::record::RunRecord;
use super::{presence, wire};
use crate::config::Config;
use crate::error::{Error, LogError, Result};
use crate::home::lock::{RunLock, RuntimeLease};
use crate::home::{Context, cache};
use crate::server::background;
use crate::server::launcher::LauncherEvent;
use crate::sys::http::AmbientProxy;
use crate::sys::{digest, os};

const FIRST_CLIENT_TIMEOUT: Duration = Duration::from_secs(15);
/// Long enough for a plugin that reloads to come back.
const LINGER: Duration = Duration::from_secs(2);
/// New connections cause at most one health check in this time.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Why the work at hand ends.
enum Exit {
    Stopped,
    Crashed(Error),
    Failed(Error),
}

impl From<Error> for Exit {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

enum ServerState {
    Absent,
    Awake(PythonProcess),
    Asleep,
}

/// Supervises until stopped. A failure is also left in the run record, for whoever waits on the start.
pub fn run(context: &Context, launch: Result<Launch>, pinned: bool, on_ready: impl FnOnce(String)) -> Result<()> {
    let held = RunLock::take(&context.layout)?;
    let earlier = RunRecord::read(&context.layout)?;
    let mut record = RunRecord { port: earlier.port, ..RunRecord::default() };
    let log = ServerLog::open(&context.layout)?;
    log.remove_old_queries().log_error();
    if let Some(pid) = earlier.uncleared_pid(&context.layout) {
        log.write(&presence::death(pid).message);
    }
    let supervisor = launch.and_then(|launch| Supervisor::new(context, &held, launch, pinned, &log, &mut record));
    let outcome = supervisor.and_then(|mut supervisor| {
        let Err(exit) = supervisor.serve(on_ready);
        record.port = Some(supervisor.port.address.port());
        match exit {
            Exit::Stopped => Ok(()),
            Exit::Crashed(error) | Exit::Failed(error) => Err(error),
        }
    });
    // A home that is being deleted must not be written to again.
    if held.is_in_place() {
        cache::sweep(&context.layout);
        log.write(&outcome.as_ref().map_or_else(|error| format!("gave up: {error}"), |()| "stopped".into()));
        RunRecord { control: None, failure: outcome.clone().err(), ..record }.write(&context.layout)?;
    }
    outcome
}

// Fields are dropped in this order. Clients are turned away first, and Python ends before the port and the runtime go.
struct Supervisor<'a> {
    inbox: Receiver<LoopMessage>,
    postponed: VecDeque<LoopMessage>,
    server: ServerState,
    watcher: Option<PortWatcher>,
    port: Port,
    _lease: RuntimeLease,
    context: &'a Context,
    held: &'a RunLock,
    log: &'a ServerLog,
    launch: Launch,
    /// The settings as they last worked.
    settings: Vec<u8>,
    /// When the runtime was last built or mended, as of Python's start.
    runtime_time: Option<SystemTime>,
    /// The picked-up proxy, as of Python's start.
    proxy: Option<AmbientProxy>,
    record: RunRecord,
    sender: Sender<LoopMessage>,
    crashes: Vec<Instant>,
    pinned: bool,
    clients: usize,
    /// When to exit, if still unpinned and without clients.
    abandoned_at: Instant,
}

impl<'a> Supervisor<'a> {
    fn new(
        context: &'a Context,
        held: &'a RunLock,
        launch: Launch,
        pinned: bool,
        log: &'a ServerLog,
        record: &mut RunRecord,
    ) -> Result<Self> {
        let (sender, inbox) = mpsc::channel();
        let signals = sender.clone();
        // Where no handler can be set, the signal ends this process and Python follows.
        ctrlc::set_handler(move || drop(signals.send(LoopMessage::Signal))).log_error();
        let changes = sender.clone();
        // Without a watch, the next message has the lock looked at.
        os::watch_removal(&context.layout.run_lock(), move || drop(changes.send(LoopMessage::HomeChanged))).log_error();
        let _lease = RuntimeLease::take(&context.layout, &launch.install.runtime)?;
        let port = Port::bind(launch.bind, launch.port, record.port)?;
        record.port = Some(port.address.port());
        record.control = Some(wire::listen(sender.clone())?);
        record.write(&context.layout)?;
        Ok(Self {
            server: ServerState::Absent,
            watcher: None,
            port,
            _lease,
            context,
            held,
            log,
            launch,
            settings: Vec::new(),
            runtime_time: None,
            proxy: None,
            record: record.clone(),
            inbox,
            sender,
            postponed: VecDeque::new(),
            crashes: Vec::new(),
            pinned,
            clients: 0,
            abandoned_at: Instant::now() + FIRST_CLIENT_TIMEOUT,
        })
    }

    fn serve(&mut self, on_ready: impl FnOnce(String)) -> Result<std::convert::Infallible, Exit> {
        self.replace(self.launch.clone())?;
        on_ready(port::url_of(self.port.address));
        loop {
            let postponed = self.postponed.pop_front();
            match postponed.map_or_else(|| self.next(None), |message| Ok(Some(message)))? {
                Some(LoopMessage::Order(SupervisorOrder::Reload { launch }, answer)) => {
                    let reply = match self.replace(*launch) {
                        Ok(()) => Ok(self.report()),
                        Err(Exit::Crashed(error) | Exit::Failed(error)) => Err(error),
                        Err(Exit::Stopped) => return Err(Exit::Stopped),
                    };
                    let _ = answer.send(reply);
                }
                Some(LoopMessage::Order(order, answer)) => {
                    if matches!(order, SupervisorOrder::Attach { wake: true, .. }) {
                        self.revive()?;
                    }
                    self.check(Some(answer));
                }
                Some(LoopMessage::Checked { pid, fault, client }) => {
                    if Some(pid) == self.server_pid() {
                        self.on_checked(fault)?;
                    }
                    match client {
                        Some(client) => drop(client.send(Ok(self.report()))),
                        None => self.watch_port()?,
                    }
                }
                Some(LoopMessage::Python(_, Some(LauncherEvent::Used))) => {
                    Config::load(self.context)
                        .and_then(|config| background::update_if_due(self.context, &config))
                        .log_error();
                    background::test_engines_if_due(self.context).log_error();
                }
                Some(LoopMessage::Python(pid, event)) if Some(pid) == self.server_pid() => {
                    self.on_server_gone(event)?
                }
                Some(LoopMessage::ConnectionWaiting) if self.server_pid().is_some() => self.check(None),
                Some(LoopMessage::ConnectionWaiting) => {
                    self.proxy_follower()();
                    self.revive()?;
                }
                _ => {}
            }
        }
    }

    /// The next message that cannot be dealt with on the spot, or nothing at `deadline`.
    fn next(&mut self, deadline: Option<Instant>) -> Result<Option<LoopMessage>, Exit> {
        loop {
            let abandoned_at = (!self.pinned && self.clients == 0).then_some(self.abandoned_at);
            let message = match deadline.into_iter().chain(abandoned_at).min() {
                Some(soonest) => self.inbox.recv_timeout(soonest.saturating_duration_since(Instant::now())).ok(),
                None => self.inbox.recv().ok(),
            };
            match message {
                _ if !self.held.is_in_place() => return Err(Exit::Stopped),
                None if abandoned_at.is_some_and(|time| time <= Instant::now()) => return Err(Exit::Stopped),
                Some(LoopMessage::Signal | LoopMessage::Order(SupervisorOrder::Stop, _)) => return Err(Exit::Stopped),
                Some(LoopMessage::Order(SupervisorOrder::Status { check }, answer)) => {
                    self.answer_status(check, answer)
                }
                Some(LoopMessage::Checked { fault: None, client: Some(client), .. }) if !self.is_stale() => {
                    drop(client.send(Ok(self.report())))
                }
                Some(LoopMessage::Order(SupervisorOrder::Attach { lease, .. }, ref answer)) => {
                    self.clients += usize::from(lease);
                    self.pinned |= !lease;
                    // During a reload the old server still answers, so a search need not wait for the new one.
                    match self.server {
                        ServerState::Awake(_) => self.check(Some(answer.clone())),
                        _ => return Ok(message),
                    }
                }
                Some(LoopMessage::ClientLeft) => {
                    (self.clients, self.abandoned_at) = (self.clients - 1, Instant::now() + LINGER)
                }
                other => return Ok(other),
            }
        }
    }

    fn watch_port(&mut self) -> Result<()> {
        let delay = if self.server_pid().is_some() { CHECK_INTERVAL } else { Duration::ZERO };
        let watcher = PortWatcher::start(&self.port, &self.sender, delay);
        self.watcher = Some(watcher.map_err(|cause| Error::io("watch the port", &cause))?);
        Ok(())
    }

    fn server_pid(&self) -> Option<u32> {
        match &self.server {
            ServerState::Awake(process) => Some(process.pid()),
            ServerState::Absent | ServerState::Asleep => None,
        }
    }

    fn report(&self) -> Report {
        Report {
            state: match self.server {
                ServerState::Absent => RunState::Starting,
                ServerState::Awake(_) => RunState::Ready,
                ServerState::Asleep => RunState::Sleeping,
            },
            address: self.port.address,
            pid: std::process::id(),
            server_pid: self.server_pid(),
            pinned: self.pinned,
            version: control::this_build(),
            launch: self.launch.clone(),
            settings_digest: digest::of_bytes(&self.settings),
            fault: None,
            is_stale: self.is_stale(),
        }
    }
}
