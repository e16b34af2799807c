//! One change to a client's file, as a plan shows it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::table::McpClient;
use crate::error::Error;

#[derive(Clone, Serialize)]
#[serde(tag = "step", rename_all = "camelCase")]
pub enum ClientStep {
    ConnectAgent { agent: &'static McpClient, path: PathBuf, content: String },
    DisconnectAgent { agent: &'static McpClient, path: PathBuf },
}

impl ClientStep {
    pub fn target(&self) -> (&'static McpClient, &Path) {
        let (Self::ConnectAgent { agent, path, .. } | Self::DisconnectAgent { agent, path }) = self;
        (agent, path)
    }
}

impl fmt::Display for ClientStep {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ConnectAgent { agent, path, .. } => write!(out, "Connect {agent} in {}", path.display()),
            Self::DisconnectAgent { agent, path } => write!(out, "Disconnect {agent} in {}", path.display()),
        }
    }
}

pub fn left_alone(client: &McpClient, error: &Error) -> String {
    format!("{client} was left alone: {error}; {}", error.hint)
}
