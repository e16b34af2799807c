//! The engines and categories that an instance has. SearXNG drops an unknown name without a word
//! and runs its defaults, so names are checked before they are sent.

use serde_json::Value;

use super::Query;
use super::text::{self, items};
use crate::config::closest;
use crate::error::{Code, Error, Result};

const MAX_NAME: usize = 100;
const MAX_LISTED: usize = 30;

pub struct Catalogue {
    engines: Vec<Engine>,
    categories: Vec<String>,
}

struct Engine {
    name: String,
    shortcut: Option<String>,
    is_enabled: bool,
}

impl Catalogue {
    /// Reads the reply of `/config`; nothing when it is some other program's.
    pub(super) fn read(config: &Value) -> Option<Self> {
        let listed = config["engines"].as_array()?;
        let engine = |engine: &Value| {
            let (name, shortcut) = (text::line(&engine["name"], MAX_NAME)?, text::line(&engine["shortcut"], MAX_NAME));
            Some(Engine { name, shortcut, is_enabled: engine["enabled"] != false })
        };
        let categories =
            items(&config["categories"]).chain(listed.iter().flat_map(|engine| items(&engine["categories"])));
        let mut categories: Vec<_> = categories.filter_map(|name| text::line(name, MAX_NAME)).collect();
        categories.sort();
        categories.dedup();
        Some(Self { engines: listed.iter().filter_map(engine).collect(), categories })
    }

    pub fn has_enabled_engine(&self) -> bool {
        self.engines.iter().any(|engine| engine.is_enabled)
    }

    /// The query with each name spelled as the instance does.
    pub fn spell(&self, query: &Query) -> Result<Query> {
        Ok(Query {
            engines: query.engines.iter().map(|name| self.engine(name)).collect::<Result<_>>()?,
            categories: query.categories.iter().map(|name| self.category(name)).collect::<Result<_>>()?,
            ..query.clone()
        })
    }

    fn engine(&self, given: &str) -> Result<String> {
        let named = self.engines.iter().find(|engine| engine.name.eq_ignore_ascii_case(given));
        let found = named.or_else(|| self.engines.iter().find(|engine| engine.shortcut.as_deref() == Some(given)));
        found.map(|engine| engine.name.clone()).ok_or_else(|| {
            let guess = closest(given, self.engines.iter().map(|engine| engine.name.as_str()));
            let enabled = self.engines.iter().filter(|engine| engine.is_enabled).map(|engine| &engine.name);
            unknown("engine", given, guess, format!("name none, or enabled ones such as: {}", some_of(enabled)))
        })
    }

    fn category(&self, given: &str) -> Result<String> {
        self.categories.iter().find(|name| name.eq_ignore_ascii_case(given)).cloned().ok_or_else(|| {
            let guess = closest(given, self.categories.iter().map(String::as_str));
            unknown("category", given, guess, format!("name none, or some of: {}", some_of(self.categories.iter())))
        })
    }
}

fn unknown(what: &str, given: &str, guess: Option<&str>, otherwise: String) -> Error {
    let hint = guess.map_or(otherwise, |guess| format!("did you mean \"{guess}\"?"));
    Error::new(Code::UnknownEngine, format!("this SearXNG has no {what} \"{given:.MAX_NAME$}\""), hint)
}

fn some_of<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.take(MAX_LISTED).map(String::as_str).collect::<Vec<_>>().join(", ")
}
