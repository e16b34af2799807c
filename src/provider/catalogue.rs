//! The engines and categories of a SearXNG. It drops an unknown name without a word and asks its
//! default engines, so names are checked before they are sent.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Query;
use super::text::{self, MAX_NAME, items};
use crate::config::closest;
use crate::error::{Code, Error, Result};

const MAX_LISTED: usize = 30;
const MAX_CATEGORIES: usize = 60;
const SPECIAL_CATEGORIES: [&str; 2] = ["currency", "translate"];
/// They are general, but give one fact box rather than a list of pages.
const FACT_BOXES: [&str; 5] = ["wikipedia", "wikidata", "ddg definitions", "wolframalpha", "wolframalpha_api"];

#[derive(Clone)]
pub struct Catalogue {
    /// Sorted by name.
    pub engines: Vec<Engine>,
    categories: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Engine {
    pub name: String,
    #[serde(default)]
    pub categories: Vec<String>,
    #[serde(default)]
    pub enabled: bool,
    #[serde(default)]
    pub state: EngineState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortcut: Option<String>,
    /// The state that it would have with no `keep_only` and no `remove`.
    #[serde(default, skip_serializing)]
    pub unfiltered: EngineState,
    /// Known only of an installed revision's engines.
    #[serde(default, skip_serializing)]
    pub takes_key: bool,
    /// Known only of a running server's engines.
    #[serde(skip)]
    pub filters: Filters,
}

/// SearXNG skips an engine that lacks a filter of the search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Filters {
    pub paging: bool,
    pub time_range: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum EngineState {
    Enabled,
    /// Loaded, and used only by a search that names it.
    #[default]
    Disabled,
    /// Left out by `keep_only`.
    Hidden,
    Removed,
    Inactive,
    /// An entry of the settings for which this revision has no code.
    Broken,
}

impl Catalogue {
    /// From the reply of `/config`, which has only the engines that are loaded. Nothing when it is another program's.
    pub fn of_config(config: &Value) -> Option<Self> {
        let names = |list: &Value| items(list).filter_map(|name| text::line(name, MAX_NAME)).collect();
        let engine = |listed: &Value| {
            let enabled = listed["enabled"] != false;
            let state = if enabled { EngineState::Enabled } else { EngineState::Disabled };
            let name = text::line(&listed["name"], MAX_NAME)?;
            let shortcut = text::line(&listed["shortcut"], MAX_NAME);
            let filters =
                Filters { paging: listed["paging"] == true, time_range: listed["time_range_support"] == true };
            Some(Engine {
                name,
                categories: names(&listed["categories"]),
                enabled,
                state,
                shortcut,
                unfiltered: state,
                takes_key: false,
                filters,
            })
        };
        Some(Self::new(config["engines"].as_array()?.iter().filter_map(engine).collect(), names(&config["categories"])))
    }

    /// From what catalogue.py lists.
    pub fn of_installed(mut engines: Vec<Engine>) -> Self {
        for engine in &mut engines {
            engine.enabled = engine.state == EngineState::Enabled;
        }
        Self::new(engines, Vec::new())
    }

    fn new(mut engines: Vec<Engine>, mut categories: Vec<String>) -> Self {
        engines.sort_by(|one, other| one.name.cmp(&other.name));
        categories.extend(engines.iter().flat_map(|engine| engine.categories.clone()));
        categories.sort();
        categories.dedup();
        Self { engines, categories }
    }

    /// By name in any case, or by shortcut.
    pub fn find(&self, given: &str) -> Result<&Engine> {
        let wanted = given.to_lowercase();
        let named = self.engines.iter().find(|engine| engine.name.to_lowercase() == wanted);
        let by_shortcut = || {
            let found = self.engines.iter().filter(|engine| engine.shortcut.as_deref() == Some(given));
            found.min_by_key(|engine| !engine.is_loaded())
        };
        named.or_else(by_shortcut).ok_or_else(|| {
            let enabled = some_of(self.engines.iter().filter(|engine| engine.enabled).map(|engine| &engine.name));
            unknown(
                "engine",
                given,
                self.guess(given),
                format!("put commas between names; enabled ones include: {enabled}"),
            )
        })
    }

    pub fn guess(&self, given: &str) -> Option<&str> {
        let sound = self.engines.iter().filter(|engine| engine.state != EngineState::Broken);
        closest(given, sound.map(|engine| engine.name.as_str()))
    }

    /// The engines that a plain search asks.
    pub fn in_use(&self) -> impl Iterator<Item = &Engine> {
        self.engines.iter().filter(|engine| engine.enabled && engine.is_general())
    }

    /// The query with each name spelled as the instance does.
    pub fn spell(&self, query: &Query) -> Result<Query> {
        Ok(Query {
            engines: query.engines.iter().map(|name| Ok(self.find(name)?.name.clone())).collect::<Result<_>>()?,
            categories: query.categories.iter().map(|name| self.category(name)).collect::<Result<_>>()?,
            ..query.clone()
        })
    }

    fn category(&self, given: &str) -> Result<String> {
        self.categories.iter().find(|name| name.eq_ignore_ascii_case(given)).cloned().ok_or_else(|| {
            // A wrong category is more often another word than a slip, so only a slip gets a guess.
            let slip = self.categories.iter().find(|name| strsim::osa_distance(name, &given.to_lowercase()) == 1);
            let all: Vec<_> = self.categories.iter().take(MAX_CATEGORIES).map(String::as_str).collect();
            unknown("category", given, slip.map(String::as_str), format!("name none, or some of: {}", all.join(", ")))
        })
    }
}

impl Engine {
    pub fn is_general(&self) -> bool {
        self.categories.iter().any(|category| category == "general") && !self.is_special()
    }

    pub fn is_web(&self) -> bool {
        self.is_general() && !FACT_BOXES.contains(&self.name.as_str())
    }

    /// These act only on a query such as "5 EUR in USD".
    pub fn is_special(&self) -> bool {
        self.categories.iter().any(|category| SPECIAL_CATEGORIES.contains(&category.as_str()))
    }

    pub fn is_loaded(&self) -> bool {
        matches!(self.state, EngineState::Enabled | EngineState::Disabled)
    }
}

fn unknown(what: &str, given: &str, guess: Option<&str>, otherwise: String) -> Error {
    let hint = guess.map_or(otherwise, |guess| format!("did you mean \"{guess}\"?"));
    Error::new(Code::UnknownEngine, format!("this SearXNG has no {what} \"{given:.MAX_NAME$}\""), hint)
        .with_given(given, guess)
}

fn some_of<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.take(MAX_LISTED).map(String::as_str).collect::<Vec<_>>().join(", ")
}
