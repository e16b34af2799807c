//! Tries a proxy: whether it takes a connection, which protocol it speaks, and whether it takes the login.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const REPLY_TIMEOUT: Duration = Duration::from_secs(2);
/// A proxy checks the login before the name, and this name leads nowhere.
const NOWHERE: &str = "login-check.invalid:443";
const SOCKS_NO_LOGIN: u8 = 0;
const SOCKS_PASSWORD: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProxyFault {
    UnknownHost,
    NoConnection,
    /// It is on the local network, and macOS has no route to it for this program.
    LocalNetworkDenied,
    /// HTTP 407, or its like in SOCKS.
    Login {
        is_given: bool,
        is_http: bool,
    },
    SpeaksSocks,
    SpeaksHttp,
    /// It was typed with `https://`, as people do for HTTPS_PROXY.
    SpeaksNoTls,
}

impl ProxyFault {
    /// The end of a sentence that begins with the proxy.
    pub fn describe(self) -> &'static str {
        match self {
            Self::UnknownHost => "has a host name that is not known here",
            Self::NoConnection | Self::LocalNetworkDenied => "takes no connection",
            Self::Login { is_given: false, is_http: true } => "wants a login (HTTP 407)",
            Self::Login { is_given: false, is_http: false } => "wants a login",
            Self::Login { is_given: true, is_http: true } => "refuses the login in its address (HTTP 407)",
            Self::Login { is_given: true, is_http: false } => "refuses the login in its address",
            Self::SpeaksSocks => "speaks SOCKS, not HTTP",
            Self::SpeaksHttp => "speaks HTTP, not SOCKS",
            Self::SpeaksNoTls => "speaks plain HTTP, not HTTPS",
        }
    }

    pub fn is_down(self) -> bool {
        matches!(self, Self::UnknownHost | Self::NoConnection)
    }
}

/// Sends nothing.
pub fn connect(proxy: &Url) -> Result<TcpStream, ProxyFault> {
    let mut fault = ProxyFault::NoConnection;
    for address in proxy.socket_addrs(|| None).map_err(|_| ProxyFault::UnknownHost)? {
        match TcpStream::connect_timeout(&address, CONNECT_TIMEOUT) {
            Ok(stream) if stream.set_read_timeout(Some(REPLY_TIMEOUT)).is_ok() => return Ok(stream),
            Err(cause)
                if cfg!(target_os = "macos") && cause.kind() == ErrorKind::HostUnreachable && is_lan(&address) =>
            {
                fault = ProxyFault::LocalNetworkDenied;
            }
            _ => {}
        }
    }
    Err(fault)
}

/// Silence is no fault: a slow proxy may be looking the name up.
pub fn fault(proxy: &Url, tls: impl FnOnce() -> Option<Arc<ClientConfig>>) -> Option<ProxyFault> {
    let stream = match connect(proxy) {
        Ok(stream) => stream,
        Err(fault) => return Some(fault),
    };
    let login = login_of(proxy);
    let is_accepted = match proxy.scheme() {
        "http" => match http_takes(stream, login.as_ref()) {
            Err(_) if socks_takes(connect(proxy).ok()?, None).is_ok() => return Some(ProxyFault::SpeaksSocks),
            outcome => outcome,
        },
        "https" => {
            let name = ServerName::try_from(proxy.host_str()?.trim_matches(['[', ']']).to_owned()).ok()?;
            let stream = StreamOwned::new(ClientConnection::new(tls()?, name).ok()?, stream);
            match http_takes(stream, login.as_ref()) {
                Err(cause) if speaks_no_tls(&cause) => return Some(ProxyFault::SpeaksNoTls),
                outcome => outcome,
            }
        }
        "socks5" | "socks5h" => match socks_takes(stream, login.as_ref()) {
            Err(_) if http_takes(connect(proxy).ok()?, None).is_ok() => return Some(ProxyFault::SpeaksHttp),
            outcome => outcome,
        },
        _ => return None,
    };
    let refusal = ProxyFault::Login { is_given: login.is_some(), is_http: proxy.scheme().starts_with("http") };
    (!is_accepted.ok()?).then_some(refusal)
}

fn speaks_no_tls(cause: &io::Error) -> bool {
    matches!(cause.get_ref().and_then(|inner| inner.downcast_ref()), Some(rustls::Error::InvalidMessage(_)))
}

pub fn is_on_the_lan(proxy: &Url) -> bool {
    proxy.socket_addrs(|| None).is_ok_and(|addresses| addresses.iter().any(is_lan))
}

fn is_lan(address: &SocketAddr) -> bool {
    match address.ip() {
        IpAddr::V4(address) => address.is_private() || address.is_link_local(),
        IpAddr::V6(address) => address.is_unique_local() || address.is_unicast_link_local(),
    }
}

/// The user and the password.
type Login = [Vec<u8>; 2];

fn login_of(proxy: &Url) -> Option<Login> {
    let parts = [proxy.username(), proxy.password().unwrap_or_default()];
    (parts != ["", ""]).then(|| parts.map(|part| percent_decode_str(part).collect()))
}

/// Whether it takes the login. An error means that it did not answer in HTTP.
fn http_takes(mut stream: impl Read + Write, login: Option<&Login>) -> io::Result<bool> {
    let header = login.map(|login| format!("Proxy-Authorization: Basic {}\r\n", STANDARD.encode(login.join(&b':'))));
    let request = format!("CONNECT {NOWHERE} HTTP/1.1\r\nHost: {NOWHERE}\r\n{}\r\n", header.unwrap_or_default());
    stream.write_all(request.as_bytes())?;
    let mut status_line = [0; "HTTP/1.1 407".len()];
    stream.read_exact(&mut status_line)?;
    // Tor answers on its SOCKS port, to say that it is no HTTP proxy.
    if !status_line.starts_with(b"HTTP/") || status_line.ends_with(b" 501") {
        return Err(ErrorKind::InvalidData.into());
    }
    Ok(!status_line.ends_with(b" 407"))
}

/// The same for SOCKS 5.
fn socks_takes(mut stream: TcpStream, login: Option<&Login>) -> io::Result<bool> {
    let greeting: &[u8] =
        if login.is_some() { &[5, 2, SOCKS_NO_LOGIN, SOCKS_PASSWORD] } else { &[5, 1, SOCKS_NO_LOGIN] };
    let mut reply = [0; 2];
    stream.write_all(greeting)?;
    stream.read_exact(&mut reply)?;
    match (reply, login) {
        ([5, SOCKS_PASSWORD], Some([user, password])) => {
            let length = |part: &[u8]| u8::try_from(part.len()).map_err(io::Error::other);
            stream.write_all(&[&[1, length(user)?], &user[..], &[length(password)?], password].concat())?;
            // Some close the connection in place of a refusal.
            Ok(stream.read_exact(&mut reply).is_ok() && reply[1] == 0)
        }
        ([5, method], _) => Ok(method == SOCKS_NO_LOGIN),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}
