//! SearXNG's settings file, which is the user's.

use crate::context::Context;
use crate::environment::Environment;
use crate::error::Result;
use crate::layout::Layout;
use crate::lock::ChangeLock;

/// The text of a new profile's settings.yml.
pub fn first_run(_env: &Environment) -> Result<String> {
    Ok("use_default_settings: true\n".into())
}

pub fn interrupted_edit(_layout: &Layout) -> bool {
    false
}

pub fn undo_interrupted_edit(_context: &Context, _held: &ChangeLock) -> Result<()> {
    Ok(())
}
