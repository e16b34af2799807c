//! Makes the named engines the ones that a search asks.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::catalogue::split_names;
use super::change::{Change, Outcome, unloadable};
use super::{Catalogue, Probe, Server, State, switches};
use crate::config::Config;
use crate::context::Context;
use crate::error::{Code, Error, Result};

#[derive(Serialize)]
pub struct Applied {
    pub enabled: Vec<String>,
    /// Those that were on until now.
    pub disabled: Vec<String>,
    pub settings: PathBuf,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// With no names, applies the last probe's recommendation.
pub fn apply(context: &Context, config: &Config, names: Option<Vec<String>>) -> Result<Applied> {
    let names = names.map_or_else(|| recommended(context, config), |names| Ok(split_names(&names)))?;
    if names.is_empty() {
        return Err(Error::new(
            Code::Usage,
            "no engine is named",
            "name at least one, as in `engines apply bing,mojeek`",
        ));
    }
    let ((enabled, disabled, settings), outcome) = Change::run(context, config, |change| {
        let (catalogue, chosen) = if config.is_external() {
            to_external(context, config, change, &names)?
        } else {
            to_managed(context, change, &names)?
        };
        let disabled = switches::displaced(&catalogue, &chosen).map(|engine| engine.name.clone()).collect();
        Ok((chosen, disabled, change.file.clone()))
    })?;
    if !config.engines.is_empty() {
        let saved = config.engines.join(", ");
        context.events.warn(format!("searches still ask only {saved}, until `searxng-bootstrap config unset engines`"));
    }
    Ok(Applied { enabled, disabled, settings, outcome })
}

fn recommended(context: &Context, config: &Config) -> Result<Vec<String>> {
    let (code, message) = match Probe::last(context, config)? {
        Some(probe) if !probe.recommended.is_empty() => return Ok(probe.recommended),
        Some(_) => (Code::EnginesFailed, "the last probe found no engine to recommend"),
        None => (Code::Usage, "no engine is named, and none has been probed"),
    };
    Err(Error::new(code, message, "run `searxng-bootstrap engines probe --all`, or name the engines"))
}

fn to_managed(context: &Context, change: &mut Change, names: &[String]) -> Result<(Catalogue, Vec<String>)> {
    let catalogue = Catalogue::installed(context, &change.file)?;
    let chosen = spell(&catalogue, names)?;
    change.put(&chosen, |document| {
        if switches::has_keep_only(document) {
            switches::replace_keep_only(document, &catalogue, &chosen)?;
        }
        switches::choose(document, &catalogue, &chosen)
    })?;
    Ok((catalogue, chosen))
}

fn to_external(
    context: &Context,
    config: &Config,
    change: &mut Change,
    names: &[String],
) -> Result<(Catalogue, Vec<String>)> {
    let server = Server::external(context, config)?;
    let mut catalogue = server.catalogue()?;
    let mut revealed = Vec::new();
    // Only the instance itself can tell what its keep_only hides, and only once that is gone.
    if switches::has_keep_only(&change.document) && change.can_restart() {
        change.put(&[], switches::drop_keep_only)?;
        let known: BTreeSet<_> = catalogue.engines.iter().map(|engine| engine.name.clone()).collect();
        for mut engine in server.catalogue()?.engines.into_iter().filter(|engine| !known.contains(&engine.name)) {
            revealed.extend(engine.enabled.then(|| engine.name.clone()));
            (engine.enabled, engine.state) = (false, State::Hidden);
            catalogue.engines.push(engine);
        }
    }
    let chosen = spell(&catalogue, names)?;
    change.put(&[], |document| {
        revealed.iter().try_for_each(|name| switches::set(document, name, "disabled", true.into()))?;
        switches::choose(document, &catalogue, &chosen)
    })?;
    if change.can_restart() {
        let now = server.catalogue()?;
        let is_on = |name: &String| now.find(name).is_ok_and(|engine| engine.enabled);
        if !chosen.iter().all(is_on) || switches::displaced(&now, &chosen).next().is_some() {
            let message = format!("{} does not follow {}", server.name(), change.file.display());
            let hint = "check that the options `settings` and `ensure` name this instance's file and service";
            return Err(Error::new(Code::InvalidConfig, message, hint));
        }
    }
    Ok((catalogue, chosen))
}

/// The names as SearXNG has them, each once.
fn spell(catalogue: &Catalogue, names: &[String]) -> Result<Vec<String>> {
    let mut spelled = Vec::new();
    for name in names {
        let engine = catalogue.find(name)?;
        if engine.state == State::Broken {
            let hint = "this revision has no such engine: correct or remove its entry in the settings".into();
            return Err(Error { code: Code::UnknownEngine, hint, ..unloadable(&engine.name) });
        }
        if !spelled.contains(&engine.name) {
            spelled.push(engine.name.clone());
        }
    }
    Ok(spelled)
}
