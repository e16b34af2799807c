//! Whether the settings load, and which of their lines have no effect.

use std::path::Path;

use crate::error::{IoContext, Remedy, Result};
use crate::event::finding::Finding;
use crate::home::Context;
use crate::provider::{Catalogue, EngineState};
use crate::runtime::receipt::Install;
use crate::server::launcher::Launcher;
use crate::server::supervisor::Report;
use crate::settings::{self, Switches};
use crate::sys::digest;
use crate::yaml::{Document, path};

const CHECK: &str = "settings";
const SECTIONS: [&str; 12] = [
    "use_default_settings",
    "general",
    "brand",
    "search",
    "server",
    "ui",
    "preferences",
    "outgoing",
    "plugins",
    "hostnames",
    "engines",
    "categories_as_tabs",
];
/// Options that are often written without their section, where SearXNG ignores them.
const OFTEN_MISPLACED: [(&str, &[&str]); 4] = [
    ("search", &["formats", "safe_search", "default_lang"]),
    ("server", &["limiter", "secret_key", "port", "bind_address", "base_url"]),
    ("outgoing", &["proxies", "request_timeout", "verify"]),
    ("use_default_settings.engines", &["keep_only", "remove"]),
];

pub struct SettingsFindings {
    pub findings: Vec<Finding>,
    pub catalogue: Option<Catalogue>,
}

pub fn examine(context: &Context, file: &Path, can_load: bool, running: Option<&Report>) -> SettingsFindings {
    let document = settings::read(file);
    let name = file.display();
    let (mut findings, catalogue) = match (can_load.then(|| load(context, file)), &document) {
        (Some(Ok((catalogue, loaded))), _) => {
            let findings = [Finding::ok(CHECK, format!("SearXNG loads {name}"))].into_iter();
            (findings.chain(unloaded(document.as_ref().ok(), &catalogue, &loaded)).collect(), Some(catalogue))
        }
        (Some(Err(error)), _) => (vec![Finding::of_error(CHECK, error)], None),
        (None, Ok(_)) => (vec![Finding::ok(CHECK, format!("{name} is valid YAML"))], None),
        (None, Err(error)) => (vec![Finding::of_error(CHECK, error.clone())], None),
    };
    match document {
        Ok(document) => {
            findings.extend(ignored_keys(&document));
            findings.extend(catalogue.iter().flat_map(|catalogue| ignored_engines(&document, catalogue)));
        }
        Err(error) if catalogue.is_some() => {
            findings.push(
                Finding::warning(CHECK, format!("`engines` and `proxy` cannot edit {error}"), error.hint)
                    .with_remedy(Remedy::EditSettings),
            );
        }
        Err(_) => {}
    }
    let is_behind = |report: &Report| digest::of_file(file).is_ok_and(|digest| digest != report.settings_digest);
    if catalogue.is_some() && running.is_some_and(is_behind) {
        let message = "the file has changed since the server read it";
        findings.push(Finding::warning(CHECK, message, "run `searxng-bootstrap restart`").with_remedy(Remedy::Restart));
    }
    SettingsFindings { findings, catalogue }
}

fn load(context: &Context, file: &Path) -> Result<(Catalogue, Vec<String>)> {
    let install = Install::current(&context.layout)?;
    let scratch = tempfile::tempdir().or_cannot("write in", &std::env::temp_dir())?;
    let launcher =
        Launcher::at(context, &install, context.layout.runtime(&install.runtime), scratch.path().join("doctor"))?;
    let loaded = launcher.loaded_engines(file, &file.to_string_lossy())?;
    Ok((launcher.catalogue(file)?, loaded))
}

/// An engine that is on only by SearXNG's default is no fault of the file. The roster deals with it.
fn unloaded(document: Option<&Document>, catalogue: &Catalogue, loaded: &[String]) -> Option<Finding> {
    let is_users = |name: &str| {
        document.is_none_or(|document| {
            let is_listed = settings::entries(document.value()).any(|(listed, _)| listed == name);
            let switches = Switches::in_file(document);
            !switches.keeps_defaults || (is_listed && !switches.released.contains(&name))
        })
    };
    let missing = catalogue.engines.iter().filter(|engine| engine.enabled && !loaded.contains(&engine.name));
    let missing = missing.filter(|engine| is_users(&engine.name));
    let names: Vec<_> = missing.map(|engine| engine.name.as_str()).collect();
    let fix = "each lacks an option such as api_key or base_url, or could not reach its site; `searxng-bootstrap logs` says which after a start";
    (!names.is_empty()).then(|| {
        Finding::warning(CHECK, format!("enabled, but not loaded: {}", names.join(", ")), fix)
            .with_remedy(Remedy::EditSettings)
    })
}

fn ignored_keys(document: &Document) -> Vec<Finding> {
    let repeated = document.repeated_keys().into_iter().map(|(key, line)| {
        Finding::warning(CHECK, format!("line {line}: {key} is repeated, and only the last one counts"), "join the two")
            .with_remedy(Remedy::EditSettings)
    });
    let keys = document.value().as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    let stray = keys.filter(|key| !SECTIONS.contains(key)).filter_map(|key| {
        let fix = match OFTEN_MISPLACED.iter().find(|(_, options)| options.contains(&key)) {
            Some((section, _)) => format!("indent it under {section}"),
            None => SECTIONS
                .iter()
                .find(|name| strsim::osa_distance(name, &key.to_lowercase()) <= name.len() / 4)
                .map(|name| format!("did you mean {name}?"))?,
        };
        Some(
            Finding::warning(CHECK, format!("line {}: SearXNG ignores {key} here", document.line(path![key])), fix)
                .with_remedy(Remedy::EditSettings),
        )
    });
    let is_copy = document.value().get("use_default_settings").is_none_or(|value| *value == false);
    let copy = (is_copy && document.get(path!["engines"]).is_some()).then(|| {
        let fix = "begin it with `use_default_settings: true`, and keep only what you changed";
        Finding::warning(CHECK, "the file replaces SearXNG's defaults, so it goes stale with each update", fix)
            .with_remedy(Remedy::EditSettings)
    });
    repeated.chain(stray).chain(copy).collect()
}

fn ignored_engines(document: &Document, catalogue: &Catalogue) -> Vec<Finding> {
    let listed = path!["engines"];
    let keep_only = path!["use_default_settings", "engines", "keep_only"];
    let items = |path| document.get(path).and_then(|list| list.as_array()).into_iter().flatten().enumerate();
    let state = |name: &str| catalogue.engines.iter().find(|engine| engine.name == name).map(|engine| engine.state);
    let unknown = |name: &str, line: usize| {
        let fix =
            catalogue.guess(name).map_or("remove it".into(), |guess| format!("remove it, or did you mean {guess}?"));
        Finding::warning(CHECK, format!("line {line}: this revision has no engine \"{name}\""), fix)
            .with_remedy(Remedy::EditSettings)
    };
    // Those lines are this program's own, and no longer count.
    let released = Switches::in_file(document).released;
    let users = items(listed).filter(|(_, entry)| released.iter().all(|name| entry["name"] != *name));
    let entries = users.filter_map(|(index, entry)| {
        let name = entry["name"].as_str()?;
        let line = document.line(path!["engines", index]);
        let quiet = |fix| {
            Some(
                Finding::warning(CHECK, format!("line {line}: {name} is switched on, but is not loaded"), fix)
                    .with_remedy(Remedy::EditSettings),
            )
        };
        match state(&if entry.get("engine").is_some() { name.to_lowercase() } else { name.to_owned() }) {
            None | Some(EngineState::Broken) => Some(unknown(name, line)),
            _ if entry["disabled"] != false => None,
            Some(EngineState::Hidden) => quiet("add it to keep_only"),
            Some(EngineState::Removed) => quiet("take it out of remove"),
            Some(EngineState::Inactive) if entry["inactive"] != true => {
                quiet("SearXNG has it inactive: add `inactive: false` to try it")
            }
            _ => None,
        }
    });
    let kept = items(keep_only).filter_map(|(index, name)| {
        let line = document.line(path!["use_default_settings", "engines", "keep_only", index]);
        name.as_str().filter(|name| state(name).is_none()).map(|name| unknown(name, line))
    });
    entries.chain(kept).collect()
}
