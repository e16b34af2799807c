//! Which proxy is in force, and where it came from.

use serde::Serialize;
use serde_json::Value;

use super::address::Proxy;
use super::picked_up::{ambient, is_direct, picked_up};
use super::routes::{ALL, routes_in};
use crate::config::Config;
use crate::error::Result;
use crate::home::{Context, Layout};
use crate::settings;
use crate::sys::http::{AmbientProxy, NamedProxy, ProxyRule, Route};
use crate::sys::logins::masked;

/// The proxy of the engines, as `status` shows it.
#[derive(Serialize)]
pub struct ProxyInForce {
    pub source: ProxySource,
    /// Masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<&'static str>,
    /// It was picked up from an earlier command, and this process does not have it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub remembered: bool,
    #[serde(skip)]
    pub proxy: Option<NamedProxy>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ProxySource {
    Settings,
    Environment,
    System,
    /// By `proxy set direct`.
    Direct,
    None,
}

/// The rule for the requests of this process. Settings that cannot be read are an error, since they may name a proxy.
pub fn rule(context: &Context, config: &Config) -> Result<ProxyRule> {
    let (routes, uses_tor) = chosen(context, config)?;
    let ambient = if routes.iter().any(Route::is_general) { None } else { ambient(context) };
    Ok(ProxyRule::new(routes, uses_tor, ambient))
}

/// Differs whenever the engines are reached by another way.
pub fn identity(layout: &Layout, settings: &Value) -> String {
    let routes = routes_in(settings);
    let picked_up = picked_up(layout).filter(|_| !routes.iter().any(Route::is_general));
    let routes = routes.iter().map(|route| format!(" {} {}", route.pattern, route.address));
    routes.chain(picked_up.map(|proxy| format!(" {}", proxy.general().1))).collect()
}

/// The routes of the settings, and whether they are Tor's. SEARXNG_PROXY counts for settings that are yet to be written.
fn chosen(context: &Context, config: &Config) -> Result<(Vec<Route>, bool)> {
    let file = config.settings_file(&context.layout);
    if file.symlink_metadata().is_ok() && (config.is_managed() || config.settings.is_some()) {
        let document = settings::read(&file)?;
        return Ok((routes_in(document.value()), document.value()["outgoing"]["using_tor_proxy"] == true));
    }
    let planned = context.env.get("SEARXNG_PROXY").filter(|_| config.is_managed()).map(Proxy::parse);
    let route = |proxy: Proxy| Route { pattern: ALL.into(), address: proxy.as_str().into() };
    Ok((planned.and_then(Result::ok).map(route).into_iter().collect(), false))
}

impl ProxyInForce {
    /// Nothing is contacted.
    pub fn of(context: &Context, config: &Config) -> Self {
        let (routes, uses_tor) = chosen(context, config).unwrap_or_default();
        let is_direct = is_direct(&context.layout).unwrap_or_default();
        let own = AmbientProxy::read(&context.env).filter(|_| !is_direct);
        let kept = picked_up(&context.layout).filter(|kept| !kept.is_the_systems());
        let own_address = own.as_ref().map(|own| own.general().1.to_owned());
        let ambient = if config.is_managed() { kept.or(own) } else { own.or(kept) };
        let proxy = ProxyRule::new(routes, uses_tor, ambient).general();
        let source = match &proxy {
            Some(proxy) if proxy.is_chosen() => ProxySource::Settings,
            Some(proxy) if proxy.is_variable() => ProxySource::Environment,
            Some(_) => ProxySource::System,
            None if is_direct => ProxySource::Direct,
            None => ProxySource::None,
        };
        let exported = proxy.as_ref().filter(|proxy| proxy.is_variable());
        Self {
            source,
            url: proxy.as_ref().map(|proxy| masked(&proxy.address)),
            variable: exported.map(|proxy| proxy.named_by),
            remembered: exported.is_some_and(|proxy| Some(&proxy.address) != own_address.as_ref()),
            proxy,
        }
    }

    pub fn describe(&self) -> String {
        let (Some(url), Some(proxy)) = (&self.url, &self.proxy) else {
            return if self.source == ProxySource::Direct { "none, by `proxy set direct`" } else { "none" }.into();
        };
        let origin = if proxy.is_chosen() { "the settings" } else { proxy.named_by };
        format!("{url}, from {origin}{}", if self.remembered { " of an earlier command" } else { "" })
    }
}
