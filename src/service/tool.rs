//! Runs a service manager's command-line tool.

use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::os;

/// Longer than any manager waits for a unit of ours to stop.
const PATIENCE: Duration = Duration::from_secs(60);
/// A process that the tool started may keep its pipes open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Tool<'a> {
    pub context: &'a Context,
    pub program: &'static str,
    /// Set when this process's environment lacks it.
    pub fallback_variable: Option<(&'static str, &'a str)>,
    /// The way out, when the tool fails.
    pub hint: &'static str,
}

pub struct Answer {
    pub status: Option<i32>,
    pub stdout: String,
    /// What to report, if this status counts as a failure.
    pub error: Error,
}

impl<'a> Tool<'a> {
    pub fn new(context: &'a Context, program: &'static str, hint: &'static str) -> Self {
        Self { context, program, fallback_variable: None, hint }
    }

    /// The output of a run that has to succeed.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        self.ask(args)?.require()
    }

    /// Fails only when the tool is missing or does not finish.
    pub fn ask(&self, args: &[&str]) -> Result<Answer> {
        let failure = |why: &str| {
            Error::new(Code::ServiceFailed, format!("`{} {}` {why}", self.program, args.join(" ")), self.hint)
        };
        let mut command = Command::new(self.locate());
        command.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.envs(self.fallback_variable.filter(|(name, _)| self.context.env.raw(name).is_none()));
        let mut child = os::spawn_tied(&mut command).map_err(|cause| failure(&format!("cannot be run: {cause}")))?;
        let streams = [child.stdout.take().map(drain), child.stderr.take().map(drain)];
        let (pid, (sender, receiver)) = (child.id(), mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait()));
        let Ok(Ok(status)) = receiver.recv_timeout(PATIENCE) else {
            let _ = os::terminate(pid);
            return Err(failure(&format!("did not finish within {} s", PATIENCE.as_secs())));
        };
        let [stdout, stderr] = streams.map(|pieces| pieces.map(text_of).unwrap_or_default());
        let said = if stderr.is_empty() { &stdout } else { &stderr }.split_whitespace().collect::<Vec<_>>().join(" ");
        let error = failure(format!("failed ({status}): {said}").trim_end_matches([':', ' ']));
        Ok(Answer { status: status.code(), stdout, error })
    }

    // Windows would look in its own folders before PATH.
    fn locate(&self) -> PathBuf {
        let found = which::which_in_global(self.program, self.context.env.raw("PATH"));
        found.ok().and_then(|mut paths| paths.next()).unwrap_or_else(|| self.program.into())
    }
}

impl Answer {
    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    pub fn require(self) -> Result<String> {
        if self.succeeded() { Ok(self.stdout) } else { Err(self.error) }
    }
}

fn drain(mut pipe: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, pieces) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = pipe.read(&mut buffer)
            && sender.send(buffer[..count].to_vec()).is_ok()
        {}
    });
    pieces
}

fn text_of(pieces: Receiver<Vec<u8>>) -> String {
    let deadline = Instant::now() + LAST_OUTPUT;
    let next = || pieces.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok();
    String::from_utf8_lossy(&std::iter::from_fn(next).flatten().collect::<Vec<_>>()).into_owned()
}
