//! The one rule for which proxy a request takes: the settings', else the environment's or the system's.

mod ambient;
mod exemptions;
pub mod probe;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::process::Command;
use std::sync::Arc;

use url::Url;

pub use self::ambient::AmbientProxy;
use self::exemptions::address_of;
use crate::error::{Code, Error, Result};
use crate::sys::environment::Environment;

/// What messages call a proxy of the settings.
pub const SETTING: &str = "an entry of outgoing.proxies";
/// The same, where the settings say `using_tor_proxy`.
const TOR_SETTING: &str = "the Tor entry of outgoing.proxies";
const SOCKS_PORT: u16 = 1080;
/// Of the Tor service and of Tor Browser.
const TOR_PORTS: [u16; 2] = [9050, 9150];

/// The default has no proxy.
#[derive(Clone, Default, PartialEq)]
pub struct ProxyRule {
    routes: Arc<[Route]>,
    /// The settings say `using_tor_proxy`.
    uses_tor: bool,
    ambient: Option<Arc<AmbientProxy>>,
}

/// One address of `outgoing.proxies`, as it is written.
#[derive(PartialEq)]
pub struct Route {
    pub pattern: String,
    pub address: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct NamedProxy {
    /// The variable, or the name of the setting.
    pub named_by: &'static str,
    pub address: String,
}

impl ProxyRule {
    pub fn new(routes: Vec<Route>, uses_tor: bool, ambient: Option<AmbientProxy>) -> Self {
        Self { routes: routes.into(), uses_tor, ambient: ambient.map(Arc::new) }
    }

    pub fn of_environment(env: &Environment) -> Self {
        Self::new(Vec::new(), false, AmbientProxy::read(env))
    }

    /// Nothing means a direct connection.
    pub fn for_url(&self, url: &Url) -> Option<NamedProxy> {
        let is_exempt = self.ambient.as_ref().is_some_and(|ambient| ambient.exemptions.cover(url));
        let proxy = self.choose(url.scheme(), url.host_str().unwrap_or_default())?;
        let is_direct =
            (is_exempt && !proxy.is_chosen()) || super::is_loopback(url) || address_of(url).is_some_and(is_own_address);
        (!is_direct).then_some(proxy)
    }

    /// The proxy for the web at large.
    pub fn general(&self) -> Option<NamedProxy> {
        self.choose("https", "").or_else(|| self.choose("http", ""))
    }

    /// Gives the rule to a program that reads curl's variables.
    pub fn apply_to(&self, command: &mut Command) {
        AmbientProxy::remove_from(command);
        for scheme in ["https", "http"] {
            let Some(proxy) = self.choose(scheme, "") else { continue };
            command.env(format!("{scheme}_proxy"), proxy.url().map_or(proxy.address, String::from));
        }
        let exempt = self.ambient.iter().flat_map(|ambient| ambient.exemptions.for_curl());
        let loopback = ["localhost", "127.0.0.1", "::1"].map(String::from);
        // With no proxy, `*` also keeps pip from taking the system's.
        let no_proxy = self.general().map_or("*".into(), |_| exempt.chain(loopback).collect::<Vec<_>>().join(","));
        command.env("no_proxy", no_proxy);
    }

    /// A user who hides some searches behind a proxy must not be seen reading the results, so with nothing else
    /// even a route that does not fit is better than none.
    fn choose(&self, scheme: &str, host: &str) -> Option<NamedProxy> {
        let closest = self.routes.iter().rev().max_by_key(|route| route.fit(scheme, host));
        let named_by = if self.uses_tor { TOR_SETTING } else { SETTING };
        let of_route = |route: &Route| NamedProxy { named_by, address: route.address.clone() };
        let ambient = || {
            let (named_by, address) = self.ambient.as_ref()?.for_scheme(scheme)?;
            Some(NamedProxy { named_by, address: address.into() })
        };
        let fitting = closest.filter(|route| route.fit(scheme, host).is_some());
        fitting.map(of_route).or_else(ambient).or_else(|| closest.map(of_route))
    }
}

impl Route {
    /// Whether it is for every host, so that `proxy set` and `unset` replace it.
    pub fn is_general(&self) -> bool {
        matches!(self.pattern.trim_end_matches([':', '/']), "all" | "http" | "https")
    }

    /// Patterns are `all://`, `https`, `https://` or `all://*.example.org`. A longer host counts first, then the scheme.
    fn fit(&self, scheme: &str, host: &str) -> Option<(usize, bool)> {
        let (own_scheme, hosts) = self.pattern.split_once("://").unwrap_or((self.pattern.trim_end_matches(':'), ""));
        let fits_host = hosts.is_empty() || hosts.strip_prefix('*').map_or(host == hosts, |end| host.ends_with(end));
        (fits_host && (own_scheme == "all" || own_scheme == scheme)).then_some((hosts.len(), own_scheme != "all"))
    }
}

impl NamedProxy {
    /// As if the settings named it.
    pub fn chosen(address: &str) -> Self {
        Self { named_by: SETTING, address: address.into() }
    }

    /// Whether the user chose it in the settings.
    pub fn is_chosen(&self) -> bool {
        [SETTING, TOR_SETTING].contains(&self.named_by)
    }

    pub fn is_variable(&self) -> bool {
        ambient::is_variable(self.named_by)
    }

    pub fn is_tor(&self) -> bool {
        parse_proxy(&self.address).is_some_and(|url| {
            let has_tors_port = super::is_loopback(&url) && url.port().is_some_and(|port| TOR_PORTS.contains(&port));
            url.scheme().starts_with("socks") && (has_tors_port || self.named_by == TOR_SETTING)
        })
    }

    /// With its scheme and port. Tor always gets names, so that this machine looks none up.
    pub fn url(&self) -> Result<Url> {
        let mut url = parse_proxy_with_port(&self.address).ok_or_else(|| self.unusable())?;
        if self.is_tor() {
            url.set_scheme("socks5h").map_err(|()| self.unusable())?;
        }
        Ok(url)
    }

    pub fn usable(&self) -> Result<ureq::Proxy> {
        ureq::Proxy::new(self.url()?.as_str()).map_err(|_| self.unusable())
    }

    fn unusable(&self) -> Error {
        let message = format!("{} is not a proxy address", self.named_by);
        Error::new(Code::InvalidConfig, message, "write it as http://host:port or socks5h://host:port, or unset it")
    }
}

/// Reads a proxy's address. With no scheme it is HTTP, and GNOME's `socks://` is SOCKS 5.
pub fn parse_proxy(address: &str) -> Option<Url> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("http", address));
    let scheme = if scheme.eq_ignore_ascii_case("socks") { "socks5" } else { scheme };
    let mut url = Url::parse(&format!("{scheme}://{rest}")).ok().filter(Url::has_host)?;
    // Under a scheme that `url` does not know, an IPv4 address is parsed as a name.
    if let Some(address) = url.domain().and_then(|name| name.parse().ok()) {
        url.set_ip_host(address).ok()?;
    }
    Some(url)
}

/// As `parse_proxy`, with SOCKS' usual port where none is given.
pub fn parse_proxy_with_port(address: &str) -> Option<Url> {
    let mut url = parse_proxy(address)?;
    if url.port_or_known_default().is_none() {
        url.set_port(Some(SOCKS_PORT)).ok()?;
    }
    Some(url)
}

/// Asks the system from where it would reach `address`. Nothing is sent.
fn is_own_address(address: IpAddr) -> bool {
    let any: IpAddr = if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let source = UdpSocket::bind((any, 0)).and_then(|socket| socket.connect((address, 9)).and(socket.local_addr()));
    source.is_ok_and(|source| source.ip() == address)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(routes: &[(&str, &str)]) -> ProxyRule {
        let route =
            |(pattern, address): &(&str, &str)| Route { pattern: pattern.to_string(), address: address.to_string() };
        ProxyRule::new(routes.iter().map(route).collect(), false, None)
    }

    #[test]
    fn the_closest_pattern_wins_and_only_loopback_goes_direct() {
        let chosen = |rule: &ProxyRule, url: &str| rule.for_url(&url.parse().unwrap()).map(|proxy| proxy.address);
        let three = rule(&[("all://", "all"), ("https:", "https"), ("all://*.example.org", "host")]);
        assert_eq!(chosen(&three, "http://a.test").unwrap(), "all");
        assert_eq!(chosen(&three, "https://a.test").unwrap(), "https");
        assert_eq!(chosen(&three, "https://www.example.org").unwrap(), "host");
        assert_eq!(chosen(&three, "http://127.0.0.1:8"), None);
        assert_eq!(chosen(&rule(&[("https://", "https")]), "http://a.test").unwrap(), "https");
        assert_eq!(chosen(&rule(&[]), "http://a.test"), None);
    }

    #[test]
    fn tor_is_known_by_its_port_and_gets_names() {
        let url =
            |address| rule(&[("all://", address)]).general().map(|it| (it.is_tor(), it.url().unwrap().to_string()));
        assert_eq!(url("socks5://127.0.0.1:9050"), Some((true, "socks5h://127.0.0.1:9050".into())));
        assert_eq!(url("socks5://127.0.0.1:1080"), Some((false, "socks5://127.0.0.1:1080".into())));
        assert_eq!(url("http://127.0.0.1:9050"), Some((false, "http://127.0.0.1:9050/".into())));
    }

    #[test]
    fn an_address_is_read_in_each_spelling() {
        for (written, meant) in [
            ("proxy.test:8080", "http://proxy.test:8080/"),
            ("HTTP://me:p@ss@proxy.test:8080/", "http://me:p%40ss@proxy.test:8080/"),
            ("socks://proxy.test:1/", "socks5://proxy.test:1/"),
            ("socks5h://proxy.test", "socks5h://proxy.test:1080"),
            ("[::1]:8080", "http://[::1]:8080/"),
        ] {
            assert_eq!(parse_proxy_with_port(written).unwrap().as_str(), meant);
        }
    }
}
