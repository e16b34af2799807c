//! Converts a download in a process of its own.
//!
//! A parser can be made to panic, to loop or to take all memory, and a panic aborts this program. So the
//! program runs itself again for each page, and only that process is lost.

mod program;
mod standby;

use std::alloc::System;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use cap::Cap;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::program::hold_program;
use self::standby::StartedWorker;
pub use self::standby::{COMMAND, Standby};
use super::examine::{self, Reading, Task};
use crate::error::{Code, Error, IoContext, LogError, Result};
use crate::read::download::{self, Download};
use crate::sys::sync::Cancel;
use crate::sys::{os, process};

const MAX_PROCESSOR_TIME: Duration = Duration::from_secs(8);
/// Wall-clock time. It applies to the wait for a free worker, and again to the conversion.
pub const MAX_WAIT: Duration = Duration::from_secs(120);
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
const MAX_MEMORY_BYTES: usize = 200 << 20;
/// The converters recurse once for each level of nesting.
const STACK_BYTES: usize = 32 << 20;

/// Only a worker sets its limit. The systems' own limits on memory differ, and macOS enforces none.
#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);

/// The worker gets this as a line of JSON, then the body. It answers in JSON.
#[derive(Serialize, Deserialize)]
struct Order {
    url: String,
    content_type: String,
    task: Task,
    refresh: Option<String>,
}

pub(super) fn convert(
    standby: &Standby,
    download: &Download,
    task: Task,
    refresh: Option<&str>,
    cancel: &Cancel,
) -> Result<Reading> {
    let StartedWorker { mut child, executable } = standby.worker()?;
    let pid = child.id();
    let watch = cancel.watch(move || os::terminate(pid).log_error());
    if let Some(mut stdin) = child.stdin.take() {
        let url = download.url.to_string();
        let order = Order { url, content_type: download.content_type.clone(), task, refresh: refresh.map(Into::into) };
        let line = format!("{}\n", json!(order));
        stdin.write_all(line.as_bytes()).and_then(|()| stdin.write_all(&download.body)).log_error();
    }
    let mut answer = Vec::new();
    if let Some(mut stdout) = child.stdout.take() {
        stdout.read_to_end(&mut answer).log_error();
    }
    // Once the child has been waited for, its id may be another's.
    drop(watch);
    let ending = child.wait_with_output().or_cannot("wait for", executable.path())?;
    cancel.check()?;
    serde_json::from_slice(&answer).unwrap_or_else(|_| {
        let complaint = String::from_utf8_lossy(&ending.stderr);
        log::debug!("the converter ended ({}): {complaint}", ending.status);
        Err(match complaint.contains("memory allocation") {
            true => too_complex(&format!("{} MiB of memory", MAX_MEMORY_BYTES >> 20)),
            false => download::unsupported("damaged"),
        })
    })
}

/// The worker's side. It ends itself when its time is up.
pub fn serve() -> Result<()> {
    ALLOCATOR.set_limit(MAX_MEMORY_BYTES).expect("nothing much is allocated yet");
    let (sender, receiver) = mpsc::channel();
    let work = move || drop(sender.send(carry_out_order()));
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).log_error();
    let outcome = wait_for(&receiver);
    let mut stdout = io::BufWriter::new(io::stdout());
    let sent = serde_json::to_writer(&mut stdout, &outcome).map_err(io::Error::from).and_then(|()| stdout.flush());
    sent.map_err(|cause| Error::io("send the page", &cause))
}

fn carry_out_order() -> Result<Reading> {
    let (order, download) = receive().map_err(|cause| Error::io("receive the page", &cause))?;
    examine::examine(download, order.task, order.refresh.as_deref())
}

fn receive() -> io::Result<(Order, Download)> {
    let mut stdin = io::stdin().lock();
    let mut line = String::new();
    stdin.read_line(&mut line)?;
    let order: Order = serde_json::from_str(&line)?;
    let mut body = Vec::new();
    stdin.read_to_end(&mut body)?;
    let url = order.url.parse().map_err(io::Error::other)?;
    let download = Download { url, content_type: order.content_type.clone(), body };
    Ok((order, download))
}

/// The limit is on processor time, so that a busy machine does not make a page too large.
fn wait_for(receiver: &Receiver<Result<Reading>>) -> Result<Reading> {
    let began = Instant::now();
    let mut used = Duration::ZERO;
    while used < MAX_PROCESSOR_TIME {
        if began.elapsed() > MAX_WAIT {
            let message = format!("this machine was too busy to convert the page in {} s", MAX_WAIT.as_secs());
            return Err(Error::new(Code::Timeout, message, "try again in a moment"));
        }
        match receiver.recv_timeout((MAX_PROCESSOR_TIME - used).max(SHORTEST_WAIT)) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Disconnected) => return Err(download::unsupported("damaged")),
            Err(RecvTimeoutError::Timeout) => {}
        }
        used = process::info(std::process::id()).map_or(began.elapsed(), |own| own.cpu_time);
    }
    Err(too_complex(&format!("{} s of processor time", MAX_PROCESSOR_TIME.as_secs())))
}

fn too_complex(limit: &str) -> Error {
    Error::new(Code::TooLarge, format!("converting the page takes more than {limit}"), "use another source")
}
