//! The three outcomes, and every shape that a SearXNG release has given its replies.

use serde_json::{Value, json};

use super::instance::{answering, assert_mentions, failed, one_result, queries, search, using};
use crate::support::{Run, Sandbox};

fn read(body: Value) -> Value {
    search(&answering(&[body]), &["q", "--max-results", "100"]).ok()
}

/// What each of these results becomes, without its address.
fn sources(results: Vec<Value>) -> Vec<Value> {
    let addressed = results.into_iter().enumerate().map(|(n, mut result)| {
        result["url"] = json!(format!("https://example.org/{n}"));
        result
    });
    let mut sources = read(json!({"results": addressed.collect::<Vec<_>>()}))["sources"].as_array().unwrap().clone();
    sources.iter_mut().for_each(|source| drop(source.as_object_mut().unwrap().shift_remove("url")));
    sources
}

#[test]
fn blocked_engines_are_a_failure_with_names_and_reasons() {
    let instance = answering(&[failed(&["CAPTCHA", "Suspended: too many requests"])]);
    let told = search(&instance, &["q"]).fails("engines_failed");
    assert_mentions(&told, &["bing (CAPTCHA)", "brave (Suspended: too many requests)", "does not mean"]);
    assert_eq!(queries(&instance).len(), 1);
}

#[test]
fn nothing_found_is_no_failure() {
    assert_eq!(read(failed(&[])), json!({"sources": [], "truncated": false, "failedEngines": []}));
}

#[test]
fn results_name_the_engines_that_failed_in_whatever_language() {
    let mut body = one_result();
    body["unresponsive_engines"] = json!([["brave", "暂停服务: 请求过于频繁"], ["qwant"], "yahoo", null]);
    let unexplained = |name| json!({"name": name, "reason": "no reason given"});
    let expected =
        json!([{"name": "brave", "reason": "暂停服务: 请求过于频繁"}, unexplained("qwant"), unexplained("yahoo")]);
    assert_eq!(read(body)["failedEngines"], expected);
}

#[test]
fn only_timeouts_are_tried_again_and_only_once() {
    let instance = answering(&[failed(&["timeout", "timeout"]), one_result()]);
    assert_eq!(search(&instance, &["q"]).ok()["sources"][0]["url"], "https://example.org/");
    for (reasons, tries) in [(["timeout", "timeout"], 2), (["timeout", "CAPTCHA"], 1)] {
        let instance = answering(&[failed(&reasons)]);
        search(&instance, &["q"]).fails("engines_failed");
        assert_eq!(queries(&instance).len(), tries);
    }
}

#[test]
fn an_infobox_alone_is_output_wherever_its_link_is() {
    let infoboxes = json!([
        {"infobox": "Rust", "id": "https://example.org/id", "url": null, "title": "", "content": "A language", "positions": "", "score": 0},
        {"infobox": "Go", "id": null, "urls": [{"title": "Site", "url": "https://example.org/go"}], "attributes": [{"label": "Year", "value": 2009}]},
    ]);
    let found = read(json!({"results": [], "infoboxes": infoboxes, "unresponsive_engines": [["bing", "CAPTCHA"]]}));
    let expected = json!([
        {"title": "Rust", "text": "A language", "url": "https://example.org/id"},
        {"title": "Go", "text": "Year: 2009", "url": "https://example.org/go"},
    ]);
    assert_eq!((&found["answers"], &found["sources"]), (&expected, &json!([])));
}

#[test]
fn answers_may_be_text_objects_translations_or_weather() {
    let now = json!({"location": {"name": "Oslo"}, "temperature": {"val": -3.5, "unit": "°C"}, "condition": "snow", "summary": null});
    let answers = json!([
        "42",
        {"answer": "43", "url": null},
        {"answer": "44", "url": "https://example.org/44"},
        {"translations": [{"text": "Haus", "examples": []}, {"text": "Heim"}]},
        {"current": now, "forecasts": []},
        {"template": "answer/future.html"},
    ]);
    let expected = json!([
        {"text": "42"}, {"text": "43"}, {"text": "44", "url": "https://example.org/44"},
        {"text": "Haus; Heim"}, {"text": "Oslo, -3.5 °C, snow"},
    ]);
    assert_eq!(read(json!({"answers": answers}))["answers"], expected);
}

#[test]
fn a_narrow_search_that_finds_nothing_says_how_to_widen_it() {
    let found =
        search(&answering(&[failed(&[])]), &["q", "--categories", "news", "--time-range", "day", "--page", "2"]).ok();
    assert_mentions(&found["notices"].to_string(), &["Only news", "time range", "one page"]);
}

#[test]
fn every_top_level_field_is_optional_and_the_estimate_is_ignored() {
    let results = &one_result()["results"];
    let whole = json!({
        "query": "q", "number_of_results": 0, "results": results, "answers": null, "corrections": [],
        "infoboxes": {}, "suggestions": [], "unresponsive_engines": [], "added_later": {"a": 1},
    });
    assert_eq!(read(whole), read(one_result()));
    assert_eq!(
        read(json!({"query": "q", "corrections": ["a"], "suggestions": ["b", 7]}))["suggestions"],
        json!(["a", "b"])
    );
}

#[test]
fn fields_that_are_not_used_may_have_any_type() {
    let results = vec![
        json!({"length": null, "parsed_url": null, "positions": [1, 2], "score": 7.5}),
        json!({"length": 61.0, "parsed_url": ["https", "example.org", "/", "", "", ""], "positions": "", "score": 1}),
        json!({"length": "1:01", "title": "", "content": null}),
        json!({"title": null, "content": " \n"}),
        json!({"title": ["a"], "content": {"b": 1}}),
    ];
    assert_eq!(sources(results), vec![json!({}); 5]);
}

#[test]
fn dates_are_iso_or_absent() {
    let table = [
        (json!({"publishedDate": "2025-01-02T03:04:05+00:00"}), json!("2025-01-02T03:04:05+00:00")),
        (json!({"publishedDate": "2025-01-02T03:04:05.678901-03:30"}), json!("2025-01-02T03:04:05-03:30")),
        (json!({"publishedDate": "2025-01-02T03:04:05Z"}), json!("2025-01-02T03:04:05+00:00")),
        (json!({"publishedDate": "2025-01-02T03:04:05.678901"}), json!("2025-01-02T03:04:05")),
        (json!({"publishedDate": "2025-01-02"}), json!("2025-01-02")),
        (json!({"publishedDate": null, "pubdate": ""}), Value::Null),
        (json!({"publishedDate": "2019"}), Value::Null),
        (json!({"publishedDate": "Jan 2, 2025"}), Value::Null),
        (json!({"publishedDate": "2025-13-45T00:00:00"}), Value::Null),
        (
            json!({"publishedDate": "3 hours ago", "pubdate": "2025-01-02 03:04:05+0000"}),
            json!("2025-01-02T03:04:05+00:00"),
        ),
        (json!({"pubdate": "2025-01-02 03:04:05"}), json!("2025-01-02T03:04:05")),
    ];
    let (results, expected): (_, Vec<_>) = table.into_iter().unzip();
    assert_eq!(sources(results).iter().map(|source| source["publishedAt"].clone()).collect::<Vec<_>>(), expected);
}

#[test]
fn only_web_addresses_are_kept_and_each_once() {
    let urls = json!([
        null,
        "magnet:?xt=urn:btih:0",
        "javascript:alert(1)",
        "/relative",
        "https://bücher.example/a",
        "https://xn--bcher-kva.example/a",
        "http://example.org/b",
        "http://example.org/b"
    ]);
    let results: Vec<_> = urls.as_array().unwrap().iter().map(|url| json!({"url": url})).chain([json!(null)]).collect();
    let expected = json!([{"url": "https://xn--bcher-kva.example/a"}, {"url": "http://example.org/b"}]);
    assert_eq!(read(json!({"results": results}))["sources"], expected);
    assert_mentions(&read(json!({"results": results[..2]}))["notices"].to_string(), &["left out: 2"]);
}

#[test]
fn text_is_one_bounded_line_without_control_characters() {
    let result = json!({"title": " Two\r\n lines\u{1b}[2J\u{9b}\u{202e} ", "content": "字".repeat(5000)});
    assert_eq!(sources(vec![result]), [json!({"title": "Two lines[2J", "snippet": "字".repeat(999) + "…"})]);
}

#[test]
fn the_count_is_cut_after_duplicates_are_dropped() {
    let results: Vec<_> = [1, 1, 2, 3].map(|n| json!({"url": format!("https://example.org/{n}")})).into();
    let instance = answering(&[json!({"results": results})]);
    for (limit, truncated) in [(2, true), (3, false)] {
        let found = using(&instance.url, &format!("maxResults: {limit}")).run(&["search", "q"]).ok();
        assert_eq!((found["sources"].as_array().unwrap().len(), &found["truncated"]), (limit, &json!(truncated)));
    }
}

#[test]
fn a_terminal_gets_the_results_on_stdout_and_the_warning_on_stderr() {
    let results = json!([{"url": "https://example.org/a", "title": "A\u{7}", "content": "About a"}, {"url": "https://example.org/b"}]);
    let instance =
        answering(&[json!({"results": results, "answers": ["42"], "unresponsive_engines": [["brave", "timeout"]]})]);
    let run = Run::of(&mut Sandbox::new().command(&["search", "q", "--url", &instance.url]));
    assert_eq!(run.stdout, "42\n\n1. A\n   https://example.org/a\n   About a\n\n2. https://example.org/b\n");
    assert_eq!(run.stderr, "warning: some engines failed: brave (timeout)\n");
}
