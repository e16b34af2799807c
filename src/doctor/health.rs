//! Whether the instance answers in JSON, and how its engines have been doing.

use std::time::Duration;

use crate::config::{Config, Reserve};
use crate::engines::Probe;
use crate::error::{Code, Remedy, Result};
use crate::event::finding::{Finding, Level};
use crate::instance::roster::{EngineStatus, Health, Roster, Verdict};
use crate::instance::{Connection, Instance, InstanceKind};
use crate::provider::{Catalogue, Engine, Query};
use crate::server::supervisor::{Report, RunState};

const JSON: &str = "json";
pub const ENGINES: &str = "engines";
const TIMEOUT: Duration = Duration::from_secs(10);
const FIND_OTHERS: &str = "run `searxng-bootstrap engines probe --all`, then `searxng-bootstrap engines apply`";

/// `catalogue` is that of the managed server's settings, if they load.
pub fn managed(instance: Instance, running: Option<&Report>, catalogue: Option<Catalogue>) -> Vec<Finding> {
    let awake = running.filter(|report| report.state == RunState::Ready).map(Report::url);
    let json = match awake.as_ref().map(|url| Connection::managed(url, None)) {
        Some(Ok(server)) => Some(json(&server)),
        Some(Err(error)) => Some(Finding::of_error(JSON, error)),
        None => catalogue.as_ref().map(|_| Finding::ok(JSON, "on, as a trial load showed")),
    };
    json.into_iter().chain(catalogue.iter().flat_map(|catalogue| engines(instance, catalogue))).collect()
}

pub fn external(instance: Instance) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let mut catalogue = None;
    for endpoint in instance.config.endpoints()? {
        let server = Connection::external(instance.context, instance.config, endpoint)?;
        let finding = json(&server);
        if catalogue.is_none() && finding.level == Level::Ok {
            catalogue = server.catalogue_within(TIMEOUT).ok();
        }
        findings.push(finding);
    }
    findings.extend(catalogue.iter().flat_map(|catalogue| engines(instance, catalogue)));
    Ok(findings)
}

/// SearXNG checks the format before it refuses an empty query, so this reaches no engine.
fn json(server: &Connection) -> Finding {
    match server.search(&Query::default(), TIMEOUT) {
        Err(error) if error.code != Code::InvalidQuery => Finding::of_error(JSON, error),
        _ => Finding::ok(JSON, format!("{} answers in JSON", server.name())),
    }
}

fn engines(instance: Instance, catalogue: &Catalogue) -> Vec<Finding> {
    let config = instance.config;
    let roster = Roster::recorded(instance);
    let configured: Vec<_> = match config.engines.as_slice() {
        [] => catalogue.in_use().map(|engine| engine.name.clone()).collect(),
        names => names.iter().filter_map(|name| loaded(catalogue, name)).map(|engine| engine.name.clone()).collect(),
    };
    if configured.is_empty() && config.engines.is_empty() && config.categories.is_empty() && !roster.is_automatic() {
        return vec![
            Finding::error(ENGINES, "no general engine is enabled", FIND_OTHERS).with_remedy(Remedy::ProbeEngines),
        ];
    }
    let mut findings = unknown_names(config, catalogue);
    let in_use = roster.in_use();
    let not_resting = in_use.iter().filter(|engine| engine.state.health != Health::Resting);
    let asked = match in_use.as_slice() {
        [] if roster.is_automatic() => vec!["the web engines that pass their test".to_owned()],
        [] => configured,
        _ => not_resting.map(|engine| engine.name.clone()).collect(),
    };
    if !asked.is_empty() {
        findings.push(Finding::ok(ENGINES, format!("a search asks {}", asked.join(", "))));
    }
    findings.extend(match instance.kind {
        InstanceKind::Managed => recorded_troubles(&roster, &in_use),
        InstanceKind::External => probed_troubles(instance, &asked),
    });
    findings
}

fn loaded<'a>(catalogue: &'a Catalogue, name: &str) -> Option<&'a Engine> {
    catalogue.find(name).ok().filter(|engine| engine.is_loaded())
}

fn unknown_names(config: &Config, catalogue: &Catalogue) -> Vec<Finding> {
    let reserve = match &config.reserve_engines {
        Some(Reserve::Names(names)) => names.as_slice(),
        Some(Reserve::Off(_)) | None => &[],
    };
    let mut findings = Vec::new();
    for (option, names, level) in
        [("engines", &*config.engines, Level::Error), ("reserveEngines", reserve, Level::Warning)]
    {
        for name in names.iter().filter(|name| loaded(catalogue, name).is_none()) {
            let message = format!("the option {option} names \"{name}\", which is not loaded");
            let fix = format!("correct it with `searxng-bootstrap config set {option}`, or unset it");
            findings
                .push(Finding { level, ..Finding::warning(ENGINES, message, fix).with_remedy(Remedy::ChangeOption) });
        }
    }
    findings
}

/// One cause is said once, and not for each engine.
fn recorded_troubles(roster: &Roster, in_use: &[EngineStatus]) -> Vec<Finding> {
    let problem =
        roster.problem().map(|problem| Finding { level: Level::Warning, ..Finding::of_error(ENGINES, problem) });
    if problem.as_ref().is_some_and(|problem| problem.remedy == Some(Remedy::SetProxy)) {
        return Vec::from_iter(problem);
    }
    let with = |health| in_use.iter().filter(move |engine| engine.state.health == health);
    if roster.is_automatic() {
        // That some candidates fail is why there are so many.
        let unwell = with(Health::Resting).chain(with(Health::Failing));
        let unwell: Vec<_> = unwell.map(|engine| engine.state.describe(&engine.name)).collect();
        let summary = format!("these do not work now, and come back when they pass their test: {}", unwell.join(", "));
        return (!unwell.is_empty()).then(|| Finding::ok(ENGINES, summary)).into_iter().chain(problem).collect();
    }
    let warning = |EngineStatus { name, state, .. }: &EngineStatus, what: &str| {
        let tested = state.tested_at.as_ref().map(|time| format!("; last tested {time}")).unwrap_or_default();
        let fix = format!("nothing, if the other engines find enough; otherwise {FIND_OTHERS}");
        Finding::warning(ENGINES, format!("{} {what}{tested}", state.describe(name)), fix)
            .with_remedy(Remedy::ProbeEngines)
    };
    let failing = with(Health::Failing).map(|engine| warning(engine, "is failing"));
    let resting =
        with(Health::Resting).map(|engine| warning(engine, "is resting, and comes back by itself when it works"));
    failing.chain(resting).collect()
}

/// An existing instance has no roster, so its last probe is all that is known.
fn probed_troubles(instance: Instance, asked: &[String]) -> Vec<Finding> {
    let Ok(Some(probe)) = Probe::last(instance) else { return Vec::new() };
    let grades = probe.engines.iter().filter(|grade| asked.contains(&grade.name));
    let troubles = grades.filter_map(|grade| {
        let what = match grade.verdict {
            Verdict::Good => return None,
            Verdict::Empty => "found nothing".into(),
            Verdict::OffTopic => "answered off topic".into(),
            Verdict::Unreliable | Verdict::Failed => format!("failed ({})", grade.error.as_deref().unwrap_or_default()),
        };
        Some(format!("{} {what} in the probe of {}", grade.name, probe.probed_at))
    });
    troubles.map(|trouble| Finding::warning(ENGINES, trouble, FIND_OTHERS).with_remedy(Remedy::ProbeEngines)).collect()
}
