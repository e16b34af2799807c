//! Searches spread over the engines, and a block is neither lengthened nor outlasted.

use serde_json::json;

use super::{Engines, Mood, engine_in, error_of, givers, health, pass_time, plain_givers};
use crate::support::{Sandbox, mock_settings};

#[test]
fn commands_at_once_stay_within_each_allowance_and_a_spent_one_refuses_no_search() {
    let engines = Engines::new();
    let all = ["a", "b", "c", "d"];
    let (sandbox, _) = Sandbox::serving(&engines.settings(&all, &[]));
    let limits = all.map(|name| (name.to_owned(), json!({"burst": 8, "perMinute": 0.01})));
    sandbox.run(&["config", "set", "engineLimits", &json!(serde_json::Map::from_iter(limits)).to_string()]).ok();
    std::thread::scope(|scope| {
        for number in 0..8 {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.run(&["search", &format!("tea {number}")]).ok());
        }
    });
    let requests = all.map(|name| engines.requests_to(name));
    assert!(requests.iter().all(|count| (1..=8).contains(count)), "{requests:?}");

    sandbox.run(&["config", "set", "cacheMs", "0"]).ok();
    while all.iter().any(|name| engine_in(&sandbox.status(), name)["allowance"] != 0) {
        sandbox.run(&["search", "tea", "--engines", "a,b,c,d"]).ok();
    }
    assert!(!givers(&sandbox.run(&["search", "one more"]).ok()).is_empty());
}

#[test]
fn a_blocked_engine_is_sent_nothing_and_one_that_limited_the_rate_is_tried_once_a_minute() {
    let engines = Engines::new();
    let all = ["a", "b", "denies"];
    let (sandbox, _) = Sandbox::serving(&engines.settings(&all, &[]));
    sandbox.run(&["search", "tea", "--engines", "a,b,denies"]).ok();
    engines.set_all(&["a", "b"], Mood::Limits);
    engines.set("denies", Mood::Denies);
    let requests = || all.map(|name| engines.requests_to(name) - 1);

    for args in [&["search", "one"][..], &["search", "two"], &["search", "named", "--engines", "a,denies"]] {
        let error = error_of(&sandbox.run(args));
        assert!((1..=60).contains(&error["retryAfter"].as_u64().unwrap()), "{error}");
        assert!(error["remedy"] == "retry" && error["hint"].as_str().unwrap().contains("Reading pages still works"));
        assert_eq!(requests(), [1, 1, 1]);
    }
    let status = sandbox.status();
    let [limited, denied] = ["a", "denies"].map(|name| engine_in(&status, name));
    assert!(limited["allowance"] == 0 && limited["restsUntil"].as_str() < denied["restsUntil"].as_str(), "{status}");

    pass_time(&sandbox, 60.0);
    error_of(&sandbox.run(&["search", "three"]));
    assert_eq!(requests().iter().sum::<usize>(), 4);
    assert_eq!(
        engine_in(&sandbox.status(), "a")["restsUntil"],
        limited["restsUntil"].as_str().map(a_minute_less).unwrap()
    );

    engines.set_all(&all, Mood::Good);
    pass_time(&sandbox, 60.0);
    assert_eq!(givers(&sandbox.run(&["search", "four"]).ok()).len(), 1);
    assert_eq!((requests()[2], health(&sandbox.status(), "denies")), (1, "resting: access denied".into()));
}

fn a_minute_less(time: &str) -> String {
    (time.parse::<jiff::Timestamp>().unwrap() - jiff::SignedDuration::from_secs(60)).to_string()
}

#[test]
fn searxngs_own_suspension_shields_an_engine_from_clients_of_the_plain_address() {
    let engines = Engines::new();
    let (sandbox, url) = Sandbox::serving(&mock_settings(&[("a", &format!("{}/a", engines.mock.url))]));
    engines.set("a", Mood::Limits);
    (0..3).for_each(|number| drop(plain_givers(&url, &format!("tea {number}"))));
    assert!(error_of(&sandbox.run(&["search", "tea"]))["retryAfter"].is_u64());
    assert_eq!((engines.requests_to("a"), health(&sandbox.status(), "a")), (1, "resting: too many requests".into()));
}
