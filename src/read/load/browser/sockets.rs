//! The SOCKS 5 port through which the browser opens its WebSockets. It is open only while one page is drawn.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use crate::error::LogError;
use crate::read::fetch::PageClient;
use crate::sys::sync::Cancel;

const MAX_SOCKETS: usize = 32;
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
const VERSION: u8 = 5;
const NO_LOGIN: u8 = 0;
/// Chromium always asks to connect, and gives the host as a name.
const CONNECT_TO_NAME: [u8; 4] = [VERSION, 1, 0, 3];
const GRANTED: u8 = 0;
const NOT_ALLOWED: u8 = 2;
const HTTP_PORT: u16 = 80;

pub struct Gate {
    port: u16,
    closing: Cancel,
}

impl Gate {
    pub fn open(client: Arc<PageClient>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let gate = Self { port: listener.local_addr()?.port(), closing: Cancel::default() };
        let closing = gate.closing.clone();
        std::thread::spawn(move || {
            let callers = listener.incoming().take_while(|_| closing.check().is_ok()).map_while(Result::ok);
            for (_, caller) in callers.enumerate().filter(|(number, _)| *number < MAX_SOCKETS) {
                let client = client.clone();
                let closing = closing.clone();
                std::thread::spawn(move || serve(caller, &client, &closing).log_error());
            }
        });
        Ok(gate)
    }

    pub fn port(&self) -> u16 {
        self.port
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.closing.cancel();
        // Wakes the thread that accepts.
        TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).log_error();
    }
}

fn serve(mut caller: TcpStream, client: &PageClient, closing: &Cancel) -> io::Result<()> {
    let handle = caller.try_clone()?;
    let _watch = closing.watch(move || handle.shutdown(Shutdown::Both).log_error());
    caller.set_read_timeout(Some(GREETING_TIMEOUT))?;
    let url = wanted(&mut caller)?;
    let tunnel = client.connect(&url);
    let verdict = if tunnel.is_ok() { GRANTED } else { NOT_ALLOWED };
    // The rest is an IPv4 address and a port, which the browser ignores.
    caller.write_all(&[VERSION, verdict, 0, 1, 0, 0, 0, 0, 0, 0])?;
    tunnel.map_err(io::Error::other)?.join(&mut caller)
}

/// The host and port, as the address of a page there, by which the rules and the proxy are chosen.
fn wanted(caller: &mut TcpStream) -> io::Result<Url> {
    let [_version] = next(caller)?;
    let _logins = counted(caller)?;
    caller.write_all(&[VERSION, NO_LOGIN])?;
    if next(caller)? != CONNECT_TO_NAME {
        return Err(ErrorKind::Unsupported.into());
    }
    let host = String::from_utf8_lossy(&counted(caller)?).into_owned();
    let port = u16::from_be_bytes(next(caller)?);
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let scheme = if port == HTTP_PORT { "http" } else { "https" };
    Url::parse(&format!("{scheme}://{host}:{port}/")).map_err(io::Error::other)
}

fn next<const COUNT: usize>(caller: &mut TcpStream) -> io::Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    caller.read_exact(&mut bytes).map(|()| bytes)
}

/// Bytes that follow their count.
fn counted(caller: &mut TcpStream) -> io::Result<Vec<u8>> {
    let [count] = next(caller)?;
    let mut bytes = vec![0; count.into()];
    caller.read_exact(&mut bytes).map(|()| bytes)
}
