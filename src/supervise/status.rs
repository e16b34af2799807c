//! What `status` says.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::record::RunRecord;
use crate::config::Config;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::lock::{self, ChangeLock};
use crate::profile::{Install, Receipt};

/// Engines break within months of a revision.
const STALE_AFTER_DAYS: i64 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Absent,
    Preparing,
    Starting,
    Ready,
    Sleeping,
    Stopped,
    Failed,
}

/// Serialises as `status --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub state: State,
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
    /// Searches go to an existing instance, whatever the state of this one.
    pub external: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<Revision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    pub commit: String,
    pub date: String,
    pub age_days: i64,
    pub stale: bool,
}

/// Writes nothing and wakes nothing.
pub fn status(context: &Context, config: &Config) -> Result<Status> {
    let layout = &context.layout;
    let report = super::report(context)?;
    let installed = Receipt::read(layout)?.intact().map(|receipt| receipt.current);
    let install = report.as_ref().map(|report| &report.launch.install).or(installed.as_ref());
    let is_preparing =
        || ChangeLock::holder(layout).is_some_and(|holder| ["prepare", "repair"].contains(&&*holder.purpose));
    let (state, error) = match &report {
        Some(report) => (report.state, None),
        None if lock::is_held(&layout.run_lock()) => (State::Starting, None),
        None if is_preparing() => (State::Preparing, None),
        None if !layout.receipt().exists() => (State::Absent, None),
        None => match Install::current(layout).err().or(RunRecord::read(layout)?.failure) {
            Some(error) => (State::Failed, Some(error)),
            None => (State::Stopped, None),
        },
    };
    Ok(Status {
        state,
        url: report.as_ref().map(super::Report::url),
        pid: report.as_ref().map(|report| report.pid),
        server_pid: report.as_ref().and_then(|report| report.server_pid),
        runtime: install.map(|install| layout.runtime(&install.runtime)),
        settings: report.as_ref().map_or_else(|| config.settings_file(layout), |report| report.launch.settings.clone()),
        held: layout.hold().exists(),
        external: config.is_external(),
        revision: install.map(Revision::of),
        error,
    })
}

impl Revision {
    pub fn of(install: &Install) -> Self {
        let midnight = format!("{}T00:00:00Z", install.date).parse::<jiff::Timestamp>();
        let age_days =
            midnight.map_or(0, |then| (jiff::Timestamp::now().as_second() - then.as_second()).max(0) / 86_400);
        Self {
            commit: install.commit.clone(),
            date: install.date.clone(),
            age_days,
            stale: age_days > STALE_AFTER_DAYS,
        }
    }
}
