use std::fs;

use super::entries;
use super::forge::Forge;
use super::repository::{checkout, follow, git, serves_the_good_revision};
use crate::provider::instance::assert_mentions;
use crate::support::*;

#[test]
#[ignore = "needs git and micromamba"]
fn a_revision_that_cannot_start_leaves_the_old_one_serving() {
    let (_engine, settings) = engine_and_settings();
    let (mut sandbox, url) = Sandbox::installed(&settings);
    follow(&mut sandbox);
    let server = || {
        let mut status = steady(sandbox.status());
        status.as_object_mut().unwrap().remove("refusedUpdate");
        status
    };
    let before = server();
    let options = fs::read(sandbox.profile("config.yml")).unwrap();
    let refusals = [
        ("broken", "start_failed", "this revision cannot start"),
        ("picky", "start_failed", "dislikes the settings"),
        ("redirecting", "invalid_manifest", "--index-url"),
        ("no-such-branch", "download_failed", "no-such-branch"),
    ];
    for (branch, code, cause) in refusals {
        let error = sandbox.run(&["update", "--ref", branch]).fails(code);
        assert!(error.contains(cause) && !error.contains("Traceback"), "{error}");
        assert_eq!(server(), before);
        assert_searches(&url);
    }
    assert_eq!(fs::read(sandbox.profile("config.yml")).unwrap(), options);
    assert!(sandbox.plan(&["--repair"]).is_empty());
    sandbox.run(&["rollback"]).fails("no_rollback");
    assert_eq!(entries(&sandbox.home.join("runtimes")).len(), 1);
}

#[test]
#[ignore = "needs git and micromamba"]
fn a_good_revision_from_a_forge_serves_and_so_does_the_rollback() {
    let (_engine, settings) = engine_and_settings();
    let (mut sandbox, url) = Sandbox::installed(&settings);
    let archive = git(&checkout(), &["archive", "--format=tar.gz", "--prefix=searxng-HEAD/", "HEAD"]);
    let forge = Mock::new(move |_| Reply::new(200, archive.clone()));
    follow(&mut sandbox);
    sandbox.set_env("SEARXNG_REPO", format!("{}/searxng/searxng.git", forge.url));
    let pinned = sandbox.status()["revision"].clone();
    assert!(Run::of(&mut sandbox.command(&["status"])).stdout.contains("searxng-bootstrap update") == pinned["stale"]);

    let update = sandbox.run(&["update"]);
    assert_eq!(update.ok()["commit"], str::from_utf8(&git(&checkout(), &["rev-parse", "HEAD"])).unwrap().trim());
    assert!(update.stdout.contains("trusted on first use"));
    assert_eq!(forge.requests()[0].path(), "/searxng/searxng/archive/HEAD.tar.gz");
    assert!(serves_the_good_revision(&url) && sandbox.plan(&[]).is_empty());
    assert_eq!(sandbox.run(&["update"]).ok()["changed"], false);

    drop(forge);
    sandbox.use_as_index(&sandbox.path("nothing"));
    fs::remove_file(sandbox.runtime().join("searxng/searx/webapp.py")).unwrap();
    sandbox.run(&["--repair", "--offline"]).ok();
    assert!(serves_the_good_revision(&url));
    assert!(sandbox.run(&["bundle", "out", "--offline"]).ok()["manifest"].is_string());

    assert_eq!(sandbox.run(&["rollback"]).ok()["commit"], pinned["commit"]);
    assert!(!serves_the_good_revision(&url) && sandbox.plan(&[]).is_empty());
    assert_eq!(entries(&sandbox.home.join("runtimes")).len(), 2);
}

#[test]
#[ignore = "needs git and micromamba"]
fn the_bare_command_works_after_an_update_and_a_clean() {
    let (_engine, settings) = engine_and_settings();
    let mut sandbox = Sandbox::prepared(&settings);
    follow(&mut sandbox);
    sandbox.run(&["update"]).ok();
    assert_eq!(sandbox.status()["state"], "stopped");
    sandbox.run(&["--clean"]).ok();
    assert!(serves_the_good_revision(&sandbox.run(&[]).url()));
}

#[test]
#[ignore = "needs git and micromamba"]
fn an_update_is_fetched_again_if_it_can_be_had_and_else_gives_way() {
    let (_engine, settings) = engine_and_settings();
    let mut sandbox = Sandbox::prepared(&settings);
    let built_in = sandbox.status()["revision"]["commit"].clone();
    let archive = git(&checkout(), &["archive", "--format=tar.gz", "--prefix=searxng-HEAD/", "HEAD"]);
    let is_up = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(true));
    let serves = is_up.clone();
    let forge = Mock::new(move |_| match serves.load(std::sync::atomic::Ordering::SeqCst) {
        true => Reply::new(200, archive.clone()),
        false => Reply::new(404, ""),
    });
    follow(&mut sandbox);
    sandbox.set_env("SEARXNG_REPO", format!("{}/searxng/searxng.git", forge.url));
    let updated = sandbox.run(&["update"]).ok()["commit"].clone();
    for (can_be_had, commit) in [(true, updated), (false, built_in)] {
        is_up.store(can_be_had, std::sync::atomic::Ordering::SeqCst);
        sandbox.run(&["--prepare-only", "--clean"]).ok();
        let run = sandbox.run(&["--prepare-only"]);
        run.ok();
        assert_eq!(run.stdout.contains("Using the built-in revision"), !can_be_had, "{run:#?}");
        assert_eq!(sandbox.status()["revision"]["commit"], commit);
    }
    sandbox.run(&["search", "q"]).ok();
}

#[test]
fn the_manifest_of_an_update_moves_with_the_home_and_gives_way_to_newer_pins_or_when_damaged() {
    let mut sandbox = Sandbox::prepared(&mock_settings(&[]));
    // What `update` leaves: a copy in the profile that the option names. This one builds the same runtime.
    let update_to = |sandbox: &Sandbox, date: &str| {
        let mut pins = super::pins();
        pins["searxng"]["date"] = date.into();
        sandbox::write(&sandbox.path("pins.json"), &pins.to_string());
        sandbox.run(&["--prepare-only", "--manifest", "pins.json"]).ok();
        let is_it = |copy: &std::path::PathBuf| fs::read_to_string(copy).unwrap().contains(date);
        let copy = entries(&sandbox.profile("manifests")).into_iter().find(is_it).unwrap();
        sandbox.run(&["config", "set", "manifest", text(&copy)]).ok();
        copy
    };
    let date_after_a_run = |sandbox: &Sandbox| {
        sandbox.run(&[]).ok();
        let receipt: serde_json::Value =
            serde_json::from_slice(&fs::read(sandbox.profile("receipt.json")).unwrap()).unwrap();
        receipt["current"]["date"].clone()
    };
    let built_in = &super::pins()["searxng"]["date"];
    update_to(&sandbox, "2026-01-01");
    update_to(&sandbox, "2026-01-02");
    update_to(&sandbox, "2026-01-03");
    fs::rename(&sandbox.home, sandbox.path("moved")).unwrap();
    sandbox.home = sandbox.path("moved");
    assert_eq!(date_after_a_run(&sandbox), "2026-01-03", "an old revision that is chosen now is meant");
    assert!(entries(&sandbox.profile("manifests")).len() <= 2);

    let copy = fs::File::open(update_to(&sandbox, "2026-01-04")).unwrap();
    let january_5 = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_767_571_200);
    copy.set_modified(january_5).unwrap();
    assert_eq!(&date_after_a_run(&sandbox), built_in);

    fs::write(update_to(&sandbox, "2026-01-06"), [0; 9]).unwrap();
    sandbox.run(&["--clean", "--print"]).ok();
    assert_eq!(&date_after_a_run(&sandbox), built_in);
    assert_eq!(entries(&sandbox.profile("manifests")).len(), 1);
}

#[test]
#[ignore = "needs git and micromamba"]
fn the_receipt_and_the_server_name_one_revision_after_a_fallback_and_a_repair() {
    let (_engine, settings) = engine_and_settings();
    let mut sandbox = Sandbox::prepared(&settings);
    follow(&mut sandbox);
    let (repository, away) = (sandbox.path("repository"), sandbox.path("away"));
    git(&sandbox.path(""), &["clone", text(&checkout()), "repository"]);
    sandbox.set_env("SEARXNG_REPO", &repository);
    let updated = sandbox.run(&["update"]).ok()["commit"].take();
    sandbox.run(&["--clean"]).ok();

    fs::rename(&repository, &away).unwrap();
    assert!(sandbox.run(&["--prepare-only"]).stdout.contains("Using the built-in revision"));
    let url = sandbox.run(&["start"]).url();
    assert!(!serves_the_good_revision(&url) && sandbox.status()["revision"]["commit"] != updated);

    fs::rename(&away, &repository).unwrap();
    let repair = sandbox.run(&["--repair", "--prepare-only"]);
    assert!(repair.lines().iter().any(|line| line["step"] == "activate"), "{repair:#?}");
    assert!(serves_the_good_revision(&url) && sandbox.status()["revision"]["commit"] == updated);
}

#[test]
fn a_requirement_that_the_index_lacks_is_named() {
    let mut sandbox = Sandbox::prepared(&mock_settings(&[]));
    let _forge = Forge::of(&mut sandbox);
    let error = sandbox.run(&["update", "--ref", "unsatisfiable"]).fails("invalid_manifest");
    assert_mentions(&error, &["requires flask==999.0", "no such wheel", "nothing was switched"]);
    assert!(sandbox.run(&["update", "--ref", "none"]).fails("download_failed").contains("check --ref"));
}
