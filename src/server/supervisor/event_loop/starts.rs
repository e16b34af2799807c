//! Starts Python: for the first time, beside the old one for a reload, and again after a crash or a sleep.

use std::time::{Duration, Instant};

use super::{CHECK_INTERVAL, Exit, ServerState, Supervisor};
use crate::error::{Code, Error, LogError, Remedy, Result};
use crate::home::lock::RuntimeLease;
use crate::home::{Context, cache};
use crate::runtime::receipt::{Install, Receipt};
use crate::runtime::updates::UpdateRecord;
use crate::server::launcher::LauncherEvent;
use crate::server::supervisor::control::Launch;
use crate::server::supervisor::last_good;
use crate::server::supervisor::message::LoopMessage;
use crate::server::supervisor::port::Port;
use crate::server::supervisor::python::PythonProcess;
use crate::server::{background, mending};
use crate::settings::proxy;
use crate::sys::process::{self, Activity};
use crate::sys::{disk, os};

pub const START_TIMEOUT: Duration = Duration::from_secs(180);
/// The pause before each restart. One crash more than this within `CRASH_WINDOW` is the end.
const BACK_OFF_MS: [u64; 5] = [0, 250, 500, 1000, 2000];
const CRASH_WINDOW: Duration = Duration::from_secs(300);
/// At how many checks in a row a Python that is still loading may be found stopped.
const MAX_STOPPED_CHECKS: u32 = 3;
/// A program that keeps writing the settings must not keep the server from starting.
const MAX_LOADS: u32 = 4;

impl Supervisor<'_> {
    /// Starts a server for `launch` beside the present one, and switches only once it is ready.
    pub(super) fn replace(&mut self, launch: Launch) -> Result<(), Exit> {
        let lease = RuntimeLease::take(&self.context.layout, &launch.install.runtime)?;
        let moved =
            (!launch.fits(self.port.address)).then(|| Port::bind(launch.bind, launch.port, None)).transpose()?;
        let proxy = proxy::picked_up(&self.context.layout);
        let (process, settings) =
            self.load_whole(&launch, moved.as_ref()).map_err(|exit| self.explain(&launch, exit))?;
        let runtime_time = self.time_of_runtime(&launch);
        Receipt::confirm_proposal(&self.context.layout, &launch.install.runtime)?;
        if let ServerState::Awake(old) = std::mem::replace(&mut self.server, ServerState::Awake(process)) {
            old.retire(self.log);
        }
        if launch.settings == self.context.layout.settings() {
            last_good::keep(&self.context.layout, &settings).log_error();
        }
        self.launch = launch;
        self.settings = settings;
        self.runtime_time = runtime_time;
        self.proxy = proxy;
        self._lease = lease;
        if let Some(port) = moved {
            self.record.port = Some(port.address.port());
            self.port = port;
            self.record.write(&self.context.layout)?;
        }
        self.log.write(&format!("serving SearXNG {} on {}", self.launch.install.short_commit(), self.port.address));
        background::renew_choice(self.context).log_error();
        Ok(self.watch_port()?)
    }

    /// Adds a cause that Python cannot know of: a recent switch.
    fn explain(&self, launch: &Launch, exit: Exit) -> Exit {
        let layout = &self.context.layout;
        match exit {
            Exit::Failed(error) if launch.install == self.launch.install => {
                Exit::Failed(UpdateRecord::blame_recent_switch(layout, error))
            }
            other => other,
        }
    }

    /// As `load`, on files that are first mended if they show a sign of damage.
    fn load_whole(&mut self, launch: &Launch, new_port: Option<&Port>) -> Result<(PythonProcess, Vec<u8>), Exit> {
        self.await_mending(&launch.install, mending::before_start)?;
        let loaded = self.load(launch, new_port);
        let failure = match &loaded {
            Ok(_) => None,
            Err(Exit::Crashed(error) | Exit::Failed(error)) => Some(error.clone()),
            Err(Exit::Stopped) => return loaded,
        };
        let was_mended = self.await_mending(&launch.install, move |context, install, log| {
            mending::after_start(context, install, failure.as_ref(), log)
        })??;
        if !was_mended {
            return loaded;
        }
        drop(loaded);
        self.load(launch, new_port)
    }

    /// Mending can take a whole build, so it runs on another thread, and a stop is still heard.
    fn await_mending<T: Send + 'static>(
        &mut self,
        install: &Install,
        work: impl FnOnce(&Context, &Install, mending::Log) -> T + Send + 'static,
    ) -> Result<T, Exit> {
        let (context, install) = (self.context.clone(), install.clone());
        let (log, inbox) = (self.log.clone(), self.sender.clone());
        let worker = std::thread::spawn(move || {
            let outcome = work(&context, &install, &|line| drop(log.write(line)));
            let _ = inbox.send(LoopMessage::MendingEnded);
            outcome
        });
        loop {
            match self.next(None)? {
                Some(LoopMessage::MendingEnded) => return Ok(worker.join().expect("its work is done")),
                other => self.postponed.extend(other),
            }
        }
    }

    /// A ready Python, and the settings that it has. It reads them and the runtime at some moment of its start, so
    /// a start during which either was written is made again.
    fn load(&mut self, launch: &Launch, new_port: Option<&Port>) -> Result<(PythonProcess, Vec<u8>), Exit> {
        let mut loads = 0;
        loop {
            loads += 1;
            let times = |this: &Self| (disk::modified(&launch.settings), this.time_of_runtime(launch));
            let written = times(self);
            let settings = disk::read(&launch.settings)?;
            let port = new_port.unwrap_or(&self.port);
            let process = PythonProcess::spawn(self.context, launch, port, self.log, &self.sender)?;
            let process = self.await_ready(process)?;
            let is_unchanged = disk::read(&launch.settings)? == settings && times(self) == written;
            if is_unchanged || loads == MAX_LOADS {
                return Ok((process, settings.unwrap_or_default()));
            }
            self.log.write("the settings or the runtime changed while they were loaded, so they are loaded again");
            process.retire(self.log);
        }
    }

    fn await_ready(&mut self, process: PythonProcess) -> Result<PythonProcess, Exit> {
        let deadline = Instant::now() + START_TIMEOUT;
        let mut stopped_checks = 0;
        let mut next_check = Instant::now() + CHECK_INTERVAL;
        loop {
            match self.next(Some(next_check))? {
                Some(LoopMessage::Python(pid, event)) if pid == process.pid() => {
                    return match event {
                        Some(LauncherEvent::Ready) => Ok(process),
                        Some(LauncherEvent::Failed { error }) => {
                            Err(Error { message: self.log.write(&error.message), ..error }.into())
                        }
                        _ => Err(Exit::Crashed(process.cause_of_death())),
                    };
                }
                Some(other) => self.postponed.push_back(other),
                None if Instant::now() >= deadline => return Err(too_slow(START_TIMEOUT).into()),
                // Loading can wait long for a disk or a virus scanner, so only a stopped process counts as hung.
                None => {
                    let is_stopped = process::info(process.pid()).is_some_and(|it| it.activity == Activity::Stopped);
                    stopped_checks = if is_stopped { stopped_checks + 1 } else { 0 };
                    if stopped_checks >= MAX_STOPPED_CHECKS {
                        process.kill();
                        return Err(Exit::Crashed(ended_for("SearXNG was suspended while it was loading")));
                    }
                    next_check = Instant::now() + CHECK_INTERVAL;
                }
            }
        }
    }

    pub(super) fn on_server_gone(&mut self, event: Option<LauncherEvent>) -> Result<(), Exit> {
        let ServerState::Awake(process) = std::mem::replace(&mut self.server, ServerState::Absent) else {
            return Ok(());
        };
        if matches!(event, Some(LauncherEvent::Asleep)) {
            drop(process);
            self.server = ServerState::Asleep;
            self.watch_port()?;
            self.log.write("asleep until the next connection");
            cache::sweep(&self.context.layout);
            os::trim_code_pages();
            return Ok(());
        }
        let cause = process.cause_of_death();
        let cause = if let Some(LauncherEvent::Failed { error }) = event { error } else { cause };
        self.back_off(Error { message: format!("SearXNG stopped while it was serving: {cause}"), ..cause })?;
        self.revive()
    }

    /// Brings back the server that crashed or slept. A bad edit of the settings since does not keep it down,
    /// unless the earlier settings would bypass a proxy that it names.
    pub(super) fn revive(&mut self) -> Result<(), Exit> {
        let launch = self.launch.clone();
        let last_good =
            Launch { settings: self.context.layout.temp().join("last-good-settings.yml"), ..launch.clone() };
        let mut attempt = &launch;
        while self.server_pid().is_none() {
            self.server = ServerState::Absent;
            match self.replace(attempt.clone()) {
                Err(Exit::Crashed(cause)) => self.back_off(cause)?,
                Err(Exit::Failed(error))
                    if error.code == Code::InvalidSettings && *attempt == launch && !self.file_names_a_new_proxy() =>
                {
                    self.log.write("going on with the settings that last worked");
                    disk::replace(&last_good.settings, &self.settings)?;
                    attempt = &last_good;
                }
                outcome => outcome?,
            }
        }
        self.launch = launch;
        Ok(())
    }

    pub(super) fn back_off(&mut self, cause: Error) -> Result<(), Exit> {
        self.log.write(&cause.message);
        self.crashes.retain(|crash| crash.elapsed() < CRASH_WINDOW);
        let Some(pause) = BACK_OFF_MS.get(self.crashes.len()) else {
            let message = format!(
                "SearXNG ended {} times in {} minutes. {cause}",
                BACK_OFF_MS.len() + 1,
                CRASH_WINDOW.as_secs() / 60
            );
            return Err(UpdateRecord::blame_recent_switch(&self.context.layout, Error { message, ..cause }).into());
        };
        self.crashes.push(Instant::now());
        let deadline = Instant::now() + Duration::from_millis(*pause);
        while let Some(message) = self.next(Some(deadline))? {
            self.postponed.push_back(message);
        }
        Ok(())
    }
}

pub(super) fn ended_for(fault: &str) -> Error {
    let hint = "run `searxng-bootstrap --repair`; `searxng-bootstrap logs` shows more";
    Error::new(Code::StartFailed, format!("{fault}, so it was ended"), hint)
}

pub fn too_slow(timeout: Duration) -> Error {
    let message = format!("SearXNG was not ready after {} s", timeout.as_secs_f32().round());
    Error::new(Code::StartFailed, message, "try again in a moment; `searxng-bootstrap logs` shows what it is doing")
        .with_remedy(Remedy::Retry)
}
