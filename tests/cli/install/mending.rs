//! Damage to the runtime mends itself, with no command.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use super::{entries, file_starting, rewrite};
use crate::support::*;

const ENGINE: &str = "searxng/searx/engines/json_engine.py";
const BACKEND: &str = "site/anyio/_backends/_asyncio.py";

/// Damages a module and its bytecode. A power cut leaves their times as they were.
fn damage(runtime: &Path, module: &str, keeps_time: bool, change: fn(&mut Vec<u8>)) {
    let source = runtime.join(module);
    let stem = format!("{}.", source.file_stem().unwrap().display());
    for file in [file_starting(&stem, &source.with_file_name("__pycache__")), source] {
        let time = file.metadata().unwrap().modified().unwrap();
        rewrite(&file, change);
        if keeps_time {
            File::open(file).unwrap().set_modified(time).unwrap();
        }
    }
}

#[track_caller]
fn assert_finds(sandbox: &Sandbox, query: &str) {
    let reply = sandbox.run(&["search", query]).ok();
    assert_eq!(reply["sources"][0]["title"], format!("Result 1 for {query}"));
    assert_eq!(reply["failedEngines"], serde_json::json!([]));
    assert_eq!(sandbox.plan(&["--repair", "--prepare-only"]), [""; 0]);
}

/// With no source to fetch from.
fn cut_off(settings: &str) -> Sandbox {
    let sandbox = Sandbox::prepared(settings);
    sandbox.run(&["config", "set", "source", "http://127.0.0.1:1"]).ok();
    // A search that waits for a build must not fail on a slow machine.
    sandbox.run(&["config", "set", "timeoutMs", "120000"]).ok();
    sandbox
}

#[test]
fn files_that_were_zeroed_are_mended_before_the_server_starts() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = cut_off(&settings);
    damage(&sandbox.runtime(), ENGINE, false, |bytes| bytes.fill(0));
    damage(&sandbox.runtime(), BACKEND, false, Vec::clear);
    assert_searches(&sandbox.run(&["start"]).url());
    assert!(sandbox.run(&["logs"]).stdout.contains("it was mended from the kept downloads"));
    assert_finds(&sandbox, "tea");
}

#[test]
fn searches_that_come_while_mended_files_are_loaded_wait_for_them() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = &cut_off(&settings);
    let runtime = sandbox.runtime();
    damage(&runtime, BACKEND, true, Vec::clear);
    let url = sandbox.run(&["start"]).url();
    assert!(get(&format!("{url}/search?q=tea&format=json"), &[]).1.contains("unexpected crash"));
    sandbox.run(&["--mend", runtime.file_name().unwrap().to_str().unwrap()]).ok();
    std::thread::scope(|scope| {
        for round in 0..4 {
            scope.spawn(move || {
                let reply = sandbox.run(&["search", &format!("tea {round}")]).ok();
                assert_eq!(reply["sources"][0]["title"], format!("Result 1 for tea {round}"));
            });
            // The first search has the files loaded, and the others come meanwhile.
            std::thread::sleep(Duration::from_millis(50));
        }
    });
}

#[test]
fn a_supervisor_that_waits_for_mending_answers_and_stops() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = cut_off(&settings);
    damage(&sandbox.runtime(), ENGINE, false, |bytes| bytes.fill(0));
    std::thread::scope(|scope| {
        let store = File::open(sandbox.home.join("store.lock")).unwrap();
        store.lock().unwrap();
        scope.spawn(|| sandbox.run(&["start"]).fails("start_failed"));
        wait_until("the supervisor answers", || sandbox.status()["pid"].is_number());
        sandbox.run(&["stop"]).ok();
        let log = sandbox.run(&["logs"]).stdout;
        assert!(log.contains("stopped") && !log.contains("did not answer"), "{log}");
    });
    assert_finds(&sandbox, "tea");
}

#[test]
fn mending_that_comes_after_a_clean_leaves_nothing() {
    let sandbox = Sandbox::prepared(&mock_settings(&[]));
    let runtime = sandbox.runtime();
    sandbox.run(&["--clean", "--purge", "--yes"]).ok();
    let late = sandbox.run(&["--mend", runtime.file_name().unwrap().to_str().unwrap()]);
    assert!(late.stdout.contains("could not mend itself"), "{late:#?}");
    assert!(entries(&sandbox.home).is_empty());
}

#[test]
#[ignore = "builds three runtimes"]
fn after_a_power_cut_a_failed_start_a_missing_engine_or_a_crash_has_the_files_mended() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = cut_off(&settings);
    let runtime = &sandbox.runtime();
    let faults: [&dyn Fn(); 3] = [
        &|| damage(runtime, "searxng/searx/plugins/calculator.py", true, Vec::clear),
        &|| fs::remove_file(runtime.join(ENGINE)).unwrap(),
        &|| damage(runtime, BACKEND, true, Vec::clear),
    ];
    for (round, make_fault) in faults.into_iter().enumerate() {
        make_fault();
        assert_finds(&sandbox, &format!("tea {round}"));
        sandbox.run(&["stop"]).ok();
    }
}

#[test]
fn damage_that_the_kept_downloads_cannot_mend_is_named_and_nothing_is_fetched() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::prepared(&settings);
    let mirror = Mock::folder(fixtures::mirror());
    sandbox.run(&["config", "set", "source", &mirror.url]).ok();
    fs::remove_file(&entries(&sandbox.home.join("downloads"))[0]).unwrap();
    let is_blamed = |run: Run, code: &str| {
        assert!(run.fails(code).contains("the runtime is damaged"), "{run:#?}");
        assert_eq!(run.lines().pop().unwrap()["remedy"], "repair");
    };
    damage(&sandbox.runtime(), BACKEND, true, Vec::clear);
    is_blamed(sandbox.run(&["search", "tea"]), "engines_failed");
    sandbox.run(&["stop"]).ok();
    // SearXNG takes this for a fault of the user's settings.
    rewrite(&sandbox.runtime().join("searxng/searx/settings.yml"), Vec::clear);
    is_blamed(sandbox.run(&["start"]), "start_failed");
    assert_eq!(mirror.requests().len(), 0);
}
