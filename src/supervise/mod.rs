//! Starting, stopping and asking the supervisor.
#![allow(unused_variables)]

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::lock::ChangeLock;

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
    pub url: Option<String>,
    pub pid: Option<u32>,
    pub server_pid: Option<u32>,
    pub runtime: Option<PathBuf>,
    pub settings: PathBuf,
    pub held: bool,
    pub error: Option<Error>,
}

#[derive(Clone, Copy, Debug)]
pub struct Start {
    /// Lifts `stop --hold`; any other start fails with `held`.
    pub explicit: bool,
    /// A supervisor started here exits with its last `Lease`; otherwise it is pinned.
    pub leased: bool,
    pub patience: Duration,
}

pub struct Server {
    pub url: String,
    /// Present after a leased start.
    pub lease: Option<Lease>,
}

/// Keeps a leased supervisor running until it is dropped or this process dies.
pub struct Lease;

/// Returns once a connection to the server will be answered. A running one is only attached to.
pub fn start(context: &Context, config: &Config, how: Start) -> Result<Server> {
    todo!()
}

pub fn stop(context: &Context, hold: bool) -> Result<()> {
    todo!()
}

/// Replaces a running server with one that has today's runtime, settings and options, and
/// returns its address. The old one keeps serving if the new one fails. With none running it does nothing.
pub fn reload(context: &Context, config: &Config, held: &ChangeLock) -> Result<Option<String>> {
    todo!()
}

/// Writes nothing and wakes nothing.
pub fn status(context: &Context, config: &Config) -> Result<Status> {
    todo!()
}

/// The last lines of the server's log.
pub fn log_tail(context: &Context, lines: usize) -> Result<Vec<String>> {
    todo!()
}
