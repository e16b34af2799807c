//! Reports a connection that waits on the port, without accepting it and without polling.
//!
//! That wakes a sleeping server, and has one that is awake checked: it may hang.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use super::message::LoopMessage;
use super::port::Port;
use crate::sys::os;

/// Dropping it lets go of the port.
pub struct PortWatcher {
    cancel_at: SocketAddr,
    _cancel: Arc<TcpListener>,
    cancel_delay: Sender<()>,
    watcher: Option<JoinHandle<()>>,
}

impl PortWatcher {
    /// Reports once, `delay` after it has seen a connection.
    pub fn start(port: &Port, inbox: &Sender<LoopMessage>, delay: Duration) -> io::Result<Self> {
        let cancel = Arc::new(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?);
        let listener = port.listener.try_clone()?;
        let watched = cancel.clone();
        let inbox = inbox.clone();
        let (cancel_delay, cancelled) = mpsc::channel();
        let watcher = std::thread::spawn(move || {
            let _ = os::wait_for_connection(&[&listener, &watched]);
            if cancelled.recv_timeout(delay) == Err(RecvTimeoutError::Timeout) {
                let _ = inbox.send(LoopMessage::ConnectionWaiting);
            }
        });
        Ok(Self { cancel_at: cancel.local_addr()?, _cancel: cancel, cancel_delay, watcher: Some(watcher) })
    }
}

impl Drop for PortWatcher {
    fn drop(&mut self) {
        let _ = self.cancel_delay.send(());
        if let (Ok(_connection), Some(watcher)) = (TcpStream::connect(self.cancel_at), self.watcher.take()) {
            let _ = watcher.join();
        }
    }
}
