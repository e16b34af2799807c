use std::fs;

use serde_json::json;

use super::{ALWAYS, Machine, assert_has, assert_in_order};

const PLIST: &str = "user/Library/LaunchAgents/com.searxng.server.plist";
const BOOTSTRAP: &str = "launchctl bootstrap gui/UID ~/user/Library/LaunchAgents/com.searxng.server.plist";
const KICKSTART: &str = "launchctl kickstart gui/UID/com.searxng.server";

#[test]
fn an_agent_is_loaded_kicked_and_booted_out() {
    let machine = Machine::prepared();
    machine.refuse(&[("launchctl bootstrap", 5, 2)]);
    machine.run(&["--service", "launchd"]).ok();
    let enable = "launchctl enable gui/UID/com.searxng.server";
    assert_in_order(&machine.calls(), &["launchctl print gui/UID", enable, BOOTSTRAP, BOOTSTRAP, BOOTSTRAP]);
    assert_eq!(machine.status()["service"]["state"], "running");
    assert_eq!(machine.steps(&["--repair"]), json!([]));

    machine.calls();
    machine.run(&["stop"]).ok();
    machine.run(&["start"]).ok();
    assert_eq!(machine.calls(), ["launchctl kill SIGTERM gui/UID/com.searxng.server", KICKSTART]);

    // Someone has unloaded it, so `kickstart` answers 113.
    machine.run(&["stop"]).ok();
    fs::remove_dir_all(machine.path("managers/loaded")).unwrap();
    machine.run(&["start"]).ok();
    assert_in_order(&machine.calls(), &[KICKSTART, BOOTSTRAP]);

    machine.run(&["--clean"]).ok();
    assert_in_order(&machine.calls(), &["launchctl bootout gui/UID/com.searxng.server"]);
    assert!(!machine.path(PLIST).exists());
    assert_eq!(fs::read_dir(machine.path("managers/loaded")).unwrap().count(), 0);
}

#[test]
fn with_no_graphical_login_the_agent_runs_in_the_background() {
    let machine = Machine::prepared();
    machine.refuse(&[("launchctl", 125, ALWAYS)]);
    assert_has(&machine.run(&["--service", "launchd"]).fails("service_failed"), &["no session", "refused with 125"]);
    machine.refuse(&[("launchctl bootstrap", 78, ALWAYS)]);
    assert_has(&machine.run(&["--service", "launchd"]).fails("service_failed"), &["refused with 78", "Login Items"]);
    assert!(!machine.path(PLIST).exists());

    machine.refuse(&[("launchctl print gui", 125, ALWAYS), ("launchctl bootstrap gui", 125, ALWAYS)]);
    let run = machine.run(&["--service", "launchd"]);
    run.ok();
    assert_has(&run.stdout, &["no graphical login"]);
    assert_in_order(&machine.calls(), &[&BOOTSTRAP.replace("gui/", "user/")]);
    assert_has(&fs::read_to_string(machine.path(PLIST)).unwrap(), &["<string>Background</string>"]);
    assert_eq!(machine.steps(&["--repair"]), json!([]));
}
