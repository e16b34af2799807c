//! Reading and changing the options, with what that means for a running server.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::config::{self, BrowserChoice, Config, Credential, Endpoint, File, KEYS, Key, Layers, OptionOrigin, Values};
use crate::error::{Code, Error, Result};
use crate::event::finding::Level;
use crate::event::{Event, Warning, WarningCode};
use crate::home::lock::{ChangeLock, Purpose};
use crate::home::{Context, Layout};
use crate::instance::{Instance, InstanceKind};
use crate::provider::Query;
use crate::read;
use crate::runtime::receipt::Install;
use crate::search::{self, CallCredential};
use crate::server::launcher::Launcher;
use crate::server::supervisor::{self, Launch, Report};
use crate::sys::disk;

const FOR_SERVER: [&str; 4] = ["port", "bind", "settings", "idleSeconds"];
/// The bare command acts on these.
const FOR_SETUP: [&str; 7] = ["service", "dsh", "dshProfiles", "keepRoute", "source", "python", "manifest"];
/// With a change of these, the saved names may mean nothing to the SearXNG that is then in use.
const FOR_INSTANCE: [&str; 2] = ["mode", "baseURL"];
const NAME_CHECK_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OptionListing {
    pub values: Map<String, Value>,
    pub origins: Map<String, Value>,
    pub external: bool,
    /// The settings file of the SearXNG in use is known.
    pub editable: bool,
    /// Unless the option `browser` is off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub browser_found: Option<bool>,
    pub credentials: Vec<Binding>,
    pub path: std::path::PathBuf,
    /// Of the server, after a change that reloaded it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// A stored credential, without its value.
#[derive(Serialize)]
pub struct Binding {
    pub url: String,
    pub header: String,
}

pub fn list(context: &Context, client: &Values) -> Result<OptionListing> {
    listing(context, &Layers::load(context, client)?)
}

/// The listing as it would be after the changes. Nothing is saved or contacted.
pub fn preview(context: &Context, client: &Values, wanted: &Map<String, Value>) -> Result<OptionListing> {
    let (file, _) = draft(context, client, wanted)?;
    listing(context, &Layers::over(&file, context, client, &[])?)
}

fn listing(context: &Context, layers: &Layers) -> Result<OptionListing> {
    let shown = KEYS.iter().filter_map(|key| Some((key.name, layers.shown(key)?)));
    let (values, origins) =
        shown.map(|(name, (value, origin))| ((name.into(), value), (name.into(), json!(origin)))).unzip();
    let stored = Credential::stored(&context.layout).or_else(|error| match error.code {
        Code::InvalidConfig => {
            context.events.warn_of(&error);
            Ok(Vec::new())
        }
        _ => Err(error),
    });
    let stored = stored?.into_iter();
    let credentials = stored.map(|Credential { url, header, .. }| Binding { url, header }).collect();
    let config = layers.config(&[])?;
    let instance = Instance::new(context, &config);
    let wants_browser = !matches!(config.browser, BrowserChoice::Off);
    Ok(OptionListing {
        values,
        origins,
        external: instance.kind == InstanceKind::External,
        editable: instance.settings_file().is_ok(),
        browser_found: wants_browser.then(|| read::browser_finding(context, &config).level == Level::Ok),
        credentials,
        path: context.layout.config(),
        url: None,
    })
}

pub fn get(context: &Context, client: &Values, name: &str) -> Result<Value> {
    let key = Key::named(name)?;
    Ok(match Layers::load(context, client)?.shown(key) {
        Some((value, origin)) => json!({"key": key.name, "value": value, "origin": origin}),
        None => json!({"key": key.name, "origin": OptionOrigin::Default}),
    })
}

/// Saves all of the changes or none; null unsets. Nothing is saved before it is seen to work.
pub fn change(context: &Context, client: &Values, wanted: &Map<String, Value>) -> Result<OptionListing> {
    change_with(context, client, wanted, None)
}

/// The same, where the caller decides which key an existing instance gets with the check.
pub fn change_with(
    context: &Context,
    client: &Values,
    wanted: &Map<String, Value>,
    credential: Option<CallCredential>,
) -> Result<OptionListing> {
    let layout = &context.layout;
    let is_given = |keys: &[&str]| wanted.keys().any(|name| Key::named(name).is_ok_and(|key| keys.contains(&key.name)));
    let not_saved = |error: Error| Error { message: format!("{error}; nothing was saved"), ..error };
    // Once before the lock, so that a mistake or a change of nothing leaves no trace.
    let (file, after) = draft(context, client, wanted)?;
    let after = CallCredential::apply(credential, after)?;
    // A run that was killed can leave the server with other options than the saved ones.
    let is_behind = is_given(&FOR_SERVER)
        && supervisor::report(context)?.is_some_and(|report| !has_options(&report, layout, &after));
    let conform_log = |config: &Config| match is_given(&["requestLog"]) {
        true => search::log::conform(layout, config.request_log),
        false => Ok(()),
    };
    if !file.is_edited() && !is_behind {
        conform_log(&after)?;
        return list(context, client).inspect(|listing| explain(context, wanted, listing));
    }
    let names =
        |key, names: &[String]| if is_given(&[key]) || is_given(&FOR_INSTANCE) { names.to_vec() } else { Vec::new() };
    let engines = names("engines", &after.engines);
    let categories = names("categories", &after.categories);
    check_names(Instance::new(context, &after), &Query { engines, categories, ..Query::default() })
        .map_err(not_saved)?;

    let held = ChangeLock::take(context, Purpose::Edit)?;
    let (file, after) = draft(context, client, wanted)?;
    let url = match is_given(&FOR_SERVER) {
        true => save_for_server(context, &file, &after, is_given(&["settings"]), &held).map_err(not_saved)?,
        false => file.write().map(|()| None)?,
    };
    drop(held);
    conform_log(&after)?;
    let listing = OptionListing { url, ..list(context, client)? };
    explain(context, wanted, &listing);
    Ok(listing)
}

/// Returns the address of a server that was reloaded. One that cannot take the options keeps the old ones.
fn save_for_server(
    context: &Context,
    file: &File,
    config: &Config,
    has_new_settings: bool,
    held: &ChangeLock,
) -> Result<Option<String>> {
    let layout = &context.layout;
    if let Some(report) = supervisor::report(context)? {
        if has_options(&report, layout, config) {
            return file.write().map(|()| None);
        }
        // A reload is its own trial.
        if report.can_become(&Launch::new(layout, config, report.launch.install.clone())) {
            let url = supervisor::reload(context, config, held)?;
            return file.write().map(|()| url);
        }
        // The old server still has the port, so only the address is tried.
        let mut any_port = config.clone();
        any_port.port = None;
        supervisor::check_port(&any_port)?;
    }
    if let Ok(install) = Install::current(layout)
        && has_new_settings
        && config.settings.is_some()
        && config.is_managed()
    {
        Launcher::of(context, &install)?.check(&config.settings_file(layout))?;
    }
    // A new supervisor may be a service's, which reads the saved options.
    let old_bytes = disk::read(&layout.config())?;
    file.write()?;
    supervisor::reload(context, config, held).or_else(|error| {
        old_bytes
            .map_or_else(|| disk::remove(&layout.config()), |bytes| disk::user_file::write(&layout.config(), &bytes))?;
        Err(error)
    })
}

fn has_options(report: &Report, layout: &Layout, config: &Config) -> bool {
    let running = &report.launch;
    let wanted = Launch::new(layout, config, report.launch.install.clone());
    wanted.fits(report.address) && (&running.settings, running.idle_seconds) == (&wanted.settings, wanted.idle_seconds)
}

/// Stores the credential of the endpoint at `url`, or of the only one there is; with no `value`, removes it.
pub fn change_credential(
    context: &Context,
    url: Option<&str>,
    value: Option<impl FnOnce(&Endpoint) -> Result<String>>,
) -> Result<OptionListing> {
    let config = Config::load(context)?;
    let endpoint = match (url, config.base_url.as_slice()) {
        (Some(url), _) => Endpoint::parse(url)?,
        (None, [only]) => Endpoint::parse(only)?,
        (None, _) => {
            let hint = "name it with --url URL, or first set baseURL to one address";
            return Err(Error::new(Code::Usage, "a credential belongs to one existing instance", hint));
        }
    };
    let credential = value.map(|read| Credential::new(&config, &endpoint, None, &read(&endpoint)?)).transpose()?;
    Credential::store(&context.layout, &ChangeLock::take(context, Purpose::Edit)?, &endpoint, credential)?;
    list(context, &Values::new())
}

/// The edited file, not yet written, and the options that it would put in force.
fn draft(context: &Context, client: &Values, wanted: &Map<String, Value>) -> Result<(File, Config)> {
    let mut file = File::open(&context.layout)?;
    for (name, value) in wanted {
        match Key::named(name) {
            Ok(key) => {
                let change = config::storable(&[(key.name, Some(value.clone()))])?.remove(0);
                file.change(&change)?;
            }
            Err(_) if value.is_null() && file.remove_stray(name)? => {}
            Err(unknown) => return Err(unknown),
        }
    }
    let config = Layers::over(&file, context, client, &[])?.config(&[])?;
    Ok((file, config))
}

/// Says when a change does not do, by itself, what it seems to.
fn explain(context: &Context, wanted: &Map<String, Value>, listing: &OptionListing) {
    for key in wanted.keys().filter_map(|name| Key::named(name).ok()) {
        let is_overruled = listing.origins.get(key.name) == Some(&json!(OptionOrigin::Environment));
        if let Some(variable) = key.variable.filter(|_| is_overruled) {
            let message = format!("{variable} is set, and overrules the saved {}", key.name);
            let mut warning = Warning::new(WarningCode::OptionOverruled, message);
            warning.fields.variable = Some(variable.to_owned());
            context.events.emit(Event::Warning(warning));
        } else if FOR_SETUP.contains(&key.name) {
            context.events.notice(format!("{} takes effect when `searxng-bootstrap` is next run", key.name));
        } else if key.name == "browser" && listing.browser_found == Some(false) {
            context.events.notice("No such browser was found; `searxng-bootstrap doctor` says what to install");
        } else if key.name == "baseURL" && !listing.external && listing.values.contains_key(key.name) {
            let message =
                "the mode is local, so baseURL is not used; `searxng-bootstrap config unset mode` changes that";
            context.events.warn(WarningCode::EndpointUnused, message);
        }
    }
}

/// Where the engines cannot be listed, the names pass. A search refuses an unknown one in any case.
fn check_names(instance: Instance, names: &Query) -> Result<()> {
    if names.engines.is_empty() && names.categories.is_empty() {
        return Ok(());
    }
    let catalogue = match instance.kind {
        InstanceKind::Managed => instance.catalogue(),
        InstanceKind::External => instance.connect().and_then(|server| server.catalogue_within(NAME_CHECK_TIMEOUT)),
    };
    match catalogue {
        Ok(mut catalogue) => {
            catalogue.engines.retain(|engine| engine.is_loaded());
            catalogue.spell(names).map(drop)
        }
        Err(error) => {
            log::debug!("the names were not checked: {error}");
            Ok(())
        }
    }
}
