//! Engines are asked one by one, and a search waits for no straggler.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{Engines, Mood, error_of, givers, wait_for_health};
use crate::provider::client::Client;
use crate::support::mock::engine_reply;
use crate::support::{Mock, Sandbox, get, mock_settings, wait_until};

#[test]
fn a_search_replies_without_a_straggler_whose_answer_still_teaches_after_the_command_has_ended() {
    let engines = Engines::new();
    let (sandbox, _) = Sandbox::serving(&engines.settings(&["a", "slow"], &[]));
    engines.set("slow", Mood::Holds);
    let reply = sandbox.run(&["search", "green tea"]).ok();
    assert_eq!((givers(&reply), &reply["failedEngines"]), ("a".into(), &json!([])));
    engines.set("slow", Mood::Denies);
    wait_for_health(&sandbox, "slow", "resting: access denied");
    assert_eq!(engines.requests_to("slow"), 1);
}

#[test]
fn the_next_engine_is_asked_when_one_is_late() {
    let engines = Engines::new();
    let (sandbox, _) = Sandbox::serving(&engines.settings(&["a", "b", "c"], &[]));
    engines.set_all(&["a", "b"], Mood::Holds);
    assert_eq!(givers(&sandbox.run(&["search", "green tea"]).ok()), "c");
    engines.set_all(&["a", "b"], Mood::Good);
}

#[test]
fn the_only_engine_is_asked_once_more_when_its_request_hangs() {
    let (asked, is_over) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    let (count, release) = (asked.clone(), is_over.clone());
    let engine = Mock::new(move |request| {
        if request.target.contains("oolong") && count.fetch_add(1, Ordering::SeqCst) == 0 {
            wait_until("the search is over", || release.load(Ordering::SeqCst));
        }
        engine_reply(request)
    });
    let (sandbox, _) = Sandbox::serving(&mock_settings(&[("only", &engine.url)]));
    sandbox.run(&["search", "green tea"]).ok();
    let reply = sandbox.run(&["search", "oolong"]).ok();
    assert_eq!((givers(&reply), asked.load(Ordering::SeqCst)), ("only".into(), 2));
    assert!(!sandbox.run(&["logs"]).stdout.contains("imeout"), "the first request had ended");
    is_over.store(true, Ordering::SeqCst);
}

#[test]
fn lists_are_fused_with_the_users_weights_and_priorities_and_an_answer_comes_once() {
    let engines = Engines::new();
    let settings = engines.settings(&["a", "heavy", "low"], &[]).replace("name: heavy,", "name: heavy, weight: 2.5,");
    let (sandbox, url) = Sandbox::serving(&format!("hostnames: {{low_priority: ['low.example']}}\n{settings}"));
    let urls = |rows: &Value| rows.as_array().unwrap().iter().map(|row| row["url"].clone()).collect::<Vec<_>>();
    let fused = sandbox.run(&["search", "md5 tea", "--engines", "a,heavy,low"]).ok();
    let whole: Value = serde_json::from_str(&get(&format!("{url}/search?format=json&q=tea"), &[]).1).unwrap();
    assert_eq!(urls(&fused["sources"])[..3], urls(&whole["results"])[..3]);
    assert_eq!((&fused["sources"][10]["engines"], fused["answers"].as_array().unwrap().len()), (&json!(["low"]), 1));
}

#[test]
fn a_time_range_that_no_engine_has_is_dropped_with_a_notice_and_such_a_page_is_an_error() {
    let engines = Engines::new();
    let settings = engines.settings(&["a", "able"], &[]);
    let (sandbox, _) =
        Sandbox::serving(&settings.replace("name: able,", "name: able, time_range_support: true, paging: true,"));
    let reply = sandbox.run(&["search", "tea", "--time-range", "week"]).ok();
    assert!(givers(&reply) == "able" || reply["notices"].to_string().contains("time range"), "{reply}");

    engines.set("able", Mood::Denies);
    let reply = sandbox.run(&["search", "green tea", "--time-range", "week"]).ok();
    assert!(givers(&reply) == "a" && reply["notices"].to_string().contains("time range was not applied"), "{reply}");
    let error = error_of(&sandbox.run(&["search", "tea", "--page", "2"]));
    assert!(error["option"] == "page" && error["message"].as_str().unwrap().contains("page 2"), "{error}");
}

#[test]
fn a_repeated_search_is_served_to_any_process_even_if_an_engine_failed() {
    let engines = Engines::new();
    let (sandbox, _) = Sandbox::serving(&engines.settings(&["a", "fails"], &[]));
    engines.set("a", Mood::Holds);
    engines.set("fails", Mood::Denies);
    let replies = std::thread::scope(|scope| {
        let searches = [(); 3].map(|()| scope.spawn(|| sandbox.run(&["search", "green tea"]).ok()));
        wait_until("the engine rests", || sandbox.status().to_string().contains("access denied"));
        engines.set("a", Mood::Good);
        searches.map(|search| search.join().unwrap())
    });
    let again = Client::rpc(&sandbox).search("green tea");
    assert!(replies.iter().all(|reply| reply["sources"] == again["sources"]), "{replies:?}");
    assert_eq!((engines.asked("green tea"), &again["failedEngines"][0]["name"]), ("a fails".into(), &json!("fails")));
}

#[test]
fn a_hundred_callers_leave_the_server_threads_for_others() {
    let engines = Engines::new();
    let (sandbox, url) = Sandbox::serving(&engines.settings(&["a", "b"], &[]));
    sandbox.run(&["config", "set", "timeoutMs", "100000"]).ok();
    engines.set_all(&["a", "b"], Mood::Holds);
    let mut clients = [(); 4].map(|()| Client::rpc(&sandbox));
    let send = |number: usize| clients[number % 4].send("search", json!({"query": format!("tea {number}")}));
    let ids: Vec<_> = (0..100).map(send).collect();
    wait_until("the server is full", || engines.mock.requests().len() >= 56);
    assert_eq!((get(&format!("{url}/healthz"), &[]).0, engines.mock.requests().len()), (200, 56));
    engines.set_all(&["a", "b"], Mood::Good);
    ids.into_iter().enumerate().for_each(|(number, id)| assert!(!givers(&clients[number % 4].result(id)).is_empty()));
}
