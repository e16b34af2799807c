//! `--latest` on an empty home.

use std::fs;

use serde_json::{Value, json};

use super::forge::{Forge, add_newer_wheels, commit};
use super::{entries, pins};
use crate::provider::instance::{assert_mentions, dead};
use crate::support::namespace::{self, EngineHosts};
use crate::support::*;

fn count(run: &Run, step: &str) -> usize {
    run.ok();
    run.lines().iter().filter(|line| line["step"] == step).count()
}

#[test]
#[ignore = "builds a runtime, and needs micromamba"]
fn the_newest_revision_is_built_and_started_once_and_its_wheels_do_not_wait_for_python() {
    let (_engine, settings) = engine_and_settings();
    let mut sandbox = Sandbox::configured(&settings);
    let forge = Forge::of(&mut sandbox);
    forge.publish("renamed");
    let folder = fixtures::private_mirror();
    let mut manifest: Value = serde_json::from_slice(&fs::read(folder.join("manifest.json")).unwrap()).unwrap();
    let python = fs::read(super::file_starting("cpython-", &folder)).unwrap();
    let downloads = sandbox.home.join("downloads");
    let upstream = Mock::new(move |_| {
        wait_until("wheels are kept", || entries(&downloads).len() > 10);
        Reply::new(200, python.clone())
    });
    // A mirror that the user names is waited for. One of the manifest's would soon give way to the machine's Python.
    manifest["python"]["mirrors"] = json!([]);
    sandbox.set_env("UV_PYTHON_INSTALL_MIRROR", &upstream.url);
    sandbox.set_env("SEARXNG_BOOTSTRAP_STALL_SECONDS", "120");
    sandbox::write(&sandbox.path("pins.json"), &manifest.to_string());
    sandbox.run(&["config", "set", "manifest", text(&sandbox.path("pins.json"))]).ok();
    sandbox.run(&["config", "unset", "source"]).ok();
    assert_eq!(sandbox.plan(&["--latest"])[0], "update");

    let run = sandbox.run(&["--latest"]);
    assert_eq!(["build", "start", "trySearch", "reload"].map(|step| count(&run, step)), [1, 1, 0, 0], "{run:#?}");
    assert_searches(&run.url());
    assert!(commit(&sandbox) != pins()["searxng"]["commit"] && sandbox.runtime().join("python").exists());
    assert_eq!((entries(&sandbox.home.join("runtimes")).len(), forge.server.requests().len()), (1, 1));
    assert_eq!(sandbox.plan(&["--repair"]), [""; 0]);
}

#[test]
#[ignore = "builds a runtime"]
fn a_private_python_that_fails_before_the_revision_arrives_gives_way_to_the_machines() {
    let (_engine, settings) = engine_and_settings();
    let mut sandbox = Sandbox::configured(&settings);
    let forge = Forge::of(&mut sandbox);
    forge.publish("renamed");
    let forge_url = forge.server.url.clone();
    let slow_forge = Mock::new(move |request| {
        std::thread::sleep(std::time::Duration::from_secs(2));
        Reply::new(302, "").header("Location", &format!("{forge_url}{}", request.path()))
    });
    sandbox.set_env("SEARXNG_REPO", &slow_forge.url);
    let without_python = Mock::folder(fixtures::mirror());

    let run = sandbox.run(&["--latest", "--from", &without_python.url]);
    assert_searches(&run.url());
    assert!(run.stdout.contains("Python instead") && commit(&sandbox) != pins()["searxng"]["commit"], "{run:#?}");
}

#[test]
#[ignore = "builds five runtimes"]
fn a_newest_revision_that_cannot_search_gives_way_to_the_pinned_one() {
    let (_engine, settings) = engine_and_settings();
    for (kind, cause) in [("late", "cannot search"), ("raising", "fails on it: mock")] {
        let mut sandbox = Sandbox::configured(&settings);
        let forge = Forge::of(&mut sandbox);
        forge.publish(kind);
        let run = sandbox.run(&["--latest"]);
        assert_searches(&run.url());
        assert_mentions(&run.stdout, &["Staying on SearXNG", cause]);
        let status = sandbox.status();
        assert_eq!((&status["revision"]["commit"], &status["rollback"]), (&pins()["searxng"]["commit"], &Value::Null));
        assert!(status["refusedUpdate"].is_object() && sandbox.plan(&["--repair"]).is_empty(), "{status}");
        assert_eq!(entries(&sandbox.home.join("runtimes")).len(), 1);
    }
}

#[test]
#[ignore = "needs unshare, ip and openssl"]
fn with_the_repository_blocked_the_advice_is_a_way_past_that() {
    let mut sandbox = crate::roster::first_run::fresh();
    if !namespace::is_isolated() {
        return;
    }
    let _hosts = EngineHosts::start(&mut sandbox, &json!({"bing": "junk", "*": "blocked"}));
    let (_held, blocked) = dead();
    sandbox.set_env("SEARXNG_REPO", blocked);
    let install = sandbox.run(&["--latest"]);
    assert_eq!((count(&install, "start"), commit(&sandbox)), (1, pins()["searxng"]["commit"].take()));
    let for_people = |command: &str| Run::of(&mut sandbox.command(&[command]));
    for run in
        [install, sandbox.run(&["search", "tea"]), for_people("status"), for_people("doctor"), for_people("update")]
    {
        let said = format!("{}{}", run.stdout, run.stderr);
        assert_mentions(&said, &["proxy set", "SEARXNG_REPO", "bundle"]);
        assert!(!said.contains(" update`") && !said.contains(r#""remedy":"update""#), "{said}");
    }
}

#[test]
#[ignore = "needs unshare, ip and openssl"]
fn novembers_revision_starts_with_first_run_settings_and_keeps_wikipedia() {
    let mut sandbox = Sandbox::configured("");
    fs::remove_file(sandbox.profile("settings.yml")).unwrap();
    let forge = Forge::of(&mut sandbox);
    add_newer_wheels(&mut sandbox);
    forge.publish("curl");
    if !namespace::is_isolated() {
        return;
    }
    let _hosts = EngineHosts::start(&mut sandbox, &json!({"bing": "good", "yahoo": "good", "*": "blocked"}));
    let run = sandbox.run(&["--latest"]);
    assert_eq!(["build", "start", "check"].map(|step| count(&run, step)), [1; 3], "{run:#?}");
    assert!(run.stdout.contains("Search works") && !run.stdout.contains("engines_lost"), "{run:#?}");
    assert!(sandbox.runtime().join("site/curl_cffi").exists());
    let loaded: Value = serde_json::from_str(&get(&format!("{}/config", run.url()), &[]).1).unwrap();
    for name in ["wikipedia", "wikidata", "openstreetmap"] {
        assert!(loaded["engines"].as_array().unwrap().iter().any(|engine| engine["name"] == name), "{name}");
    }
}
