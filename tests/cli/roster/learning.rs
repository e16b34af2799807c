//! What searches and tests teach the ledger, and what follows for the next search.

use std::fs;

use serde_json::json;

use super::{Engines, Mood, engine_in, error_of, givers, health, pass_time, plain_givers, wait_for_health};
use crate::support::{Run, Sandbox, get, wait_until};

#[test]
fn a_failing_engine_rests_the_reserve_stands_in_for_every_client_and_it_comes_back() {
    let engines = Engines::new();
    let settings = engines.settings(&["a"], &["spare", "ruledout"]);
    let (sandbox, url) = Sandbox::serving(&settings);
    sandbox.run(&["config", "set", "reserveEngines", "spare"]).ok();
    sandbox.run(&["config", "set", "enginesPerSearch", "1"]).ok();
    let search = |query: &str| sandbox.run(&["search", query]).ok();

    engines.set("a", Mood::Fails);
    assert_eq!(givers(&search("green tea")), "spare");
    wait_for_health(&sandbox, "a", "resting: HTTP error");
    assert_eq!((search("white tea")["failedEngines"].clone(), engines.asked("white tea")), (json!([]), "spare".into()));
    assert_eq!(plain_givers(&url, "black tea"), "spare");
    get(&format!("{url}/search?format=json&q=own"), &[("Cookie", r#"disabled_engines="spare__general""#)]);
    assert_eq!([engines.asked("black tea"), engines.asked("own")], ["spare", "a"]);

    for shown in [sandbox.status(), sandbox.run(&["engines", "list"]).ok()] {
        let resting = engine_in(&shown, "a");
        assert!(resting["testedAt"].is_string() && resting["restsUntil"].is_string(), "{shown}");
    }
    assert!(Run::of(&mut sandbox.command(&["status"])).stdout.contains("a (HTTP error)"));
    assert!(sandbox.run(&["doctor"]).stdout.contains("a (HTTP error) is resting"));

    engines.set("a", Mood::Good);
    pass_time(&sandbox, 60.0);
    assert_eq!((givers(&search("rose tea")).is_empty(), engines.requests_to("ruledout")), (false, 0));
    wait_for_health(&sandbox, "a", "good");
    for file in fs::read_dir(sandbox.profile("state")).unwrap() {
        assert!(!fs::read_to_string(file.unwrap().path()).unwrap_or_default().contains(" tea"));
    }
    assert_eq!(fs::read_to_string(sandbox.profile("settings.yml")).unwrap(), settings);
}

#[test]
fn an_engine_that_passes_every_test_and_gives_users_junk_is_shown_as_such() {
    let engines = Engines::new();
    let (sandbox, _) = Sandbox::serving(&engines.settings(&["bing"], &["spare"]));
    sandbox.run(&["config", "set", "reserveEngines", "spare"]).ok();
    sandbox.run(&["config", "set", "enginesPerSearch", "1"]).ok();
    engines.set("bing", Mood::Says(&["Best Buy: official online store"; 8]));
    let reply = sandbox.run(&["search", "best chair"]).ok();
    assert_eq!(givers(&reply), "spare");
    wait_until("it has been tested", || engine_in(&sandbox.status(), "bing")["testedAt"].is_string());
    assert_eq!(health(&sandbox.status(), "bing"), "failing: off topic");

    let named = sandbox.run(&["search", "best kettle", "--engines", "bing"]).ok();
    assert_eq!((givers(&named), named.get("notices")), ("bing".into(), None));
}

#[test]
fn an_empty_list_counts_against_an_engine_only_when_another_finds_something() {
    let engines = Engines::new();
    let all = ["a", "b", "c", "d", "e", "f"];
    let (sandbox, _) = Sandbox::serving(&engines.settings(&all, &[]));
    sandbox.run(&["search", "tea", "--engines", &all.join(",")]).ok();
    engines.set_all(&all, Mood::Says(&[]));
    assert_eq!(sandbox.run(&["search", "xqzzy"]).ok()["sources"], json!([]));
    // A busy machine makes engines late, and each of those is backed by another.
    assert!(engines.asked("xqzzy").split(' ').count() >= 3);
    assert_eq!(all.map(|name| health(&sandbox.status(), name)), ["good"; 6]);

    sandbox.run(&["config", "set", "engines", "a"]).ok();
    sandbox.run(&["config", "set", "reserveEngines", "b"]).ok();
    sandbox.run(&["config", "set", "enginesPerSearch", "1"]).ok();
    engines.set("a", Mood::Empty);
    engines.set("b", Mood::Good);
    assert_eq!(givers(&sandbox.run(&["search", "green tea"]).ok()), "b");
    wait_for_health(&sandbox, "a", "resting: no results");

    // With no other engine it is asked, and its silence is then no answer.
    sandbox.run(&["config", "set", "reserveEngines", "off"]).ok();
    assert!(sandbox.run(&["search", "white tea"]).fails("engines_failed").contains("a (no results)"));
}

#[test]
fn right_rows_in_other_words_are_kept_and_nobody_rests() {
    let engines = Engines::new();
    let (sandbox, _) = Sandbox::serving(&engines.settings(&["a", "b"], &[]));
    engines.set("a", Mood::Says(&["Scaling a Kubernetes workload"; 8]));
    engines.set("b", Mood::Says(&["Autoscaling walkthrough"; 8]));
    let reply = sandbox.run(&["search", "k8s hpa"]).ok();
    assert_eq!((reply["sources"].as_array().unwrap().len(), &reply["failedEngines"]), (16, &json!([])));
    assert!(!sandbox.status().to_string().contains("reason"));
}

#[test]
fn a_resting_engine_is_asked_when_the_last_one_fails_and_is_untried_once_its_entry_changes() {
    let engines = Engines::new();
    let settings = engines.settings(&["a", "b"], &[]);
    let (sandbox, _) = Sandbox::serving(&settings);
    engines.set("a", Mood::Fails);
    sandbox.run(&["search", "green tea"]).ok();
    wait_for_health(&sandbox, "a", "resting: HTTP error");

    engines.set("a", Mood::Good);
    engines.set("b", Mood::Fails);
    assert_eq!(givers(&sandbox.run(&["search", "black tea"]).ok()), "a");
    wait_for_health(&sandbox, "b", "resting: HTTP error");

    sandbox.write_profile("settings.yml", &settings.replace("/b/", "/mended/"));
    sandbox.run(&["restart"]).ok();
    let listing = sandbox.run(&["engines", "list"]).ok();
    assert_eq!([health(&listing, "a"), health(&listing, "b")], ["good", "untried"]);
}

#[test]
fn a_probe_feeds_the_same_ledger_and_no_outdated_grade_is_shown() {
    let engines = Engines::new();
    let (sandbox, _) = Sandbox::serving(&engines.settings(&["a", "b"], &["spare"]));
    engines.set_all(&["a", "b"], Mood::Fails);
    assert_eq!(error_of(&sandbox.run(&["search", "advised"]))["remedy"], "probe_engines");
    wait_until("both were tested", || sandbox.status().to_string().matches("testedAt").count() == 2);
    engines.set("b", Mood::Good);
    let recommended = sandbox.run(&["engines", "probe", "--all"]).ok()["recommended"].take();
    assert!(recommended == json!(["b", "spare"]) || recommended == json!(["spare", "b"]), "{recommended}");
    let graded = || {
        let listing = sandbox.run(&["engines", "list"]).ok();
        (
            health(&listing, "a").contains("HTTP error"),
            listing["lastProbe"]["engines"].to_string().contains(r#""name":"a""#),
        )
    };
    assert_eq!(graded(), (true, true));

    engines.set("a", Mood::Good);
    pass_time(&sandbox, 600.0);
    sandbox.run(&["search", "cured"]).ok();
    wait_for_health(&sandbox, "a", "good");
    assert_eq!(graded(), (false, false));
}

#[test]
fn a_damaged_or_newer_record_costs_only_what_was_learnt() {
    let engines = Engines::new();
    let (sandbox, _) = Sandbox::serving(&engines.settings(&["good"], &[]));
    sandbox.run(&["config", "set", "cacheMs", "0"]).ok();
    sandbox.run(&["search", "tea"]).ok();
    let newer = r#"{"format":2,"engines":7}"#;
    for path in ["state/ledger.json", "state/roster.json"].map(|file| sandbox.profile(file)) {
        let sound = fs::read_to_string(&path).unwrap();
        for damage in ["\0\0\0\0", &sound[..sound.len() / 2], &sound.replace('1', "-9e99"), newer] {
            fs::write(&path, damage).unwrap();
            assert_eq!(givers(&sandbox.run(&["search", "tea"]).ok()), "good");
            assert_eq!(fs::read_to_string(&path).unwrap() == damage, damage == newer);
        }
        assert_eq!(sandbox.status()["state"], "ready");
        fs::write(&path, sound).unwrap();
    }
}

#[test]
fn what_an_earlier_release_had_learnt_is_kept() {
    let engines = Engines::new();
    let (sandbox, _) = Sandbox::serving(&engines.settings(&["a", "b"], &[]));
    sandbox.run(&["search", "tea", "--engines", "a"]).ok();
    let read = |file| serde_json::from_slice::<serde_json::Value>(&fs::read(sandbox.profile(file)).unwrap()).unwrap();
    let (mut released, ledger) = (read("state/roster.json"), read("state/ledger.json"));
    let now = jiff::Timestamp::now().as_second();
    released.as_object_mut().unwrap().remove("additions");
    released["network"] = ledger["network"].clone();
    released["histories"] = json!({
        "a": {"hasWorked": true, "reason": null, "testedAt": now, "retryAt": null, "rests": 0, "isSlow": false},
        "b": {"hasWorked": false, "reason": "CAPTCHA", "testedAt": now, "retryAt": now + 900, "rests": 5},
    });
    sandbox.write_profile("state/roster.json", &released.to_string());
    fs::remove_file(sandbox.profile("state/ledger.json")).unwrap();
    for query in ["green tea", "black tea"] {
        assert_eq!(["a", "b"].map(|name| health(&sandbox.status(), name)), ["good", "resting: CAPTCHA"]);
        assert_eq!((givers(&sandbox.run(&["search", query]).ok()), engines.requests_to("b")), ("a".into(), 0));
    }
}
