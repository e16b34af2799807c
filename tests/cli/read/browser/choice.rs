//! Which browser is started, and how. Scripts stand in for it here.

use std::path::PathBuf;

use super::{app, profiles, write_script};
use crate::provider::instance::assert_mentions;
use crate::read::read;
use crate::support::{Mock, Run, Sandbox};

#[test]
fn doctor_says_which_browser_would_be_used() {
    let mut sandbox = Sandbox::new();
    let program = sandbox.path("programs/microsoft-edge");
    sandbox.set_env("PATH", sandbox.path("programs"));
    let finding = |sandbox: &Sandbox| {
        let report = sandbox.run(&["doctor"]).lines().into_iter().find(|line| line["findings"].is_array()).unwrap();
        report["findings"].as_array().unwrap().iter().find(|finding| finding["check"] == "browser").unwrap().to_string()
    };
    assert_mentions(&finding(&sandbox), &["\"ok\"", "off"]);
    sandbox.run(&["config", "set", "browser", "auto"]).ok();
    if cfg!(target_os = "linux") {
        assert_mentions(&finding(&sandbox), &["\"warning\"", "no Chrome, Edge or Chromium"]);
    }
    write_script(&program, "echo 'libnss3.so is missing' >&2");
    sandbox.run(&["config", "set", "browser", program.to_str().unwrap()]).ok();
    assert_mentions(&finding(&sandbox), &["\"ok\"", program.to_str().unwrap()]);

    let site = Mock::new(|_| app(""));
    let said = read(&sandbox, &site.url, &[]).fails("invalid_config");
    assert_mentions(&said, &["microsoft-edge ended", "libnss3.so is missing"]);
    assert_eq!(profiles(&sandbox), Vec::<PathBuf>::new());
}

#[test]
#[ignore = "needs unshare"]
fn only_root_runs_the_browser_without_its_sandbox() {
    let sandbox = Sandbox::new();
    let program = sandbox.path("programs/chromium");
    write_script(&program, r#"case "$*" in *--no-sandbox*) echo unconfined ;; *) echo sandboxed ;; esac >&2"#);
    sandbox.run(&["config", "set", "browser", program.to_str().unwrap()]).ok();
    let site = Mock::new(|_| app(""));
    let read = sandbox.command(&["--json", "read", &site.url, "--allow-host", "127.0.0.1"]);
    for (user, said) in [("0", "unconfined"), ("1000", "sandboxed")] {
        let mut as_user = sandbox.program("unshare");
        as_user.args(["--map-user", user]).arg(read.get_program()).args(read.get_args());
        assert_mentions(&Run::of(&mut as_user).fails("invalid_config"), &[said]);
    }
}

#[test]
fn the_browser_is_told_not_to_start_itself_anew() {
    let sandbox = Sandbox::new();
    let program = sandbox.path("programs/chromium");
    write_script(&program, r#"case "$*" in *--do-not-de-elevate*) echo stays ;; *) echo restarts ;; esac >&2"#);
    sandbox.run(&["config", "set", "browser", program.to_str().unwrap()]).ok();
    let site = Mock::new(|_| app(""));
    assert_mentions(&read(&sandbox, &site.url, &[]).fails("invalid_config"), &["stays"]);
}
