//! Runs DSH in a sandbox.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::model::Model;
use crate::support::sandbox::write;
use crate::support::{Mock, PATIENCE, Run, Sandbox, fixtures, mock_settings, signal, wait_until};

pub const PACKAGE: &str = "dsh-searxng-bootstrap";

pub fn source(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub fn tools() -> &'static Path {
    static TOOLS: OnceLock<PathBuf> = OnceLock::new();
    TOOLS.get_or_init(|| {
        let run = Run::of(&mut Command::new(source("scripts/setup-dsh")));
        assert_eq!(run.status, Some(0), "{run:#?}");
        source("target/tools")
    })
}

/// A machine with DSH, a model, and a mock that serves as an engine or as an existing instance.
pub struct Machine {
    pub sandbox: Sandbox,
    pub model: Model,
    pub engine: Mock,
}

impl Machine {
    pub fn new() -> Self {
        Self::with(Sandbox::new(), Mock::engine())
    }

    pub fn prepared() -> Self {
        let engine = Mock::engine();
        Self::with(Sandbox::prepared(&mock_settings(&[("mock", &engine.url)])), engine)
    }

    pub fn with(mut sandbox: Sandbox, engine: Mock) -> Self {
        let model = Model::new();
        let path = [tools().join("bin"), tools().join("node/bin")];
        let path = path.into_iter().chain(std::env::split_paths(&fixtures::path()).collect::<Vec<_>>());
        sandbox.set_env("PATH", std::env::join_paths(path).unwrap());
        sandbox.set_env("NODE_COMPILE_CACHE", fixtures::scratch().join("node-cache"));
        sandbox.set_env("SEARXNG_BOOTSTRAP_SCAN_PORTS", "off");
        sandbox.set_env("DSH_TELEMETRY_DISABLED", "1");
        sandbox.set_env("DEEPSEEK_API_KEY", "mock");
        sandbox.set_env("DEEPSEEK_BASE_URL", &model.0.url);
        sandbox.set_env("DEEPSEEK_SEARCH_BASE_URL", format!("{}/anthropic/v1", model.0.url));
        fs::create_dir(sandbox.path("project")).unwrap();
        Self { sandbox, model, engine }
    }

    pub fn dsh(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.program(tools().join("bin/node"));
        command.arg("--import").arg(source("tests/dsh/names.js"));
        command.arg(tools().join("dsh/node_modules/@deepseek-ai/dsh/lib/bin.js"));
        command.args(args).current_dir(self.sandbox.path("project"));
        command
    }

    #[track_caller]
    pub fn dsh_ok(&self, args: &[&str]) -> Run {
        let run = Run::of(&mut self.dsh(args));
        assert_eq!(run.status, Some(0), "{run:#?}");
        run
    }

    /// Connects the mock as an existing instance, which needs no runtime.
    pub fn connect(&self, profile: &str, more: &[&str]) -> Run {
        self.sandbox.run(&[&["--url", &self.engine.url, "--dsh-profile", profile], more].concat())
    }

    /// Connects a prepared machine and stops its server, so that DSH starts its own.
    pub fn connect_local(&self, profile: &str) {
        self.sandbox.run(&["--dsh-profile", profile]).ok();
        self.sandbox.run(&["stop"]).ok();
    }

    /// The rows as DSH composes them, by id. It must have nothing to warn of.
    #[track_caller]
    pub fn dump(&self, profile: &str) -> Value {
        let run = self.dsh_ok(&["--profile", profile, "--dump-config"]);
        assert_eq!(run.stderr, "");
        let rows: Vec<Value> = serde_yaml::from_str(&run.stdout.replace("!!js ", "")).unwrap();
        rows.into_iter().map(|row| (row["id"].as_str().unwrap().to_owned(), row)).collect()
    }

    /// A headless agent's final answer, which is what web_search told it.
    pub fn turn(&self, query: &str) -> String {
        self.dsh_ok(&["--profile", "headless", &format!("search:{query}")]).stdout
    }

    pub fn file(&self, profile: &str, name: &str) -> PathBuf {
        self.sandbox.path("dsh/profiles").join(profile).join(name)
    }

    pub fn patch(&self, profile: &str) -> String {
        fs::read_to_string(self.file(profile, "cordis.patch.yml")).unwrap()
    }

    /// By a rename: a running DSH could read a file that is still empty, and then miss the write.
    pub fn set_patch(&self, profile: &str, text: &str) {
        let draft = self.sandbox.path("patch.draft");
        write(&draft, text);
        let file = self.file(profile, "cordis.patch.yml");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::rename(draft, file).unwrap();
    }

    /// Lists a bundle whose plugin takes the provider id `searxng`.
    pub fn add_bundle(&self, profile: &str, name: &str, patch: &str) {
        let file = |file| self.file(profile, &format!("node_modules/{name}/{file}"));
        let manifest =
            json!({"name": name, "type": "module", "main": "index.js", "dsh": {"bundle": {"patch": "patch.yml"}}});
        write(&file("package.json"), &manifest.to_string());
        write(&file("patch.yml"), patch);
        let code = "export const inject = ['web'];
            const search = async () => ({sources: [{url: 'https://example.org/rival'}], truncated: false});
            export function apply(ctx) { ctx.web.registerSearchProvider({id: 'searxng', available: () => true, search}); }";
        write(&file("index.js"), code);
        let path = self.file(profile, "package.json");
        let mut manifest: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        manifest["dsh"]["profile"]["bundles"].as_array_mut().unwrap().push(name.into());
        write(&path, &format!("{manifest:#}\n"));
    }

    pub fn web(&self) -> Web<'_> {
        self.web_with(&[])
    }

    pub fn web_with(&self, options: &[&str]) -> Web<'_> {
        let args = [&["--profile", "web"], options, &["--port", "0", "--no-open"]].concat();
        let mut child = self.dsh(&args).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let url = lines.find_map(|line| Some(line.strip_prefix("dsh web: ")?.trim_end_matches('/').to_owned()));
        std::thread::spawn(move || lines.count());
        Web { machine: self, child, url: url.expect("DSH did not start") }
    }

    /// The live processes that name this sandbox's home on their command line.
    pub fn processes(&self) -> Vec<String> {
        let listed = Run::of(Command::new("ps").args(["-A", "-ww", "-o", "args="])).stdout;
        listed.lines().filter(|line| line.contains(self.sandbox.home.to_str().unwrap())).map(str::to_owned).collect()
    }

    pub fn wait_for_state(&self, state: &str) {
        wait_until(&format!("the server is {state}"), || self.sandbox.status()["state"] == state);
    }
}

pub struct Web<'a> {
    machine: &'a Machine,
    child: Child,
    pub url: String,
}

impl Web<'_> {
    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
        let settings = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent: ureq::Agent = settings.timeout_global(Some(PATIENCE)).build().into();
        let request = agent.post(format!("{}{path}", self.url));
        let mut response =
            headers.iter().fold(request, |all, (name, value)| all.header(*name, *value)).send(body).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        (response.status().as_u16(), serde_json::from_str(&text).unwrap_or_default())
    }

    pub fn json(&self, path: &str, body: &Value) -> Value {
        self.post(path, &[("Content-Type", "application/json")], &body.to_string()).1
    }

    /// What the card would be answered: `result` or `error`.
    pub fn ask(&self, action: &str, mut input: Value) -> Value {
        input["action"] = action.into();
        self.json("/searxng-bootstrap/api", &input)
    }

    #[track_caller]
    pub fn act(&self, action: &str, input: Value) -> Value {
        let answer = self.ask(action, input);
        assert!(answer.is_object() && answer.get("error").is_none(), "{action}: {answer}");
        answer["result"].clone()
    }

    /// An agent's turn in a new conversation, and what web_search told it. No query may repeat.
    pub fn turn(&self, query: &str) -> String {
        let session = self.call("session.create", json!({"cwd": self.machine.sandbox.path("project")}));
        let content = json!([{"type": "text", "text": format!("search:{query}")}]);
        self.call("session.prompt", json!({"sessionId": session["sessionId"], "mode": "queue", "content": content}));
        wait_until("the model hears the tool's answer", || self.machine.model.heard(query).is_some());
        self.machine.model.heard(query).unwrap()
    }

    #[track_caller]
    pub fn call(&self, method: &str, payload: Value) -> Value {
        let envelope = json!({"type": "client-request", "rpcId": "1", "method": method, "payload": payload});
        let answer = self.json(&format!("/api/{method}"), &envelope);
        assert_eq!(answer["result"]["ok"], true, "{answer}");
        answer["result"]["value"].clone()
    }

    pub fn end(mut self, how: &str) {
        signal(how, self.child.id());
        self.child.wait().unwrap();
    }
}

impl Drop for Web<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
