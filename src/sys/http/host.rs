//! What a host's name says.

use url::{Host, Url};

/// Whether the host is this domain or one under it. Case and a final dot do not count.
pub fn is_in_domain(host: &str, domain: &str) -> bool {
    let [host, domain] = [host, domain].map(|name| name.trim_end_matches('.').to_ascii_lowercase());
    !domain.is_empty() && host.strip_suffix(&domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => is_in_domain(name, "localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_holds_itself_and_its_subdomains() {
        for host in ["example.org", "WWW.Example.org.", "a.b.example.org"] {
            assert!(is_in_domain(host, "example.org") && is_in_domain(host, "EXAMPLE.org."), "{host}");
        }
        for host in ["myexample.org", "example.org.test", "org", ""] {
            assert!(!is_in_domain(host, "example.org") && !is_in_domain(host, ""), "{host}");
        }
    }
}
