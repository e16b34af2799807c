//! `start`, `stop`, `restart`, `status`, `logs`, and the supervisor's own entry.

use std::io::Write;
use std::net::IpAddr;
use std::path::PathBuf;

use serde_json::json;

use super::Console;
use crate::config::Config;
use crate::context::Context;
use crate::error::Result;
use crate::service::Unit;
use crate::supervise::{self, Start, State, Status};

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

pub fn start(context: &Context, console: &Console) -> Result<()> {
    supervise::start(context, &Config::load(context)?, Start::BY_HAND).map(|server| announce(&server.url, console))
}

pub fn restart(context: &Context, console: &Console) -> Result<()> {
    supervise::restart(context, &Config::load(context)?).map(|url| announce(&url, console))
}

pub fn announce(url: &str, console: &Console) {
    console.outcome(&json!({"event": "ready", "url": url}), || format!("SearXNG is ready at {url}"));
}

pub fn stop(args: &Stop, context: &Context, console: &Console) -> Result<()> {
    supervise::stop(context, args.hold)?;
    let held = context.layout.hold().exists();
    let until = if held { "`searxng-bootstrap start`" } else { "the next search or `searxng-bootstrap start`" };
    console.outcome(&json!({"event": "stopped", "held": held}), || format!("SearXNG is stopped until {until}"));
    Ok(())
}

pub fn status(context: &Context, console: &Console) -> Result<()> {
    let status = supervise::status(context, &Config::load(context)?)?;
    let unit = Unit::installed(context)?.map(|unit| unit.describe(context));
    let mut fields = json!(status);
    if let Some(unit) = &unit {
        fields["service"] = unit.clone();
    }
    console.outcome(&fields, || describe(&status, unit.as_ref()));
    Ok(())
}

fn describe(status: &Status, unit: Option<&serde_json::Value>) -> String {
    let note = match status.state {
        _ if status.external => " (searches go to an existing instance)",
        State::Absent => " (run `searxng-bootstrap` to install it)",
        State::Sleeping => " (the next connection wakes it)",
        State::Stopped if status.held => " (held until `searxng-bootstrap start`)",
        _ => "",
    };
    let revision = status.revision.as_ref().map(|revision| {
        let advice =
            if revision.stale { "; engines change within months, so run `searxng-bootstrap update`" } else { "" };
        format!("{:.9} of {}, {} days old{advice}", revision.commit, revision.date, revision.age_days)
    });
    let server = status.server_pid.map(|pid| format!(", server {pid}")).unwrap_or_default();
    let words = |unit: &serde_json::Value| {
        Some(unit.as_object()?.values().filter_map(|value| value.as_str()).collect::<Vec<_>>().join(", "))
    };
    let rows = [
        ("state", Some(format!("{}{note}", format!("{:?}", status.state).to_lowercase()))),
        ("cause", status.error.as_ref().map(|error| error.message.clone())),
        ("fix", status.error.as_ref().map(|error| error.hint.clone())),
        ("address", status.url.clone()),
        ("pids", status.pid.map(|pid| format!("supervisor {pid}{server}"))),
        ("service", unit.and_then(words)),
        ("revision", revision),
        ("runtime", status.runtime.as_ref().map(|path| path.display().to_string())),
        ("settings", Some(status.settings.display().to_string())),
    ];
    rows.into_iter().filter_map(|(name, value)| Some(format!("{name:9} {}\n", value?))).collect()
}

pub fn logs(args: &Logs, context: &Context, console: &Console) -> Result<()> {
    let lines = supervise::log_tail(context, args.lines)?;
    console.outcome(&json!({"lines": lines}), || lines.join("\n"));
    if args.follow {
        supervise::follow_log(context, |line| {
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
    if let Err(error) = supervise::run_here(context, Config::load_with(context, &flags), args.leased, drop) {
        console.failure(&error);
    }
    Ok(())
}
