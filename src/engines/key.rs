//! Stores the key for an engine's API, outside the settings, and puts it in force.

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::event::WarningCode;
use crate::home::lock::{ChangeLock, Purpose};
use crate::instance::roster::{EngineKeys, KeyStatus, MonthlyUse, Roster};
use crate::instance::{Instance, InstanceKind};
use crate::provider::Catalogue;
use crate::server::supervisor;
use crate::settings::{self, Switches};

const MAX_KEY_BYTES: usize = 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyChange {
    pub name: String,
    pub key: Option<String>,
    #[serde(default)]
    pub unset: bool,
}

#[derive(Serialize)]
pub struct KeyOutcome {
    pub name: String,
    #[serde(flatten)]
    pub key: KeyStatus,
    pub restarted: bool,
}

pub fn set_key(instance: Instance, change: KeyChange) -> Result<KeyOutcome> {
    let Instance { context, config, kind } = instance;
    if kind == InstanceKind::External {
        let hint = "put the key in that instance's settings.yml, as the engine's api_key";
        return Err(Error::new(Code::InvalidConfig, "keys are stored only for the managed server", hint));
    }
    let key = match (change.key, change.unset) {
        (Some(key), false) => Some(checked(&key)?),
        (None, true) => None,
        _ => return Err(Error::new(Code::Usage, "give either a key or unset", "`unset` removes the stored key")),
    };
    let held = ChangeLock::take(context, Purpose::Edit)?;
    let before = EngineKeys::read(&context.layout)?;
    let given = change.name.trim().to_lowercase();
    // A key can be removed even if the revision no longer has its engine.
    let name = if key.is_none() && before.has(&given) { given } else { keyed_engine(&instance.catalogue()?, &given)? };
    let mut keys = before.clone();
    match key {
        Some(key) => keys.keys.insert(name.clone(), key),
        None => keys.keys.remove(&name),
    };
    MonthlyUse::mend(&context.layout)?;
    let (is_set, is_changed) = (keys.has(&name), keys != before);
    keys.write(&context.layout)?;
    let restarted = is_changed && supervisor::report(context)?.is_some() && {
        context.events.step("restart", "Restarting SearXNG");
        supervisor::reload(context, config, &held)?.is_some()
    };
    let status = Roster::recorded(instance).key_status(&name);
    if is_set {
        warn_if_unused(instance, &name, &status)?;
    }
    Ok(KeyOutcome { name, key: status, restarted })
}

/// Without what a paste or a shell puts around it. No message quotes it.
fn checked(typed: &str) -> Result<String> {
    let key = typed.trim_matches(|letter: char| letter.is_whitespace() || "\u{feff}\u{200b}\"'".contains(letter));
    let problem = match key {
        "" => "the key is empty",
        _ if key.len() > MAX_KEY_BYTES => "the key is longer than 1,024 characters",
        _ if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
            "the key has a space, a line break or a letter outside ASCII"
        }
        _ => return Ok(key.to_owned()),
    };
    Err(Error::new(Code::Usage, problem, "give the key alone, as the engine's site shows it").with_option("key"))
}

fn keyed_engine(catalogue: &Catalogue, given: &str) -> Result<String> {
    let engine = catalogue.find(given)?;
    if !engine.takes_key {
        let keyed = catalogue.engines.iter().filter(|engine| engine.takes_key && engine.is_general());
        let keyed: Vec<_> = keyed.map(|engine| engine.name.as_str()).collect();
        let hint = format!("web engines that do: {}", keyed.join(", "));
        return Err(Error::new(Code::UnknownEngine, format!("the engine \"{}\" takes no key", engine.name), hint));
    }
    Ok(engine.name.clone())
}

fn warn_if_unused(instance: Instance, name: &str, status: &KeyStatus) -> Result<()> {
    let is_off = Switches::in_file(&settings::read(&instance.settings_file()?)?).own.get(name) == Some(&true);
    let why = if is_off || !instance.catalogue()?.find(name)?.is_loaded() {
        "the settings rule it out"
    } else if status.per_month == Some(0) {
        "its cap is 0; give it a perMonth in the option engineLimits"
    } else {
        return Ok(());
    };
    instance.context.events.warn(WarningCode::EnginesOverruled, format!("{name} will not be asked, because {why}"));
    Ok(())
}
