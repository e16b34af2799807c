//! `plan` as a table: a settled machine, one thing changed, and the steps that follow.

use std::rc::Rc;

use super::facts::{Facts, Installed, Removable, RunningServer, Runtime};
use super::plan::plan;
use super::request::RuntimeGoal;
use super::{Goal, SetupRequest, Wanted};
use crate::runtime::download::Origin;
use crate::runtime::manifest::{Manifest, Recipe, Target};
use crate::runtime::receipt::{Install, Receipt};
use crate::runtime::store::{Damage, Problem};
use crate::server::supervisor::Launch;

type Change = fn(&mut Facts, &mut Runtime);

fn steps(goal: Goal, wanted: Wanted, change: Change) -> String {
    let manifest = Manifest::embedded();
    let recipe = Recipe::private(&manifest, Target::host().unwrap()).unwrap();
    let receipt = Receipt::after(None, Install::new(&manifest, &recipe, None));
    let mut runtime = Runtime {
        recipe,
        path: "runtime".into(),
        is_present: true,
        damage: Vec::new(),
        downloads: Default::default(),
        receipt: Some(receipt.clone()),
        is_first: false,
        wanted_receipt: receipt,
        has_manifest_copy: true,
        settings: "settings.yml".into(),
        has_settings: true,
        has_interrupted_edit: false,
    };
    let mut facts = Facts { server: up(&runtime, true, true), ..Facts::default() };
    change(&mut facts, &mut runtime);
    facts.runtime = (!goal.is_absent()).then(|| Rc::new(runtime));
    let steps = plan(&SetupRequest::new(goal, wanted), &facts);
    let names = steps.iter().map(|step| step.to_json()["step"].as_str().unwrap().to_owned());
    names.collect::<Vec<_>>().join(" ")
}

fn up(runtime: &Runtime, is_current: bool, is_pinned: bool) -> RunningServer {
    let install = runtime.install().clone();
    let launch =
        Launch { install, settings: "settings.yml".into(), bind: [127, 0, 0, 1].into(), port: None, idle_seconds: 0 };
    RunningServer::Up { is_current, is_pinned, successor: Some(launch.into()) }
}

fn empty(facts: &mut Facts, runtime: &mut Runtime) {
    facts.server = RunningServer::Down;
    facts.unsaved = vec![("port", Some(0.into()))];
    facts.is_unchecked = true;
    runtime.is_present = false;
    runtime.receipt = None;
    runtime.is_first = true;
    runtime.has_settings = false;
    runtime.downloads.missing = runtime.recipe.wheels.iter().map(|wheel| (wheel.clone(), Origin::Index)).collect();
}

fn on_another_runtime(facts: &mut Facts, runtime: &mut Runtime) {
    facts.server = up(runtime, false, true);
    runtime.receipt.as_mut().unwrap().current.runtime = "another".into();
}

fn stopped_on_another(facts: &mut Facts, runtime: &mut Runtime) {
    on_another_runtime(facts, runtime);
    facts.server = RunningServer::Down;
}

fn damage(runtime: &mut Runtime, problem: Problem) {
    runtime.damage.push(Damage { path: "file".into(), problem });
}

#[test]
fn each_fact_brings_only_its_own_steps() {
    let table: [(Change, &str); 13] = [
        (|_, _| {}, ""),
        (empty, "fetch build writeSettings remember activate start check"),
        (|facts, _| facts.server = RunningServer::Down, "start"),
        (|facts, runtime| facts.server = up(runtime, true, false), "start"),
        (|facts, runtime| facts.server = up(runtime, false, true), "reload"),
        (|facts, _| facts.server = RunningServer::Unfit, "try stop start"),
        (|facts, _| facts.unsaved = vec![("port", None)], "remember"),
        (|facts, _| facts.stale_binary = Some("bin".into()), "copyBinary"),
        (|_, runtime| damage(runtime, Problem::Missing), "mend reload"),
        (|_, runtime| damage(runtime, Problem::Added), "remove reload"),
        (|_, runtime| runtime.has_interrupted_edit = true, "undoEdit reload"),
        (|_, runtime| runtime.has_manifest_copy = false, "activate"),
        (on_another_runtime, "activate reload"),
    ];
    for (change, expected) in table {
        assert_eq!(steps(Goal::Repaired, Wanted::everything(Goal::Repaired), change), expected);
    }
}

#[test]
fn only_the_wanted_parts_get_steps() {
    let latest = Wanted { update: true, ..Wanted::everything(Goal::Prepared) };
    let table: [(Wanted, Change, &str); 7] = [
        (Wanted::runtime_only(), empty, "fetch build writeSettings activate"),
        (Wanted::foreground(Goal::Prepared), empty, "fetch build writeSettings remember activate"),
        (latest, empty, "update writeSettings remember start check"),
        (Wanted::runtime_only(), stopped_on_another, "try activate"),
        (Wanted::switch(RuntimeGoal::Exact { python: None }), on_another_runtime, "activate reload"),
        (Wanted::switch(RuntimeGoal::Exact { python: None }), stopped_on_another, "try activate"),
        (
            Wanted::switch(RuntimeGoal::Update { python: None, is_automatic: false }),
            on_another_runtime,
            "trySearch activate reload",
        ),
    ];
    for (wanted, change, expected) in table {
        assert_eq!(steps(Goal::Prepared, wanted, change), expected);
    }
}

#[test]
fn cleaning_stops_the_server_before_anything_is_removed() {
    let has_logs: Change = |facts, _| {
        let generated = Removable { paths: vec!["logs".into()], bytes: 0 };
        facts.installed = Some(Installed { generated, ..Installed::default() });
    };
    let table: [(Change, &str); 3] = [
        (has_logs, "stop remove"),
        (|facts, _| facts.server = RunningServer::Unfit, "stop"),
        (|facts, _| facts.server = RunningServer::Down, ""),
    ];
    let goal = Goal::Absent { purge: false };
    for (change, expected) in table {
        assert_eq!(steps(goal, Wanted::everything(goal), change), expected);
    }
}
