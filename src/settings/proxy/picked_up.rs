//! The proxy that a command found in its environment, kept for the server and for clients whose environment has none.

use std::sync::Mutex;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::address::Proxy;
use super::routes::routes;
use crate::config::Config;
use crate::error::{Code, Error, Remedy, Result};
use crate::home::{Context, Layout};
use crate::settings;
use crate::sys::http::{self, AmbientProxy, Route, probe};
use crate::sys::logins::masked;
use crate::sys::sync::locked;
use crate::sys::{digest, disk};

const FORMAT: u64 = 1;
/// A proxy that took a connection is trusted for so many times as long as that took.
const TRUST_FACTOR: u32 = 50;

/// Owner-only, as the address can hold a password.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProxyRecord {
    proxy: Option<AmbientProxy>,
    /// The digest of the address that was last let go.
    let_go: Option<String>,
}

/// The user's `proxy set direct`.
#[derive(Serialize, Deserialize)]
struct DirectRecord {
    direct: bool,
}

/// For a start by hand, or with no server running: the proxy of this process takes the place of any other.
pub fn pick_up(context: &Context, config: &Config) -> Result<()> {
    change(context, config, |own, record| {
        let has_variable = own.as_ref().is_some_and(|own| !own.is_the_systems());
        Ok(if has_variable { own } else { next(own, record.proxy.clone()) })
    })
}

/// Forgets any other proxy than that of this process, whatever the settings say at the moment.
pub fn pick_up_anew(context: &Context) -> Result<()> {
    let layout = &context.layout;
    ProxyRecord::read(layout)?;
    let is_direct = is_direct(layout)?;
    let Some(proxy) = AmbientProxy::read(&context.env).filter(|_| !is_direct) else {
        return disk::remove(&layout.proxy_record());
    };
    engine_routes(&proxy)?;
    disk::write_record(&layout.proxy_record(), FORMAT, &ProxyRecord { proxy: Some(proxy), let_go: None })
}

/// For a client of a running server.
pub fn follow_for_search(context: &Context, config: &Config) -> Result<()> {
    change(context, config, |own, record| match (&own, &record.proxy) {
        // To pick it up again would restart the server for each client in turn, and to go on would bypass it.
        (Some(own), None) if record.let_go == Some(digest_of(own)) && !is_up(own) => Err(is_down(own)),
        _ => Ok(next(own, record.proxy.clone())),
    })
}

/// For a supervisor's start. It lets nothing go: at a login, the proxy may start after it.
pub fn pick_up_as_server(context: &Context, config: &Config) -> Result<()> {
    change(context, config, |own, record| match (own, record.proxy.clone()) {
        (None, Some(kept)) if !kept.is_the_systems() => Ok(Some(kept)),
        (own, kept) => Ok(next(own, kept)),
    })
}

/// For a supervisor that has only clients of the plain address. Its variables are old, so they bring nothing back.
pub fn follow_as_server(context: &Context, config: &Config) -> Result<()> {
    change(context, config, |own, record| {
        let is_kept = |own: &AmbientProxy| record.proxy.as_ref().is_some_and(|kept| is_same(own, kept));
        Ok(next(own.filter(|own| own.is_the_systems() || is_kept(own)), record.proxy.clone()))
    })
}

/// A proxy stays while it is up or still set, so clients whose environments differ do not take turns.
fn next(own: Option<AmbientProxy>, kept: Option<AmbientProxy>) -> Option<AmbientProxy> {
    // Every process sees the system's setting, so that one is followed as it stands.
    let Some(kept) = kept.filter(|kept| !kept.is_the_systems()) else { return own };
    let is_still_set = own.as_ref().is_some_and(|own| is_same(own, &kept));
    if is_still_set || is_up(&kept) || own.as_ref().is_some_and(|own| !is_up(own)) { Some(kept) } else { own }
}

fn change(
    context: &Context,
    config: &Config,
    decide: impl FnOnce(Option<AmbientProxy>, &ProxyRecord) -> Result<Option<AmbientProxy>>,
) -> Result<()> {
    let layout = &context.layout;
    let (own, record) = (AmbientProxy::read(&context.env), ProxyRecord::read(layout)?);
    let has_own_route =
        || settings::read(&config.settings_file(layout)).is_ok_and(|file| routes(&file).iter().any(Route::is_general));
    if own == record.proxy || !layout.profile().is_dir() || is_direct(layout)? || has_own_route() {
        return Ok(());
    }
    let proxy = decide(own, &record)?;
    if proxy == record.proxy {
        return Ok(());
    }
    let message = match (&proxy, &record.proxy) {
        (Some(proxy), _) => {
            engine_routes(proxy)?;
            format!("Searches go through {}; `searxng-bootstrap proxy set direct` opts out", describe(proxy))
        }
        (None, Some(kept)) if !kept.is_the_systems() => {
            format!("Searches go direct: {} is down and no longer set", describe(kept))
        }
        (None, _) => "Searches go direct: the system's proxy is no longer set".into(),
    };
    let let_go = record.proxy.as_ref().filter(|_| proxy.is_none()).map(digest_of);
    disk::write_record(&layout.proxy_record(), FORMAT, &ProxyRecord { proxy, let_go })?;
    context.events.notice(message);
    Ok(())
}

/// The one that the server takes, unless its settings have their own.
pub fn picked_up(layout: &Layout) -> Option<AmbientProxy> {
    ProxyRecord::read(layout).ok()?.proxy.filter(|_| !is_direct(layout).unwrap_or_default())
}

/// The one for the requests of this process: its own, else the server's while that is up.
pub fn ambient(context: &Context) -> Option<AmbientProxy> {
    let kept = || picked_up(&context.layout).filter(|kept| !kept.is_the_systems() && is_up(kept));
    AmbientProxy::read(&context.env).or_else(kept).filter(|_| !is_direct(&context.layout).unwrap_or_default())
}

/// What proxy.py reads.
pub fn for_launcher(proxy: Option<AmbientProxy>) -> Value {
    let Some((Ok(routes), proxy)) = proxy.map(|proxy| (engine_routes(&proxy), proxy)) else { return Value::Null };
    let exempt = &proxy.exemptions;
    let no_proxy: Vec<_> = exempt.for_curl().collect();
    json!({"routes": routes, "patterns": exempt.patterns, "networks": exempt.networks, "noProxy": no_proxy})
}

pub fn is_direct(layout: &Layout) -> Result<bool> {
    Ok(disk::read_record(&layout.direct_record(), FORMAT)?.intact().is_some_and(|record: DirectRecord| record.direct))
}

/// Says whether that is a change.
pub fn set_direct(layout: &Layout, direct: bool) -> Result<bool> {
    let was_direct = is_direct(layout)?;
    match direct {
        true => disk::write_record(&layout.direct_record(), FORMAT, &DirectRecord { direct })?,
        false => disk::remove(&layout.direct_record())?,
    }
    Ok(was_direct != direct)
}

impl ProxyRecord {
    fn read(layout: &Layout) -> Result<Self> {
        Ok(disk::read_record(&layout.proxy_record(), FORMAT)?.intact().unwrap_or_default())
    }
}

/// As `outgoing.proxies`. A proxy for one scheme carries the other too, so that no query passes it.
fn engine_routes(proxy: &AmbientProxy) -> Result<Value> {
    let address = |scheme| {
        let (named_by, address) = proxy.for_scheme(scheme).unwrap_or(proxy.general());
        let complete = http::parse_proxy_with_port(address).map(String::from).unwrap_or_default();
        Proxy::parse(&complete).map(|proxy| proxy.as_str().to_owned()).map_err(|error| {
            let hint = format!("{}; or run `searxng-bootstrap proxy set direct`", error.hint);
            Error::new(Code::InvalidConfig, format!("{named_by}: {error}"), hint).with_remedy(Remedy::SetProxy)
        })
    };
    Ok(json!({"http://": address("http")?, "https://": address("https")?}))
}

fn is_up(proxy: &AmbientProxy) -> bool {
    static TRUSTED: Mutex<Option<(String, Instant)>> = Mutex::new(None);
    let (_, address) = proxy.general();
    let began = Instant::now();
    if locked(&TRUSTED).as_ref().is_some_and(|(trusted, until)| trusted == address && began < *until) {
        return true;
    }
    let url = http::parse_proxy_with_port(address);
    let is_up = url.is_some_and(|url| !probe::connect(&url).is_err_and(probe::ProxyFault::is_down));
    *locked(&TRUSTED) = is_up.then(|| (address.into(), began + began.elapsed() * TRUST_FACTOR));
    is_up
}

fn is_same(one: &AmbientProxy, other: &AmbientProxy) -> bool {
    http::parse_proxy_with_port(one.general().1) == http::parse_proxy_with_port(other.general().1)
}

fn digest_of(proxy: &AmbientProxy) -> String {
    digest::id_of(masked(proxy.general().1).as_bytes())
}

fn describe(proxy: &AmbientProxy) -> String {
    let (named_by, address) = proxy.general();
    format!("the proxy {}, from {named_by}", masked(address))
}

fn is_down(proxy: &AmbientProxy) -> Error {
    let hint = "start it, or unset that variable; `searxng-bootstrap proxy set direct` ignores it";
    Error::new(Code::EnginesFailed, format!("{}, takes no connection", describe(proxy)), hint)
        .with_remedy(Remedy::SetProxy)
}
