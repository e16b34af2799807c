//! Stands in for a sleeping server: says when a connection waits, accepts none, and polls nothing.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;

use super::port::Port;
use super::supervisor::Message;
use crate::os;

/// Dropping it lets go of the port.
pub struct Doorbell {
    cancel_at: SocketAddr,
    _cancel: Arc<TcpListener>,
    watcher: Option<JoinHandle<()>>,
}

impl Doorbell {
    pub fn fit(port: &Port, inbox: &Sender<Message>) -> io::Result<Self> {
        let cancel = Arc::new(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?);
        let (door, watched, inbox) = (port.listener.try_clone()?, cancel.clone(), inbox.clone());
        let watcher = std::thread::spawn(move || {
            let _ = os::wait_for_connection(&[&door, &watched]);
            let _ = inbox.send(Message::Knock);
        });
        Ok(Self { cancel_at: cancel.local_addr()?, _cancel: cancel, watcher: Some(watcher) })
    }
}

impl Drop for Doorbell {
    fn drop(&mut self) {
        if let (Ok(_ringing), Some(watcher)) = (TcpStream::connect(self.cancel_at), self.watcher.take()) {
            let _ = watcher.join();
        }
    }
}
