use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use serde_json::json;

use super::{file_starting, rewrite};
use crate::support::sandbox::write;
use crate::support::*;

const FILE: &str = "searxng/searx/results.py";

/// Damages a stopped install, and sees `--repair` name the fault, mend it and leave nothing to do.
fn is_mended(said: &str, damage: impl FnOnce(&Sandbox, &Path)) {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::prepared(&settings);
    let runtime = sandbox.runtime();
    let sources = || {
        let mut files = snapshot(&runtime);
        files.retain(|path, _| path.extension().is_some_and(|extension| extension == "py"));
        files
    };
    let healthy = sources();
    damage(&sandbox, &runtime);
    let repair = sandbox.run(&["--repair"]);
    assert_searches(&repair.url());
    assert!(repair.stdout.contains(said), "{repair:#?}");
    assert_eq!(sandbox.plan(&["--repair"]), [""; 0]);
    assert!(sources() == healthy);
    assert_eq!(fs::read_to_string(sandbox.profile("settings.yml")).unwrap(), settings);
}

macro_rules! damages {
    ($($(#[$mark:meta])? $name:ident: $said:expr, $damage:expr;)*) => { $(#[test] $(#[$mark])? fn $name() { is_mended($said, $damage); })* };
}

damages! {
    #[ignore = "slow: builds a runtime"]
    a_deleted_file: "results.py is missing", |_, runtime| fs::remove_file(runtime.join(FILE)).unwrap();
    #[ignore = "slow: builds a runtime"]
    an_emptied_file: "results.py is changed", |_, runtime| rewrite(&runtime.join(FILE), Vec::clear);
    #[ignore = "slow: builds a runtime"]
    a_file_changed_at_equal_size: "results.py is changed", |_, runtime| rewrite(&runtime.join(FILE), |bytes| bytes[9] ^= 1);
    an_added_file: "sitecustomize.py", |_, runtime| write(&runtime.join("site/sitecustomize.py"), "raise SystemExit");
    #[ignore = "slow: builds a runtime"]
    changed_bytecode: ".pyc is changed", |_, runtime| {
        rewrite(&file_starting("results.", &runtime.join("searxng/searx/__pycache__")), |bytes| bytes[99] ^= 1);
    };
    #[ignore = "slow: builds a runtime"]
    a_folder_replaced_by_a_link: "is missing", |sandbox, runtime| {
        fs::rename(runtime.join("site/idna"), sandbox.path("idna")).unwrap();
        symlink(sandbox.path("idna"), runtime.join("site/idna")).unwrap();
    };
    #[ignore = "slow: builds a runtime"]
    a_corrupt_inventory: "inventory.json is unreadable", |_, runtime| rewrite(&runtime.join("inventory.json"), |bytes| bytes.truncate(99));
    #[ignore = "slow: builds a runtime"]
    a_deleted_runtime: "Build the runtime", |_, runtime| fs::remove_dir_all(runtime).unwrap();
    #[ignore = "slow"]
    a_corrupt_download: "corrupt downloads", |sandbox, _| {
        let wheel = fs::read(file_starting("idna-", &fixtures::mirror())).unwrap();
        rewrite(&sandbox.home.join("downloads").join(sha256(&wheel)), |bytes| bytes[99] ^= 1);
    };
    a_corrupt_receipt: "Use SearXNG", |sandbox, _| {
        sandbox.write_profile("receipt.json", "{\"form");
        assert!(sandbox.run(&["start"]).fails("not_prepared").contains("--repair"));
    };
    #[ignore = "slow"]
    a_corrupt_run_record: "damaged run record", |sandbox, _| sandbox.write_profile("state/run.json", "\0\0\0");
    #[ignore = "slow"]
    a_run_record_lost_under_a_running_server: "Stop SearXNG", |sandbox, _| {
        sandbox.run(&["start"]).ok();
        fs::remove_file(sandbox.profile("state/run.json")).unwrap();
    };
    #[ignore = "slow"]
    a_lost_manifest_copy: "Use SearXNG", |sandbox, _| fs::remove_dir_all(sandbox.profile("manifests")).unwrap();
    #[ignore = "slow"]
    an_emptied_secret: "Start SearXNG", |sandbox, _| sandbox.write_profile("secret", "");
    #[ignore = "slow"]
    a_borrowed_python_that_is_gone: "Use SearXNG", |sandbox, _| {
        let mut receipt: serde_json::Value = serde_json::from_slice(&fs::read(sandbox.profile("receipt.json")).unwrap()).unwrap();
        receipt["current"]["borrowed"]["path"] = json!(sandbox.path("removed/python3"));
        sandbox.write_profile("receipt.json", &receipt.to_string());
        let error = sandbox.run(&["start"]).fails("not_prepared");
        assert!(error.contains("removed/python3") && error.contains("--repair"), "{error}");
    };
}

#[test]
fn a_stale_pid_that_another_program_now_has_is_left_alone() {
    let mut other = std::process::Command::new("/bin/sleep").arg("600").spawn().unwrap();
    let pid = other.id();
    let listener = Mock::engine();
    is_mended("Start SearXNG", |sandbox, _| {
        let record = json!({"format": 1, "control": {"pid": pid, "port": listener.port, "token": "old"}});
        sandbox.write_profile("state/run.json", &record.to_string());
        sandbox.write_profile("run.holder", &format!("{pid} supervisor"));
        assert!(sandbox.status()["error"].to_string().contains("died"));
        sandbox.run(&["stop"]).ok();
        assert_eq!(sandbox.status()["state"], "stopped");
    });
    assert!(is_alive(pid) && listener.requests().is_empty());
    other.kill().and_then(|()| other.wait()).unwrap();
}

#[test]
#[ignore = "slow: builds a runtime"]
fn repair_touches_only_what_is_wrong_and_needs_no_source() {
    let (_engine, settings) = engine_and_settings();
    let (sandbox, url) = Sandbox::installed(&settings);
    let runtime = sandbox.runtime();
    let server = sandbox.pid("serverPid");
    let healthy = sandbox.run(&["--repair"]);
    assert_eq!(
        healthy.lines(),
        [json!({"event": "notice", "message": "Nothing is wrong"}), json!({"event": "ready", "url": url})]
    );
    assert_eq!(sandbox.pid("serverPid"), server);

    let neighbour = || runtime.join("searxng/searx/webapp.py").metadata().unwrap().ino();
    let before = neighbour();
    fs::remove_file(runtime.join(FILE)).unwrap();
    assert_eq!(sandbox.plan(&["--repair"]), ["mend", "reload"]);
    assert_eq!(sandbox.run(&["--repair", "--offline", "--from", "no-such-folder"]).url(), url);
    assert!(runtime.join(FILE).exists() && neighbour() == before && sandbox.pid("serverPid") != server);
    assert_searches(&url);
}
