//! Sends one request, on a connection that an earlier one left open if there is one.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::http::{HeaderMap, Method, Request, Response, Uri, header};
use ureq::{Agent, Body};
use url::{Origin, Position, Url};

use super::connect::Dialer;
use super::head::MAX_HEAD_BYTES;
use super::proxy::{NamedProxy, ProxyRule};
use super::tls::Trust;
use super::tunnel::Tunnel;
use super::{USER_AGENT, shown};
use crate::error::Result;
use crate::sys::environment::Environment;
use crate::sys::sync::{Cancel, Watch, locked};

const MAX_IDLE: usize = 32;
const MAX_IDLE_TIME: Duration = Duration::from_secs(60);
/// Room for the longest query, percent-encoded.
const OUTPUT_BYTES: usize = 64 << 10;

/// The newest is last. An agent holds one connection and serves one request at a time, because ureq can only
/// interrupt an agent as a whole.
static IDLE: Mutex<Vec<(Instant, Destination, Agent)>> = Mutex::new(Vec::new());

/// The user's proxy and trusted authorities. It is cheap to make, since connections belong to the process.
#[derive(Clone)]
pub struct HttpClient {
    pub proxies: ProxyRule,
    pub trust: Trust,
}

/// A request that is ready to be sent. Every status is an answer, and no redirect is followed.
pub struct HttpRequest {
    pub method: Method,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub timeouts: HttpTimeouts,
    /// Hangs up, also while the body is read.
    pub cancel: Cancel,
    url: Url,
    destination: Destination,
}

#[derive(Clone, Copy, Default)]
pub struct HttpTimeouts {
    /// To the end of the body.
    pub total: Option<Duration>,
    /// For the look-up, and again for the connection.
    pub connect: Option<Duration>,
    /// For the head, and for each read of the body.
    pub stall: Option<Duration>,
}

/// Requests share a connection only if all of this is the same.
#[derive(Clone)]
struct Destination {
    origin: Origin,
    proxy: Option<ureq::Proxy>,
    dialer: Dialer,
}

/// Travels in the response's extensions, and makes the agent idle when the response is dropped.
struct AgentLoan {
    destination: Destination,
    agent: Agent,
    cancel: Cancel,
    watch: Option<Watch>,
    is_reusable: bool,
}

impl HttpClient {
    /// `ca_file` holds authorities that are trusted as well.
    pub fn new(proxies: ProxyRule, env: &Environment, ca_file: Option<&Path>) -> Self {
        Self { proxies, trust: Trust::new(env, ca_file) }
    }

    /// A GET. It fails if the proxy's address or the file of authorities cannot be used.
    pub fn request(&self, url: &Url) -> Result<HttpRequest> {
        self.request_through(url, self.proxies.for_url(url).as_ref())
    }

    pub fn request_through(&self, url: &Url, proxy: Option<&NamedProxy>) -> Result<HttpRequest> {
        let proxy = proxy.map(NamedProxy::usable).transpose()?;
        let is_secure_proxy = proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ureq::ProxyProtocol::Https);
        let tls = (url.scheme() == "https" || is_secure_proxy).then(|| self.trust.client_config()).transpose()?;
        Ok(HttpRequest {
            method: Method::GET,
            headers: HeaderMap::new(),
            body: Vec::new(),
            timeouts: HttpTimeouts::default(),
            cancel: Cancel::default(),
            url: url.clone(),
            destination: Destination { origin: url.origin(), proxy, dialer: Dialer { tls, addresses: Vec::new() } },
        })
    }
}

impl HttpRequest {
    /// Connects to these addresses without a look-up, so that a name cannot change after it was checked.
    pub fn only_to(mut self, addresses: Vec<SocketAddr>) -> Self {
        self.destination.dialer.addresses = addresses;
        self
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Result<Self, ureq::Error> {
        let name = header::HeaderName::try_from(name).map_err(ureq::http::Error::from)?;
        self.headers.insert(name, value.try_into().map_err(ureq::http::Error::from)?);
        Ok(self)
    }

    /// Keep the response whole until its body is read.
    pub fn send(&self) -> Result<Response<Body>, ureq::Error> {
        let began = Instant::now();
        let response = match self.destination.take_idle().map(|agent| self.send_with(agent, began)) {
            // The server may have closed a kept connection at the moment that it was used.
            Some(Err(cause)) if was_cut(&cause) && self.method.is_idempotent() && self.cancel.check().is_ok() => None,
            response => response,
        };
        let response = response.unwrap_or_else(|| self.send_with(self.destination.new_agent(), began));
        let outcome = response.as_ref().map_or_else(ToString::to_string, |response| response.status().to_string());
        log::debug!("{} {}: {outcome} in {} ms", self.method, shown(&self.url), began.elapsed().as_millis());
        response
    }

    /// A bare connection to the request's host and port, in place of the request.
    pub fn tunnel(&self, timeout: Duration) -> Result<Tunnel, ureq::Error> {
        let (host, port) = (self.url.host_str().unwrap_or_default(), self.url.port_or_known_default());
        let uri = uri(&format!("http://{host}:{}", port.unwrap_or_default()))?;
        Tunnel::open(&uri, &self.destination.config(), &self.destination.dialer, timeout)
    }

    fn send_with(&self, agent: Agent, began: Instant) -> Result<Response<Body>, ureq::Error> {
        let interrupted = agent.clone();
        let watch = Some(self.cancel.watch(move || interrupted.shutdown()));
        let (destination, cancel) = (self.destination.clone(), self.cancel.clone());
        let mut lease = AgentLoan { destination, agent, cancel, watch, is_reusable: false };

        let mut request = Request::new(());
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = uri(&self.url[..Position::AfterQuery])?;
        *request.headers_mut() = self.headers.clone();
        let HttpTimeouts { total, connect, stall } = self.timeouts;
        let request = (lease.agent.configure_request(request))
            .timeout_global(total.map(|total| total.saturating_sub(began.elapsed())))
            .timeout_resolve(connect)
            .timeout_connect(connect)
            .timeout_recv_response(stall)
            .timeout_per_read(stall)
            .build();
        let has_body = !self.body.is_empty() || matches!(self.method, Method::POST | Method::PUT | Method::PATCH);
        let mut response =
            if has_body { lease.agent.run(request.map(|()| &self.body[..])) } else { lease.agent.run(request) }?;
        let connection = response.headers().get(header::CONNECTION);
        lease.is_reusable = connection.is_none_or(|value| !value.as_bytes().eq_ignore_ascii_case(b"close"));
        response.extensions_mut().insert(Arc::new(lease));
        Ok(response)
    }
}

impl Destination {
    fn take_idle(&self) -> Option<Agent> {
        let mut idle = locked(&IDLE);
        idle.retain(|(since, ..)| since.elapsed() < MAX_IDLE_TIME);
        let at = idle.iter().rposition(|(_, destination, _)| destination.serves(self))?;
        Some(idle.remove(at).2)
    }

    /// Whether a connection that was made for this one is good for `wanted`.
    fn serves(&self, wanted: &Self) -> bool {
        let (ours, theirs) = (&self.dialer, &wanted.dialer);
        let is_permitted = ours.addresses.is_empty() == theirs.addresses.is_empty()
            && ours.addresses.iter().all(|address| theirs.addresses.contains(address));
        let has_same_trust = ours.tls.as_ref().map(Arc::as_ptr) == theirs.tls.as_ref().map(Arc::as_ptr);
        self.origin == wanted.origin && self.proxy == wanted.proxy && is_permitted && has_same_trust
    }

    fn new_agent(&self) -> Agent {
        Agent::with_parts(self.config(), self.dialer.clone(), self.dialer.clone())
    }

    fn config(&self) -> Config {
        Agent::config_builder()
            .user_agent(USER_AGENT)
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(self.proxy.clone())
            .max_idle_age(MAX_IDLE_TIME)
            .max_response_header_size(MAX_HEAD_BYTES)
            .input_buffer_size(MAX_HEAD_BYTES + 1024)
            .output_buffer_size(OUTPUT_BYTES)
            .build()
    }
}

impl Drop for AgentLoan {
    fn drop(&mut self) {
        drop(self.watch.take());
        if self.is_reusable && self.cancel.check().is_ok() {
            let mut idle = locked(&IDLE);
            idle.push((Instant::now(), self.destination.clone(), self.agent.clone()));
            if idle.len() > MAX_IDLE {
                idle.remove(0);
            }
        }
    }
}

/// Whether the other side hung up before it answered.
pub fn was_cut(cause: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(cause, ureq::Error::Io(cause) if matches!(cause.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof))
}

fn uri(text: &str) -> Result<Uri, ureq::Error> {
    Uri::try_from(text).map_err(|cause| ureq::Error::BadUri(cause.to_string()))
}
