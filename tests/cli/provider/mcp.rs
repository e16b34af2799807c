//! `mcp`, with the official SDKs' clients (scripts/setup-mcp) and line by line.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::client::Client;
use super::instance::{answering, assert_mentions, failed, gated, healthy, last, using};
use crate::support::sandbox::BINARY;
use crate::support::{Mock, Reply, Run, Sandbox, engine_and_settings, wait_until};

/// What that SDK saw when it listed the tools and made these calls.
fn with_sdk(sandbox: &Sandbox, flavour: &str, calls: &Value) -> Value {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mcp");
    assert!(folder.join("node_modules").is_dir(), "run scripts/setup-mcp first");
    let node = Run::of(Command::new("node").args(["-p", "process.execPath"])).stdout;
    let mut client = sandbox.program(node.trim());
    client.arg(folder.join("client.js")).args([flavour, &calls.to_string(), BINARY, "mcp", "--home"]);
    let seen = Run::of(client.arg(&sandbox.home)).ok();
    assert_eq!((&seen["server"]["name"], &seen["errors"]), (&json!("searxng-bootstrap"), &json!([])));
    assert_eq!(seen["tools"][0]["name"], "web_search");
    seen
}

fn call(client: &mut Client, arguments: Value) -> Value {
    client.call("tools/call", json!({"name": "web_search", "arguments": arguments}))
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
#[ignore = "needs Node and the MCP SDKs"]
fn each_official_client_searches_through_real_searxng_from_a_stopped_server() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::prepared(&settings);
    let calls = json!([{"query": "rust", "count": 2, "engines": ["mock"], "language": "en"}, {"query": "rust", "engines": ["mokc"]}]);
    for flavour in ["1", "2", "2-stateless"] {
        wait_until("the server is stopped", || sandbox.status()["state"] == "stopped");
        let seen = with_sdk(&sandbox, flavour, &calls);
        let found = &seen["results"][0];
        let mistyped = &seen["results"][1];
        assert_eq!(found["structuredContent"]["sources"][1]["title"], "Result 2 for rust", "{seen:#}");
        assert_eq!(found["structuredContent"]["truncated"], true);
        assert_mentions(
            found["content"][0]["text"].as_str().unwrap(),
            &["1. Result 1 for rust", "https://example.org/2"],
        );
        assert_eq!(mistyped["isError"], true);
        assert_mentions(mistyped["content"][0]["text"].as_str().unwrap(), &["unknown_engine", "mean \"mock\""]);
    }
}

#[test]
#[ignore = "needs Node and the MCP SDKs"]
fn every_field_of_a_reply_fits_the_output_schema() {
    let instance = answering(&[json!({
        "results": [{"url": "https://example.org/", "title": "T", "content": "C", "publishedDate": "2025-01-02"}],
        "infoboxes": [{"infobox": "I", "content": "About", "id": "https://example.org/i"}],
        "suggestions": ["s"], "unresponsive_engines": [["brave", "CAPTCHA"]],
    })]);
    let seen = with_sdk(&using(&instance.url, ""), "1", &json!([{"query": "q"}]));
    let result = &seen["results"][0];
    let described = &seen["tools"][0]["outputSchema"]["properties"];
    assert!(result["structuredContent"].as_object().unwrap().keys().all(|field| described.get(field).is_some()));
    assert_mentions(result["content"][0]["text"].as_str().unwrap(), &["About", "2025-01-02", "brave (CAPTCHA)"]);
}

#[test]
#[ignore = "needs Node and the MCP SDKs"]
fn pages_and_passages_fit_the_output_schemas() {
    let site = Mock::new(|request| match request.path() {
        "/page" => Reply::new(200, "Tea is a drink.\n\n".repeat(9)).header("Content-Type", "text/plain"),
        _ => Reply::new(404, ""),
    });
    let [page, missing] = ["page", "missing"].map(|path| format!("{}/{path}", site.url));
    let instance = answering(&[json!({"results": [{"url": page, "engine": "bing"}, {"url": missing}]})]);
    let calls = json!([{"query": "tea", "read": 2}, {"url": page, "max_chars": 40}, {"url": page, "outline": true, "links": true}, {"urls": [page, missing], "find": "tea"}]);
    let seen = with_sdk(&using(&instance.url, "allowHosts: 127.0.0.1"), "1", &calls);
    assert_eq!(seen["results"][0]["structuredContent"]["sources"][1]["readError"]["code"], "page_failed");
    assert_eq!(seen["results"][1]["structuredContent"]["nextOffset"], 34);
    assert_eq!(seen["results"][2]["structuredContent"]["links"], json!([]));
    assert_eq!(seen["results"][3]["structuredContent"]["pages"][0]["matches"], 9);
}

#[test]
fn arguments_are_read_as_models_write_them() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "");
    let mut client = Client::of(&sandbox, &["mcp"]);
    let arguments = json!({"query": "q", "engines": [], "categories": "news", "language": null, "time_range": "week", "page": "2", "count": "1"});
    assert_eq!(call(&mut client, arguments)["structuredContent"]["sources"].as_array().unwrap().len(), 1);
    assert_eq!(last(&instance).target, "/search?q=q&format=json&locale=en&categories=news&time_range=week&pageno=2");
}

#[test]
fn placeholders_count_as_left_out_and_other_tools_names_are_understood() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "cacheMs: 0\npaceMs: 0");
    let mut client = Client::of(&sandbox, &["mcp"]);
    // The arguments, the number of sources, and what SearXNG is asked beside the query.
    let table = [
        (json!({"query": "tea", "count": 0, "page": 0, "read": 0, "max_chars": 0}), 3, ""),
        (json!({"query": "tea", "page": "", "time_range": "null", "language": "None", "engines": "[]"}), 3, ""),
        (
            json!({"query": "tea", "count": -1, "time_range": "any", "sites": [""], "categories": {}, "read": false}),
            3,
            "",
        ),
        (json!({"query": "tea", "count": 5000}), 3, ""),
        (json!({"query": "tea", "max_results": 2.0, "include_domains": ["example.org"]}), 2, ""),
        (json!({"q": "tea", "numResults": "1", "freshness": "pw", "pageno": 2}), 1, "&time_range=week&pageno=2"),
        (json!({"query": ["tea"], "timeRange": "Past Month", "topic": "news"}), 3, "&categories=news&time_range=month"),
        (json!({"query": "tea", "engines": "['bing', 'wikipedia']"}), 3, "&engines=bing%2Cwikipedia"),
        (json!({"input": "tea"}), 3, ""),
        (json!({"input": {"query": "tea", "limit": 1}}), 1, ""),
        (json!(r#"{"query": "tea"}"#), 3, ""),
    ];
    for (arguments, count, asked) in table {
        let result = call(&mut client, arguments.clone());
        let reply = &result["structuredContent"];
        assert_eq!(reply["sources"].as_array().map(Vec::len), Some(count), "{arguments}: {result}");
        assert!(!text(&result).contains("ignored"), "{arguments}: {result}");
        let request = last(&instance);
        assert!(request.param("q").unwrap().starts_with("tea"));
        assert_eq!(request.target.split_once("&locale=en").unwrap().1, asked, "{arguments}");
    }
    let result = call(&mut client, json!({"query": "tea", "toolCallId": "call_1"}));
    assert_mentions(text(&result), &["Result 1 for tea", "ignored: toolCallId"]);
    assert_mentions(&result["structuredContent"]["notices"].to_string(), &["toolCallId"]);
    let result = call(&mut client, json!({"query": "tea", "blocked_domains": "example.org"}));
    assert_eq!(result["structuredContent"]["sources"], json!([]), "{result}");
}

#[test]
fn the_tools_are_described_briefly_and_each_argument_has_one_plain_type() {
    let sandbox = Sandbox::new();
    let mut client = Client::of(&sandbox, &["mcp"]);
    let instructions = client.call("initialize", json!({}))["instructions"].as_str().unwrap().to_owned();
    assert_mentions(&instructions, &["web_search", "web_read"]);
    let tools = client.call("tools/list", json!({}))["tools"].as_array().unwrap().clone();
    let described = |tool: &Value| format!("{}{}", tool["description"], tool["inputSchema"]).chars().count();
    assert!(tools.iter().map(described).sum::<usize>() < 3000);
    for schema in tools.iter().map(|tool| &tool["inputSchema"]) {
        assert!(schema["properties"].as_object().unwrap().values().all(|argument| argument["type"].is_string()));
        let refused = ["additionalProperties", "minimum", "enum", "anyOf", "pypi"];
        assert!(!refused.iter().any(|word| schema.to_string().contains(word)), "{schema}");
    }
}

#[test]
fn a_model_can_ask_for_the_engines_names() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "");
    let result = call(&mut Client::of(&sandbox, &["mcp"]), json!({"query": "", "engines": ["?"]}));
    assert_mentions(text(&result), &["general: bing, wikipedia"]);
    assert_eq!(result["structuredContent"]["notices"][1], "general: bing, wikipedia");
    assert!(instance.requests().iter().all(|request| request.path() == "/config"));
}

#[test]
fn a_client_that_would_show_a_reply_twice_gets_only_the_text() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "");
    for (name, has_json) in [
        ("qwen-cli-mcp-client-searxng", false),
        ("Visual Studio Code - Insiders", false),
        ("Code - OSS", false),
        ("VSCodium", false),
        ("claude-code", true),
    ] {
        let mut client = Client::of(&sandbox, &["mcp"]);
        client.call("initialize", json!({"clientInfo": {"name": name}}));
        assert_eq!(client.call("tools/list", json!({}))["tools"][0].get("outputSchema").is_some(), has_json);
        let result = call(&mut client, json!({"query": "tea"}));
        assert_eq!(result.get("structuredContent").is_some(), has_json);
        assert_mentions(text(&result), &["Result 1 for tea"]);
    }
}

#[test]
fn failures_are_tool_errors_that_say_what_to_do() {
    let instance = answering(&[failed(&["CAPTCHA"])]);
    let sandbox = using(&instance.url, "");
    let empty = Sandbox::new();
    let table: [(&Sandbox, Value, &[&str]); 6] = [
        (&sandbox, json!({"query": "q"}), &["engines_failed", "bing (CAPTCHA)", "other engines"]),
        (&sandbox, json!({"about": "q"}), &["invalid_query", "`query`"]),
        (&sandbox, json!({"query": "q", "time_range": "hour"}), &["day, week, month, year"]),
        (&sandbox, json!({"query": "q", "count": "many"}), &["count", "whole number"]),
        (&sandbox, Value::Null, &["invalid_query"]),
        (&empty, json!({"query": "q"}), &["not_prepared", "Ask the user to run `searxng-bootstrap`"]),
    ];
    for (sandbox, arguments, words) in table {
        let result = call(&mut Client::of(sandbox, &["mcp"]), arguments);
        assert_eq!(result["isError"], true);
        assert_mentions(text(&result), words);
        assert!(!text(&result).contains("card") && !text(&result).contains("DSH"), "{result}");
    }
}

#[test]
fn revisions_are_negotiated_and_the_unknown_is_a_protocol_error() {
    let sandbox = Sandbox::new();
    let mut client = Client::of(&sandbox, &["mcp"]);
    for (asked, agreed) in [("2024-11-05", "2024-11-05"), ("2025-06-18", "2025-06-18"), ("1999-01-01", "2025-11-25")] {
        assert_eq!(client.call("initialize", json!({"protocolVersion": asked}))["protocolVersion"], agreed);
    }
    client.write(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
    let future = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}});
    for (method, params, number) in [
        ("resources/list", json!({}), -32601),
        ("tools/call", json!({"name": "other"}), -32602),
        ("tools/list", future, -32022),
    ] {
        let id = client.send(method, params);
        assert_eq!(client.reply(id)["error"]["code"], number);
    }
    assert!(client.others.is_empty() && client.close().is_empty());
    assert!(!sandbox.home.exists());
}

#[test]
fn a_cancelled_call_is_never_answered_and_blocks_nothing() {
    let (instance, open) = gated();
    let sandbox = using(&instance.url, "");
    let mut client = Client::of(&sandbox, &["mcp"]);
    let id = client.send("tools/call", json!({"name": "web_search", "arguments": {"query": "slow"}}));
    wait_until("it has arrived", || !instance.requests().is_empty());
    client
        .write(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}).to_string());
    assert_eq!(client.call("ping", json!({})), json!({}));
    open();
    assert!(client.others.is_empty() && client.close().is_empty());
}
