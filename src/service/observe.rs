//! Which units exist, whose they are, and which one is wanted. Nothing here writes.

use super::unit::{Kind, Unit};
use super::{Facts, Goal, Wish, script, template, windowless};
use crate::config::ServiceChoice;
use crate::context::Context;
use crate::error::{Code, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Nobody,
    Us,
    Script,
    OtherInstallation,
    Stranger,
}

/// Runs no other program while the recorded unit is intact, unless the look is deep.
pub fn observe(context: &Context, wish: &Wish) -> Result<Facts> {
    let recorded = Unit::recorded(&context.layout)?;
    let mut facts = Facts { ours: ours(context, recorded.as_ref()), ..Facts::default() };
    let Some((kind, insists)) = wanted_kind(context, wish, facts.ours.first())? else { return Ok(facts) };
    let known = facts.ours.iter().find(|unit| unit.kind == kind);
    let unit = kind.manager().unit(context, known);
    let is_recorded = unit.as_ref().is_ok_and(|unit| recorded.as_ref().is_some_and(|recorded| recorded.is(unit)));
    match unit.and_then(|unit| goal(context, wish, unit, is_recorded, insists)) {
        Ok(goal) => {
            facts.managed = true;
            facts.replaces_script = goal.owner == Owner::Script;
            facts.goal = Some(goal);
        }
        Err(error) if insists || error.code != Code::ServiceFailed => return Err(error),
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
fn wanted_kind(context: &Context, wish: &Wish, installed: Option<&Unit>) -> Result<Option<(Kind, bool)>> {
    let of_system = |name: &str| match name.trim().to_ascii_lowercase().as_str() {
        "linux" => Some(Kind::Systemd),
        "darwin" | "macos" => Some(Kind::Launchd),
        "windows" => Some(Kind::Task),
        _ => None,
    };
    let named = match (wish.choice, context.env.get("SEARXNG_OS").filter(|_| wish.print)) {
        (ServiceChoice::None, _) => return Ok(None),
        (ServiceChoice::Systemd, _) => Kind::Systemd,
        (ServiceChoice::Launchd, _) => Kind::Launchd,
        (ServiceChoice::Task, _) => Kind::Task,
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

fn goal(context: &Context, wish: &Wish, mut unit: Unit, is_recorded: bool, insists: bool) -> Result<Goal> {
    let (manager, home) = (unit.kind.manager(), context.layout.home());
    if home.to_string_lossy().contains(char::is_control) {
        let message = format!("a service cannot name the path {home:?}, which holds a control character");
        return Err(Error::new(Code::ServiceFailed, message, "choose another --home"));
    }
    let found = unit.text();
    // A manager that cannot be asked gives no reason to write the same file again.
    let is_settled = is_recorded
        && found == Some(manager.render(context, &unit)?)
        && (!wish.deep || manager.view(context, &unit).map_or(true, |view| view.enabled));
    let mut owner = Owner::Us;
    if !is_settled {
        manager.reach(context, &mut unit).or_else(|error| if wish.print && insists { Ok(()) } else { Err(error) })?;
        owner = owner_of(context, &unit, is_recorded);
        refuse_others(&unit, owner)?;
    }
    let content = manager.render(context, &unit)?;
    let is_displaced = found.is_some_and(|found| found != content);
    let copy = (unit.kind == Kind::Task && !windowless::is_current(&context.layout))
        .then(|| windowless::path(&context.layout));
    Ok(Goal { unit, content, owner, is_settled, is_displaced, insists, copy })
}

/// The recorded unit first, then any other that bears this profile's signature.
fn ours(context: &Context, recorded: Option<&Unit>) -> Vec<Unit> {
    let is_recorded = |unit: &Unit| recorded.is_some_and(|recorded| recorded.is(unit));
    let present = Kind::ALL.into_iter().flat_map(|kind| kind.manager().present(context));
    let unrecorded = present.filter(|unit| !is_recorded(unit) && owner_of(context, unit, false) == Owner::Us);
    // The recorded one counts even when its file is gone: its name is still the user's choice.
    let still_ours = |unit: &&Unit| unit.text().is_none_or(|text| signer(context, unit, &text, true) == Owner::Us);
    recorded.filter(still_ours).cloned().into_iter().chain(unrecorded).collect()
}

fn owner_of(context: &Context, unit: &Unit, is_recorded: bool) -> Owner {
    match (unit.kind.manager().namesake(context, unit), unit.text()) {
        (Some(text), _) => signer(context, unit, &text, false),
        (None, Some(text)) => signer(context, unit, &text, is_recorded),
        (None, None) => Owner::Nobody,
    }
}

fn signer(context: &Context, unit: &Unit, text: &str, is_recorded: bool) -> Owner {
    // What damage leaves of our file runs no program, or still runs ours. A masked unit is a link.
    let runs_another =
        ["ExecStart", "<key>Program"].iter().any(|key| text.contains(key)) && !text.contains(" supervise --home");
    if text.contains(&template::signature(&context.layout)) {
        Owner::Us
    } else if text.contains(template::SIGNED) {
        Owner::OtherInstallation
    } else if script::folder_of(text).is_some() {
        Owner::Script
    } else if is_recorded && !runs_another && !unit.path.is_symlink() {
        Owner::Us
    } else {
        Owner::Stranger
    }
}

fn refuse_others(unit: &Unit, owner: Owner) -> Result<()> {
    let rename = match unit.kind {
        Kind::Systemd => "choose another name with SEARXNG_UNIT",
        Kind::Launchd => "choose another name with SEARXNG_LABEL",
        Kind::Task => "choose another --profile",
    };
    let (whose, way_out) = match owner {
        Owner::Nobody | Owner::Us | Owner::Script => return Ok(()),
        Owner::OtherInstallation => {
            ("belongs to another home or profile", "remove it with --clean and the --home that it names")
        }
        Owner::Stranger => ("was not written by searxng-bootstrap", "remove it yourself"),
    };
    let place = (unit.kind != Kind::Task && unit.path.exists()).then(|| format!(" ({})", unit.path.display()));
    let message = format!("{unit}{} {whose}", place.unwrap_or_default());
    Err(Error::new(Code::ServiceFailed, message, format!("{rename}, or {way_out}")))
}
