//! No query is kept in a log, unless the user asks for it.

use std::fs;

use serde_json::{Value, json};

use crate::provider::client::Client;
use crate::provider::instance::dead;
use crate::support::mock::engine_reply;
use crate::support::*;

/// Every file under logs/ and state/, in lower case.
fn kept(sandbox: &Sandbox) -> String {
    let entries = ["logs", "state"].into_iter().flat_map(|folder| walkdir::WalkDir::new(sandbox.profile(folder)));
    let files = entries.flatten().filter_map(|entry| fs::read(entry.path()).ok());
    files.map(|bytes| String::from_utf8_lossy(&bytes).to_lowercase()).collect()
}

#[test]
fn no_kind_of_use_or_failure_leaves_a_querys_word() {
    let mock = Mock::new(|request| {
        let query = request.param("q").unwrap_or_default();
        match request.path() {
            path if path.starts_with("/blocked") => Reply::new(429, ""),
            "/garbled/" => Reply::new(200, format!("{{{query}")),
            "/odd/" => {
                Reply::json(&json!({"results": [{"url": format!("http://[{query}"), "title": query, "content": 1}]}))
            }
            "/looping/" => Reply::new(302, "").header("Location", &request.target),
            path if path.starts_with("/broken") => Reply::new(500, query),
            _ => engine_reply(request),
        }
    });
    let (_held, down) = dead();
    let names = ["sound", "blocked", "garbled", "odd", "looping", "broken"];
    let urls = names.map(|name| format!("{}/{name}", mock.url));
    let engines: Vec<_> = names.into_iter().zip(urls.iter().map(String::as_str)).chain([("down", &*down)]).collect();
    // SearXNG logs the whole address when an engine of this kind is refused.
    let wiki =
        format!("  - {{name: wiki, engine: mediawiki, shortcut: w, enable_http: true, base_url: '{}/'}}\n", urls[1]);
    let (sandbox, url) = Sandbox::serving(&(mock_settings(&engines).replace("broken/?q=", "broken/") + &wiki));

    for name in names.into_iter().chain(["down", "wiki"]) {
        sandbox.run(&["search", "zebrafish 斑马鱼", "--engines", name]);
    }
    sandbox.run(&["search", "zebrafish", "--site", "zebrafish.invalid"]);
    sandbox.run(&["search", "!zebrafish :zebrafish", "--engines", "zebrafish"]);
    sandbox.run(&[
        "read",
        &format!("{}/broken/zebrafish", mock.url),
        "--query",
        "zebrafish",
        "--allow-host",
        "127.0.0.1",
    ]);
    Client::rpc(&sandbox).search("zebrafish care");
    let call = json!({"name": "web_search", "arguments": {"query": "zebrafish food"}});
    Client::of(&sandbox, &["mcp"]).call("tools/call", call);
    for path in
        ["search?q=zebrafish", "search?q=zebrafish&pageno=zebrafish", "search?q=a&preferences=zebrafish", "zebrafish"]
    {
        get(&format!("{url}/{path}"), &[("Cookie", "language=zebrafish")]);
    }
    sandbox.run(&["stop"]).ok();

    let kept = kept(&sandbox);
    assert!(["zebra", "斑马", "%e6%96%91", "\\u6591"].iter().all(|word| !kept.contains(word)), "{kept}");
    // What went wrong is still there.
    for cause in
        ["request failed", "toomanyrequests", "jsondecodeerror", "http 500", "connection refused", "\"failedengines\""]
    {
        assert!(kept.contains(cause), "{cause} in {kept}");
    }
}

#[test]
fn the_request_log_holds_no_more_than_the_option_allows_now() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, _) = Sandbox::serving(&settings);
    let queries = || -> Vec<Value> {
        let log = fs::read_to_string(sandbox.profile("logs/requests.log")).unwrap();
        log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["query"].take()).collect()
    };
    sandbox.run(&["search", "one"]).ok();
    sandbox.run(&["config", "set", "requestLog", "true"]).ok();
    sandbox.run(&["search", "two"]).ok();
    assert_eq!(queries(), [Value::Null, "two".into()]);
    sandbox.run(&["config", "unset", "requestLog"]).ok();
    assert_eq!(queries(), [Value::Null, Value::Null]);

    sandbox.write_profile("logs/requests.log.1", "{}\n");
    sandbox.run(&["config", "set", "requestLog", "false"]).ok();
    assert_eq!(fs::read_dir(sandbox.profile("logs")).unwrap().count(), 1);
    sandbox.run(&["search", "three"]).ok();
    assert!(!sandbox.profile("logs/requests.log").exists());
}
