//! `mcp --listen` under callers that send too much, nothing, or go away.

use std::io::Write;
use std::net::TcpStream;

use serde_json::json;

use super::remote::{Remote, call, message, post};
use crate::provider::instance::{gated, healthy, queries, using};
use crate::support::{Mock, signal, wait_until};

fn search(remote: &Remote, query: &str) -> String {
    remote.request("", &call("web_search", json!({"query": query})))
}

#[test]
fn an_oversized_body_or_head_is_refused() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "");
    let remote = Remote::start(&sandbox);
    let bearer = format!("Authorization: Bearer {}\r\n", remote.token);
    let head = |headers: &str| format!("POST /mcp HTTP/1.1\r\nHost: server\r\n{bearer}{headers}\r\n");
    let large = " ".repeat(8 << 20);
    for (request, status) in [
        (post(&bearer, &large), 413),
        (post("", &large), 401),
        (head("Content-Length: 99999999999\r\n"), 413),
        (format!("{}{:x}\r\n{large}\r\n0\r\n\r\n", head("Transfer-Encoding: chunked\r\n"), large.len()), 413),
        (head(&"X: y\r\n".repeat(200)), 431),
    ] {
        assert_eq!(remote.ask(&request).status, status, "{request:.200}");
        remote.assert_serves();
    }
}

#[test]
fn idle_connections_leave_room_for_a_caller_and_for_a_running_call() {
    let (instance, open) = gated();
    let mut sandbox = using(&instance.url, "");
    sandbox.set_env("SEARXNG_BOOTSTRAP_STALL_SECONDS", "3600");
    let remote = Remote::start(&sandbox);
    let idle: Vec<_> = (0..500).map(|_| remote.connect()).collect();
    remote.assert_serves();
    drop(idle);

    // With so few files, the limit on connections is 128.
    let script = sandbox.path("limited");
    std::fs::write(&script, format!("#!/bin/sh\nulimit -n 256\nexec '{}' \"$@\"\n", sandbox.binary.display())).unwrap();
    std::fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.binary = script;
    let remote = Remote::start(&sandbox);
    let mut running = remote.connect().send(&search(&remote, "slow"));
    wait_until("it has arrived", || queries(&instance).contains(&"slow".into()));
    let mut idle: Vec<_> = (0..500).map(|_| remote.connect()).collect();
    remote.assert_serves();
    idle.remove(0).assert_closed();
    open();
    assert!(running.answer().body.contains("Result 1 for slow"));
}

#[test]
fn a_silent_or_slow_connection_is_closed_and_a_slow_call_is_not() {
    let (instance, open) = gated();
    let mut sandbox = using(&instance.url, "");
    sandbox.set_env("SEARXNG_BOOTSTRAP_STALL_SECONDS", "2");
    let remote = Remote::start(&sandbox);
    let whole = search(&remote, "slow");
    let mut running = remote.connect().send(&whole);
    wait_until("it has arrived", || !instance.requests().is_empty());
    let stalled = [0, 20, whole.len() - 1].map(|sent| remote.connect().send(&whole[..sent]));
    stalled.into_iter().for_each(|caller| caller.assert_closed());
    open();
    assert!(running.answer().body.contains("Result 1 for slow"));
    running.assert_closed();
}

#[test]
fn an_address_that_sends_too_fast_is_told_to_wait() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "");
    let remote = Remote::start(&sandbox);
    let batch = remote.request("", &json!({"method": "notifications/initialized"})).repeat(100);
    let mut caller = remote.connect();
    let mut answers = (0..300).flat_map(|_| {
        caller.0.get_mut().write_all(batch.as_bytes()).unwrap();
        (0..100).map(|_| caller.answer()).collect::<Vec<_>>()
    });
    assert!(answers.by_ref().take(4000).all(|answer| answer.status == 202));
    assert!(answers.find(|answer| answer.status == 429).unwrap().head.contains("retry-after: 1"));
    wait_until("it is served again", || remote.ask(&search(&remote, "tea")).status == 200);
}

#[test]
fn calls_past_the_limit_are_refused_while_the_others_finish() {
    let (instance, open) = gated();
    let sandbox = using(&instance.url, "timeoutMs: 120000");
    let remote = Remote::start(&sandbox);
    let request = search(&remote, "slow");
    let mut callers: Vec<_> = (0..257).map(|_| remote.connect().send(&request)).collect();
    wait_until("one is refused", || std::fs::read_to_string(sandbox.path("log")).unwrap().contains("with 503"));
    assert_eq!(remote.ask(&remote.request("", &message("ping", json!({})))).status, 200);
    open();
    assert_eq!(callers.iter_mut().filter_map(|caller| (caller.answer().status == 200).then_some(())).count(), 256);
}

#[test]
fn a_caller_that_goes_away_cancels_its_search() {
    let (instance, open) = gated();
    let sandbox = using(&instance.url, "paceMs: 10000\ntimeoutMs: 120000");
    sandbox.write_profile("logs/requests.log", "");
    let remote = Remote::start(&sandbox);
    let _burst: Vec<_> = (0..4).map(|n| remote.connect().send(&search(&remote, &format!("slow {n}")))).collect();
    wait_until("they have arrived", || queries(&instance).len() == 4);
    let caller = remote.connect().send(&search(&remote, "abandoned"));
    // Each search that has begun holds a lock file there. One whose caller leaves sooner may never begin.
    wait_until("it waits for its turn", || sandbox.profile("cache/replies").read_dir().unwrap().count() == 5);
    drop(caller);
    let log = || std::fs::read_to_string(sandbox.profile("logs/requests.log")).unwrap();
    wait_until("it is cancelled", || log().contains("cancelled"));
    assert_eq!(queries(&instance).len(), 4);
    open();
}

#[test]
fn sigterm_lets_a_running_call_finish() {
    let (instance, open) = gated();
    let sandbox = using(&instance.url, "");
    let mut remote = Remote::start(&sandbox);
    let idle = remote.connect();
    let mut running = remote.connect().send(&search(&remote, "slow"));
    wait_until("it has arrived", || !instance.requests().is_empty());
    signal("TERM", remote.child.id());
    idle.assert_closed();
    wait_until("no caller is taken", || TcpStream::connect(remote.address()).is_err());
    open();
    assert!(running.answer().body.contains("Result 1 for slow"));
    assert!(remote.child.wait().unwrap().success());
}
