//! The locks, the managed server's state, and its port.

use crate::config::Config;
use crate::error::{Code, Error, Remedy, Result};
use crate::event::finding::Finding;
use crate::home::Context;
use crate::home::lock::{ChangeLock, RunLock};
use crate::server::supervisor::{self, Report, RunState};
use crate::{instance, settings};

pub fn lock(context: &Context, running: Option<&Report>) -> Finding {
    const CHECK: &str = "lock";
    let layout = &context.layout;
    if let Some(holder) = ChangeLock::holder(layout) {
        let message = format!("pid {} ({}) is changing this profile", holder.pid, holder.purpose);
        return Finding::warning(CHECK, message, "wait for it to finish, or end that process")
            .with_remedy(Remedy::Retry);
    }
    match RunLock::holder(layout) {
        Some(holder) if running.is_none() => {
            let message = format!("pid {} holds the profile, but does not answer", holder.pid);
            Finding::error(CHECK, message, "run `searxng-bootstrap --repair`").with_remedy(Remedy::Repair)
        }
        _ if settings::interrupted_edit(layout) => Finding::warning(
            CHECK,
            "an edit of the settings was interrupted",
            "run `searxng-bootstrap --repair`, which puts the earlier settings back",
        )
        .with_remedy(Remedy::Repair),
        _ => Finding::ok(CHECK, "nothing is changing this profile"),
    }
}

pub fn state(context: &Context, config: &Config) -> Result<Finding> {
    const CHECK: &str = "server";
    let status = instance::status(context, config)?;
    Ok(match (status.state, status.error) {
        // The settings are tried below, as they are now.
        (_, Some(error)) if error.code == Code::InvalidSettings && status.pid.is_none() => {
            Finding::ok(CHECK, "stopped; the next search starts it, if the settings load")
        }
        // A search starts it again by itself.
        (_, Some(error)) if error.remedy == Some(Remedy::Start) => {
            Finding::warning(CHECK, error.message, error.hint).with_remedy(Remedy::Start)
        }
        (_, Some(error)) if status.pid.is_some() => Finding::of_error(CHECK, error),
        (_, Some(error)) => Finding::of_error(CHECK, Error { message: format!("it cannot run: {error}"), ..error }),
        (RunState::Ready, _) => Finding::ok(CHECK, "running"),
        (RunState::Sleeping, _) => Finding::ok(CHECK, "asleep; the next search wakes it"),
        (RunState::Starting | RunState::Preparing, _) => {
            Finding::warning(CHECK, "not ready yet", "look again in a moment").with_remedy(Remedy::Retry)
        }
        (RunState::Absent, _) => {
            Finding::warning(CHECK, "not installed", "run `searxng-bootstrap`").with_remedy(Remedy::Prepare)
        }
        _ if status.held => {
            Finding::warning(CHECK, "stopped and held, so no search starts it", "run `searxng-bootstrap start`")
                .with_remedy(Remedy::Start)
        }
        _ => Finding::ok(CHECK, "stopped; the next search starts it"),
    })
}

pub fn port(config: &Config, running: Option<&Report>) -> Vec<Finding> {
    const CHECK: &str = "port";
    let mut findings = vec![match (running, config.port) {
        (Some(report), _) => Finding::ok(CHECK, format!("pid {} listens on {}", report.pid, report.address)),
        (None, port) => match (supervisor::check_port(config), port) {
            (Err(error), _) => Finding::of_error(CHECK, error),
            (Ok(()), Some(port @ 1..)) => Finding::ok(CHECK, format!("{port} is free")),
            (Ok(()), _) => Finding::ok(CHECK, "a free one is taken at the start"),
        },
    }];
    let address = running.map_or(config.bind_address(), |report| report.address.ip());
    if !address.is_loopback() {
        let message = format!("on {address}, anyone who can reach this machine can search through it");
        findings.push(
            Finding::warning(CHECK, message, "unless that is meant, run `searxng-bootstrap --bind 127.0.0.1`")
                .with_remedy(Remedy::ChangeOption),
        );
    }
    findings
}
