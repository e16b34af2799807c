//! From a goal and the facts to the steps. Pure; once they are applied, the same goal plans to nothing.

use std::rc::Rc;

use super::build::Proof;
use super::facts::{Facts, Installed, Removable, RunningServer, Runtime};
use super::fetch::Fetch;
use super::request::{Goal, RuntimeGoal, SavedOptions, ServerGoal, SetupRequest, Wanted};
use super::step::Step;
use crate::agents::clients;
use crate::runtime::receipt::Install;
use crate::server::service;

pub fn plan(request: &SetupRequest, facts: &Facts) -> Vec<Step> {
    let wanted = &request.wanted;
    let parts = match (request.goal, &facts.runtime) {
        (Goal::Absent { purge }, _) => {
            vec![stop(facts), agents(facts), service(facts), tidy(facts), removal(facts, purge)]
        }
        (_, None) => vec![tidy(facts), remember(wanted, facts), binary(facts), agents(facts), update(wanted)],
        (_, Some(runtime)) if begins_with_newest(request, facts, runtime) => vec![
            tidy(facts),
            vec![Step::BuildNewest],
            settings(runtime),
            remember(wanted, facts),
            binary(facts),
            server(wanted, facts),
            agents(facts),
            check(request, facts, runtime),
        ],
        (_, Some(runtime)) => vec![
            tidy(facts),
            build(wanted, facts, runtime),
            settings(runtime),
            trial(wanted, runtime),
            switch(wanted, facts, runtime),
            binary(facts),
            server(wanted, facts),
            agents(facts),
            update(wanted),
            check(request, facts, runtime),
        ],
    };
    parts.concat()
}

/// Whether the port must be free now, so that a busy one is named before anything is downloaded.
pub fn needs_free_port(request: &SetupRequest, facts: &Facts) -> bool {
    let will_serve = matches!(request.wanted.server, ServerGoal::Running | ServerGoal::Foreground);
    will_serve && facts.runtime.is_some() && facts.server.is_down() && !replaces_script(facts)
}

/// With no install to protect, building the pinned revision first would be wasted work.
fn begins_with_newest(request: &SetupRequest, facts: &Facts, runtime: &Runtime) -> bool {
    let is_empty = runtime.is_first && facts.server.is_down() && facts.salvages.is_empty() && !replaces_script(facts);
    is_empty && request.wanted.update && !request.has_tried_newest
}

fn tidy(facts: &Facts) -> Vec<Step> {
    let mut steps = Vec::new();
    steps.extend(remove("what an interrupted run left", &facts.leftovers));
    steps.extend(remove("a damaged run record", &facts.damaged_run_record));
    steps.extend(facts.salvages.iter().cloned().map(Step::Salvage));
    steps
}

fn build(wanted: &Wanted, facts: &Facts, runtime: &Rc<Runtime>) -> Vec<Step> {
    let mut steps = Vec::from_iter(remove("corrupt downloads", &runtime.downloads.corrupt));
    for fetch in Fetch::grouped(&runtime.downloads.missing) {
        steps.push(Step::Fetch { fetch, runtime: runtime.clone() });
    }
    let path = runtime.path.clone();
    if !runtime.is_present {
        let python = runtime.install().borrowed.as_ref().map(|python| python.path.clone());
        let proof = if is_first_start(wanted, facts, runtime) { Proof::FirstStart } else { Proof::InStaging };
        steps.push(Step::Build { path, python, proof, runtime: runtime.clone() });
    } else if runtime.needs_build() {
        steps.push(Step::Mend { path, damage: runtime.damage.clone(), runtime: runtime.clone() });
    } else {
        let paths = runtime.damage.iter().map(|added| path.join(&added.path)).collect();
        steps.extend(remove("what was added to the runtime", &Removable { paths, bytes: 0 }));
    }
    steps
}

fn settings(runtime: &Runtime) -> Vec<Step> {
    let mut steps = Vec::new();
    if runtime.has_interrupted_edit {
        steps.push(Step::UndoEdit);
    }
    if !runtime.has_settings {
        steps.push(Step::WriteSettings { path: runtime.settings.clone() });
    }
    steps
}

/// With no earlier install to protect, SearXNG is started only once: for real.
fn is_first_start(wanted: &Wanted, facts: &Facts, runtime: &Runtime) -> bool {
    runtime.is_first && wanted.server == ServerGoal::Running && facts.server.is_down() && !replaces_script(facts)
}

fn replaces_script(facts: &Facts) -> bool {
    facts.service.as_ref().is_some_and(|service| service.replaces_script)
}

fn trial(wanted: &Wanted, runtime: &Rc<Runtime>) -> Vec<Step> {
    let Some(RuntimeGoal::Update { is_automatic, .. }) = wanted.runtime else { return Vec::new() };
    only_if(runtime.replaced().is_some(), Step::TrySearch { runtime: runtime.clone(), is_automatic })
}

/// Saves the options and the receipt. What works now is not given up before its successor has loaded.
fn switch(wanted: &Wanted, facts: &Facts, runtime: &Rc<Runtime>) -> Vec<Step> {
    let remember = remember(wanted, facts);
    let activate = activate(wanted, facts, runtime);
    let parts = match reload(wanted, facts, runtime) {
        // The supervisor finishes a reload even if this process is ended, so all is written down before it.
        Some(reload) if runtime.replaced().is_some() => [remember, activate, vec![reload]],
        Some(reload) => [vec![reload], remember, activate],
        None => [load(wanted, facts, runtime), remember, activate],
    };
    parts.concat()
}

fn load(wanted: &Wanted, facts: &Facts, runtime: &Rc<Runtime>) -> Vec<Step> {
    let saves_settings = wanted.saved != SavedOptions::None && facts.unsaved.iter().any(|(key, _)| *key == "settings");
    let replaces_settings = saves_settings && runtime.receipt.is_some();
    let replaces_something = must_restart(wanted, facts) || runtime.replaced().is_some() || replaces_settings;
    let has_had_trial = !trial(wanted, runtime).is_empty();
    let step = Step::Try { settings: runtime.settings.clone(), runtime: runtime.clone() };
    only_if(replaces_something && !has_had_trial, step)
}

fn reload(wanted: &Wanted, facts: &Facts, runtime: &Runtime) -> Option<Step> {
    let RunningServer::Up { is_current, successor: Some(launch), .. } = &facts.server else { return None };
    let files_change = !runtime.is_present || !runtime.damage.is_empty() || runtime.has_interrupted_edit;
    let is_outdated = !is_current || files_change;
    (is_outdated && !must_restart(wanted, facts)).then(|| Step::Reload { launch: launch.clone() })
}

fn remember(wanted: &Wanted, facts: &Facts) -> Vec<Step> {
    let has_news = wanted.saved != SavedOptions::None && !facts.unsaved.is_empty();
    let keys = facts.unsaved.iter().map(|(key, _)| *key).collect();
    only_if(has_news, Step::Remember { keys, changes: facts.unsaved.clone() })
}

fn activate(wanted: &Wanted, facts: &Facts, runtime: &Rc<Runtime>) -> Vec<Step> {
    let is_recorded = runtime.receipt.as_ref() == Some(&runtime.wanted_receipt) && runtime.has_manifest_copy;
    let switches_server = runtime.replaced().is_some() && reload(wanted, facts, runtime).is_some();
    let awaits_server = switches_server || is_first_start(wanted, facts, runtime);
    let Install { commit, date, .. } = runtime.install().clone();
    only_if(!is_recorded, Step::Activate { commit, date, awaits_server, runtime: runtime.clone() })
}

fn binary(facts: &Facts) -> Vec<Step> {
    let copy = facts.stale_binary.clone().map(|path| Step::CopyBinary { path });
    let link = facts.missing_link.clone().map(|path| Step::LinkCommand { path });
    copy.into_iter().chain(link).collect()
}

fn server(wanted: &Wanted, facts: &Facts) -> Vec<Step> {
    let stop = only_if(must_restart(wanted, facts), Step::Stop);
    let start = only_if(must_start(wanted, facts), Step::Start);
    [stop, service(facts), start].concat()
}

/// A reload replaces only Python: not the supervisor, nor what keeps that running.
fn must_restart(wanted: &Wanted, facts: &Facts) -> bool {
    let needs_new_supervisor = match facts.server {
        RunningServer::Down => false,
        RunningServer::Up { .. } => !service(facts).is_empty(),
        RunningServer::Unfit => true,
    };
    wanted.server == ServerGoal::Running && needs_new_supervisor
}

/// A start also pins a server that would have ended with its clients.
fn must_start(wanted: &Wanted, facts: &Facts) -> bool {
    let is_pinned = matches!(facts.server, RunningServer::Up { is_pinned: true, .. });
    wanted.server == ServerGoal::Running && (!is_pinned || must_restart(wanted, facts))
}

fn stop(facts: &Facts) -> Vec<Step> {
    only_if(!facts.server.is_down(), Step::Stop)
}

fn service(facts: &Facts) -> Vec<Step> {
    facts.service.iter().flat_map(service::plan).map(Step::Service).collect()
}

fn agents(facts: &Facts) -> Vec<Step> {
    let dsh = facts.dsh.iter().flat_map(|dsh| dsh.steps.clone()).map(Step::Dsh);
    let clients = clients::plan(&facts.clients).into_iter().map(Step::Client);
    dsh.chain(clients).collect()
}

fn update(wanted: &Wanted) -> Vec<Step> {
    only_if(wanted.update, Step::Update)
}

fn check(request: &SetupRequest, facts: &Facts, runtime: &Runtime) -> Vec<Step> {
    let is_new_use = !runtime.has_settings || must_start(&request.wanted, facts) || request.has_new_proxy;
    only_if(request.wanted.check && facts.is_unchecked && is_new_use, Step::Check)
}

/// The profile's files, then what no other profile needs, then the locks.
fn removal(facts: &Facts, purge: bool) -> Vec<Step> {
    let Some(installed) = &facts.installed else { return Vec::new() };
    let mut steps = Vec::from_iter(remove("the profile's generated files", &installed.generated));
    if let Some(unshared) = &installed.unshared {
        steps.extend(unshared.runtimes.iter().cloned().map(|(runtime, bytes)| Step::Evict { runtime, bytes }));
        steps.extend(remove("downloads", &unshared.downloads));
    }
    steps.extend(remove("the link on your PATH", &installed.links));
    steps.extend(remove("the copy of this program", &installed.binary));
    if purge {
        steps.extend(purge_of(installed, !steps.is_empty()));
    }
    // Running any step creates the lock files, so they are listed even if they do not exist yet.
    if !steps.is_empty() || installed.has_locks {
        steps.extend(remove("the locks", &installed.locks));
    }
    steps
}

fn purge_of(installed: &Installed, removes_more: bool) -> Option<Step> {
    let mut files = installed.users_own.clone();
    // This very clean makes backups, as it disconnects agents and removes the service.
    if removes_more || installed.has_dsh {
        files.paths.extend(installed.future_backups.clone());
    }
    remove("settings, options and credentials", &files)
}

fn remove(what: &'static str, files: &Removable) -> Option<Step> {
    (!files.paths.is_empty()).then(|| Step::Remove { what, paths: files.paths.clone(), bytes: files.bytes })
}

fn only_if(is_needed: bool, step: Step) -> Vec<Step> {
    if is_needed { vec![step] } else { Vec::new() }
}
