//! The locks, the managed server's state, and its port.

use super::failure;
use crate::config::Config;
use crate::context::Context;
use crate::error::Result;
use crate::finding::Finding;
use crate::lock::{ChangeLock, RunLock};
use crate::settings;
use crate::supervise::{self, Report, State};

pub fn lock(context: &Context, running: Option<&Report>) -> Finding {
    const CHECK: &str = "lock";
    let layout = &context.layout;
    if let Some(holder) = ChangeLock::holder(layout) {
        let message = format!("pid {} ({}) is changing this profile", holder.pid, holder.purpose);
        return Finding::warning(CHECK, message, "wait for it to finish, or end that process");
    }
    match RunLock::holder(layout) {
        Some(holder) if running.is_none() => {
            let message = format!("pid {} holds the profile, but does not answer", holder.pid);
            Finding::error(CHECK, message, "run `searxng-bootstrap stop`, then `searxng-bootstrap start`")
        }
        _ if settings::interrupted_edit(layout) => Finding::warning(
            CHECK,
            "an edit of the settings was interrupted",
            "run `searxng-bootstrap --repair`, which puts the earlier settings back",
        ),
        _ => Finding::ok(CHECK, "nothing is changing this profile"),
    }
}

pub fn state(context: &Context, config: &Config) -> Result<Finding> {
    const CHECK: &str = "server";
    let status = supervise::status(context, config)?;
    Ok(match (status.state, status.error) {
        (_, Some(error)) => Finding::error(CHECK, format!("it cannot run: {error}"), error.hint),
        (State::Ready, _) => Finding::ok(CHECK, "running"),
        (State::Sleeping, _) => Finding::ok(CHECK, "asleep; the next search wakes it"),
        (State::Starting | State::Preparing, _) => Finding::warning(CHECK, "not ready yet", "look again in a moment"),
        (State::Absent, _) => Finding::warning(CHECK, "not installed", "run `searxng-bootstrap`"),
        _ if status.held => {
            Finding::warning(CHECK, "stopped and held, so no search starts it", "run `searxng-bootstrap start`")
        }
        _ => Finding::ok(CHECK, "stopped; the next search starts it"),
    })
}

pub fn port(config: &Config, running: Option<&Report>) -> Vec<Finding> {
    const CHECK: &str = "port";
    let mut findings = vec![match (running, config.port) {
        (Some(report), _) => Finding::ok(CHECK, format!("pid {} listens on {}", report.pid, report.address)),
        (None, port) => match (supervise::check_port(config), port) {
            (Err(error), _) => failure(CHECK, error),
            (Ok(()), Some(port @ 1..)) => Finding::ok(CHECK, format!("{port} is free")),
            (Ok(()), _) => Finding::ok(CHECK, "a free one is taken at the start"),
        },
    }];
    let address = running.map_or(config.bind_address(), |report| report.address.ip());
    if !address.is_loopback() {
        let message = format!("on {address}, anyone who can reach this machine can search through it");
        findings.push(Finding::warning(
            CHECK,
            message,
            "unless that is meant, run `searxng-bootstrap --bind 127.0.0.1`",
        ));
    }
    findings
}
