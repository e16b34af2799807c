//! MCP's Streamable HTTP. Each request stands alone, so any of several processes can answer it.
//! docs/team.md states the limits.

mod caller;
mod connections;
mod endpoint;
mod headers;
mod origin;
mod rate;
mod refusal;
mod token;

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use self::endpoint::McpEndpoint;
pub use self::refusal::PATH;
pub use self::token::{Token, VARIABLE as TOKEN_VARIABLE};
use super::protocol::McpServer;
use crate::error::{Code, Error, LogError, Result};
use crate::home::Context;
use crate::sys::os;

const IDLE_SECONDS: u64 = 30;

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    /// Turns true at a signal to stop.
    stopping: watch::Receiver<bool>,
}

impl Listener {
    /// `given` is `HOST:PORT`, or a port of the loopback address.
    pub fn bind(given: &str) -> Result<Self> {
        let wanted = parse_address(given)?;
        let bound = os::listen(wanted).and_then(|socket| Ok((socket.local_addr()?, socket)));
        let (address, socket) = bound.map_err(|cause| cannot_listen(wanted, &cause))?;
        let (stop, stopping) = watch::channel(false);
        let on_signal = move || {
            let is_second = stop.send_replace(true);
            if is_second {
                std::process::exit(1);
            }
        };
        os::on_stop_signal(on_signal).log_error();
        Ok(Self { socket, address, stopping })
    }

    /// Until a signal to stop. Running calls then finish, unless a second signal comes.
    pub fn serve(self, context: &Context, token: &Token) -> Result<()> {
        let seconds = context.env.get("SEARXNG_BOOTSTRAP_STALL_SECONDS").and_then(|text| text.parse().ok());
        let idle_time = Duration::from_secs(seconds.unwrap_or(IDLE_SECONDS).clamp(1, 3600));
        let endpoint = Arc::new(McpEndpoint::new(McpServer::new(context), token, idle_time));
        let served = || -> io::Result<()> {
            // One thread moves the bytes, and each tool call gets another.
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let outcome = runtime.block_on(connections::serve(self.socket, &endpoint, self.stopping));
            runtime.shutdown_background();
            outcome
        };
        let outcome = served();
        endpoint.server.close();
        outcome.map_err(|cause| cannot_listen(self.address, &cause))
    }
}

fn parse_address(given: &str) -> Result<SocketAddr> {
    let address = given.trim().trim_start_matches("http://").trim_end_matches('/').trim_end_matches(PATH);
    if let Ok(port) = address.parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = address.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| {
        let hint = "write 127.0.0.1:8900 for this machine alone, or 0.0.0.0:8900 for all its networks";
        Error::new(Code::Usage, format!("\"{given:.80}\" is not an address to listen on"), hint)
    })
}

fn cannot_listen(address: SocketAddr, cause: &io::Error) -> Error {
    let code = if cause.kind() == ErrorKind::AddrInUse { Code::PortInUse } else { Code::StartFailed };
    let hint = "give --listen an address of this machine, and a free port above 1023 (0 takes any)";
    Error::new(code, format!("cannot listen on {address}: {cause}"), hint).with_remedy(None)
}
