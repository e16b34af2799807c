//! `--mend`: the part of a repair that a server asks for by itself. It changes only the runtime, and uses no network.

use super::build::{self, Proof};
use super::facts::Runtime;
use super::request::{Goal, RuntimeGoal, SetupRequest, Wanted};
use super::resolve;
use super::supply::Supply;
use crate::error::{Error, Result};
use crate::home::Context;
use crate::home::lock::StoreLock;
use crate::runtime::receipt::Install;
use crate::runtime::store;

/// Says what was wrong, if anything. An error is damage that remains.
///
/// It takes no change lock, because whoever waits for the server holds that.
pub fn mend(context: &Context, runtime: &str) -> Result<Option<String>> {
    let Some(damage) = store::damage_error(&context.layout.runtime(runtime)) else { return Ok(None) };
    match rebuild(context, runtime) {
        Ok(()) => Ok(Some(format!("{damage}; it was mended from the kept downloads"))),
        Err(cause) => Err(Error { message: format!("{damage}, and could not mend itself: {cause}"), ..damage }),
    }
}

fn rebuild(context: &Context, runtime: &str) -> Result<()> {
    // The holder may be a clean. After it no receipt names the runtime, and taking the lock would leave a new file.
    StoreLock::await_free(&context.layout);
    Install::with_runtime(&context.layout, runtime)?;
    let held = StoreLock::take(context)?;
    let install = Install::with_runtime(&context.layout, runtime)?;
    let goal = RuntimeGoal::Exact { python: install.borrowed.clone() };
    let request = SetupRequest::new(Goal::Repaired, Wanted { runtime: Some(goal), ..Wanted::default() });
    let config = resolve::options(context, &request)?;
    let supply = Supply::of(context, install.pins(&context.layout)?, &config, true)?;
    let runtime = Runtime::observe(context, &request, &config, &supply, &[])?;
    // Another process may have done it while this one waited for the lock.
    if !runtime.needs_build() {
        return Ok(());
    }
    build::build(context, &held, &supply, &runtime, Proof::InStaging).map_err(|mut all| all.remove(0).failure.error)
}
