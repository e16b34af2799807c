//! Exact hits, and what a reply says of the words that a page lacks.

use serde_json::{Value, json};

use super::{html, prose, read, typed};
use crate::provider::client::Client;
use crate::provider::instance::{answering, assert_mentions, using};
use crate::support::{Mock, Sandbox};

fn changes() -> Mock {
    let page = format!(
        "<h1>Changes</h1><p>What each release of the kettle brought.</p>\
        <h2>Third</h2>{0}<p>Fixes the <code>RETURNING</code> clause.</p>\
        <h2>Second</h2>{0}<p>Strips carriage returns from the menu of the café.</p>{0}<p>Speeds up RETURNING, and asyncio.</p>\
        <h2>First</h2><p>Adds <b>the RETURNING</b>\n clause.</p><p>It ends here.</p>{0}",
        prose(40)
    );
    Mock::new(move |_| html(page.clone()))
}

fn markdown(page: &Value) -> &str {
    page["markdown"].as_str().unwrap()
}

#[test]
fn find_gives_and_counts_each_exact_hit_under_its_heading() {
    let site = changes();
    let sandbox = using(&site.url, "allowHosts: 127.0.0.1");
    let page = read(&sandbox, &site.url, &["--find", "returning"]).ok();
    assert_eq!(page["matches"], 3);
    assert_mentions(markdown(&page), &["## Third", "Fixes the", "## Second", "Speeds up", "## First", "Adds"]);
    assert!(!markdown(&page).contains("Paragraph") && !markdown(&page).contains("carriage"), "{page:#}");

    let mut client = Client::rpc(&sandbox);
    for (text, count) in [("THE  returning clause", 2), ("clause. It ends", 1), ("second", 1), ("returned", 0), ("cafe", 0)] {
        let page = client.call("read", json!({"url": site.url, "find": text}));
        assert_eq!(page["matches"], count, "{text}");
        assert_eq!(page["notices"].to_string().contains("Not on the page"), count == 0, "{text}");
        assert_eq!(markdown(&page).contains("offset="), count > 0, "{text}");
    }
    let mut client = Client::of(&sandbox, &["mcp"]);
    let mut call = |arguments: Value| client.call("tools/call", json!({"name": "web_read", "arguments": arguments}));
    assert_mentions(call(json!({"url": site.url, "find": "RETURNING"}))["content"][0]["text"].as_str().unwrap(), &["3 matches"]);
    assert_eq!(call(json!({"url": site.url, "find": "None"}))["structuredContent"]["matches"], 0);
    assert!(call(json!({"url": site.url, "find": "None", "query": "None"}))["structuredContent"].get("matches").is_none());
}

#[test]
fn hits_that_do_not_fit_follow_with_the_next_offset() {
    let line = |number: usize| format!("{} in step {number}.\n", if number.is_multiple_of(7) { "ERROR" } else { "All is well" });
    let site = Mock::new(move |_| typed("text/plain", (1..=700).map(line).collect::<String>()));
    let sandbox = using(&site.url, "allowHosts: 127.0.0.1");
    let mut client = Client::rpc(&sandbox);
    let mut hits = String::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let page = client.call("read", json!({"url": site.url, "find": "error", "offset": offset, "maxChars": 1000}));
        assert!(page["matches"] == 100 && markdown(&page).chars().count() <= 1000, "{page:#}");
        hits.extend(markdown(&page).lines().filter(|line| line.contains("step")).map(|line| format!("{line}\n")));
        offset = page["nextOffset"].clone();
    }
    assert_eq!(hits, (7..=700).step_by(7).map(line).collect::<String>());
}

#[test]
fn a_reply_says_which_words_the_page_lacks() {
    let site = changes();
    let sandbox = using(&site.url, "allowHosts: 127.0.0.1");
    let mut client = Client::rpc(&sandbox);
    let mut ask = |query: &str| client.call("read", json!({"url": site.url, "query": query}));

    let quoted = ask("\"RETURNING\"");
    assert_eq!(markdown(&quoted).matches("RETURNING").count(), 3);
    assert!(!markdown(&quoted).contains("carriage") && !quoted.to_string().contains("Not on"), "{quoted:#}");
    assert_eq!(ask("如何取消asyncio任务")["notices"][1], r#"Not on the page: "取消", "任务". Only "asyncio" matched."#);
    assert_eq!(ask("speeding asyncio with uvloop")["notices"][1], r#"Not on the page: "uvloop"."#);
    assert!(!ask("\"clause. It ends\"").to_string().contains("Not on"));

    for (query, lacking) in [("\"Removes the RETURNING clause\"", "\"Removes the RETURNING clause\""), ("zebra", "\"zebra\"")] {
        let page = ask(query);
        assert_eq!(page["notices"][1], format!("Not on the page: {lacking}."));
        assert!(markdown(&page).contains("What each release") && markdown(&page).len() < 700, "{page:#}");
        assert!(page["outline"][0]["title"] == "Second" && !page.to_string().contains("best match"), "{page:#}");
    }
}

#[test]
fn a_search_says_that_its_pages_do_not_match() {
    let site = changes();
    let instance = answering(&[json!({"results": [{"url": site.url, "title": "Zebra"}]})]);
    let reply = using(&instance.url, "allowHosts: 127.0.0.1").run(&["search", "zebra", "--read", "1"]).ok();
    assert_mentions(&reply["notices"].to_string(), &["Not on the pages that were read: \\\"zebra", "No passage matches"]);
    assert!((40..700).contains(&markdown(&reply["sources"][0]).len()), "{reply:#}");
}

#[test]
fn lists_fit_the_budget_as_json_and_find_the_words_in_a_name() {
    let entry = |name: String| format!("<h2>{name}</h2><p>Read about <a href=/{name}>{name}</a> here, at some length.</p>");
    let names = (0..400).map(|number| format!("Directive{number}")).chain(["LimitRequestBody".to_owned()]);
    let page: String = names.map(entry).collect();
    let site = Mock::new(move |_| html(page.clone()));
    let sandbox = Sandbox::new();
    for flag in ["--outline", "--links"] {
        assert!((7000..=8000).contains(&read(&sandbox, &site.url, &[flag]).ok().to_string().len()), "{flag}");
    }
    let narrowed = read(&sandbox, &site.url, &["--links", "--outline", "--query", "limit request body"]).ok();
    assert_eq!([&narrowed["links"][0]["text"], &narrowed["outline"][0]["title"]], ["LimitRequestBody"; 2]);
}
