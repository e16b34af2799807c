//! Following upstream: `--latest` and the automatic update.

use std::fs;

use serde_json::{Value, json};

use super::forge::{Forge, commit};
use crate::support::*;

#[test]
#[ignore = "builds two runtimes"]
fn latest_falls_back_and_use_then_updates_weekly_without_undoing_a_rollback() {
    let (_engine, settings) = engine_and_settings();
    let mut sandbox = Sandbox::prepared(&settings);
    let forge = Forge::of(&mut sandbox);
    let pinned = commit(&sandbox);
    let first = sandbox.run(&["--latest"]);
    // Whoever starts an automatic update may lack the variable.
    sandbox.set_env("SEARXNG_REPO", "");
    let record = sandbox.profile("state/update.json");
    let a_week_passes = |error: Value| {
        let mut fields: Value = serde_json::from_slice(&fs::read(&record).unwrap()).unwrap();
        (fields["checkedAt"], fields["error"]) = (json!(jiff::Timestamp::now().as_second() - 7 * 86_400), error);
        fs::write(&record, fields.to_string()).unwrap();
    };
    let update_error = || sandbox.status()["updateError"].take();

    assert!(first.stdout.contains("Staying on SearXNG"), "{first:#?}");
    assert_eq!(sandbox.run(&["config", "get", "repository"]).ok()["value"], forge.server.url);
    assert_eq!(
        (sandbox.run(&["config", "get", "autoUpdate"]).ok()["value"].take(), commit(&sandbox)),
        (json!(true), pinned.clone())
    );
    sandbox.run(&["search", "tea"]).ok();

    forge.publish("raising");
    a_week_passes(Value::Null);
    sandbox.run(&["search", "coffee"]).ok();
    wait_until("the failure shows", || update_error().is_object());
    assert_eq!((update_error()["remedy"].take(), forge.server.requests().len()), (json!("update"), 2));
    assert!(Run::of(&mut sandbox.command(&["status"])).stdout.contains("cannot search"));

    // A plain HTTP client is use too.
    forge.publish("renamed");
    let failure = update_error();
    let url = sandbox.run(&["restart"]).url();
    a_week_passes(failure.clone());
    assert_searches(&url);
    wait_until("it has updated", || update_error().is_null());
    assert_ne!(commit(&sandbox), pinned);

    sandbox.run(&["rollback"]).ok();
    a_week_passes(failure.clone());
    sandbox.run(&["search", "cocoa"]).ok();
    wait_until("it has looked again", || update_error().is_null());
    assert_eq!((commit(&sandbox), forge.server.requests().len()), (pinned.clone(), 4));

    // The advice to update cures, and the user's own word does return to that revision.
    a_week_passes(failure);
    assert_eq!(sandbox.run(&["update"]).ok()["changed"], true);
    assert_eq!(update_error(), Value::Null);
}
