//! `engines`, `proxy`, `doctor`, and settings as people keep them.

mod apply;
mod doctor;
mod edits;
mod external;
mod probe;
mod proxy;
mod settings;

use std::fs;

use serde_json::Value;

use crate::support::{Mock, Sandbox, mock_settings, wait_until};

fn settings_of(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.profile("settings.yml")).unwrap()
}

fn named<'a>(outcome: &'a Value, name: &str) -> &'a Value {
    let found = outcome["engines"].as_array().unwrap().iter().find(|engine| engine["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {outcome}"))
}

fn names(outcome: &Value) -> Vec<&str> {
    outcome["engines"].as_array().unwrap().iter().map(|engine| engine["name"].as_str().unwrap()).collect()
}

/// Engines at `/NAME/` of one mock.
fn engines_at(mock: &Mock, names: &[&str]) -> String {
    let urls: Vec<_> = names.iter().map(|name| format!("{}/{name}", mock.url)).collect();
    mock_settings(&names.iter().copied().zip(urls.iter().map(String::as_str)).collect::<Vec<_>>())
}

/// Which engines of `engines_at` a search reaches.
fn reached(sandbox: &Sandbox, mock: &Mock, query: &str) -> Vec<String> {
    sandbox.run(&["config", "set", "enginesPerSearch", "all"]).ok();
    sandbox.run(&["search", query]).ok();
    // A search does not wait for every engine.
    let is_over =
        || fs::read_to_string(sandbox.profile("state/ledger.json")).is_ok_and(|it| it.contains(r#""bookings":[]"#));
    wait_until("no request is under way", || !sandbox.profile("state/ledger.json").exists() || is_over());
    let requests = mock.requests().into_iter().filter(|request| request.param("q").as_deref() == Some(query));
    let mut names: Vec<_> = requests.map(|request| request.path().trim_matches('/').to_owned()).collect();
    names.sort();
    names
}

/// Also removes every built-in engine but those spared, so that none appears when `keep_only` goes.
fn without_built_in(sandbox: &Sandbox, settings: &str, spared: &[&str]) -> String {
    let defaults = fs::read(sandbox.runtime().join("searxng/searx/settings.yml")).unwrap();
    let defaults: Value = serde_yaml::from_slice(&defaults).unwrap();
    let removed: Value = names(&defaults).into_iter().filter(|name| !spared.contains(name)).collect();
    settings.replacen("    keep_only:", &format!("    remove: {removed}\n    keep_only:"), 1)
}
