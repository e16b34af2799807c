//! A unit of any kind, and the record of the one that is installed.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::launchd::Launchd;
use super::systemd::Systemd;
use super::task::Scheduler;
use super::template;
use crate::error::{Code, Error, Remedy, Result};
use crate::home::{Context, Layout, lock};
use crate::sys::disk;

const FORMAT: u64 = 1;
const START_TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ServiceKind {
    Systemd,
    Launchd,
    Task,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub(super) kind: ServiceKind,
    pub(super) name: String,
    /// The definition. Task Scheduler keeps a copy of its own.
    pub(super) path: PathBuf,
    /// Where the manager answered: systemd's runtime folder, or launchd's domain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) session: Option<String>,
}

/// What differs between the three service managers.
pub trait ServiceManager {
    /// The unit that this profile would have. `known` is the one of this kind that it has.
    fn unit(&self, context: &Context, known: Option<&Unit>) -> Result<Unit>;
    /// The units that lie in the user's folder, whoever wrote them.
    fn present(&self, context: &Context) -> Vec<Unit>;
    /// Fails, with the reason, when the manager cannot be used from this session.
    fn reach(&self, context: &Context, unit: &mut Unit) -> Result<()>;
    fn render(&self, context: &Context, unit: &Unit) -> Result<String>;
    /// A definition of that name which the manager has from elsewhere than `unit.path`.
    fn namesake(&self, _context: &Context, _unit: &Unit) -> Option<String> {
        None
    }
    /// Has the manager read `unit.path` and run it at each login. An older namesake is stopped.
    fn register(&self, context: &Context, unit: &Unit) -> Result<()>;
    /// Stops the unit and removes it, its file included.
    fn remove(&self, context: &Context, unit: &Unit) -> Result<()>;
    fn start(&self, context: &Context, unit: &Unit) -> Result<()>;
    fn stop(&self, context: &Context, unit: &Unit) -> Result<()>;
    fn view(&self, context: &Context, unit: &Unit) -> Result<UnitView>;
}

/// What the manager says of a unit.
#[derive(Serialize)]
pub struct UnitView {
    pub enabled: bool,
    /// In the manager's own words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
}

#[derive(Serialize)]
pub struct ServiceStatus {
    pub kind: ServiceKind,
    pub name: String,
    pub path: PathBuf,
    #[serde(flatten)]
    pub view: Option<UnitView>,
    /// Why the manager gave no view.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl ServiceKind {
    pub(super) const ALL: [Self; 3] = [Self::Systemd, Self::Launchd, Self::Task];

    pub(super) fn manager(self) -> &'static dyn ServiceManager {
        match self {
            Self::Systemd => &Systemd,
            Self::Launchd => &Launchd,
            Self::Task => &Scheduler,
        }
    }
}

impl Unit {
    /// The unit that `apply` installed for this profile. Reads files only.
    pub fn installed(context: &Context) -> Result<Option<Self>> {
        let signature = template::signature(&context.layout);
        let is_signed = |unit: &Self| unit.text().is_some_and(|text| text.contains(&signature));
        Ok(Self::recorded(&context.layout)?.filter(is_signed))
    }

    pub fn is_launchd(&self) -> bool {
        self.kind == ServiceKind::Launchd
    }

    /// Has the manager run the supervisor. Returns once that has taken the run lock, because
    /// every manager reports success for a program that it then fails to run.
    pub fn start(&self, context: &Context) -> Result<()> {
        let run_lock = context.layout.run_lock();
        // A supervisor that fails at once holds the lock too briefly to be seen, but signs it.
        let signature = || std::fs::read(lock::signature_path(&run_lock)).ok();
        let before = signature();
        self.kind.manager().start(context, self)?;
        let deadline = Instant::now() + START_TIMEOUT;
        while signature() == before && !lock::is_held(&run_lock) {
            if Instant::now() >= deadline {
                let message = format!("{self} did not run within {} s of being started", START_TIMEOUT.as_secs());
                return Err(Error::new(Code::ServiceFailed, message, "run `searxng-bootstrap --repair`")
                    .with_remedy(Remedy::Repair));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    /// Called once the supervisor has obeyed its own stop order, so that the manager agrees.
    /// The server is down by then, so a manager that does not answer is only worth a warning.
    pub fn stop(&self, context: &Context) {
        self.kind.manager().stop(context, self).unwrap_or_else(|error| context.events.warn_of(&error));
    }

    /// What `status` shows: the kind, the name, the file and the manager's view.
    pub fn status(&self, context: &Context) -> ServiceStatus {
        let view = self.kind.manager().view(context, self);
        let error = view.as_ref().err().map(|error| error.message.clone());
        ServiceStatus { kind: self.kind, name: self.name.clone(), path: self.path.clone(), view: view.ok(), error }
    }

    pub(super) fn recorded(layout: &Layout) -> Result<Option<Self>> {
        Ok(disk::read_record(&record_path(layout), FORMAT)?.intact())
    }

    /// Written last, so its presence means that the manager has taken the unit.
    pub(super) fn record(&self, layout: &Layout) -> Result<()> {
        disk::write_record(&record_path(layout), FORMAT, self)
    }

    pub(super) fn forget(&self, layout: &Layout) -> Result<()> {
        if Self::recorded(layout)?.is_some_and(|recorded| !recorded.is(self)) {
            return Ok(());
        }
        disk::remove(&record_path(layout))
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        (self.kind, &self.name, &self.path) == (other.kind, &other.name, &other.path)
    }

    /// The file's text: nothing when there is no such entry, and empty when it cannot be read.
    pub(super) fn text(&self) -> Option<String> {
        self.path.symlink_metadata().ok()?;
        let bytes = self.path.is_file().then(|| disk::read(&self.path).ok().flatten()).flatten().unwrap_or_default();
        Some(match self.kind {
            ServiceKind::Systemd | ServiceKind::Launchd => String::from_utf8_lossy(&bytes).into_owned(),
            ServiceKind::Task => {
                let units: Vec<_> = bytes.as_chunks().0.iter().skip(1).copied().map(u16::from_le_bytes).collect();
                String::from_utf16_lossy(&units)
            }
        })
    }

    pub(super) fn write(&self, text: &str) -> Result<()> {
        let bytes: Vec<u8> = match self.kind {
            ServiceKind::Systemd | ServiceKind::Launchd => text.into(),
            ServiceKind::Task => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        };
        disk::replace(&self.path, &bytes)
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let noun = match self.kind {
            ServiceKind::Systemd => "systemd user unit",
            ServiceKind::Launchd => "LaunchAgent",
            ServiceKind::Task => "logon task",
        };
        write!(formatter, "the {noun} {}", self.name)
    }
}

fn record_path(layout: &Layout) -> PathBuf {
    layout.state().join("service.json")
}
