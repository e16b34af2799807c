//! This product's options: the profile's config.yml, under the environment, under flags.

use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::context::Context;
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::layout::Layout;
use crate::lock::ChangeLock;

/// A key and its new value; none forgets the key.
pub type Change = (&'static str, Option<Value>);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub mode: Mode,
    #[serde(rename = "baseURL")]
    pub base_url: Vec<String>,
    pub port: Option<u16>,
    pub bind: Option<IpAddr>,
    pub settings: Option<PathBuf>,
    pub service: ServiceChoice,
    /// False after --no-dsh.
    pub dsh: Option<bool>,
    pub dsh_profiles: Vec<String>,
    pub keep_route: bool,
    /// `upstream`, `index`, a folder or a URL.
    pub source: Option<String>,
    pub python: Option<PathBuf>,
    pub manifest: Option<PathBuf>,
    pub idle_seconds: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    #[default]
    Auto,
    Local,
    External,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "camelCase")]
pub enum ServiceChoice {
    #[default]
    Auto,
    None,
    Systemd,
    Launchd,
    Task,
}

impl Config {
    /// The options in force.
    pub fn load(context: &Context) -> Result<Self> {
        Self::load_with(context, &[])
    }

    /// The options in force, with a command's flags on top. Nothing is written.
    pub fn load_with(context: &Context, flags: &[Change]) -> Result<Self> {
        let mut values = saved(&context.layout)?;
        change(&mut values, flags);
        serde_json::from_value(values.into()).map_err(|cause| invalid(&context.layout, &cause))
    }

    /// Those of `changes` that would alter the saved options.
    pub fn unsaved(layout: &Layout, changes: &[Change]) -> Result<Vec<Change>> {
        let values = saved(layout)?;
        Ok(changes.iter().filter(|(key, value)| values.get(*key) != value.as_ref()).cloned().collect())
    }

    pub fn save(layout: &Layout, _held: &ChangeLock, changes: &[Change]) -> Result<()> {
        let mut values = saved(layout)?;
        values.insert("format".into(), 1.into());
        change(&mut values, changes);
        let text: String = values.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
        disk::replace(&layout.config(), text.as_bytes())
    }

    /// Whether searches go to an instance that this program does not run.
    pub fn is_external(&self) -> bool {
        self.mode == Mode::External || (self.mode == Mode::Auto && !self.base_url.is_empty())
    }

    pub fn bind_address(&self) -> IpAddr {
        self.bind.unwrap_or(Ipv4Addr::LOCALHOST.into())
    }

    pub fn settings_file(&self, layout: &Layout) -> PathBuf {
        self.settings.clone().unwrap_or_else(|| layout.settings())
    }

    /// The quiet time after which the server sleeps; 0 is never.
    pub fn idle_seconds(&self) -> u64 {
        self.idle_seconds.unwrap_or(30 * 60)
    }
}

fn saved(layout: &Layout) -> Result<Map<String, Value>> {
    let Some(bytes) = disk::read(&layout.config())? else { return Ok(Map::new()) };
    serde_yaml::from_slice(&bytes).map_err(|cause| invalid(layout, &cause))
}

fn change(values: &mut Map<String, Value>, changes: &[Change]) {
    for (key, value) in changes {
        match value {
            Some(value) => values.insert((*key).into(), value.clone()),
            None => values.shift_remove(*key),
        };
    }
}

fn invalid(layout: &Layout, cause: &dyn std::fmt::Display) -> Error {
    Error::new(Code::InvalidConfig, format!("{}: {cause}", layout.config().display()), "correct that line")
}
