//! One change of the settings file: tried, backed up, put in force, and undone if any of that fails.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::Server;
use super::server::first_endpoint;
use crate::config::Config;
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::launcher::Launcher;
use crate::lock::ChangeLock;
use crate::profile::Install;
use crate::service::{self, Named};
use crate::settings::journal::Journal;
use crate::yaml::{Document, Fault};
use crate::{digest, disk, http, settings, supervise};

const HEALTH_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Serialize)]
pub struct Outcome {
    pub changed: bool,
    /// Whether a running server now has the new settings.
    pub restarted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup: Option<PathBuf>,
}

pub struct Change<'a> {
    context: &'a Context,
    config: &'a Config,
    held: ChangeLock,
    pub file: PathBuf,
    /// The file as it is on disk.
    pub document: Document,
    journal: Option<Journal>,
    restarted: bool,
}

/// The settings file of the instance in use.
pub fn settings_file(context: &Context, config: &Config) -> Result<PathBuf> {
    if !config.is_external() {
        return Ok(config.settings_file(&context.layout));
    }
    let endpoint = first_endpoint(config)?;
    let (problem, hint) = match &config.settings {
        _ if !http::is_loopback(&endpoint.url("")) => {
            ("is not on this machine", "change its settings.yml there; if it does run here, name it by 127.0.0.1")
        }
        Some(file) => return Ok(file.clone()),
        None => ("has no settings file named", "name it with `searxng-bootstrap config set settings FILE`"),
    };
    Err(Error::new(Code::InvalidConfig, format!("the instance at {} {problem}", endpoint.name()), hint))
}

impl<'a> Change<'a> {
    /// Whatever `edit` has put in force is kept if it succeeds, and undone if not.
    pub fn run<T>(
        context: &'a Context,
        config: &'a Config,
        edit: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Outcome)> {
        let file = settings_file(context, config)?;
        if !config.is_external() {
            Install::current(&context.layout)?;
        }
        let held = ChangeLock::take(context, "edit")?;
        settings::undo_interrupted_edit(context, &held)?;
        let document = settings::read(&file)?;
        let mut change = Self { context, config, held, file, document, journal: None, restarted: false };
        let value = edit(&mut change).map_err(|error| change.roll_back(error))?;
        let backup = change.journal.take().map(|journal| journal.finish(context)).transpose()?;
        if backup.is_some() && !change.can_restart() {
            context.events.warn(
                "restart the instance to put this in force; with an option such as ensure.systemdUnit, that is done for you",
            );
        }
        Ok((value, Outcome { changed: backup.is_some(), restarted: change.restarted, backup }))
    }

    /// Puts the edited file in force. The engines in `needed` must load.
    pub fn put(&mut self, needed: &[String], edit: impl FnOnce(&mut Document) -> Result<(), Fault>) -> Result<()> {
        let mut edited = self.document.clone();
        edit(&mut edited).map_err(|fault| fault.in_file(Code::InvalidSettings, &self.file))?;
        let is_changed = edited.text() != self.document.text();
        if is_changed || !needed.is_empty() {
            self.try_out(edited.text(), needed)?;
        }
        if is_changed {
            self.write(edited)?;
        }
        if is_changed || !self.config.is_external() {
            self.restarted |= self.restart()?;
        }
        Ok(())
    }

    pub fn can_restart(&self) -> bool {
        !self.config.is_external() || self.named_service().is_some()
    }

    fn try_out(&self, text: &str, needed: &[String]) -> Result<()> {
        let install = match Install::current(&self.context.layout) {
            Err(_) if self.config.is_external() => return Ok(()),
            install => install?,
        };
        self.context.events.step("try", "Trying the settings with SearXNG's own loader");
        let launcher = Launcher::of(self.context, &install)?;
        let draft = self.context.layout.temp().join("edited-settings.yml");
        disk::replace(&draft, text.as_bytes())?;
        let loaded = launcher.loaded_engines(&draft);
        disk::remove(&draft)?;
        match loaded {
            // An existing instance may be of another revision, with other engines and options.
            Ok(_) if self.config.is_external() => Ok(()),
            Ok(loaded) => {
                needed.iter().find(|name| !loaded.contains(name)).map_or(Ok(()), |name| Err(unloadable(name)))
            }
            Err(error) => match launcher.loaded_engines(&self.file) {
                Ok(_) => Err(about(&self.file, &draft, error)),
                Err(_) if self.config.is_external() => Ok(()),
                // Its line numbers are those of the file that the user has.
                Err(earlier) => Err(earlier),
            },
        }
    }

    fn write(&mut self, edited: Document) -> Result<()> {
        if disk::read(&self.file)?.as_deref() != Some(self.document.text().as_bytes()) {
            let message = format!("another program changed {} meanwhile", self.file.display());
            return Err(Error::new(Code::ProfileLocked, message, "run the command again"));
        }
        let journal = match self.journal.take() {
            Some(journal) => journal,
            None => Journal::begin(&self.context.layout, &self.held, &self.file, self.document.text())?,
        };
        self.journal.insert(journal).write(self.context, edited.text())?;
        self.document = edited;
        Ok(())
    }

    /// Says whether a server was restarted, and returns only once that one answers.
    fn restart(&self) -> Result<bool> {
        let announce = || self.context.events.step("restart", "Restarting SearXNG");
        if !self.config.is_external() {
            let on_disk = digest::of_bytes(&disk::read(&self.file)?.unwrap_or_default());
            if supervise::report(self.context)?.is_none_or(|report| report.settings_digest == on_disk) {
                return Ok(false);
            }
            announce();
            return Ok(supervise::reload(self.context, self.config, &self.held)?.is_some());
        }
        let Some(named) = self.named_service() else { return Ok(false) };
        announce();
        service::restart_named(self.context, named)?;
        self.await_health().map(|()| true)
    }

    fn await_health(&self) -> Result<()> {
        let server = Server::external(self.context, self.config)?;
        let patience = Duration::from_millis(self.config.ensure.startup_timeout_ms);
        let deadline = Instant::now() + patience;
        while let Err(error) = server.catalogue_within(deadline.saturating_duration_since(Instant::now())) {
            std::thread::sleep(HEALTH_INTERVAL);
            if Instant::now() >= deadline {
                let message = format!("the instance did not come back within {} s: {error}", patience.as_secs());
                let hint = "its own log says why; if it is only slow, raise ensure.startupTimeoutMs";
                return Err(Error::new(Code::StartFailed, message, hint));
            }
        }
        Ok(())
    }

    fn named_service(&self) -> Option<Named> {
        Some(&self.config.ensure).filter(|ensure| ensure.enabled).and_then(|ensure| {
            let unit = ensure.systemd_unit.clone().map(Named::SystemdUnit);
            let agent = ensure.launch_agent.clone().map(Named::LaunchAgent);
            let task = ensure.windows_task.clone().map(Named::WindowsTask);
            let windows = task.or(ensure.windows_service.clone().map(Named::WindowsService));
            if cfg!(windows) {
                windows
            } else if cfg!(target_os = "macos") {
                agent
            } else {
                unit
            }
        })
    }

    fn roll_back(&mut self, error: Error) -> Error {
        let Some(journal) = self.journal.take() else { return error };
        let backup = journal.backup.clone();
        let aftermath = match journal.undo(&self.context.layout) {
            Err(failure) => format!("The earlier settings are in {}, but: {failure}", backup.display()),
            Ok(false) => format!("The earlier settings are in {}", backup.display()),
            Ok(true) => match self.restart() {
                Ok(_) => "The earlier settings were put back".into(),
                Err(failure) => format!("The earlier settings were put back, but: {failure}"),
            },
        };
        Error { message: format!("{error}. {aftermath}"), ..error }
    }
}

pub fn unloadable(name: &str) -> Error {
    let hint = "it needs an option such as api_key or base_url in its entry under engines; see SearXNG's page on it";
    Error::new(Code::InvalidSettings, format!("SearXNG does not load the engine \"{name}\""), hint)
}

fn about(file: &Path, draft: &Path, error: Error) -> Error {
    let message = error.message.replace(&draft.display().to_string(), &format!("{} as edited", file.display()));
    Error { message: format!("{message}. Nothing was changed"), ..error }
}
