//! The DevTools protocol over the browser's pipes: JSON messages, each ended by a NUL. Unlike a debugging port,
//! a pipe is open to no other program.

use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use serde_json::{Value, json};

use super::process::Pipes;
use super::requests::Answered;
use crate::error::{Code, Error, Result};
use crate::read::fetch::{self, PageFetcher};
use crate::sys::sync::{Cancel, Watch};

/// JSON writes a character of a page in up to six bytes.
const MAX_MESSAGE_BYTES: u64 = 6 * fetch::MAX_BYTES;

/// All that the thread which drives the browser waits for.
pub enum DevToolsEvent {
    Message(Value),
    Answered(Answered),
    Ended,
    Cancelled,
}

pub struct DevTools {
    pub deadline: Instant,
    /// For threads that have something to report.
    pub reports: Sender<DevToolsEvent>,
    events: Receiver<DevToolsEvent>,
    orders: Sender<Value>,
    last_id: u64,
    has_ended: bool,
    _watch: Watch,
}

impl DevTools {
    /// Threads read and write the pipes, so that a frozen browser cannot hold up the deadline or a cancel.
    pub fn over(Pipes { mut orders, answers }: Pipes, fetcher: &PageFetcher) -> Self {
        let (reports, events) = mpsc::channel();
        let (order_sender, queue) = mpsc::channel::<Value>();
        std::thread::spawn(move || {
            queue.iter().try_for_each(|order| orders.write_all(format!("{order}\0").as_bytes()))
        });
        let messages = reports.clone();
        std::thread::spawn(move || pass_on(answers, &messages));
        let interrupt = reports.clone();
        let _watch = fetcher.cancel.watch(move || drop(interrupt.send(DevToolsEvent::Cancelled)));
        Self { deadline: fetcher.deadline, reports, events, orders: order_sender, last_id: 0, has_ended: false, _watch }
    }

    /// Returns the id that the reply will have. Without a session, the order is for the whole browser.
    pub fn send(&mut self, session: Option<&str>, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let mut order = json!({"id": self.last_id, "method": method});
        order["params"] = params;
        if let Some(session) = session {
            order["sessionId"] = session.into();
        }
        // If the pipe is closed, the next event says so.
        let _ = self.orders.send(order);
        self.last_id
    }

    /// A message or an answered request. Nothing once `until` has come.
    pub fn next(&mut self, until: Instant) -> Result<Option<DevToolsEvent>> {
        let Some(left) = until.min(self.deadline).checked_duration_since(Instant::now()) else { return Ok(None) };
        match self.events.recv_timeout(left) {
            Ok(DevToolsEvent::Cancelled) => Err(Cancel::error()),
            Ok(DevToolsEvent::Ended) => {
                self.has_ended = true;
                Err(Error::new(Code::PageFailed, "the browser ended", "use another source"))
            }
            event => Ok(event.ok()),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }
}

fn pass_on(answers: PipeReader, events: &Sender<DevToolsEvent>) {
    let mut answers = BufReader::new(answers);
    loop {
        let mut message = Vec::new();
        let read = answers.by_ref().take(MAX_MESSAGE_BYTES).read_until(0, &mut message);
        if read.is_err() || message.pop() != Some(0) {
            let _ = events.send(DevToolsEvent::Ended);
            return;
        }
        match serde_json::from_slice(&message) {
            Ok(message) => drop(events.send(DevToolsEvent::Message(message))),
            Err(cause) => log::debug!("a message of the browser is not understood: {cause}"),
        }
    }
}
