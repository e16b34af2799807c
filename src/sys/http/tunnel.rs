//! A bare connection to a host, made as a request's would be: through the same proxy, and to the same addresses.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::Resolver;
use ureq::unversioned::transport::time::Instant;
use ureq::unversioned::transport::{NextTimeout, TransportAdapter};

use super::connect::{self, Dialer};

/// ureq's connections cannot be split between two threads, so one thread listens to each side in turn.
const TURN: Duration = Duration::from_millis(5);
const BUFFER_BYTES: usize = 16 << 10;

pub struct Tunnel {
    stream: TransportAdapter,
    timeout: Duration,
}

impl Tunnel {
    /// `uri` must have the scheme `http`, or the connection would begin with TLS.
    pub(super) fn open(uri: &Uri, config: &Config, dialer: &Dialer, timeout: Duration) -> Result<Self, ureq::Error> {
        let is_resolved_here = config.proxy().is_none_or(|proxy| proxy.resolve_target());
        let addresses = if is_resolved_here { dialer.resolve(uri, config, within(timeout))? } else { dialer.empty() };
        let connection = dialer.open(&connect::details_for(uri, addresses, config, dialer, within(timeout)))?;
        Ok(Self { stream: TransportAdapter::new(connection, Arc::new(Instant::now)), timeout })
    }

    /// Copies both ways, until either side closes.
    pub fn join(mut self, near: &mut TcpStream) -> io::Result<()> {
        let mut buffer = [0; BUFFER_BYTES];
        near.set_read_timeout(Some(TURN))?;
        loop {
            self.stream.set_timeout(within(self.timeout));
            match unless_silent(near.read(&mut buffer))? {
                Some(0) => return Ok(()),
                Some(count) => self.stream.write_all(&buffer[..count])?,
                None => {}
            }
            self.stream.set_timeout(within(TURN));
            match unless_silent(self.stream.read(&mut buffer))? {
                Some(0) => return Ok(()),
                Some(count) => near.write_all(&buffer[..count])?,
                None => {}
            }
        }
    }
}

fn within(time: Duration) -> NextTimeout {
    NextTimeout { after: time.into(), ..NextTimeout::default() }
}

fn unless_silent(read: io::Result<usize>) -> io::Result<Option<usize>> {
    match read.map_err(ureq::Error::from) {
        Ok(count) => Ok(Some(count)),
        Err(ureq::Error::Timeout(_)) => Ok(None),
        Err(ureq::Error::Io(cause)) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => Ok(None),
        Err(cause) => Err(cause.into_io()),
    }
}
