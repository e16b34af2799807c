//! Which units exist, whose they are, and which one is wanted. Nothing here writes.

use super::unit::{ServiceKind, Unit};
use super::{ServiceFacts, ServiceRequest, WantedUnit, script, template, windowless};
use crate::config::ServiceChoice;
use crate::error::{Code, Error, Result};
use crate::home::{Context, Layout};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnitOwner {
    Nobody,
    Us,
    Script,
    OtherInstallation,
    Stranger,
}

/// Runs no other program while the recorded unit is intact, unless the look is deep.
pub fn observe(context: &Context, request: &ServiceRequest) -> Result<ServiceFacts> {
    let recorded = Unit::recorded(&context.layout)?;
    let mut facts = ServiceFacts { ours: ours(context, recorded.as_ref()), ..ServiceFacts::default() };
    let Some((kind, is_required)) = wanted_kind(context, request, facts.ours.first())? else { return Ok(facts) };
    let known = facts.ours.iter().find(|unit| unit.kind == kind);
    let unit = kind.manager().unit(context, known);
    let is_recorded = unit.as_ref().is_ok_and(|unit| recorded.as_ref().is_some_and(|recorded| recorded.is(unit)));
    match unit.and_then(|unit| wanted(context, request, unit, is_recorded, is_required)) {
        Ok(wanted) => {
            facts.managed = true;
            facts.replaces_script = wanted.owner == UnitOwner::Script;
            facts.wanted = Some(wanted);
        }
        Err(error) if is_required || error.code != Code::ServiceFailed => return Err(error),
        // A unit that this session cannot mend may still serve the user's next login.
        Err(error) if !facts.ours.is_empty() => {
            facts.ours.clear();
            facts.notices.push(format!("The service is left as it is, because {error}. To mend it, {}", error.hint));
        }
        Err(error) => facts.notices.push(without_service(&error)),
    }
    Ok(facts)
}

pub fn without_service(error: &Error) -> String {
    format!(
        "SearXNG runs without a service and will not start at login, because {error}. For a service, {}",
        error.hint
    )
}

/// The kind, and whether doing without it is an error.
fn wanted_kind(
    context: &Context,
    request: &ServiceRequest,
    installed: Option<&Unit>,
) -> Result<Option<(ServiceKind, bool)>> {
    let of_system = |name: &str| match name.trim().to_ascii_lowercase().as_str() {
        "linux" => Some(ServiceKind::Systemd),
        "darwin" | "macos" => Some(ServiceKind::Launchd),
        "windows" => Some(ServiceKind::Task),
        _ => None,
    };
    let named = match (request.choice, context.env.get("SEARXNG_OS").filter(|_| request.print)) {
        (ServiceChoice::None, _) => return Ok(None),
        (ServiceChoice::Systemd, _) => ServiceKind::Systemd,
        (ServiceChoice::Launchd, _) => ServiceKind::Launchd,
        (ServiceChoice::Task, _) => ServiceKind::Task,
        (ServiceChoice::Auto, Some(system)) => of_system(system).ok_or_else(|| {
            let hint = "set it to Darwin, Linux or Windows, or unset it";
            Error::new(Code::Usage, format!("SEARXNG_OS={system:?} is not a system that has a service"), hint)
        })?,
        (ServiceChoice::Auto, None) => {
            let kind = installed.map(|unit| unit.kind).or_else(|| of_system(std::env::consts::OS));
            return Ok(kind.map(|kind| (kind, false)));
        }
    };
    Ok(Some((named, true)))
}

fn wanted(
    context: &Context,
    request: &ServiceRequest,
    mut unit: Unit,
    is_recorded: bool,
    is_required: bool,
) -> Result<WantedUnit> {
    let manager = unit.kind.manager();
    let home = context.layout.home();
    if home.to_string_lossy().contains(char::is_control) {
        let message = format!("a service cannot name the path {home:?}, which holds a control character");
        return Err(Error::new(Code::ServiceFailed, message, "choose another --home"));
    }
    let found = unit.text();
    // If the manager cannot be asked, an unchanged file counts as installed.
    let is_settled = is_recorded
        && found == Some(manager.render(context, &unit)?)
        && (!request.deep || manager.view(context, &unit).map_or(true, |view| view.enabled));
    let mut owner = UnitOwner::Us;
    if !is_settled {
        manager
            .reach(context, &mut unit)
            .or_else(|error| if request.print && is_required { Ok(()) } else { Err(error) })?;
        owner = owner_of(context, &unit, is_recorded);
        refuse_others(&unit, owner)?;
    }
    let content = manager.render(context, &unit)?;
    let is_displaced = found.is_some_and(|found| found != content);
    let copy = (unit.kind == ServiceKind::Task && !windowless::is_current(&context.layout))
        .then(|| windowless::path(&context.layout));
    Ok(WantedUnit { unit, content, owner, is_settled, is_displaced, is_required, copy })
}

/// The recorded unit first, then any other that bears this profile's signature.
fn ours(context: &Context, recorded: Option<&Unit>) -> Vec<Unit> {
    let is_recorded = |unit: &Unit| recorded.is_some_and(|recorded| recorded.is(unit));
    let present = ServiceKind::ALL.into_iter().flat_map(|kind| kind.manager().present(context));
    let unrecorded = present.filter(|unit| !is_recorded(unit) && owner_of(context, unit, false) == UnitOwner::Us);
    // The recorded one counts even when its file is gone: its name is still the user's choice.
    let still_ours = |unit: &&Unit| unit.text().is_none_or(|text| signer(context, unit, &text, true) == UnitOwner::Us);
    recorded.filter(still_ours).cloned().into_iter().chain(unrecorded).collect()
}

fn owner_of(context: &Context, unit: &Unit, is_recorded: bool) -> UnitOwner {
    match (unit.kind.manager().namesake(context, unit), unit.text()) {
        (Some(text), _) => signer(context, unit, &text, false),
        (None, Some(text)) => signer(context, unit, &text, is_recorded),
        (None, None) => UnitOwner::Nobody,
    }
}

fn signer(context: &Context, unit: &Unit, text: &str, is_recorded: bool) -> UnitOwner {
    // A damaged unit of ours has lost its signature, but names no other program. A link is a unit that the user masked.
    let runs_another =
        ["ExecStart", "<key>Program"].iter().any(|key| text.contains(key)) && !text.contains(" supervise --home");
    if text.contains(&template::signature(&context.layout)) || (is_recorded && is_of_former_home(context, text)) {
        UnitOwner::Us
    } else if text.contains(template::SIGNED) {
        UnitOwner::OtherInstallation
    } else if script::folder_of(text).is_some() {
        UnitOwner::Script
    } else if is_recorded && !runs_another && !unit.path.is_symlink() {
        UnitOwner::Us
    } else {
        UnitOwner::Stranger
    }
}

/// Whether the unit names a home from which this profile has been moved.
fn is_of_former_home(context: &Context, text: &str) -> bool {
    let former = || {
        let named =
            text.split_once("--home")?.1.split_once("--profile")?.0.replace("<string>", "").replace("</string>", "");
        let home = named.replace("&quot;", "").trim().trim_matches('"').into();
        Layout::locate(Some(home), context.layout.profile_name(), &context.env).ok()
    };
    // The signature proves that the path was read rightly.
    former().is_some_and(|former| text.contains(&template::signature(&former)) && !former.profile().exists())
}

fn refuse_others(unit: &Unit, owner: UnitOwner) -> Result<()> {
    let rename = match unit.kind {
        ServiceKind::Systemd => "choose another name with SEARXNG_UNIT",
        ServiceKind::Launchd => "choose another name with SEARXNG_LABEL",
        ServiceKind::Task => "choose another --profile",
    };
    let (whose, way_out) = match owner {
        UnitOwner::Nobody | UnitOwner::Us | UnitOwner::Script => return Ok(()),
        UnitOwner::OtherInstallation => {
            ("belongs to another home or profile", "remove it with --clean and the --home that it names")
        }
        UnitOwner::Stranger => ("was not written by searxng-bootstrap", "remove it yourself"),
    };
    let place = (unit.kind != ServiceKind::Task && unit.path.exists()).then(|| format!(" ({})", unit.path.display()));
    let message = format!("{unit}{} {whose}", place.unwrap_or_default());
    Err(Error::new(Code::ServiceFailed, message, format!("{rename}, or {way_out}")))
}
