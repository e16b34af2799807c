//! The engines that a server could not load or start. platform/python/starts.py writes the list.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::sys::disk;

const FILE: &str = "failed-engines.json";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EngineFailure {
    /// What SearXNG logged.
    pub reason: String,
    pub is_enabled: bool,
    /// It failed only in its own start, which may need the network.
    pub is_loaded: bool,
}

/// By name, for the server that last started with `temp` as its private folder.
pub fn read(temp: &Path) -> BTreeMap<String, EngineFailure> {
    let bytes = disk::read(&temp.join(FILE)).ok().flatten().unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}
