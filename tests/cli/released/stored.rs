//! Homes, a unit, a DSH profile and agents' files as they wrote them. `{{names}}` stand for what differs
//! between machines. The runtime, the copy of the binary and the plugin's code are left out.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use serde_json::{Value, json};

use super::{FIRST, Release, SECOND, THIRD};
use crate::support::sandbox::write;
use crate::support::*;

const UNIT: &str = "user/.config/systemd/user/searxng.service";
const USERS_FILES: [&str; 4] = ["config.yml", "settings.yml", "secret", "credentials.json"];

/// `mock` is the engine, the proxy and the instance that has a credential.
fn stored(release: Release, mock: &Mock) -> Sandbox {
    let mut sandbox = Sandbox::new();
    crate::platforms::stand_in_for_managers(&mut sandbox);
    fixtures::link_store(&sandbox.home);
    let runtime = fs::read_dir(sandbox.home.join("runtimes")).unwrap().next().unwrap().unwrap().file_name();
    let minor = Run::of(sandbox.program(fixtures::python()).args(["-c", "import sys; print(sys.version_info[1])"]));
    let program = fixtures::python().metadata().unwrap();
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
    let folder = release.record("stored");
    let settings = read(&folder.join("home/profiles/default/settings.yml")).replace("{{mock}}", &mock.url);
    // How 36e84d8's roster names an engine's options.
    let id_of = |name: &str| {
        let engines = serde_yaml::from_str::<Value>(&settings).unwrap()["engines"].take();
        let entries = engines.as_array().unwrap().iter().filter(|entry| entry["name"] == name);
        let options = entries.flat_map(|entry| entry.as_object().unwrap());
        let options: Vec<_> = options.filter(|(key, _)| !["name", "disabled"].contains(&key.as_str())).collect();
        sha256(json!([options, null, null]).to_string().as_bytes())[..16].to_owned()
    };
    let values = [
        ("root", text(sandbox.home.parent().unwrap())),
        ("mock", &mock.url),
        ("signature", &sha256(format!("{}\0default", sandbox.home.display()).as_bytes())[..16]),
        ("runtime", runtime.to_str().unwrap()),
        ("python", text(fixtures::python())),
        ("target", &format!("{}-{system}", std::env::consts::ARCH)),
        ("minor", minor.stdout.trim()),
        ("stamp", &format!("{}-{}", program.len(), program.mtime())),
        ("settings", &sha256(settings.as_bytes())[..16]),
        ("settingsDigest", &sha256(settings.as_bytes())),
        ("id of mock", &id_of("mock")),
        ("id of blocked", &id_of("blocked")),
        ("id of spare", &id_of("spare")),
        ("network", &sha256(runtime.as_encoded_bytes())[..16]),
        ("soon", &(jiff::Timestamp::now().as_second() + 3600).to_string()),
    ];
    for file in walkdir::WalkDir::new(&folder).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let fill = |content: String, (name, value): &(&str, &str)| content.replace(&format!("{{{{{name}}}}}"), value);
        let content = values.iter().fold(fs::read_to_string(file.path()).unwrap(), fill);
        write(&sandbox.path(text(file.path().strip_prefix(&folder).unwrap())), &content);
    }
    sandbox.use_as_index(&fixtures::mirror());
    sandbox
}

fn with_unit_and_plugin(mock: &Mock) -> Sandbox {
    let sandbox = stored(FIRST, mock);
    for (link, target) in [
        ("user/.config/systemd/user/default.target.wants/searxng.service", text(&sandbox.path(UNIT))),
        ("dsh/profiles/web/node_modules/dsh-searxng-bootstrap", "../vendor/dsh-searxng-bootstrap"),
    ] {
        fs::create_dir_all(sandbox.path(link).parent().unwrap()).unwrap();
        symlink(target, sandbox.path(link)).unwrap();
    }
    sandbox
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

#[track_caller]
fn assert_cleaned(sandbox: &Sandbox) {
    sandbox.run(&["--clean"]).ok();
    let file = |name| sandbox.path("dsh/profiles/web").join(name);
    assert_eq!(
        read(&file("cordis.patch.yml")),
        "# My choices\n- id: web\n  config:\n    searchProvider: 'exa'  # paid\n"
    );
    assert!(!read(&file("package.json")).contains("searxng") && !file("vendor").exists());
    assert!(!sandbox.path(UNIT).exists() && !sandbox.home.join("runtimes").exists());
}

#[test]
fn a_stored_home_opens_whole_and_the_bare_command_takes_it_over() {
    let mock = Mock::engine();
    let sandbox = with_unit_and_plugin(&mock);
    let before = USERS_FILES.map(|name| read(&sandbox.profile(name)));

    let status = sandbox.status();
    let seen = json!([status["state"], status["held"], status["revision"]["date"], status["service"]["enabled"]]);
    assert_eq!(seen, json!(["stopped", true, "2026-08-14", true]), "{status}");
    let options = sandbox.run(&["config", "list"]).ok()["values"].take();
    let seen = ["language", "maxResults", "dshProfiles", "service"].map(|key| &options[key]);
    assert_eq!(json!(seen), json!(["de", 2, ["web"], "systemd"]));
    assert_eq!(sandbox.run(&["proxy", "show"]).ok()["url"], mock.url);
    assert_eq!(sandbox.run(&["engines", "list"]).ok()["lastProbe"]["engines"][0]["score"], 92);
    assert!(sandbox.run(&["logs"]).stdout.contains("serving SearXNG 094c33d40"));
    sandbox.run(&["search", "tea"]).fails("held");
    sandbox.run(&["search", "tea", "--url", &mock.url]).ok();
    assert_eq!(mock.requests().pop().unwrap().header("x-api-key"), Some("s3cret"));

    assert_searches(&sandbox.run(&[]).url());
    assert!(mock.requests().pop().unwrap().target.starts_with("http://"), "the saved proxy is used");
    assert_eq!(sandbox.plan(&[]), [""; 0]);
    assert_eq!(USERS_FILES.map(|name| read(&sandbox.profile(name))), before);
    let plugin = read(&sandbox.path("dsh/profiles/web/node_modules/dsh-searxng-bootstrap/package.json"));
    assert_eq!(serde_json::from_str::<Value>(&plugin).unwrap()["version"], env!("CARGO_PKG_VERSION"));
    assert_cleaned(&sandbox);
}

#[test]
fn clean_undoes_what_the_release_did() {
    let sandbox = with_unit_and_plugin(&Mock::engine());
    let before = USERS_FILES.map(|name| read(&sandbox.profile(name)));
    assert_cleaned(&sandbox);
    assert_eq!(USERS_FILES.map(|name| read(&sandbox.profile(name))), before);
}

#[test]
fn a_stored_roster_and_connected_agents_are_kept_and_can_be_undone() {
    let mock = Mock::engine();
    let sandbox = stored(SECOND, &mock);
    let agents_files = || ["user/.cursor/mcp.json", "user/.codex/config.toml"].map(|file| read(&sandbox.path(file)));
    let own_files = || ["config.yml", "settings.yml", "secret"].map(|file| read(&sandbox.profile(file)));
    let before = (agents_files(), own_files());

    let engines = sandbox.status()["engines"].take();
    let seen = json!([engines[0]["name"], engines[0]["health"], engines[0]["reason"], engines[1]["health"]]);
    assert_eq!(seen, json!(["blocked", "resting", "too many requests", "good"]), "{engines}");
    sandbox.run(&["--repair"]).ok();
    assert_eq!(sandbox.run(&["search", "tea"]).ok()["sources"][0]["engines"], json!(["mock"]));
    assert_eq!(sandbox.plan(&["connect", "cursor", "codex"]), [""; 0]);
    let [cursor, codex] = agents_files();
    let (codex, passed_on) = codex.split_once("env_vars = ").unwrap();
    assert!(passed_on.contains("HTTPS_PROXY") && passed_on.lines().count() == 1, "{passed_on}");
    assert_eq!(([cursor, codex.to_owned()], own_files()), before);

    assert_eq!(sandbox.run(&["disconnect"]).ok()["agents"], json!([]));
    let cursor = "{\n  \"mcpServers\": {\n    \"notes\": {\"command\": \"notes\"}\n  }\n}\n";
    assert_eq!(agents_files(), [cursor, "# My choices\nmodel = \"o3\"\n"]);
}

#[test]
fn the_third_releases_home_opens_whole_and_its_logged_queries_can_be_cleared() {
    let mock = Mock::engine();
    let sandbox = stored(THIRD, &mock);
    let agents_files =
        || ["user/.gemini/settings.json", "user/.codex/config.toml"].map(|file| read(&sandbox.path(file)));
    let own_files = || (USERS_FILES.map(|name| read(&sandbox.profile(name))), read(&sandbox.profile("token.json")));
    let before = own_files();

    let status = sandbox.status();
    let blocked = status["engines"].as_array().unwrap().iter().find(|engine| engine["name"] == "blocked").unwrap();
    assert_eq!(json!([blocked["health"], blocked["cause"]]), json!(["resting", "limited"]), "{status}");
    assert_eq!(json!([status["agents"], status["service"]["kind"]]), json!([["codex", "gemini"], "systemd"]));
    assert_eq!(sandbox.run(&["engines", "list"]).ok()["lastProbe"]["engines"][0]["score"], 92);
    assert!(before.1.contains(sandbox.run(&["mcp", "--print-token"]).ok()["token"].as_str().unwrap()));

    sandbox.run(&["--repair"]).ok();
    assert_eq!(sandbox.run(&["search", "tea"]).ok()["sources"][0]["title"], "Result 1 for tea");
    sandbox.run(&["search", "tea", "--url", &mock.url]).ok();
    assert_eq!(mock.requests().pop().unwrap().header("x-api-key"), Some("s3cret"));
    assert_eq!(sandbox.plan(&[]), [""; 0]);
    assert_eq!(own_files(), before);
    assert!(read(&sandbox.profile("logs/requests.log")).contains("oolong"));
    sandbox.run(&["config", "set", "requestLog", "brief"]).ok();
    let [server_log, request_log] = ["logs/server.log", "logs/requests.log"].map(|name| read(&sandbox.profile(name)));
    assert!(server_log.contains("HTTP Request failed") && !server_log.contains("oolong"), "{server_log}");
    assert!(request_log.lines().count() == 5 && !request_log.contains("oolong"), "{request_log}");

    sandbox.run(&["--clean"]).ok();
    assert_eq!(agents_files(), ["{\n  \"theme\": \"dark\"\n}\n", "# My choices\nmodel = \"o3\"\n"]);
    assert!(!sandbox.path(UNIT).exists());
}
