//! Moves an install to another revision, or back to the one before.

use serde::Serialize;
use serde_json::json;

use super::pin::{Pinned, Pinner};
use super::revision::WantedRevision;
use crate::config::{Config, OptionChange};
use crate::error::{Code, Error, LogError, Remedy, Result};
use crate::home::lock::{ChangeLock, Purpose, StoreLock};
use crate::home::{Context, Layout};
use crate::instance::{Instance, InstanceKind};
use crate::runtime::manifest::Manifest;
use crate::runtime::python::Borrowed;
use crate::runtime::receipt::{self, Install, Receipt};
use crate::runtime::updates::{RefusedRevision, Rollback, UpdateRecord};
use crate::server::supervisor;
use crate::setup::build::Proof;
use crate::setup::converge::run_under;
use crate::setup::request::{Goal, RuntimeGoal, SetupRequest, Wanted};
use crate::setup::{activate, check, pins, resolve, vetting};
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
pub enum Occasion {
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
pub fn refusal_behind(layout: &Layout, error: &Error) -> Option<RefusedRevision> {
    UpdateRecord::read(layout).ok()?.refused.pop().filter(|refusal| refusal.error == *error)
}

/// Other engines work on another revision. A server that is stopped has them tested at its next use.
pub fn test_engines_again(context: &Context, switched: &Switched) {
    let Ok(config) = Config::load(context) else { return };
    let instance = Instance::new(context, &config);
    let serves_another = switched.changed && switched.url.is_some() && instance.kind == InstanceKind::Managed;
    if serves_another && check::chooses_by_test(instance) {
        check::check_search(instance);
    }
}

pub fn move_to(context: &Context, revision: &str, occasion: Occasion) -> Result<Switched> {
    let layout = &context.layout;
    Install::current(layout)?;
    let change = ChangeLock::take(context, Purpose::Update)?;
    let store = StoreLock::take(context)?;
    let before = Install::current(layout)?;
    let config = Config::load(context)?;
    let is_automatic = occasion == Occasion::Automatic;
    let wanted = WantedRevision::new(context, &config, revision, occasion == Occasion::Install)?;
    let mut pinned = pin(layout, Pinner::new(context, &config, &store, Some(&before), wanted)?, is_automatic)?;
    let manifest = pinned.manifest.clone();
    let path = receipt::manifest_copy(layout, &manifest.id());
    disk::replace(&path, &manifest.to_json())?;

    let mut flags = Vec::new();
    if !Manifest::in_force(config.manifest.as_deref()).is_ok_and(|named| named.id() == manifest.id()) {
        flags.push(manifest_option(layout, &manifest.id()));
    }
    if !is_automatic && let Some((key, repository)) = resolve::named_repository(context, &config) {
        flags.push((key, Some(repository)));
    }
    let published = pinned.publish(context, Proof::InStaging);
    let request = request(RuntimeGoal::Update { python: pinned.borrowed, is_automatic }, flags);
    // The closure owns the store lock, so that is free afterwards either way.
    let outcome = published.and_then(|()| switch(context, &before, request, &change, store));
    match &outcome {
        Ok(switched) => note_success(layout, switched, occasion).log_error(),
        Err(error) => discard(context, &manifest, error).log_error(),
    }
    outcome
}

/// No automatic update returns to a revision that failed its trial, or that a rollback has left.
fn pin(layout: &Layout, mut pinner: Pinner, is_automatic: bool) -> Result<Pinned> {
    let commit = pinner.commit()?;
    let record = if is_automatic { UpdateRecord::read(layout)? } else { UpdateRecord::default() };
    if let Some(refusal) = record.refused.into_iter().find(|refusal| refusal.commit == commit) {
        return Err(refusal.error);
    }
    if record.rejected.as_deref() == Some(commit) { Ok(pinner.unchanged()) } else { pinner.pin() }
}

/// Naming a copy of the built-in pins would keep a later release from using its own.
fn manifest_option(layout: &Layout, id: &str) -> OptionChange {
    ("manifest", (id != Manifest::embedded().id()).then(|| json!(receipt::manifest_copy(layout, id))))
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
pub fn discard(context: &Context, manifest: &Manifest, error: &Error) -> Result<()> {
    if vetting::is_refusal(error) {
        let searxng = &manifest.searxng;
        let refusal =
            RefusedRevision { commit: searxng.commit.clone(), date: searxng.date.clone(), error: error.clone() };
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
    let flags = vec![manifest_option(layout, &previous.manifest), ("python", named)];
    let switched = switch(context, &current, request(RuntimeGoal::Exact { python: borrowed }, flags), &change, store)?;
    UpdateRecord::note_check(layout, |record| {
        record.error = None;
        let is_forward = record.rejected.as_ref() == Some(&previous.commit);
        record.rejected = (!is_forward).then_some(current.commit);
        record.are_refusals_past = true;
    })?;
    Ok(Switched { rollback: Rollback::of(layout), ..switched })
}

/// Every file is in the store by now, so the plan needs no network.
fn request(runtime: RuntimeGoal, flags: Vec<OptionChange>) -> SetupRequest {
    SetupRequest { flags, offline: true, ..SetupRequest::new(Goal::Prepared, Wanted::switch(runtime)) }
}

fn switch(
    context: &Context,
    before: &Install,
    request: SetupRequest,
    change: &ChangeLock,
    store: StoreLock,
) -> Result<Switched> {
    // A switch that fails has written its manifest too.
    let outcome = run_under(context, request, change, Some(store));
    outcome.and(pins::prune(context))?;
    let Install { runtime, commit, date, .. } = Install::current(&context.layout)?;
    let url = supervisor::report(context)?.map(|report| report.url());
    Ok(Switched { commit, date, changed: runtime != before.runtime, url, rollback: Rollback::of(&context.layout) })
}
