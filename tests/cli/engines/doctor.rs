use std::net::TcpListener;

use serde_json::{Value, json};

use super::engines_at;
use crate::support::mock::engine_reply;
use crate::support::{Mock, Reply, Run, Sandbox, engine_and_settings, free_port, snapshot};

/// The findings of a run, healthy or not.
fn findings(run: &Run) -> Vec<Value> {
    let report = run.lines().into_iter().find(|line| line.get("findings").is_some()).unwrap();
    assert_eq!(report["healthy"] == true, run.status == Some(0), "{run:#?}");
    let findings = report["findings"].as_array().unwrap().clone();
    assert!(findings.iter().all(|finding| (finding["level"] == "ok") != finding["fix"].is_string()), "{run:#?}");
    findings
}

#[track_caller]
fn assert_found(run: &Run, check: &str, level: &str, words: &str) {
    let is_it =
        |finding: &Value| finding["check"] == check && finding["level"] == level && finding.to_string().contains(words);
    assert!(findings(run).iter().any(is_it), "no {level} of {check} with {words:?} in {:#}", json!(findings(run)));
}

#[test]
fn a_sound_profile_is_healthy_and_nothing_is_written_started_or_asked() {
    let (engine, settings) = engine_and_settings();
    let sandbox = Sandbox::prepared(&settings);
    let before = snapshot(&sandbox.home);
    let run = sandbox.run(&["doctor"]);
    run.ok();
    for check in ["runtime", "lock", "server", "port", "settings", "proxy", "json", "engines"] {
        assert_found(&run, check, "ok", "");
    }
    assert!(snapshot(&sandbox.home) == before && engine.requests().is_empty());

    let empty = Sandbox::new();
    assert!(empty.run(&["doctor"]).fails("unhealthy").contains("not installed"));
    assert!(!empty.home.exists());
    empty.write_profile("config.yml", "port: [\n");
    assert_found(&empty.run(&["doctor"]), "config", "error", "config.yml");
}

#[test]
fn each_fault_comes_with_its_fix_and_no_secret() {
    let mock =
        Mock::new(|request| if request.path() == "/blocked/" { Reply::new(429, "") } else { engine_reply(request) });
    let settings = engines_at(&mock, &["sound", "blocked"]);
    let (mut sandbox, _) = Sandbox::serving(&settings);
    sandbox.run(&["search", "anything"]).ok();
    assert_found(&sandbox.run(&["doctor"]), "engines", "warning", "blocked (too many requests) is");
    sandbox.set_env("HTTPS_PROXY", mock.url.replace("//", "//me:hunter2@"));
    let idle_lines = "  - {name: Bing, disabled: false}\n  - {name: mojeek, disabled: false}\nformats: [json]\nui: {}\nui: {}\nserach: {}\n";
    sandbox.write_profile("settings.yml", &(settings.clone() + idle_lines));
    let warned = sandbox.run(&["doctor"]);
    warned.ok();
    assert_found(&warned, "json", "ok", "answers in JSON");
    assert_found(&warned, "proxy", "ok", "from HTTPS_PROXY, takes connections");
    for words in [
        "did you mean bing?",
        "add it to keep_only",
        "line 15: SearXNG ignores formats",
        "line 17: ui is repeated",
        "did you mean search?",
        "restart",
    ] {
        assert_found(&warned, "settings", "warning", words);
    }

    sandbox.run(&["stop", "--hold"]).ok();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    sandbox.run(&["config", "set", "port", &taken.local_addr().unwrap().port().to_string()]).ok();
    let dead_proxy = format!("outgoing:\n  proxies: http://me:hunter2@127.0.0.1:{}\n", free_port());
    sandbox.write_profile("settings.yml", &settings.replace("outgoing:\n", &dead_proxy).replace("mk1", "mk0"));
    sandbox.write_profile("state/edit.json", "");
    let failed = sandbox.run(&["doctor"]);
    failed.fails("unhealthy");
    assert_found(&failed, "lock", "warning", "interrupted");
    assert_found(&failed, "server", "warning", "held");
    assert_found(&failed, "port", "error", &format!("pid {}", std::process::id()));
    assert_found(&failed, "settings", "error", "share the shortcut");
    assert_found(&failed, "proxy", "error", "takes no connection");
    assert!(!format!("{warned:?}{failed:?}").contains("hunter2"));
}

#[test]
fn an_existing_instance_is_asked_for_json_without_a_query() {
    let html_only = Mock::new(|_| Reply::new(403, "<html>"));
    let sandbox = Sandbox::new();
    sandbox.run(&["config", "set", "baseURL", &html_only.url]).ok();
    assert_found(&sandbox.run(&["doctor"]), "json", "error", "search.formats");
    assert!(html_only.requests().iter().all(|request| request.param("q").unwrap_or_default().is_empty()));
}
