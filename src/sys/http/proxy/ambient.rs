//! The proxy that the environment names by curl's rules, or else the system's own setting.

use std::process::Command;

use serde::{Deserialize, Serialize};

use super::exemptions::Exemptions;
use crate::sys::environment::Environment;
use crate::sys::system_proxy::{self, SystemProxy};

/// In the order in which they count. Unlike curl, this also reads HTTP_PROXY in capitals.
const VARIABLES: [&str; 6] = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];
const NO_PROXY: [&str; 2] = ["no_proxy", "NO_PROXY"];

/// It has an address for at least one scheme.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AmbientProxy {
    https: Option<SchemeProxy>,
    http: Option<SchemeProxy>,
    pub exemptions: Exemptions,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct SchemeProxy {
    /// Nothing for the system's setting.
    variable: Option<String>,
    address: String,
}

impl AmbientProxy {
    pub fn read(env: &Environment) -> Option<Self> {
        let exported = ["https", "http"].map(|scheme| SchemeProxy::exported(scheme, env));
        let system = if exported.iter().all(Option::is_some) { None } else { SystemProxy::read() };
        let of_system = |scheme| Some(SchemeProxy { variable: None, address: system.as_ref()?.address(scheme)? });
        let [https, http] = exported;
        let (https, http) = (https.or_else(|| of_system("https")), http.or_else(|| of_system("http")));

        let mut exemptions = Exemptions::default();
        exemptions.add_no_proxy(NO_PROXY.iter().find_map(|name| env.get(name)).unwrap_or_default());
        if https.iter().chain(&http).any(|proxy| proxy.variable.is_none()) {
            system.iter().flat_map(SystemProxy::exceptions).for_each(|entry| exemptions.add_exception(entry));
        }
        let has_use = (https.is_some() || http.is_some()) && !exemptions.cover_everything();
        has_use.then_some(Self { https, http, exemptions })
    }

    /// What names the proxy for `https` or `http` addresses, and its address.
    pub fn for_scheme(&self, scheme: &str) -> Option<(&'static str, &str)> {
        let proxy = if scheme == "https" { &self.https } else { &self.http }.as_ref()?;
        let variable = VARIABLES.into_iter().find(|name| Some(*name) == proxy.variable.as_deref());
        Some((variable.unwrap_or(system_proxy::NAME), &proxy.address))
    }

    /// As `for_scheme`, for the web at large.
    pub fn general(&self) -> (&'static str, &str) {
        self.for_scheme("https").or_else(|| self.for_scheme("http")).unwrap_or((system_proxy::NAME, ""))
    }

    /// Whether every process of this user sees it, whatever its environment.
    pub fn is_the_systems(&self) -> bool {
        self.https.iter().chain(&self.http).all(|proxy| proxy.variable.is_none())
    }

    pub fn remove_from(command: &mut Command) {
        for name in VARIABLES.into_iter().chain(NO_PROXY) {
            command.env_remove(name);
        }
    }
}

impl SchemeProxy {
    fn exported(scheme: &str, env: &Environment) -> Option<Self> {
        let is_for_scheme = |name: &&str| {
            name.split_once('_').is_some_and(|(start, _)| [scheme, "all"].contains(&start.to_lowercase().as_str()))
        };
        VARIABLES.into_iter().filter(is_for_scheme).find_map(|variable| {
            // cmd.exe keeps the quotes of `set NAME="value"`.
            let address = env.get(variable)?.trim().trim_matches('"');
            (!address.is_empty()).then(|| Self { variable: Some(variable.into()), address: address.into() })
        })
    }
}

pub(super) fn is_variable(name: &str) -> bool {
    VARIABLES.contains(&name)
}
