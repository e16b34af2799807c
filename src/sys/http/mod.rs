//! The HTTP client: the user's proxy and trust store, and no redirect or retry of its own.

pub mod authorities;
mod forward;
pub mod proxy;
mod tunnel;

use std::path::Path;
use std::time::Instant;

use ureq::config::ConfigBuilder;
use ureq::http::{Request, Response};
use ureq::middleware::MiddlewareNext;
use ureq::typestate::AgentScope;
use ureq::unversioned::resolver::{DefaultResolver, Resolver};
use ureq::{Body, SendBody};
use url::{Host, Url};

pub use self::proxy::*;
pub use self::tunnel::Tunnel;
use crate::error::Result;
use crate::sys::environment::Environment;

pub const USER_AGENT: &str = concat!("searxng-bootstrap/", env!("CARGO_PKG_VERSION"));

/// The settings of an agent that is to reach `url`. Every status is an answer, not an error.
pub fn settings_for(url: &Url, env: &Environment) -> Result<ConfigBuilder<AgentScope>> {
    settings_through(url, NamedProxy::for_url(url, env).as_ref(), None, env)
}

/// As `settings_for`, whatever proxy the environment names, and trusting the authorities in `ca_file` too.
pub fn settings_through(
    url: &Url,
    proxy: Option<&NamedProxy>,
    ca_file: Option<&Path>,
    env: &Environment,
) -> Result<ConfigBuilder<AgentScope>> {
    let proxy = proxy.map(NamedProxy::usable).transpose()?;
    let needs_tls = url.scheme() == "https" || proxy.is_some();
    let settings = ureq::Agent::config_builder()
        .middleware(log_request)
        .user_agent(USER_AGENT)
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy);
    Ok(if needs_tls { settings.tls_config(authorities::for_requests(env, ca_file)?) } else { settings })
}

/// The agent for such settings. Only one that is made here sends plain HTTP to a proxy as curl does.
pub fn agent(settings: ConfigBuilder<AgentScope>) -> ureq::Agent {
    agent_with(settings, DefaultResolver::default())
}

pub fn agent_with(settings: ConfigBuilder<AgentScope>, resolver: impl Resolver) -> ureq::Agent {
    ureq::Agent::with_parts(settings.build(), forward::Forwarding::default(), resolver)
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    }
}

/// The address without its credentials and query, for messages.
pub fn shown(url: &Url) -> String {
    let mut url = url.clone();
    let _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    url.into()
}

fn log_request(request: Request<SendBody>, next: MiddlewareNext) -> Result<Response<Body>, ureq::Error> {
    let method = request.method().clone();
    let address = Url::parse(&request.uri().to_string()).map(|url| shown(&url));
    let began = Instant::now();
    let response = next.handle(request);
    let outcome = response.as_ref().map_or_else(ToString::to_string, |response| response.status().to_string());
    log::debug!("{method} {}: {outcome} in {} ms", address.unwrap_or_default(), began.elapsed().as_millis());
    response
}
