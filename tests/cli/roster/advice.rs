//! When no engine answers, the true cause is named, and its advice cures.

use super::{Engines, Mood, givers, health, wait_for_health, warnings};
use crate::support::mock::engine_reply;
use crate::support::{Mock, Reply, Run, Sandbox, engine_and_settings, free_port};

#[track_caller]
fn assert_fails(run: &Run, remedy: &str, words: &str) {
    let error = run.lines().pop().unwrap();
    assert!(error["remedy"] == remedy && error.to_string().contains(words), "{run:#?}");
}

#[test]
fn a_dead_proxy_is_named_rests_nobody_and_a_new_one_clears_the_record() {
    let engines = Engines::new();
    let (sandbox, _) = Sandbox::serving(&engines.settings(&["good", "fails"], &[]));
    engines.set("fails", Mood::Fails);
    sandbox.run(&["search", "tea"]).ok();
    wait_for_health(&sandbox, "fails", "resting: HTTP error");

    let dead = format!("127.0.0.1:{}", free_port());
    sandbox.run(&["proxy", "set", &dead]).ok();
    let named = format!("proxy http://{dead} may be down: it takes no connection");
    assert_fails(&sandbox.run(&["search", "tea"]), "set_proxy", &named);
    assert!(sandbox.run(&["engines", "probe"]).stdout.contains(&named));
    assert_eq!(["good", "fails"].map(|name| health(&sandbox.status(), name)), ["untried"; 2]);
    sandbox.run(&["proxy", "unset"]).ok();
    assert_eq!(givers(&sandbox.run(&["search", "tea"]).ok()), "good");
}

#[test]
fn a_proxy_that_wants_a_login_is_named() {
    let proxy = Mock::new(|request| match request.header("proxy-authorization") {
        Some("Basic bWU6cmlnaHQ=") => engine_reply(request),
        _ => Reply::new(407, ""),
    });
    let (_engine, settings) = engine_and_settings();
    let (sandbox, _) = Sandbox::serving(&settings);
    for (login, problem) in [("", "wants a login"), ("me:wrong@", "refuses the login")] {
        sandbox.run(&["proxy", "set", &format!("http://{login}127.0.0.1:{}", proxy.port)]).ok();
        let run = sandbox.run(&["search", "tea"]);
        assert_fails(&run, "set_proxy", &format!("127.0.0.1:{} {problem}", proxy.port));
        assert!(!run.stdout.contains("wrong"), "{run:#?}");
        let warnings = warnings(&sandbox);
        assert!(warnings.len() == 1 && warnings[0].to_string().contains(problem), "{warnings:#?}");
    }
    sandbox.run(&["proxy", "set", &format!("http://me:right@127.0.0.1:{}", proxy.port)]).ok();
    assert_eq!(givers(&sandbox.run(&["search", "tea"]).ok()), "mock");
}

#[test]
fn corrected_settings_are_no_longer_blamed() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::prepared(&format!("{settings}search: {{safe_search: many}}\n"));
    sandbox.run(&["start"]).fails("invalid_settings");
    let found = warnings(&sandbox);
    assert_eq!((&sandbox.status()["state"], found.len()), (&"failed".into(), 1), "{found:#?}");
    sandbox.write_profile("settings.yml", &settings);
    assert_eq!((&sandbox.status()["state"], warnings(&sandbox).len()), (&"stopped".into(), 0));
}

#[test]
fn with_tor_down_the_advice_is_to_start_it() {
    let (_engine, settings) = engine_and_settings();
    let tor = format!("outgoing:\n  using_tor_proxy: true\n  proxies: socks5h://127.0.0.1:{}\n", free_port());
    let sandbox = Sandbox::prepared(&settings.replace("outgoing:\n", &tor));
    let said = sandbox.run(&["start"]).fails("start_failed");
    assert!(said.contains("start Tor") && !said.contains("remove"), "{said}");
}
