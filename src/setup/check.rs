//! The first check: it tests the engines, and so proves that a search finds things.

use std::time::Duration;

use crate::error::{Error, Remedy, Result};
use crate::event::WarningCode;
use crate::instance::Instance;
use crate::instance::roster::{self, Roster, Trial};
use crate::settings::{self, Switches};

const TIMEOUT: Duration = Duration::from_millis(6800);

pub struct TestedEngines {
    roster: Roster,
    pub trials: Vec<Trial>,
}

#[derive(Default)]
pub struct Checked {
    /// Too few web engines pass, although the network works, and the revision is old.
    pub revision_is_the_cause: bool,
}

/// Whether the settings are yet to be written, or are first-run ones that were never searched with.
pub fn is_due(instance: Instance) -> bool {
    let layout = &instance.context.layout;
    let is_unwritten = instance.config.settings.is_none() && !layout.settings().exists();
    is_unwritten || (!Roster::has_been_used(layout) && is_first_run(instance))
}

/// Whether the engines are chosen by test, so that another revision needs another check.
pub fn chooses_by_test(instance: Instance) -> bool {
    Roster::recorded(instance).is_automatic()
}

/// Says which engines work, or warns with the likely cause. The install stands either way.
pub fn check_search(instance: Instance) -> Checked {
    match test_engines(instance) {
        Ok(tested) => tested.map(|tested| report(instance, &tested)).unwrap_or_default(),
        Err(error) => {
            instance.context.events.warn_of(&Error { message: format!("the test search failed: {error}"), ..error });
            Checked::default()
        }
    }
}

/// Nothing for an existing instance.
pub fn test_engines(instance: Instance) -> Result<Option<TestedEngines>> {
    instance.context.events.step("check", "Check that a search finds things");
    Ok(roster::test_all(instance, TIMEOUT)?.map(|(roster, trials)| TestedEngines { roster, trials }))
}

pub fn report(instance: Instance, TestedEngines { roster, trials }: &TestedEngines) -> Checked {
    let events = &instance.context.events;
    let in_use = roster.in_use();
    let serves = |trial: &&Trial| in_use.iter().any(|engine| engine.name == trial.name);
    let serving = trials.iter().filter(|trial| trial.is_web && trial.passed()).filter(serves);
    let serving: Vec<_> = serving.map(|trial| trial.name.as_str()).collect();
    let failed = trials.iter().filter_map(|trial| Some(format!("{} ({})", trial.name, trial.reason()?)));
    let failed = failed.collect::<Vec<_>>().join(", ");

    let problem = roster.problem();
    if serving.is_empty() {
        let message = format!("no engine answered a test search: {failed}");
        match &problem {
            Some(problem) if problem.remedy == Some(Remedy::SetProxy) => {
                let hint = instance.proxy_fault().unwrap_or_else(|| problem.hint.clone());
                events.warn_of(&Error { message, hint, ..problem.clone() });
                return Checked::default();
            }
            Some(_) => events.notice(format!("These failed their test: {failed}")),
            None => events.warn(
                WarningCode::NoEngineAnswered,
                format!("{message}; `searxng-bootstrap engines probe --all` looks for others"),
            ),
        }
    } else if failed.is_empty() {
        events.notice(format!("Search works, through {}", serving.join(", ")));
    } else {
        events.notice(format!("Search works, through {}. These rest for now: {failed}", serving.join(", ")));
    }
    problem.iter().for_each(|problem| events.warn_of(problem));
    Checked { revision_is_the_cause: problem.is_some_and(|problem| problem.remedy == Some(Remedy::Update)) }
}

fn is_first_run(instance: Instance) -> bool {
    let switches = settings::read(&instance.context.layout.settings()).map(|file| Switches::in_file(&file));
    !roster::options_choose(instance.config) && switches.is_ok_and(|it| it.keeps_defaults && it.own.is_empty())
}
