//! What a settings file says about which engines to ask, and which of that is the user's own word.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Locale;
use crate::yaml::Document;

/// One of these comments is in each file that releases up to 0.2.0 wrote, and in no later one.
const RELEASED_COMMENTS: [&str; 4] = [
    "# The default of 3 seconds is too short for a first connection or a proxy.",
    "# `searxng-bootstrap engines probe --all` finds the engines that work on this network.",
    "# An engine that fails rests, and one of the reserve stands in;",
    "# If you switch engines here, only the option reserveEngines brings in others.",
];
/// What releases up to 0.2.0 wrote into a new file: the engines switched on, and those switched off. Longest first.
const RELEASED: [(Locale, &[&str], &[&str]); 4] = [
    (Locale::Chinese, &["bing", "sogou", "360search"], &["duckduckgo", "startpage"]),
    (Locale::Other, &["bing", "yahoo", "mojeek"], &["duckduckgo", "startpage"]),
    (Locale::Chinese, &["bing", "sogou", "360search"], &[]),
    (Locale::Other, &["bing"], &[]),
];

#[derive(Default)]
pub struct Switches {
    /// The file builds on SearXNG's defaults, and has no list of engines to keep.
    pub keeps_defaults: bool,
    /// Each engine with a `disabled:` line of the user's, and whether it is off.
    pub own: BTreeMap<String, bool>,
    /// The engines whose `disabled:` line an earlier release wrote.
    pub released: Vec<&'static str>,
    pub(super) written_for: Option<Locale>,
}

impl Switches {
    pub fn in_file(document: &Document) -> Self {
        let settings = document.value();
        let is_released = RELEASED_COMMENTS.iter().any(|comment| document.text().contains(comment));
        let defaults = &settings["use_default_settings"];
        let keeps_defaults = (*defaults == true || defaults.is_object()) && defaults["engines"]["keep_only"].is_null();
        let switched = entries(settings).filter(|(_, entry)| !entry["disabled"].is_null());
        let mut own: BTreeMap<_, _> = switched.map(|(name, entry)| (name, entry["disabled"] != false)).collect();

        // Only a whole set is a release's. One of its lines alone is the user's.
        let are_all = |names: &[&str], is_off: bool| names.iter().all(|name| own.get(*name) == Some(&is_off));
        let found = RELEASED
            .iter()
            .find(|(_, on, off)| is_released && keeps_defaults && are_all(on, false) && are_all(off, true));
        let released = found.map(|(_, on, off)| [*on, *off].concat()).unwrap_or_default();
        own.retain(|name, _| !released.contains(&name.as_str()));
        Self { keeps_defaults, own, released, written_for: found.map(|(locale, ..)| *locale) }
    }
}

/// Each entry of `engines`, under its name in lower case.
pub fn entries(settings: &Value) -> impl Iterator<Item = (String, &Value)> {
    let listed = settings["engines"].as_array().into_iter().flatten();
    listed.filter_map(|entry| Some((entry["name"].as_str()?.to_lowercase(), entry)))
}
