//! The card in Chromium, with an existing instance.

use std::fs;

use serde_json::json;

use super::browser::Browser;
use super::host::{Machine, tools};
use super::web::Web;
use crate::support::{Mock, Reply, Sandbox, wait_until};

#[test]
#[ignore = "needs DSH and Chromium"]
fn an_existing_instance_its_key_the_route_and_the_permissions() {
    let instance = Mock::new(|request| {
        if !request.headers.values().any(|value| value == "card-secret") {
            return Reply::new(401, "");
        }
        Reply::json(&match (request.path(), request.param("q").as_deref()) {
            ("/config", _) => json!({"engines": [{"name": "bing", "categories": ["general"]}]}),
            (_, Some("markup")) => {
                json!({"results": [{"url": "https://example.org/", "title": "<img src=x> <b>markup"}]})
            }
            _ => json!({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}),
        })
    });
    let mut machine = Machine::with(Sandbox::new(), Mock::engine());
    machine.connect("web", &[]).ok();
    machine.sandbox.set_env("SEARXNG_API_KEY", "exported-secret");
    machine.sandbox.write_profile("config.yml", &format!("format: 1\nsource: {}\n", machine.engine.url));
    machine.set_patch("web", "# mine\n- id: web\n  config: {searchProvider: deepseek-official, fetchProvider: http}\n");
    let page = &mut Browser::new(&machine);
    // So that the plugin finds no browser.
    machine.sandbox.set_env("PATH", tools().join("bin"));
    let web = machine.web();
    page.run(&["open", &web.login_url, "en-US"]);

    page.see("sends web_search to deepseek-official");
    page.see("web/cordis.patch.yml");
    page.press("Restore plugin routes");
    page.see("deepseek-official → searxng");
    page.shoot("confirm");
    page.press("Change routes");
    page.see("sends web_search to this plugin");
    assert!(machine.patch("web").starts_with("# mine\n") && machine.patch("web").contains("searchProvider: searxng"));

    only_the_shown_fields_count(page, &instance);
    a_key_is_sent_only_when_the_card_says_so(page, &machine, &web, &instance);
    the_switches_are_in_force(page, &web);
    assert_eq!(page.run(&["faults"]), json!([]));
}

fn only_the_shown_fields_count(page: &mut Browser, instance: &Mock) {
    page.unfold("Search options");
    page.fill("Endpoint", "ftp://nowhere");
    page.press("Save");
    page.see("Enter an address that begins with https://");
    page.shoot("options");
    page.press("Discard");
    page.gone("Enter an address that begins with https://");
    page.run(&["focused", "form"]);
    page.fill("Local port", "abc");
    page.run(&["choose", "Existing instance"]);
    page.fill("Endpoint", &instance.url);
    page.fill("Only these engines", "bing");
    page.press("Save");
    page.see("Searches go to this instance");
    page.see("Saved");
    let checks = instance.requests();
    assert!(checks[0].path() == "/config" && !format!("{checks:?}").contains("-secret"), "{checks:?}");
    page.fill("Language", "de");
    page.gone("Saved");
    page.unfold("Search options");
}

fn a_key_is_sent_only_when_the_card_says_so(page: &mut Browser, machine: &Machine, web: &Web, instance: &Mock) {
    let has_got =
        |key: &str| instance.requests().iter().any(|request| request.headers.values().any(|value| value == key));
    let stored =
        || fs::read_to_string(machine.sandbox.path("dsh/.credentials.yaml")).unwrap().matches("card-secret").count();
    page.unfold("Engines");
    page.see("The instance refused access");
    page.press("Test search");
    page.press("Enter the key");
    page.run(&["focused", "[type=password]"]);
    page.see("Nothing is sent. Ticking this sends the key in SEARXNG_API_KEY");
    assert!(web.turn("off").contains("Instance authentication") && !has_got("exported-secret"));
    page.tick("Send an authentication header");
    page.see("Sending the key in SEARXNG_API_KEY");
    wait_until("the engines are asked for again", || has_got("exported-secret"));
    page.tick("Send an authentication header");
    page.see("Nothing is sent");

    page.fill("Header value", "clé");
    page.press("Save");
    page.see("no characters beyond ASCII");
    page.run(&["focused", "[type=password][aria-invalid]"]);
    page.fill("Header value", "card-secret");
    an_unsaved_endpoint_holds_the_key_back(page, machine, web);
    page.press("Save");
    page.see(&format!("Sending the key saved here to {}", instance.url));
    // Only with the key does the instance list its engines.
    assert_eq!(web.ask("save", json!({"options": {"engines": "bnig"}}))["error"]["code"], "unknown_engine");
    page.gone("The instance refused access");
    page.press("Probe");
    page.see("No engine answered the probe well");
    page.press("Test search");
    page.see("Search engines failed");
    page.see("Some engines failed or are blocked, and any others found nothing");
    page.see("the last search failed");
    page.shoot("instance");
    page.fill("Header name", "X-Token");
    page.press("Save");
    page.see("Saved");
    page.fill("Test query", "markup");
    page.press("Test search");
    page.see("<b>markup");
    page.see("Existing instance, and search works");
    assert_eq!(page.run(&["count", ".sxb img, .sxb b"]), 0);
    assert_eq!((instance.requests().pop().unwrap().header("x-token"), stored()), (Some("card-secret"), 1));
    let shown = format!("{} {} {}", page.run(&["html"]), web.act("state", json!({})), machine.processes().concat());
    assert!(!shown.contains("-secret"));

    web.act("save", json!({"options": {"baseURL": machine.engine.url, "engines": ""}}));
    web.act("search", json!({"query": "elsewhere"}));
    assert!(!format!("{:?}", machine.engine.requests()).contains("-secret"));
    page.press("Remove saved credential");
    page.gone("Remove saved credential");
    assert_eq!(stored(), 0);
    page.unfold("Engines");
    page.unfold("Instance authentication");
}

fn an_unsaved_endpoint_holds_the_key_back(page: &mut Browser, machine: &Machine, web: &Web) {
    page.unfold("Search options");
    page.fill("Endpoint", &machine.engine.url);
    page.see("The endpoint under Search options is not saved");
    page.run(&["tabTo", "Header value"]);
    page.run(&["key", "Enter"]);
    let stale = json!({"header": "X-API-Key", "value": "card-secret", "url": machine.engine.url});
    assert_eq!(web.ask("saveCredential", stale)["error"]["code"], "endpoint_changed");
    assert_eq!(web.act("state", json!({}))["credential"]["saved"], false);
    page.fill("Endpoint", web.act("state", json!({}))["options"]["baseURL"][0].as_str().unwrap());
    page.gone("The endpoint under Search options is not saved");
    page.unfold("Search options");
}

fn the_switches_are_in_force(page: &mut Browser, web: &Web) {
    let state = || web.ask("state", json!({}))["result"].clone();
    page.unfold("Paid official fallback");
    page.tick("Retry a failed search with DeepSeek’s official search");
    wait_until("it is allowed", || state()["fallback"]["search"]["allowed"] == true);

    let silent = Mock::raw(|_, _| {});
    page.unfold("DSH process proxy");
    page.fill("HTTP proxy", &silent.url);
    page.press("Turn on");
    page.tick("I trust this proxy and accept these risks");
    page.press("Turn on");
    page.see("This proxy gave no connection");
    assert_eq!(state()["processProxy"], json!({"active": false}));

    page.unfold("Page reader");
    page.shoot("permissions");
    page.tick("Read pages for web_fetch with this plugin");
    page.see("http → searxng-http");
    page.press("Change routes");
    wait_until("the reader is in use", || {
        state()["reader"]["allowed"] == true && state()["route"]["live"]["fetch"] == "searxng-http"
    });
    page.tick("Use a browser for pages that need scripts");
    page.see("No Chrome, Edge or Chromium was found");
    let app = Mock::new(|_| {
        Reply::new(200, "<div id=root></div><script src=app.js></script>").header("Content-Type", "text/html")
    });
    web.act("save", json!({"options": {"allowHosts": "127.0.0.1"}}));
    web.wait_for_our_route();
    let told = web.fetch(&app.url)["message"].to_string();
    assert!(told.contains("install Chrome, Edge or Chromium") && !told.contains("Search options"), "{told}");

    page.unfold("Page reader");
    page.unfold("Search options");
    page.run(&["choose", "Local server"]);
    page.press("Save");
    page.see("Not prepared");
}
