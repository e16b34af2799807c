//! Which web pages and desktop apps may call, and the headers that let a browser show them the reply.

use std::net::SocketAddr;

use hyper::HeaderMap;
use hyper::header::{self, HeaderName, HeaderValue, ORIGIN};
use url::Url;

const ALLOW_PRIVATE_NETWORK: HeaderName = HeaderName::from_static("access-control-allow-private-network");
const EXPOSED_HEADERS: &str = "mcp-session-id, www-authenticate, retry-after";
const PREFLIGHT_SECONDS: &str = "600";

pub enum CallerOrigin {
    /// No browser, or a page of this server's own address.
    Own,
    Allowed(HeaderValue),
    Foreign,
}

impl CallerOrigin {
    /// The Host header is no evidence, because a page that rebinds its own name to this machine sets both.
    pub fn of(headers: &HeaderMap, local: SocketAddr, is_allowed: impl Fn(&str) -> bool) -> Self {
        let own =
            [local.ip().to_canonical(), [127, 0, 0, 1].into()].map(|ip| SocketAddr::new(ip, local.port()).to_string());
        let own = own.into_iter().chain([format!("localhost:{}", local.port())]);
        let own: Vec<_> = own.filter_map(|host| Url::parse(&format!("http://{host}")).ok()).collect();
        let is_own = |origin: &str| Url::parse(origin).is_ok_and(|origin| own.contains(&origin));
        match headers.get_all(ORIGIN).iter().collect::<Vec<_>>()[..] {
            [] => Self::Own,
            [origin] if origin.to_str().is_ok_and(is_own) => Self::Own,
            [origin] if origin.to_str().is_ok_and(is_allowed) => Self::Allowed(origin.clone()),
            _ => Self::Foreign,
        }
    }

    pub fn add_to_reply(self, headers: &mut HeaderMap) {
        if let Self::Allowed(origin) = self {
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
            headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static(EXPOSED_HEADERS));
            headers.insert(header::VARY, ORIGIN.into());
        }
    }
}

/// The answer to a browser that asks, with no token, what it may send.
pub fn preflight(request: &HeaderMap) -> HeaderMap {
    let fixed = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE"),
        (header::ACCESS_CONTROL_MAX_AGE, PREFLIGHT_SECONDS),
        (ALLOW_PRIVATE_NETWORK, "true"),
    ];
    let asked = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    let allowed = asked.unwrap_or(HeaderValue::from_static("authorization, content-type"));
    let fixed = fixed.into_iter().map(|(name, value)| (name, HeaderValue::from_static(value)));
    fixed.chain([(header::ACCESS_CONTROL_ALLOW_HEADERS, allowed)]).collect()
}
