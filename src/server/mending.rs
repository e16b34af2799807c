//! Has the runtime's files checked when there is a sign of damage, and mended from the kept downloads.
//!
//! Hashing every file at every start would cost too much. The signs are a file that was written after the build, a
//! start that fails, and an engine that does not load or crashes.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;

use super::{background, failed_engines};
use crate::error::{Code, Error, IoContext, LogError, Result};
use crate::home::Context;
use crate::provider::Reply;
use crate::runtime::receipt::Install;
use crate::runtime::store::{self, Inventory};
use crate::sys::{disk, os, process};

/// Engines also fail for reasons of their own, so files that were found whole are trusted for this long.
const TRUSTED_FOR: Duration = Duration::from_secs(3600);

pub type Log<'a> = &'a dyn Fn(&str);

/// The last line of `--mend`.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "camelCase")]
enum MendingOutcome {
    Whole,
    Mended { message: String },
    Error(Error),
}

pub fn before_start(context: &Context, install: &Install, log: Log) {
    let files = RuntimeFiles { context, install };
    if files.were_touched()
        && let Err(error) = files.mend(log)
    {
        log(&error.message);
    }
}

/// Whether files were mended, so that the start must be made again. An error is the true cause of `failure`.
pub fn after_start(context: &Context, install: &Install, failure: Option<&Error>, log: Log) -> Result<bool> {
    let files = RuntimeFiles { context, install };
    let Some(failure) = failure else {
        let lacks_engines = failed_engines::read(&context.layout.temp()).values().any(|engine| !engine.is_loaded);
        // With the other engines, the server is still of use.
        let mend = || files.mend(log).inspect_err(|error| log(&error.message)).unwrap_or(false);
        return Ok(lacks_engines && !files.are_trusted() && mend());
    };
    if !store::may_be_damage(failure) {
        return Ok(false);
    }
    store::check_can_run(&context.layout)?;
    files.mend(log).map_err(|damage| store::with_effect(damage, failure)).inspect_err(|error| log(&error.message))
}

/// Whether files were mended, so that the search must be made again.
pub fn after_reply(context: &Context, install: &Install, reply: &Reply) -> Result<bool> {
    let files = RuntimeFiles { context, install };
    let has_crash = reply.failed_engines.iter().any(|engine| engine.reason.contains("unexpected crash"));
    if !has_crash || (files.are_trusted() && !files.were_touched()) {
        return Ok(false);
    }
    match files.mend(&|message| context.events.notice(message)) {
        Err(error) if reply.sources.is_empty() => Err(Error { code: Code::EnginesFailed, ..error }),
        outcome => Ok(outcome.unwrap_or(false)),
    }
}

struct RuntimeFiles<'a> {
    context: &'a Context,
    install: &'a Install,
}

impl RuntimeFiles<'_> {
    /// Whether this or another process has mended them meanwhile. An error is damage that remains.
    fn mend(&self, log: Log) -> Result<bool> {
        let built_at = Inventory::built_at(&self.root());
        match self.ask_another_process() {
            Ok(MendingOutcome::Whole) => disk::replace(&self.stamp(), b"").log_error(),
            Ok(MendingOutcome::Mended { message }) => log(&message),
            Ok(MendingOutcome::Error(damage)) => return Err(damage),
            Err(error) => log(&format!("the runtime's files could not be checked: {error}")),
        }
        Ok(Inventory::built_at(&self.root()) != built_at)
    }

    /// That one finishes the work even if a search gives up, and keeps a supervisor's memory small.
    fn ask_another_process(&self) -> Result<MendingOutcome> {
        let mut command = background::command(self.context);
        command.args(["--json", "--mend", &self.install.runtime]).stdout(Stdio::piped());
        process::log_start(&command);
        let output = os::spawn_detached(&mut command).and_then(|child| child.wait_with_output());
        let last_line = |said: Vec<u8>| String::from_utf8_lossy(&said).lines().last().unwrap_or_default().to_owned();
        let verdict = output.and_then(|output| Ok(serde_json::from_str(&last_line(output.stdout))?));
        verdict.or_cannot("run", command.get_program().as_ref())
    }

    fn were_touched(&self) -> bool {
        let whole_at = Inventory::built_at(&self.root()).max(disk::modified(&self.stamp()));
        whole_at.is_some_and(|time| store::has_file_newer_than(&self.root(), time))
    }

    fn are_trusted(&self) -> bool {
        disk::modified(&self.stamp()).and_then(|time| time.elapsed().ok()).is_some_and(|age| age < TRUSTED_FOR)
    }

    /// Its time is when the files were last found whole.
    fn stamp(&self) -> PathBuf {
        self.context.layout.temp().join(format!("whole-{}", self.install.runtime))
    }

    fn root(&self) -> PathBuf {
        self.context.layout.runtime(&self.install.runtime)
    }
}
