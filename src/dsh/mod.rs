//! The link between a profile and DeepSeek Harness.
#![allow(unused_variables)]

use serde::Serialize;

use crate::config::Config;
use crate::context::Context;
use crate::error::Result;
use crate::finding::Finding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    /// As `dsh`, `dshProfiles` and `keepRoute` in the options say.
    Connected,
    /// --clean: every DSH profile that this profile connected is restored.
    Absent,
}

#[derive(Debug, Default)]
pub struct Facts {
    /// A plugin points at `layout.binary()` once the plan is applied.
    pub needs_binary: bool,
    pub notices: Vec<String>,
}

/// Serialises as an object whose `step` key names it, and never has a `content` key.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "step", rename_all = "camelCase")]
pub enum Step {}

impl std::fmt::Display for Step {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {}
    }
}

/// Reads files only.
pub fn observe(context: &Context, config: &Config, wish: Wish) -> Result<Facts> {
    Ok(Facts::default())
}

pub fn plan(facts: &Facts) -> Vec<Step> {
    Vec::new()
}

pub fn apply(context: &Context, step: &Step) -> Result<()> {
    match *step {}
}

pub fn findings(context: &Context, config: &Config) -> Vec<Finding> {
    Vec::new()
}

/// The parameters of `rpc`'s `dsh` method.
#[derive(Debug, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RouteRequest {}

/// Says which layer of a DSH profile decides the route, after restoring the plugin's if asked to.
pub fn route(context: &Context, request: RouteRequest) -> Result<serde_json::Value> {
    Ok(serde_json::Value::Null)
}
