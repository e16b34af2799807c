//! Which engines there are, which work on this network, and switching them.

mod apply;
mod grade;
mod key;
mod probe;
mod switches;

use serde::Serialize;

pub use self::apply::apply;
pub use self::grade::Grade;
pub use self::key::{KeyChange, KeyOutcome, set_key};
pub use self::probe::{Probe, ProbeOptions, probe};
use crate::error::Result;
use crate::instance::Instance;
use crate::instance::roster::{EngineHealth, Roster};
use crate::provider::Engine;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EngineListing {
    pub engines: Vec<ListedEngine>,
    /// Whether there is a settings file that `apply` may change.
    editable: bool,
    /// The user has not chosen web engines, so those marked `chosen` serve, whatever their state.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub automatic: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_probe: Option<Probe>,
}

#[derive(Serialize)]
pub struct ListedEngine {
    #[serde(flatten)]
    pub engine: Engine,
    #[serde(flatten)]
    pub state: EngineHealth,
}

/// Starts no server.
pub fn list(instance: Instance) -> Result<EngineListing> {
    let roster = Roster::recorded(instance);
    let health_of = roster.healths();
    let listed = |engine: Engine| {
        let key = engine.takes_key.then(|| roster.key_status(&engine.name));
        let mut state = health_of(&engine.name);
        state.key = key;
        ListedEngine { state, engine }
    };
    let engines = instance.catalogue()?.engines.into_iter().map(listed).collect();
    Ok(EngineListing {
        engines,
        editable: instance.settings_file().is_ok(),
        automatic: roster.is_automatic(),
        last_probe: Probe::last(instance)?,
    })
}

/// The names in a list whose items may hold several, with commas between.
fn split_names(given: &[String]) -> Vec<String> {
    let names = given.iter().flat_map(|names| names.split([',', '，'])).map(str::trim);
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}
