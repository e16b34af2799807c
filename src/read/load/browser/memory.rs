//! Watches the browser's memory. Its own limit is on JavaScript's heap, which typed arrays and canvases are outside of.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::devtools::DevTools;
use crate::error::{Code, Error, Result};
use crate::sys::process;

/// A script fills about 50 MiB in this time.
const CHECK_EVERY: Duration = Duration::from_millis(50);
/// About what a process takes for an empty page. Most of it is shared with the others.
const BYTES_OF_IDLE_PROCESS: u64 = 150 << 20;
const MAX_BYTES: u64 = 640 << 20;

pub struct MemoryWatch {
    pub next_check: Instant,
    processes: Vec<u32>,
    /// The id of the open request for the list of processes.
    asked: Option<u64>,
}

impl MemoryWatch {
    pub fn new() -> Self {
        Self { next_check: Instant::now(), processes: Vec::new(), asked: None }
    }

    pub fn check_if_due(&mut self, devtools: &mut DevTools) -> Result<()> {
        if Instant::now() < self.next_check {
            return Ok(());
        }
        self.asked.get_or_insert_with(|| devtools.send(None, "SystemInfo.getProcessInfo", json!({})));
        let processes = self.processes.iter().filter_map(|pid| process::info(*pid));
        let used: u64 = processes.map(|process| process.memory_bytes.saturating_sub(BYTES_OF_IDLE_PROCESS)).sum();
        self.next_check = Instant::now() + CHECK_EVERY;
        if used <= MAX_BYTES {
            return Ok(());
        }
        let message = format!("the page takes more than {} MiB of memory in the browser", MAX_BYTES >> 20);
        Err(Error::new(Code::TooLarge, message, "use another source"))
    }

    /// Takes the list of processes from a reply, if it is the one that was asked for.
    pub fn note_reply(&mut self, reply: &Value) {
        if self.asked.take_if(|id| reply["id"] == *id).is_some() {
            let listed = reply["result"]["processInfo"].as_array().into_iter().flatten();
            self.processes = listed.filter_map(|process| process["id"].as_u64()?.try_into().ok()).collect();
        }
    }
}
