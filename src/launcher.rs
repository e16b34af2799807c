//! Runs platform/python on a runtime.
#![allow(unused_variables)]

use std::path::Path;

use crate::context::Context;
use crate::error::Result;

/// Loads `settings` as a start would, on the profile's runtime, without serving.
pub fn check(context: &Context, settings: &Path) -> Result<()> {
    todo!()
}

/// What `describe` in catalogue.py returns for `settings`, on the profile's runtime.
pub fn catalogue(context: &Context, settings: &Path) -> Result<serde_json::Value> {
    todo!()
}
