//! However a read ends, its browser ends too, and leaves nothing.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::{app, assert_nothing_is_left, browser_processes, count, profiles, text, with_browser};
use crate::provider::client::Client;
use crate::provider::instance::assert_mentions;
use crate::read::html;
use crate::support::namespace::is_isolated;
use crate::support::{Mock, signal, wait_until};

/// Asks for `/hanging`, to show that it has begun, and never ends.
const ENDLESS: &str =
    "const request = new XMLHttpRequest(); request.open('GET', '/hanging', false); request.send(); for (;;);";

fn endless_site() -> Mock {
    Mock::new(|request| if request.path() == "/plain" { html("Plain") } else { app(ENDLESS) })
}

#[test]
#[ignore = "needs Chromium, unshare and ip"]
fn a_page_that_hangs_ends_at_the_deadline() {
    if !is_isolated() {
        return;
    }
    let site = endless_site();
    let sandbox = with_browser(&[site.port]);
    sandbox.run(&["config", "set", "timeoutMs", "8000"]).ok();
    assert_mentions(&sandbox.run(&["read", &site.url]).fails("timeout"), &["browser"]);
    assert_nothing_is_left(&sandbox);
}

#[test]
#[ignore = "needs Chromium, unshare and ip"]
fn a_page_that_draws_and_never_rests_gives_what_it_drew() {
    if !is_isolated() {
        return;
    }
    for endless in ["for (;;);", "setTimeout(() => { for (;;) debugger; })", "setTimeout(() => location.reload(), 20)"]
    {
        let site = Mock::new(move |_| app(&format!("root.textContent = 'Green tea is mild. '.repeat(200); {endless}")));
        let sandbox = with_browser(&[site.port]);
        let page = sandbox.run(&["read", &site.url]).ok();
        assert_mentions(text(&page), &["Green tea is mild."]);
        // On a busy machine a timer can be so late that the page does rest.
        assert!(endless.starts_with("setTimeout") || page["notices"].to_string().contains("still loading"), "{page}");
        assert_nothing_is_left(&sandbox);
    }
}

#[test]
#[ignore = "needs Chromium, unshare and ip"]
fn a_slow_script_goes_on_after_each_look() {
    if !is_isolated() {
        return;
    }
    let slow = "for (const end = Date.now() + 2000; Date.now() < end; ); root.textContent = 'At last. '.repeat(400)";
    let site = Mock::new(move |_| app(slow));
    assert_mentions(text(&with_browser(&[site.port]).run(&["read", &site.url]).ok()), &["At last."]);
}

#[test]
#[ignore = "needs Chromium, unshare and ip"]
fn a_page_that_fills_typed_arrays_is_too_large() {
    if !is_isolated() {
        return;
    }
    let greedy =
        "const kept = []; while (kept.length < 24) kept.push(new Uint8Array(50 << 20).fill(1)); for (;;) kept[0][0]++";
    let site = Mock::new(move |_| app(greedy));
    let sandbox = with_browser(&[site.port]);
    assert_mentions(&sandbox.run(&["read", &site.url]).fails("too_large"), &["640 MiB"]);
    assert_nothing_is_left(&sandbox);
}

#[test]
#[ignore = "needs Chromium, unshare and ip"]
fn two_run_at_once_and_a_cancel_ends_them() {
    if !is_isolated() {
        return;
    }
    let site = endless_site();
    let sandbox = with_browser(&[site.port]);
    sandbox.run(&["config", "set", "timeoutMs", "600000"]).ok();
    let mut client = Client::of(&sandbox, &["mcp"]);
    let call = |number| json!({"name": "web_read", "arguments": {"url": format!("{}/{number}", site.url)}});
    let reads: Vec<_> = (0..3).map(|number| client.send("tools/call", call(number))).collect();
    wait_until("two pages hang", || count(&site, "/hanging") == 2);
    // Nothing marks that a third has not begun.
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!((count(&site, "/hanging"), profiles(&sandbox).len()), (2, 2));
    for id in reads {
        let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
        client.write(cancel.to_string());
    }
    assert_nothing_is_left(&sandbox);
}

#[test]
#[ignore = "needs Chromium, unshare and ip"]
fn a_kill_ends_the_browser_and_the_next_read_deletes_its_profile() {
    if !is_isolated() {
        return;
    }
    let site = endless_site();
    let sandbox = with_browser(&[site.port]);
    let mut read = sandbox.command(&["read", &site.url]).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the page hangs", || count(&site, "/hanging") == 1);
    assert!(browser_processes(&sandbox).len() > 1);
    signal("KILL", read.id());
    read.wait().unwrap();
    wait_until("the browser has ended", || browser_processes(&sandbox).is_empty());
    assert_eq!(profiles(&sandbox).len(), 1);

    sandbox.run(&["read", &format!("{}/plain", site.url)]).ok();
    assert_nothing_is_left(&sandbox);
}
