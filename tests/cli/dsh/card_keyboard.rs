//! The card in Chromium with no mouse, on a phone's width.

use serde_json::json;

use super::browser::Browser;
use super::host::Machine;
use crate::support::free_port;

#[test]
#[ignore = "needs DSH and Chromium"]
fn a_fresh_card_works_by_keyboard_alone_and_fits_a_phone() {
    let machine = Machine::prepared();
    machine.connect_local("web");
    let web = machine.web();
    let page = &mut Browser::new(&machine);
    page.run(&["open", &web.login_url, "en-US"]);
    page.see("Ready");
    page.run(&["resize", "390"]);

    let stops = page.run(&["tabThrough"]);
    assert!(stops["count"].as_u64() > Some(30), "{stops:#}");
    assert_eq!(json!([stops["unseen"], stops["missed"], page.run(&["misfits"])]), json!([[], [], []]));
    page.see("Probe disabled ones too");
    assert_eq!(page.run(&["axe"]), json!([]));
    page.shoot("phone");

    page.run(&["tabTo", "Test query"]);
    page.run(&["type", "rust\n"]);
    page.see("Result 1 for rust");
    page.run(&["tabTo", "Outgoing proxy"]);
    page.run(&["type", &format!("http://127.0.0.1:{}\n", free_port())]);
    page.run(&["inView", "The proxy is saved, but"]);
    page.enter("Remove proxy");
    page.see("no proxy is set");

    cleaning_is_confirmed_once(page, &machine);
    assert_eq!(page.run(&["faults"]), json!([]));
}

fn cleaning_is_confirmed_once(page: &mut Browser, machine: &Machine) {
    page.enter("Clean runtime");
    page.run(&["focused", "dialog button"]);
    page.run(&["loseCloseEvent"]);
    page.run(&["key", "Escape"]);
    page.gone("Clean the runtime?");
    page.run(&["focused", "button.sxb-danger"]);
    assert_eq!(machine.sandbox.status()["state"], "ready");
    page.run(&["key", "Enter"]);
    page.run(&["focused", "dialog button"]);
    page.run(&["loseCloseEvent"]);
    page.enter("Clean runtime");
    page.see("Not prepared");
    page.run(&["focused", ".sxb-panel"]);
    assert_eq!(page.run(&["count", ".sxb dialog"]), 0);
    assert!(!page.text().contains("interrupted"));
    assert_eq!(machine.sandbox.status()["state"], "absent");
    assert!(
        machine.sandbox.profile("settings.yml").exists() && machine.sandbox.home.join("bin/searxng-bootstrap").exists()
    );
}
