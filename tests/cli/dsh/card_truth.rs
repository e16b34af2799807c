//! The card in Chromium says what is so now, while the server and its engines change behind it.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::browser::Browser;
use super::host::Machine;
use super::web::Web;
use crate::support::mock::engine_reply;
use crate::support::{Mock, Reply, Sandbox, mock_settings, signal, wait_until};

/// An engine that answers 429 while the flag is set.
pub fn blockable_engine() -> (Mock, Arc<AtomicBool>) {
    let is_blocked = Arc::new(AtomicBool::new(false));
    let flag = is_blocked.clone();
    let answer =
        move |request: &_| if flag.load(Ordering::SeqCst) { Reply::new(429, "") } else { engine_reply(request) };
    (Mock::new(answer), is_blocked)
}

#[test]
#[ignore = "needs DSH and Chromium"]
fn each_message_ends_with_its_cause() {
    let (engine, is_blocked) = blockable_engine();
    let settings = mock_settings(&[("alpha", &engine.url), ("beta", &engine.url)]);
    let machine = Machine::with(Sandbox::prepared(&settings), engine);
    machine.connect_local("web");
    let web = machine.web();
    let page = &mut Browser::new(&machine);
    page.run(&["open", &web.login_url, "zh-CN"]);
    page.run(&["open", &web.login_url, "en-US"]);
    page.see("Ready");

    a_frozen_supervisor_is_replaced_and_logged(page, &machine, &web);
    a_deleted_runtime_is_logged(page, &machine);
    page.see("Ready, and search works");
    page.unfold("Engines");
    page.see("queries left now: ");
    page.see(" in use: 2 working, 0 failing, 0 resting, 0 not asked yet");

    is_blocked.store(true, Ordering::SeqCst);
    let told = web.search("blocked")["message"].to_string();
    assert!(told.contains("Another try can succeed in"), "{told}");
    page.see("Running, but no engine answered");
    page.gone("A test search found pages");
    page.see("Try again after ");
    page.see("too many requests · until ");
    page.see(" in use: 0 working, 0 failing, 2 resting, 0 not asked yet");
    page.see_in_chinese("之后重试");
    page.shoot("resting");
    assert_eq!(page.run(&["axe"]), json!([]));
    assert_eq!(page.run(&["faults"]), json!([]));
}

fn a_frozen_supervisor_is_replaced_and_logged(page: &mut Browser, machine: &Machine, web: &Web) {
    let frozen = machine.sandbox.pid("pid");
    page.press("Logs");
    signal("STOP", frozen);
    assert_eq!(web.search("frozen")["sources"][0]["title"], "Result 1 for frozen");
    page.see("does not answer");
    wait_until("another supervisor serves", || {
        let status = machine.sandbox.status();
        status["state"] == "ready" && status["pid"] != frozen
    });
    page.see("Ready");
    page.gone("SearXNG is not running properly");
    assert!(page.text().contains(&format!("{frozen}) does not answer")), "{}", page.text());
}

fn a_deleted_runtime_is_logged(page: &mut Browser, machine: &Machine) {
    let runtime = machine.sandbox.runtime();
    page.press("Stop");
    page.see("Stopped");
    fs::remove_dir_all(runtime).unwrap();
    page.see("Its files are missing or damaged");
    page.see("error (not_prepared)");
    page.press("Hide logs");
    page.press("Repair");
    page.see("A test search found pages");
    page.gone("Its files are missing or damaged");
}
