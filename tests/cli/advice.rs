//! Each test makes a fault, does what its remedy and hint say, and sees the fault gone.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::provider::instance::{assert_mentions, healthy};
use crate::support::*;

/// The last line of a run that failed with this remedy.
#[track_caller]
fn fault(run: Run, remedy: &str) -> Value {
    let error = run.lines().pop().unwrap();
    assert!(error["event"] == "error" && error["remedy"] == remedy, "{run:#?}");
    error
}

/// The arguments of the first command that the advice names.
#[track_caller]
fn advised(advice: &Value) -> Vec<&str> {
    let command = advice.as_str().unwrap().split_once("`searxng-bootstrap").unwrap().1;
    command.split_once('`').unwrap().0.split_whitespace().collect()
}

fn finding(sandbox: &Sandbox, remedy: &str) -> Option<Value> {
    let report = sandbox.run(&["doctor"]).lines().into_iter().find(|line| line["findings"].is_array()).unwrap();
    report["findings"].as_array().unwrap().iter().find(|finding| finding["remedy"] == remedy).cloned()
}

#[test]
fn prepare_start_and_repair_cure_by_the_command_that_they_name() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::configured(&settings);
    fixtures::link_store(&sandbox.home);
    let options = fs::read_to_string(sandbox.profile("config.yml")).unwrap();
    let mirror = Mock::folder(fixtures::mirror());
    let table: [(&str, &dyn Fn()); 5] = [
        ("prepare", &|| ()),
        ("start", &|| drop(sandbox.run(&["stop", "--hold"]).ok())),
        ("repair", &|| sandbox.write_profile("config.yml", &format!("{options}port: [\n"))),
        ("repair", &|| {
            sandbox.run(&["stop"]).ok();
            sandbox.write_profile("receipt.json", "");
        }),
        ("repair", &|| {
            sandbox.run(&["stop"]).ok();
            fs::remove_file(sandbox.runtime().join("site/flask/app.py")).unwrap();
            // With its downloads at hand, it would mend itself.
            fs::remove_dir_all(sandbox.home.join("downloads")).unwrap();
            sandbox.run(&["config", "set", "source", &mirror.url]).ok();
        }),
    ];
    let mut said = Value::Null;
    for (remedy, make_fault) in table {
        make_fault();
        said = fault(sandbox.run(&["search", "q"]), remedy);
        sandbox.run(&advised(&said["hint"])).ok();
        sandbox.run(&["search", "q"]).ok();
    }
    assert_mentions(&said["message"].to_string(), &["No module named 'flask.app'"]);
}

#[test]
fn edit_settings_change_option_and_restart_cure() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::prepared(&format!("{settings}search: {{safe_search: many}}\n"));
    let said = fault(sandbox.run(&["search", "q"]), "edit_settings");
    assert_mentions(&said.to_string(), &[&format!("line {}", settings.lines().count() + 1), "remove"]);
    sandbox.write_profile("settings.yml", &settings);

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    sandbox.run(&["config", "set", "port", &taken.local_addr().unwrap().port().to_string()]).ok();
    assert_mentions(&fault(sandbox.run(&["search", "q"]), "change_option").to_string(), &["--port 0"]);
    sandbox.run(&["--port", "0"]).ok();
    sandbox.run(&["search", "q"]).ok();

    sandbox.write_profile("settings.yml", &format!("{settings}# edited\n"));
    sandbox.run(&advised(&finding(&sandbox, "restart").unwrap()["fix"])).ok();
    assert_eq!(finding(&sandbox, "restart"), None);
}

#[test]
fn set_credential_and_retry_cure() {
    let guarded = Mock::new(|request| match request.header("x-api-key") {
        Some("s3cret") => healthy(request),
        _ => Reply::new(401, ""),
    });
    let sandbox = Sandbox::new();
    sandbox.run(&["config", "set", "baseURL", &guarded.url]).ok();
    let said = fault(sandbox.run(&["search", "q"]), "set_credential");
    sandbox::write(&sandbox.path("key"), "s3cret\n");
    let key = fs::File::open(sandbox.path("key")).unwrap();
    assert_eq!(Run::of(sandbox.command(&advised(&said["hint"])).stdin(key)).status, Some(0));
    sandbox.run(&["search", "q"]).ok();

    let has_failed = std::sync::atomic::AtomicBool::new(false);
    let flaky = Mock::new(move |request| match has_failed.swap(true, std::sync::atomic::Ordering::SeqCst) {
        true => healthy(request),
        false => Reply::new(503, ""),
    });
    fault(sandbox.run(&["search", "q", "--url", &flaky.url]), "retry");
    sandbox.run(&["search", "q", "--url", &flaky.url]).ok();
}

#[test]
fn show_logs_shows_the_cause() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::prepared(&settings);
    let webapp = sandbox.runtime().join("searxng/searx/webapp.py");
    let fails = "\n@app.before_request\ndef fail():\n    assert 'q' not in sxng_request.args\n";
    let source = fs::read_to_string(&webapp).unwrap();
    // Not written into, because it is a hard link to a shared file.
    fs::remove_file(&webapp).unwrap();
    fs::remove_dir_all(webapp.with_file_name("__pycache__")).unwrap();
    fs::write(&webapp, source + fails).unwrap();
    // With a later time, it would be taken for damage and mended.
    fs::File::open(&webapp).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let said = fault(sandbox.run(&["search", "q"]), "show_logs");
    wait_until("the log has it", || {
        sandbox.run(&advised(&said["hint"])).stdout.contains("AssertionError in searx/webapp.py:")
    });
}

#[test]
fn another_installers_command_or_an_unknown_category_gets_the_way_here() {
    let sandbox = Sandbox::new();
    let instance = Mock::new(healthy);
    let table =
        [("uninstall", &["--clean"][..]), ("--uninstall", &["--clean"]), ("install", &[]), ("repair", &["--repair"])];
    for (typed, meant) in table {
        let run = sandbox.run(&[typed]);
        run.fails("usage");
        assert_eq!(advised(&run.lines()[0]["hint"]), meant);
    }
    assert!(!sandbox.run(&["config", "remove"]).fails("usage").contains("--clean"));
    let said = sandbox.run(&["search", "q", "--url", &instance.url, "--categories", "newspapers"]);
    assert_mentions(&said.fails("unknown_engine"), &["general, news"]);
}

#[test]
fn a_python_that_hangs_or_complains_is_named_with_its_trouble() {
    let mut sandbox = Sandbox::new();
    let folder = sandbox.path("bin");
    let script = |name: &str, line: &str| {
        sandbox::write(&folder.join(name), &format!("#!/bin/sh\n{line}\n"));
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    };
    sandbox.set_env("PATH", &folder);
    script("python3", "echo 'pyenv: version 3.9 is not installed' >&2; echo 'see its manual' >&2; exit 1");
    let prepare = || sandbox.run(&["--prepare-only", "--from", "index"]).fails("no_python");
    assert_mentions(&prepare(), &["version 3.9 is not installed"]);
    script("python3", "echo >> runs; exec /bin/sleep 600");
    std::os::unix::fs::symlink("python3", folder.join("python")).unwrap();
    assert_mentions(&prepare(), &["did not finish within 20 s"]);
    assert_eq!(fs::read_to_string(sandbox.path("runs")).unwrap(), "\n");
}
