//! Chooses and binds the port, and names whoever is in the way.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::time::{Duration, Instant};

use crate::error::{Code, Error, Remedy, Result};
use crate::provider::{Access, SearxngClient};
use crate::sys::os;

const USUAL: u16 = 8888;

pub struct Port {
    pub listener: TcpListener,
    pub address: SocketAddr,
}

impl Port {
    /// A port that the user chose is never changed. Otherwise it tries the last port, then 8888 (unless the choice was 0), then any.
    pub fn bind(ip: IpAddr, chosen: Option<u16>, last: Option<u16>) -> Result<Self> {
        let (preferred, fallback) = match chosen {
            None => ([last, Some(USUAL)], 0),
            Some(0) => ([last, None], 0),
            Some(port) => ([None, None], port),
        };
        let listen = |port| {
            let listener = os::listen(SocketAddr::new(ip, port))?;
            io::Result::Ok(Self { address: listener.local_addr()?, listener })
        };
        let free = preferred.into_iter().flatten().find_map(|port| listen(port).ok());
        free.map_or_else(|| listen(fallback).map_err(|cause| refusal(SocketAddr::new(ip, fallback), &cause)), Ok)
    }
}

/// Where a client on this machine finds a server bound to `address`.
pub fn url_of(address: SocketAddr) -> String {
    let ip = match address.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(ip) if ip.is_unspecified() => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    format!("http://{}", SocketAddr::new(ip, address.port()))
}

fn refusal(address: SocketAddr, cause: &io::Error) -> Error {
    let port = address.port();
    let holder = listeners::get_process_by_port(port, listeners::Protocol::TCP).ok();
    // Windows says "access denied" for a port that is bound exclusively.
    if cause.kind() != ErrorKind::AddrInUse && holder.is_none() {
        let hint =
            "choose an address of this machine with --bind, and a port above 1023 with --port (0 takes a free one)";
        let option = if cause.kind() == ErrorKind::AddrNotAvailable { "bind" } else { "port" };
        return Error::new(Code::StartFailed, format!("cannot listen on {address}: {cause}"), hint)
            .with_remedy(Remedy::ChangeOption)
            .with_option(option);
    }
    let holder = holder.map_or("another program".into(), |process| format!("{} (pid {})", process.name, process.pid));
    let url = url_of(address);
    if is_searxng(&url) {
        let message = format!("port {port} is in use by another SearXNG: {holder}");
        let hint = format!(
            "search through that one with `searxng-bootstrap --url {url}`, or use --port 0 to take a free port"
        );
        return Error::new(Code::PortInUse, message, hint);
    }
    let hint = "use --port 0 to take a free one, or stop that program";
    Error::new(Code::PortInUse, format!("port {port} is in use by {holder}"), hint)
}

// Many programs answer 200 to anything, so the shape of /config decides.
fn is_searxng(url: &str) -> bool {
    let deadline = Instant::now() + Duration::from_secs(2);
    SearxngClient::local(url).and_then(|client| client.catalogue(&Access::default(), deadline)).is_ok()
}
