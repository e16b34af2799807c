//! The per-user service that keeps the supervisor running.
#![allow(unused_variables)]

mod named;
mod tool;

use std::path::PathBuf;

use serde::Serialize;

pub use self::named::{Named, restart_named};
use crate::config::ServiceChoice;
use crate::context::Context;
use crate::error::Result;
use crate::finding::Finding;

/// What to look for. Neither field lets `observe` write.
pub struct Wish {
    /// `None` also stands for --clean, --url and --foreground: no unit of ours remains.
    pub choice: ServiceChoice,
    /// --repair: also ask the manager whether it knows the unit.
    pub deep: bool,
    /// --print: a kind that this system lacks is shown rather than refused.
    pub print: bool,
}

#[derive(Debug, Default)]
pub struct Facts {
    /// A unit runs the supervisor once the plan is applied.
    pub managed: bool,
    /// The plan stops the shell script's unit, so its hold on the port is no obstacle.
    pub replaces_script: bool,
    /// Things to tell the user, such as why there is no unit.
    pub notices: Vec<String>,
}

/// Serialises as an object whose `step` key names it. Only a step that writes a unit has `content`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "step", rename_all = "camelCase")]
pub enum Step {}

impl std::fmt::Display for Step {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {}
    }
}

pub fn observe(context: &Context, wish: &Wish) -> Result<Facts> {
    Ok(Facts::default())
}

pub fn plan(facts: &Facts) -> Vec<Step> {
    Vec::new()
}

/// Runs while no supervisor does, after `layout.binary()` is in place.
pub fn apply(context: &Context, step: &Step) -> Result<()> {
    match *step {}
}

/// The unit that `apply` installed for this profile.
pub struct Unit;

impl Unit {
    /// Reads files only.
    pub fn installed(context: &Context) -> Result<Option<Self>> {
        Ok(None)
    }

    /// Has the manager run the supervisor; does not wait for it.
    pub fn start(&self, context: &Context) -> Result<()> {
        Ok(())
    }

    /// Called once the supervisor has obeyed its own stop order, so that the manager agrees.
    pub fn stop(&self, context: &Context) -> Result<()> {
        Ok(())
    }

    /// What `status` shows, such as the kind, the name and the manager's view.
    pub fn describe(&self, context: &Context) -> serde_json::Value {
        serde_json::Value::Null
    }
}

/// What bootstrap-searxng.sh left in SEARXNG_HOME.
pub struct ScriptInstall {
    pub settings: PathBuf,
    pub port: Option<u16>,
}

pub fn script_install(context: &Context) -> Result<Option<ScriptInstall>> {
    Ok(None)
}

pub fn findings(context: &Context) -> Vec<Finding> {
    Vec::new()
}
