//! Chromium on the card, through tests/dsh/browser.js.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::host::{Machine, source, tools};
use crate::support::{PATIENCE, fixtures};

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Browser {
    pub fn new(machine: &Machine) -> Self {
        let mut node = machine.sandbox.program(tools().join("bin/node"));
        node.arg(source("tests/dsh/browser.js")).arg(tools()).arg(which::which("chromium").unwrap());
        node.env("PATIENCE_MS", PATIENCE.as_millis().to_string());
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

    #[track_caller]
    pub fn gone(&mut self, text: &str) {
        self.run(&["gone", text]);
    }

    #[track_caller]
    pub fn unfold(&mut self, title: &str) {
        self.run(&["unfold", title]);
    }

    #[track_caller]
    pub fn fill(&mut self, label: &str, value: &str) {
        self.run(&["fill", label, value]);
    }

    #[track_caller]
    pub fn tick(&mut self, label: &str) {
        self.run(&["tick", label]);
    }

    /// Reaches the control with Tab, and presses Enter once no running job disables it.
    #[track_caller]
    pub fn enter(&mut self, label: &str) {
        self.run(&["tabTo", label]);
        self.run(&["focused", ":not([aria-disabled])"]);
        self.run(&["key", "Enter"]);
    }

    /// Sees this in the Chinese tab, and returns to the English one.
    #[track_caller]
    pub fn see_in_chinese(&mut self, text: &str) -> String {
        self.run(&["tab", "zh-CN"]);
        self.see(text);
        let shown = self.text();
        self.run(&["tab", "en-US"]);
        shown
    }

    /// What the card shows without opening anything.
    pub fn text(&mut self) -> String {
        self.run(&["text"]).as_str().unwrap().to_owned()
    }

    /// With SCREENSHOTS set, leaves some under the build folder, for the docs and for a look at the card.
    pub fn shoot(&mut self, name: &str) {
        if std::env::var_os("SCREENSHOTS").is_some() {
            self.run(&["shoot", fixtures::scratch().join("screenshots").join(name).to_str().unwrap()]);
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}
