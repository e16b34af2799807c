//! The hosts that are reached past the proxy: those of NO_PROXY, and the system's exceptions.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

/// The system's word for every name without a dot.
const PLAIN_NAMES: &str = "<local>";

/// Both notations in one form, which proxy.py reads too.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exemptions {
    /// Each is matched against `host` and `host:port`, and `*` in it stands for any text.
    pub patterns: Vec<String>,
    pub networks: Vec<String>,
}

impl Exemptions {
    /// An entry is `*`, a domain with its subdomains, an address or a network. A domain or an address can have a port.
    pub(super) fn add_no_proxy(&mut self, no_proxy: &str) {
        for entry in no_proxy.to_ascii_lowercase().split([',', ';', ' ', '\t', '"']) {
            let domain = entry.trim_start_matches(['*', '.']).trim_end_matches('.');
            if let Some(network) = network(entry) {
                self.networks.push(network.to_string());
            } else if entry == "*" {
                self.patterns.push(entry.into());
            } else if domain.contains(|sign: char| sign.is_alphabetic()) && !domain.starts_with('[') {
                self.patterns.extend([domain.into(), format!("*.{domain}")]);
            } else if !domain.is_empty() {
                self.patterns.push(domain.into());
            }
        }
    }

    /// The system's entries name no subdomains unless they have a `*`.
    pub(super) fn add_exception(&mut self, entry: &str) {
        let entry = entry.rsplit("://").next().unwrap_or(entry).to_ascii_lowercase();
        match network(&entry) {
            Some(network) => self.networks.push(network.to_string()),
            None => self.patterns.push(entry),
        }
    }

    pub(super) fn cover_everything(&self) -> bool {
        self.patterns.iter().any(|pattern| pattern == "*")
    }

    pub(super) fn cover(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        let names_it = |pattern: &String| match pattern.as_str() {
            PLAIN_NAMES => !host.contains(['.', ':']),
            _ => fits(host, pattern) || fits(&with_port, pattern),
        };
        let mut networks = self.networks.iter().filter_map(|network| network.parse::<IpNet>().ok());
        self.patterns.iter().any(names_it)
            || address_of(url).is_some_and(|address| networks.any(|network| network.contains(&address)))
    }

    /// The entries that NO_PROXY can express. A single address is written bare, since pip takes no IPv6 network.
    pub fn for_curl(&self) -> impl Iterator<Item = String> {
        let domains = self.patterns.iter().map(|pattern| pattern.strip_prefix('*').unwrap_or(pattern));
        let networks = self.networks.iter().map(|network| match network.parse::<IpNet>() {
            Ok(single) if single.prefix_len() == single.max_prefix_len() => single.addr().to_string(),
            _ => network.clone(),
        });
        domains.filter(|domain| !domain.contains(['*', '<'])).map(str::to_owned).chain(networks)
    }
}

pub(super) fn address_of(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

/// An address is a network of one. macOS leaves out trailing zeros, as in `169.254/16`.
fn network(entry: &str) -> Option<IpNet> {
    let Some((address, length)) = entry.split_once('/') else {
        return entry.trim_matches(['[', ']']).parse::<IpAddr>().ok().map(IpNet::from);
    };
    let address = address.trim_matches(['[', ']']);
    let missing = if address.contains(':') { 0 } else { 3usize.saturating_sub(address.matches('.').count()) };
    format!("{address}{}/{length}", ".0".repeat(missing)).parse().ok()
}

/// `*` stands for any text.
fn fits(host: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return host == pattern };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = host.strip_prefix(start).and_then(|host| host.strip_suffix(end));
    middle.split('*').fold(between, |left, piece| Some(left?.split_once(piece)?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_in_each_spelling() {
        for (url, no_proxy, is_direct) in [
            ("http://a.corp.test", "*", true),
            ("http://a.corp.test", "other.test,corp.test", true),
            ("http://a.corp.test", "other.test .CORP.test", true),
            ("http://a.corp.test.", "*.corp.test", true),
            ("http://corp.test", ".corp.test.", true),
            ("http://mycorp.test", "corp.test", false),
            ("http://corp.test", ", .,", false),
            ("http://corp.test:8080", "corp.test:8080", true),
            ("https://corp.test", "corp.test:443", true),
            ("http://corp.test", "corp.test:8080", false),
            ("http://192.0.2.7", "192.0.2.7", true),
            ("http://192.0.2.7:81", "192.0.2.7:81", true),
            ("http://192.0.2.7", "192.0.2.0/24", true),
            ("http://192.0.2.7", "192.0.2.8/29,2.7", false),
            ("http://[2001:db8::7]", "2001:DB8:0::7", true),
            ("http://[2001:db8::7]:81", "[2001:db8::7]:81", true),
            ("http://[2001:db8::7]", "2001:db8::/32", true),
        ] {
            let mut exemptions = Exemptions::default();
            exemptions.add_no_proxy(no_proxy);
            assert_eq!(exemptions.cover(&url.parse().unwrap()), is_direct, "{url} with {no_proxy}");
        }
    }

    #[test]
    fn the_systems_exceptions_stay_direct() {
        let mut exemptions = Exemptions::default();
        for entry in ["10.*", "*.Corp.test", "https://one.test", "a*b*c", "<local>", "169.254/16"] {
            exemptions.add_exception(entry);
        }
        let covers = |host: &str| exemptions.cover(&format!("http://{host}").parse().unwrap());
        for host in ["10.1.2.3", "mirror.corp.test", "one.test", "intranet", "a.b.c", "169.254.1.2"] {
            assert!(covers(host), "{host}");
        }
        for host in ["110.1.2.3", "corp.test", "x.corp.test.example", "someone.test", "a.c", "[2001:db8::1]"] {
            assert!(!covers(host), "{host}");
        }
        assert_eq!(exemptions.for_curl().collect::<Vec<_>>(), [".corp.test", "one.test", "169.254.0.0/16"]);
    }
}
