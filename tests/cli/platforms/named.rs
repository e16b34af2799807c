//! Restarting the user's own service, named in the `ensure` options, when their instance is down.

use std::fs;
use std::io::Write;

use super::{Machine, assert_has};
use crate::support::{Mock, Run, Sandbox};

/// Searches an instance that hangs up on everyone until the managers have had `calls_to_recover` calls.
fn search(option: &str, name: &str, answers: &[(&str, i32, u32)], calls_to_recover: usize) -> (Run, Vec<String>) {
    let machine = Machine::around(Sandbox::new());
    machine.refuse(answers);
    let calls = machine.path("managers/calls");
    let instance = Mock::raw(move |_, stream| {
        if fs::read_to_string(&calls).unwrap_or_default().lines().count() >= calls_to_recover {
            let _ = stream.write_all(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{\"results\": []}");
        }
    });
    machine.write_profile(
        "config.yml",
        &format!("format: 1\nbaseURL: {}\nensure: {{{option}: '{name}'}}\n", instance.url),
    );
    (machine.run(&["search", "tea"]), machine.calls())
}

#[test]
fn each_manager_is_asked_in_its_own_way() {
    for (option, refusals, expected) in [
        (
            "systemdUnit",
            ("systemctl --user", 5, 1),
            ["systemctl --user restart mine", "systemctl --no-ask-password restart mine"],
        ),
        (
            "launchAgent",
            ("launchctl kickstart -k gui", 125, 1),
            ["launchctl kickstart -k gui/UID/mine", "launchctl kickstart -k user/UID/mine"],
        ),
        ("windowsTask", ("schtasks /end", 1, 1), ["schtasks /end /tn mine", "schtasks /run /tn mine"]),
        ("windowsService", ("sc stop", 1, 1), ["sc stop mine", "sc start mine"]),
    ] {
        let (run, calls) = search(option, "mine", &[refusals, ("", 0, 1)], 2);
        run.ok();
        assert_eq!(calls, expected);
    }
}

#[test]
fn a_refusal_is_reported_and_a_pattern_never_reaches_a_manager() {
    let (run, _) = search("systemdUnit", "mine", &[("systemctl --user", 5, 1), ("systemctl", 4, 1)], usize::MAX);
    assert_eq!(run.status, Some(1));
    assert_has(&run.stdout, &["refused with 5", "refused with 4"]);
    for name in ["searx*", "--all"] {
        let (run, calls) = search("systemdUnit", name, &[], usize::MAX);
        assert_has(&run.stdout, &["not the name of one service"]);
        assert_eq!(calls, [""; 0]);
    }
}

#[test]
fn a_process_that_the_manager_leaves_on_its_pipes_is_not_waited_for() {
    let machine = Machine::around(Sandbox::new());
    let program = "#!/bin/sh\nwhile kill -0 $PPID 2>/dev/null; do sleep 1; done &\nprintf 'no such unit' >&2\nexit 5\n";
    fs::write(machine.path("managers/systemctl"), program).unwrap();
    let hangs_up = Mock::raw(|_, _| {});
    machine.write_profile("config.yml", &format!("baseURL: {}\nensure: {{systemdUnit: mine}}\n", hangs_up.url));
    assert_has(&machine.run(&["search", "tea"]).stdout, &["no such unit"]);
}
