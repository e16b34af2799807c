//! Completes a request with the options in force.

use serde_json::{Value, json};

use super::pins;
use super::request::{Goal, RuntimeGoal, SavedOptions, ServerGoal, SetupRequest};
use crate::config::{Config, File, Layers, OptionChange, Values};
use crate::error::Result;
use crate::home::{Context, DEFAULT_PROFILE};
use crate::server::service;
use crate::sys::http::authorities;

/// Adds to the flags whatever else is to be saved, drops the parts that do not apply, and returns the options.
pub fn resolve(context: &Context, request: &mut SetupRequest) -> Result<Config> {
    let config = options(context, request)?;
    if request.goal.is_absent() {
        return Ok(config);
    }
    let follows_options = matches!(request.wanted.runtime, Some(RuntimeGoal::AsConfigured));
    if follows_options
        && !request.has_flag("manifest")
        && let Some((change, reason)) = pins::correction(&context.layout, &config)?
    {
        context.events.notice(reason);
        request.flags.push(change);
    }
    if request.wanted.saved == SavedOptions::FlagsAndSurroundings {
        let mut found = [from_variables(context, &config), from_script_install(context, &config)?].concat();
        if request.wanted.update {
            found.extend(named_repository(context, &config));
        }
        for (key, value) in found {
            if !request.has_flag(key) {
                request.flags.push((key, Some(value)));
            }
        }
    }
    if request.wanted.server == ServerGoal::Running && !config.is_managed() {
        request.wanted = request.wanted.clone().without_server();
    }
    options(context, request)
}

/// Repairing and cleaning go on with the options that can be read.
pub fn options(context: &Context, request: &SetupRequest) -> Result<Config> {
    let no_client = &Values::new();
    let flags: &[OptionChange] = &request.flags;
    match request.goal {
        Goal::Prepared => Config::load_with(context, flags),
        Goal::Repaired => Layers::over(&File::salvage(&context.layout)?.0, context, no_client, flags)?.config(flags),
        Goal::Absent { .. } => Layers::salvaged(context, no_client, flags)?.0.config(flags),
    }
}

/// A unit does not see this shell's environment.
fn from_variables(context: &Context, config: &Config) -> Vec<(&'static str, Value)> {
    let variables = [
        ("SEARXNG_PORT", "port", json!(config.port)),
        ("SEARXNG_BIND", "bind", json!(config.bind)),
        ("SEARXNG_PYTHON", "python", json!(config.python)),
    ];
    let mut found: Vec<_> = variables
        .into_iter()
        .filter(|(variable, _, value)| context.env.raw(variable).is_some() && !value.is_null())
        .map(|(_, key, value)| (key, value))
        .collect();
    if let Some((_, file)) = authorities::named_file(&context.env)
        && file.is_file()
        && config.is_managed()
    {
        found.push(("caFile", json!(file.to_string_lossy())));
    }
    found
}

/// An automatic update is started by whoever uses the server, and they may lack the variable.
pub fn named_repository(context: &Context, config: &Config) -> Option<(&'static str, Value)> {
    context.env.get("SEARXNG_REPO")?;
    Some(("repository", json!(config.repository.as_ref()?)))
}

/// A new default profile takes over what the shell script installed.
fn from_script_install(context: &Context, config: &Config) -> Result<Vec<(&'static str, Value)>> {
    let layout = &context.layout;
    let is_new = config.settings.is_none() && !layout.settings().exists() && !layout.receipt().exists();
    let is_heir = layout.profile_name() == DEFAULT_PROFILE && config.is_managed();
    let script = if is_new && is_heir { service::script_install(context)? } else { None };
    let Some(script) = script else { return Ok(Vec::new()) };
    context.events.notice(format!("Taking over the settings and port of {}", script.settings.display()));
    let mut found = vec![("settings", json!(script.settings))];
    found.extend(config.port.or(script.port).map(|port| ("port", json!(port))));
    Ok(found)
}
