//! Writes which engines are on as one explicit switch each.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{Catalogue, Engine, State};
use crate::yaml::{Document, Fault, path};

/// These contact their sites at every start, even when disabled.
const EAGER: [&str; 2] = ["wikidata", "radio browser"];

pub fn has_keep_only(document: &Document) -> bool {
    document.get(path!["use_default_settings", "engines", "keep_only"]).is_some_and(Value::is_array)
}

/// Switches the chosen engines on, and the other general ones off if any of the chosen is general.
pub fn choose(document: &mut Document, catalogue: &Catalogue, chosen: &[String]) -> Result<(), Fault> {
    for engine in catalogue.engines.iter().filter(|engine| chosen.contains(&engine.name)) {
        set(document, &engine.name, "disabled", false.into())?;
        if engine.unfiltered == State::Inactive {
            set(document, &engine.name, "inactive", false.into())?;
        }
        let removed = document.get(path!["use_default_settings", "engines", "remove"]).and_then(Value::as_array);
        if let Some(index) = removed.and_then(|names| names.iter().position(|name| *name == engine.name)) {
            document.remove(path!["use_default_settings", "engines", "remove", index])?;
        }
    }
    displaced(catalogue, chosen).try_for_each(|engine| set(document, &engine.name, "disabled", true.into()))
}

/// The engines that are on, and that `choose` switches off.
pub fn displaced<'a>(catalogue: &'a Catalogue, chosen: &[String]) -> impl Iterator<Item = &'a Engine> {
    let replaces = catalogue.engines.iter().any(|engine| engine.is_general() && chosen.contains(&engine.name));
    catalogue.in_use().filter(move |engine| replaces && !chosen.contains(&engine.name))
}

/// Keeps every engine that is not chosen as quiet as `keep_only` had it, and drops that list.
pub fn replace_keep_only(document: &mut Document, catalogue: &Catalogue, chosen: &[String]) -> Result<(), Fault> {
    drop_keep_only(document)?;
    let loaded = catalogue.engines.iter().filter(|engine| engine.is_loaded());
    let mut shortcuts: BTreeSet<_> = loaded.filter_map(|engine| engine.shortcut.clone()).collect();
    for engine in catalogue.engines.iter().filter(|engine| engine.state != State::Removed) {
        let (name, is_chosen) = (&*engine.name, chosen.contains(&engine.name));
        if engine.is_loaded() && engine.state != engine.unfiltered && !is_chosen {
            // An engine of the user's own now inherits from the built-in one of its name.
            set(document, name, "inactive", false.into())?;
            set(document, name, "disabled", (!engine.enabled).into())?;
        }
        if engine.state != State::Hidden || (engine.unfiltered == State::Inactive && !is_chosen) {
            continue;
        }
        if engine.unfiltered == State::Enabled && !is_chosen {
            set(document, name, "disabled", true.into())?;
        }
        if EAGER.contains(&name) && !is_chosen {
            set(document, name, "inactive", true.into())?;
        }
        if engine.shortcut.clone().is_some_and(|shortcut| !shortcuts.insert(shortcut)) {
            set(document, name, "shortcut", format!("{}-", name.replace(' ', "-")).into())?;
        }
    }
    Ok(())
}

pub fn drop_keep_only(document: &mut Document) -> Result<(), Fault> {
    let filters = document.get(path!["use_default_settings", "engines"]).and_then(Value::as_object);
    if filters.map(Map::len) == Some(1) {
        return document.set(path!["use_default_settings"], &true.into());
    }
    document.remove(path!["use_default_settings", "engines", "keep_only"]).map(drop)
}

/// Sets a key in the engine's last entry, which is the one that counts, or in a new one.
pub fn set(document: &mut Document, name: &str, key: &str, value: Value) -> Result<(), Fault> {
    let is_its = |entry: &Value| {
        // SearXNG lowers the name of an engine that is defined here, but not that of an override.
        let written = entry["name"].as_str().unwrap_or_default();
        written == name || (entry.get("engine").is_some() && written.to_lowercase() == name)
    };
    let entries = document.get(path!["engines"]).and_then(Value::as_array);
    match entries.and_then(|entries| entries.iter().rposition(is_its)) {
        Some(index) => document.set(path!["engines", index, key], &value),
        None => document.append(path!["engines"], &json!({"name": name, key: value})),
    }
}
