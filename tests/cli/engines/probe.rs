use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::{engines_at, named, names, reached, without_built_in};
use crate::support::mock::engine_reply;
use crate::support::{Mock, Reply, Run, Sandbox, wait_until};

fn results(count: usize, title: &str) -> Reply {
    let result = |n| json!({"url": format!("https://example.org/{}/{n}", title.len()), "title": title, "content": "."});
    Reply::json(&json!({"results": (0..count).map(result).collect::<Value>()}))
}

#[test]
fn engines_are_ranked_by_how_they_answer_and_the_recommendation_is_applied() {
    let mock = Mock::new(|request| {
        let query = request.param("q").unwrap();
        let late = |ms| {
            std::thread::sleep(Duration::from_millis(ms));
            results(2, &query)
        };
        match request.path().trim_matches('/') {
            "blocked" => Reply::new(429, ""),
            "flaky" if !query.is_ascii() => Reply::new(403, ""),
            "hanging" => late(60_000),
            "slow" => late(900),
            "empty" => results(0, ""),
            "junk" => results(10, "Cheap flights to the sun"),
            _ => results(8, &query),
        }
    });
    let settings = engines_at(&mock, &["blocked", "empty", "fast", "flaky", "hanging", "junk", "slow", "spare"])
        .replace("name: spare,", "name: spare, disabled: true,")
        .replace("name: hanging,", "name: hanging, timeout: 2,");
    let sandbox = Sandbox::prepared(&settings);
    sandbox.write_profile("settings.yml", &without_built_in(&sandbox, &settings, &[]));
    sandbox.run(&["start"]).ok();
    assert!(sandbox.run(&["engines", "apply"]).fails("usage").contains("engines probe"));

    let run = sandbox.run(&["engines", "probe"]);
    let probe = run.ok();
    assert_eq!(names(&probe), ["fast", "slow", "flaky", "empty", "junk", "blocked", "hanging"]);
    assert_eq!(probe["recommended"], json!(["fast", "slow"]));
    let verdicts: Value = names(&probe).iter().map(|name| named(&probe, name)["verdict"].clone()).collect();
    assert_eq!(verdicts, json!(["good", "good", "unreliable", "empty", "offTopic", "failed", "failed"]));
    let fast = named(&probe, "fast");
    let junk = named(&probe, "junk");
    assert_eq!(json!([fast["results"], fast["relevance"], fast["agreement"]]), json!([8, 100, 44]));
    assert_eq!(json!([junk["results"], junk["relevance"], junk["agreement"]]), json!([10, 0, 0]));
    assert!(named(&probe, "slow")["ms"].as_u64() >= Some(900));
    for (name, reason) in [("blocked", "too many requests"), ("hanging", "timeout")] {
        let grade = named(&probe, name);
        assert!(grade["score"] == 0 && grade["error"].as_str().unwrap().contains(reason), "{grade}");
    }
    let progress = run.lines().into_iter().filter(|line| line["event"] == "probed");
    assert_eq!(progress.map(|line| line["done"].clone()).collect::<Value>(), json!([1, 2, 3, 4, 5, 6, 7]));
    assert!(mock.requests().iter().all(|request| request.path() != "/spare/"));

    assert_eq!(sandbox.run(&["engines", "apply"]).ok()["enabled"], probe["recommended"]);
    assert_eq!(reached(&sandbox, &mock, "afterwards"), ["fast", "slow"]);
    assert_eq!(sandbox.run(&["engines", "list"]).ok()["lastProbe"], probe);
}

#[test]
fn all_adds_the_disabled_engines_three_at_a_time_and_nothing_is_cached() {
    let busy = AtomicUsize::new(0);
    let most = Arc::new(AtomicUsize::new(0));
    let seen = most.clone();
    let mock = Mock::new(move |request| {
        seen.fetch_max(busy.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        wait_until("three engines are asked at once", || seen.load(Ordering::SeqCst) >= 3);
        busy.fetch_sub(1, Ordering::SeqCst);
        engine_reply(request)
    });
    let settings =
        engines_at(&mock, &["a", "b", "c", "d", "e"]).replace("engine: json", "disabled: true, engine: json");
    let mut sandbox = Sandbox::prepared(&settings);
    assert!(sandbox.run(&["engines", "probe"]).fails("engines_failed").contains("--all"));
    let probe = sandbox.run(&["engines", "probe", "--all"]).ok();
    assert_eq!((names(&probe).len(), most.load(Ordering::SeqCst), mock.requests().len()), (5, 3, 20));

    sandbox.set_env("https_proxy", "http://me:hunter2@127.0.0.1:1");
    let table = Run::of(&mut sandbox.command(&["engines", "probe", "B"]));
    assert_eq!(mock.requests().len(), 24);
    assert!(table.stdout.contains("100%") && table.stdout.contains("Recommended: b\n"), "{table:#?}");
    assert!(table.stderr.contains("the proxy http://me:***@127.0.0.1:1") && table.stderr.contains("[1/1] b"));
    // SearXNG would run its default engines in its place.
    sandbox.run(&["engines", "probe", "nosuch"]).fails("unknown_engine");
    wait_until("the server that the probe started has ended", || sandbox.status()["state"] == "stopped");
}
