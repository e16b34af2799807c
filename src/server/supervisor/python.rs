//! One Python process, as the supervisor holds it.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::control::Launch;
use super::hang::{self, HangWatch};
use super::log::ServerLog;
use super::message::LoopMessage;
use super::port::Port;
use crate::error::{Error, LogError, Result};
use crate::home::Context;
use crate::runtime::receipt;
use crate::server::launcher::{self, Launcher, LauncherEvent, Stderr, Task};
use crate::sys::os;
use crate::sys::sync::locked;

/// A little more than serve.py gives the searches under way when it is stopped.
const STOP_TIMEOUT: Duration = Duration::from_secs(4);
/// The same, when another server has taken over.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(125);
const FROZEN: &str = "is frozen and does not answer";
const MAX_LOG_LINE: u64 = 8 << 10;

/// Dropping it ends the process.
pub struct PythonProcess {
    child: Child,
    pub health: Arc<HealthChannel>,
    stderr: Option<JoinHandle<Stderr>>,
}

/// Asks a serving Python whether it is well. Any thread may do so.
pub struct HealthChannel {
    pid: u32,
    exchange: Mutex<Exchange>,
    changed: Condvar,
}

#[derive(Default)]
struct Exchange {
    stdin: Option<ChildStdin>,
    asked: u64,
    answered: u64,
    fault: Option<String>,
    has_ended: bool,
}

impl PythonProcess {
    pub fn spawn(
        context: &Context,
        launch: &Launch,
        port: &Port,
        log: &ServerLog,
        inbox: &Sender<LoopMessage>,
    ) -> Result<Self> {
        let launcher = Launcher::of(context, &launch.install)?;
        let secret = receipt::secret(&context.layout)?;
        let (mut child, handover) = os::spawn_server(&mut launcher.server_command(), &port.listener)
            .map_err(|cause| launcher.cannot_run(&cause))?;
        let stdout = child.stdout.take().expect("it is piped");
        let stderr = child.stderr.take().expect("it is piped");
        let mut stdin = child.stdin.take().expect("it is piped");
        let order = launcher.order(&Task::Serve {
            settings: &launch.settings,
            secret,
            bind: port.address.ip(),
            port: port.address.port(),
            idle_seconds: launch.idle_seconds,
            socket: &handover,
        });
        stdin.write_all(order.as_bytes()).log_error();
        let exchange = Mutex::new(Exchange { stdin: Some(stdin), ..Exchange::default() });
        let health = Arc::new(HealthChannel { pid: child.id(), exchange, changed: Condvar::new() });
        let listener = health.clone();
        let inbox = inbox.clone();
        let log = log.clone();
        std::thread::spawn(move || listener.read_events(stdout, &inbox));
        Ok(Self { child, health, stderr: Some(std::thread::spawn(move || copy_to_log(stderr, &log))) })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// For a process whose output has ended.
    pub fn cause_of_death(mut self) -> Error {
        self.end();
        let stderr = self.stderr.take().and_then(|reader| reader.join().ok()).unwrap_or_default();
        launcher::died(self.child.wait().ok(), &stderr)
    }

    pub fn kill(mut self) {
        self.child.kill().log_error();
    }

    /// Returns once it takes no more requests. It then finishes those that it has, and ends.
    pub fn retire(self, log: &ServerLog) {
        if !self.health.ask("drain") {
            log.write(&format!("SearXNG (pid {}) {FROZEN}, so it was ended", self.pid()));
            return self.kill();
        }
        std::thread::spawn(move || {
            let HealthChannel { exchange, changed, .. } = &*self.health;
            drop(changed.wait_timeout_while(locked(exchange), DRAIN_TIMEOUT, |exchange| !exchange.has_ended));
            drop(self);
        });
    }

    fn end(&mut self) {
        locked(&self.health.exchange).stdin = None;
        let deadline = Instant::now() + STOP_TIMEOUT;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.child.kill().log_error();
        self.child.wait().log_error();
    }
}

impl Drop for PythonProcess {
    fn drop(&mut self) {
        self.end();
    }
}

impl HealthChannel {
    /// What keeps it from serving, if anything. One that has ended is left to the event loop.
    pub fn fault(&self) -> Option<String> {
        let fault = if self.ask("check") { locked(&self.exchange).fault.clone()? } else { FROZEN.into() };
        Some(format!("SearXNG (pid {}) {fault}", self.pid))
    }

    /// False when the process hangs.
    fn ask(&self, command: &str) -> bool {
        let mut exchange = locked(&self.exchange);
        // One open check is enough, and so the pipe of a hung process never fills.
        if command != "check" || exchange.asked == exchange.answered {
            exchange.asked += 1;
            let Some(stdin) = &mut exchange.stdin else { return true };
            stdin.write_all(format!("{command}\n").as_bytes()).log_error();
        }
        let number = exchange.asked;
        let mut watch = HangWatch::new(self.pid);
        let is_open = |exchange: &mut Exchange| exchange.answered < number && !exchange.has_ended;
        loop {
            let waited = self.changed.wait_timeout_while(exchange, hang::INTERVAL, is_open);
            if !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out() {
                watch.answered();
                return true;
            }
            if watch.is_hung() {
                return false;
            }
            exchange = locked(&self.exchange);
        }
    }

    fn read_events(&self, stdout: impl Read, inbox: &Sender<LoopMessage>) {
        for event in BufReader::new(stdout).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
            if let LauncherEvent::Alive { commands, fault } = event {
                let mut exchange = locked(&self.exchange);
                (exchange.answered, exchange.fault) = (commands, fault);
                self.changed.notify_all();
            } else {
                let _ = inbox.send(LoopMessage::Python(self.pid, Some(event)));
            }
        }
        let _ = inbox.send(LoopMessage::Python(self.pid, None));
        locked(&self.exchange).has_ended = true;
        self.changed.notify_all();
    }
}

fn copy_to_log(stream: impl Read, log: &ServerLog) -> Stderr {
    let mut reader = BufReader::new(stream);
    let mut stderr = Stderr::default();
    loop {
        let mut line = Vec::new();
        match reader.by_ref().take(MAX_LOG_LINE).read_until(b'\n', &mut line) {
            Ok(1..) => stderr.add(&log.write(String::from_utf8_lossy(&line).trim_end())),
            _ => return stderr,
        }
    }
}
