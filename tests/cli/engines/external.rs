//! The existing instance is another sandbox's real SearXNG. A script stands in for systemctl.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{engines_at, named, names, reached, settings_of, without_built_in};
use crate::support::sandbox::{BINARY, write};
use crate::support::{Mock, Sandbox, fixtures, free_port, text};

#[test]
fn a_local_instance_is_edited_restarted_and_restored() {
    let mock = Mock::engine();
    let proxy = Mock::engine();
    let settings = engines_at(&mock, &["one", "two"]);
    let owner = Sandbox::prepared(&settings);
    owner.write_profile("settings.yml", &without_built_in(&owner, &settings, &["github"]));
    owner.run(&["config", "set", "port", &free_port().to_string()]).ok();
    let url = owner.run(&["start"]).url();

    let mut user = Sandbox::new();
    user.run(&["config", "set", "baseURL", &url]).ok();
    let listing = user.run(&["engines", "list"]).ok();
    assert_eq!((names(&listing), &listing["editable"]), (vec!["one", "two"], &json!(false)));
    assert_eq!(names(&user.run(&["engines", "probe"]).ok()).len(), 2);
    assert!(user.run(&["engines", "apply"]).fails("invalid_config").contains("config set settings"));

    // This instance does not come back with a SOCKS proxy.
    let file = owner.profile("settings.yml");
    let systemctl = user.path("bin/systemctl");
    let script = "#!/bin/sh\nif grep -q socks \"$FILE\"; then verb=stop; else verb=restart; fi\n\
                  exec \"$PROGRAM\" --home \"$OWNER\" $verb\n";
    write(&systemctl, script);
    fs::set_permissions(&systemctl, fs::Permissions::from_mode(0o755)).unwrap();
    user.set_env("PATH", format!("{}:{}", text(&user.path("bin")), fixtures::path().display()));
    for (name, value) in [("FILE", text(&file)), ("PROGRAM", BINARY), ("OWNER", text(&owner.home))] {
        user.set_env(name, value);
    }
    user.run(&["config", "set", "settings", text(&file)]).ok();
    user.run(&["config", "set", "ensure.systemdUnit", "searxng.service"]).ok();

    assert_eq!(user.run(&["engines", "apply", "two"]).ok()["disabled"], json!(["one"]));
    assert_eq!(reached(&user, &mock, "applied"), ["two"]);
    assert_eq!(named(&user.run(&["engines", "list"]).ok(), "github")["state"], "disabled");
    assert_eq!(user.run(&["proxy", "set", &proxy.url]).ok()["restarted"], true);
    assert_eq!(
        (
            reached(&user, &mock, "proxied").len(),
            proxy.requests().iter().filter(|request| request.method == "GET").count()
        ),
        (0, 1)
    );

    let working = settings_of(&owner);
    user.run(&["config", "set", "ensure.startupTimeoutMs", "2000"]).ok();
    let said = user.run(&["proxy", "set", "socks5://127.0.0.1:1"]).fails("start_failed");
    assert!(said.contains("did not come back") && said.contains("put back"), "{said}");
    assert_eq!((settings_of(&owner), &owner.status()["state"]), (working, &json!("ready")));
}

#[test]
fn the_file_of_an_instance_elsewhere_is_not_edited() {
    let sandbox = Sandbox::configured("use_default_settings: true\n");
    sandbox.run(&["config", "set", "baseURL", "https://search.invalid"]).ok();
    sandbox.run(&["config", "set", "settings", text(&sandbox.profile("settings.yml"))]).ok();
    assert!(sandbox.run(&["proxy", "set", "127.0.0.1:1"]).fails("invalid_config").contains("not on this machine"));
}
