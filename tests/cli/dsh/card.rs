//! The card in Chromium, with the local server. A browser is slow to start, so one session has many parts.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::browser::Browser;
use super::card_truth::blockable_engine;
use super::host::{Machine, Release};
use super::permissions::the_route_refuses_strangers_paths_and_commands;
use super::proxy::proxy_to;
use super::web::Web;
use crate::install::repository::{checkout, follow, git, serves_the_good_revision};
use crate::support::{Mock, Reply, Sandbox, fixtures, mock_settings, text, wait_until};

#[test]
#[ignore = "needs DSH and Chromium"]
fn from_an_unprepared_profile_through_each_fault_to_a_search_and_back() {
    let is_open = Arc::new(AtomicBool::new(false));
    let mirror = gated_mirror(is_open.clone());
    let empty = Mock::new(|_| Reply::new(404, ""));
    let blocked = Mock::new(|_| Reply::new(429, ""));
    let (engine, is_blocked) = blockable_engine();
    let mut machine = Machine::with(Sandbox::new(), engine);
    follow(&mut machine.sandbox);
    let upstream = machine.sandbox.path("upstream");
    git(&checkout(), &["clone", "--shared", "--no-checkout", "--branch=broken", ".", text(&upstream)]);
    machine.sandbox.set_env("SEARXNG_REPO", &upstream);
    machine.connect("web", &[]).ok();
    let url = machine.engine.url.as_str();
    let settings = mock_settings(&[("alpha", url), ("beta", url), ("gamma", &blocked.url), ("delta", url)]);
    machine.sandbox.write_profile(
        "settings.yml",
        &settings.replace("mk3, categories: [general]", "mk3, disabled: true, categories: [news]"),
    );
    machine
        .sandbox
        .write_profile("config.yml", &format!("format: 1\nport: 0\nreserveEngines: off\nsource: {}\n", empty.url));
    let web = machine.web();
    let page = &mut Browser::new(&machine);
    page.run(&["open", &web.login_url, "zh-CN"]);
    page.run(&["open", &web.login_url, "en-US"]);
    page.see("At most");
    page.shoot("empty");
    page.run(&["watch"]);
    assert!(empty.requests().is_empty() && !machine.sandbox.home.join("downloads").exists());

    a_failed_download_is_cured_on_the_card(page, &mirror);
    page.press("Prepare and start");
    let downloads = || walkdir::WalkDir::new(machine.sandbox.home.join("downloads")).into_iter().flatten();
    wait_until("half of a large file is there", || {
        downloads().any(|file| file.metadata().is_ok_and(|file| file.len() > 1 << 20))
    });
    page.see("Downloading: ");
    page.press("Cancel");
    page.see("Cancelled.");
    assert!(!machine.processes().iter().any(|line| line.ends_with("--prepare-only")));

    page.press("Prepare and start");
    wait_until("the download resumes", || mirror.requests().iter().any(|request| request.header("range").is_some()));
    assert!(web.turn("early").contains("is being prepared"));
    // After a real restart, the single-file DSH's own page goes blank. So here only the card is cut off.
    page.run(&["disconnect"]);
    page.see("DSH does not answer");
    page.gone("Preparing");
    is_open.store(true, Ordering::SeqCst);
    page.run(&["reconnect"]);
    page.see("A test search found pages");
    page.gone("DSH does not answer");
    page.see(machine.sandbox.status()["url"].as_str().unwrap());
    wait_until("the blocked engine rests", || {
        web.act("search", json!({"query": "again"}));
        web.act("state", json!({}))["status"]["engines"].to_string().contains("resting")
    });
    page.see("Working: alpha, beta · Resting: gamma (too many requests)");
    page.see_in_chinese("暂停使用：gamma（请求过多）");
    page.shoot("working");

    the_engines_table_does_what_it_says(page, &machine, &web);
    a_refusal_ends_with_its_cause(page, &web);
    a_refused_update_has_one_message(page);
    an_update_shows_in_both_tabs_and_an_old_revision_is_pointed_out(page, &machine, &upstream);
    nothing_was_cancellable_past_the_switch(page);
    is_blocked.store(true, Ordering::SeqCst);
    page.press("Test search");
    page.see("Try again after ");
    assert!(!page.text().contains("This began after an update"));
    a_repository_that_is_gone_is_named(page, &upstream);
    assert_eq!(page.run(&["faults"]), json!([]));

    is_open.store(false, Ordering::SeqCst);
    an_interrupted_prepare_is_named(page, &machine, web);
    is_open.store(true, Ordering::SeqCst);
}

/// Until it is opened, it holds back the second half of the largest files.
fn gated_mirror(is_open: Arc<AtomicBool>) -> Mock {
    let folder = fixtures::mirror();
    Mock::raw(move |request, stream| {
        let name = percent_encoding::percent_decode_str(&request.path()[1..]).decode_utf8_lossy();
        let bytes = fs::read(folder.join(&*name)).map_or(Reply::new(404, ""), |file| Reply::new(200, file)).bytes();
        let (first, second) = bytes.split_at(bytes.len() / 2);
        drop(stream.write_all(first));
        wait_until("the mirror is opened", || bytes.len() < 1 << 20 || is_open.load(Ordering::SeqCst));
        drop(stream.write_all(second));
    })
}

fn a_failed_download_is_cured_on_the_card(page: &mut Browser, mirror: &Mock) {
    page.press("Prepare and start");
    page.see("The download failed");
    for shown in [page.text(), page.see_in_chinese("请更换下载源")] {
        assert!(!shown.contains("searxng-bootstrap") && !shown.contains("--") && !shown.contains("404"), "{shown}");
    }
    page.shoot("failed");
    page.press("Logs");
    page.see("error (download_failed)");
    page.press("Hide logs");
    page.press("Change the source");
    page.run(&["focused", "select"]);
    page.fill("Mirror address", &mirror.url);
    page.press("Save");
    page.gone("The download failed");
    page.run(&["focused", "[type=submit]"]);
    page.unfold("Downloads and updates");
}

fn the_engines_table_does_what_it_says(page: &mut Browser, machine: &Machine, web: &Web) {
    let enabled = || {
        let listed = web.act("engines", json!({}));
        let on = listed["engines"].as_array().unwrap().iter().filter(|engine| engine["enabled"] == true);
        on.map(|engine| engine["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    machine.sandbox.run(&["config", "set", "engines", "alpha"]).ok();
    page.unfold("Engines");
    page.press("Probe");
    page.see("Last probe: 2 of 3 answered well");
    page.see("Changes to apply: 1");
    page.press("Discard");
    for name in ["alpha", "beta", "gamma"] {
        page.tick(name);
    }
    page.see("Tick at least one General engine");
    assert_eq!(page.run(&["count", ".sxb button[aria-disabled]:has-text('Apply')"]), 1);
    assert!(page.run(&["count", ".sxb-table input"]).as_u64() > Some(30));
    assert_eq!(page.run(&["count", ".sxb-table input[tabindex='0']"]), 1);
    page.run(&["key", "ArrowDown"]);
    page.run(&["focused", "tr:nth-child(4) input"]);

    page.press("Select recommended");
    page.fill("Filter by name", "delt");
    page.tick("delta");
    page.press("Apply");
    page.see("Applied");
    assert_eq!(enabled(), "alpha beta delta");
    page.see("Searches ask only alpha");
    page.press("Use the ticked engines");
    page.gone("ask only alpha");
    page.see("3 of ");
    page.tick("delta");
    page.press("Apply");
    page.see("Applied");
    assert_eq!(enabled(), "alpha beta");
    page.fill("Filter by name", "");

    page.run(&["tab", "zh-CN"]);
    page.unfold("搜索引擎");
    page.see("选中推荐的引擎");
    page.run(&["tab", "en-US"]);
    page.shoot("engines");
    page.unfold("Search options");
    for width in ["480", "390"] {
        page.run(&["resize", width]);
        assert_eq!(page.run(&["misfits"]), json!([]));
    }
    page.shoot("narrow");
    page.run(&["resize", "1100"]);
    page.unfold("Search options");
    page.unfold("Engines");
}

fn a_refusal_ends_with_its_cause(page: &mut Browser, web: &Web) {
    page.press("Stop");
    page.see("Stopped");
    assert!(web.turn("held").contains("choose Start"));
    page.fill("Test query", "rust");
    page.press("Test search");
    page.see("SearXNG is stopped");
    page.press("Start");
    page.see("Ready");
    page.gone("SearXNG is stopped");
    page.press("Test search");
    page.see("Result 1 for rust");
}

fn a_refused_update_has_one_message(page: &mut Browser) {
    page.press("Update");
    page.see("An update was refused");
    page.see_in_chinese("更新未被采用");
    assert_eq!(page.run(&["count", ".sxb-panel [role=alert]"]), 1, "{}", page.text());
    page.press("Dismiss");
    page.gone("An update was refused");
    assert_eq!(page.run(&["count", ".sxb-panel [role=alert]"]), 0, "{}", page.text());
}

fn an_update_shows_in_both_tabs_and_an_old_revision_is_pointed_out(
    page: &mut Browser,
    machine: &Machine,
    upstream: &Path,
) {
    git(upstream, &["read-tree", "origin/good"]);
    let mut commit = Command::new("git");
    commit
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_COMMITTER_DATE", "2020-01-01T12:00:00Z")
        .current_dir(upstream);
    commit.args(["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "--quiet", "--message=old"]);
    commit.arg("--date=2020-01-01T12:00:00Z");
    assert!(commit.status().unwrap().success());
    page.press("Update");
    page.see("Updated.");
    page.see_in_chinese("已更新。");
    assert!(serves_the_good_revision(machine.sandbox.status()["url"].as_str().unwrap()));
    page.see("has no built-in digests");
    page.see("This is the newest SearXNG, although it is");
    assert!(!page.text().contains("choose Update"));
    page.shoot("updated");
    page.press("Roll back");
    page.see("Rolled back.");
    page.see("so choose Update");
    page.shoot("stale");
    page.press("Undo roll back");
    page.see("The updated revision is in use again.");
    page.see("Roll back returns to");
    assert!(serves_the_good_revision(machine.sandbox.status()["url"].as_str().unwrap()));
}

fn a_repository_that_is_gone_is_named(page: &mut Browser, upstream: &Path) {
    fs::remove_dir_all(upstream).unwrap();
    page.press("Update");
    page.see("The repository to update from is neither");
    page.see("Correct the environment variable SEARXNG_REPO");
    page.press("Stop");
    page.see("Stopped");
    page.unfold("Downloads and updates");
    page.tick("Update automatically");
    page.see("Updates itself");
}

/// Once the server takes a change over, ending the command would not stop it.
fn nothing_was_cancellable_past_the_switch(page: &mut Browser) {
    let watched = page.run(&["watched"]);
    let texts: Vec<_> = watched.as_array().unwrap().iter().filter_map(|text| text.as_str()).collect();
    let is_late = |text: &&&str| {
        ["Starting SearXNG", "Restarting SearXNG", "Checking that a"].iter().any(|step| text.contains(step))
    };
    assert!(texts.iter().any(|text| is_late(&text)), "{texts:#?}");
    assert!(texts.iter().filter(is_late).all(|text| !text.contains("Cancel")), "{texts:#?}");
}

fn an_interrupted_prepare_is_named(page: &mut Browser, machine: &Machine, web: Web) {
    web.act("clean", json!({"confirmed": true}));
    page.press("Prepare and start");
    page.see("Downloading: ");
    web.end("KILL");
    page.see("DSH does not answer");
    wait_until("no process is left", || machine.processes().is_empty());
    let web = machine.web();
    page.run(&["open", &web.login_url, "en-US"]);
    page.see("The last preparation was interrupted");
}

#[test]
#[ignore = "needs DSH and Chromium"]
fn the_older_dsh_has_the_cards_main_path_a_turn_and_the_process_proxy() {
    let mut machine = Machine::new();
    machine.release = Release::Older;
    machine.connect("web", &[]).ok();
    machine.sandbox.write_profile("settings.yml", &mock_settings(&[("mock", &machine.engine.url)]));
    machine.sandbox.write_profile("config.yml", &format!("format: 1\nport: 0\nsource: {:?}\n", fixtures::mirror()));
    fixtures::link_store(&machine.sandbox.home);
    let proxy = proxy_to(vec![machine.model.0.port]);
    let web = machine.web();
    the_route_refuses_strangers_paths_and_commands(&web);
    let mut page = Browser::new(&machine);
    page.run(&["open", &web.login_url, "en-US"]);
    page.press("Prepare and start");
    page.see("A test search found pages");
    page.see("sends web_search to this plugin");
    page.press("Test search");
    page.see("Result 1 for SearXNG");

    page.unfold("DSH process proxy");
    page.fill("HTTP proxy", &proxy.url);
    page.press("Turn on");
    page.tick("I trust this proxy and accept these risks");
    assert!(proxy.requests().is_empty());
    page.press("Turn on");
    page.see("Turn off");
    let before = proxy.requests().len();
    assert!(web.turn("older").contains("Result 1 for older"));
    assert!(proxy.requests().len() > before);
    assert_eq!(page.run(&["faults"]), json!([]));
}
