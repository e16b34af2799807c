//! Shows and changes the proxy of a profile.

use std::path::PathBuf;

use serde::Serialize;

use crate::error::Result;
use crate::event::WarningCode;
use crate::home::Context;
use crate::home::lock::{ChangeLock, Purpose};
use crate::instance::{EditOutcome, Instance, InstanceKind, SettingsEdit, proxy_cure};
use crate::server::{service, supervisor};
use crate::settings::proxy::{self, ALL, Proxy, ProxyInForce, Route};
use crate::settings::{self, journal};
use crate::sys::disk;
use crate::sys::http::probe::ProxyFault;
use crate::sys::http::{AmbientProxy, NamedProxy};
use crate::sys::logins::masked;
use crate::yaml::Document;

/// The word for no proxy at all.
const DIRECT: &str = "direct";

/// Every address in it is masked.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProxyReport {
    /// The settings' proxy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Further addresses to take turns with, and those for certain schemes or hosts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<OtherRoute>,
    /// Only when the settings have no proxy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shell: Option<ShellProxy>,
    pub in_force: ProxyInForce,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<PathBuf>,
    #[serde(flatten)]
    pub outcome: Option<EditOutcome>,
}

#[derive(Serialize)]
pub struct OtherRoute {
    pub pattern: String,
    pub url: String,
}

/// The proxy that this process has from its environment or the system.
#[derive(Serialize)]
pub struct ShellProxy {
    variable: &'static str,
    url: String,
}

pub fn show(instance: Instance) -> Result<ProxyReport> {
    let routes = routes_of(instance)?;
    let shell = AmbientProxy::read(&instance.context.env).filter(|_| routes.is_empty()).map(|own| {
        let (variable, address) = own.general();
        ShellProxy { variable, url: masked(address) }
    });
    let mut others: Vec<_> =
        routes.into_iter().map(|route| OtherRoute { url: masked(&route.address), pattern: route.pattern }).collect();
    let url = others.iter().position(|other| other.pattern == ALL).map(|index| others.remove(index).url);
    let in_force = ProxyInForce::of(instance.context, instance.config);
    Ok(ProxyReport { url, others, shell, in_force, settings: instance.settings_file().ok(), outcome: None })
}

pub fn set(instance: Instance, given: &str) -> Result<ProxyReport> {
    if given.trim().eq_ignore_ascii_case(DIRECT) {
        return remove(instance, true);
    }
    let context = instance.context;
    let mut proxy = Proxy::parse(given)?;
    instance.settings_file()?;
    let try_out = |proxy: &Proxy| instance.try_proxy(&NamedProxy::chosen(proxy.as_str()));
    let mut fault = try_out(&proxy);
    if fault == Some(ProxyFault::SpeaksSocks) && !given.contains("://") {
        proxy = Proxy::parse(&format!("socks5h://{}", given.trim()))?;
        context.events.notice(format!("That port speaks SOCKS, so it is saved as {}", masked(proxy.as_str())));
        fault = try_out(&proxy);
    }
    write_first_settings(instance)?;
    let ((), outcome) = SettingsEdit::run(instance, |change| {
        change.adds_secret = proxy.has_secret();
        change.put(&[], |document| proxy::write(document, proxy.as_str()))
    })?;
    proxy::set_direct(&context.layout, false)?;
    if let Some(fault) = fault {
        let cure = proxy_cure(&NamedProxy::chosen(proxy.as_str()), fault);
        let message = format!("{} {}, so searches fail; {cure}", masked(proxy.as_str()), fault.describe());
        context.events.warn(WarningCode::ProxyUnreachable, message);
    }
    report(instance, outcome)
}

/// The first install may need the proxy for its downloads. One that takes over the shell script's settings writes none.
fn write_first_settings(Instance { context, config, kind }: Instance) -> Result<()> {
    let layout = &context.layout;
    let _held = ChangeLock::take(context, Purpose::Edit)?;
    let is_new = kind == InstanceKind::Managed && config.settings.is_none() && !layout.receipt().exists();
    if !is_new || layout.settings().symlink_metadata().is_ok() || service::script_install(context)?.is_some() {
        return Ok(());
    }
    settings::Locale::of_system().store(layout)?;
    disk::replace(&layout.settings(), settings::first_run(&context.env)?.as_bytes())
}

/// Goes back to the proxy of the environment or the system.
pub fn unset(instance: Instance) -> Result<ProxyReport> {
    remove(instance, false)
}

/// What is to follow the settings' proxy is settled first, so that the server restarts once and bypasses nothing.
fn remove(instance: Instance, direct: bool) -> Result<ProxyReport> {
    let Instance { context, kind, .. } = instance;
    let has_route = routes_of(instance)?.iter().any(Route::is_general);
    let server = || supervisor::report(context).map(|report| report.and_then(|report| report.server_pid));
    let server_before = server()?;
    let held = ChangeLock::take(context, Purpose::Edit)?;
    let is_changed = proxy::set_direct(&context.layout, direct)?;
    if kind == InstanceKind::Managed {
        proxy::pick_up_anew(context)?;
    }
    let needs_edit = has_route || settings::interrupted_edit(&context.layout);
    drop(held);
    let outcome = if needs_edit {
        remove_from_settings(instance)?
    } else {
        supervisor::refresh(context)?;
        EditOutcome { changed: is_changed, restarted: server()? != server_before, backup: None }
    };
    report(instance, outcome)
}

fn remove_from_settings(instance: Instance) -> Result<EditOutcome> {
    let ((), outcome) = SettingsEdit::run(instance, |change| {
        let earlier = before_set(instance.context, &change.document)?;
        change.put(&[], |document| match earlier {
            Some(earlier) => {
                *document = earlier;
                Ok(())
            }
            None => proxy::remove(document),
        })
    })?;
    Ok(outcome)
}

/// None for settings that are yet to be written, or that are another machine's.
fn routes_of(instance: Instance) -> Result<Vec<Route>> {
    let is_written = |file: &PathBuf| instance.config.settings.is_some() || file.symlink_metadata().is_ok();
    let Some(file) = instance.settings_file().ok().filter(is_written) else { return Ok(Vec::new()) };
    Ok(proxy::routes(&settings::read(&file)?))
}

/// The backup that differs from the file by one `set` alone. Only it can tell whether a parent key
/// such as an empty `outgoing:` was there before.
fn before_set(context: &Context, now: &Document) -> Result<Option<Document>> {
    let address = |document: &Document| proxy::routes(document).into_iter().find(|route| route.pattern == ALL);
    let Some(route) = address(now) else { return Ok(None) };
    let leads_here = |earlier: &Document| {
        let mut edited = earlier.clone();
        address(earlier).is_none() && proxy::write(&mut edited, &route.address).is_ok() && edited.text() == now.text()
    };
    Ok(journal::backups(&context.layout)?.iter().filter_map(|backup| settings::read(backup).ok()).find(leads_here))
}

fn report(instance: Instance, outcome: EditOutcome) -> Result<ProxyReport> {
    let shown = show(instance)?;
    for OtherRoute { pattern, url } in &shown.others {
        let is_general = Route { pattern: pattern.clone(), address: url.clone() }.is_general();
        let fix = if is_general {
            "`searxng-bootstrap proxy unset` removes that too"
        } else {
            "edit outgoing.proxies by hand"
        };
        let message = format!("requests that match {pattern} still go through {url}; {fix}");
        instance.context.events.warn(WarningCode::OtherProxyRoute, message);
    }
    Ok(ProxyReport { outcome: Some(outcome), ..shown })
}
