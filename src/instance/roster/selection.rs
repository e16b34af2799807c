//! The engines that the user's settings and options allow a search to ask.

use serde_json::Value;

use super::keys::EngineKeys;
use super::record::Member;
use crate::config::{Config, Reserve};
use crate::provider::Query;
use crate::settings::{self, Locale, Switches};

/// Until something has been learnt, they are asked in this order. docs/engines.md lists them.
const CANDIDATES: [&str; 13] = [
    "keenable",
    "google cse",
    "duckduckgo web",
    "bing",
    "google",
    "duckduckgo",
    "brave",
    "yahoo",
    "yandex",
    "swisscows",
    "mojeek",
    "qwant",
    "gmx",
];
const CHINESE_CANDIDATES: [&str; 15] = [
    "bing",
    "sogou",
    "360search",
    "keenable",
    "baidu",
    "quark",
    "google cse",
    "duckduckgo web",
    "google",
    "duckduckgo",
    "brave",
    "yahoo",
    "yandex",
    "swisscows",
    "mojeek",
];
/// They do not scrape, so they go on working when the web engines change.
const OPEN_APIS: [&str; 4] = ["wikipedia", "mwmbl", "stackoverflow", "github"];

#[derive(Clone, Default)]
pub struct EngineSelection {
    /// The user has not chosen web engines, so the candidates serve.
    pub is_automatic: bool,
    /// The candidates or the option `reserveEngines`, and the engines with a stored key.
    pub reserve: Vec<String>,
    pub open_apis: Vec<String>,
    /// Engines that the settings name, beside the candidates. If they are on, the user wants them.
    own: Vec<String>,
    /// Those with a stored key, unless the settings switch them off.
    keyed: Vec<String>,
}

impl EngineSelection {
    pub fn of(
        config: &Config,
        settings: &Value,
        switches: &Switches,
        locale: Locale,
        keys: &EngineKeys,
        members: &[Member],
    ) -> Self {
        let candidates: &[&str] = if locale == Locale::Chinese { &CHINESE_CANDIDATES } else { &CANDIDATES };
        let is_web = |name: &String| members.iter().any(|member| member.is_web && member.name == *name);
        let is_allowed = |name: &str| switches.own.get(name) != Some(&true);
        let keyed: Vec<_> = keys.keys.keys().filter(|name| is_allowed(name)).cloned().collect();
        // A switch for a news or a package engine says nothing about web search.
        let has_web_switch = switches.own.keys().any(|name| candidates.contains(&name.as_str()) || is_web(name));
        let mut selection = if options_choose(config) || !switches.keeps_defaults || has_web_switch {
            let reserve = match &config.reserve_engines {
                Some(Reserve::Names(names)) => names.iter().map(|name| name.to_lowercase()).collect(),
                Some(Reserve::Off(_)) | None => Vec::new(),
            };
            Self { reserve, ..Self::default() }
        } else {
            let named = settings::entries(settings).map(|(name, _)| name);
            Self {
                is_automatic: true,
                reserve: candidates.iter().map(|name| (*name).to_owned()).collect(),
                open_apis: OPEN_APIS.into_iter().filter(|name| is_allowed(name)).map(str::to_owned).collect(),
                own: named.filter(|name| !candidates.contains(&name.as_str())).collect(),
                keyed: Vec::new(),
            }
        };
        let further: Vec<_> = keyed.iter().filter(|name| is_web(name) && !selection.reserve.contains(name)).collect();
        selection.reserve.extend(further.into_iter().cloned());
        Self { keyed, ..selection }
    }

    /// Whether the settings or the options ask for it in this search, as opposed to the reserve.
    pub fn is_regular(&self, member: &Member, query: &Query) -> bool {
        let is_unscoped = query.engines.is_empty() && query.categories.is_empty();
        // The revision's own choice of web engines gives way to the candidates.
        let gives_way = self.is_automatic && member.is_web && !self.own.contains(&member.name);
        let is_in_scope = |category: &String| {
            let is_asked_for = query.categories.contains(category) || (is_unscoped && category == "general");
            is_asked_for && !(gives_way && is_web_category(category))
        };
        let is_on = member.enabled || (!member.is_web && self.keyed.contains(&member.name));
        query.engines.contains(&member.name) || (is_on && member.categories.iter().any(is_in_scope))
    }
}

pub fn options_choose(config: &Config) -> bool {
    config.settings.is_some() || !config.engines.is_empty() || config.reserve_engines.is_some()
}

pub fn is_web_category(name: &str) -> bool {
    matches!(name, "general" | "web")
}
