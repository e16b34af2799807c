//! Their flags, options, variables and error codes.

use serde_json::{Value, json};

use crate::provider::client::Client;
use crate::support::{Run, Sandbox, mock_settings};

const COMMAND_LINES: [&str; 42] = [
    "--profile work --json --tied",
    "--print --repair --from index --offline --python p --manifest m",
    "--port 1 --bind ::1 --settings s --dsh-profile a --dsh-profile b --keep-route",
    "--url http://127.0.0.1:1 --url http://127.0.0.1:2 --no-dsh",
    "--clean --purge --yes",
    "--clean -y --prepare-only",
    "--foreground",
    "search a b --url u --engines e --categories c --language l --time-range day --safesearch 1 --page 2 --raw",
    "search a --max-results 1",
    "search a -n 1",
    "start",
    "stop --hold",
    "restart",
    "status",
    "logs --lines 1 --follow",
    "logs -n 1 -f",
    "doctor",
    "engines list",
    "engines probe --all",
    "engines apply a b",
    "proxy set -",
    "proxy unset",
    "config set apiKey --url u",
    "config unset apiKey --url u",
    "bundle out --target x86_64-pc-windows-msvc --from index --python p --manifest m --offline",
    "update --ref r",
    "rollback",
    "mcp",
    "rpc --defaults {}",
    "completions zsh",
    "supervise --port 1 --bind ::1 --settings s --idle-seconds 1 --leased",
    "--latest --no-check --verbose",
    "search a --site s --exclude-site e --read 1 --max-chars 500 --allow-host h -v",
    "read u --query q --offset 1 --max-chars 500 --allow-host h",
    "read u -q q",
    "connect claude codex gemini qwen opencode cursor vscode claude-desktop dsh --print",
    "disconnect cursor --print",
    "read u --outline",
    "read u --links",
    "read u --raw",
    "mcp --listen 127.0.0.1:1",
    "mcp --print-token",
];

const CODES: &str = "usage io disk_full permission_denied newer_format invalid_config invalid_manifest invalid_settings
    profile_locked port_in_use unsupported_platform no_python no_pip download_failed digest_mismatch unsafe_archive
    too_large not_prepared start_failed held no_rollback service_failed dsh_failed invalid_query unknown_engine
    engines_failed json_disabled unauthorized rate_limited redirect_refused not_json instance_error unreachable timeout
    cancelled unhealthy agent_failed address_refused page_failed no_content unsupported_content";

const WARNINGS: &str = "no_engine_answered some_engines_failed engines_overruled unpinned_revision built_in_revision
    engines_lost engines_not_compared proxy_hosts_ignored proxy_unreachable other_proxy_route password_in_file
    restart_needed option_overruled endpoint_unused default_skipped open_to_network without_service agent_left_alone
    shared_files_kept";
const CAUSES: &str = "offTopic empty captcha limited denied timeout network other";

/// `--help` comes last, so everything before it is read and nothing is done.
#[test]
fn every_flag_is_accepted() {
    let sandbox = Sandbox::new();
    let status = |line: &str| Run::of(sandbox.command(&[]).args(line.split(' ')).arg("--help")).status;
    let services = ["auto", "none", "systemd", "launchd", "task"].map(|kind| format!("--service {kind}"));
    for line in COMMAND_LINES.into_iter().chain(services.iter().map(String::as_str)) {
        assert_eq!(status(line), Some(0), "{line}");
    }
    assert_eq!([status("--no-such-flag"), status("stop --no-such-flag"), status("--port many")], [Some(2); 3]);
    for flag in ["--version", "-V"] {
        assert!(Run::of(&mut sandbox.command(&[flag])).stdout.starts_with("searxng-bootstrap 0."));
    }
}

#[test]
fn every_option_keeps_its_name_its_spellings_its_variable_and_its_meaning() {
    let values = |sandbox: &Sandbox| sandbox.run(&["config", "list"]).ok()["values"].take();
    let mut sandbox = Sandbox::new();
    sandbox.set_env("SEARXNG_BOOTSTRAP_SCAN_PORTS", "");
    for release in super::RELEASES {
        let options: Value = serde_json::from_slice(&std::fs::read(release.record("options.json")).unwrap()).unwrap();
        sandbox.write_profile("config.yml", &options.to_string());
        let found = values(&sandbox);
        for (key, value) in options.as_object().unwrap() {
            assert_eq!(found[key], *value, "{key}");
        }
    }

    sandbox
        .write_profile("config.yml", "{authHeaderName: X-Other, managedPort: 2, settingsPath: /other, from: upstream}");
    let found = values(&sandbox);
    let found = ["authHeader", "port", "settings", "source"].map(|key| &found[key]);
    assert_eq!(json!(found), json!(["X-Other", 2, "/other", "upstream"]));

    for (variable, text, key, value) in [
        ("SEARXNG_BASE_URL", "http://127.0.0.1:1", "baseURL", json!(["http://127.0.0.1:1"])),
        ("SEARXNG_LANGUAGE", "fr", "language", json!("fr")),
        ("SEARXNG_MAX_RESULTS", "3", "maxResults", json!(3)),
        ("SEARXNG_PORT", "4", "port", json!(4)),
        ("SEARXNG_BIND", "::1", "bind", json!("::1")),
        ("SEARXNG_PYTHON", "/opt/python", "python", json!("/opt/python")),
    ] {
        sandbox.set_env(variable, text);
        assert_eq!(values(&sandbox)[key], value, "{variable}");
    }
}

/// A supervisor leaves its failure in the run record, from where `status` gives it out again.
#[test]
fn every_error_code_is_read_written_and_documented() {
    let sandbox = Sandbox::prepared(&mock_settings(&[]));
    for code in CODES.split_whitespace() {
        let failure = json!({"code": code, "message": "what", "hint": "how"});
        sandbox.write_profile("state/run.json", &json!({"format": 1, "failure": failure}).to_string());
        let shown = sandbox.status()["error"].take();
        assert_eq!(json!([shown["code"], shown["message"], shown["hint"]]), json!([code, "what", "how"]));
        assert!(include_str!("../../../docs/errors.md").contains(&format!("`{code}`")), "{code}");
    }
}

#[test]
fn every_warning_and_cause_keeps_its_name() {
    let codes = Client::rpc(&Sandbox::new()).call("codes", json!({}));
    for (kind, names) in [("warnings", WARNINGS), ("causes", CAUSES)] {
        let known = codes[kind].as_array().unwrap();
        names.split_whitespace().for_each(|name| assert!(known.contains(&name.into()), "{name}"));
    }
}
