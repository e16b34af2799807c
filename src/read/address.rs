//! Which addresses may be read. They come from a model, which a page can mislead, so only public ones pass.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use url::{Host, Url};

use super::document::WHOLE_PAGE;
use super::pdf;
use crate::error::{Code, Error, Remedy, Result};
use crate::sys::http;
use crate::sys::logins::masked;

const MAX_URL_BYTES: usize = 8192;
const LOCAL_SUFFIXES: [&str; 9] =
    ["localhost", "localdomain", "local", "internal", "intranet", "lan", "home", "corp", "home.arpa"];

/// Loopback, multicast, and the ranges that IANA reserves.
const SPECIAL_V4: [([u8; 4], u32); 7] = [
    ([0, 0, 0, 0], 8),
    ([127, 0, 0, 0], 8),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];
/// Where a user's own network, or a cloud's services, may lie. No resolver gives these to block a name.
const PRIVATE_V4: [([u8; 4], u32); 7] = [
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([168, 63, 129, 16], 32),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 168, 0, 0], 16),
];
/// Clash and similar proxies answer every name from this range, so it is refused only when it is written out.
const FAKE_DNS: ([u8; 4], u32) = ([198, 18, 0, 0], 15);

/// An address as a person or a model writes it. One without a scheme is taken as https.
pub fn parse(given: &str) -> Result<Url> {
    let given = given.trim().trim_start_matches(['<', '"', '\'']).trim_end_matches(['>', '"', '\'']);
    let has_scheme = given.split_once(':').is_some_and(|(scheme, rest)| {
        let is_word = scheme.starts_with(char::is_alphabetic) && !scheme.contains(['.', '/']);
        is_word && !rest.starts_with(|first: char| first.is_ascii_digit())
    });
    let is_path = given.starts_with(['/', '\\', '.', '~']) && !given.starts_with("//");
    let url = if has_scheme { Url::parse(given) } else { Url::parse(&format!("https://{given}")) };
    url.ok().filter(|_| !is_path).ok_or_else(|| invalid(given)).and_then(for_request)
}

/// An address as a program writes it, where a last quote is part of it.
pub fn exactly(given: &str) -> Result<Url> {
    Url::parse(given).map_err(|_| invalid(given)).and_then(for_request)
}

/// Whether a fragment names a page of an app, as `#/guide` does, and not a place in one.
pub fn is_route(fragment: &str) -> bool {
    fragment.starts_with(['/', '!'])
}

/// Whether the fragment says what to convert, and names no place in the page.
pub fn is_for_converter(fragment: &str) -> bool {
    fragment == WHOLE_PAGE || pdf::first_page(fragment).is_some()
}

/// Without the credentials, which are never sent. A fragment stays only if it changes what is read.
pub fn for_request(mut url: Url) -> Result<Url> {
    if !matches!(url.scheme(), "http" | "https") {
        let message = format!("only http and https addresses are read, not {:.20}:", url.scheme());
        return Err(Error::new(Code::AddressRefused, message, "give the address of a web page"));
    }
    if !url.fragment().is_some_and(|fragment| is_route(fragment) || is_for_converter(fragment)) {
        url.set_fragment(None);
    }
    let is_bare = url.set_username("").and(url.set_password(None)).is_ok();
    if is_bare && url.as_str().len() <= MAX_URL_BYTES { Ok(url) } else { Err(invalid(url.as_str())) }
}

fn invalid(given: &str) -> Error {
    let message = format!("\"{:.80}\" is not a web address", masked(given).escape_debug().to_string());
    Error::new(Code::InvalidQuery, message, "give a whole address, such as https://example.org/page")
}

/// The private hosts that the user has allowed, each on every port or on one.
#[derive(Clone, Debug, Default)]
pub struct Policy(Vec<(String, Option<u16>)>);

impl Policy {
    pub fn allowing(hosts: &[String]) -> Self {
        let mut hosts: Vec<_> = hosts.iter().filter_map(|host| crate::config::host_and_port(host)).collect();
        // The same hosts in another order must make the same key in the cache.
        hosts.sort();
        hosts.dedup();
        Self(hosts)
    }

    pub fn allows(&self, url: &Url) -> bool {
        let name = url.host_str().unwrap_or_default().trim_end_matches('.');
        self.0
            .iter()
            .any(|(host, port)| host == name && port.is_none_or(|port| url.port_or_known_default() == Some(port)))
    }

    /// Judges what is written.
    pub fn check(&self, url: &Url) -> Result<()> {
        if looks_public(url) || self.allows(url) {
            Ok(())
        } else {
            Err(refused(url, "is a private or special address, which is not read"))
        }
    }

    /// A host that the user had to allow is their own, whatever its name looks like.
    pub fn is_private(&self, url: &Url) -> bool {
        !looks_public(url) || self.allows(url)
    }
}

/// What this machine's look-up says about a name.
#[derive(Clone, Debug, PartialEq)]
pub enum NameVerdict {
    /// At these addresses.
    Public(Vec<SocketAddr>),
    /// Another resolver will decide where it leads, so only a certificate can show that this is the public site.
    /// Without a proxy, it is reached at these stand-in addresses.
    Unknown(Vec<SocketAddr>),
    Private,
}

impl NameVerdict {
    /// A direct connection goes only to the addresses that pass. A proxy may choose any of the name's addresses.
    pub fn of(addresses: &[SocketAddr], has_proxy: bool) -> Self {
        let those = |kind| addresses.iter().copied().filter(|it| AddressKind::of(it.ip()) == kind).collect::<Vec<_>>();
        let [public, stand_ins, private] = [AddressKind::Public, AddressKind::StandIn, AddressKind::Private].map(those);
        match () {
            _ if !public.is_empty() && (!has_proxy || public.len() == addresses.len()) => Self::Public(public),
            // Clash adds a private IPv6 address to its stand-in.
            _ if !public.is_empty() || !stand_ins.is_empty() => Self::Unknown(stand_ins),
            // No answer, or one such as 0.0.0.0, with which some resolvers block a public name.
            _ if has_proxy && private.is_empty() => Self::Unknown(Vec::new()),
            _ => Self::Private,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum AddressKind {
    Public,
    StandIn,
    Private,
    Special,
}

impl AddressKind {
    fn of(address: IpAddr) -> Self {
        match address {
            IpAddr::V4(address) if is_within(address, FAKE_DNS) => Self::StandIn,
            IpAddr::V4(address) if PRIVATE_V4.into_iter().any(|range| is_within(address, range)) => Self::Private,
            IpAddr::V4(address) if SPECIAL_V4.into_iter().any(|range| is_within(address, range)) => Self::Special,
            IpAddr::V4(_) => Self::Public,
            IpAddr::V6(address) => match (embedded_v4(address), address.segments()) {
                (Some(inner), _) => Self::of(inner.into()),
                // Protocol assignments such as Teredo, and the two ranges for documentation.
                (_, [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..]) => Self::Special,
                (_, [0x2000..0x4000, ..]) => Self::Public,
                (_, [0xfc00..0xff00, ..]) => Self::Private,
                _ => Self::Special,
            },
        }
    }
}

/// `why` follows the host's name.
pub fn refused(url: &Url, why: &str) -> Error {
    let host = url.host_str().unwrap_or_default();
    let hint =
        format!("if you trust it, add --allow-host {host}, or run `searxng-bootstrap config set allowHosts {host}`");
    let error = Error::new(Code::AddressRefused, format!("{host} {why}"), hint);
    error.with_remedy(Remedy::ChangeOption).with_option("allowHosts").with_given(host, None)
}

/// `Url` has already turned every spelling of a number into an IP address.
fn looks_public(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => !is_local_name(name),
        Some(Host::Ipv4(address)) => AddressKind::of(address.into()) == AddressKind::Public,
        Some(Host::Ipv6(address)) => AddressKind::of(address.into()) == AddressKind::Public,
        None => false,
    }
}

fn is_local_name(name: &str) -> bool {
    !name.trim_end_matches('.').contains('.') || LOCAL_SUFFIXES.iter().any(|suffix| http::is_in_domain(name, suffix))
}

/// The IPv4 address that a mapped, NAT64 or 6to4 address stands for.
fn embedded_v4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Some(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        }
        _ => None,
    }
}

fn is_within(address: Ipv4Addr, (network, prefix): ([u8; 4], u32)) -> bool {
    (address.to_bits() ^ u32::from_be_bytes(network)).leading_zeros() >= prefix
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(given: &str, allowed: &[&str]) -> Result<(), Code> {
        let policy = Policy::allowing(&allowed.iter().map(|host| host.to_string()).collect::<Vec<_>>());
        parse(given).and_then(|url| policy.check(&url)).map_err(|error| error.code)
    }

    #[test]
    fn special_addresses_are_refused_in_every_spelling() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 127.0.0.1. ①②⑦.0.0.1 %31%32%37.0.0.1 0 0.0.0.0 \
            10.1.2.3 172.31.255.255 192.168.0.1 169.254.169.254 100.100.100.200 168.63.129.16 198.18.0.1 198.19.255.1 \
            192.0.0.192 224.0.0.1 255.255.255.255 [::1] [::] [::ffff:127.0.0.1] [::ffff:a00:1] [::127.0.0.1] \
            [::ffff:198.18.0.1] [64:ff9b::a9fe:a9fe] [64:ff9b:1::1] [2002:c0a8:1::] [2001::1] [2001:db8::1] [fe80::1] \
            [fd00:ec2::254] [fec0::1] [ff02::1] localhost LOCALHOST. a.localhost printer.local router \
            metadata.google.internal nas.home.arpa example.org@127.0.0.1 127.0.0.1#@example.org 127.0.0.1\\@example.org";
        for host in hosts.split(' ') {
            assert_eq!(verdict(&format!("http://{host}/"), &[]), Err(Code::AddressRefused), "{host}");
        }
        for given in ["file:///etc/hosts", "ftp://example.org/", "data:text/html,x", "javascript:x", "localhost:80"] {
            assert_eq!(verdict(given, &[]), Err(Code::AddressRefused), "{given}");
        }
    }

    #[test]
    fn public_addresses_pass() {
        let hosts = "example.org 例子.中国 notlocal.example my.plan 1.1.1.1 172.32.0.1 100.128.0.1 198.20.0.1 \
            [2606:4700::1111] [64:ff9b::101:101] [2001:4860::1]";
        for host in hosts.split(' ') {
            assert_eq!(verdict(&format!("https://{host}/"), &[]), Ok(()), "{host}");
        }
    }

    #[test]
    fn an_address_is_read_as_it_is_written() {
        for given in
            ["example.org/a", " <https://example.org/a> ", "https://me:secret@example.org/a#part", "//example.org/a"]
        {
            assert_eq!(parse(given).unwrap().as_str(), "https://example.org/a");
        }
        for given in ["", "two words", "/etc/hosts", "http://"] {
            assert_eq!(verdict(given, &[]), Err(Code::InvalidQuery), "{given}");
        }
    }

    #[test]
    fn allowing_a_host_allows_no_other() {
        let allowed = ["Wiki.LAN", "10.0.0.5:8080", "::1"];
        for given in ["http://wiki.lan:81/", "http://wiki.lan./", "http://10.0.0.5:8080/", "http://[::1]/"] {
            assert_eq!(verdict(given, &allowed), Ok(()), "{given}");
        }
        for given in ["http://a.wiki.lan/", "http://10.0.0.5/", "http://127.0.0.1/", "http://localhost/"] {
            assert_eq!(verdict(given, &allowed), Err(Code::AddressRefused), "{given}");
        }
    }

    #[test]
    fn a_name_is_judged_by_its_addresses() {
        let at = |list: &str| list.split_whitespace().map(|ip| SocketAddr::new(ip.parse().unwrap(), 443)).collect();
        let (public, unknown) = (|list| NameVerdict::Public(at(list)), |list| NameVerdict::Unknown(at(list)));
        for (answer, direct, behind_proxy) in [
            ("1.1.1.1 2606:4700::1", public("1.1.1.1 2606:4700::1"), public("1.1.1.1 2606:4700::1")),
            ("10.0.0.1 1.1.1.1", public("1.1.1.1"), unknown("")),
            ("fdfe:dcba:9876::7 198.18.0.7", unknown("198.18.0.7"), unknown("198.18.0.7")),
            ("::ffff:10.0.0.1 fc00::1", NameVerdict::Private, NameVerdict::Private),
            ("169.254.0.9 ::", NameVerdict::Private, NameVerdict::Private),
            ("0.0.0.0 ::", NameVerdict::Private, unknown("")),
            ("127.0.0.1 2001::1", NameVerdict::Private, unknown("")),
            ("", NameVerdict::Private, unknown("")),
        ] {
            let addresses: Vec<_> = at(answer);
            assert_eq!([false, true].map(|has_proxy| NameVerdict::of(&addresses, has_proxy)), [direct, behind_proxy]);
        }
    }
}
