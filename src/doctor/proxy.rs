//! Whether the proxy in force takes connections and the login.

use crate::error::Remedy;
use crate::event::finding::Finding;
use crate::instance::{Instance, proxy_cure};
use crate::settings;
use crate::settings::proxy::{self, Proxy, ProxyInForce, Route};
use crate::sys::http::NamedProxy;
use crate::sys::logins::masked;
use crate::sys::parallel;

pub const CHECK: &str = "proxy";
const MAX_TRIED: usize = 8;

pub fn findings(instance: Instance) -> Vec<Finding> {
    let document = instance.settings_file().and_then(|file| settings::read(&file));
    // One finding for each address. Where it is also under a host's pattern, only an edit by hand removes it.
    let mut routes = document.as_ref().map(proxy::routes).unwrap_or_default();
    routes.sort_by_key(|route| (route.address.clone(), route.is_general()));
    routes.dedup_by(|one, other| one.address == other.address);
    let mut findings =
        parallel::map(&routes[..routes.len().min(MAX_TRIED)], MAX_TRIED, |route| chosen(instance, route));

    let in_force = ProxyInForce::of(instance.context, instance.config);
    let shown = in_force.describe();
    match in_force.proxy {
        Some(proxy) if proxy.is_chosen() => {}
        Some(proxy) => findings.push(match (proxy.url(), instance.try_proxy(&proxy)) {
            (Err(error), _) => Finding::of_error(CHECK, error),
            (_, Some(fault)) if fault.is_down() && in_force.remembered => {
                Finding::ok(CHECK, format!("{shown}, is down, so the next search lets it go"))
            }
            (_, Some(fault)) => faulty(format!("{shown}, {}", fault.describe()), proxy_cure(&proxy, fault)),
            (_, None) => Finding::ok(CHECK, format!("{shown}, takes connections")),
        }),
        None => findings.push(Finding::ok(CHECK, format!("{shown}: engines are reached directly"))),
    }
    findings
}

fn chosen(instance: Instance, route: &Route) -> Finding {
    let shown = masked(&route.address);
    let fix = |by_command: String| match route.is_general() {
        true => by_command,
        false => format!("correct or remove {} under outgoing.proxies in the settings", route.pattern),
    };
    let retype = "run `searxng-bootstrap proxy set URL` with the right address, or `searxng-bootstrap proxy unset`";
    let proxy = NamedProxy::chosen(&route.address);
    match Proxy::parse(&route.address) {
        Err(error) => faulty(format!("{shown}: {error}"), error.hint),
        Ok(_) if !route.address.contains("://") => faulty(format!("{shown} lacks http://"), fix(retype.into())),
        Ok(_) if route.address.starts_with("socks://") => {
            faulty(format!("{shown} must begin with socks5://"), fix(retype.into()))
        }
        Ok(_) => match instance.try_proxy(&proxy) {
            Some(fault) => faulty(format!("{shown} {}", fault.describe()), fix(proxy_cure(&proxy, fault))),
            None => Finding::ok(CHECK, format!("{shown} takes connections")),
        },
    }
}

fn faulty(message: String, fix: String) -> Finding {
    Finding::error(CHECK, message, fix).with_remedy(Remedy::SetProxy)
}
