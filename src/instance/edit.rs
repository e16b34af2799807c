//! One change of the settings file: tried, backed up, put in force, and undone if any of that fails.

use std::path::PathBuf;

use serde::Serialize;

use super::restart::Restart;
use super::{Instance, InstanceKind};
use crate::error::{Code, Error, Result};
use crate::event::WarningCode;
use crate::home::lock::{ChangeLock, Purpose};
use crate::runtime::receipt::Install;
use crate::server::launcher::Launcher;
use crate::server::supervisor;
use crate::settings;
use crate::settings::journal::Journal;
use crate::sys::disk::{self, user_file};
use crate::sys::{digest, os};
use crate::yaml::{Document, Fault};

#[derive(Serialize)]
pub struct EditOutcome {
    pub changed: bool,
    /// Whether a running server now has the new settings.
    pub restarted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup: Option<PathBuf>,
}

pub struct SettingsEdit<'a> {
    instance: Instance<'a>,
    held: ChangeLock,
    pub file: PathBuf,
    /// The file as it is on disk.
    pub document: Document,
    /// Whether the edit puts a password into the file.
    pub adds_secret: bool,
    journal: Option<Journal>,
    restarted: bool,
}

impl<'a> SettingsEdit<'a> {
    /// Whatever `edit` has put in force is kept if it succeeds, and undone if not.
    pub fn run<T>(instance: Instance<'a>, edit: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, EditOutcome)> {
        let context = instance.context;
        let file = instance.settings_file()?;
        let held = ChangeLock::take(context, Purpose::Edit)?;
        settings::undo_interrupted_edit(context, &held)?;
        let document = settings::read(&file)?;
        let mut change = Self { instance, held, file, document, adds_secret: false, journal: None, restarted: false };
        let value = edit(&mut change).map_err(|error| change.roll_back(error))?;
        let backup = change.journal.take().map(|journal| journal.finish(context)).transpose()?;
        if backup.is_some() && !change.can_restart() {
            context.events.warn(WarningCode::RestartNeeded,
                "restart the instance to put this in force; with an option such as ensure.systemdUnit, that is done for you",
            );
        }
        Ok((value, EditOutcome { changed: backup.is_some(), restarted: change.restarted, backup }))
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
        if is_changed || self.instance.kind == InstanceKind::Managed {
            self.restarted |= self.restart()?;
        }
        Ok(())
    }

    pub fn can_restart(&self) -> bool {
        let Instance { context, config, kind } = self.instance;
        kind == InstanceKind::Managed || Restart::for_edit(context, config).is_some()
    }

    fn try_out(&self, text: &str, needed: &[String]) -> Result<()> {
        let Instance { context, kind, .. } = self.instance;
        // An existing instance may be of another revision, so our runtime only checks that the edit broke nothing.
        let is_advisory = kind == InstanceKind::External;
        let install = match Install::current(&context.layout) {
            // Before the first install, its start is the trial.
            Err(_) if is_advisory || !context.layout.receipt().exists() => return Ok(()),
            install => install?,
        };
        context.events.step("try", "Trying the settings with SearXNG's own loader");
        let launcher = Launcher::of(context, &install)?;
        let draft = context.layout.temp().join("edited-settings.yml");
        disk::replace(&draft, text.as_bytes())?;
        let loaded = launcher.loaded_engines(&draft, &format!("{} as edited", self.file.display()));
        disk::remove(&draft)?;
        match loaded {
            Ok(_) if is_advisory => Ok(()),
            Ok(loaded) => {
                needed.iter().find(|name| !loaded.contains(name)).map_or(Ok(()), |name| Err(unloadable(name)))
            }
            Err(error) => match launcher.check(&self.file) {
                Ok(()) => Err(Error { message: format!("{error}. Nothing was changed"), ..error }),
                Err(_) if is_advisory => Ok(()),
                // The file was faulty before the edit, and this error has the line numbers that the user sees.
                Err(earlier) => Err(earlier),
            },
        }
    }

    fn write(&mut self, edited: Document) -> Result<()> {
        if disk::read(&self.file)?.as_deref() != Some(self.document.text().as_bytes()) {
            let message = format!("another program changed {} meanwhile", self.file.display());
            return Err(Error::new(Code::ProfileLocked, message, "run the command again"));
        }
        if self.adds_secret {
            self.guard_secret()?;
        }
        let journal = match self.journal.take() {
            Some(journal) => journal,
            None => Journal::begin(&self.instance.context.layout, &self.held, &self.file, self.document.text())?,
        };
        self.journal.insert(journal).write(self.instance.context, edited.text())?;
        self.document = edited;
        Ok(())
    }

    fn guard_secret(&self) -> Result<()> {
        if self.instance.kind == InstanceKind::Managed {
            return user_file::keep_from_others(&self.file);
        }
        // An existing instance may run as another user, who has to read the file.
        if os::is_public(&self.file) {
            let message = format!("{} now holds a password; check who can read it", self.file.display());
            self.instance.context.events.warn(WarningCode::PasswordInFile, message);
        }
        Ok(())
    }

    /// Says whether a server was restarted, and returns only once that one answers.
    fn restart(&self) -> Result<bool> {
        let Instance { context, config, kind } = self.instance;
        let announce = || context.events.step("restart", "Restarting SearXNG");
        if kind == InstanceKind::External {
            let Some(restart) = Restart::for_edit(context, config) else { return Ok(false) };
            announce();
            return restart.run(&self.instance.connect()?).map(|()| true);
        }
        let on_disk = digest::of_bytes(&disk::read(&self.file)?.unwrap_or_default());
        if supervisor::report(context)?.is_none_or(|report| report.settings_digest == on_disk) {
            return Ok(false);
        }
        announce();
        Ok(supervisor::reload(context, config, &self.held)?.is_some())
    }

    fn roll_back(&mut self, error: Error) -> Error {
        let Some(journal) = self.journal.take() else { return error };
        let backup = journal.backup.clone();
        let result = match journal.undo(&self.instance.context.layout) {
            Err(failure) => format!("The earlier settings are in {}, but: {failure}", backup.display()),
            Ok(false) => format!("The earlier settings are in {}", backup.display()),
            Ok(true) => match self.restart() {
                Ok(_) => "The earlier settings were put back".into(),
                Err(failure) => format!("The earlier settings were put back, but: {failure}"),
            },
        };
        Error { message: format!("{error}. {result}"), ..error }
    }
}

pub fn unloadable(name: &str) -> Error {
    let hint = "it needs an option such as api_key or base_url in its entry under engines, or could not reach its site; see SearXNG's page on it";
    Error::new(Code::InvalidSettings, format!("SearXNG does not load the engine \"{name}\""), hint)
}
