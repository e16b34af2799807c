use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Stdio;

use crate::support::*;

#[test]
fn a_killed_server_returns_on_the_same_port_and_refuses_no_connection() {
    let engine = Mock::engine();
    let blocked = Mock::new(|_| Reply::new(429, ""));
    let (sandbox, url) = Sandbox::serving(&mock_settings(&[("mock", &engine.url), ("blocked", &blocked.url)]));
    assert_searches(&url);
    wait_until("the engine's warning is logged", || sandbox.run(&["logs"]).stdout.contains("blocked"));
    let supervisor = sandbox.pid("pid");
    let server = sandbox.pid("serverPid");
    signal("KILL", server);
    wait_until("it is dead", || !is_alive(server));
    assert_searches(&url);
    wait_until("it is ready", || sandbox.status()["state"] == "ready");
    assert!(sandbox.pid("pid") == supervisor && sandbox.pid("serverPid") != server);
    let log = Run::of(&mut sandbox.command(&["logs"])).stdout;
    assert!(log.lines().any(|line| line.contains("SIGKILL") && line.ends_with("for lack of memory")), "{log}");
}

#[test]
fn a_server_that_keeps_dying_is_given_up_until_the_next_start() {
    let (sandbox, _) = Sandbox::serving(&mock_settings(&[]));
    let mut killed = Vec::new();
    wait_until("the supervisor gives up", || {
        let status = sandbox.status();
        if let Some(pid) = status["serverPid"].as_u64().filter(|pid| !killed.contains(pid)) {
            signal("KILL", pid.try_into().unwrap());
            killed.push(pid);
        }
        status["state"] == "failed"
    });
    assert_eq!(killed.len(), 6);
    let said = sandbox.status()["error"]["message"].to_string();
    assert!(said.contains("ended 6 times") && said.contains("another program killed it"), "{said}");
    sandbox.run(&["start"]).ok();
}

#[test]
fn a_killed_supervisor_leaves_no_process_port_or_lock() {
    let (sandbox, url) = Sandbox::serving(&mock_settings(&[]));
    let pids = [sandbox.pid("pid"), sandbox.pid("serverPid")];
    signal("KILL", pids[0]);
    wait_until("both are gone", || !pids.into_iter().any(is_alive));
    wait_until("the port is free", || TcpListener::bind(url.trim_start_matches("http://")).is_ok());
    let status = sandbox.status();
    let death = format!("(pid {}) died", pids[0]);
    assert!(status["state"] == "failed" && status["error"].to_string().contains(&death), "{status}");
    assert!(sandbox.run(&["logs"]).stdout.contains(&death));
    sandbox.run(&["start"]).ok();
    sandbox.run(&["stop"]).ok();
    assert_eq!(sandbox.status()["state"], "stopped");
    assert_eq!(sandbox.run(&["logs"]).stdout.matches(&death).count(), 1);
}

#[test]
fn a_second_foreground_is_refused_by_pid_and_ctrl_c_ends_the_first() {
    let sandbox = Sandbox::prepared(&mock_settings(&[]));
    let mut first = sandbox.command(&["--foreground"]).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(first.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(line.starts_with("SearXNG is ready at http://127.0.0.1:"), "{line}");
    assert!(sandbox.run(&["--foreground"]).fails("profile_locked").contains(&format!("pid {}", first.id())));
    let server = sandbox.pid("serverPid");
    signal("INT", first.id());
    assert!(first.wait().unwrap().success() && !is_alive(server));
}

#[test]
fn a_start_that_fails_says_why_in_one_line_and_a_running_server_stays() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, url) = Sandbox::serving(&settings);
    sandbox.write_profile("settings.yml", "use_default_settings: true\n  engines: [\n");
    assert!(sandbox.run(&["restart"]).fails("invalid_settings").contains("settings.yml"));
    assert_searches(&url);
    // After a crash it goes on with the settings that last worked.
    let server = sandbox.pid("serverPid");
    signal("KILL", server);
    wait_until("it is dead", || !is_alive(server));
    assert_searches(&url);

    sandbox.run(&["stop"]).ok();
    let run = Run::of(&mut sandbox.command(&["start"]));
    assert!(run.status == Some(1) && run.stderr.lines().count() == 2, "{run:#?}");
    assert_eq!(sandbox.status()["state"], "failed");
}

#[test]
fn settings_that_change_while_python_loads_them_are_loaded_again() {
    let old = Mock::engine();
    let new = Mock::engine();
    let sandbox = Sandbox::prepared(&mock_settings(&[]));
    // Python writes this file once it has read the user's, and then goes on loading.
    let derived = sandbox.profile("tmp/derived-settings.yml");
    wait_until("the file is changed during a start", || {
        sandbox.run(&["stop"]).ok();
        sandbox.write_profile("settings.yml", &mock_settings(&[("old", &old.url)]));
        let mut start = sandbox.command(&["start"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("it is read", || std::fs::read_to_string(&derived).is_ok_and(|text| text.contains(&old.url)));
        sandbox.write_profile("settings.yml", &mock_settings(&[("new", &new.url)]));
        let was_loading = sandbox.status()["state"] == "starting";
        assert!(start.wait().unwrap().success());
        was_loading
    });
    sandbox.run(&["search", "q"]).ok();
    assert_eq!((old.requests().len(), new.requests().len()), (0, 1));
}

#[test]
fn stop_lasts_until_the_next_search_and_a_hold_until_start() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, _) = Sandbox::serving(&settings);
    sandbox.run(&["stop"]).ok();
    sandbox.run(&["search", "one"]).ok();
    sandbox.run(&["stop", "--hold"]).ok();
    sandbox.run(&["search", "two"]).fails("held");
    sandbox.run(&["start"]).ok();
    sandbox.run(&["search", "three"]).ok();
}

#[test]
fn the_supervisor_ends_when_its_home_is_deleted_or_moved() {
    let (sandbox, _) = Sandbox::serving(&mock_settings(&[]));
    let ends = |remove: &dyn Fn()| {
        let url = sandbox.run(&["start"]).url();
        let pids = [sandbox.pid("pid"), sandbox.pid("serverPid")];
        remove();
        wait_until("both are gone", || !pids.into_iter().any(is_alive));
        assert!(TcpListener::bind(url.trim_start_matches("http://")).is_ok() && !sandbox.home.exists());
    };
    ends(&|| std::fs::rename(&sandbox.home, sandbox.path("moved")).unwrap());
    std::fs::rename(sandbox.path("moved"), &sandbox.home).unwrap();
    ends(&|| std::fs::remove_dir_all(&sandbox.home).unwrap());
}

#[test]
fn a_search_that_waits_for_the_change_lock_says_so() {
    let sandbox = Sandbox::prepared(&mock_settings(&[]));
    sandbox.run(&["config", "set", "timeoutMs", "500"]).ok();
    let lock = std::fs::File::open(sandbox.profile("change.lock")).unwrap();
    lock.lock().unwrap();
    let said = sandbox.run(&["search", "q"]).fails("timeout");
    assert!(said.contains("not started") && said.contains("waited for another process, which is changing"), "{said}");
}

#[test]
fn another_builds_supervisor_is_replaced_by_a_search_and_stays_pinned() {
    let (_engine, settings) = engine_and_settings();
    let mut sandbox = Sandbox::prepared(&settings);
    let mut program = std::fs::read(&sandbox.binary).unwrap();
    let launcher_text = b"The entry point. Reads one JSON order";
    let places = program.windows(launcher_text.len()).enumerate().filter(|(_, window)| window == launcher_text);
    let places: Vec<_> = places.map(|(at, _)| at).collect();
    places.into_iter().for_each(|at| program[at] = b't');
    let other = sandbox.path("searxng-bootstrap");
    std::fs::write(sandbox.path("bytes"), program).unwrap();
    // A file that this process has written may still be open in another test's child, and could not be run.
    Run::of(sandbox.program("install").arg(sandbox.path("bytes")).arg(&other));
    let this = std::mem::replace(&mut sandbox.binary, other);
    let url = sandbox.run(&["start"]).url();
    let old = sandbox.pid("pid");

    sandbox.binary = this;
    let mut agent = crate::provider::client::Client::rpc(&sandbox);
    agent.search("tea");
    agent.close();
    wait_until("the old supervisor has ended", || !is_alive(old));
    assert_eq!(sandbox.plan(&[]).iter().filter(|step| *step == "start" || *step == "restart").count(), 0);
    assert_searches(&url);
}
