//! Sends plain-HTTP requests to an HTTP proxy as curl does, with the whole address in the request
//! line. ureq alone would ask for a tunnel, which most proxies grant only to port 443.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ureq::http::Uri;
use ureq::unversioned::transport::{Buffers, NextTimeout, Transport};
use ureq::{Error, Proxy};

pub(super) struct ToProxy {
    connection: Box<dyn Transport>,
    origin: String,
    /// A header, with the line break before it, or nothing.
    login: String,
    /// Whether the request line has gone out. What follows may be a body, and must never get the login.
    has_begun: bool,
}

impl ToProxy {
    pub fn new(connection: Box<dyn Transport>, proxy: &Proxy, site: &Uri) -> Self {
        let port = site.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
        let login = proxy.username().map(|name| format!("{name}:{}", proxy.password().unwrap_or_default()));
        let login = login.map(|login| format!("\r\nProxy-Authorization: Basic {}", STANDARD.encode(login)));
        let origin = format!("http://{}{port}", site.host().unwrap_or_default());
        Self { connection, origin, login: login.unwrap_or_default(), has_begun: false }
    }
}

impl Transport for ToProxy {
    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        if std::mem::replace(&mut self.has_begun, true) {
            return self.connection.transmit_output(amount, timeout);
        }
        let sent = &self.connection.buffers().output()[..amount];
        let start_of = |sign: u8| sent.iter().position(|byte| *byte == sign).ok_or(Error::ConnectionFailed);
        let path = start_of(b'/')?;
        let line_end = start_of(b'\r')?;
        let head =
            [&sent[..path], self.origin.as_bytes(), &sent[path..line_end], self.login.as_bytes(), &sent[line_end..]]
                .concat();
        for part in head.chunks(self.buffers().output().len()) {
            self.buffers().output()[..part.len()].copy_from_slice(part);
            self.connection.transmit_output(part.len(), timeout)?;
        }
        Ok(())
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.connection.buffers()
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.connection.await_input(timeout)
    }

    // Only one request is rewritten, so the connection is not offered for a second.
    fn is_open(&mut self) -> bool {
        !self.has_begun && self.connection.is_open()
    }
}

// By hand, to leave the login out.
impl std::fmt::Debug for ToProxy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("ToProxy").field(&self.origin).finish()
    }
}
