//! The orders that a supervisor takes, and what it reports.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::error::Result;
use crate::home::Layout;
use crate::runtime::receipt::Install;
use crate::server::launcher;
use crate::sys::digest;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "order", rename_all = "camelCase")]
pub enum SupervisorOrder {
    /// With `check`, Python is first asked whether it is well. Nothing is replaced.
    Status {
        check: bool,
    },
    /// Answered once a connection to the server will be, so a faulty Python is first replaced. With `lease`,
    /// the connection then stays open as the client's hold on the supervisor; without, the supervisor is pinned.
    Attach {
        lease: bool,
        wake: bool,
    },
    Reload {
        launch: Box<Launch>,
    },
    Stop,
}

/// All that decides what a server is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    pub install: Install,
    pub settings: PathBuf,
    pub bind: IpAddr,
    pub port: Option<u16>,
    pub idle_seconds: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub state: RunState,
    pub address: SocketAddr,
    pub pid: u32,
    pub server_pid: Option<u32>,
    pub pinned: bool,
    /// As `this_build` gives it.
    pub version: String,
    pub launch: Launch,
    /// Of the settings file, as the server read it.
    pub settings_digest: String,
    /// What a check found wrong with Python. The state is then `Failed`.
    pub fault: Option<String>,
    /// The runtime has been mended, or another proxy picked up, since Python started.
    pub is_stale: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RunState {
    Absent,
    Preparing,
    Starting,
    Ready,
    Sleeping,
    Stopped,
    Failed,
}

pub type OrderResult = Result<Report>;

/// The release and the launcher's code, which a supervisor takes from its own program.
pub fn this_build() -> String {
    format!("{}+{}", env!("CARGO_PKG_VERSION"), *launcher::ID)
}

impl Launch {
    pub fn new(layout: &Layout, config: &Config, install: Install) -> Self {
        let settings = config.settings_file(layout);
        let bind = config.bind_address();
        Self { install, settings, bind, port: config.port, idle_seconds: config.idle_seconds }
    }

    pub fn fits(&self, address: SocketAddr) -> bool {
        self.bind == address.ip() && self.port.is_none_or(|port| port == 0 || port == address.port())
    }
}

impl Report {
    pub fn url(&self) -> String {
        super::port::url_of(self.address)
    }

    /// A new address is bound while the old one serves, which fails where the two overlap.
    pub fn can_become(&self, wanted: &Launch) -> bool {
        self.is_this_build() && self.address.ip() == wanted.bind
    }

    pub fn is_this_build(&self) -> bool {
        self.version == this_build()
    }

    pub fn is_sound(&self) -> bool {
        self.fault.is_none() && !self.is_stale
    }

    /// Whether a reload to `wanted` would change nothing.
    pub fn serves(&self, wanted: &Launch) -> bool {
        let identity = |launch: &Launch| {
            let python = launch.install.borrowed.as_ref().map(|python| python.path.clone());
            (launch.install.runtime.clone(), python, launch.settings.clone(), launch.idle_seconds)
        };
        self.is_sound()
            && identity(&self.launch) == identity(wanted)
            && wanted.fits(self.address)
            && digest::of_file(&wanted.settings).is_ok_and(|digest| digest == self.settings_digest)
    }
}
