use std::io::Read;
use std::path::PathBuf;

use serde_json::json;

use super::{entries, pins, rewrite};
use crate::support::sandbox::write;
use crate::support::*;

/// The built-in pins, with every upstream address leading to `upstream`.
fn manifest_with(upstream: &str, sandbox: &Sandbox) -> PathBuf {
    let mut pins = pins();
    let path = sandbox.path("manifest.json");
    pins["searxng"]["url"] = json!(format!("{upstream}/searxng.tar.gz"));
    pins["python"]["mirrors"] = json!([upstream]);
    write(&path, &pins.to_string());
    path
}

#[test]
#[ignore = "needs micromamba, for the private Python"]
fn a_private_python_is_downloaded_verified_and_run_on_a_machine_without_one() {
    let (_engine, settings) = engine_and_settings();
    let folder = fixtures::private_mirror();
    let mut sandbox = Sandbox::configured(&settings);
    let mirror = Mock::folder(folder.clone());
    sandbox.set_env("PATH", sandbox.path("nothing"));
    let flags = ["--from", &mirror.url, "--manifest", text(&folder.join("manifest.json"))].map(str::to_owned);
    assert_searches(&sandbox.run(&flags.each_ref().map(String::as_str)).url());

    let command = Run::of(
        std::process::Command::new("ps").args(["-ww", "-o", "args=", "-p"]).arg(sandbox.pid("serverPid").to_string()),
    );
    assert!(command.stdout.starts_with(text(&sandbox.runtime().join("python/bin/python3"))), "{command:?}");
    assert_eq!(
        entries(&sandbox.runtime().join("searxng")),
        ["LICENSE", "searx"].map(|name| sandbox.runtime().join("searxng").join(name))
    );

    let program = sandbox.runtime().join("python/bin/python3.13");
    let requests = mirror.requests().len();
    sandbox.run(&["stop"]).ok();
    rewrite(&program, |_| ());
    assert_searches(&sandbox.run(&["start"]).url());
    sandbox.run(&["stop"]).ok();
    rewrite(&program, |_| ());
    let repair = sandbox.run(&["--repair"]);
    assert!(repair.stdout.contains("python/bin/python3.13 is not executable"), "{repair:#?}");
    assert_searches(&repair.url());
    assert!(sandbox.plan(&["--repair"]).is_empty() && mirror.requests().len() == requests);
}

#[test]
#[ignore = "slow"]
fn a_silent_upstream_falls_back_to_the_index_and_the_choice_is_kept() {
    let silent = Mock::raw(|_, stream| drop(stream.read(&mut [0])));
    let mut sandbox = Sandbox::new();
    sandbox.use_as_index(&fixtures::mirror());
    let manifest = manifest_with(&silent.url, &sandbox);
    let flags = ["--prepare-only", "--manifest", text(&manifest)];
    let run = sandbox.run(&flags);
    run.ok();
    assert!(
        run.stdout.contains("this machine's Python instead") && run.stdout.contains("package index instead"),
        "{run:#?}"
    );
    // One short wait for each of the two files, and no retry.
    assert_eq!(silent.requests().len(), 2);
    assert!(sandbox.plan(&flags).is_empty());
}

#[test]
fn a_wrong_file_from_upstream_is_an_error_and_no_reason_to_fall_back() {
    let sandbox = Sandbox::new();
    let forger = Mock::new(|_| Reply::new(200, "not the pinned file"));
    let manifest = manifest_with(&forger.url, &sandbox);
    let run = sandbox.run(&["--prepare-only", "--manifest", text(&manifest)]);
    assert!(run.fails("digest_mismatch").contains(&forger.url));
    assert!(!run.stdout.contains("instead"));
}

#[test]
fn a_named_source_is_used_alone() {
    let mut sandbox = Sandbox::new();
    let gone = Mock::new(|_| Reply::new(404, ""));
    let manifest = manifest_with(&gone.url, &sandbox);
    let flags = ["--prepare-only", "--from", "upstream", "--manifest", text(&manifest)];
    assert!(sandbox.run(&flags).fails("download_failed").contains("404"));

    sandbox.set_env("UV_PYTHON_INSTALL_MIRROR", format!("{}/uv", gone.url));
    sandbox.run(&flags).fails("download_failed");
    let wanted = format!("/uv/{}/cpython-", pins()["python"]["release"].as_str().unwrap());
    assert!(gone.requests().iter().any(|request| request.path().starts_with(&wanted)));

    let asked = gone.requests().len();
    assert!(sandbox.run(&[&flags[..], &["--offline"]].concat()).fails("download_failed").contains("--offline"));
    assert_eq!(gone.requests().len(), asked);
}

#[test]
fn a_machine_with_no_python_is_told_its_ways_out() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("PATH", sandbox.path("nothing"));
    let manifest = manifest_with(&format!("http://127.0.0.1:{}", free_port()), &sandbox);
    let error = sandbox.run(&["--prepare-only", "--manifest", text(&manifest)]).fails("no_python");
    assert!(["install one", "HTTPS_PROXY", "bundle"].iter().all(|way| error.contains(way)), "{error}");
    assert!(sandbox.run(&["--prepare-only", "--python", "/bin/cat"]).fails("no_python").contains("/bin/cat"));
}
