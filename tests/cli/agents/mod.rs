//! `connect` and `disconnect`, what agents are served, and what a person sees at the end of an install.

mod builds;
mod connect;
mod files;
mod http;
mod http_limits;
mod remote;
mod schemas;
mod skill;
mod terminal;

use std::fs;

use crate::support::Sandbox;

const GEMINI: &str = "user/.gemini/settings.json";
const CODEX: &str = "user/.codex/config.toml";

/// Searches go to an existing instance, which is never asked, so nothing is installed. No agent is on the PATH.
fn machine() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.write_profile("config.yml", "format: 1\nbaseURL: http://127.0.0.1:1\n");
    sandbox.set_env("PATH", sandbox.path("bin"));
    sandbox
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.path(file)).unwrap()
}

fn agent_findings(sandbox: &Sandbox) -> Vec<String> {
    let report = sandbox.run(&["doctor"]).lines().into_iter().find(|line| line["findings"].is_array()).unwrap();
    let findings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["check"] == "agents");
    findings.map(|finding| finding["level"].as_str().unwrap().to_owned()).collect()
}
