//! Which engines there are, which work on this network, and switching them.
#![allow(unused_variables)]

use serde::Deserialize;
use serde_json::Value;

use crate::config::Config;
use crate::context::Context;
use crate::error::Result;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ProbeOptions {
    pub all: bool,
    pub engines: Vec<String>,
}

pub fn list(context: &Context, config: &Config) -> Result<Value> {
    todo!()
}

pub fn probe(context: &Context, config: &Config, options: &ProbeOptions) -> Result<Value> {
    todo!()
}

pub fn apply(context: &Context, config: &Config, names: Option<Vec<String>>) -> Result<Value> {
    todo!()
}

pub mod proxy {
    use super::{Config, Context, Result, Value};

    pub fn show(context: &Context, config: &Config) -> Result<Value> {
        todo!()
    }

    pub fn set(context: &Context, config: &Config, url: &str) -> Result<Value> {
        todo!()
    }

    pub fn unset(context: &Context, config: &Config) -> Result<Value> {
        todo!()
    }
}
