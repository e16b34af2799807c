//! The card in Chromium, on first-run settings whose engines are mocks, and while things change behind it.

use serde_json::json;

use super::browser::Browser;
use super::host::{Machine, tools};
use super::proxy::proxy_to;
use super::web::Web;
use crate::roster::first_run::{fresh, only_bing_works};
use crate::support::Mock;
use crate::support::namespace::{EngineHosts, is_isolated};

#[test]
#[ignore = "needs DSH, Chromium, unshare, ip and openssl"]
fn the_card_names_the_stale_revision_and_follows_what_happens_elsewhere() {
    // Both may need the package index.
    let mut sandbox = fresh();
    tools();
    if !is_isolated() {
        return;
    }
    let hosts = EngineHosts::start(&mut sandbox, &only_bing_works());
    let options = std::fs::read_to_string(sandbox.profile("config.yml")).unwrap();
    let machine = Machine::with(sandbox, Mock::engine());
    machine.connect("web", &[]).ok();
    machine.sandbox.write_profile("config.yml", &options);
    let web = machine.web();
    let page = &mut Browser::new(&machine);
    page.run(&["open", &web.login_url, "en-US"]);

    page.see("Not prepared");
    machine.sandbox.run(&["--prepare-only"]).ok();
    page.see("Stopped");
    page.press("Repair");
    page.see("This SearXNG is too old for the engines");
    page.see("Chosen by test: bing. Last tested on 20");
    assert_eq!(page.run(&["count", ".sxb button:text-is('Update')"]), 1);

    hosts.set(&json!({"mwmbl": "works", "*": "blocked"}));
    page.press("Test search");
    page.see("Failing: ");

    a_probe_can_be_cancelled(page, &hosts);
    an_engines_key_is_write_only(page, &machine, &web);
    a_process_proxy_that_dies_is_named(page, &machine, &web);
    page.press("Stop");
    page.see("It stays stopped until you choose Start");
    assert_eq!(page.run(&["faults"]), json!([]));
    web.end("TERM");
    let web = machine.web();
    let status = web.act("state", json!({}))["status"].take();
    assert_eq!(json!([status["state"], status["held"]]), json!(["stopped", true]));
}

fn a_probe_can_be_cancelled(page: &mut Browser, hosts: &EngineHosts) {
    hosts.set(&json!({"*": "hangs"}));
    page.unfold("Engines");
    page.see("· tested on 20");
    for width in ["700", "1000", "1100"] {
        page.run(&["resize", width]);
        let lines = page.run(&["dateLines"]);
        assert!(lines[2] == 1 && lines.as_array().unwrap().iter().all(|count| count == 1), "{width}: {lines}");
    }
    page.press("Probe disabled ones too");
    page.press("Cancel");
    page.see("The probe was cancelled");
    page.unfold("Engines");
}

fn an_engines_key_is_write_only(page: &mut Browser, machine: &Machine, web: &Web) {
    page.unfold("Engine keys");
    page.run(&["choose", "braveapi"]);
    page.see("may charge a fee. It is asked at most");
    page.fill("API key", "clé secrète");
    page.press("Save");
    page.run(&["focused", "[name=key][aria-invalid]"]);
    page.fill("API key", "brave-secret");
    page.press("Save");
    page.see("queries used this month");
    page.shoot("keys");
    let answers = ["state", "engines", "logs"].map(|action| web.act(action, json!({})).to_string()).concat();
    assert!(!format!("{} {answers} {:?}", page.run(&["html"]), machine.processes()).contains("brave-secret"));
    page.press("Remove the braveapi key");
    page.gone("queries used this month");
    page.unfold("Engine keys");
}

fn a_process_proxy_that_dies_is_named(page: &mut Browser, machine: &Machine, web: &Web) {
    let proxy = proxy_to(vec![machine.model.0.port]);
    page.unfold("DSH process proxy");
    page.fill("HTTP proxy", &proxy.url);
    page.press("Turn on");
    page.tick("I trust this proxy and accept these risks");
    page.press("Turn on");
    page.run(&["focused", "button:has-text('Turn off')"]);
    page.unfold("SearXNG’s outgoing proxy");
    page.see(&format!("go through {}", proxy.url));
    page.see(", the DSH process proxy.");
    page.press("Turn off");
    page.see("no proxy is set");
    page.press("Turn on");
    page.tick("I trust this proxy and accept these risks");
    page.press("Turn on");
    page.see(", the DSH process proxy.");
    drop(proxy);
    page.see("The DSH process proxy is down");
    page.press("Turn off");
    page.gone("The DSH process proxy is down");
    assert_eq!(web.act("state", json!({}))["processProxy"]["active"], false);
}
