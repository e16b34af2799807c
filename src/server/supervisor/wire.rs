//! How orders and replies travel: one of each a connection, on loopback, as JSON lines.
//!
//! Only the owner can read the token in the run record. Unlike a Unix socket, this works the
//! same on Windows and under a home whose path is long.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::control::{OrderResult, Report, SupervisorOrder};
use super::hang::{self, HangWatch};
use super::message::LoopMessage;
use super::record::{ControlPort, RunRecord};
use crate::error::{Error, LogError, Result};
use crate::home::{Layout, lock};
use crate::sys::{digest, os};

/// For anything that does not wait for Python.
pub const REPLY_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_LINE: usize = 256 << 10;
/// Of the connections that have not shown the token yet. Each has a thread.
const MAX_UNKNOWN_CLIENTS: usize = 128;
/// The time to send an order, once half of those places are taken.
const CROWDED_TIMEOUT: Duration = Duration::from_millis(100);
/// Until the reply, a space is sent at this interval, so that a slow start is not taken for a hang.
const HEARTBEAT: Duration = Duration::from_millis(200);

#[derive(Serialize, Deserialize)]
struct Envelope {
    token: String,
    #[serde(flatten)]
    order: SupervisorOrder,
}

pub enum Contact {
    Answered(Box<Report>, TcpStream),
    /// None runs, or it is starting or ending, or its record is lost.
    NoAnswer,
    Hung,
}

impl Contact {
    pub fn report(self) -> Option<Report> {
        if let Self::Answered(report, _) = self { Some(*report) } else { None }
    }
}

pub fn send(layout: &Layout, order: SupervisorOrder, timeout: Duration) -> Result<Contact> {
    if !lock::is_held(&layout.run_lock()) {
        return Ok(Contact::NoAnswer);
    }
    let Some(control) = RunRecord::read(layout)?.control else { return Ok(Contact::NoAnswer) };
    let deadline = Instant::now() + timeout;
    let mut watch = HangWatch::new(control.pid);
    let mut is_hung = false;
    let exchange = || -> io::Result<(OrderResult, TcpStream)> {
        let stream = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, control.port).into(), REPLY_TIMEOUT)?;
        write_line(&stream, &Envelope { token: control.token, order })?;
        let reply = read_line(&stream, hang::INTERVAL, |has_spoken| {
            if has_spoken {
                watch.answered();
            }
            is_hung = !has_spoken && watch.is_hung();
            !is_hung && Instant::now() < deadline
        })?;
        watch.answered();
        Ok((reply, stream))
    };
    match exchange() {
        Ok((reply, stream)) => Ok(Contact::Answered(reply?.into(), stream)),
        Err(_) if is_hung => Ok(Contact::Hung),
        Err(_) => Ok(Contact::NoAnswer),
    }
}

/// Passes the owner's orders to `inbox` from now on.
pub fn listen(inbox: Sender<LoopMessage>) -> Result<ControlPort> {
    let bound =
        os::listen((Ipv4Addr::LOCALHOST, 0).into()).and_then(|listener| Ok((listener.local_addr()?.port(), listener)));
    let (port, listener) = bound.map_err(|cause| Error::io("listen on loopback", &cause))?;
    let control = ControlPort { pid: std::process::id(), port, token: digest::random() };
    // Comparing digests takes the same time however much of a guess is right.
    let expected = Arc::new(digest::of_bytes(control.token.as_bytes()));
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let inbox = inbox.clone();
            let expected_here = expected.clone();
            match stream {
                Ok(stream) => {
                    std::thread::Builder::new().spawn(move || serve_client(&stream, expected_here, &inbox)).log_error();
                }
                Err(_) => std::thread::sleep(CROWDED_TIMEOUT),
            }
            while Arc::strong_count(&expected) > MAX_UNKNOWN_CLIENTS {
                std::thread::sleep(CROWDED_TIMEOUT / 10);
            }
        }
    });
    Ok(control)
}

/// Each unknown client holds `expected`, so its reference count is their number.
fn serve_client(mut stream: &TcpStream, expected: Arc<String>, inbox: &Sender<LoopMessage>) -> Option<()> {
    let began = Instant::now();
    let has_time = |_| {
        let is_crowded = Arc::strong_count(&expected) > MAX_UNKNOWN_CLIENTS / 2;
        began.elapsed() < if is_crowded { CROWDED_TIMEOUT } else { REPLY_TIMEOUT }
    };
    let Envelope { token, order } = read_line(stream, CROWDED_TIMEOUT, has_time).ok()?;
    if digest::of_bytes(token.as_bytes()) != *expected {
        return None;
    }
    drop(expected);
    let is_lease = matches!(order, SupervisorOrder::Attach { lease: true, .. });
    let (answer, reply) = mpsc::channel();
    inbox.send(LoopMessage::Order(order, answer)).ok()?;
    loop {
        match reply.recv_timeout(HEARTBEAT) {
            Ok(reply) => break write_line(stream, &reply).log_error(),
            Err(RecvTimeoutError::Timeout) => drop(stream.write_all(b" ")),
            Err(RecvTimeoutError::Disconnected) => return None,
        }
    }
    if is_lease {
        // The system closes the connection even when the client is killed.
        let _ = stream.set_read_timeout(None).and_then(|()| io::copy(&mut stream, &mut io::sink()));
        inbox.send(LoopMessage::ClientLeft).ok()?;
    }
    Some(())
}

fn write_line(mut stream: &TcpStream, value: &impl Serialize) -> io::Result<()> {
    stream.write_all(format!("{}\n", serde_json::to_string(value)?).as_bytes())
}

/// Asks `go_on` after each part of the line (true), and after each `interval` of silence (false).
fn read_line<T: DeserializeOwned>(
    mut stream: &TcpStream,
    interval: Duration,
    mut go_on: impl FnMut(bool) -> bool,
) -> io::Result<T> {
    stream.set_read_timeout(Some(interval))?;
    let mut line = Vec::new();
    let mut buffer = [0; 16 << 10];
    loop {
        // On Windows a read that times out can lose data, and a peek cannot.
        let count = match stream.peek(&mut buffer) {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(_) => stream.read(&mut buffer)?,
            Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => 0,
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            Err(cause) => return Err(cause),
        };
        line.extend(&buffer[..count]);
        if line.ends_with(b"\n") {
            return Ok(serde_json::from_slice(&line)?);
        }
        if line.len() > MAX_LINE || !go_on(count > 0) {
            return Err(ErrorKind::TimedOut.into());
        }
    }
}
