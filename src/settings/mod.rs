//! SearXNG's settings file, which is the user's.

use crate::environment::Environment;
use crate::error::Result;

/// The text of a new profile's settings.yml.
pub fn first_run(_env: &Environment) -> Result<String> {
    Ok("use_default_settings: true\n".into())
}
