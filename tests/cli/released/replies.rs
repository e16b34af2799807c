//! Their JSON. A release's replies.json lists fields that it gave in `session`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, json};

use super::{RELEASES, Release};
use crate::provider::client::Client;
use crate::provider::instance::answering;
use crate::support::{Mock, Reply, Sandbox, engine_and_settings, fixtures, text};

/// For each request, the fields of its reply: `path: type`, or `path = value` where programs match on the value.
type Fields = BTreeMap<String, BTreeSet<String>>;

const MATCHED_ON: [&str; 10] =
    ["event", "code", "step", "state", "check", "verdict", "origin", "kind", "method", "jsonrpc"];

/// On purpose, with an upgrade step in CHANGELOG.md.
const CHANGED: [&str; 2] = [".values.requestLog: boolean", ".result.values.requestLog: boolean"];

#[test]
fn every_field_of_every_reply_is_still_there() {
    let sandbox = Sandbox::new();
    fixtures::link_store(&sandbox.home);
    let found = session(sandbox, &fixtures::mirror());
    let recorded = RELEASES.into_iter().flat_map(recorded);
    let fields = recorded.flat_map(|(request, fields)| fields.into_iter().map(move |field| (request.clone(), field)));
    let is_lost = |(request, field): &(String, String)| !found[request].contains(field) && !CHANGED.contains(&&**field);
    let lost: Vec<_> = fields.filter(is_lost).collect();
    assert!(lost.is_empty(), "{lost:#?}");
}

fn recorded(release: Release) -> Fields {
    serde_json::from_slice(&std::fs::read(release.record("replies.json")).unwrap()).unwrap()
}

/// Uses each command and method that gives JSON, but for `update` and `rollback`, which need git.
fn session(mut sandbox: Sandbox, mirror: &Path) -> Fields {
    let (engine, settings) = engine_and_settings();
    let start = "<title>Tea</title><h1>Tea</h1><p>Tea is a drink, says <a href=https://example.org/tea>this page</a>.</p>\
        <h2>Kinds</h2><p>It is green or black.</p><h2>Making</h2>";
    let article = start.to_owned() + &"<p>Green tea is steamed, and then dried.</p>".repeat(40);
    let page = Mock::new(move |_| Reply::new(200, article.clone()).header("Content-Type", "text/html"));
    let instance = answering(&[json!({
        "results": [{"url": page.url, "title": "Tea", "content": "Tea", "publishedDate": "2025-01-02"}],
        "infoboxes": [{"infobox": "Tea", "content": "About tea", "id": "https://example.org/i"}],
        "suggestions": ["green tea"], "unresponsive_engines": [["brave", "CAPTCHA"]],
    })]);
    sandbox.set_env("HTTPS_PROXY", &engine.url);
    crate::platforms::stand_in_for_managers(&mut sandbox);
    sandbox.write_profile("settings.yml", &settings);

    let mut fields = Fields::new();
    let mut note = |request: String, replies: Vec<Value>| {
        let found = fields.entry(request).or_default();
        replies.iter().for_each(|reply| collect("", reply, found));
    };
    let mut run = |line: &str| {
        let fill = |word| match word {
            "MIRROR" => text(mirror),
            "INSTANCE" => &instance.url,
            "PROXY" => &engine.url,
            "PAGE" => &page.url,
            _ => word,
        };
        note(line.to_owned(), sandbox.run(&line.split(' ').map(fill).collect::<Vec<_>>()).lines());
    };
    [
        "start",
        "--prepare-only --from MIRROR",
        "--print --from MIRROR --port 0 --service systemd --dsh-profile web",
        "engines list",
        "proxy set PROXY",
        "proxy show",
        "--from MIRROR --port 0 --service systemd --dsh-profile web",
        "status",
        "search tea",
        "search tea --url INSTANCE",
        "engines probe",
        "engines apply",
        "doctor",
        "logs",
        "config set language de",
        "config get language",
        "config list",
        "config unset language",
        "read PAGE",
        "read PAGE --max-chars 500",
        "read PAGE --query steamed --max-chars 500",
        "read ftp://127.0.0.1/",
        "read PAGE --outline --allow-host 127.0.0.1",
        "read PAGE --links --allow-host 127.0.0.1",
        "search tea --url INSTANCE --read 1 --allow-host 127.0.0.1",
        "mcp --print-token",
        "connect cursor",
        "disconnect cursor",
    ]
    .into_iter()
    .for_each(&mut run);

    let credential = json!({"url": instance.url, "header": "X-Key", "value": "s3cret"});
    let search = json!({
        "query": "tea", "maxResults": 1, "engines": ["mock"], "categories": "general", "language": "en", "page": 1,
        "safesearch": 0, "timeRange": null, "raw": true, "fresh": true, "credential": credential,
    });
    let rpc = [
        ("start", json!({"explicit": true})),
        ("status", json!({})),
        ("search", search),
        ("read", json!({"url": page.url})),
        ("check", json!({})),
        ("address", json!({"url": page.url})),
        ("codes", json!({})),
        ("cancel", json!({"id": 99})),
        ("logs", json!({"lines": 5})),
        ("config", json!({"action": "set", "values": {"language": "de"}})),
        ("engines", json!({"action": "probe", "names": ["mock"], "all": false})),
        ("proxy", json!({"action": "show"})),
        ("dsh", json!({"folder": sandbox.path("dsh/profiles/web"), "restore": true, "fetchProvider": "http"})),
        ("stop", json!({"hold": true})),
        ("unknown", json!({})),
    ];
    let arguments =
        json!({"query": "tea", "engines": ["bing"], "language": "en", "time_range": "day", "page": 1, "count": 5});
    let mcp = [
        ("initialize", json!({"protocolVersion": "2025-06-18"})),
        ("tools/list", json!({})),
        ("tools/call", json!({"name": "web_search", "arguments": arguments})),
    ];
    let mut calls = Vec::new();
    for (face, requests) in [("rpc", &rpc[..]), ("mcp", &mcp[..])] {
        let mut client = Client::of(&sandbox, &[face]);
        for (method, params) in requests {
            let id = client.send(method, params.clone());
            let reply = client.reply(id);
            calls.push((format!("{face} {method}"), client.others.drain(..).chain([reply]).collect()));
        }
        sandbox.run(&["config", "set", "baseURL", &instance.url]).ok();
    }
    ["config unset baseURL", "stop", "bundle out --offline", "--clean"].into_iter().for_each(&mut run);
    calls.into_iter().for_each(|(request, replies)| note(request, replies));
    fields
}

fn collect(path: &str, value: &Value, fields: &mut BTreeSet<String>) {
    let is_matched_on = MATCHED_ON.contains(&path.rsplit('.').next().unwrap());
    let field = match value {
        // A schema may be loosened, so only the names of its properties count.
        _ if path.contains("Schema.") && path.rsplit('.').nth(1) == Some("properties") => path.to_owned(),
        Value::Object(entries) => {
            let entries = entries.iter().filter(|(key, _)| !path.ends_with("Schema") || *key == "properties");
            return entries.for_each(|(key, value)| collect(&format!("{path}.{key}"), value, fields));
        }
        Value::Array(items) => {
            items.iter().for_each(|item| collect(&format!("{path}[]"), item, fields));
            format!("{path}: list")
        }
        _ if is_matched_on => format!("{path} = {}", value.to_string().trim_matches('"')),
        Value::String(_) => format!("{path}: text"),
        Value::Number(_) => format!("{path}: number"),
        Value::Bool(_) => format!("{path}: boolean"),
        Value::Null => format!("{path}: null"),
    };
    fields.insert(field);
}
