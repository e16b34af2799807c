//! Finds and examines a Python that is already on the machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Remedy, Result};
use crate::runtime::manifest::{Abi, MINORS, Target};
use crate::sys::environment::Environment;
use crate::sys::process;
use crate::sys::sync::locked;

const PROBE: &str = include_str!("../../platform/python/probe.py");
/// Leaves room for a virus scanner's first look at the program.
const PROBE_TIMEOUT: Duration = Duration::from_secs(20);
const HANG_MEMORY: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Borrowed {
    pub path: PathBuf,
    #[serde(flatten)]
    pub abi: Abi,
    /// The program's size and time. While they stand, it need not be examined again.
    stamp: String,
    /// What --python said, if the user chose this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub named: Option<PathBuf>,
}

#[derive(Deserialize)]
struct PythonInfo {
    executable: PathBuf,
    minor: u8,
    machine: String,
    pip: bool,
    flaw: Option<String>,
}

impl Borrowed {
    pub fn named(path: &Path) -> Result<Self> {
        let (python, _) = examine(path).map_err(|why| {
            let hint = format!(
                "name {} with --python, or forget this one with `searxng-bootstrap config unset python`",
                wanted()
            );
            Error::new(Code::NoPython, format!("cannot use {}: {why}", path.display()), hint)
                .with_remedy(Remedy::ChangeOption)
        })?;
        Ok(Self { named: Some(path.to_owned()), ..python })
    }

    /// The first usable Python on the PATH, preferring one that has pip.
    pub fn find(env: &Environment) -> Result<Self> {
        let names = ["python3".to_owned(), "python".to_owned()]
            .into_iter()
            .chain(MINORS.rev().map(|minor| format!("python3.{minor}")));
        let names = names.chain(cfg!(windows).then(|| "py".to_owned()));
        let candidates = names.flat_map(|name| which::which_in_all(name, env.raw("PATH"), ".").into_iter().flatten());
        // That one is too old, and without the developer tools it opens a dialog that offers them.
        let candidates =
            candidates.filter(|path| !(cfg!(target_os = "macos") && path == Path::new("/usr/bin/python3")));
        let mut without_pip = None;
        let mut refusal = None;
        for path in candidates {
            match examine(&path) {
                Ok((python, true)) => return Ok(python),
                Ok((python, false)) => drop(without_pip.get_or_insert(python)),
                Err(why) => drop(refusal.get_or_insert(format!(" ({}: {why})", path.display()))),
            }
        }
        without_pip.ok_or_else(|| {
            let install = match std::env::consts::OS {
                "windows" => "`winget install Python.Python.3.13`",
                "macos" => "`brew install python@3.13`",
                _ => "your system's python3 and python3-pip packages",
            };
            let message = format!("this machine does not have {} on its PATH{}", wanted(), refusal.unwrap_or_default());
            let hint = format!(
                "install one ({install}), or reach the private Python: set HTTPS_PROXY or UV_PYTHON_INSTALL_MIRROR, \
                     or run `searxng-bootstrap bundle DIR` on another machine and use --from DIR"
            );
            Error::new(Code::NoPython, message, hint)
        })
    }

    pub fn has_pip(&self) -> bool {
        examine(&self.path).is_ok_and(|(_, has_pip)| has_pip)
    }

    /// This Python as it is now, if it can still run the same runtime.
    pub fn still_usable(&self) -> Option<Self> {
        if stamp(&self.path)? == self.stamp {
            return Some(self.clone());
        }
        let (now, _) = examine(&self.path).ok()?;
        (now.abi == self.abi).then(|| Self { stamp: now.stamp, ..self.clone() })
    }
}

/// The Python, and whether it has pip; or why it is of no use. A run plans twice, and asks once.
fn examine(path: &Path) -> Result<(Borrowed, bool), String> {
    static SEEN: Mutex<BTreeMap<PathBuf, (Borrowed, bool)>> = Mutex::new(BTreeMap::new());
    // By the real file, because one program that hangs can have several names on the PATH.
    static HUNG: Mutex<BTreeMap<PathBuf, Instant>> = Mutex::new(BTreeMap::new());
    let mut seen = locked(&SEEN);
    if let Some(known) = seen.get(path).filter(|(python, _)| stamp(&python.path).as_ref() == Some(&python.stamp)) {
        return Ok(known.clone());
    }
    let file = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let began = Instant::now();
    if locked(&HUNG).get(&file).is_some_and(|time| time.elapsed() < HANG_MEMORY) {
        return Err(format!("it did not finish within {} s", PROBE_TIMEOUT.as_secs()));
    }
    let found = probe(path);
    match &found {
        Ok(found) => drop(seen.insert(path.to_owned(), found.clone())),
        Err(_) if began.elapsed() >= PROBE_TIMEOUT => drop(locked(&HUNG).insert(file, Instant::now())),
        Err(_) => {}
    }
    found
}

fn probe(path: &Path) -> Result<(Borrowed, bool), String> {
    let output = process::run(Command::new(path).args(["-I", "-B", "-"]), PROBE, PROBE_TIMEOUT);
    let output = output.map_err(|cause| cause.to_string())?;
    let answer = output.stdout.trim_end().lines().last().unwrap_or_default();
    let probe: PythonInfo = serde_json::from_str(answer).map_err(|_| {
        // A version manager or the system's loader names its trouble first. A traceback is only about our script.
        let said = output
            .stderr
            .lines()
            .next()
            .filter(|line| !line.starts_with([' ', '\t']) && !line.starts_with("Traceback"));
        format!("it is not {}{}", wanted(), said.map(|line| format!("; it said: {line:.200}")).unwrap_or_default())
    })?;
    if !MINORS.contains(&probe.minor) {
        return Err(format!("it is Python 3.{}", probe.minor));
    }
    if let Some(flaw) = probe.flaw {
        return Err(flaw);
    }
    let target = Target::host().ok().and_then(|host| Target::on(host.system, &probe.machine));
    let abi = Abi { target: target.ok_or(format!("it is built for {}", probe.machine))?, minor: probe.minor };
    let stamp = stamp(&probe.executable).ok_or("it does not know its own path")?;
    Ok((Borrowed { path: probe.executable, abi, stamp, named: None }, probe.pip))
}

fn stamp(path: &Path) -> Option<String> {
    let found = path.metadata().ok()?;
    Some(format!("{}-{}", found.len(), found.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs()))
}

fn wanted() -> String {
    format!("a CPython from 3.{} to 3.{}", MINORS.start(), MINORS.end())
}
