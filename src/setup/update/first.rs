//! `--latest` on an empty home: the newest revision is built and started, and the pinned one only if that fails.
//!
//! The option `manifest` is saved last, when the revision has been seen to search. So after a kill at any earlier
//! moment the options still name the pinned revision, and the next run takes the way of an update from there.

use serde_json::json;

use super::pin::{Pinned, Pinner};
use super::revision::{NEWEST, WantedRevision};
use super::{follow, switch};
use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::home::lock::{ChangeLock, Purpose, StoreLock};
use crate::instance::Instance;
use crate::runtime::manifest::Manifest;
use crate::runtime::receipt::{self, Install};
use crate::runtime::updates::UpdateRecord;
use crate::server::supervisor;
use crate::setup::build::Proof;
use crate::setup::check;
use crate::setup::converge::{SetupOutcome, run_under};
use crate::setup::request::{RuntimeGoal, ServerGoal, SetupRequest, Wanted};
use crate::setup::step::Step;
use crate::setup::vetting::{self, FirstVerdict};
use crate::sys::{disk, killpoint};

/// Why the pinned revision is installed after all.
enum Setback {
    /// The newest cannot be had, or cannot search.
    Unusable(Error),
    /// Engines answered, but none passed. Only a comparison with the pinned revision can tell why.
    Doubtful,
}

pub fn install(
    context: &Context,
    config: &Config,
    mut request: SetupRequest,
    change: ChangeLock,
    is_unchecked: bool,
) -> Result<SetupOutcome> {
    let layout = &context.layout;
    context.events.step("update", Step::BuildNewest.to_string());
    // The server's first use must not start an automatic update beside this one.
    UpdateRecord::note_check(layout, |record| record.error = None)?;
    let store = StoreLock::take(context)?;
    let (setback, change) = match pin_newest(context, config, &mut request, &store) {
        Err(error) => {
            drop(store);
            (Setback::Unusable(error), change)
        }
        Ok(pinned) => {
            let manifest = pinned.manifest.clone();
            let setback = match start(context, &request, pinned, change, store) {
                Ok(Some(outcome)) => return Ok(outcome),
                Ok(None) => Setback::Doubtful,
                Err(error) if matches!(error.code, Code::StartFailed | Code::InvalidSettings) => {
                    Setback::Unusable(error)
                }
                Err(error) => return Err(error),
            };
            let change = ChangeLock::take(context, Purpose::Prepare)?;
            withdraw(context, &manifest, &setback)?;
            (setback, change)
        }
    };
    if let Setback::Unusable(error) = setback {
        follow::stay(context, &Manifest::in_force(config.manifest.as_deref())?.searxng.date, error)?;
        request.wanted.update = false;
    }
    let mut outcome = run_under(context, request, &change, None)?;
    // What the engines did on the other revision is no check of this one.
    if is_unchecked && !outcome.applied.iter().any(|step| matches!(step, Step::Check)) {
        outcome.applied.push(Step::Check);
    }
    Ok(outcome)
}

fn pin_newest(context: &Context, config: &Config, request: &mut SetupRequest, store: &StoreLock) -> Result<Pinned> {
    let wanted = WantedRevision::new(context, config, NEWEST, true)?;
    let mut pinner = Pinner::new(context, config, store, None, wanted)?;
    let pinned = pinner.pin();
    request.lacks_private_python = pinner.lacks_private_python;
    pinned
}

/// Nothing if it is in doubt whether the revision can search.
fn start(
    context: &Context,
    request: &SetupRequest,
    mut pinned: Pinned,
    change: ChangeLock,
    store: StoreLock,
) -> Result<Option<SetupOutcome>> {
    let layout = &context.layout;
    let will_serve = request.wanted.server == ServerGoal::Running;
    pinned.publish(context, if will_serve { Proof::FirstStart } else { Proof::InStaging })?;
    let Pinned { manifest, borrowed, .. } = pinned;
    let wanted =
        Wanted { runtime: Some(RuntimeGoal::Exact { python: borrowed }), update: false, ..request.wanted.clone() };
    let mut outcome =
        run_under(context, SetupRequest { wanted, manifest: Some(manifest), ..request.clone() }, &change, Some(store))?;
    drop(change);

    let instance = Instance::new(context, &outcome.config);
    let install = Install::current(layout)?;
    let checks = outcome.applied.extract_if(.., |step| matches!(step, Step::Check)).count() > 0;
    let FirstVerdict::CanSearch { tested } = vetting::of_first_install(instance, &install, checks)? else {
        return Ok(None);
    };
    killpoint::pass(&context.env);
    let option = ("manifest", Some(json!(receipt::manifest_copy(layout, &install.manifest))));
    Config::save(layout, &ChangeLock::take(context, Purpose::Update)?, &[option])?;
    if let Some(tested) = tested {
        check::report(instance, &tested);
    }
    Ok(Some(outcome))
}

/// Makes the home empty again, so that no rollback can lead to that revision.
fn withdraw(context: &Context, manifest: &Manifest, setback: &Setback) -> Result<()> {
    supervisor::stop(context, false)?;
    killpoint::pass(&context.env);
    disk::remove(&context.layout.receipt())?;
    match setback {
        Setback::Unusable(error) => switch::discard(context, manifest, error),
        Setback::Doubtful => Ok(()),
    }
}
