//! Runs a service manager's command-line tool.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::sys::process::{self, Output};

/// Longer than any manager waits for a unit of ours to stop.
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct ManagerTool<'a> {
    pub context: &'a Context,
    pub program: &'static str,
    /// Set when this process's environment lacks it.
    pub fallback_variable: Option<(&'static str, &'a str)>,
    /// The way out, when the tool fails.
    pub hint: &'static str,
}

pub struct ToolOutput {
    pub status: Option<i32>,
    pub stdout: String,
    /// What to report, if this status counts as a failure.
    pub error: Error,
}

impl<'a> ManagerTool<'a> {
    pub fn new(context: &'a Context, program: &'static str, hint: &'static str) -> Self {
        Self { context, program, fallback_variable: None, hint }
    }

    /// The output of a run that has to succeed.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        self.ask(args)?.require()
    }

    /// Fails only when the tool is missing or does not finish.
    pub fn ask(&self, args: &[&str]) -> Result<ToolOutput> {
        let failure = |why: &str| {
            Error::new(Code::ServiceFailed, format!("`{} {}` {why}", self.program, args.join(" ")), self.hint)
        };
        let mut command = Command::new(self.locate());
        command.args(args).envs(self.fallback_variable.filter(|(name, _)| self.context.env.raw(name).is_none()));
        let Output { status, stdout, stderr } =
            process::run(&mut command, "", TIMEOUT).map_err(|cause| failure(&format!("cannot be run: {cause}")))?;
        let said = if stderr.is_empty() { &stdout } else { &stderr }.split_whitespace().collect::<Vec<_>>().join(" ");
        let error = failure(format!("failed ({status}): {said}").trim_end_matches([':', ' ']));
        Ok(ToolOutput { status: status.code(), stdout, error })
    }

    // Windows would look in its own folders before PATH.
    fn locate(&self) -> PathBuf {
        let found = which::which_in_global(self.program, self.context.env.raw("PATH"));
        found.ok().and_then(|mut paths| paths.next()).unwrap_or_else(|| self.program.into())
    }
}

impl ToolOutput {
    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    pub fn require(self) -> Result<String> {
        if self.succeeded() { Ok(self.stdout) } else { Err(self.error) }
    }
}
