//! What to say when the managed server reaches none of its engines.

use super::Instance;
use crate::server::service::Unit;
use crate::settings::proxy::{ProxyInForce, ProxySource};
use crate::sys::http::probe::{self, ProxyFault};
use crate::sys::http::{AmbientProxy, NamedProxy, tls};
use crate::sys::logins::masked;

const LOCAL_NETWORK: &str = "From macOS 15, Local Network privacy keeps programs from the LAN";

impl Instance<'_> {
    /// The likely cause, with its fix. Nothing is contacted.
    pub fn network_advice(self) -> String {
        let in_force = ProxyInForce::of(self.context, self.config);
        match (&in_force.proxy, AmbientProxy::read(&self.context.env)) {
            (Some(proxy), _) => self.kept_from_the_lan(proxy).unwrap_or_else(|| {
                format!("{} may be down. Start it, {}", name_of(proxy), other_ways(proxy))
            }),
            (None, Some(ignored)) if in_force.source == ProxySource::Direct => {
                let (named_by, address) = ignored.general();
                format!(
                    "{named_by} names the proxy {}, which `proxy set direct` ruled out. \
                     If the engines need it, run `searxng-bootstrap proxy unset`",
                    masked(address)
                )
            }
            (None, _) => "SearXNG may be cut off from the internet. Check the connection; behind a proxy, run \
                `searxng-bootstrap proxy set URL`; behind a company CA, add it to the system's store, or name it in the option caFile or the settings' outgoing.verify"
                .into(),
        }
    }

    /// Tries SearXNG's proxy, and says what is wrong with it, with the fix.
    pub fn proxy_fault(self) -> Option<String> {
        let proxy = ProxyInForce::of(self.context, self.config).proxy?;
        let fault = self.try_proxy(&proxy)?;
        let doubt = if fault.is_down() { "may be down: it " } else { "" };
        Some(format!("{} {doubt}{}; {}", name_of(&proxy), fault.describe(), proxy_cure(&proxy, fault)))
    }

    pub fn try_proxy(self, proxy: &NamedProxy) -> Option<ProxyFault> {
        probe::fault(&proxy.url().ok()?, || tls::client_config(&self.context.env, self.config.ca_file.as_deref()).ok())
    }

    /// A launchd agent is refused in silence, while a terminal reaches the same proxy.
    fn kept_from_the_lan(self, proxy: &NamedProxy) -> Option<String> {
        let is_agent = Unit::installed(self.context).ok().flatten().is_some_and(|unit| unit.is_launchd());
        (is_agent && probe::is_on_the_lan(&proxy.url().ok()?)).then(|| {
            format!(
                "{} is on the local network. {LOCAL_NETWORK} when launchd starts them. Allow searxng-bootstrap under \
                 System Settings > Privacy & Security > Local Network; if it is not listed, run \
                 `searxng-bootstrap --service none` in a terminal, or use a proxy on 127.0.0.1",
                name_of(proxy)
            )
        })
    }
}

pub fn proxy_cure(proxy: &NamedProxy, fault: ProxyFault) -> String {
    let correct = |form: &str| match proxy.is_variable() {
        true => format!("set {} to {form}, and run `searxng-bootstrap restart`", proxy.named_by),
        false => format!("run `searxng-bootstrap proxy set {form}`"),
    };
    let url = proxy.url().ok();
    let place = url.as_ref().map(|url| {
        format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
    });
    let login = if proxy.address.contains('@') { "USER:PASSWORD@" } else { "" };
    let place = place.unwrap_or_default();
    match fault {
        ProxyFault::UnknownHost | ProxyFault::NoConnection => format!("start it, {}", other_ways(proxy)),
        ProxyFault::LocalNetworkDenied => format!(
            "{LOCAL_NETWORK}. Allow the app that runs this under System Settings > Privacy & Security > Local Network, \
             or use a proxy on 127.0.0.1"
        ),
        ProxyFault::Login { .. } => {
            correct(&format!("{}://USER:PASSWORD@{place}", url.as_ref().map_or("http", |url| url.scheme())))
        }
        ProxyFault::SpeaksSocks => correct(&format!("socks5h://{login}{place}")),
        ProxyFault::SpeaksHttp | ProxyFault::SpeaksNoTls => correct(&format!("http://{login}{place}")),
    }
}

fn name_of(proxy: &NamedProxy) -> String {
    let origin = if proxy.is_chosen() { String::new() } else { format!(" (from {})", proxy.named_by) };
    format!("SearXNG's proxy {}{origin}", masked(&proxy.address))
}

fn other_ways(proxy: &NamedProxy) -> String {
    let without = if proxy.is_chosen() { "unset" } else { "set direct" };
    format!("name another with `searxng-bootstrap proxy set URL`, or run `searxng-bootstrap proxy {without}`")
}
