//! The plugin on a stand-in for the DSH after 0.2.1-rc.2: tests/dsh/next/host.js.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::host::{Machine, Release};
use super::permissions::the_route_refuses_strangers_paths_and_commands;
use super::web::Web;
use crate::provider::instance::assert_mentions;
use crate::support::{Mock, Reply, Sandbox, mock_settings, wait_until};

pub const PASSAGE: &str = "A lifetime elision rule lets the compiler infer the lifetimes in a signature.";

/// Serves as an instance whose results are its own pages.
pub fn instance_with_pages() -> Mock {
    Mock::new(|request| {
        if request.path().starts_with("/page") {
            let page = format!("<title>Lifetimes</title><article><h1>Lifetimes</h1><p>{PASSAGE}</p></article>");
            return Reply::new(200, page).header("Content-Type", "text/html");
        }
        let query = request.param("q").unwrap_or_default();
        let url = |n| format!("http://{}/page/{}/{n}", request.header("host").unwrap(), query.replace(' ', "-"));
        let result = |n| json!({"url": url(n), "title": format!("{query} {n}"), "content": "The snippet"});
        match query.as_str() {
            "blocked" => Reply::json(&json!({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]})),
            _ => Reply::json(&json!({"results": (0..8).map(result).collect::<Vec<_>>()})),
        }
    })
}

fn search(web: &Web, queries: &[impl serde::Serialize]) -> String {
    let answer = web.json("/caller", &json!({"method": "search", "queries": queries}));
    answer["text"].as_str().unwrap_or_else(|| panic!("{answer}")).to_owned()
}

#[test]
#[ignore = "needs Node"]
fn ten_queries_are_asked_at_once_and_spread_over_the_engines() {
    const QUERIES: usize = 10;
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    // No query is answered until all have been asked.
    let engine = || {
        let seen = seen.clone();
        Mock::new(move |request| {
            seen.lock().unwrap().extend(request.param("q").filter(|query| query.starts_with("topic")));
            wait_until("all queries are under way", || matches!(seen.lock().unwrap().len(), 0 | QUERIES));
            crate::support::mock::engine_reply(request)
        })
    };
    let engines = ["alpha", "beta", "gamma", "delta", "epsilon"].map(|name| (name, engine()));
    let named: Vec<_> = engines.iter().map(|(name, mock)| (*name, mock.url.as_str())).collect();
    let mut machine = Machine::with(Sandbox::prepared(&mock_settings(&named)), Mock::engine());
    machine.release = Release::Next;
    machine.connect_local("web");
    let web = machine.web();

    let queries: Vec<_> = (0..QUERIES).map(|n| format!("topic {n}")).collect();
    let told = search(&web, &queries);
    assert!(queries.iter().all(|query| told.contains(&format!("Result 1 for {query}"))), "{told}");
    let asked = engines.each_ref().map(|(_, mock)| mock.requests().len());
    assert!(asked.iter().all(|count| (1..QUERIES).contains(count)), "{asked:?}");
}

#[test]
#[ignore = "needs Node"]
fn summaries_the_new_default_provider_and_both_guards() {
    let mut machine = Machine::with(Sandbox::new(), instance_with_pages());
    machine.release = Release::Next;
    machine.connect("web", &[]).ok();
    let web = machine.web();
    the_cards_route_is_never_unguarded(&web);
    our_route_refuses_private_pages_with_the_reader_off(&machine, &web);
    summaries_need_the_reader(&machine, &web);

    let told = search(&web, &["blocked", "fine"]);
    assert_mentions(&told, &["engines_failed", "Fix:", "fine 0"]);
    web.act("allowSearchFallback", json!({"allowed": true}));
    assert_mentions(&search(&web, &["blocked"]), &["deepseek-search-api", "may charge a fee", "CAPTCHA"]);

    // The tool stays on offer, because only its failure can tell the model what to do.
    web.act("allowSearchFallback", json!({"allowed": false}));
    web.act("save", json!({"options": {"baseURL": ""}}));
    assert_mentions(&search(&web, &["early"]), &["not_prepared", "Prepare and start"]);
}

fn the_cards_route_is_never_unguarded(web: &Web) {
    let status = |cookie: &str| {
        let headers = [("Content-Type", "application/json"), ("Cookie", cookie)];
        web.post("/searxng-bootstrap/api", &headers[..1 + usize::from(!cookie.is_empty())], r#"{"action":"state"}"#).0
    };
    for (guard, expected) in [("nothing", [503; 3]), ("admit", [401, 403, 200]), ("server", [401, 403, 200])] {
        web.json("/caller", &json!({"method": "guard", "by": guard}));
        assert_eq!(["", "login=guest", "login=owner"].map(status), expected, "{guard}");
    }
    the_route_refuses_strangers_paths_and_commands(web);
}

fn our_route_refuses_private_pages_with_the_reader_off(machine: &Machine, web: &Web) {
    web.act("allowFetchFallback", json!({"allowed": true}));
    let port = machine.engine.port;
    let requests = machine.engine.requests().len();
    for start in ["http://127.0.0.1", "https://127.0.0.1", "http://localhost", "https://localhost", "https://127.1"] {
        let told = web.fetch(&format!("{start}:{port}/page")).to_string();
        assert_mentions(&told, &["address_refused", "Allowed private hosts"]);
    }
    assert_eq!(machine.engine.requests().len(), requests);
    assert_eq!(web.fetch("https://page.test/")["body"]["content"], "fetched by DSH");
    assert_mentions(&web.fetch("https://page.test/refused").to_string(), &["paid page", "connection refused"]);

    web.act("save", json!({"options": {"allowHosts": "127.0.0.1"}}));
    let body = web.fetch(&format!("{}/page", machine.engine.url))["body"].take();
    assert!(body["kind"] == "html" && body["content"].to_string().contains("<article>"), "{body}");
}

fn summaries_need_the_reader(machine: &Machine, web: &Web) {
    let pages = |about: &str| {
        machine.engine.requests().iter().filter(|request| request.path().starts_with(&format!("/page/{about}"))).count()
    };
    assert!(!search(web, &["lifetime off"]).contains(PASSAGE) && pages("lifetime") == 0);
    web.act("allowReader", json!({"allowed": true}));
    // A page that a busy machine reads too late has no summary.
    wait_until("a source has its summary", || search(web, &["lifetime elision"]).contains(PASSAGE));

    let queries: Vec<_> = (0..10).map(|n| format!("batch lifetime {n}")).collect();
    search(web, &queries);
    assert!(pages("batch") <= 20, "{} pages were asked for, to fill ten sources", pages("batch"));
}
