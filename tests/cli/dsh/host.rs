//! Runs DSH in a sandbox.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::model::Model;
use super::web::Web;
use crate::support::sandbox::write;
use crate::support::{Mock, Run, Sandbox, fixtures, mock_settings, wait_until};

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

fn current_program() -> PathBuf {
    let system = if cfg!(target_os = "macos") { "macos" } else { "linux" };
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    tools().join(format!(
        "dsh-0.2.1rc2/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-{system}-{processor}"
    ))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    /// 0.2.1-rc.2
    Current,
    /// 0.1.0-rc.8
    Older,
    /// A stand-in for 0.2.3, with the web profile only.
    Next,
}

/// A machine with DSH, a model, and a mock that serves as an engine or as an existing instance.
pub struct Machine {
    pub sandbox: Sandbox,
    pub model: Model,
    pub engine: Mock,
    pub release: Release,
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
        sandbox.set_env("DEEPSEEK_BASE_URL", format!("http://model.test:{}", model.0.port));
        sandbox.set_env("DEEPSEEK_SEARCH_BASE_URL", format!("{}/anthropic/v1", model.0.url));
        fs::create_dir(sandbox.path("project")).unwrap();
        fs::create_dir_all(sandbox.path("tmp")).unwrap();
        Self { sandbox, model, engine, release: Release::Current }
    }

    pub fn dsh(&self, args: &[&str]) -> Command {
        let mut command = match self.release {
            Release::Current => self.sandbox.program(current_program()),
            Release::Older => {
                let mut node = self.sandbox.program(tools().join("bin/node"));
                node.arg(tools().join("dsh/node_modules/@deepseek-ai/dsh/lib/bin.js"));
                node
            }
            Release::Next => {
                let mut node = self.sandbox.program(tools().join("bin/node"));
                node.arg(source("tests/dsh/next/host.js")).arg(self.sandbox.path("dsh/profiles/web"));
                node
            }
        };
        command.env("NODE_OPTIONS", format!("--require {:?}", source("tests/dsh/preload.cjs")));
        // A killed DSH leaves its temporary files behind.
        command.env("TMPDIR", self.sandbox.path("tmp"));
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
        Web::start(self)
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
