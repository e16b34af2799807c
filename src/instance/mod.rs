//! The SearXNG in use: the managed server, or an existing instance.

mod call;
mod command;
mod connection;
mod edit;
mod external;
mod managed;
mod network;
mod pool;
mod recovery;
mod restart;
pub mod roster;
mod status;

use std::path::PathBuf;

pub use self::call::Call;
pub use self::connection::Connection;
pub use self::edit::{EditOutcome, SettingsEdit, unloadable};
pub use self::network::proxy_cure;
pub use self::pool::Pool;
pub use self::status::{Status, status};
use crate::config::{Config, Endpoint};
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::provider::Catalogue;
use crate::runtime::receipt::Install;
use crate::server::launcher::Launcher;
use crate::server::supervisor::{self, Start};
use crate::sys::http;

#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub context: &'a Context,
    pub config: &'a Config,
    pub kind: InstanceKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstanceKind {
    /// Installed and run by this program.
    Managed,
    External,
}

impl<'a> Instance<'a> {
    pub fn new(context: &'a Context, config: &'a Config) -> Self {
        let kind = if config.is_managed() { InstanceKind::Managed } else { InstanceKind::External };
        Self { context, config, kind }
    }

    /// The first endpoint of an existing instance, and nothing for the managed server.
    pub fn endpoint(self) -> Result<Option<Endpoint>> {
        match self.kind {
            InstanceKind::Managed => Ok(None),
            InstanceKind::External => Ok(self.config.endpoints()?.into_iter().next()),
        }
    }

    /// A managed server that was stopped runs until the connection is dropped.
    pub fn connect(self) -> Result<Connection> {
        match self.endpoint()? {
            Some(endpoint) => Connection::external(self.context, self.config, endpoint),
            None => {
                let how = Start { explicit: false, leased: true, ..Start::BY_HAND };
                let server = supervisor::start(self.context, self.config, how)?;
                Connection::attached(server)
            }
        }
    }

    /// Starts no server.
    pub fn catalogue(self) -> Result<Catalogue> {
        match self.kind {
            InstanceKind::External => self.connect()?.catalogue(),
            InstanceKind::Managed => {
                Launcher::of(self.context, &Install::current(&self.context.layout)?)?.catalogue(&self.settings_file()?)
            }
        }
    }

    pub fn settings_file(self) -> Result<PathBuf> {
        let Some(endpoint) = self.endpoint()? else { return Ok(self.config.settings_file(&self.context.layout)) };
        let (problem, hint) = match &self.config.settings {
            _ if !http::is_loopback(&endpoint.url("")) => {
                ("is not on this machine", "change its settings.yml there; if it does run here, name it by 127.0.0.1")
            }
            Some(_) if self.config.settings_for.as_ref().is_some_and(|owner| *owner != endpoint.name()) => (
                "is not the one that the option `settings` was named for",
                "name its own file with `searxng-bootstrap config set settings FILE`",
            ),
            Some(file) => return Ok(file.clone()),
            None => ("has no settings file named", "name it with `searxng-bootstrap config set settings FILE`"),
        };
        Err(Error::new(Code::InvalidConfig, format!("the instance at {} {problem}", endpoint.name()), hint))
    }
}
