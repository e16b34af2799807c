//! Searches through real SearXNG.

use serde_json::json;

use super::client::Client;
use crate::support::{Mock, Sandbox, is_alive, mock_settings, wait_until};

#[test]
fn a_search_starts_a_stopped_server_and_leaves_it_for_the_next() {
    let engine = Mock::engine();
    let sandbox = Sandbox::prepared(&mock_settings(&[("mock", &engine.url)]));
    let found = sandbox.run(&["search", "two", "words", "--max-results", "1"]).ok();
    let source =
        json!({"url": "https://example.org/1", "title": "Result 1 for two words", "snippet": "About two words"});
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
    assert_eq!(client.call("status", json!({})), sandbox.status());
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
