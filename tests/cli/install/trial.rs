//! An update never leaves search worse.

use std::fs::{self, File};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde_json::{Value, json};

use super::entries;
use super::forge::{Forge, add_newer_wheels, commit};
use crate::provider::instance::{assert_mentions, dead};
use crate::support::mock::engine_reply;
use crate::support::*;

/// Fails if any search that is made during `work` does.
fn while_searching(url: &str, work: impl FnOnce()) {
    let (working, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
                assert_searches(url);
            }
        });
        let _working = working;
        work();
    });
}

fn with_outgoing(settings: &str, line: &str) -> String {
    settings.replace("outgoing:\n", &format!("outgoing:\n  {line}\n"))
}

#[track_caller]
fn assert_switches(sandbox: &Sandbox, args: &[&str]) -> Run {
    let run = sandbox.run(args);
    assert_eq!(run.ok()["changed"], true);
    assert_eq!(sandbox.run(&["search", "tea"]).ok()["sources"][0]["title"], "Result 1 for tea");
    run
}

#[test]
#[ignore = "builds five runtimes"]
fn a_revision_is_switched_to_only_if_it_can_search_and_no_search_is_lost() {
    let (_engine, settings) = engine_and_settings();
    let proxy = Mock::engine();
    let mut sandbox = Sandbox::prepared(&with_outgoing(&settings, &format!("proxies: {}", proxy.url)));
    let forge = Forge::of(&mut sandbox);
    let url = sandbox.run(&["start"]).url();
    let pinned = commit(&sandbox);
    let bad = [
        ("late", "cannot search through a http proxy: unexpected crash"),
        ("unproxied", "goes past the proxy"),
        ("configless", "its /config fails"),
        ("raising", "fails on it: mock (unexpected crash)"),
    ];
    while_searching(&url, || {
        for (kind, cause) in bad {
            forge.publish(kind);
            let run = sandbox.run(&["update"]);
            assert_mentions(&run.fails("start_failed"), &[cause, "nothing was switched"]);
            let refused = run.lines().into_iter().find(|line| line["event"] == "refused").unwrap();
            let status = sandbox.status();
            assert_eq!(status["refusedUpdate"]["commit"], refused["commit"]);
            assert_eq!((&status["revision"]["commit"], &status["rollback"]), (&pinned, &Value::Null));
            assert_eq!(entries(&sandbox.home.join("runtimes")).len(), 1);
        }
        let again = sandbox.run(&["update", "--automatic"]);
        assert!(again.fails("start_failed").contains("mock (") && !again.stdout.contains("\"build\""), "{again:#?}");

        forge.publish("renamed");
        assert_eq!(assert_switches(&sandbox, &["update"]).ok()["rollback"]["commit"], pinned);
    });
    let status = sandbox.status();
    assert_eq!(json!([status["refusedUpdate"], status["updateError"]]), json!([null, null]));
    assert_eq!(status["rollback"]["commit"], pinned);
    assert_eq!(sandbox.run(&["doctor"]).ok()["healthy"], true);
}

#[test]
#[ignore = "builds two runtimes"]
fn a_dead_network_decides_nothing_and_a_switch_can_be_cancelled_or_undone() {
    let (_held, dead_proxy) = dead();
    let http_status = Arc::new(AtomicU16::new(200));
    let served_status = http_status.clone();
    let engine =
        Mock::new(move |request| Reply { status: served_status.load(Ordering::SeqCst), ..engine_reply(request) });
    let settings = mock_settings(&[("mock", &engine.url)]);
    let mut sandbox = Sandbox::prepared(&with_outgoing(&settings, &format!("proxies: {dead_proxy}")));
    let forge = Forge::of(&mut sandbox);
    forge.publish("renamed");
    let url = sandbox.run(&["start"]).url();
    let pinned = commit(&sandbox);

    assert_mentions(&sandbox.run(&["update", "--automatic"]).fails("unreachable"), &["no engine could be reached"]);
    assert_eq!((commit(&sandbox), sandbox.status()["refusedUpdate"].take()), (pinned.clone(), Value::Null));
    let by_hand = sandbox.run(&["update"]);
    assert!(by_hand.ok()["changed"] == true && by_hand.stdout.contains("has not been tried"), "{by_hand:#?}");
    let newer = commit(&sandbox);
    let lease = sandbox.home.join("leases").join(sandbox.runtime().file_name().unwrap());

    sandbox.write_profile("settings.yml", &settings);
    sandbox.run(&["restart"]).ok();
    http_status.store(500, Ordering::SeqCst);
    let failed = sandbox.run(&["search", "tea"]);
    assert_mentions(&failed.fails("engines_failed"), &["`searxng-bootstrap rollback`"]);
    assert_eq!(failed.lines().pop().unwrap()["remedy"], "rollback");
    assert_eq!(sandbox.run(&["rollback"]).ok()["commit"], pinned);
    assert_ne!(sandbox.run(&["search", "tea"]).lines().pop().unwrap()["remedy"], "rollback");

    http_status.store(200, Ordering::SeqCst);
    sandbox.run(&["restart"]).ok();
    while_searching(&url, || {
        let mut update = sandbox.command(&["update"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the supervisor loads the new revision", || File::open(&lease).unwrap().try_lock().is_err());
        update.kill().unwrap();
        update.wait().unwrap();
        wait_until("it serves that", || commit(&sandbox) == newer);
    });
    sandbox.run(&["stop"]).ok();
    sandbox.run(&["start"]).ok();
    assert_eq!(commit(&sandbox), newer);
}

#[test]
#[ignore = "builds a runtime"]
fn a_revision_on_curl_keeps_the_users_authorities_and_proxies() {
    let (port, authority) = tls::serve(engine_reply);
    let private = format!("https://localhost:{port}");
    let mut sandbox = Sandbox::prepared(&mock_settings(&[]));
    let forge = Forge::of(&mut sandbox);
    forge.publish("curl_next");
    add_newer_wheels(&mut sandbox);
    let ca_file = sandbox.path("ca.pem");
    fs::write(&ca_file, authority).unwrap();

    // The variable names another authority, and upstream lets it overrule `verify`.
    fs::write(sandbox.path("other.pem"), tls::serve(engine_reply).1).unwrap();
    sandbox.set_env("SSL_CERT_FILE", sandbox.path("other.pem"));
    let verify = format!("verify: {}", json!(ca_file));
    sandbox.write_profile("settings.yml", &with_outgoing(&mock_settings(&[("mock", &private)]), &verify));
    while_searching(&sandbox.run(&["start"]).url(), || drop(assert_switches(&sandbox, &["update"])));
    assert!(!sandbox.runtime().join("site/httpx").exists());
    assert_eq!(sandbox.run(&["doctor"]).ok()["healthy"], true);

    sandbox.set_env("SSL_CERT_FILE", ca_file);
    let return_with = |settings: String| {
        sandbox.run(&["stop"]).ok();
        sandbox.write_profile("settings.yml", &settings);
        sandbox.run(&["rollback"]).ok();
    };
    let (_held, nowhere) = dead();
    return_with(with_outgoing(&mock_settings(&[("mock", &nowhere)]), &format!("proxies: {private}")));
    assert!(!assert_switches(&sandbox, &["update"]).stdout.contains("has not been tried"));

    let (_engine, settings) = engine_and_settings();
    let proxy = Mock::engine();
    return_with(with_outgoing(&settings, &format!("proxies: {{'all://*.example.org': '{}'}}", proxy.url)));
    let lines = assert_switches(&sandbox, &["update"]).lines();
    let position = |word: &str| lines.iter().position(|line| line.to_string().contains(word)).unwrap();
    assert!(position("ignores the hosts in outgoing.proxies") < position("activate"));
    assert!(!proxy.requests().is_empty(), "the warning is true");
}

#[test]
#[ignore = "builds a runtime"]
fn an_update_names_each_enabled_engine_that_no_longer_loads() {
    let (engine, settings) = engine_and_settings();
    // Both are outside web search, so the trial asks neither.
    let more = format!(
        "  - {{name: scraper, engine: xpath, shortcut: sc, categories: [it], search_url: '{}',\n     \
         url_xpath: //a/@href, title_xpath: //a, content_xpath: //p}}\n",
        engine.url
    );
    let mut sandbox = Sandbox::prepared(&(settings.replace("keep_only: []", "keep_only: [github]") + &more));
    let forge = Forge::of(&mut sandbox);
    forge.publish("demanding");
    let lines = assert_switches(&sandbox, &["update"]).lines();
    let warning = lines.iter().find(|line| line["code"] == "engines_lost").unwrap().to_string();
    let reasons = ["github (this revision has removed it", "scraper (", "general.privacypolicy_url is not set"];
    assert_mentions(&warning, &reasons);
    assert_mentions(&sandbox.run(&["doctor"]).stdout, &reasons);
    assert_eq!(sandbox.run(&["rollback"]).ok()["rollback"]["forward"], true);
    assert!(!sandbox.run(&["doctor"]).stdout.contains("do not load"));
}
