//! Parts and passages.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::{html, prose, read, typed};
use crate::provider::client::Client;
use crate::provider::instance::assert_mentions;
use crate::support::{Mock, Sandbox};

fn long_page() -> Mock {
    let page = format!(
        "<h1>Tea</h1>{0}<h2>绿茶</h2><p>绿茶的水温是八十度。</p><h2>Storage</h2><p>Tins keep leaves dry.</p>{0}",
        prose(80)
    );
    Mock::new(move |_| html(page.clone()))
}

#[test]
fn parts_join_to_the_whole_page_from_one_download() {
    let site = long_page();
    let sandbox = Sandbox::new();
    let mut client = Client::of(&sandbox, &["rpc", "--defaults", r#"{"allowHosts": "127.0.0.1"}"#]);
    let whole = client.call("read", json!({"url": site.url, "maxChars": 1_000_000}));
    let mut joined = String::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let part = client.call("read", json!({"url": site.url, "offset": offset, "maxChars": 1000}));
        let text = part["markdown"].as_str().unwrap();
        offset = part["nextOffset"].clone();
        assert!(text.chars().count() <= 1000 && (text.ends_with("\n\n") || offset.is_null()), "{text}");
        joined += text;
    }
    assert_eq!(
        (json!(joined.chars().count()), json!(joined)),
        (whole["totalChars"].clone(), whole["markdown"].clone())
    );
    let first = client.call("read", json!({"url": site.url}));
    assert!((7800..=8000).contains(&first["nextOffset"].as_u64().unwrap()));
    client.fails("read", json!({"url": site.url, "offset": 99_999}), "invalid_query");
    client.fails("read", json!({"url": site.url, "maxChars": 1_000_001}), "invalid_query");
    assert_eq!(site.requests().len(), 1);
}

#[test]
fn a_query_gets_its_passages_under_their_headings() {
    let site = long_page();
    let sandbox = Sandbox::new();
    let ask = |query| read(&sandbox, &site.url, &["--query", query, "--max-chars", "100"]).ok();
    let whole = read(&sandbox, &site.url, &["--max-chars", "99000"]).ok()["markdown"].as_str().unwrap().to_owned();
    for (query, passage, gap) in [
        ("水温多少度", "## 绿茶\n\n绿茶的水温是八十度。", ""),
        ("which tin?", "## Storage\n\nTins keep leaves dry.", "\n\n…"),
    ] {
        let offset = whole.split_once(passage).unwrap().0.chars().count();
        assert_eq!(ask(query)["markdown"], format!("# Tea\n\n[… offset={offset}]\n\n{passage}{gap}"));
    }
    let unmatched = ask("zebra");
    assert_mentions(&unmatched.to_string(), &["No passage matches", "Paragraph 0", "nextOffset"]);
}

#[test]
fn a_model_is_told_how_to_go_on() {
    let site = long_page();
    let sandbox = Sandbox::new();
    sandbox.write_profile("config.yml", "allowHosts: 127.0.0.1\n");
    let arguments = json!({"url": site.url, "max_length": "100", "start_index": 0, "query": ""});
    let result = Client::of(&sandbox, &["mcp"]).call("tools/call", json!({"name": "web_read", "arguments": arguments}));
    assert_eq!(result["structuredContent"]["nextOffset"], 81);
    assert_mentions(result["content"][0]["text"].as_str().unwrap(), &["third party", "# Tea", "offset=81"]);
}

#[test]
fn an_address_alone_reads_on_to_the_end() {
    let log: String = (0..300).map(|number| format!("Line {number}\n")).collect();
    let served = log.clone();
    let site = Mock::new(move |_| typed("text/plain", served.clone()));
    let sandbox = Sandbox::new();
    let mut client = Client::of(&sandbox, &["rpc", "--defaults", r#"{"allowHosts": "127.0.0.1"}"#]);
    let mut joined = String::new();
    let mut url = Some(format!("{}/#L1", site.url));
    while let Some(address) = url {
        let part = client.call("read", json!({"url": address, "maxChars": 500}));
        joined += part["markdown"].as_str().unwrap();
        url = part.get("nextOffset").map(|offset| format!("{}/#L1:~:offset={offset}", site.url));
    }
    assert_eq!(joined, log.trim_end());
}

#[test]
fn a_word_is_found_however_late_it_comes() {
    let site = Mock::new(|_| typed("text/plain", format!("{}the zebra\n", "a\n".repeat(210_000))));
    let page = read(&Sandbox::new(), &site.url, &["--query", "zebra"]).ok();
    assert_mentions(page["markdown"].as_str().unwrap(), &["the zebra", "#L2"]);
}

#[test]
fn parts_come_from_one_copy_or_say_that_the_page_changed() {
    let copies = AtomicUsize::new(0);
    let site = Mock::new(move |request| {
        let copy = if request.path() == "/changing" { copies.fetch_add(1, Ordering::Relaxed) } else { 0 };
        typed("text/plain", format!("A line of copy {copy}.\n\n").repeat(50))
    });
    let sandbox = Sandbox::new();
    let mut client = Client::of(&sandbox, &["rpc", "--defaults", r#"{"allowHosts": "127.0.0.1", "cacheMs": 0}"#]);
    let mut part = |path: &str, offset: &serde_json::Value| {
        client.call("read", json!({"url": format!("{}/{path}", site.url), "offset": offset, "maxChars": 100}))
    };
    let start = json!(0);
    let first = part("changing", &start);
    let steady = part("steady", &start);
    let second = part("changing", &first["nextOffset"]);
    assert_mentions(&part("changing#L9", &start).to_string(), &["copy 1"]);
    let third = part("changing", &second["nextOffset"]);
    assert!(third.to_string().contains("copy 0") && !third.to_string().contains("changed"), "{third}");

    (0..32).for_each(|other| _ = part(&other.to_string(), &start));
    assert_mentions(&part("changing", &third["nextOffset"]).to_string(), &["copy 2", "The page changed"]);
    assert_eq!(part("steady", &steady["nextOffset"])["notices"], steady["notices"]);
    let in_new_process = read(&sandbox, &format!("{}/steady", site.url), &["--offset", "95"]).ok();
    assert_mentions(&in_new_process["notices"].to_string(), &["new download"]);
}

#[test]
fn a_reply_over_mcp_is_never_so_long_that_a_client_cuts_it() {
    let line = "绿茶的水温是八十度。\n\n";
    let site = Mock::new(move |_| typed("text/plain", line.repeat(2000)));
    let sandbox = Sandbox::new();
    sandbox.write_profile("config.yml", "allowHosts: 127.0.0.1\n");
    for (name, limit) in [("gemini-cli-mcp-client", 35_000), ("codex-mcp-client", 12_000)] {
        let mut client = Client::of(&sandbox, &["mcp"]);
        client.call("initialize", json!({"clientInfo": {"name": name}}));
        let mut joined = String::new();
        let mut offset = json!(0);
        while !offset.is_null() {
            let arguments = json!({"url": site.url, "max_chars": 500_000, "offset": offset});
            let result = client.call("tools/call", json!({"name": "web_read", "arguments": arguments}));
            let page = &result["structuredContent"];
            let text = result["content"][0]["text"].as_str().unwrap();
            assert!(text.len().max(page.to_string().len()) < limit);
            offset = page["nextOffset"].clone();
            assert_eq!(text.contains("shorter than was asked"), !offset.is_null());
            joined += page["markdown"].as_str().unwrap();
        }
        assert_eq!(joined, line.repeat(2000).trim_end());
    }
}
