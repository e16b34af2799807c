//! Several queries or addresses in one call, through each face.

use std::sync::Barrier;

use serde_json::{Value, json};

use super::{html, prose, read};
use crate::provider::client::Client;
use crate::provider::instance::{assert_mentions, failed, healthy, using};
use crate::support::{Mock, Reply, Sandbox};

/// Each page is about its path.
fn site() -> Mock {
    Mock::new(|request| match &request.path()[1..] {
        "gone" => Reply::new(404, ""),
        "busy" => Reply::new(429, "").header("Retry-After", "120"),
        "moved" => Reply::new(302, "").header("Location", "/oolong"),
        "short" => html("<p>A short page, which needs little of the budget.</p>"),
        "both" => html(format!("{0}<p>Oolong is rolled.</p>{0}<p>Sencha is steamed.</p>", prose(30))),
        tea => html((0..200).map(|cup| format!("<p>Cup {cup} of {tea} tastes much like the last one.</p>")).collect::<String>()),
    })
}

/// Each query finds its own page and the one on both teas.
fn instance(site: &Mock) -> Mock {
    let site = site.url.clone();
    Mock::new(move |request| match request.param("q").as_deref() {
        None => healthy(request),
        Some("blocked") => Reply::json(&failed(&["CAPTCHA"])),
        Some(query) => {
            let result = |path| json!({"url": format!("{site}/{path}"), "title": format!("On {query}")});
            Reply::json(&json!({"results": [result(query), result("both")]}))
        }
    })
}

fn column(items: &Value, field: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

fn call(sandbox: &Sandbox, tool: &str, arguments: &Value) -> Value {
    Client::of(sandbox, &["mcp"]).call("tools/call", json!({"name": tool, "arguments": arguments}))
}

#[test]
fn queries_take_turns_share_their_sources_and_fail_alone() {
    let site = site();
    let instance = instance(&site);
    let sandbox = using(&instance.url, "paceMs: 0");
    let batch = json!({"queries": ["oolong", "blocked", "sencha"]});
    let mut over_mcp = call(&sandbox, "web_search", &batch);
    assert_mentions(over_mcp["content"][0]["text"].as_str().unwrap(), &[r#"for "oolong", "sencha""#, r#"For "blocked""#]);
    let mut client = Client::rpc(&sandbox);
    for reply in [
        sandbox.run(&["search", "--query", "oolong", "--query", "blocked", "--query", "sencha"]).ok(),
        client.call("search", batch),
        over_mcp["structuredContent"].take(),
    ] {
        assert_eq!(column(&reply["sources"], "queries"), json!([[0], [2], [0, 2]]));
        assert_mentions(&reply["notices"].to_string(), &["blocked", "engines_failed", "CAPTCHA"]);
    }
    let few = client.call("search", json!({"queries": ["oolong", "sencha"], "maxResults": 2}));
    assert_eq!((column(&few["sources"], "queries"), &few["truncated"]), (json!([[0], [1]]), &json!(true)));
    assert!(client.search("oolong")["sources"][0].get("queries").is_none());

    client.fails("search", json!({"queries": ["blocked", ""]}), "engines_failed");
    client.fails("search", json!({"queries": vec!["tea"; 11]}), "invalid_query");
    client.fails("search", json!({"queries": []}), "invalid_query");
    client.fails("search", json!({"queries": ["oolong"], "query": "tea"}), "usage");
}

#[test]
fn a_batch_is_read_as_models_write_it() {
    let site = site();
    let instance = instance(&site);
    let sandbox = using(&instance.url, "paceMs: 0");
    let mut client = Client::of(&sandbox, &["mcp"]);
    for arguments in [
        json!({"query": ["oolong", "sencha"]}),
        json!({"query": "", "queries": "['oolong', 'sencha']"}),
        json!({"query": "oolong", "queries": [{"q": "oolong"}, {"query": "sencha"}]}),
        json!({"query": "sencha", "queries": ["oolong"]}),
    ] {
        let result = client.call("tools/call", json!({"name": "web_search", "arguments": arguments}));
        assert_eq!(column(&result["structuredContent"]["sources"], "queries"), json!([[0], [1], [0, 1]]), "{arguments}");
    }
}

#[test]
fn queries_run_at_once_and_each_gets_its_share_of_the_passages() {
    let site = site();
    let answers = instance(&site);
    let together = Barrier::new(2);
    let gate = Mock::new(move |request| {
        if request.param("q").is_some() {
            together.wait();
        }
        Reply::json(&crate::support::get(&format!("{}{}", answers.url, request.target), &[]).1.parse().unwrap())
    });
    let sandbox = using(&gate.url, "paceMs: 0\nallowHosts: 127.0.0.1");
    let reply = Client::rpc(&sandbox).call("search", json!({"queries": ["oolong", "sencha"], "read": 2, "maxChars": 2000}));
    let passages = [0, 1, 2].map(|at| reply["sources"][at]["markdown"].as_str().unwrap());
    assert!(passages.concat().chars().count() <= 2000 && passages[..2].iter().all(|text| text.len() > 600), "{reply:#}");
}

#[test]
fn pages_share_one_budget_come_once_and_fail_alone() {
    let site = site();
    let sandbox = using(&site.url, "allowHosts: 127.0.0.1");
    let urls = ["oolong", "gone", "short", "sencha", "moved"].map(|path| format!("{}/{path}", site.url));
    let mut over_mcp = call(&sandbox, "web_read", &json!({"urls": urls, "max_chars": 2000}));
    assert_mentions(over_mcp["content"][0]["text"].as_str().unwrap(), &["of oolong", "page_failed", "of sencha", "offset="]);
    let others: Vec<_> = urls[1..].iter().map(String::as_str).chain(["--max-chars", "2000"]).collect();
    for reply in [
        sandbox.run(&[&["read", &urls[0]], &others[..]].concat()).ok(),
        Client::rpc(&sandbox).call("read", json!({"urls": urls, "maxChars": 2000})),
        over_mcp["structuredContent"].take(),
    ] {
        let pages = &reply["pages"];
        let sizes = [0, 2, 3, 4].map(|at| pages[at]["markdown"].as_str().unwrap().len());
        assert!(sizes.iter().sum::<usize>() <= 2000 && sizes[0].min(sizes[2]) > 900 && sizes[3] == 0, "{sizes:?}");
        assert_eq!((&pages[1]["url"], &pages[1]["readError"]["status"]), (&json!(urls[1]), &json!(404)));
        assert_mentions(&pages[4]["notices"].to_string(), &["same as that of page 1"]);
    }
    let counted = read(&sandbox, &urls[0], &[&urls[3], "--find", "of oolong"]).ok();
    assert_eq!(column(&counted["pages"], "matches"), json!([200, 0]));
    read(&sandbox, &urls[0], &[&urls[3], "--offset", "9"]).fails("invalid_query");
    read(&sandbox, &urls[1], &[&urls[1]]).fails("page_failed");
}

#[test]
fn the_time_to_wait_reaches_the_model_as_json_and_as_text() {
    let site = site();
    let instance = instance(&site);
    let sandbox = using(&instance.url, "allowHosts: 127.0.0.1");
    let busy = format!("{}/busy", site.url);
    let alone = call(&sandbox, "web_read", &json!({"url": busy}));
    assert_mentions(alone["content"][0]["text"].as_str().unwrap(), &["Retry in 120 s"]);
    let batch = call(&sandbox, "web_read", &json!({"urls": [busy]}));
    let found = call(&sandbox, "web_search", &json!({"query": "busy", "read": 2}));
    for (result, list) in [(&batch, "pages"), (&found, "sources")] {
        assert!(result["structuredContent"][list][0]["readError"]["retryAfter"].is_u64(), "{result}");
        assert_mentions(result["content"][0]["text"].as_str().unwrap(), &["etry in "]);
    }
    assert_eq!(batch["isError"], true);
}

#[test]
fn a_summary_is_one_plain_passage_of_a_leading_source() {
    let site = site();
    let instance = instance(&site);
    let sandbox = using(&instance.url, "allowHosts: 127.0.0.1");
    let mut client = Client::rpc(&sandbox);
    // Summaries are not waited for long, so the page is asked for until it has come in time.
    let mut reply = Value::Null;
    client.call("read", json!({"url": format!("{}/oolong", site.url)}));
    crate::support::wait_until("a summary comes", || {
        reply = client.call("search", json!({"query": "oolong", "summaries": 1}));
        reply["sources"][0]["summary"].is_string()
    });
    let summary = reply["sources"][0]["summary"].as_str().unwrap();
    assert!(summary.starts_with("Cup ") && summary.len() <= 800 && !summary.contains("offset"), "{summary}");
    assert!(reply.get("notices").is_none() && site.requests().iter().all(|request| request.path() == "/oolong"));

    client.call("config", json!({"action": "set", "key": "read", "value": false}));
    assert!(client.call("search", json!({"query": "oolong", "summaries": 1}))["sources"][0].get("summary").is_none());
}
