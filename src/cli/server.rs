//! `start`, `stop`, `restart`, `status`, `logs`, and the supervisor's own entry.

use std::io::Write;
use std::net::IpAddr;
use std::path::PathBuf;

use indicatif::BinaryBytes;
use serde::Serialize;
use serde_json::json;

use super::Console;
use super::summary::Agents;
use crate::config::{Config, Values};
use crate::error::{Code, Result};
use crate::home::builds::{self, OtherBuild};
use crate::home::{Context, Layout};
use crate::instance::roster::Health;
use crate::instance::{self, Status};
use crate::runtime::updates::UpdateRecord;
use crate::server::supervisor::{self, RunState, Start};
use crate::settings::proxy::ProxySource;

#[derive(clap::Args)]
pub struct Stop {
    /// Also keep searches from starting it again, until `start`
    #[arg(long)]
    hold: bool,
}

#[derive(clap::Args)]
pub struct Logs {
    /// Keep showing new lines
    #[arg(long, short)]
    follow: bool,
    /// How many lines to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 100)]
    lines: usize,
}

#[derive(clap::Args)]
pub struct Supervise {
    #[arg(long)]
    leased: bool,
    #[arg(long)]
    port: Option<u16>,
    #[arg(long)]
    bind: Option<IpAddr>,
    #[arg(long)]
    settings: Option<PathBuf>,
    #[arg(long)]
    idle_seconds: Option<u64>,
}

/// The instance's status, with what only the command looks for.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StatusReport {
    #[serde(flatten)]
    status: Status,
    agents: Vec<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_builds: Vec<OtherBuild>,
}

pub fn start(context: &Context, console: &Console) -> Result<()> {
    supervisor::start(context, &Config::load(context)?, Start::BY_HAND).map(|server| announce(&server.url, console))
}

pub fn restart(context: &Context, console: &Console) -> Result<()> {
    supervisor::restart(context, &Config::load(context)?).map(|url| announce(&url, console))
}

pub fn announce(url: &str, console: &Console) {
    console.outcome(&json!({"event": "ready", "url": url}), || format!("SearXNG is ready at {url}"));
}

pub fn stop(args: &Stop, context: &Context, console: &Console) -> Result<()> {
    supervisor::stop(context, args.hold)?;
    let held = context.layout.hold().exists();
    let until = if held { "`searxng-bootstrap start`" } else { "the next search or `searxng-bootstrap start`" };
    console.outcome(&json!({"event": "stopped", "held": held}), || format!("SearXNG is stopped until {until}"));
    Ok(())
}

pub fn status(context: &Context, console: &Console) -> Result<()> {
    let status = instance::status(context, &Config::readable(context, &Values::new())?)?;
    let agents = Agents::survey(context);
    let report = StatusReport { status, agents: agents.connected_names(), other_builds: builds::others(context) };
    console.outcome(&report, || describe(&report, &agents, &context.layout));
    Ok(())
}

fn describe(report: &StatusReport, agents: &Agents, layout: &Layout) -> String {
    let status = &report.status;
    let note = match status.state {
        _ if status.external => " (searches go to an existing instance)",
        RunState::Absent => " (run `searxng-bootstrap` to install it)",
        RunState::Sleeping => " (the next connection wakes it)",
        RunState::Stopped if status.held => " (held until `searxng-bootstrap start`)",
        _ => "",
    };
    let revision = status.revision.as_ref().map(|revision| {
        let advice = revision.stale.then(|| UpdateRecord::advise(layout, Code::EnginesFailed, "").hint);
        let advice = advice.map(|hint| format!("; engines change within months: {hint}")).unwrap_or_default();
        format!("{:.9} of {}, {} days old{advice}", revision.commit, revision.date, revision.age_days)
    });
    let server = status.server_pid.map(|pid| format!(", server {pid}")).unwrap_or_default();
    let service = status.service.as_ref().map(|service| {
        let view = service.view.as_ref();
        let enabled = view.map(|view| if view.enabled { "enabled" } else { "not enabled" });
        let state = view.and_then(|view| view.state.as_deref()).or(service.error.as_deref());
        let words: Vec<_> = [Some(service.name.as_str()), enabled, state].into_iter().flatten().collect();
        format!("{} ({})", words.join(", "), service.path.display())
    });
    let engines = |health| {
        let chosen = status.engines.iter().filter(|engine| engine.state.health == health);
        let names: Vec<_> = chosen.map(|engine| engine.state.summary(&engine.name)).collect();
        (!names.is_empty()).then(|| names.join(", "))
    };
    let connected = match agents.connected_titles().join(", ") {
        _ if status.state == RunState::Absent && report.agents.is_empty() => None,
        titles if titles.is_empty() => Some("none; `searxng-bootstrap connect` adds those that are installed".into()),
        titles => Some(titles),
    };
    let rows = [
        ("state", Some(format!("{}{note}", format!("{:?}", status.state).to_lowercase()))),
        ("cause", status.error.as_ref().map(|error| error.message.clone())),
        ("fix", status.error.as_ref().map(|error| error.hint.clone())),
        ("address", status.url.clone()),
        ("proxy", (status.proxy.source != ProxySource::None).then(|| status.proxy.describe())),
        ("working", engines(Health::Good)),
        ("failing", engines(Health::Failing)),
        ("resting", engines(Health::Resting)),
        ("untried", engines(Health::Untried)),
        ("engines", status.engine_problem.as_ref().map(|problem| format!("{problem}; {}", problem.hint))),
        ("agents", connected),
        ("pids", status.pid.map(|pid| format!("supervisor {pid}{server}"))),
        ("memory", status.memory_bytes.map(|bytes| format!("{:.0}", BinaryBytes(bytes)))),
        ("service", service),
        ("revision", revision),
        ("update", status.update_error.as_ref().map(|error| format!("the last one failed: {error}; {}", error.hint))),
        ("runtime", status.runtime.as_ref().map(|path| path.display().to_string())),
        ("settings", Some(status.settings.display().to_string())),
    ];
    let builds = report.other_builds.iter().map(|other| ("build", Some(format!("{}; {}", other.message, other.fix))));
    rows.into_iter().chain(builds).filter_map(|(name, value)| Some(format!("{name:9} {}\n", value?))).collect()
}

pub fn logs(args: &Logs, context: &Context, console: &Console) -> Result<()> {
    let lines = supervisor::log_tail(context, args.lines)?;
    console.outcome(&json!({"lines": lines}), || lines.join("\n"));
    if args.follow {
        supervisor::follow_log(context, |line| {
            console.outcome(&json!({"lines": [line]}), || line.to_owned());
            // What could not be written stays buffered, so this tells when the reader has gone.
            std::io::stdout().flush().is_ok()
        });
    }
    Ok(())
}

/// Ends with status 0 after a failure that another try would not mend, so that no service
/// manager loops on it. The failure is in the run record, where `status` finds it.
pub fn supervise(args: Supervise, context: &Context, console: &Console) -> Result<()> {
    if context.layout.hold().exists() {
        return Ok(());
    }
    let flags = [
        ("port", json!(args.port)),
        ("bind", json!(args.bind)),
        ("settings", json!(args.settings)),
        ("idleSeconds", json!(args.idle_seconds)),
    ];
    let flags: Vec<_> =
        flags.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key, Some(value))).collect();
    if let Err(error) = supervisor::run_here(context, Config::load_with(context, &flags), args.leased, drop) {
        console.failure(&error);
    }
    Ok(())
}
