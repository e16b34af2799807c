//! Decides how an address may be reached, so that no request of a model's ends in the user's own network.
//!
//! A name is looked up here even behind a proxy. Where the answer settles nothing, the site's certificate must vouch
//! for the name, so the request goes over HTTPS.

use std::collections::HashMap;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use url::Url;

use super::failure::Attempt;
use crate::error::{Error, Result};
use crate::read::address::{self, NameVerdict, Policy};
use crate::sys::http::{self, NamedProxy, ProxyRule};
use crate::sys::sync::{Cancel, locked};

/// Many networks that need a proxy answer no look-up of a public name at all.
const LOOK_UP_BEHIND_PROXY: Duration = Duration::from_secs(1);

pub struct Guard {
    pub policy: Policy,
    proxies: ProxyRule,
    timeout: Duration,
    /// By host and port. One read asks about each only once.
    answers: Mutex<HashMap<(String, u16), Vec<SocketAddr>>>,
}

/// How a request that has passed must be made.
pub struct Passage {
    pub proxy: Option<NamedProxy>,
    /// The only ones to connect to, if there are any.
    pub addresses: Vec<SocketAddr>,
    pub needs_certificate: bool,
}

impl Guard {
    pub fn new(policy: Policy, proxies: ProxyRule, timeout: Duration) -> Self {
        Self { policy, proxies, timeout, answers: Mutex::default() }
    }

    pub fn admit(&self, url: &Url, cancel: &Cancel) -> Result<Passage> {
        self.policy.check(url)?;
        let proxy = self.proxies.for_url(url);
        let is_allowed = self.policy.allows(url);
        // Tor reaches no private address, and a look-up would show the name to this network.
        let is_onion = http::is_in_domain(url.host_str().unwrap_or_default(), "onion");
        let needs_no_look_up = proxy.as_ref().is_some_and(|proxy| is_allowed || proxy.is_tor() || is_onion);
        if needs_no_look_up || url.domain().is_none() {
            return Ok(Passage { proxy, addresses: Vec::new(), needs_certificate: false });
        }
        let addresses = self.look_up(url, proxy.is_some(), cancel)?;
        match if is_allowed { NameVerdict::Public(addresses) } else { NameVerdict::of(&addresses, proxy.is_some()) } {
            NameVerdict::Public(addresses) => Ok(Passage { proxy, addresses, needs_certificate: false }),
            NameVerdict::Unknown(addresses) => {
                Ok(Passage { proxy: proxy.map(given_names), addresses, needs_certificate: true })
            }
            NameVerdict::Private => {
                Err(address::refused(url, "leads to a private or special address, which is not read"))
            }
        }
    }

    fn look_up(&self, url: &Url, has_proxy: bool, cancel: &Cancel) -> Result<Vec<SocketAddr>> {
        let name = (url.host_str().unwrap_or_default().to_owned(), url.port_or_known_default().unwrap_or_default());
        if let Some(addresses) = locked(&self.answers).get(&name) {
            return Ok(addresses.clone());
        }
        let asked = name.clone();
        let deadline = Instant::now() + if has_proxy { LOOK_UP_BEHIND_PROXY } else { self.timeout };
        let answer = cancel.race(deadline, move || Ok(asked.to_socket_addrs().map(Vec::from_iter).unwrap_or_default()));
        let addresses = answer.transpose()?.unwrap_or_default();
        if addresses.is_empty() && !has_proxy {
            return Err(Attempt { url, proxy: None, timeout: self.timeout }.failure(ureq::Error::HostNotFound));
        }
        locked(&self.answers).insert(name, addresses.clone());
        Ok(addresses)
    }
}

impl Passage {
    /// The https address that must stand for `url`, if it needs one.
    pub fn upgrade(&mut self, url: &Url) -> Option<Url> {
        let mut secure = Some(url.clone()).filter(|url| self.needs_certificate && url.scheme() == "http")?;
        secure.set_scheme("https").ok()?;
        let port = secure.port_or_known_default()?;
        self.addresses.iter_mut().for_each(|address| address.set_port(port));
        Some(secure)
    }
}

/// `why` says what came of the attempt over HTTPS.
pub fn unvouched(url: &Url, why: &str) -> Error {
    let said = "may be a private address: this machine cannot tell where the name leads, and no certificate vouches";
    address::refused(url, &format!("{said} for it ({why})"))
}

/// With `socks5://` this machine finds the address, and it has found none that can be used.
fn given_names(proxy: NamedProxy) -> NamedProxy {
    let address = proxy.url().map_or(proxy.address.clone(), String::from);
    match address.split_once("://") {
        Some(("socks5", rest)) => NamedProxy { address: format!("socks5h://{rest}"), ..proxy },
        Some(("socks4", rest)) => NamedProxy { address: format!("socks4a://{rest}"), ..proxy },
        _ => proxy,
    }
}
