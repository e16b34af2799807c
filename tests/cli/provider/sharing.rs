//! What the searches of one long-lived process share: merging, the cache, pacing and connections.

use std::io::Write;
use std::time::{Duration, Instant};

use serde_json::json;

use super::client::Client;
use super::instance::{answering, failed, gated, healthy, one_result, queries, using};
use crate::support::mock::Request;
use crate::support::{Mock, wait_until};

#[test]
fn identical_searches_in_flight_are_merged() {
    let (instance, open) = gated();
    let sandbox = using(&instance.url, "");
    let mut client = Client::rpc(&sandbox);
    let ids = [1, 2, 3].map(|count| {
        client.send("search", json!({"query": format!("slow{}one", " ".repeat(count)), "maxResults": count}))
    });
    assert_eq!(client.search("quick")["sources"][0]["title"], "Result 1 for quick");
    open();
    assert_eq!(ids.map(|id| client.result(id)["sources"].as_array().unwrap().len()), [1, 2, 3]);
    assert_eq!(queries(&instance).iter().filter(|query| query.starts_with("slow")).count(), 1);
}

#[test]
fn the_cache_is_keyed_by_the_whole_request_and_can_be_passed() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "cacheMs: 600000");
    let mut client = Client::rpc(&sandbox);
    assert_eq!(client.search("q"), client.search("q"));
    assert_eq!(queries(&instance).len(), 1);
    client.call("search", json!({"query": "q", "language": "de"}));
    client.call("search", json!({"query": "q", "fresh": true}));
    assert_eq!(queries(&instance).len(), 3);

    sandbox.run(&["config", "set", "cacheMs", "1"]).ok();
    std::thread::sleep(Duration::from_millis(2));
    client.search("q");
    assert_eq!(queries(&instance).len(), 4);
}

#[test]
fn the_cache_never_holds_an_error_or_an_empty_reply() {
    let mut partial = one_result();
    partial["unresponsive_engines"] = json!([["brave", "CAPTCHA"]]);
    let instance = answering(&[failed(&["CAPTCHA"]), failed(&[]), partial, one_result()]);
    let sandbox = using(&instance.url, "");
    let mut client = Client::rpc(&sandbox);
    client.fails("search", json!({"query": "q"}), "engines_failed");
    assert_eq!(client.search("q")["sources"], json!([]));
    (0..2).for_each(|_| assert_eq!(client.search("q")["failedEngines"][0]["name"], "brave"));
}

#[test]
fn a_burst_of_twenty_is_spread_out() {
    let (instance, open) = gated();
    let sandbox = using(&instance.url, "paceMs: 100");
    let mut client = Client::rpc(&sandbox);
    let began = Instant::now();
    let burst: Vec<_> = (0..20).map(|n| client.send("search", json!({"query": format!("slow {n}")}))).collect();
    wait_until("all have arrived", || instance.requests().len() == 20);
    open();
    burst.into_iter().for_each(|id| drop(client.result(id)));
    let mut arrivals: Vec<_> = instance.requests().iter().map(|request| request.arrived - began).collect();
    arrivals.sort();
    // Four go together. A busy machine can only make the others later.
    assert!(
        arrivals[4..].iter().zip(1..).all(|(arrived, gaps)| *arrived >= Duration::from_millis(100) * gaps),
        "{arrivals:?}"
    );
}

#[test]
fn a_waiting_search_can_be_cancelled_and_one_too_far_back_is_refused() {
    let (instance, open) = gated();
    let sandbox = using(&instance.url, "paceMs: 600000\ntimeoutMs: 1500000");
    let mut client = Client::rpc(&sandbox);
    let burst = [0, 1, 2, 3].map(|n| client.send("search", json!({"query": format!("slow {n}")})));
    wait_until("the burst has arrived", || instance.requests().len() == 4);
    // The line has room for one of these.
    let late = ["one", "other"].map(|query| client.send("search", json!({"query": query})));
    let refused = client.next();
    assert_eq!(refused["error"]["data"]["code"], "rate_limited");

    let waiting = late.into_iter().find(|id| refused["id"] != *id).unwrap();
    assert_eq!(client.call("cancel", json!({"id": waiting})), json!({"cancelled": true}));
    assert_eq!(client.reply(waiting)["error"]["data"]["code"], "cancelled");
    open();
    burst.into_iter().for_each(|id| drop(client.result(id)));
    assert!(client.close().is_empty());
    assert_eq!(instance.requests().len(), 4);
}

#[test]
fn cancelling_one_of_two_merged_searches_spares_the_other() {
    let (instance, open) = gated();
    let sandbox = using(&instance.url, "");
    let mut client = Client::rpc(&sandbox);
    let first = client.send("search", json!({"query": "slow"}));
    wait_until("the first has arrived", || !instance.requests().is_empty());
    let second = client.send("search", json!({"query": "slow"}));
    client.write(json!({"jsonrpc": "2.0", "method": "cancel", "params": {"id": first}}).to_string());
    assert_eq!(client.reply(first)["error"]["data"]["code"], "cancelled");
    open();
    assert_eq!(client.result(second)["sources"][0]["title"], "Result 1 for slow");
    assert_eq!(client.call("cancel", json!({"id": second})), json!({"cancelled": false}));
    assert!(client.others.is_empty() && client.close().is_empty());
}

#[test]
fn a_connection_is_kept_and_one_that_is_cut_is_replaced() {
    // Each connection answers five requests, and hangs up on the sixth.
    let instance = Mock::raw(|first, stream| {
        let mut request = Some(first.clone());
        for _ in 0..5 {
            let Some(asked) = request else { return };
            let reply = String::from_utf8(healthy(&asked).bytes()).unwrap().replace("Connection: close\r\n", "");
            let _ = stream.write_all(reply.as_bytes());
            request = Request::read(stream);
        }
    });
    let sandbox = using(&instance.url, "");
    let mut client = Client::rpc(&sandbox);
    (0..10).for_each(|n| drop(client.search(&n.to_string())));
    assert_eq!(queries(&instance), ["0", "5"], "the first query of each connection");
}
