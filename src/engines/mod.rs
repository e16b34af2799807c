//! Which engines there are, which work on this network, and switching them and their proxy.

mod apply;
mod catalogue;
mod change;
mod grade;
mod probe;
pub mod proxy;
mod server;
mod switches;

use serde::Serialize;

pub use self::apply::apply;
pub use self::catalogue::{Catalogue, Engine, State};
pub use self::change::{Outcome, settings_file};
pub use self::grade::{Grade, Verdict};
pub use self::probe::{Probe, ProbeOptions, probe};
pub use self::server::Server;
use crate::config::Config;
use crate::context::Context;
use crate::error::Result;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    pub engines: Vec<Engine>,
    /// Whether there is a settings file that `apply` may change.
    editable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_probe: Option<Probe>,
}

/// Starts no server.
pub fn list(context: &Context, config: &Config) -> Result<Listing> {
    let catalogue = if config.is_external() {
        Server::external(context, config)?.catalogue()?
    } else {
        Catalogue::installed(context, &config.settings_file(&context.layout))?
    };
    let editable = settings_file(context, config).is_ok();
    Ok(Listing { engines: catalogue.engines, editable, last_probe: Probe::last(context, config)? })
}
