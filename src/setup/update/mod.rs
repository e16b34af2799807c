//! Follows upstream without a new binary, and goes back.

mod engines;
pub mod follow;
mod pin;
mod repository;
pub(super) mod trial;

use serde::Serialize;
use serde_json::json;

use crate::config::{Config, OptionChange};
use crate::error::{Code, Error, LogError, Remedy, Result};
use crate::home::lock::{ChangeLock, Purpose, StoreLock};
use crate::home::{Context, Layout};
use crate::instance::{Instance, InstanceKind};
use crate::runtime::manifest::Manifest;
use crate::runtime::python::Borrowed;
use crate::runtime::receipt::{self, Install, Receipt};
use crate::runtime::updates::{Refusal, Rollback, UpdateRecord};
use crate::server::supervisor;
use crate::setup::request::RuntimeGoal;
use crate::setup::{self, Goal, SetupRequest, Wanted, activate, check, resolve};
use crate::sys::disk;

#[derive(Serialize)]
#[serde(tag = "event", rename = "switched")]
pub struct Switched {
    pub commit: String,
    pub date: String,
    /// False when that revision was in use already.
    pub changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback: Option<Rollback>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    /// `update`
    Command,
    /// `--latest`
    Install,
    Automatic,
}

pub fn update(context: &Context, revision: &str) -> Result<Switched> {
    move_to(context, revision, Occasion::Command).inspect(|switched| test_engines_again(context, switched))
}

pub fn rollback(context: &Context) -> Result<Switched> {
    move_back(context).inspect(|switched| test_engines_again(context, switched))
}

/// The revision that an update has just refused with `error`, if that is what happened.
pub fn refusal_behind(layout: &Layout, error: &Error) -> Option<Refusal> {
    UpdateRecord::read(layout).ok()?.refused.pop().filter(|refusal| refusal.error == *error)
}

/// Other engines work on another revision. A server that is stopped has them tested at its next use.
pub(super) fn test_engines_again(context: &Context, switched: &Switched) {
    let Ok(config) = Config::load(context) else { return };
    let instance = Instance::new(context, &config);
    let serves_another = switched.changed && switched.url.is_some() && instance.kind == InstanceKind::Managed;
    if serves_another && check::chooses_by_test(instance) {
        check::check_search(instance);
    }
}

fn move_to(context: &Context, revision: &str, occasion: Occasion) -> Result<Switched> {
    let layout = &context.layout;
    Install::current(layout)?;
    let change = ChangeLock::take(context, Purpose::Update)?;
    let store = StoreLock::take(context)?;
    let before = Install::current(layout)?;
    let config = Config::load(context)?;
    let (manifest, python) = pin::pin(context, &config, &store, &before, revision, occasion)?;
    let path = receipt::manifest_copy(layout, &manifest.id());
    disk::replace(&path, &manifest.to_json())?;

    let is_automatic = occasion == Occasion::Automatic;
    let mut flags = Vec::new();
    if manifest.id() != before.manifest {
        flags.push(("manifest", Some(json!(path))));
    }
    if !is_automatic && let Some((key, repository)) = resolve::named_repository(context, &config) {
        flags.push((key, Some(repository)));
    }
    let request = request(RuntimeGoal::Update { python, is_automatic }, flags);
    let outcome = switch(context, &before, request, &change, store);
    match &outcome {
        Ok(switched) => note_success(layout, switched, occasion).log_error(),
        Err(error) => discard(context, &manifest, error).log_error(),
    }
    outcome
}

fn note_success(layout: &Layout, switched: &Switched, occasion: Occasion) -> Result<()> {
    UpdateRecord::note_check(layout, |record| {
        record.error = None;
        if switched.changed {
            record.refused.clear();
        }
        // Only the user's own word undoes a rollback.
        if occasion != Occasion::Automatic {
            record.rejected = None;
        }
    })
}

/// Frees the files of a revision that was not switched to, and remembers it if it failed its trial.
fn discard(context: &Context, manifest: &Manifest, error: &Error) -> Result<()> {
    if trial::is_refusal(error) {
        let searxng = &manifest.searxng;
        let refusal = Refusal { commit: searxng.commit.clone(), date: searxng.date.clone(), error: error.clone() };
        UpdateRecord::note_check(&context.layout, |record| {
            record.refused.retain(|earlier| earlier.commit != refusal.commit);
            record.refused.push(refusal);
            record.are_refusals_past = false;
        })?;
    }
    let wheels = manifest.packages.iter().flat_map(|package| &package.wheels).map(|wheel| wheel.sha256.clone());
    let downloads = wheels.chain([manifest.searxng.archive().digest]).collect();
    activate::prune(context, &StoreLock::take(context)?, &downloads)
}

fn move_back(context: &Context) -> Result<Switched> {
    let layout = &context.layout;
    let installs = || match Receipt::read(layout)?.intact() {
        Some(Receipt { current, previous: Some(previous) }) => Ok((current, previous)),
        _ => {
            let hint = "choose a revision with `searxng-bootstrap update --ref REF`";
            Err(Error::new(Code::NoRollback, "there is no earlier runtime to return to", hint))
        }
    };
    installs()?;
    let change = ChangeLock::take(context, Purpose::Rollback)?;
    let store = StoreLock::take(context)?;
    let (current, previous) = installs()?;
    let usable = |python: &Borrowed| {
        python.still_usable().ok_or_else(|| {
            let message = format!("the earlier runtime needs {}, which is gone or has changed", python.path.display());
            let hint = format!("build it anew with `searxng-bootstrap update --ref {}`", previous.commit);
            Error::new(Code::NoPython, message, hint).with_remedy(Remedy::Update)
        })
    };
    let borrowed = previous.borrowed.as_ref().map(usable).transpose()?;
    let named = borrowed.as_ref().and_then(|python| python.named.as_ref()).map(|path| json!(path));
    // Naming a copy of the built-in pins would keep a later release from using its own.
    let is_built_in = previous.manifest == Manifest::embedded().id();
    let manifest = (!is_built_in).then(|| json!(receipt::manifest_copy(layout, &previous.manifest)));
    let flags = vec![("manifest", manifest), ("python", named)];
    let switched = switch(context, &current, request(RuntimeGoal::Exact { python: borrowed }, flags), &change, store)?;
    UpdateRecord::note_check(layout, |record| {
        record.error = None;
        let is_forward = record.rejected.as_ref() == Some(&previous.commit);
        record.rejected = (!is_forward).then_some(current.commit);
        record.are_refusals_past = true;
        record.lost_engines.clear();
    })?;
    Ok(Switched { rollback: Rollback::of(layout), ..switched })
}

/// Every file is in the store by now, so the plan needs no network.
fn request(runtime: RuntimeGoal, flags: Vec<OptionChange>) -> SetupRequest {
    SetupRequest { goal: Goal::Prepared, wanted: Wanted::switch(runtime), flags, offline: true }
}

fn switch(
    context: &Context,
    before: &Install,
    request: SetupRequest,
    change: &ChangeLock,
    store: StoreLock,
) -> Result<Switched> {
    // A switch that fails has written its manifest too.
    let outcome = setup::run_under(context, request, change, Some(store));
    outcome.and(setup::pins::prune(context))?;
    let Install { runtime, commit, date, .. } = Install::current(&context.layout)?;
    let url = supervisor::report(context)?.map(|report| report.url());
    Ok(Switched { commit, date, changed: runtime != before.runtime, url, rollback: Rollback::of(&context.layout) })
}
