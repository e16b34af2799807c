//! Opens a connection: to the first of a name's addresses that answers, through the proxy, and with TLS.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use rustls::ClientConfig;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::time::Instant;
use ureq::unversioned::transport::{
    ConnectProxyConnector, ConnectionDetails, Connector, NextTimeout, SocksConnector, TcpConnector, Transport,
};
use ureq::{Error, ProxyProtocol};

use super::forward::ToProxy;
use super::head::Forgiving;
use super::tls;

/// How long an address has before the next one is tried beside it. curl waits as long.
const HEAD_START: Duration = Duration::from_millis(200);

type Connection = Box<dyn Transport>;

#[derive(Clone, Debug, Default)]
pub(super) struct Dialer {
    /// Needed when the site or the proxy speaks TLS.
    pub tls: Option<Arc<ClientConfig>>,
    /// The only ones that may be connected to. With none, the site's name is looked up.
    pub addresses: Vec<SocketAddr>,
}

/// Told apart from the failure to look up a site.
#[derive(Debug)]
pub struct UnknownProxy;

impl Dialer {
    /// A connection that nothing has been sent on yet.
    pub fn open(&self, details: &ConnectionDetails) -> Result<Connection, Error> {
        // ureq reaches an HTTP proxy through this.
        let dialer = self.clone();
        let details = ConnectionDetails { run_connector: Arc::new(move |to| dialer.open(to)), ..copy_of(details) };
        let proxied = ().chain(SocksConnector::default()).chain(ConnectProxyConnector::default());
        let connection = match proxied.connect(&details, None::<()>)? {
            Some(connection) => connection.boxed(),
            None => first_to_answer(&details)?,
        };
        self.secure(connection, &details)
    }

    fn secure(&self, connection: Connection, details: &ConnectionDetails) -> Result<Connection, Error> {
        if !details.needs_tls() {
            return Ok(connection);
        }
        tls::secure(connection, self.tls.as_ref().ok_or(Error::TlsRequired)?, details)
    }
}

impl Connector for Dialer {
    type Out = Forgiving;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Forgiving>, Error> {
        let connection = match details.config.proxy() {
            Some(proxy)
                if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) && !details.needs_tls() =>
            {
                let addrs = self.resolve(proxy.uri(), details.config, details.timeout)?;
                let to_proxy = ConnectionDetails { uri: proxy.uri(), addrs, ..copy_of(details) };
                let connection = self.secure(first_to_answer(&to_proxy)?, &to_proxy)?;
                Box::new(ToProxy::new(connection, proxy, details.uri))
            }
            _ => self.open(details)?,
        };
        Ok(Some(Forgiving::new(connection)))
    }
}

impl Resolver for Dialer {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        let look_up = || DefaultResolver::default().resolve(uri, config, timeout);
        if config.proxy().is_some_and(|proxy| proxy.uri() == uri) {
            return look_up().map_err(|cause| match cause {
                Error::Timeout(_) => cause,
                _ => Error::Other(Box::new(UnknownProxy)),
            });
        }
        if self.addresses.is_empty() { look_up() } else { Ok(listed(&self.addresses)) }
    }
}

impl std::fmt::Display for UnknownProxy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the proxy's name could not be looked up")
    }
}

impl std::error::Error for UnknownProxy {}

/// Many networks drop IPv6 without a word, so the addresses are raced, as RFC 8305 describes.
fn first_to_answer(details: &ConnectionDetails) -> Result<Connection, Error> {
    if details.addrs.len() == 1 {
        return connect_to(details);
    }
    let (sender, receiver) = mpsc::channel();
    let mut failure = Error::ConnectionFailed;
    for address in families_in_turn(&details.addrs) {
        let (sender, connect) = (sender.clone(), attempt(details, address));
        std::thread::spawn(move || drop(sender.send(connect())));
        match receiver.recv_timeout(HEAD_START) {
            Ok(Ok(connection)) => return Ok(connection),
            Ok(Err(cause)) => failure = cause,
            Err(_) => {}
        }
    }
    drop(sender);
    for outcome in receiver {
        match outcome {
            Ok(connection) => return Ok(connection),
            Err(cause) => failure = cause,
        }
    }
    Err(failure)
}

/// The connection to one address, which may go on after another has won.
fn attempt(details: &ConnectionDetails, address: SocketAddr) -> impl FnOnce() -> Result<Connection, Error> + use<> {
    let ConnectionDetails { now, timeout, register_shutdown, .. } = copy_of(details);
    let (uri, config) = (details.uri.clone(), details.config.clone());
    move || {
        let resolver = DefaultResolver::default();
        let details = details_for(&uri, listed(&[address]), &config, &resolver, timeout);
        connect_to(&ConnectionDetails { now, register_shutdown, ..details })
    }
}

fn connect_to(details: &ConnectionDetails) -> Result<Connection, Error> {
    TcpConnector::default().connect(details, None::<()>)?.map(Transport::boxed).ok_or(Error::ConnectionFailed)
}

fn families_in_turn(addresses: &[SocketAddr]) -> Vec<SocketAddr> {
    let (mut next, mut other): (VecDeque<_>, VecDeque<_>) =
        addresses.iter().copied().partition(|address| address.is_ipv4() == addresses[0].is_ipv4());
    let take = || {
        let address = next.pop_front().or_else(|| other.pop_front());
        std::mem::swap(&mut next, &mut other);
        address
    };
    std::iter::from_fn(take).collect()
}

fn listed(addresses: &[SocketAddr]) -> ResolvedSocketAddrs {
    const ROOM: usize = 16;
    let mut list = DefaultResolver::default().empty();
    families_in_turn(addresses).into_iter().take(ROOM).for_each(|address| list.push(address));
    list
}

/// For a connection that no agent makes.
pub(super) fn details_for<'a>(
    uri: &'a Uri,
    addrs: ResolvedSocketAddrs,
    config: &'a Config,
    resolver: &'a dyn Resolver,
    timeout: NextTimeout,
) -> ConnectionDetails<'a> {
    ConnectionDetails {
        uri,
        addrs,
        config,
        request_level: false,
        resolver,
        now: Instant::now(),
        timeout,
        current_time: Arc::new(Instant::now),
        run_connector: Arc::new(connect_to),
        register_shutdown: Arc::new(|_| Ok(())),
    }
}

fn copy_of<'a>(details: &ConnectionDetails<'a>) -> ConnectionDetails<'a> {
    ConnectionDetails {
        addrs: listed(&details.addrs),
        current_time: details.current_time.clone(),
        run_connector: details.run_connector.clone(),
        register_shutdown: details.register_shutdown.clone(),
        ..*details
    }
}
