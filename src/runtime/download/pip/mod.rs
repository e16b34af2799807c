//! pip as the client of the package index, so that the user's own index and credentials apply.

mod complaint;

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use serde_json::json;

use self::complaint::Complaint;
use crate::error::{IoContext, LogError, Result};
use crate::runtime::manifest::{Artifact, WheelName};
use crate::sys::http::{ProxyRule, authorities};
use crate::sys::sync::locked;
use crate::sys::{disk, os, parallel, process};

const QUICK_PIP: &str = include_str!("../../../../platform/python/quick_pip.py");

pub struct Pip<'a> {
    pub python: &'a Path,
    /// An empty folder for this run.
    pub scratch: &'a Path,
    pub proxy: &'a ProxyRule,
    /// The Python version that the wheels are for, such as 3.13 or 3.13.15.
    pub version: &'a str,
}

#[derive(Clone, Copy)]
pub enum WheelOrder<'a> {
    /// Exactly these, which may be another platform's.
    Pinned(&'a [Artifact]),
    /// Whatever satisfies these lines on this machine.
    Resolved(&'a str),
}

/// How a quick download hands its wheels on.
pub struct Delivery<'a> {
    /// Gets each wheel as soon as it is whole.
    pub take: &'a (dyn Fn(&Path) -> Result<()> + Sync),
    /// The projects that wait for `may_go_on`, as all compiled wheels do.
    pub late: Vec<String>,
    /// Blocks until they may, or says that they are no longer wanted.
    pub may_go_on: &'a (dyn Fn() -> bool + Sync),
    /// A folder of files that are named by their digests, and need no download.
    pub kept: PathBuf,
}

impl Pip<'_> {
    /// Downloads side by side, on any Python that has pip. Says whether that got every wheel.
    pub fn download_quickly(&self, order: WheelOrder, delivery: &Delivery) -> Result<bool> {
        let script = self.write("quick_pip.py", QUICK_PIP.as_bytes())?;
        let (requirements, files): (Vec<_>, Vec<_>) = match order {
            WheelOrder::Pinned(wheels) => named(wheels).map(|(name, wheel)| (exactly(&name), &wheel.name)).unzip(),
            WheelOrder::Resolved(lines) => (lines.lines().map(str::to_owned).collect(), Vec::new()),
        };
        // A borrowed Python has no patch level here, and runs pip itself.
        let markers = match self.version.split('.').count() {
            3 => json!({"python_version": format!("3.{}", self.minor()), "python_full_version": self.version}),
            _ => json!({}),
        };
        let Delivery { late, kept, .. } = delivery;
        let line =
            json!({"requirements": requirements, "files": files, "markers": markers, "late": late, "kept": kept});
        let mut pip = self.command(&[script.as_os_str()], order)?;
        // Plain pip comes next, and has all its retries.
        pip.arg("--retries=1").args(self.target_options());
        let taken = Mutex::default();
        Ok(self.with_authorities(&mut pip, |pip| self.stream(pip, &line.to_string(), delivery, &taken))?.is_ok())
    }

    /// Downloads one at a time, and returns the folder. To resolve, it must run on the Python that the wheels are for.
    pub fn download(&self, order: WheelOrder) -> Result<PathBuf> {
        let mut pip = self.command(&["-m", "pip", "download"].map(AsRef::as_ref), order)?;
        let requirements = match order {
            WheelOrder::Pinned(wheels) => {
                pip.args(["--require-hashes", "--no-deps"]).args(self.target_options());
                let line =
                    |(name, wheel): (_, &Artifact)| format!("{} --hash=sha256:{}\n", exactly(&name), wheel.digest);
                named(wheels).map(line).collect()
            }
            WheelOrder::Resolved(lines) => lines.to_owned(),
        };
        pip.arg("--requirement").arg(self.write("requirements.txt", requirements.as_bytes())?);
        let outcome = self.with_authorities(&mut pip, |pip| {
            let output = process::run(pip, "", Duration::MAX).or_cannot("run", self.python)?;
            Ok(if output.status.success() { Ok(()) } else { Err(Complaint(output.stderr)) })
        })?;
        let Err(complaint) = outcome else { return Ok(self.wheels()) };
        let unmet = if let WheelOrder::Resolved(lines) = order { complaint.unmet(lines, self.version) } else { None };
        Err(unmet.unwrap_or_else(|| complaint.explain(self.python, self.scratch, self.proxy)))
    }

    fn command(&self, program: &[&std::ffi::OsStr], order: WheelOrder) -> Result<Command> {
        let temporary = &self.scratch.join("tmp");
        disk::create_folder(&self.wheels()).and(disk::create_folder(temporary))?;
        let mut pip = Command::new(self.python);
        pip.args(["-I", "-B", "-X", "utf8"]).args(program).args(["--only-binary=:all:", "--no-cache-dir", "--quiet"]);
        pip.args(["--no-input", "--no-color", "--disable-pip-version-check", "--dest"]).arg(self.wheels());
        if let WheelOrder::Pinned(wheels) = order {
            let platforms: BTreeSet<_> = named(wheels).flat_map(|(name, _)| name.platforms()).collect();
            pip.args(platforms.iter().map(|platform| format!("--platform={platform}")));
            // The pins have decided that already, and the carrier's own code never runs.
            pip.arg("--ignore-requires-python");
        }
        pip.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, temporary))).env("PIP_REQUIRE_VIRTUALENV", "0");
        self.proxy.apply_to(&mut pip);
        Ok(pip)
    }

    fn target_options(&self) -> [String; 3] {
        let abi = format!("--abi=cp3{}", self.minor());
        [format!("--python-version={}", self.version), "--implementation=cp".into(), abi]
    }

    /// pip has its own list of authorities. Where that fails, it gets those that the other downloads use.
    fn with_authorities(
        &self,
        pip: &mut Command,
        run: impl Fn(&mut Command) -> Result<Result<(), Complaint>>,
    ) -> Result<Result<(), Complaint>> {
        let outcome = run(pip)?;
        let is_untrusted = outcome.as_ref().is_err_and(Complaint::is_of_certificate);
        let Some(list) = is_untrusted.then(|| authorities::added_to(b"", None)).flatten() else { return Ok(outcome) };
        // That variable wins over pip's own option.
        run(pip.env("REQUESTS_CA_BUNDLE", self.write("authorities.pem", &list)?))
    }

    /// Runs quick_pip.py, and hands on each wheel that is not among the `taken` ones.
    fn stream(
        &self,
        pip: &mut Command,
        order: &str,
        delivery: &Delivery,
        taken: &Mutex<HashSet<String>>,
    ) -> Result<Result<(), Complaint>> {
        let log = self.scratch.join("quick_pip.log");
        pip.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&log).or_cannot("write", &log)?);
        process::log_start(pip);
        let mut child = os::spawn_tied(pip).or_cannot("run", self.python)?;
        let mut stdin = child.stdin.take().expect("it is piped");
        let names = Mutex::new(BufReader::new(child.stdout.take().expect("it is piped")).lines());
        writeln!(stdin, "{order}").log_error();
        let child = Mutex::new(child);
        let take_all = |_: &()| {
            let next = || locked(&names).next()?.ok();
            let is_new_wheel = |name: &String| name.ends_with(".whl") && locked(taken).insert(name.clone());
            let mut wheels = std::iter::from_fn(next).filter(is_new_wheel).map(|name| self.wheels().join(name));
            wheels.try_for_each(|wheel| (delivery.take)(&wheel)).inspect_err(|_| locked(&child).kill().log_error())
        };
        let may_go_on = delivery.may_go_on;
        let outcomes = std::thread::scope(|scope| {
            scope.spawn(move || may_go_on().then(|| writeln!(stdin).log_error()));
            parallel::map(&vec![(); parallel::cores()], parallel::cores(), take_all)
        });
        let status = locked(&child).wait().or_cannot("run", self.python)?;
        outcomes.into_iter().collect::<Result<()>>()?;
        let said = fs::read_to_string(&log).unwrap_or_default();
        log::debug!("quick_pip.py ended ({status})\n{said}");
        Ok(if status.success() { Ok(()) } else { Err(Complaint(said)) })
    }

    fn minor(&self) -> &str {
        self.version.split('.').nth(1).unwrap_or_default()
    }

    fn wheels(&self) -> PathBuf {
        self.scratch.join("wheels")
    }

    fn write(&self, name: &str, content: &[u8]) -> Result<PathBuf> {
        let path = self.scratch.join(name);
        fs::write(&path, content).or_cannot("write", &path)?;
        Ok(path)
    }
}

fn named(wheels: &[Artifact]) -> impl Iterator<Item = (WheelName<'_>, &Artifact)> {
    wheels.iter().filter_map(|wheel| Some((WheelName::parse(&wheel.name)?, wheel)))
}

fn exactly(name: &WheelName) -> String {
    format!("{}=={}", name.project, name.version)
}
