//! The per-user service that keeps the supervisor running. docs/services.md has the rules.

mod launchd;
mod named;
mod names;
mod observe;
mod script;
mod systemd;
mod task;
mod template;
mod tool;
mod unit;
mod windowless;

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

pub use self::named::{NamedService, restart_named};
use self::observe::UnitOwner;
pub use self::observe::observe;
pub use self::script::script_install;
pub use self::unit::{ServiceStatus, Unit};
use crate::config::ServiceChoice;
use crate::error::{Code, LogError, Remedy, Result};
use crate::event::WarningCode;
use crate::event::finding::Finding;
use crate::home::Context;
use crate::sys::disk;

/// What to look for. No field lets `observe` write.
pub struct ServiceRequest {
    /// `None` also stands for --clean and --url: no unit of ours remains.
    pub choice: ServiceChoice,
    /// --repair: also ask the manager whether it knows the unit.
    pub deep: bool,
    /// --print: a kind that this system lacks is shown rather than refused.
    pub print: bool,
}

#[derive(Debug, Default)]
pub struct ServiceFacts {
    /// A unit runs the supervisor once the plan is applied.
    pub managed: bool,
    /// The plan stops the shell script's unit, so its hold on the port is no obstacle.
    pub replaces_script: bool,
    /// Things to tell the user, such as why there is no unit.
    pub notices: Vec<String>,
    ours: Vec<Unit>,
    wanted: Option<WantedUnit>,
}

#[derive(Debug)]
struct WantedUnit {
    unit: Unit,
    content: String,
    owner: UnitOwner,
    /// The unit is installed, with this content.
    is_settled: bool,
    /// Its file holds something else.
    is_displaced: bool,
    /// The user named this kind, so doing without it is an error.
    is_required: bool,
    /// The windowless copy, when it is missing or old.
    copy: Option<PathBuf>,
}

/// Serialises as an object whose `step` key names it. Only a step that writes a unit has `content`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "step", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ServiceStep {
    CopyWindowless {
        path: PathBuf,
    },
    InstallService {
        #[serde(flatten)]
        unit: Unit,
        content: String,
        /// The file that is there now goes to the profile's backups.
        backup: bool,
        replaces_script: bool,
        #[serde(skip)]
        is_required: bool,
    },
    RemoveService {
        #[serde(flatten)]
        unit: Unit,
    },
}

impl fmt::Display for ServiceStep {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::CopyWindowless { path } => {
                write!(formatter, "Copy this program, without a console, to {}", path.display())
            }
            Self::InstallService { unit, replaces_script: true, .. } => {
                write!(formatter, "Take over {unit} from bootstrap-searxng.sh, keeping a backup")
            }
            Self::InstallService { unit, backup: true, .. } => write!(formatter, "Rewrite {unit}, keeping a backup"),
            Self::InstallService { unit, .. } => write!(formatter, "Install {unit}"),
            Self::RemoveService { unit } => write!(formatter, "Remove {unit}"),
        }
    }
}

pub fn plan(facts: &ServiceFacts) -> Vec<ServiceStep> {
    let is_unwanted = |unit: &&Unit| facts.wanted.as_ref().is_none_or(|wanted| !wanted.unit.is(unit));
    let removals = facts.ours.iter().filter(is_unwanted).map(|unit| ServiceStep::RemoveService { unit: unit.clone() });
    let Some(wanted) = &facts.wanted else { return removals.collect() };
    let install = (!wanted.is_settled).then(|| ServiceStep::InstallService {
        unit: wanted.unit.clone(),
        content: wanted.content.clone(),
        backup: wanted.is_displaced,
        replaces_script: facts.replaces_script,
        is_required: wanted.is_required,
    });
    removals.chain(wanted.copy.clone().map(|path| ServiceStep::CopyWindowless { path })).chain(install).collect()
}

/// Runs while no supervisor does, after `layout.binary()` is in place. Under `auto`, a manager's
/// refusal is a warning, and no unit is installed.
pub fn apply(context: &Context, step: &ServiceStep) -> Result<()> {
    match step {
        ServiceStep::CopyWindowless { .. } => windowless::write(&context.layout),
        ServiceStep::RemoveService { unit } => {
            unit.kind.manager().remove(context, unit)?;
            unit.forget(&context.layout)
        }
        ServiceStep::InstallService { unit, content, backup, replaces_script, is_required } => {
            let is_optional = !is_required && !replaces_script;
            match install(context, unit, content, *backup) {
                Err(error) if is_optional && matches!(error.code, Code::ServiceFailed | Code::PermissionDenied) => {
                    context.events.warn(WarningCode::WithoutService, observe::without_service(&error));
                    Ok(())
                }
                outcome => outcome,
            }
        }
    }
}

pub fn findings(context: &Context) -> Vec<Finding> {
    const CHECK: &str = "service";
    const REPAIR: &str = "run `searxng-bootstrap --repair`";
    let unit = match Unit::recorded(&context.layout) {
        Ok(Some(unit)) => unit,
        Ok(None) => return vec![Finding::ok(CHECK, "no service is installed; the first search starts SearXNG")],
        Err(error) => return vec![Finding::of_error(CHECK, error)],
    };
    let manager = unit.kind.manager();
    let program =
        if unit.kind == unit::ServiceKind::Task { windowless::path(&context.layout) } else { context.layout.binary() };
    vec![match manager.view(context, &unit) {
        _ if unit.text().is_none() => {
            Finding::error(CHECK, format!("{} is missing", unit.path.display()), REPAIR).with_remedy(Remedy::Repair)
        }
        _ if !program.exists() => {
            Finding::error(CHECK, format!("{unit} runs {}, which is missing", program.display()), REPAIR)
                .with_remedy(Remedy::Repair)
        }
        _ if unit.text() != manager.render(context, &unit).ok() => {
            Finding::warning(CHECK, format!("{unit} is not as this release writes it"), REPAIR)
                .with_remedy(Remedy::Repair)
        }
        Ok(view) if view.enabled => Finding::ok(CHECK, format!("{unit} is enabled")),
        Ok(_) => Finding::warning(CHECK, format!("{unit} will not start at login"), REPAIR).with_remedy(Remedy::Repair),
        Err(error) => Finding::warning(CHECK, error.message, error.hint),
    }]
}

// If the manager refuses, what was there before is put back.
fn install(context: &Context, unit: &Unit, content: &str, backup: bool) -> Result<()> {
    let layout = &context.layout;
    let manager = unit.kind.manager();
    let before = unit.text();
    if let Some(bytes) = disk::read(&unit.path)?.filter(|_| backup) {
        let name = unit.path.file_name().unwrap_or_default().display();
        let copy = layout.backups().join(format!("{name}.{}", jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ")));
        disk::replace(&copy, &bytes)?;
        context.events.notice(format!("The old {name} is kept as {}", copy.display()));
    }
    unit.forget(layout)?;
    // Not written through: a link's target is somebody's file, and launchd refuses loose permissions.
    if unit.path.is_symlink() || before.as_deref() == Some(content) {
        disk::remove(&unit.path)?;
    }
    unit.write(content)?;
    if let Err(error) = manager.register(context, unit) {
        let restored = match before.filter(|text| script::folder_of(text).is_some()) {
            Some(text) => unit
                .write(&text)
                .and_then(|()| manager.register(context, unit))
                .and_then(|()| manager.start(context, unit)),
            None => manager.remove(context, unit),
        };
        restored.log_error();
        return Err(error);
    }
    unit.record(layout)
}
