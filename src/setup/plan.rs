//! From a goal and the facts to the steps. Pure; once they are applied, the same goal plans to nothing.

use super::facts::{Facts, Runtime, Server};
use super::step::Fetch;
use super::{Goal, Request, Scope, Step};
use crate::store::Damage;
use crate::{dsh, service};

pub fn plan(request: &Request, facts: &Facts) -> Vec<Step> {
    let service_steps: Vec<_> = facts.service.iter().flat_map(service::plan).map(Step::Service).collect();
    let dsh_steps = facts.dsh.iter().flat_map(dsh::plan).map(Step::Dsh);
    let is_running = facts.server != Server::Down;
    let mut steps = Vec::new();
    if matches!(request.goal, Goal::Absent { .. }) {
        steps.extend(is_running.then_some(Step::Stop));
        steps.extend(dsh_steps.chain(service_steps).chain(facts.litter.iter().cloned()));
        return steps;
    }

    let remember = (request.scope != Scope::Runtime && !facts.unsaved.is_empty()).then(|| Step::Remember {
        keys: facts.unsaved.iter().map(|(key, _)| *key).collect(),
        changes: facts.unsaved.clone(),
    });
    let copy_binary = facts.stale_binary.clone().map(|path| Step::CopyBinary { path });
    steps.extend(facts.litter.iter().cloned());
    let Some(runtime) = &facts.runtime else {
        steps.extend(remember.into_iter().chain(copy_binary).chain(dsh_steps));
        return steps;
    };

    let repairs = runtime_steps(runtime);
    let has_changed = !runtime.damage.is_empty() || !runtime.is_present || runtime.has_interrupted_edit;
    steps.extend(repairs);

    let owns_server = request.scope == Scope::Everything;
    let restart = owns_server && is_running && (facts.server == Server::Unfit || !service_steps.is_empty());
    let is_outdated = matches!(facts.server, Server::Up { current, .. } if !current || has_changed);
    let reload = is_outdated && !restart && request.scope != Scope::Runtime;
    // A reload is its own trial. Otherwise nothing that works is given up before the new is seen to.
    if reload {
        steps.push(Step::Reload);
    } else if restart || runtime.replaces_another() {
        steps.push(Step::Try { settings: runtime.settings.clone() });
    }
    steps.extend(remember);
    if runtime.receipt.as_ref() != Some(&runtime.wanted_receipt) || !runtime.has_manifest_copy {
        let install = &runtime.wanted_receipt.current;
        steps.push(Step::Activate { commit: install.commit.clone(), date: install.date.clone() });
    }
    steps.extend(copy_binary);
    steps.extend(restart.then_some(Step::Stop));
    steps.extend(service_steps);
    steps.extend(
        (owns_server && (restart || !matches!(facts.server, Server::Up { pinned: true, .. }))).then_some(Step::Start),
    );
    steps.extend(dsh_steps);
    steps
}

fn runtime_steps(runtime: &Runtime) -> Vec<Step> {
    let path = runtime.path.clone();
    let mut steps: Vec<_> = runtime.discard.iter().cloned().collect();
    steps.extend(Fetch::grouped(&runtime.to_fetch).into_iter().map(Step::Fetch));
    if !runtime.is_present {
        let python = runtime.wanted_receipt.current.borrowed.as_ref().map(|python| python.path.clone());
        steps.push(Step::Build { path, python });
    } else if !runtime.damage.iter().all(Damage::is_addition) {
        steps.push(Step::Mend { path, damage: runtime.damage.clone() });
    } else if !runtime.damage.is_empty() {
        let paths = runtime.damage.iter().map(|added| path.join(&added.path)).collect();
        steps.push(Step::Remove { what: "what was added to the runtime", paths, bytes: 0 });
    }
    steps.extend(runtime.has_interrupted_edit.then_some(Step::UndoEdit));
    steps.extend((!runtime.has_settings).then(|| Step::WriteSettings { path: runtime.settings.clone() }));
    steps
}
