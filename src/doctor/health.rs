//! Whether the instance answers in JSON, and how its engines have been doing.

use std::time::Duration;

use serde_json::{Map, Value};
use url::Url;

use super::{failure, or_failure};
use crate::config::Config;
use crate::context::Context;
use crate::engines::{Catalogue, Probe, Server, Verdict};
use crate::error::{Code, Result};
use crate::finding::{Finding, Level};
use crate::http;
use crate::provider::Query;
use crate::supervise::{Report, State};

const JSON: &str = "json";
const ENGINES: &str = "engines";
const PATIENCE: Duration = Duration::from_secs(10);
const FAILING_FROM_PERCENT: u64 = 50;
const FIND_OTHERS: &str = "run `searxng-bootstrap engines probe --all`, then `searxng-bootstrap engines apply`";

/// `catalogue` is that of the managed server's settings, if they load.
pub fn findings(
    context: &Context,
    config: &Config,
    running: Option<&Report>,
    catalogue: Option<Catalogue>,
) -> Vec<Finding> {
    if config.is_external() {
        return or_failure(JSON, external(context, config));
    }
    let awake = running.filter(|report| report.state == State::Ready).map(Report::url);
    let json = match &awake {
        Some(url) => {
            Some(Server::managed(context, url).map_or_else(|error| failure(JSON, error), |server| json(&server)))
        }
        None => catalogue.as_ref().map(|_| Finding::ok(JSON, "on, as a trial load showed")),
    };
    let errors = awake.and_then(|url| recorded_errors(context, &url)).unwrap_or_default();
    json.into_iter()
        .chain(catalogue.iter().flat_map(|catalogue| engines(context, config, catalogue, &errors)))
        .collect()
}

fn external(context: &Context, config: &Config) -> Result<Vec<Finding>> {
    let (mut findings, mut catalogue) = (Vec::new(), None);
    for endpoint in config.endpoints()? {
        let server = Server::at(context, config, endpoint)?;
        let finding = json(&server);
        if catalogue.is_none() && finding.level == Level::Ok {
            catalogue = server.catalogue_within(PATIENCE).ok();
        }
        findings.push(finding);
    }
    findings.extend(catalogue.iter().flat_map(|catalogue| engines(context, config, catalogue, &Map::new())));
    Ok(findings)
}

/// SearXNG checks the format before it refuses an empty query, so this reaches no engine.
fn json(server: &Server) -> Finding {
    match server.search(&Query::default(), PATIENCE) {
        Err(error) if error.code != Code::InvalidQuery => failure(JSON, error),
        _ => Finding::ok(JSON, format!("{} answers in JSON", server.name())),
    }
}

fn engines(context: &Context, config: &Config, catalogue: &Catalogue, errors: &Map<String, Value>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut asked: Vec<&str> = Vec::new();
    for name in &config.engines {
        match catalogue.find(name).ok().filter(|engine| engine.is_loaded()) {
            Some(engine) => asked.push(&engine.name),
            None => findings.push(Finding::error(
                ENGINES,
                format!("the option engines names \"{name}\", which is not loaded"),
                "correct it with `searxng-bootstrap config set engines`, or unset it",
            )),
        }
    }
    if config.engines.is_empty() {
        asked.extend(catalogue.in_use().map(|engine| engine.name.as_str()));
        if asked.is_empty() && config.categories.is_empty() {
            return vec![Finding::error(ENGINES, "no general engine is enabled", FIND_OTHERS)];
        }
    }
    let probe = Probe::last(context, config).ok().flatten();
    let troubles: Vec<_> = asked.iter().filter_map(|name| trouble(name, errors, probe.as_ref())).collect();
    if !asked.is_empty() {
        findings.push(Finding::ok(ENGINES, format!("a search asks {}", asked.join(", "))));
    }
    findings.extend(troubles.into_iter().map(|trouble| Finding::warning(ENGINES, trouble, FIND_OTHERS)));
    findings
}

fn trouble(name: &str, errors: &Map<String, Value>, probe: Option<&Probe>) -> Option<String> {
    let recorded = errors.get(name).and_then(Value::as_array).into_iter().flatten();
    let recorded: Vec<_> = recorded.filter(|error| error["secondary"] != true).collect();
    let percent: u64 = recorded.iter().filter_map(|error| error["percentage"].as_u64()).sum();
    if percent >= FAILING_FROM_PERCENT {
        let kind =
            recorded[0]["exception_classname"].as_str().or(recorded[0]["log_message"].as_str()).unwrap_or_default();
        let kind = kind.rsplit('.').next().unwrap_or_default();
        return Some(format!("{name} has failed in {}% of its searches since the start ({kind})", percent.min(100)));
    }
    let probe = probe?;
    let grade = probe.engines.iter().find(|grade| grade.name == name)?;
    let what = match grade.verdict {
        Verdict::Good => return None,
        Verdict::Empty => "found nothing".into(),
        Verdict::OffTopic => "answered off topic".into(),
        Verdict::Unreliable | Verdict::Failed => format!("failed ({})", grade.error.as_deref().unwrap_or_default()),
    };
    Some(format!("{name} {what} in the probe of {}", probe.probed_at))
}

/// SearXNG's own count of each engine's errors, most frequent first.
fn recorded_errors(context: &Context, server: &str) -> Option<Map<String, Value>> {
    let url = Url::parse(server).ok()?.join("stats/errors").ok()?;
    let agent = http::settings_for(&url, &context.env).ok()?.timeout_global(Some(PATIENCE)).build().new_agent();
    serde_json::from_slice(&agent.get(url.as_str()).call().ok()?.body_mut().read_to_vec().ok()?).ok()
}
