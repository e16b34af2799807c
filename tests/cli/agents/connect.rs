use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{CODEX, GEMINI, agent_findings, machine, read};
use crate::support::sandbox::write;
use crate::support::{Run, Sandbox, engine_and_settings, snapshot, wait_until};

const MINE: &str = "\u{feff}{\r\n  // mine\r\n  \"theme\": \"dark\",\r\n}";

#[test]
fn a_purge_takes_the_backups_that_its_own_disconnect_makes() {
    let sandbox = machine();
    sandbox.run(&["connect", "cursor"]).ok();
    assert!(!sandbox.profile("backups").exists());
    sandbox.run(&["--clean", "--purge", "--yes"]).ok();
    assert!(!sandbox.profile("").exists(), "{:?}", snapshot(&sandbox.home).keys());
}

#[test]
fn each_client_gets_its_own_shape_and_nothing_is_left_behind() {
    let mut sandbox = machine();
    sandbox.set_env("LOCALAPPDATA", sandbox.path("user/Local"));
    fs::create_dir_all(sandbox.path("user/Local/Packages/Claude_abc")).unwrap();
    let command = sandbox.home.join("bin/searxng-bootstrap");
    let home = &sandbox.home;
    let args = json!(["mcp", "--home", home, "--profile", "default"]);
    let plain = json!({"command": command, "args": args});
    let typed = json!({"type": "stdio", "command": command, "args": args});
    let listed = json!({"type": "local", "command": [command, "mcp", "--home", home, "--profile", "default"]});
    let applications = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    let packaged = "Local/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json";
    let rows = [
        ("claude", ".claude.json", "mcpServers", &typed),
        ("gemini", ".gemini/settings.json", "mcpServers", &plain),
        ("qwen", ".qwen/settings.json", "mcpServers", &plain),
        ("opencode", ".config/opencode/opencode.jsonc", "mcp", &listed),
        ("cursor", ".cursor/mcp.json", "mcpServers", &plain),
        ("vscode", &format!("{applications}/Code/User/mcp.json"), "servers", &typed),
        ("claude-desktop", packaged, "mcpServers", &plain),
    ];
    let files = || snapshot(&sandbox.path("user")).into_keys().collect::<Vec<_>>();
    let before = files();
    let names = rows.map(|(name, ..)| name);
    let connect = [&["connect"], &names[..]].concat();
    assert_eq!(sandbox.plan(&connect), [&["copyBinary"], &["connectAgent"; 7][..]].concat());
    assert_eq!(files(), before);

    assert_eq!(sandbox.run(&connect).ok()["agents"], json!(names));
    for (name, file, key, entry) in rows {
        let found: Value = serde_json::from_str(&read(&sandbox, &format!("user/{file}"))).unwrap();
        assert_eq!(found, json!({key: {"searxng": entry}}), "{name}");
    }
    assert_eq!(sandbox.plan(&connect), [""; 0]);
    assert_eq!(sandbox.run(&["disconnect"]).ok()["agents"], json!([]));
    assert!(files().iter().all(|file| sandbox.path("user").join(file).is_dir()), "{:?}", files());
    sandbox.run(&["connect", "gemni"]).fails("usage").find("did you mean gemini").unwrap();
}

#[test]
fn found_agents_are_connected_checked_mended_and_restored() {
    let sandbox = machine();
    sandbox.run(&["connect"]).fails("agent_failed");
    write(&sandbox.path(GEMINI), MINE);
    write(&sandbox.path(CODEX), "model = 'o' # mine");
    assert_eq!(sandbox.plan(&[]), ["copyBinary"]);
    assert_eq!(sandbox.run(&["connect"]).ok()["agents"], json!(["codex", "gemini"]));
    let backups: Vec<_> = fs::read_dir(sandbox.profile("backups/gemini")).unwrap().flatten().collect();
    assert_eq!(fs::read_to_string(backups[0].path()).unwrap(), MINE);

    let codex = read(&sandbox, CODEX);
    let gemini = read(&sandbox, GEMINI);
    write(&sandbox.path(GEMINI), MINE);
    write(&sandbox.path(CODEX), &codex.replace("/bin/searxng-bootstrap", "/gone"));
    assert_eq!(agent_findings(&sandbox), ["warning", "warning"]);
    assert_eq!(sandbox.plan(&[]), [""; 0]);
    sandbox.run(&["--repair"]).ok();
    assert_eq!((read(&sandbox, CODEX), read(&sandbox, GEMINI)), (codex, gemini.clone()));
    assert_eq!(agent_findings(&sandbox), ["ok", "ok"]);

    write(&sandbox.path(GEMINI), &gemini.replace("dark", "light"));
    sandbox.run(&["--clean"]).ok();
    assert_eq!(read(&sandbox, GEMINI), MINE.replace("dark", "light"));
    assert_eq!(read(&sandbox, CODEX), "model = 'o' # mine");
}

#[test]
fn what_is_not_ours_or_cannot_be_read_is_left_alone() {
    let sandbox = machine();
    let other_profile = r#"{"mcpServers": {"searxng": {"command": "/a/searxng-bootstrap",
        "args": ["mcp", "--home", "/a", "--profile", "work"]}}}"#;
    let rows = [
        (r#"{"mcpServers": {"searxng": {"command": "npx", "args": ["--key=SECRET"]}}}"#, "which runs npx"),
        (r#"{"mcpServers": {"searxng": {"url": "http://a/?key=SECRET"}}}"#, "runs no local program"),
        (other_profile, "belongs to the profile work in /a"),
        ("{\n  \"a\": 1\n  \"b\": 2\n}", "settings.json, line 2"),
    ];
    write(&sandbox.path(CODEX), "");
    for (text, expected) in rows {
        write(&sandbox.path(GEMINI), text);
        let said = sandbox.run(&["connect", "codex", "gemini"]).fails("agent_failed");
        assert!(said.contains(expected) && !said.contains("SECRET"), "{said}");
        sandbox.run(&["disconnect", "gemini"]).fails("agent_failed");
        assert_eq!((read(&sandbox, GEMINI), read(&sandbox, CODEX)), (text.into(), String::new()));
    }
    let found = sandbox.run(&["connect"]);
    assert!(found.ok()["agents"] == json!(["codex"]) && found.stdout.contains("Gemini CLI was left alone"));

    let by_hand = r#"{"mcpServers": {"searxng": {"command": "searxng-bootstrap", "args": ["mcp"]}}}"#;
    write(&sandbox.path(GEMINI), by_hand);
    assert_eq!(sandbox.run(&["connect"]).ok()["agents"], json!(["codex", "gemini"]));
    sandbox.run(&["--clean"]).ok();
    assert_eq!(read(&sandbox, GEMINI), by_hand);
}

#[test]
fn a_home_that_a_client_would_expand_is_refused() {
    let mut sandbox = machine();
    sandbox.home = sandbox.path("a$HOME");
    assert!(sandbox.run(&["connect", "gemini", "--print"]).fails("agent_failed").contains("for a variable"));
}

#[test]
fn what_claude_code_writes_under_its_lock_is_kept() {
    let sandbox = machine();
    let file = sandbox.path("user/.claude.json");
    let lock = sandbox.path("user/.claude.json.lock");
    write(&file, "{}");
    fs::create_dir(&lock).unwrap();
    let mut connect = sandbox.command(&["--json", "connect", "claude"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(connect.stdout.take().unwrap()).lines();
    lines.find(|line| line.as_ref().unwrap().contains("connectAgent")).unwrap().unwrap();
    write(&file, r#"{"numStartups": 2}"#);
    fs::remove_dir(&lock).unwrap();
    assert!(connect.wait().unwrap().success() && !lock.exists());
    let found: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert!(found["numStartups"] == 2 && found["mcpServers"]["searxng"].is_object(), "{found}");
}

#[test]
fn a_killed_connect_or_disconnect_is_finished_by_the_next() {
    let sandbox = machine();
    write(&sandbox.path(GEMINI), MINE);
    for point in 1..=4 {
        for command in ["connect", "disconnect"] {
            Run::of(sandbox.command(&[command]).env("SEARXNG_BOOTSTRAP_KILL_AT", point.to_string()));
            sandbox.run(&[command]).ok();
            assert_eq!(read(&sandbox, GEMINI) == MINE, command == "disconnect", "{command} at {point}");
        }
    }
}

#[test]
fn a_disconnected_dsh_stays_so() {
    let sandbox = machine();
    assert_eq!(sandbox.run(&["connect", "dsh"]).ok()["agents"], json!(["dsh"]));
    assert_eq!(sandbox.run(&["disconnect", "dsh"]).ok()["agents"], json!([]));
    assert!(!read(&sandbox, "dsh/profiles/web/package.json").contains("searxng"));
    assert_eq!(sandbox.plan(&[]), [""; 0]);
    assert_eq!(sandbox.run(&["connect", "dsh"]).ok()["agents"], json!(["dsh"]));
}

#[test]
fn one_command_installs_and_the_entry_searches_with_an_empty_environment() {
    let (_engine, settings) = engine_and_settings();
    let sandbox = Sandbox::configured(&settings);
    crate::support::fixtures::link_store(&sandbox.home);
    sandbox.run(&["connect", "cursor"]).ok();
    sandbox.run(&["stop"]).ok();

    let file: Value = serde_json::from_str(&read(&sandbox, "user/.cursor/mcp.json")).unwrap();
    let entry = &file["mcpServers"]["searxng"];
    let mut command = Command::new(entry["command"].as_str().unwrap());
    command.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap())).env_clear();
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let params = json!({"name": "web_search", "arguments": {"query": "tea"}});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    writeln!(server.stdin.as_ref().unwrap(), "{call}").unwrap();
    let reply = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(reply.contains("Result 1 for tea"), "{reply}");
    server.wait().unwrap();
    wait_until("the server has ended with its client", || sandbox.status()["state"] == "stopped");
}

#[test]
fn an_entry_that_names_a_copy_of_this_program_that_is_gone_is_mended_or_refused() {
    let sandbox = machine();
    let gone = sandbox.path("old/searxng-bootstrap");
    let copy = sandbox.home.join("bin/searxng-bootstrap");
    let file = |entry: Value| json!({"mcpServers": {"searxng": entry}}).to_string();
    write(&sandbox.path(GEMINI), &file(json!({"command": gone, "args": ["mcp", "-v"], "env": {"A": "b"}})));
    write(
        &sandbox.path(CODEX),
        &format!("[mcp_servers.searxng]\ncommand = 'env'\nargs = ['A=b', {gone:?}, 'mcp'] # mine\n"),
    );
    assert_eq!(sandbox.run(&["connect", "gemini", "codex"]).ok()["agents"], json!(["codex", "gemini"]));
    let args = json!(["mcp", "--home", sandbox.home, "--profile", "default", "-v"]);
    let mended: Value = serde_json::from_str(&read(&sandbox, GEMINI)).unwrap();
    assert_eq!(mended["mcpServers"]["searxng"], json!({"command": copy, "args": args, "env": {"A": "b"}}));
    assert!(read(&sandbox, CODEX).contains(&format!("['A=b', {copy:?}, \"mcp\", \"--home\"")));
    assert_eq!(agent_findings(&sandbox), ["ok", "ok"]);

    write(&sandbox.path(GEMINI), &file(json!({"command": "sh", "args": ["-c", format!("{} mcp", gone.display())]})));
    assert!(sandbox.run(&["connect", "gemini"]).fails("agent_failed").contains("that is gone"));
}
