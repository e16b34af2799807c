//! `search --read`.

use std::io::Write;
use std::sync::Barrier;

use serde_json::{Value, json};

use super::{html, prose};
use crate::provider::client::Client;
use crate::provider::instance::{answering, assert_mentions, using};
use crate::support::{Mock, Reply};

fn finding(site: &Mock, paths: &[&str]) -> Mock {
    let result = |path: &&str| json!({"url": format!("{}/{path}", site.url), "title": "Oolong", "content": "Snippet"});
    answering(&[json!({"results": paths.iter().map(result).collect::<Value>()})])
}

fn page(path: &str) -> Reply {
    html(format!("{}<p>Oolong <a href=/far>steeps</a> three minutes, says {path}.</p>{}", prose(40), prose(40)))
}

#[test]
fn the_first_sources_are_read_at_once_and_one_that_refuses_fails_alone() {
    // No page is sent until all four have been asked for.
    let together = Barrier::new(4);
    let site = Mock::new(move |request| {
        together.wait();
        if request.path() == "/gone" { Reply::new(404, "") } else { page(request.path()) }
    });
    let instance = finding(&site, &["one", "gone", "two", "next"]);
    let sandbox = using(&instance.url, "");
    let reply =
        sandbox.run(&["search", "oolong", "--read", "4", "--max-chars", "300", "--allow-host", "127.0.0.1"]).ok();
    let sources = reply["sources"].as_array().unwrap();
    let passages = [0, 2, 3].map(|at| sources[at]["markdown"].as_str().unwrap());
    assert_mentions(passages[0], &["Oolong steeps three minutes, says /one."]);
    assert_mentions(passages[1], &["says /two."]);
    assert_mentions(passages[2], &["says /next."]);
    assert_eq!(sources[1]["readError"]["status"], 404);
    assert!(passages.concat().chars().count() <= 300);
    assert_eq!((&sources[1]["readError"]["code"], &sources[1]["snippet"]), (&json!("page_failed"), &json!("Snippet")));

    let refused = Client::rpc(&sandbox).call("search", json!({"query": "oolong", "read": 1, "maxChars": 300}));
    assert_eq!(refused["sources"][0]["readError"]["code"], "address_refused");
    sandbox.run(&["search", "oolong", "--read", "11"]).fails("invalid_query");
}

#[test]
fn a_page_that_never_comes_is_a_plain_source() {
    let site = Mock::raw(|request, stream| match request.path() {
        "/never" => drop(std::io::copy(stream, &mut std::io::sink())),
        path => stream.write_all(&page(path).bytes()).unwrap(),
    });
    let instance = finding(&site, &["never", "one"]);
    let sandbox = using(&instance.url, "allowHosts: 127.0.0.1\ntimeoutMs: 7000");
    let call = json!({"name": "web_search", "arguments": {"query": "oolong", "read": 1}});
    let result = Client::of(&sandbox, &["mcp"]).call("tools/call", call);
    let unread = &result["structuredContent"]["sources"][0];
    assert!(unread.get("markdown").or(unread.get("readError")).is_none(), "{unread}");
    assert_mentions(&result["structuredContent"].to_string(), &["says /one.", "third party"]);
    assert_mentions(result["content"][0]["text"].as_str().unwrap(), &["Snippet", "says /one.", "third party"]);
}

fn search_over_mcp(instance: &Mock, arguments: Value) -> (String, Value) {
    let sandbox = using(&instance.url, "allowHosts: 127.0.0.1");
    let mut result =
        Client::of(&sandbox, &["mcp"]).call("tools/call", json!({"name": "web_search", "arguments": arguments}));
    (result["content"][0]["text"].as_str().unwrap().to_owned(), result["structuredContent"].take())
}

#[test]
fn a_model_gets_passages_with_their_credits_and_few_other_sources() {
    let site = Mock::new(|request| match request.path() {
        "/dull" => html(prose(200)),
        "/one" => html(format!("<meta name=author content='A. Writer'>{}<p>Oolong steeps.</p>", prose(200))),
        _ => Reply::new(404, ""),
    });
    let instance = finding(&site, &["dull", "one", "3", "4", "5", "6", "7", "8", "9"]);
    let (text, reply) = search_over_mcp(&instance, json!({"query": "oolong", "read": 2}));
    assert_mentions(&text, &["Snippet\n   Read, but no passage", "by A. Writer", "Oolong steeps.", "more sources"]);
    let sources = reply["sources"].as_array().unwrap();
    assert_eq!([&sources[0]["markdown"], &sources[0]["snippet"], &sources[1]["author"]], ["", "Snippet", "A. Writer"]);
    assert_eq!(sources.len(), 7);

    let (_, reply) = search_over_mcp(&instance, json!({"query": "oolong", "read": true, "count": 9}));
    assert_eq!(reply["sources"].as_array().unwrap().len(), 9);
}

#[test]
fn a_question_beside_the_query_chooses_passages_or_is_named_as_ignored() {
    let site = Mock::new(|_| html(format!("{0}<p>Oolong steeps.</p>{0}<p>Tins keep leaves dry.</p>{0}", prose(60))));
    let instance = finding(&site, &["one"]);
    let (text, _) = search_over_mcp(&instance, json!({"query": "oolong", "question": "which tin?", "read": 1}));
    assert!(text.contains("Tins keep") && !text.contains("ignored"), "{text}");
    let (text, _) = search_over_mcp(&instance, json!({"query": "oolong", "question": "which tin?"}));
    assert_mentions(&text, &["`question` was ignored, because `query` was given"]);
    let (text, _) = search_over_mcp(&instance, json!({"question": "oolong", "read": 1}));
    assert_mentions(&text, &["Oolong steeps."]);
}

#[test]
fn a_search_over_mcp_is_never_so_long_that_a_client_cuts_it() {
    let site = Mock::new(|request| html(format!("<p>Oolong, says {}.</p>", request.path()).repeat(2000)));
    let result =
        |number| json!({"url": format!("{}/{number}", site.url), "title": "Oolong", "content": "茶".repeat(300)});
    let instance = answering(&[json!({"results": (0..90).map(result).collect::<Value>()})]);
    for (read, notice) in [(0, "last sources were left out"), (2, "shorter than was asked")] {
        let arguments = json!({"query": "oolong", "count": 90, "read": read, "max_chars": 500_000});
        let (text, reply) = search_over_mcp(&instance, arguments);
        assert!((20_000..35_000).contains(&text.len().max(reply.to_string().len())));
        assert_mentions(&text, &[notice]);
    }
}

#[test]
fn vs_code_gets_a_text_that_it_shows_whole() {
    let site = Mock::new(|request| html(format!("<p>Oolong, says {}.</p>", request.path()).repeat(2000)));
    let result =
        |number| json!({"url": format!("{}/{number}", site.url), "title": "Oolong", "content": "tea ".repeat(90)});
    let instance = answering(&[json!({"results": (0..20).map(result).collect::<Value>()})]);
    let sandbox = using(&instance.url, "allowHosts: 127.0.0.1");
    let mut client = Client::of(&sandbox, &["mcp"]);
    client.call("initialize", json!({"clientInfo": {"name": "Visual Studio Code"}}));
    let urls: Vec<_> = (0..10).map(|number| format!("{}/{number}", site.url)).collect();
    for (tool, arguments) in [
        ("web_search", json!({"query": "oolong"})),
        ("web_search", json!({"query": "oolong", "read": 3, "max_chars": 50_000})),
        ("web_read", json!({"url": site.url})),
        ("web_read", json!({"urls": urls})),
    ] {
        let result = client.call("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!((4000..8000).contains(&text.len()) && result.get("structuredContent").is_none(), "{arguments}: {text}");
    }
}
