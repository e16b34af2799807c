//! What is sent to an instance, and what is refused before anything is.

use serde_json::json;

use super::instance::{assert_mentions, healthy, last, queries, search, using};
use crate::support::mock::engine_reply;
use crate::support::{Mock, Reply, Sandbox};

#[test]
fn an_address_works_however_it_was_pasted() {
    let instance = Mock::new(healthy);
    let sandbox = Sandbox::new();
    let table = [
        ("", "/search"),
        ("/", "/search"),
        ("/search", "/search"),
        ("/search/", "/search"),
        ("/search?q=%s", "/search"),
        ("/?q=<query>", "/search"),
        ("/searxng", "/searxng/search"),
        ("/searxng/ ", "/searxng/search"),
        ("/searxng/search?q={query}&engines=a,b#top", "/searxng/search"),
        ("/research", "/research/search"),
        ("/search/search", "/search/search"),
    ];
    for (pasted, path) in table {
        sandbox.run(&["config", "set", "baseUrl", &format!("{}{pasted}", instance.url)]).ok();
        sandbox.run(&["search", "q"]).ok();
        assert_eq!(last(&instance).target, format!("{path}?q=q&format=json&locale=en"), "{pasted}");
    }
    sandbox.run(&["search", "q", "--url", &format!("127.0.0.1:{}", instance.port)]).ok();
    for wrong in ["search.example.org", "ftp://127.0.0.1", "8888", "http://"] {
        assert_mentions(&sandbox.run(&["config", "set", "baseURL", wrong]).fails("invalid_config"), &["http://"]);
    }
}

#[test]
fn a_query_that_cannot_work_is_refused_here() {
    let instance = Mock::new(healthy);
    let table: [(&[&str], &str); 8] = [
        (&[""], "invalid_query"),
        (&[" \t\u{3000}\u{1b}"], "invalid_query"),
        (&["q", "--time-range", "hour"], "invalid_query"),
        (&["q", "--language", "english"], "invalid_query"),
        (&["q", "--page", "0"], "invalid_query"),
        (&["q", "--max-results", "0"], "invalid_query"),
        (&["q", "--safesearch", "3"], "invalid_query"),
        (&[&"word ".repeat(500)], "too_large"),
    ];
    for (args, code) in table {
        search(&instance, args).fails(code);
    }
    assert!(instance.requests().is_empty());
}

#[test]
fn a_query_stays_one_parameter() {
    let instance = Mock::new(healthy);
    let query = "c++ & 100% 中文 #1 ?format=html&engines=x a != b ::new <div>";
    search(&instance, &[query]).ok();
    assert_eq!((queries(&instance), last(&instance).param("engines")), (vec![query.into()], None));
    search(&instance, &[&"𠀀".repeat(2000)]).ok();
}

#[test]
fn a_language_is_sent_as_searxng_spells_it_and_all_sends_none() {
    let instance = Mock::new(healthy);
    let table = [
        ("zh-Hans", Some("zh-CN")),
        ("en_US", Some("en-US")),
        ("zh-hant-hk", Some("zh-HK")),
        ("de_DE.UTF-8", Some("de-DE")),
        ("auto", Some("auto")),
        ("ALL", None),
    ];
    let sandbox = using(&instance.url, "language: no");
    for (given, sent) in table {
        sandbox.run(&["search", "q", "--language", given]).ok();
        assert_eq!(last(&instance).param("language").as_deref(), sent);
    }
    sandbox.run(&["search", "q"]).ok();
    assert_eq!(last(&instance).param("language").unwrap(), "no");
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let saved = Mock::new(healthy);
    let instance = Mock::new(healthy);
    let mut sandbox = using(&saved.url, "language: fr\nmaxResults: 3\nsafesearch: strict");
    sandbox.set_env("SEARXNG_BASE_URL", &instance.url);
    sandbox.set_env("SEARXNG_LANGUAGE", "de");
    sandbox.set_env("SEARXNG_MAX_RESULTS", "2");
    assert_eq!(sandbox.run(&["search", "q"]).ok()["sources"].as_array().unwrap().len(), 2);
    assert_eq!(last(&instance).target, "/search?q=q&format=json&locale=en&language=de&safesearch=2");
    let flags =
        ["search", "q", "--language", "ja", "--time-range", "Week", "--page", "2", "--safesearch", "off", "-n", "1"];
    assert_eq!(sandbox.run(&flags).ok()["sources"].as_array().unwrap().len(), 1);
    assert_eq!(
        last(&instance).target,
        "/search?q=q&format=json&locale=en&language=ja&time_range=week&safesearch=0&pageno=2"
    );
    assert!(saved.requests().is_empty());
}

#[test]
fn naming_engines_or_categories_replaces_both_saved_options() {
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "engines: bing\ncategories: [general]");
    let table: [(&[&str], _, _); 3] = [
        (&[], Some("bing"), Some("general")),
        (&["--engines", "Bing, wp"], Some("bing,wikipedia"), None),
        (&["--categories", "News"], None, Some("news")),
    ];
    for (flags, engines, categories) in table {
        sandbox.run(&[&["search", "q"], flags].concat()).ok();
        let sent = last(&instance);
        assert_eq!((sent.param("engines").as_deref(), sent.param("categories").as_deref()), (engines, categories));
    }
}

#[test]
fn a_mistyped_engine_or_category_gets_a_suggestion_and_no_search() {
    let instance = Mock::new(healthy);
    assert_mentions(
        &search(&instance, &["q", "--engines", "bing,wikipeda"]).fails("unknown_engine"),
        &["mean \"wikipedia\""],
    );
    assert_mentions(&search(&instance, &["q", "--categories", "nwes"]).fails("unknown_engine"), &["mean \"news\""]);
    assert_mentions(&search(&instance, &["q", "--engines", "zzz"]).fails("unknown_engine"), &["bing, wikipedia"]);
    assert!(queries(&instance).is_empty());
}

#[test]
fn the_engine_list_of_any_release_is_understood() {
    let old = json!({"engines": [{"name": "bing", "supported_languages": ["en"]}], "plugins": [{"name": "Hash plugin"}], "version": "1.0.0", "brand": {"CONTACT_URL": false}});
    let new = json!({
        "engines": [{"name": "bing", "languages": [], "regions": [], "enabled": false}], "plugins": [{"name": "hash_plugin"}],
        "version": "2026.8.22+9fea41204+dirty", "brand": {"CONTACT_URL": null}, "limiter": {"enabled": false}, "public_instance": false,
    });
    for config in [old, new] {
        let instance =
            Mock::new(
                move |request| if request.path() == "/config" { Reply::json(&config) } else { engine_reply(request) },
            );
        assert_eq!(search(&instance, &["q", "--engines", "bing"]).ok().get("notices"), None);
        search(&instance, &["q", "--engines", "bong"]).fails("unknown_engine");
    }
}

#[test]
fn names_that_cannot_be_checked_are_sent_with_a_notice() {
    let instance =
        Mock::new(|request| if request.path() == "/config" { Reply::new(404, "") } else { engine_reply(request) });
    assert_mentions(&search(&instance, &["q", "--engines", "any"]).ok()["notices"].to_string(), &["not checked"]);
    assert_eq!(last(&instance).param("engines").unwrap(), "any");
}

#[test]
fn the_headers_are_honest_and_pass_the_limiters_checks() {
    let instance = Mock::new(healthy);
    search(&instance, &["q"]).ok();
    let sent = last(&instance);
    assert!(sent.header("user-agent").unwrap().starts_with("searxng-bootstrap/"));
    let names = ["accept", "accept-encoding", "accept-language", "connection", "x-forwarded-for"];
    assert_eq!(
        names.map(|name| sent.header(name)),
        [Some("application/json, */*;q=0.1"), Some("gzip"), Some("*"), None, None]
    );

    using(&instance.url, "forwardedFor: true").run(&["search", "q"]).ok();
    assert_eq!(last(&instance).header("x-forwarded-for"), Some("127.0.0.1"));
}

#[test]
fn loopback_is_never_proxied() {
    let instance = Mock::new(healthy);
    let proxy = Mock::new(healthy);
    let mut sandbox = Sandbox::new();
    for variable in ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY"] {
        sandbox.set_env(variable, &proxy.url);
    }
    sandbox.run(&["search", "q", "--url", &instance.url]).ok();
    assert_eq!((instance.requests().len(), proxy.requests().len()), (1, 0));
    assert!(!sandbox.home.exists(), "an existing instance needs nothing on disk");
}

#[test]
fn the_request_log_is_private_and_capped() {
    use std::os::unix::fs::PermissionsExt;
    let instance = Mock::new(healthy);
    let sandbox = using(&instance.url, "requestLog: true");
    let log = sandbox.profile("logs/requests.log");
    sandbox.write_profile("logs/requests.log", &"x".repeat(600 << 10));
    sandbox.run(&["search", "first"]).ok();
    sandbox.run(&["search", "second", "--engines", "zzz"]).fails("unknown_engine");

    let text = std::fs::read_to_string(&log).unwrap();
    let lines: Vec<serde_json::Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let seen: Vec<_> =
        lines.iter().map(|line| json!([line["query"], line["to"][0], line["sources"], line["error"]])).collect();
    assert_eq!(
        seen,
        [json!(["first", instance.url, 3, null]), json!(["second", instance.url, null, "unknown_engine"])]
    );
    assert_eq!(log.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(sandbox.profile("logs/requests.log.1").exists());
}
