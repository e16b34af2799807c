//! A process that hangs, or has lost its files, is told from one that is slow.

use std::fs;
use std::time::Duration;

use crate::provider::client::Client;
use crate::support::mock::engine_reply;
use crate::support::*;

/// Suspends the process that the status names in `field`, and sees that `cure` has it replaced.
fn is_replaced(sandbox: &Sandbox, field: &str, cure: impl FnOnce()) {
    let pid = sandbox.pid(field);
    signal("STOP", pid);
    cure();
    assert_eq!(sandbox.status()["state"], "ready");
    assert!(!is_alive(pid));
}

#[track_caller]
fn assert_shown_as_hung(sandbox: &Sandbox) {
    let status = sandbox.status();
    assert!(status["state"] == "failed" && status["error"].to_string().contains("does not answer"), "{status}");
    assert_eq!(status["error"]["remedy"], "restart");
}

fn a_hung_process_is_shown_and_replaced(field: &str) {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, url) = Sandbox::serving(&settings);
    is_replaced(&sandbox, field, || {
        assert_shown_as_hung(&sandbox);
        assert_eq!(sandbox.run(&["logs"]).stdout.contains("is frozen"), field == "serverPid");
        assert!(sandbox.run(&["doctor"]).fails("unhealthy").contains("does not answer"));
        sandbox.run(&["search", "one"]).ok();
    });
    is_replaced(&sandbox, field, || assert!(!sandbox.run(&["--repair"]).stdout.contains("Nothing is wrong")));
    // This client keeps its connection, so the supervisor sees no new one waiting.
    let mut client = Client::rpc(&sandbox);
    client.search("two");
    let server = sandbox.pid("serverPid");
    is_replaced(&sandbox, field, || {
        // Python alone would go on answering it.
        signal("STOP", server);
        client.search("three");
    });
    assert_searches(&url);
}

#[test]
fn a_hung_python_is_shown_and_replaced() {
    a_hung_process_is_shown_and_replaced("serverPid");
}

#[test]
fn a_hung_supervisor_is_shown_and_replaced() {
    a_hung_process_is_shown_and_replaced("pid");
}

#[test]
fn a_plain_http_client_is_answered_though_python_hangs() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, url) = Sandbox::serving(&settings);
    is_replaced(&sandbox, "serverPid", || assert_searches(&url));
}

#[test]
fn a_slow_search_is_not_a_hang() {
    let slow = Mock::new(|request| {
        std::thread::sleep(Duration::from_secs(7));
        engine_reply(request)
    });
    let (sandbox, _) = Sandbox::serving(&mock_settings(&[("slow", &slow.url)]));
    let server = sandbox.pid("serverPid");
    sandbox.run(&["search", "q"]).ok();
    assert_eq!((sandbox.pid("serverPid"), slow.requests().len()), (server, 1));
}

#[test]
fn a_server_that_has_lost_its_caches_is_replaced_by_the_next_search() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, _) = Sandbox::serving(&settings);
    fs::remove_dir_all(sandbox.profile("tmp")).unwrap();
    assert!(sandbox.status()["error"].to_string().contains("lost its cache"));
    sandbox.run(&["search", "q"]).ok();
    assert_eq!(sandbox.status()["state"], "ready");
}

#[test]
fn every_server_on_damaged_files_is_reloaded_after_their_repair() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::prepared(&settings);
    for file in ["settings.yml", "config.yml"] {
        let text = fs::read_to_string(sandbox.profile(file)).unwrap();
        sandbox::write(&sandbox.home.join("profiles/other").join(file), &text);
    }
    sandbox.run(&["--prepare-only", "--profile", "other"]).ok();
    let url = sandbox.run(&["start"]).url();
    sandbox.run(&["start", "--profile", "other"]).ok();
    let other_server = || sandbox.run(&["status", "--profile", "other"]).ok()["serverPid"].take();
    let before = other_server();
    fs::remove_file(sandbox.runtime().join("searxng/searx/engines/json_engine.py")).unwrap();
    sandbox.run(&["--prepare-only", "--repair"]).ok();
    assert_searches(&url);
    assert_eq!(sandbox.run(&["search", "q", "--profile", "other"]).ok()["sources"][0]["title"], "Result 1 for q");
    assert_ne!(other_server(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_supervisor_and_server_never_wake() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, _) = Sandbox::serving(&settings);
    sandbox.run(&["search", "q"]).ok();
    let pids = [sandbox.pid("pid"), sandbox.pid("serverPid")];
    let switches = || {
        let threads = pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten());
        let status = threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok());
        status.map(|text| text.split_once("voluntary_ctxt").unwrap().1.to_owned()).collect::<Vec<_>>()
    };
    wait_until("no thread wakes for three seconds", || {
        let before = switches();
        std::thread::sleep(Duration::from_secs(3));
        switches() == before
    });
}
