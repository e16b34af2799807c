//! Runs platform/python on a runtime, isolated from the user's Python set-up.
//!
//! The launcher reads one JSON line that names its task, and answers in JSON lines.

mod apart;
mod authorities;
mod compiler;
mod death;
mod process;

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

pub use self::apart::TrialServer;
pub use self::compiler::Compiler;
pub use self::death::{Stderr, died};
use self::process::LauncherProcess;
use crate::error::{Code, Error, IoContext, Remedy, Result};
use crate::home::Context;
use crate::provider::Catalogue;
use crate::runtime::python::Borrowed;
use crate::runtime::receipt::Install;
use crate::runtime::{store, unpack};
use crate::server::choice::PlainChoice;
use crate::settings::proxy;
use crate::sys::{digest, disk, os};

macro_rules! modules {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../platform/python/", $name)))),*] };
}

const MODULES: &[(&str, &str)] = &modules![
    "launcher.py",
    "application.py",
    "serve.py",
    "guard.py",
    "proxy.py",
    "private_log.py",
    "caches.py",
    "speed.py",
    "trust.py",
    "bytecode.py",
    "compat.py",
    "bing.py",
    "choice.py",
    "candidates.py",
    "tickets.py",
    "derive.py",
    "diagnose.py",
    "starts.py",
    "trial.py",
    "catalogue.py"
];

/// Names the launcher's code. A supervisor runs the launcher of its own build.
pub static ID: LazyLock<String> =
    LazyLock::new(|| digest::id_of(MODULES.iter().map(|(_, text)| *text).collect::<String>().as_bytes()));

/// All that Python sees of the environment. SEARXNG_* would override the settings, and PYTHON* the library.
const INHERITED: [&str; 10] =
    ["PATH", "HOME", "LANG", "LC_ALL", "TZ", "SSL_CERT_DIR", "LD_LIBRARY_PATH", "SYSTEMROOT", "WINDIR", "USERPROFILE"];

/// The program of a runtime's Python.
pub fn interpreter(root: &Path, borrowed: Option<&Borrowed>) -> PathBuf {
    match borrowed {
        Some(python) => python.path.clone(),
        None if cfg!(windows) => root.join(unpack::PYTHON).join("python.exe"),
        None => root.join(unpack::PYTHON).join("bin/python3"),
    }
}

/// What the launcher is to do. launcher.py reads these fields.
#[derive(Serialize)]
#[serde(tag = "task", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Task<'a> {
    Compile,
    Catalogue {
        settings: &'a Path,
    },
    /// `settings_name` is what an error calls the file.
    Check {
        settings: &'a Path,
        settings_name: &'a str,
        secret: String,
    },
    Prove {
        secret: String,
        compile: bool,
    },
    Search {
        secret: String,
        /// The authority's certificate, and the engine's own with its key, as PEM.
        authority: String,
        identity: String,
        proxy_scheme: Option<&'a str>,
        /// The user names an authority in `outgoing.verify`.
        has_verify: bool,
    },
    Serve {
        settings: &'a Path,
        secret: String,
        bind: IpAddr,
        port: u16,
        idle_seconds: u64,
        socket: &'a str,
    },
}

/// A line of the launcher's output.
#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "camelCase")]
pub enum LauncherEvent {
    Ready,
    Asleep,
    /// The answer to the first so many commands that a server got.
    Alive {
        commands: u64,
        fault: Option<String>,
    },
    /// The server has had a request. It says so at most once an hour.
    Used,
    Done {
        result: Value,
    },
    Failed {
        error: Error,
    },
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

    /// Every engine of the revision under `settings`, without loading any.
    pub fn catalogue(&self, settings: &Path) -> Result<Catalogue> {
        self.ask(&Task::Catalogue { settings }).map(Catalogue::of_installed)
    }

    pub fn check(&self, settings: &Path) -> Result<()> {
        self.loaded_engines(settings, &settings.to_string_lossy()).map(drop)
    }

    /// Loads `settings` as a start would, without serving.
    pub fn loaded_engines(&self, settings: &Path, settings_name: &str) -> Result<Vec<String>> {
        self.ask_apart(&Task::Check { settings, settings_name, secret: digest::random() })
    }

    /// Shows that a fresh runtime works, and compiles whatever that imported.
    pub fn prove(&self) -> Result<()> {
        self.ask(&Task::Prove { secret: digest::random(), compile: true })
    }

    /// The same for a published runtime, in which nothing may be written.
    pub fn load_without_engines(&self) -> Result<()> {
        self.ask_apart(&Task::Prove { secret: digest::random(), compile: false })
    }

    /// With all three streams piped.
    pub fn command(&self) -> Command {
        let env = &self.context.env;
        let mut command = Command::new(self.python());
        command.args(["-I", "-S", "-B", "-X", "utf8"]).arg(&self.script).current_dir(&self.temp);
        command.env_clear().env("PATH", "");
        command.envs(INHERITED.iter().filter_map(|name| Some((name, env.raw(name)?))));
        command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, &self.temp)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        crate::sys::process::log_start(&command);
        command
    }

    /// As `command`, for a process that asks real engines.
    pub fn server_command(&self) -> Command {
        let mut command = self.command();
        command.envs(authorities::file_for(self.context, &self.root, &self.temp).map(|file| ("SSL_CERT_FILE", file)));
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
                remedy: Some(Remedy::Repair),
                ..error
            },
        }
    }

    fn python(&self) -> PathBuf {
        interpreter(&self.root, self.install.borrowed.as_ref())
    }

    /// The line that gives `task` to the process of `command`.
    pub fn order(&self, task: &Task) -> String {
        let mut order = json!(task);
        order["runtime"] = json!(self.root);
        order["commit"] = json!(self.install.commit);
        order["date"] = json!(self.install.date);
        order["choice"] = json!(PlainChoice::path(&self.context.layout));
        order["engineKeys"] = json!(self.context.layout.engine_keys());
        order["proxy"] = match task {
            Task::Serve { .. } => proxy::for_launcher(proxy::picked_up(&self.context.layout)),
            // Some engines contact their sites as they load, and no server may have picked the proxy up yet.
            Task::Check { .. } => proxy::for_launcher(proxy::ambient(self.context)),
            _ => Value::Null,
        };
        format!("{order}\n")
    }

    /// With a folder of its own, away from the running server's caches.
    fn apart(&self) -> Result<(Self, TempDir)> {
        let scratch =
            tempfile::Builder::new().prefix("check-").tempdir_in(&self.temp).or_cannot("write in", &self.temp)?;
        let temp = scratch.path().to_owned();
        Ok((Self { temp, root: self.root.clone(), script: self.script.clone(), ..*self }, scratch))
    }

    fn ask_apart<T: DeserializeOwned>(&self, task: &Task) -> Result<T> {
        let (launcher, _scratch) = self.apart()?;
        launcher.ask(task)
    }

    fn ask<T: DeserializeOwned>(&self, task: &Task) -> Result<T> {
        // SearXNG checks a Tor proxy as it loads, so even a check of the settings needs the authorities.
        let mut command = if matches!(task, Task::Check { .. }) { self.server_command() } else { self.command() };
        let child = os::spawn_tied(&mut command).map_err(|cause| self.cannot_run(&cause))?;
        let result = match LauncherProcess::new(child, &self.order(task)).answer() {
            Ok(LauncherEvent::Done { result }) => result,
            Ok(_) => Value::Null,
            Err(error) => return Err(store::damage_behind(&self.root, &error).unwrap_or(error)),
        };
        serde_json::from_value(result).map_err(|cause| {
            let message = format!("the answer of this revision cannot be read: {cause}");
            Error::new(Code::StartFailed, message, "run `searxng-bootstrap --repair`")
        })
    }
}

// The folder is named by its content, so two releases of this program never share one.
fn write_modules(temp: &Path) -> Result<PathBuf> {
    let folder = temp.join(format!("launcher-{}", *ID));
    for (name, text) in MODULES {
        if disk::read(&folder.join(name))?.as_deref() != Some(text.as_bytes()) {
            // Each use compares the file first, so it need not be flushed to the disk.
            disk::create_folder(&folder)?;
            let draft = disk::draft_beside(&folder.join(name), text.as_bytes()).or_cannot("write in", &folder)?;
            disk::rename(&draft.into_temp_path(), &folder.join(name))?;
        }
    }
    Ok(folder)
}
