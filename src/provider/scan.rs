//! Finds the SearXNG that a dead loopback address was probably meant to name.

use std::time::{Duration, Instant};

use super::{Access, SearxngClient};
use crate::config::Endpoint;
use crate::sys::environment::Environment;
use crate::sys::{http, parallel};

/// Asks each port of the same host for `/config`, with no query and no credential.
pub fn neighbour_of(dead: &Endpoint, ports: &[u16], timeout: Duration, env: &Environment) -> Option<String> {
    let url = Some(dead.url("")).filter(http::is_loopback)?;
    let look = |port: &u16| {
        let endpoint =
            Endpoint::parse(&format!("http://{}:{port}", url.host_str()?)).ok().filter(|other| other != dead)?;
        let client = SearxngClient::new(endpoint, env).ok()?;
        client.catalogue(&Access::default(), Instant::now() + timeout).ok().map(|_| client.endpoint().name())
    };
    parallel::map(ports, ports.len(), look).into_iter().flatten().next()
}
