//! The table of options. docs/config.md describes each, and a test holds the two together.

use super::closest;
use super::kind::ValueKind;
use crate::error::{Code, Error, Result};

pub struct Key {
    pub name: &'static str,
    pub kind: ValueKind,
    /// As a user would type it.
    pub default: Option<&'static str>,
    pub variable: Option<&'static str>,
    /// What other SearXNG plugins call it.
    alias: Option<&'static str>,
}

/// Not an option: it is kept in a file of its own.
pub const API_KEY: &str = "apiKey";

const HOUR_MS: u64 = 3_600_000;
const DURATION: ValueKind = ValueKind::Number(1, HOUR_MS);
const PAUSE: ValueKind = ValueKind::Number(0, HOUR_MS);

pub const KEYS: &[Key] = &[
    key("mode", ValueKind::Choice(&["auto", "local", "external"])).or("auto"),
    key("baseURL", ValueKind::Endpoints).variable("SEARXNG_BASE_URL"),
    key("engines", ValueKind::Names),
    key("reserveEngines", ValueKind::NamesOrOff),
    key("enginesPerSearch", ValueKind::NumberOrAll(1, 100)).or("2"),
    key("engineLimits", ValueKind::EngineLimits),
    key("categories", ValueKind::Names),
    key("language", ValueKind::Language).or("all").variable("SEARXNG_LANGUAGE"),
    key("safesearch", ValueKind::Safesearch),
    key("maxResults", ValueKind::Number(1, 1000)).or("20").variable("SEARXNG_MAX_RESULTS"),
    key("timeoutMs", DURATION).or("30000"),
    key("probeTimeoutMs", DURATION).or("12000"),
    key("paceMs", PAUSE).or("500"),
    key("cacheMs", PAUSE).or("60000"),
    key("read", ValueKind::Flag).or("true"),
    key("allowHosts", ValueKind::Hosts),
    key("allowOrigins", ValueKind::Origins),
    key("browser", ValueKind::Browser).or("off"),
    key("requestLog", ValueKind::FlagOrBrief).or("brief"),
    key("authEnabled", ValueKind::Flag).or("true"),
    key("authHeader", ValueKind::Header).or("X-API-Key").alias("authHeaderName"),
    key("apiKeyEnv", ValueKind::Text).or("SEARXNG_API_KEY"),
    key("followRedirects", ValueKind::Flag).or("false"),
    key("forwardedFor", ValueKind::Flag).or("false"),
    key("scanPorts", ValueKind::Ports).or("8888-8896").variable("SEARXNG_BOOTSTRAP_SCAN_PORTS"),
    key("ensure.enabled", ValueKind::Flag).or("true"),
    key("ensure.startupTimeoutMs", DURATION).or("60000"),
    key("ensure.retryCooldownMs", PAUSE).or("15000"),
    key("ensure.healthPath", ValueKind::Text).or("/healthz"),
    key("ensure.probeTimeoutMs", DURATION).or("1500"),
    key("ensure.probeIntervalMs", DURATION).or("400"),
    key("ensure.systemdUnit", ValueKind::Text),
    key("ensure.launchAgent", ValueKind::Text),
    key("ensure.windowsTask", ValueKind::Text),
    key("ensure.windowsService", ValueKind::Text),
    key("ensure.command", ValueKind::Text),
    key("ensure.args", ValueKind::Arguments),
    key("ensure.cwd", ValueKind::Path),
    key("ensure.env", ValueKind::Variables),
    key("port", ValueKind::Number(0, 65535)).variable("SEARXNG_PORT").alias("managedPort"),
    key("bind", ValueKind::Ip).variable("SEARXNG_BIND"),
    key("settings", ValueKind::Path).alias("settingsPath"),
    key("settingsFor", ValueKind::Text),
    key("caFile", ValueKind::Path),
    key("idleSeconds", ValueKind::Number(0, 30 * 86_400)).or("1800"),
    key("service", ValueKind::Choice(&["auto", "none", "systemd", "launchd", "task"])).or("auto"),
    key("dsh", ValueKind::Flag),
    key("dshProfiles", ValueKind::Names),
    key("keepRoute", ValueKind::Flag).or("false"),
    key("source", ValueKind::Source).alias("from"),
    key("python", ValueKind::Program).variable("SEARXNG_PYTHON"),
    key("autoUpdate", ValueKind::Flag).or("false"),
    key("repository", ValueKind::Repository).variable("SEARXNG_REPO"),
    key("manifest", ValueKind::Path),
];

const fn key(name: &'static str, kind: ValueKind) -> Key {
    Key { name, kind, default: None, variable: None, alias: None }
}

impl Key {
    const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    const fn variable(self, variable: &'static str) -> Self {
        Self { variable: Some(variable), ..self }
    }

    const fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let is_it = |key: &&Self| same(key.name, name) || key.alias.is_some_and(|alias| same(alias, name));
        KEYS.iter().find(is_it).ok_or_else(|| unknown(name))
    }
}

/// Case, `-` and `_` do not count, so `baseUrl` and `max-results` are understood.
pub fn same(left: &str, right: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|letter| !b"-_".contains(letter)).map(|letter| letter.to_ascii_lowercase())
    }
    letters(left).eq(letters(right))
}

fn unknown(name: &str) -> Error {
    if same(name, API_KEY) {
        let hint = "store it with `searxng-bootstrap config set apiKey`, or put it in SEARXNG_API_KEY";
        return Error::new(Code::InvalidConfig, "apiKey is a secret, and is never kept with the options", hint);
    }
    let names = || KEYS.iter().map(|key| key.name).chain([API_KEY]);
    let in_group = names().find(|known| known.split_once('.').is_some_and(|(_, last)| same(last, name)));
    let guess = in_group.or_else(|| closest(name, names()));
    let question = guess.map(|guess| format!("did you mean {guess}? ")).unwrap_or_default();
    let hint = format!("{question}`searxng-bootstrap config list` shows them all");
    Error::new(Code::InvalidConfig, format!("there is no option \"{name:.80}\""), hint).with_given(name, guess)
}
