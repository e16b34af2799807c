use std::collections::BTreeSet;
use std::fs;
use std::process::Stdio;

use super::entries;
use crate::support::sandbox::write;
use crate::support::*;

fn files_left(sandbox: &Sandbox) -> Vec<String> {
    let files = snapshot(&sandbox.home).into_iter().filter(|(_, content)| content != "folder");
    files.map(|(path, _)| text(&path).replace("profiles/default/", "")).collect()
}

#[test]
fn clean_stops_the_server_reports_the_space_and_keeps_what_is_the_users() {
    let (sandbox, _) = Sandbox::serving(&mock_settings(&[]));
    let pids = [sandbox.pid("pid"), sandbox.pid("serverPid")];
    write(&sandbox.home.join("downloads/holiday.jpg"), "the home can be a folder with other things in it");
    for file in ["cache/replies/one", "engine-keys.json", "token.json"] {
        sandbox.write_profile(file, r#"{"format": 1}"#);
    }
    let before = files_left(&sandbox);
    assert!(sandbox.plan(&["--clean"]).contains(&"evict".to_owned()));
    assert_eq!(files_left(&sandbox), before);

    assert!(sandbox.run(&["--clean"]).ok()["freedBytes"].as_u64().unwrap() > 90_000_000);
    wait_until("both processes are gone", || !pids.into_iter().any(is_alive));
    let users_own = ["config.yml", "engine-keys.json", "secret", "settings.yml", "token.json"];
    assert_eq!(files_left(&sandbox), [&["downloads/holiday.jpg"][..], &users_own].concat());
    assert!(sandbox.plan(&["--clean"]).is_empty());
    assert_eq!(sandbox.status()["state"], "absent");

    sandbox.run(&["--clean", "--purge"]).fails("usage");
    sandbox.run(&["--clean", "--purge", "--yes"]).ok();
    assert_eq!(files_left(&sandbox), ["downloads/holiday.jpg"]);
}

#[test]
fn purge_never_removes_a_file_named_by_settings() {
    for name in ["settings.yml", "backups/mine.yml", "tmp/mine.yml"] {
        let sandbox = Sandbox::prepared(&mock_settings(&[]));
        sandbox.write_profile(name, &mock_settings(&[]));
        sandbox.run(&["--settings", text(&sandbox.profile(name))]).ok();
        sandbox.run(&["--clean", "--purge", "--yes"]).ok();
        assert_eq!(files_left(&sandbox), [name]);
        assert_eq!(fs::read_to_string(sandbox.profile(name)).unwrap(), mock_settings(&[]));
    }
}

#[test]
#[ignore = "slow"]
fn eight_profiles_at_once_fetch_each_file_once_and_outlive_the_cleaning_of_one() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::new();
    let mirror = Mock::folder(fixtures::mirror());
    write(&sandbox.path("shared.yml"), &settings);
    let names: Vec<_> = (0..8).map(|index| format!("p{index}")).collect();
    let flags = ["--json", "--from", &mirror.url, "--python", text(fixtures::python()), "--settings", "shared.yml"];
    let begin = |name: &String| {
        let mut command = sandbox.command(&flags);
        command.args(["--port", "0", "--service", "none", "--no-dsh", "--profile", name]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let runs: Vec<_> = names.iter().map(begin).collect();
    let urls: Vec<_> = runs.into_iter().map(|run| Run::from(run.wait_with_output().unwrap()).url()).collect();

    let asked: Vec<_> =
        mirror.requests().into_iter().map(|request| request.target).filter(|path| path.ends_with(".whl")).collect();
    assert!(asked.len() > 40 && asked.len() == BTreeSet::from_iter(&asked).len(), "{asked:?}");
    assert_eq!(entries(&sandbox.home.join("runtimes")).len(), 1);
    assert_eq!(BTreeSet::from_iter(&urls).len(), 8);

    sandbox.run(&["--clean", "--profile", "p0"]).ok();
    urls[1..].iter().for_each(|url| assert_searches(url));
    assert!(sandbox.plan(&["--repair", "--profile", "p1"]).is_empty());
    for name in &names[1..] {
        sandbox.run(&["--clean", "--profile", name]).ok();
    }
    assert_eq!(entries(&sandbox.home), [sandbox.home.join("profiles")]);
}
