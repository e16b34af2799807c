//! Makes the named engines the ones that a search asks.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::{Probe, split_names, switches};
use crate::error::{Code, Error, Result};
use crate::event::WarningCode;
use crate::instance::{EditOutcome, Instance, InstanceKind, SettingsEdit, unloadable};
use crate::provider::{Catalogue, EngineState};

#[derive(Serialize)]
pub struct Applied {
    pub enabled: Vec<String>,
    /// Those that were on until now.
    pub disabled: Vec<String>,
    pub settings: PathBuf,
    #[serde(flatten)]
    pub outcome: EditOutcome,
}

/// The names as SearXNG has them.
struct EngineSwitches {
    on: Vec<String>,
    off: Vec<String>,
}

/// `NAME=off` switches an engine of any category off. With no names, applies the last probe's recommendation.
pub fn apply(instance: Instance, names: Option<Vec<String>>) -> Result<Applied> {
    let Instance { context, config, kind } = instance;
    let names = names.map_or_else(|| recommended(instance), |names| Ok(split_names(&names)))?;
    if names.is_empty() {
        let hint = "name at least one, as in `engines apply bing,mojeek`";
        return Err(Error::new(Code::Usage, "no engine is named", hint));
    }
    let ((enabled, disabled, settings), outcome) = SettingsEdit::run(instance, |change| {
        let (catalogue, EngineSwitches { on, off }) = match kind {
            InstanceKind::Managed => to_managed(instance, change, &names)?,
            InstanceKind::External => to_external(instance, change, &names)?,
        };
        let disabled = switches::displaced(&catalogue, &on, &off).map(|engine| engine.name.clone()).collect();
        Ok((on, disabled, change.file.clone()))
    })?;
    if !config.engines.is_empty() {
        let saved = config.engines.join(", ");
        context.events.warn(
            WarningCode::EnginesOverruled,
            format!("searches still ask only {saved}, until `searxng-bootstrap config unset engines`"),
        );
    }
    Ok(Applied { enabled, disabled, settings, outcome })
}

fn recommended(instance: Instance) -> Result<Vec<String>> {
    let (code, message) = match Probe::last(instance)? {
        Some(probe) if !probe.recommended.is_empty() => return Ok(probe.recommended),
        Some(_) => (Code::EnginesFailed, "the last probe found no engine to recommend"),
        None => (Code::Usage, "no engine is named, and none has been probed"),
    };
    Err(Error::new(code, message, "run `searxng-bootstrap engines probe --all`, or name the engines"))
}

fn to_managed(instance: Instance, change: &mut SettingsEdit, names: &[String]) -> Result<(Catalogue, EngineSwitches)> {
    let catalogue = instance.catalogue()?;
    let EngineSwitches { on: chosen, off } = spell(&catalogue, names)?;
    change.put(&chosen, |document| {
        if switches::has_keep_only(document) {
            switches::replace_keep_only(document, &catalogue, &chosen)?;
        }
        switches::choose(document, &catalogue, &chosen, &off)
    })?;
    Ok((catalogue, EngineSwitches { on: chosen, off }))
}

fn to_external(instance: Instance, change: &mut SettingsEdit, names: &[String]) -> Result<(Catalogue, EngineSwitches)> {
    let server = instance.connect()?;
    let mut catalogue = server.catalogue()?;
    let mut revealed = Vec::new();
    // Only the instance itself can tell what its keep_only hides, and only once that is gone.
    if switches::has_keep_only(&change.document) && change.can_restart() {
        change.put(&[], switches::drop_keep_only)?;
        let known: BTreeSet<_> = catalogue.engines.iter().map(|engine| engine.name.clone()).collect();
        for mut engine in server.catalogue()?.engines.into_iter().filter(|engine| !known.contains(&engine.name)) {
            revealed.extend(engine.enabled.then(|| engine.name.clone()));
            (engine.enabled, engine.state) = (false, EngineState::Hidden);
            catalogue.engines.push(engine);
        }
    }
    let EngineSwitches { on: chosen, off } = spell(&catalogue, names)?;
    change.put(&[], |document| {
        revealed.iter().try_for_each(|name| switches::set(document, name, "disabled", true.into()))?;
        switches::choose(document, &catalogue, &chosen, &off)
    })?;
    if change.can_restart() {
        let now = server.catalogue()?;
        let is_on = |name: &String| now.find(name).is_ok_and(|engine| engine.enabled);
        if !chosen.iter().all(is_on) || switches::displaced(&now, &chosen, &off).next().is_some() {
            let message = format!("{} does not follow {}", server.name(), change.file.display());
            let hint = "check that the options `settings` and `ensure` name this instance's file and service";
            return Err(Error::new(Code::InvalidConfig, message, hint));
        }
    }
    Ok((catalogue, EngineSwitches { on: chosen, off }))
}

/// Keeps each name once.
fn spell(catalogue: &Catalogue, names: &[String]) -> Result<EngineSwitches> {
    let mut choice = EngineSwitches { on: Vec::new(), off: Vec::new() };
    for name in names {
        let (name, spelled) = match name.strip_suffix("=off") {
            Some(name) => (name, &mut choice.off),
            None => (name.as_str(), &mut choice.on),
        };
        let engine = catalogue.find(name)?;
        if engine.state == EngineState::Broken {
            let hint = "this revision has no such engine: correct or remove its entry in the settings".into();
            return Err(Error { code: Code::UnknownEngine, hint, ..unloadable(&engine.name) });
        }
        if !spelled.contains(&engine.name) {
            spelled.push(engine.name.clone());
        }
    }
    Ok(choice)
}
