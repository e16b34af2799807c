//! Runs platform/python on a runtime, isolated from the user's Python set-up.
//!
//! The launcher reads one JSON line that names its task, and answers in JSON lines.

mod compiler;

use std::io::{Read, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};

pub use self::compiler::Compiler;
use crate::context::Context;
use crate::error::{Code, Error, IoContext, Result};
use crate::layout::Layout;
use crate::profile::{self, Install};
use crate::python::Borrowed;
use crate::{digest, disk, os, unpack};

macro_rules! modules {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../platform/python/", $name)))),*] };
}

const MODULES: &[(&str, &str)] = &modules![
    "launcher.py",
    "application.py",
    "serve.py",
    "speed.py",
    "deferred.py",
    "patterns.py",
    "bytecode.py",
    "compat.py",
    "derive.py",
    "diagnose.py",
    "catalogue.py"
];

/// All that Python sees of the environment. SEARXNG_* would override the settings, and PYTHON* the library.
const INHERITED: [&str; 10] =
    ["PATH", "HOME", "LANG", "LC_ALL", "TZ", "SSL_CERT_DIR", "LD_LIBRARY_PATH", "SYSTEMROOT", "WINDIR", "USERPROFILE"];

const CHECK_PATIENCE_SECONDS: u64 = 180;

/// The program of a runtime's Python.
pub fn interpreter(root: &Path, borrowed: Option<&Borrowed>) -> PathBuf {
    match borrowed {
        Some(python) => python.path.clone(),
        None if cfg!(windows) => root.join(unpack::PYTHON).join("python.exe"),
        None => root.join(unpack::PYTHON).join("bin/python3"),
    }
}

/// A line of the launcher's output.
#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "camelCase")]
pub enum News {
    Ready,
    Asleep,
    Done { result: Value },
    Failed { error: Error },
}

pub struct Launcher<'a> {
    context: &'a Context,
    install: &'a Install,
    root: PathBuf,
    temp: PathBuf,
    script: PathBuf,
}

impl<'a> Launcher<'a> {
    pub fn of(context: &'a Context, install: &'a Install) -> Result<Self> {
        Self::at(context, install, context.layout.runtime(&install.runtime), context.layout.temp())
    }

    /// For a runtime at `root`, with `temp` as its private folder.
    pub fn at(context: &'a Context, install: &'a Install, root: PathBuf, temp: PathBuf) -> Result<Self> {
        let script = write_modules(&temp)?.join(MODULES[0].0);
        Ok(Self { context, install, root, temp, script })
    }

    /// What `describe` in catalogue.py returns for `settings`.
    pub fn catalogue(&self, settings: &Path) -> Result<Value> {
        self.ask(json!({"task": "catalogue", "settings": settings}))
    }

    pub fn check(&self, settings: &Path) -> Result<()> {
        self.loaded_engines(settings).map(drop)
    }

    /// Loads `settings` as a start would, without serving.
    pub fn loaded_engines(&self, settings: &Path) -> Result<Vec<String>> {
        // Its own folder keeps the trial away from the running server's caches.
        let scratch =
            tempfile::Builder::new().prefix("check-").tempdir_in(&self.temp).or_cannot("write in", &self.temp)?;
        let trial =
            Self { temp: scratch.path().to_owned(), root: self.root.clone(), script: self.script.clone(), ..*self };
        let names = trial.ask(json!({"task": "check", "settings": settings, "secret": digest::random()}))?;
        Ok(serde_json::from_value(names).unwrap_or_default())
    }

    /// Shows that a fresh runtime works, and compiles whatever that imported.
    pub fn prove(&self) -> Result<()> {
        self.ask(json!({"task": "prove", "secret": digest::random()})).map(drop)
    }

    /// The line that makes `command` serve on the socket that `handover` describes.
    pub fn order_to_serve(
        &self,
        layout: &Layout,
        settings: &Path,
        address: SocketAddr,
        idle_seconds: u64,
        handover: &str,
    ) -> Result<String> {
        Ok(self.order(json!({
            "task": "serve", "settings": settings, "secret": profile::secret(layout)?,
            "bind": address.ip(), "port": address.port(), "idleSeconds": idle_seconds, "socket": handover,
        })))
    }

    /// With all three streams piped.
    pub fn command(&self) -> Command {
        let env = &self.context.env;
        let mut command = Command::new(self.python());
        command.args(["-I", "-S", "-B", "-X", "utf8"]).arg(&self.script).current_dir(&self.temp);
        command.env_clear().env("PATH", "");
        command.envs(INHERITED.iter().filter_map(|name| Some((name, env.raw(name)?))));
        command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, &self.temp)));
        // With a file that is not there, SearXNG starts and then every engine crashes.
        let certificates = env.path("SSL_CERT_FILE").and_then(|file| std::path::absolute(file).ok());
        command.envs(certificates.filter(|file| file.is_file()).map(|file| ("SSL_CERT_FILE", file)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn cannot_run(&self, cause: &std::io::Error) -> Error {
        let error = Error::io(format_args!("run {}", self.python().display()), cause);
        match error.code {
            Code::Io => Error::new(
                Code::StartFailed,
                error.message,
                "run `searxng-bootstrap --repair`, or name a Python that runs here with --python",
            ),
            _ => Error {
                hint: format!("run `searxng-bootstrap --repair`; if that does not help, {}", error.hint),
                ..error
            },
        }
    }

    fn python(&self) -> PathBuf {
        interpreter(&self.root, self.install.borrowed.as_ref())
    }

    fn order(&self, mut order: Value) -> String {
        order["runtime"] = json!(self.root);
        order["commit"] = json!(self.install.commit);
        order["date"] = json!(self.install.date);
        format!("{order}\n")
    }

    fn ask(&self, mut order: Value) -> Result<Value> {
        order["patienceSeconds"] = CHECK_PATIENCE_SECONDS.into();
        let mut child = os::spawn_tied(&mut self.command()).map_err(|cause| self.cannot_run(&cause))?;
        // Python ends when this pipe closes, so it stays open until the answer is in.
        let mut stdin = child.stdin.take().expect("stdin is piped");
        let _ = stdin.write_all(self.order(order).as_bytes());
        let mut stderr = child.stderr.take().expect("stderr is piped");
        let complaint = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = stderr.read_to_end(&mut bytes);
            String::from_utf8_lossy(&bytes).lines().last().unwrap_or_default().to_owned()
        });
        let output = child.wait_with_output().map_err(|cause| self.cannot_run(&cause))?;
        match serde_json::from_slice(&output.stdout) {
            Ok(News::Done { result }) => Ok(result),
            Ok(News::Failed { error }) => Err(error),
            _ => Err(died(&output.status.to_string(), &complaint.join().unwrap_or_default())),
        }
    }
}

/// For a Python that ended without saying why.
pub fn died(status: &str, last_words: &str) -> Error {
    let said = if last_words.is_empty() { String::new() } else { format!(": {last_words}") };
    let hint = "run `searxng-bootstrap --repair`; `searxng-bootstrap logs` shows more";
    Error::new(Code::StartFailed, format!("Python ended ({status}){said}"), hint)
}

// The folder is named by its content, so two releases of this program never share one.
fn write_modules(temp: &Path) -> Result<PathBuf> {
    let id = digest::id_of(MODULES.iter().map(|(_, text)| *text).collect::<String>().as_bytes());
    let folder = temp.join(format!("launcher-{id}"));
    for (name, text) in MODULES {
        if disk::read(&folder.join(name))?.as_deref() != Some(text.as_bytes()) {
            disk::replace(&folder.join(name), text.as_bytes())?;
        }
    }
    Ok(folder)
}
