//! What `status` says.

use std::path::PathBuf;

use serde::Serialize;

use super::Instance;
use super::roster::{EngineStatus, Roster};
use crate::config::Config;
use crate::error::{Code, Error, Remedy, Result};
use crate::home::lock::{ChangeLock, Purpose, RunLock};
use crate::home::{Context, Layout};
use crate::runtime::receipt::{Install, Receipt, Revision};
use crate::runtime::updates::{UpdateRecord, UpdateStatus};
use crate::server::service::{ServiceStatus, Unit};
use crate::server::supervisor::{self, Presence, Report, RunRecord, RunState};
use crate::settings::proxy::ProxyInForce;
use crate::sys::{disk, process};

/// Serialises as `status --json` prints it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub state: RunState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<PathBuf>,
    pub settings: PathBuf,
    pub held: bool,
    /// A first install was begun and not finished.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    /// Searches go to an existing instance, whatever the state of this one.
    pub external: bool,
    pub proxy: ProxyInForce,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<Revision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<ServiceStatus>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub engines: Vec<EngineStatus>,
    /// Why searches find little, when that is more than one engine's fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine_problem: Option<Error>,
    /// Why the last automatic update failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_error: Option<Error>,
    #[serde(flatten)]
    pub updates: UpdateStatus,
    /// Of the supervisor and Python together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_bytes: Option<u64>,
}

/// Writes nothing and wakes nothing.
pub fn status(context: &Context, config: &Config) -> Result<Status> {
    let layout = &context.layout;
    let (report, is_unresponsive) = match supervisor::presence(context)? {
        Presence::Up(report) => (Some(*report), false),
        Presence::Down => (None, false),
        Presence::Unresponsive => (None, true),
    };
    let installed = Receipt::read(layout)?.intact().map(|receipt| receipt.current);
    let install = report.as_ref().map(|report| &report.launch.install).or(installed.as_ref());
    let is_preparing = || {
        ChangeLock::holder(layout)
            .is_some_and(|holder| holder.is_for(Purpose::Prepare) || holder.is_for(Purpose::Repair))
    };
    let (state, error) = match &report {
        Some(report) => (report.state, report.fault.clone().map(replaceable)),
        None if is_unresponsive => {
            let pid = RunLock::holder(layout).map(|holder| format!(" (pid {})", holder.pid)).unwrap_or_default();
            (RunState::Failed, Some(replaceable(format!("the supervisor{pid} does not answer"))))
        }
        None if is_preparing() => (RunState::Preparing, None),
        None if !layout.receipt().exists() => (RunState::Absent, None),
        None => match Install::current(layout).err().or(last_failure(layout, config)?) {
            Some(error) => (RunState::Failed, Some(error)),
            None => (RunState::Stopped, None),
        },
    };
    let roster = Roster::recorded(Instance::new(context, config));
    Ok(Status {
        state,
        url: report.as_ref().map(Report::url),
        pid: report.as_ref().map(|report| report.pid),
        server_pid: report.as_ref().and_then(|report| report.server_pid),
        runtime: install.map(|install| layout.runtime(&install.runtime)),
        settings: report.as_ref().map_or_else(|| config.settings_file(layout), |report| report.launch.settings.clone()),
        interrupted: state == RunState::Absent && ChangeLock::was_last_for(layout, Purpose::Prepare),
        held: layout.hold().exists(),
        external: !config.is_managed(),
        proxy: ProxyInForce::of(context, config),
        revision: install.map(Revision::of),
        error,
        service: Unit::installed(context)?.map(|unit| unit.status(context)),
        engines: roster.in_use(),
        engine_problem: roster.problem(),
        update_error: UpdateRecord::read(layout).ok().and_then(|record| record.error),
        updates: UpdateStatus::of(layout),
        memory_bytes: report.as_ref().map(|report| {
            let processes = [report.pid].into_iter().chain(report.server_pid).filter_map(process::info);
            processes.map(|process| process.memory_bytes).sum()
        }),
    })
}

fn replaceable(fault: String) -> Error {
    Error::new(Code::StartFailed, fault, "the next search replaces it, and so does `searxng-bootstrap restart`")
        .with_remedy(Remedy::Restart)
}

/// Unless the user has since changed what it was about.
fn last_failure(layout: &Layout, config: &Config) -> Result<Option<Error>> {
    if let Some(pid) = supervisor::dead_supervisor(layout)? {
        return Ok(Some(supervisor::death(pid)));
    }
    let was_edited = |file: PathBuf| disk::modified(&file) > disk::modified(&layout.run_record());
    let is_port_free_now = || config.port > Some(0) && supervisor::check_port(config).is_ok();
    let still_holds = |failure: &Error| match failure.code {
        Code::InvalidSettings | Code::InvalidConfig => {
            !was_edited(config.settings_file(layout)) && !was_edited(layout.config())
        }
        Code::PortInUse => !was_edited(layout.config()) && !is_port_free_now(),
        _ => true,
    };
    Ok(RunRecord::read(layout)?.failure.filter(still_holds))
}
