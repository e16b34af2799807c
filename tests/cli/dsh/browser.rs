//! Chromium on the card, through tests/dsh/browser.js.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::host::{Machine, source, tools};
use crate::support::fixtures;

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Browser {
    pub fn new(machine: &Machine) -> Self {
        let mut node = machine.sandbox.program(tools().join("bin/node"));
        node.arg(source("tests/dsh/browser.js")).arg(tools()).arg(which::which("chromium").unwrap());
        let mut child = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(child.stdout.take().unwrap()), child }
    }

    #[track_caller]
    pub fn run(&mut self, command: &[&str]) -> Value {
        writeln!(self.child.stdin.as_mut().unwrap(), "{}", json!(command)).unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let answer: Value = serde_json::from_str(&line).unwrap();
        assert!(answer["error"].is_null(), "{command:?}: {}", answer["error"].as_str().unwrap());
        answer["value"].clone()
    }

    #[track_caller]
    pub fn press(&mut self, button: &str) {
        self.run(&["press", button]);
    }

    #[track_caller]
    pub fn see(&mut self, text: &str) {
        self.run(&["see", text]);
    }

    /// Leaves a screenshot under the build folder, for the docs and for a look at the card.
    pub fn shoot(&mut self, name: &str) {
        self.run(&["shoot", fixtures::scratch().join(format!("screenshots/{name}.png")).to_str().unwrap()]);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}
