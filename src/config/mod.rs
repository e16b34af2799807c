//! This product's options: defaults, under the profile's config.yml, under the environment, under flags.

mod credential;
mod endpoint;
mod file;
mod keys;
mod kind;
mod language;
mod layers;
mod limits;
mod suggest;

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

pub use self::credential::{Credential, MAX_CREDENTIAL_BYTES};
pub use self::endpoint::Endpoint;
pub use self::file::File;
pub use self::keys::{API_KEY, KEYS, Key, same as same_key};
pub use self::kind::host_and_port;
pub use self::layers::{Layers, OptionOrigin, Values, client_defaults};
pub use self::limits::EngineLimit;
pub use self::suggest::closest;
use crate::error::{Code, Error, Remedy, Result};
use crate::home::lock::ChangeLock;
use crate::home::{Context, Layout};

/// A key and its new value; none forgets the key.
pub type OptionChange = (&'static str, Option<Value>);

/// The options in force, all valid. `keys.rs` has the defaults.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    pub mode: Mode,
    #[serde(default, rename = "baseURL")]
    pub base_url: Vec<String>,
    #[serde(default)]
    pub engines: Vec<String>,
    #[serde(default)]
    pub categories: Vec<String>,
    pub reserve_engines: Option<Reserve>,
    /// `usize::MAX` for all.
    #[serde(deserialize_with = "number_or_all")]
    pub engines_per_search: usize,
    /// By the engine's name in lower case.
    #[serde(default)]
    pub engine_limits: BTreeMap<String, EngineLimit>,
    pub language: String,
    pub safesearch: Option<u8>,
    pub max_results: usize,
    pub timeout_ms: u64,
    pub probe_timeout_ms: u64,
    pub pace_ms: u64,
    pub cache_ms: u64,
    pub request_log: RequestLog,
    /// Whether `mcp` and `rpc` read pages.
    pub read: bool,
    #[serde(default)]
    pub allow_hosts: Vec<String>,
    /// Each as a browser spells it in the `Origin` header.
    #[serde(default)]
    pub allow_origins: Vec<String>,
    pub browser: BrowserChoice,

    pub auth_enabled: bool,
    pub auth_header: String,
    pub api_key_env: String,
    /// The one endpoint that the key in that variable belongs to.
    #[serde(skip)]
    variable_key_is_for: Option<String>,
    /// Given for one call.
    #[serde(skip)]
    pub credential: Option<Credential>,
    pub follow_redirects: bool,
    pub forwarded_for: bool,
    scan_ports: String,
    pub ensure: Ensure,

    pub port: Option<u16>,
    pub bind: Option<IpAddr>,
    pub settings: Option<PathBuf>,
    /// The instance that `settings` was named for, once searches have moved to another: `local` or an endpoint.
    pub settings_for: Option<String>,
    /// More authorities for SearXNG to trust.
    pub ca_file: Option<PathBuf>,
    /// The quiet time after which the server sleeps; 0 is never.
    pub idle_seconds: u64,
    pub service: ServiceChoice,
    /// False after --no-dsh.
    pub dsh: Option<bool>,
    #[serde(default)]
    pub dsh_profiles: Vec<String>,
    pub keep_route: bool,
    /// `upstream`, `index`, a folder or a URL.
    pub source: Option<String>,
    pub python: Option<PathBuf>,
    pub manifest: Option<PathBuf>,
    pub auto_update: bool,
    /// Where updates come from: a web address or a folder.
    pub repository: Option<String>,
}

fn number_or_all<'de, D: Deserializer<'de>>(value: D) -> Result<usize, D::Error> {
    Ok(Value::deserialize(value)?.as_u64().map_or(usize::MAX, |number| number as usize))
}

/// What the request log keeps of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Value")]
pub enum RequestLog {
    Off,
    /// All but the query's text.
    Brief,
    Full,
}

impl From<Value> for RequestLog {
    fn from(value: Value) -> Self {
        match value.as_bool() {
            Some(false) => Self::Off,
            None => Self::Brief,
            Some(true) => Self::Full,
        }
    }
}

/// The browser for pages that need scripts.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum BrowserChoice {
    Off,
    Auto,
    #[serde(untagged)]
    Path(PathBuf),
}

/// The engines that may stand in for failing ones.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Reserve {
    Names(Vec<String>),
    Off(IgnoredAny),
}

/// What a search does about a server that is down.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Ensure {
    pub enabled: bool,
    pub startup_timeout_ms: u64,
    pub retry_cooldown_ms: u64,
    pub health_path: String,
    pub probe_timeout_ms: u64,
    pub probe_interval_ms: u64,
    pub systemd_unit: Option<String>,
    pub launch_agent: Option<String>,
    pub windows_task: Option<String>,
    pub windows_service: Option<String>,
    pub command: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    pub cwd: Option<PathBuf>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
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
    pub fn load_with(context: &Context, flags: &[OptionChange]) -> Result<Self> {
        Layers::over(&File::open(&context.layout)?, context, &Values::new(), flags)?.config(flags)
    }

    /// The options as far as they can be read, with a warning of the rest. `client` holds an `rpc` client's defaults.
    pub fn readable(context: &Context, client: &Values) -> Result<Self> {
        let (layers, faults) = Layers::salvaged(context, client, &[])?;
        faults.iter().for_each(|fault| context.events.warn_of(fault));
        layers.config(&[])
    }

    /// Those of `changes` that would alter the saved options.
    pub fn unsaved(layout: &Layout, changes: &[OptionChange]) -> Result<Vec<OptionChange>> {
        let saved = File::salvage(layout)?.0.values()?;
        Ok(storable(changes)?.into_iter().filter(|(name, value)| saved.get(name) != value.as_ref()).collect())
    }

    pub fn save(layout: &Layout, _held: &ChangeLock, changes: &[OptionChange]) -> Result<()> {
        let mut file = File::open(layout)?;
        storable(changes)?.iter().try_for_each(|change| file.change(change))?;
        file.write()
    }

    /// Whether searches go to the server that this program runs.
    pub fn is_managed(&self) -> bool {
        self.mode == Mode::Local || (self.mode == Mode::Auto && self.base_url.is_empty())
    }

    /// The existing instances, of which there is at least one.
    pub fn endpoints(&self) -> Result<Vec<Endpoint>> {
        if self.base_url.is_empty() {
            let hint = "name one with `searxng-bootstrap config set baseURL URL`, or use the local server with `config set mode local`";
            return Err(Error::new(Code::InvalidConfig, "no existing instance is named", hint).with_option("baseURL"));
        }
        self.base_url.iter().map(|address| Endpoint::parse(address)).collect()
    }

    /// Where to look for a SearXNG when a loopback endpoint is dead.
    pub fn scan_ports(&self) -> Vec<u16> {
        kind::ports(&self.scan_ports).into_iter().flatten().collect()
    }

    pub fn bind_address(&self) -> IpAddr {
        self.bind.unwrap_or(Ipv4Addr::LOCALHOST.into())
    }

    pub fn settings_file(&self, layout: &Layout) -> PathBuf {
        self.settings.clone().unwrap_or_else(|| layout.settings())
    }
}

/// The changes as they would be saved. `config list` is shown freely, so a login is refused.
pub fn storable(changes: &[OptionChange]) -> Result<Vec<OptionChange>> {
    let changes = canonical(changes)?;
    let addresses =
        changes.iter().filter(|(name, _)| *name == "baseURL").filter_map(|(_, list)| list.as_ref()?.as_array());
    if addresses.flatten().filter_map(|address| Endpoint::parse(address.as_str()?).ok()?.login()).next().is_some() {
        let hint = "leave the login out, then give `Basic USER:PASSWORD` to `searxng-bootstrap config set apiKey`";
        let error = Error::new(Code::InvalidConfig, "an address with a login in it cannot be saved", hint);
        return Err(error.with_option("baseURL").with_remedy(Remedy::SetCredential));
    }
    Ok(changes)
}

pub fn canonical(changes: &[OptionChange]) -> Result<Vec<OptionChange>> {
    let one = |(name, value): &OptionChange| {
        let key = Key::named(name)?;
        let value = read(key, value.as_ref().unwrap_or(&Value::Null), Path::new("."))?;
        if let (kind::ValueKind::Language, Some(Value::String(tag))) = (key.kind, &value) {
            language::refuse_unknown(tag)?;
        }
        Ok((key.name, value))
    };
    changes.iter().map(one).collect()
}

fn read(key: &Key, value: &Value, folder: &Path) -> Result<Option<Value>> {
    key.kind.read(value, folder).map_err(|expected| {
        let message = match key.kind.is_sensitive() {
            true => format!("the value of {} is not valid", key.name),
            false => format!("{} cannot be {:.80}", key.name, value.to_string()),
        };
        let error = Error::new(Code::InvalidConfig, message, format!("use {expected}")).with_option(key.name);
        match key.kind {
            kind::ValueKind::Number(min, max) | kind::ValueKind::NumberOrAll(min, max) => error.with_range(min, max),
            _ => error,
        }
    })
}
