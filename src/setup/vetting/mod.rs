//! Shows that a revision without built-in pins can search, and no worse than the one in use.

mod engines;

use std::path::Path;

use self::engines::{Comparison, Losses};
use super::check::{self, TestedEngines};
use super::facts::Runtime;
use crate::config::Config;
use crate::error::{Code, Error, LogError, Remedy, Result};
use crate::event::WarningCode;
use crate::home::Context;
use crate::instance::roster::{self, Trial};
use crate::instance::{Connection, Instance};
use crate::runtime::receipt::Install;
use crate::runtime::updates::{LostEngines, UpdateRecord};
use crate::server::launcher::Launcher;
use crate::server::{failed_engines, supervisor};
use crate::settings::{self, proxy};

const CANNOT_SEARCH: &str = "the new revision cannot search";
const STILL_SERVES: &str =
    "nothing was switched, and the present revision still serves. Try again later, or with another --ref";

pub enum FirstVerdict {
    /// With the first install's check, if that was made.
    CanSearch { tested: Option<Box<TestedEngines>> },
    /// Engines answered, but none passed.
    Doubtful,
}

/// The trial, before anything is switched.
pub fn of_update(context: &Context, config: &Config, runtime: &Runtime, is_automatic: bool) -> Result<()> {
    let Some(in_use) = runtime.replaced() else { return Ok(()) };
    let old = Launcher::of(context, in_use)?;
    let new = Launcher::of(context, runtime.install())?;
    let vetting = Vetting { instance: Instance::new(context, config), new, settings: &runtime.settings, is_automatic };
    let unloaded = vetting.search_on_loopback(Some(&old)).and_then(|()| vetting.search_own_engines(&old));
    let unloaded = engines::listed(&unloaded.map_err(as_refusal)?);
    // Nobody sees the warnings of an automatic update, so `doctor` repeats this one.
    let lost =
        (!unloaded.is_empty()).then(|| LostEngines { commit: runtime.install().commit.clone(), engines: unloaded });
    UpdateRecord::change(&context.layout, |record| record.lost_engines = lost).log_error();
    Ok(())
}

/// With nothing to protect, the profile's own server is asked if it runs. One engine that passes settles it.
pub fn of_first_install(instance: Instance, install: &Install, checks: bool) -> Result<FirstVerdict> {
    let Instance { context, config, .. } = instance;
    let settings = &config.settings_file(&context.layout);
    let vetting = Vetting { instance, new: Launcher::of(context, install)?, settings, is_automatic: false };
    // An engine's answer does not show that the proxy was used.
    let has_proxy = proxy::rule(context, config)?.general().is_some();
    if has_proxy {
        vetting.search_on_loopback(None).map_err(as_refusal)?;
    }
    let tested = if checks { check::test_engines(instance).map_err(cannot_search)? } else { None };
    let own_trials = if tested.is_some() { Vec::new() } else { vetting.test_alone()? };
    let trials = tested.as_ref().map_or(&own_trials, |tested| &tested.trials);

    let has_web = trials.iter().any(|trial| trial.is_web);
    if !trials.iter().any(|trial| trial.passed() && trial.is_web == has_web) {
        if !has_proxy {
            vetting.search_on_loopback(None).map_err(as_refusal)?;
        }
        if !trials.is_empty() && !roster::is_cut_off(instance, trials) {
            return Ok(FirstVerdict::Doubtful);
        }
    }
    let mut failed = failed_engines::read(&context.layout.temp());
    failed.retain(|_, engine| engine.is_enabled && !engine.is_loaded);
    let unloaded = engines::listed(&failed.into_iter().map(|(name, engine)| (name, engine.reason)).collect());
    if !unloaded.is_empty() {
        context.events.warn(WarningCode::EnginesLost, format!("this revision does not load {}", unloaded.join(", ")));
    }
    Ok(FirstVerdict::CanSearch { tested: tested.map(Box::new) })
}

/// Whether the revision is at fault. A start also fails while the user's Tor is down, and then says to start that.
pub fn is_refusal(error: &Error) -> bool {
    error.code == Code::StartFailed && error.remedy != Some(Remedy::Start)
}

struct Vetting<'a> {
    instance: Instance<'a>,
    new: Launcher<'a>,
    settings: &'a Path,
    is_automatic: bool,
}

impl Vetting<'_> {
    /// Needs no network, so it always decides.
    fn search_on_loopback(&self, old: Option<&Launcher>) -> Result<()> {
        let routing = self.new.try_search(self.settings)?;
        let routes = settings::read(self.settings).map(|document| proxy::routes(&document)).unwrap_or_default();
        let Some(route) = routes.iter().find(|route| !route.is_general()) else { return Ok(()) };
        let ignores_hosts = |old: &Launcher| old.try_search(self.settings).is_ok_and(|routing| !routing.honours_hosts);
        if routing.honours_hosts || old.is_some_and(ignores_hosts) {
            return Ok(());
        }
        let problem = format!(
            "the new revision ignores the hosts in outgoing.proxies, so the proxy for {} may carry every search, or none",
            route.pattern
        );
        let hint = "give those engines a `proxies:` of their own instead";
        self.doubt(WarningCode::ProxyHostsIgnored, Error::new(Code::InvalidSettings, problem, hint))
    }

    /// Returns the engines that no longer load.
    fn search_own_engines(&self, old: &Launcher) -> Result<Losses> {
        let new_server = self.new.serve_apart(self.settings)?;
        let new = with_catalogue(&new_server.url)?;
        // A revision that does not even start has no search to lose.
        let Ok(old_server) = old.serve_apart(self.settings) else { return Ok(Losses::new()) };
        let old = Connection::managed(&old_server.url, None)?;

        let comparison = engines::compare(self.instance, &old, &new).map_err(cannot_search)?;
        let unloaded = engines::no_longer_loaded(self.instance, &old_server, &new_server).unwrap_or_default();
        match comparison {
            Comparison::NoWorse { mut lost } => {
                lost.retain(|name, _| !unloaded.contains_key(name));
                self.warn_of("can search, but not with", &lost);
            }
            Comparison::Worse { mut lost } => {
                lost.extend(unloaded.into_iter().filter(|(name, _)| lost.contains_key(name)).collect::<Vec<_>>());
                let lost = engines::listed(&lost).join(", ");
                return Err(refusal(format!("{CANNOT_SEARCH}: every engine that works now fails on it: {lost}")));
            }
            Comparison::Undecided => {
                let problem = "no engine could be reached, so the new revision has not been tried on yours";
                let hint = "check the connection and the proxy";
                self.doubt(WarningCode::EnginesNotCompared, Error::new(Code::Unreachable, problem, hint))?;
            }
        }
        self.warn_of("no longer loads", &unloaded);
        Ok(unloaded)
    }

    fn test_alone(&self) -> Result<Vec<Trial>> {
        let test = |url: &str| engines::test_alone(self.instance, &with_catalogue(url)?).map_err(cannot_search);
        match supervisor::report(self.instance.context)? {
            Some(report) => test(&report.url()),
            None => test(&self.new.serve_apart(self.settings).map_err(as_refusal)?.url),
        }
    }

    fn warn_of(&self, problem: &str, lost: &Losses) {
        if lost.is_empty() {
            return;
        }
        let problem = format!("the new revision {problem} {}", engines::listed(lost).join(", "));
        let hint = "if you need those, `searxng-bootstrap rollback` returns to the present one";
        let loss = Error::new(Code::EnginesFailed, problem, hint).with_remedy(Remedy::Rollback);
        self.instance.context.events.warn_as(WarningCode::EnginesLost, &loss);
    }

    /// A person gets a warning. Nobody would see that of an automatic update, so that one is put off.
    fn doubt(&self, code: WarningCode, doubt: Error) -> Result<()> {
        if self.is_automatic {
            let hint = format!("{}, or accept that with `searxng-bootstrap update`", doubt.hint);
            return Err(Error { hint, ..doubt });
        }
        self.instance.context.events.warn_as(code, &doubt);
        Ok(())
    }
}

fn with_catalogue(url: &str) -> Result<Connection> {
    let server = Connection::managed(url, None)?;
    server.catalogue().map_err(|cause| refusal(format!("{CANNOT_SEARCH}: its /config fails: {cause}")))?;
    Ok(server)
}

fn cannot_search(cause: Error) -> Error {
    refusal(format!("{CANNOT_SEARCH}: {cause}"))
}

/// The usual advice for a failed start is a repair, which would find nothing wrong.
fn as_refusal(error: Error) -> Error {
    if is_refusal(&error) { refusal(error.message) } else { error }
}

fn refusal(message: String) -> Error {
    Error::new(Code::StartFailed, message, STILL_SERVES).with_remedy(Remedy::Retry)
}
