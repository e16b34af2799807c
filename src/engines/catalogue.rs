//! The engines of an installed revision or of a running instance.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::closest;
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::launcher::Launcher;
use crate::profile::Install;

/// These engines are in `general`, but act only on a query such as "5 EUR in USD".
const SPECIAL_CATEGORIES: [&str; 2] = ["currency", "translate"];

pub struct Catalogue {
    pub engines: Vec<Engine>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Engine {
    pub name: String,
    #[serde(default)]
    pub categories: Vec<String>,
    #[serde(default)]
    pub enabled: bool,
    #[serde(default)]
    pub state: State,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortcut: Option<String>,
    /// The state that it would have with no `keep_only` and no `remove`.
    #[serde(default, skip_serializing)]
    pub unfiltered: State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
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
    pub fn installed(context: &Context, settings: &Path) -> Result<Self> {
        Self::read_by(&Launcher::of(context, &Install::current(&context.layout)?)?, settings)
    }

    pub fn read_by(launcher: &Launcher, settings: &Path) -> Result<Self> {
        let engines = Vec::deserialize(launcher.catalogue(settings)?).map_err(|cause| {
            let message = format!("the engines of this revision cannot be read: {cause}");
            Error::new(Code::StartFailed, message, "run `searxng-bootstrap --repair`")
        })?;
        Ok(Self::sorted(engines, |engine| engine.enabled = engine.state == State::Enabled))
    }

    /// From the reply of `/config`, which has only the engines that are loaded.
    pub fn of_instance(config: &Value) -> Option<Self> {
        let engines = config["engines"].as_array()?.iter().filter_map(|engine| Engine::deserialize(engine).ok());
        Some(Self::sorted(engines.collect(), |engine| {
            engine.state = if engine.enabled { State::Enabled } else { State::Disabled };
            engine.unfiltered = engine.state;
        }))
    }

    fn sorted(mut engines: Vec<Engine>, complete: impl Fn(&mut Engine)) -> Self {
        engines.iter_mut().for_each(complete);
        engines.sort_by(|one, other| one.name.cmp(&other.name));
        Self { engines }
    }

    /// By name in any case, or by shortcut.
    pub fn find(&self, given: &str) -> Result<&Engine> {
        let wanted = given.to_lowercase();
        let named = self.engines.iter().find(|engine| engine.name == wanted);
        let by_shortcut = || {
            let found = self.engines.iter().filter(|engine| engine.shortcut.as_deref() == Some(given));
            found.min_by_key(|engine| !engine.is_loaded())
        };
        named.or_else(by_shortcut).ok_or_else(|| {
            let otherwise = "`searxng-bootstrap engines list` shows the names; put commas between them";
            let hint = self.guess(given).map_or(otherwise.into(), |name| format!("did you mean \"{name}\"?"));
            Error::new(Code::UnknownEngine, format!("this SearXNG has no engine \"{given:.100}\""), hint)
        })
    }

    pub fn guess(&self, given: &str) -> Option<&str> {
        let sound = self.engines.iter().filter(|engine| engine.state != State::Broken);
        closest(given, sound.map(|engine| engine.name.as_str()))
    }

    /// The engines that a plain search asks.
    pub fn in_use(&self) -> impl Iterator<Item = &Engine> {
        self.engines.iter().filter(|engine| engine.enabled && engine.is_general())
    }
}

impl Engine {
    pub fn is_general(&self) -> bool {
        let is_in = |name: &&str| self.categories.iter().any(|category| category == name);
        is_in(&"general") && !SPECIAL_CATEGORIES.iter().any(is_in)
    }

    pub fn is_loaded(&self) -> bool {
        matches!(self.state, State::Enabled | State::Disabled)
    }
}

/// The names in a list whose items may hold several, with commas between.
pub fn split_names(given: &[String]) -> Vec<String> {
    let names = given.iter().flat_map(|names| names.split([',', '，'])).map(str::trim);
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}
