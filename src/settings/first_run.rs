//! The settings of a new profile: a short overlay, which cannot go stale as a copy of the defaults does.

use serde_json::json;

use super::proxy::{self, Proxy};
use crate::error::{Code, Error, Result};
use crate::sys::environment::Environment;
use crate::yaml::{Document, Fault, path};

const TEMPLATE: &str = "\
# Your changes to SearXNG's defaults: https://docs.searxng.org/admin/settings/
# This file is never overwritten. After an edit, run `searxng-bootstrap restart`.
# The address, the secret and JSON output are set at each start, so they need no line here.
use_default_settings: true

outgoing:
  # No search waits longer for an engine. The default of 3 seconds is too short for a proxy.
  request_timeout: 6

# Until you switch a web engine on or off, those that work take turns; `searxng-bootstrap status` shows which.
# To choose your own, run `searxng-bootstrap engines apply NAMES`.
# To rule one out and keep the rest, add a line such as `- {name: yandex, inactive: true}`.
engines:
";

/// The web engines that the pinned revision has on.
const ON_BY_DEFAULT: [&str; 6] = ["brave", "duckduckgo", "google cse", "startpage", "wikidata", "wikipedia"];

pub fn first_run(env: &Environment) -> Result<String> {
    let proxy = env.get("SEARXNG_PROXY").map(Proxy::parse).transpose().map_err(|error| Error {
        code: Code::InvalidConfig,
        message: format!("SEARXNG_PROXY: {error}"),
        ..error
    })?;
    let names = env.get("SEARXNG_ENGINES").unwrap_or_default().split(',');
    let mut chosen: Vec<_> = names.map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty()).collect();
    chosen.sort();
    chosen.dedup();
    write(&chosen, proxy.as_ref()).map_err(|fault| {
        Error::new(Code::InvalidConfig, fault.message, "check SEARXNG_ENGINES and SEARXNG_PROXY, or unset them")
    })
}

fn write(chosen: &[String], proxy: Option<&Proxy>) -> Result<String, Fault> {
    let mut document = Document::parse(TEMPLATE)?;
    if !chosen.is_empty() {
        let on = chosen.iter().map(|name| json!({"name": name, "disabled": false, "inactive": false}));
        let others = ON_BY_DEFAULT.iter().filter(|name| !chosen.iter().any(|one| one == *name));
        let off = others.map(|name| json!({"name": name, "disabled": true}));
        document.set(path!["engines"], &on.chain(off).collect())?;
    }
    if let Some(proxy) = proxy {
        proxy::write(&mut document, proxy.as_str())?;
    }
    Ok(document.text().to_owned())
}
