//! Real full and read-only file systems, mounted in a namespace of the test's own.

use std::fs;

use serde_json::Value;

use crate::provider::instance::assert_mentions;
use crate::support::*;

/// Runs `script` with the home's files on a fresh tmpfs. `run` prints the outcome of a command.
fn on_tmpfs(sandbox: &Sandbox, options: &str, script: &str) -> Vec<Value> {
    let prelude = r#"set -eu; mv home seed; mkdir home; mount -t tmpfs -o "$1" none home; cp -a seed/. home
        run() { "$0" --home home --json "$@" | tail -n 1; }
        trap 'run stop >/dev/null; cp home/profiles/default/*.yml .' EXIT
        "#;
    let mut shell = sandbox.program("unshare");
    shell.args(["--map-root-user", "--mount", "sh", "-c", &format!("{prelude}{script}"), sandbox::BINARY, options]);
    let run = Run::of(&mut shell);
    assert_eq!(run.status, Some(0), "{run:#?}");
    for name in ["settings.yml", "config.yml"] {
        assert_eq!(
            fs::read(sandbox.path(name)).unwrap(),
            fs::read(sandbox.path("seed/profiles/default").join(name)).unwrap()
        );
    }
    run.lines()
}

fn summary(outcomes: &[Value]) -> Vec<&str> {
    outcomes.iter().map(|outcome| outcome["code"].as_str().or(outcome["event"].as_str()).unwrap()).collect()
}

#[test]
#[ignore = "needs unshare, and the right to mount in a namespace"]
fn a_disk_that_is_too_small_or_fills_midway_is_named_and_the_next_run_succeeds() {
    let script = "run
        mount -o remount,size=400m,nr_inodes=500 home; run; test -z \"$(ls home/runtimes home/staging/* 2>/dev/null)\"
        mount -o remount,nr_inodes=50000 home; run";
    let outcomes = on_tmpfs(&Sandbox::configured(&mock_settings(&[])), "size=20m,nr_inodes=400", script);
    assert_eq!(summary(&outcomes), ["disk_full", "disk_full", "ready"], "{outcomes:#?}");
    assert!(outcomes[0]["message"].as_str().unwrap().contains("MiB are needed"));
}

#[test]
#[ignore = "needs unshare, and the right to mount in a namespace"]
fn on_a_full_disk_a_change_fails_whole_and_clean_still_works() {
    let script = "cat /dev/zero >home/filler 2>/dev/null || true; run --bind 127.0.0.2; run start; run --clean";
    let outcomes = on_tmpfs(&Sandbox::prepared(&mock_settings(&[])), "size=200m", script);
    assert_eq!(summary(&outcomes), ["disk_full", "disk_full", "cleaned"], "{outcomes:#?}");
}

#[test]
#[ignore = "needs unshare, and the right to mount in a namespace"]
fn a_read_only_home_is_named_and_loses_nothing() {
    let script = "mount -o remount,ro home; run; run --clean; run --repair --print; mount -o remount,rw home; run";
    let outcomes = on_tmpfs(&Sandbox::prepared(&mock_settings(&[])), "size=400m", script);
    assert_eq!(summary(&outcomes), ["permission_denied", "permission_denied", "plan", "ready"], "{outcomes:#?}");
    assert!(outcomes[0]["message"].as_str().unwrap().contains("Read-only"));
}

#[test]
#[ignore = "needs unshare, and the right to mount in a namespace"]
fn a_home_that_is_mounted_noexec_is_named_before_an_install_and_after_one() {
    let script = "run; test ! -e home/downloads
        mount -o remount,exec home; run --prepare-only; mount -o remount,noexec home; run start; run search q";
    let outcomes = on_tmpfs(&Sandbox::configured(&mock_settings(&[])), "size=400m,noexec", script);
    let refused = "permission_denied";
    assert_eq!(summary(&outcomes), [refused, "prepared", refused, refused], "{outcomes:#?}");
    for refusal in [&outcomes[0], &outcomes[2]] {
        assert_mentions(&refusal.to_string(), &["is mounted noexec", "--home"]);
    }
}

#[test]
#[ignore = "needs unshare, git and micromamba, and the right to mount in a namespace"]
fn an_update_on_a_disk_that_is_full_or_nearly_so_names_the_disk() {
    let mut sandbox = Sandbox::prepared(&mock_settings(&[]));
    super::repository::follow(&mut sandbox);
    let script = "cat /dev/zero >home/filler 2>/dev/null || true; run update; truncate -s -20M home/filler; run update
        rm home/filler; mount -o remount,nr_inodes=$(($(df --output=iused home | tail -n 1) + 40)) home; run update";
    let outcomes = on_tmpfs(&sandbox, "size=400m,nr_inodes=20000", script);
    assert_eq!(summary(&outcomes), ["disk_full"; 3], "{outcomes:#?}");
}
