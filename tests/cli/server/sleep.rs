use std::time::Duration;

use crate::support::mock::engine_reply;
use crate::support::*;

fn drowsy(settings: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::prepared(settings);
    sandbox.run(&["config", "set", "idleSeconds", "1"]).ok();
    let url = sandbox.run(&["start"]).url();
    (sandbox, url)
}

#[test]
fn an_idle_server_sleeps_keeps_its_port_and_wakes_for_a_connection_only() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, url) = drowsy(&settings);
    wait_until("it sleeps", || sandbox.status()["state"] == "sleeping");
    assert!(std::net::TcpListener::bind(url.trim_start_matches("http://")).is_err());
    assert_eq!(sandbox.run(&[]).url(), url);
    let status = sandbox.status();
    assert!(status["state"] == "sleeping" && status.get("serverPid").is_none(), "{status}");
    assert_searches(&url);
}

#[test]
fn a_request_that_races_the_fall_into_sleep_is_answered() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, url) = drowsy(&settings);
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..12 {
        assert_searches(&url);
        std::thread::sleep(Duration::from_micros(random.u64(995_000..1_025_000)));
    }
    assert_searches(&url);
    assert!(sandbox.run(&["logs"]).stdout.contains("asleep"));
}

#[test]
fn a_search_that_outlasts_the_quiet_time_keeps_the_server_awake() {
    let slow = Mock::new(|request| {
        std::thread::sleep(Duration::from_secs(3));
        engine_reply(request)
    });
    let (_sandbox, url) = drowsy(&mock_settings(&[("slow", &slow.url)]));
    assert_searches(&url);
}
