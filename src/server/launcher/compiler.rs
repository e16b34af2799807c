//! Compiles a runtime's modules to bytecode while the rest of it is still arriving.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{LazyLock, Mutex, OnceLock};

use super::{Launcher, Task};
use crate::error::LogError;
use crate::runtime::unpack::{self, UnpackedFiles};
use crate::sys::sync::locked;
use crate::sys::{os, parallel};

/// What a server of the pinned revision imports outside `searx/`. For another, the proof compiles what this lacks.
static IMPORTED: LazyLock<HashSet<&str>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../../manifests/imported.json")).expect("the list is JSON"));

/// The HTTP client of newer revisions. A first install of one has no proof in staging.
const NEWER_CLIENT: &str = "curl_cffi/";
/// Parsing it takes PyYAML, so it comes when all is unpacked.
const DEFAULT_SETTINGS: &str = "searxng/searx/settings.yml";

pub struct Compiler<'a> {
    can_run: &'a OnceLock<bool>,
    queue: Sender<String>,
}

impl Compiler<'_> {
    /// Runs `work` beside the compiling processes, and returns when both are done.
    pub fn during<R>(launcher: &Launcher, work: impl FnOnce(&Compiler) -> R) -> R {
        let (queue, waiting) = mpsc::channel();
        let waiting = Mutex::new(waiting);
        let can_run = &OnceLock::<bool>::new();
        std::thread::scope(|scope| {
            for _ in 0..parallel::cores() {
                scope.spawn(|| can_run.wait().then(|| compile(launcher, &waiting)));
            }
            let outcome = work(&Compiler { can_run, queue });
            let _ = can_run.set(false);
            outcome
        })
    }

    pub fn python_is_in_place(&self) {
        let _ = self.can_run.set(true);
    }

    pub fn add(&self, files: &UnpackedFiles) {
        for path in files.keys().filter(|path| is_wanted(path)) {
            let _ = self.queue.send(path.clone());
        }
    }

    pub fn all_is_in_place(&self) {
        let _ = self.queue.send(DEFAULT_SETTINGS.into());
    }
}

fn is_wanted(path: &str) -> bool {
    let module = match path.split_once('/') {
        Some((unpack::SEARXNG, _)) => return path.ends_with(".py"),
        Some((unpack::SITE, module)) => Some(module),
        Some((_, inside)) => {
            inside.strip_prefix("Lib/").or_else(|| Some(inside.strip_prefix("lib/python3.")?.split_once('/')?.1))
        }
        None => None,
    };
    module.is_some_and(|module| {
        IMPORTED.contains(module) || (module.starts_with(NEWER_CLIENT) && module.ends_with(".py"))
    })
}

// Failures are ignored here: loading the runtime afterwards reports them with a better message.
fn compile(launcher: &Launcher, waiting: &Mutex<Receiver<String>>) -> Option<()> {
    let next = || locked(waiting).recv().ok();
    let first = next()?;
    let mut child = os::spawn_tied(launcher.command().stderr(Stdio::null())).ok()?;
    let mut stdin = child.stdin.take()?;
    let mut answers = BufReader::new(child.stdout.take()?).lines();
    stdin.write_all(launcher.order(&Task::Compile).as_bytes()).log_error();
    for path in std::iter::once(first).chain(std::iter::from_fn(next)) {
        if stdin.write_all(format!("{path}\n").as_bytes()).is_err() || answers.next().is_none() {
            break;
        }
    }
    drop(stdin);
    child.wait().ok().map(drop)
}
