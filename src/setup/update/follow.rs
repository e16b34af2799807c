//! Following upstream: `--latest`, and the automatic update.

use serde_json::json;

use super::revision::NEWEST;
use super::switch::{Occasion, Switched, move_to, test_engines_again};
use crate::config::Config;
use crate::error::{Code, Error, Remedy, Result};
use crate::home::Context;
use crate::home::lock::{ChangeLock, Purpose};
use crate::instance::Instance;
use crate::runtime::receipt::Install;
use crate::runtime::updates::{self, UpdateRecord};

/// Whether the user has left the revision open: they have neither named pins nor switched updates off.
pub fn may_be_offered(context: &Context, config: &Config) -> bool {
    let is_not_off = Config::unsaved(&context.layout, &[("autoUpdate", Some(json!(false)))]);
    config.manifest.is_none() && is_not_off.is_ok_and(|unsaved| !unsaved.is_empty())
}

/// What `--latest` does, for an install that is complete.
pub fn begin(context: &Context) -> Result<()> {
    let change = ChangeLock::take(context, Purpose::Update)?;
    Config::save(&context.layout, &change, &[("autoUpdate", Some(json!(true)))])?;
    drop(change);
    if let Some(switched) = latest(context)? {
        test_engines_again(context, &switched);
    }
    Ok(())
}

/// The install is complete without it, so a failure is only a notice.
pub fn latest(context: &Context) -> Result<Option<Switched>> {
    match move_to(context, NEWEST, Occasion::Install) {
        Ok(switched) => Ok(Some(switched)),
        Err(error) => stay(context, &Install::current(&context.layout)?.date, error).map(|()| None),
    }
}

/// Says why `--latest` ends on the revision of `date`, and leaves that for `status`.
pub(super) fn stay(context: &Context, date: &str, error: Error) -> Result<()> {
    let cure = if updates::is_block(&error) { format!("; {}", error.hint) } else { String::new() };
    context.events.notice(format!("Staying on SearXNG of {date}, because the newest cannot be used: {error}{cure}"));
    UpdateRecord::note_check(&context.layout, |record| record.error = Some(with_next_step(error)))
}

/// Runs in the background, and leaves its failure for `status`.
pub fn automatic(context: &Context) -> Result<Switched> {
    let layout = &context.layout;
    let attempt = || {
        // A server that ended with its last client could not start again until the update is over.
        let _lease = Instance::new(context, &Config::load(context)?).connect()?;
        move_to(context, NEWEST, Occasion::Automatic).inspect(|switched| test_engines_again(context, switched))
    };
    let outcome = attempt();
    let error = outcome.as_ref().err().map(|error| with_next_step(error.clone()));
    // The profile may have been cleaned in the meantime.
    if layout.receipt().exists() {
        UpdateRecord::note_check(layout, |record| record.error = error)?;
    }
    outcome
}

/// Another update is the next step, unless it would fail in the same way.
fn with_next_step(error: Error) -> Error {
    if updates::is_block(&error) || error.code == Code::DiskFull { error } else { error.with_remedy(Remedy::Update) }
}
