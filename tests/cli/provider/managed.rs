//! Searches through real SearXNG.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::client::Client;
use super::instance::{assert_mentions, queries};
use crate::support::mock::engine_reply;
use crate::support::{Mock, Reply, Sandbox, free_port, is_alive, mock_settings, wait_until};

#[test]
fn a_search_starts_a_stopped_server_and_leaves_it_for_the_next() {
    let engine = Mock::engine();
    let sandbox = Sandbox::prepared(&mock_settings(&[("mock", &engine.url)]));
    let found = sandbox.run(&["search", "two", "words", "--max-results", "1"]).ok();
    let source = json!({"url": "https://example.org/1", "title": "Result 1 for two words", "snippet": "About two words", "engines": ["mock"]});
    assert_eq!(found, json!({"sources": [source], "truncated": true, "failedEngines": []}));

    let server = sandbox.pid("serverPid");
    let mut client = Client::rpc(&sandbox);
    client.search("again");
    client.close();
    sandbox.run(&["search", "more"]).ok();
    assert_eq!(sandbox.pid("serverPid"), server);
}

#[test]
fn rpc_leases_the_server_and_respects_a_hold() {
    let engine = Mock::engine();
    let sandbox = Sandbox::prepared(&mock_settings(&[("mock", &engine.url)]));
    let mut client = Client::rpc(&sandbox);
    assert_eq!(client.call("status", json!({}))["revision"], sandbox.status()["revision"]);
    assert_eq!(sandbox.status()["state"], "stopped");

    let burst: Vec<_> = (0..4).map(|n| client.send("search", json!({"query": format!("q{n}")}))).collect();
    for (n, id) in burst.into_iter().enumerate() {
        assert_eq!(client.result(id)["sources"][0]["title"], format!("Result 1 for q{n}"));
    }
    assert_eq!(client.call("logs", json!({})).to_string().matches("serving SearXNG").count(), 1);

    let stopped = client.call("stop", json!({"hold": true}));
    assert_eq!((&stopped["state"], &stopped["held"]), (&json!("stopped"), &json!(true)));
    client.fails("search", json!({"query": "q0"}), "held");
    client.fails("start", json!({}), "held");
    let ready = client.call("start", json!({"explicit": true}));
    assert_eq!(ready, json!({"event": "ready", "url": sandbox.status()["url"]}));

    // A search from the terminal must not pin it.
    sandbox.run(&["search", "q"]).ok();
    let supervisor = sandbox.pid("pid");
    drop(client);
    wait_until("the server ends with its killed client", || !is_alive(supervisor));
}

#[test]
fn rpc_follows_the_server_to_a_new_address_and_lets_it_go_for_an_existing_instance() {
    let (engine, external) = (Mock::engine(), Mock::engine());
    let sandbox = Sandbox::prepared(&mock_settings(&[("mock", &engine.url)]));
    let mut client = Client::rpc(&sandbox);
    client.search("q");
    let set = |key, value| json!({"action": "set", "key": key, "value": value});
    let port = free_port();
    assert_eq!(client.call("config", set("port", json!(port)))["url"], format!("http://127.0.0.1:{port}"));
    client.search("q");
    assert_eq!(engine.requests().len(), 2);

    client.call("config", set("baseURL", json!(external.url)));
    wait_until("the server ends", || sandbox.status()["state"] == "stopped");
    client.search("q");
    assert_eq!(queries(&external), ["q"]);
}

#[test]
fn rpc_probes_without_recommending_an_off_topic_engine_and_sets_the_proxy() {
    let hits: Vec<_> = (0..10)
        .map(|n| json!({"url": format!("https://example.net/{n}"), "title": "Cheap flights", "content": "Book now"}))
        .collect();
    let good = Mock::engine();
    let off_topic = Mock::new(move |_| Reply::json(&json!({"results": hits})));
    let sandbox = Sandbox::prepared(&mock_settings(&[("good", &good.url), ("astray", &off_topic.url)]));
    let mut client = Client::rpc(&sandbox);
    let id = client.send("engines", json!({"action": "probe"}));
    assert_eq!(client.result(id)["recommended"], json!(["good"]));
    assert_eq!(
        client
            .others
            .iter()
            .filter(|event| event["params"]["event"] == "probed" && event["params"]["id"] == id)
            .count(),
        2
    );
    let astray = client.call("status", json!({}))["engines"][0].take();
    assert_eq!(json!([astray["name"], astray["health"], astray["cause"]]), json!(["astray", "resting", "offTopic"]));

    sandbox.write_profile("settings.yml", &mock_settings(&[("good", &good.url)]));
    let proxy = Mock::engine();
    assert_eq!(client.call("proxy", json!({"action": "set", "url": proxy.url}))["restarted"], true);
    assert_eq!(client.call("proxy", json!({"action": "show"})), sandbox.run(&["proxy", "show"]).ok());
    assert_eq!(client.search("q")["sources"].as_array().unwrap().len(), 3);
    assert_eq!(queries(&proxy), ["q"]);
    client.fails("engines", json!({"action": "apply", "names": ["god"]}), "unknown_engine");
}

#[test]
fn a_query_stays_text_unless_it_is_raw() {
    let engine = Mock::engine();
    let (sandbox, _) = Sandbox::serving(&mock_settings(&[("mock", &engine.url)]));
    let table = [
        ("css !mk0 :de <3", r#"css "!mk0" ":de" "<3""#),
        ("!!g rust", r#""!!g" rust"#),
        ("rust\u{1f}\n!!", r#"rust "!!""#),
        (r#""a :english phrase" !general"#, r#""a \:english phrase" "!general""#),
    ];
    for (typed, received) in table {
        sandbox.run(&["search", typed]).ok();
        assert_eq!(queries(&engine).pop().unwrap(), received);
    }
    sandbox.run(&["search", "--raw", "css !mk0 :de <30"]).ok();
    assert_eq!(queries(&engine).pop().unwrap(), "css");
    assert_mentions(&sandbox.run(&["search", "--raw", "!!g rust"]).fails("redirect_refused"), &["!!bangs"]);
}

#[test]
fn the_three_outcomes_with_real_searxng() {
    let blocked = Mock::new(|_| Reply::new(429, ""));
    let good = Mock::engine();
    let empty = Mock::new(|_| Reply::json(&json!({"results": []})));
    let settings = mock_settings(&[("good", &good.url), ("empty", &empty.url), ("blocked", &blocked.url)]);
    let (sandbox, url) = Sandbox::serving(&format!("{settings}ui: {{default_locale: de}}\n"));
    let search = |flags: &[&str]| sandbox.run(&[&["search", "q"], flags].concat());

    let found = search(&["--language", "zh-Hans", "--engines", "good,empty,blocked"]).ok();
    assert_eq!(found["sources"].as_array().unwrap().len(), 3);
    let failed = &found["failedEngines"][0];
    assert!(failed["name"] == "blocked" && failed["reason"] == "too many requests" && failed["retryAfter"].is_u64());
    assert_eq!(search(&["--engines", "empty"]).ok()["sources"], json!([]));
    let told = search(&["--engines", "Blocked"]).fails("engines_failed");
    assert_mentions(&told, &["blocked (too many requests; retry in", "engines probe"]);

    assert_mentions(&search(&["--engines", "god"]).fails("unknown_engine"), &["mean \"good\""]);
    assert_mentions(
        &search(&["--engines", "good", "--time-range", "day"]).ok()["notices"].to_string(),
        &["time range"],
    );
    assert_eq!(
        sandbox.run(&["search", "sum 2 3", "--engines", "empty"]).ok()["answers"][0]["text"]
            .as_str()
            .unwrap()
            .split("= ")
            .last(),
        Some("5")
    );
    // The same server, as an existing instance.
    assert_eq!(
        Sandbox::new().run(&["search", "q", "--engines", "good", "--url", &format!("{url}/?q=%s")]).ok()["sources"],
        found["sources"]
    );
}

#[test]
fn an_only_engine_that_times_out_is_asked_once_more() {
    let asked = AtomicBool::new(false);
    let engine = Mock::raw(move |request, stream| match asked.swap(true, Ordering::SeqCst) {
        false => drop(stream.read(&mut [0])),
        true => drop(stream.write_all(&engine_reply(request).bytes())),
    });
    let settings = mock_settings(&[("mock", &engine.url)]).replace("request_timeout: 30", "request_timeout: 3");
    let (sandbox, _) = Sandbox::serving(&settings);
    assert_eq!(sandbox.run(&["search", "q"]).ok()["sources"][0]["title"], "Result 1 for q");
    assert_eq!(queries(&engine).iter().filter(|query| *query == "q").count(), 2);
}

#[test]
fn json_works_whatever_the_settings_say_and_no_credential_is_sent() {
    let (engine, external) = (Mock::engine(), Mock::engine());
    let settings = mock_settings(&[("mock", &engine.url)]);
    let against_json = "formats: [html, json]\nsearch: {formats: [json]}\nsearch: {formats: [html]}\nserver: {limiter: true, public_instance: true}\n";
    let mut sandbox = Sandbox::prepared(&format!("{settings}{against_json}"));
    sandbox.set_env("SEARXNG_API_KEY", "s3cret");
    for (key, value) in [("mode", "local"), ("baseURL", &external.url), ("authHeader", "User-Agent")] {
        sandbox.run(&["config", "set", key, value]).ok();
    }
    let mut client = Client::rpc(&sandbox);
    let url = client.call("start", json!({}))["url"].clone();
    (0..6).for_each(|n| assert_eq!(client.search(&format!("q{n}"))["sources"].as_array().unwrap().len(), 3));
    // SearXNG's own plugin repeats a request's User-Agent, which shows what reached it.
    let echoed = client.call("search", json!({"query": "user-agent", "credential": {"url": url, "value": "s3cret"}}));
    assert_mentions(&echoed["answers"].to_string(), &["searxng-bootstrap/"]);
    assert!(!echoed.to_string().contains("s3cret") && external.requests().is_empty());
}

#[test]
fn a_failed_start_is_remembered_until_something_changes() {
    let engine = Mock::engine();
    let settings = mock_settings(&[("mock", &engine.url)]);
    let sandbox = Sandbox::prepared(&settings);
    sandbox.run(&["config", "set", "ensure.enabled", "false"]).ok();
    assert_mentions(&sandbox.run(&["search", "q"]).fails("unreachable"), &["searxng-bootstrap start"]);
    sandbox.run(&["config", "unset", "ensure.enabled"]).ok();

    sandbox.run(&["config", "set", "ensure.retryCooldownMs", "600000"]).ok();
    sandbox.write_profile("settings.yml", "engines: [\n");
    let mut client = Client::rpc(&sandbox);
    for id in [1, 2, 3].map(|n| client.send("search", json!({"query": n.to_string()}))) {
        assert_eq!(client.reply(id)["error"]["data"]["code"], "invalid_settings");
    }
    assert_mentions(&sandbox.run(&["search", "q"]).fails("invalid_settings"), &["not tried again"]);
    assert_eq!(sandbox.run(&["logs", "-n", "1000"]).stdout.matches("gave up").count(), 1);

    sandbox.write_profile("settings.yml", &settings);
    assert_eq!(client.search("q")["sources"][0]["title"], "Result 1 for q");

    // The cached reply was another server's.
    sandbox.write_profile("settings.yml", &settings.replace("enable_http: true", "disabled: true"));
    sandbox.run(&["restart"]).ok();
    assert_mentions(&client.fails("search", json!({"query": "q"}), "engines_failed"), &["no engine is enabled"]);
}
