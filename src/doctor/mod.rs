//! One pass over everything that a search depends on. It writes nothing in the home, starts and
//! wakes no server, and sends no search.

mod health;
mod proxy;
mod server;
mod settings;

use serde::Serialize;

use crate::config::Config;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::finding::{Finding, Level};
use crate::settings::proxy::masked;
use crate::{dsh, engines, service, setup, supervise};

#[derive(Serialize)]
pub struct Report {
    pub version: &'static str,
    pub system: String,
    /// No finding is an error.
    pub healthy: bool,
    pub findings: Vec<Finding>,
}

pub fn examine(context: &Context) -> Report {
    let mut findings = match Config::load(context) {
        Ok(config) => findings(context, &config),
        Err(error) => [vec![failure("config", error)], service::findings(context)].concat(),
    };
    for finding in &mut findings {
        finding.message = without_passwords(&finding.message);
        finding.fix = finding.fix.as_deref().map(without_passwords);
    }
    Report {
        version: env!("CARGO_PKG_VERSION"),
        system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        healthy: findings.iter().all(|finding| finding.level != Level::Error),
        findings,
    }
}

fn findings(context: &Context, config: &Config) -> Vec<Finding> {
    let mut findings = setup::findings(context, config);
    let can_load = !config.is_external() && findings.iter().all(|finding| finding.level != Level::Error);
    let running = supervise::report(context).ok().flatten();
    findings.push(server::lock(context, running.as_ref()));
    if !config.is_external() {
        findings.extend(or_failure("server", server::state(context, config).map(|finding| vec![finding])));
        findings.extend(server::port(config, running.as_ref()));
    }
    findings.extend(service::findings(context));
    let file =
        engines::settings_file(context, config).ok().filter(|file| file.exists() || can_load || config.is_external());
    let mut catalogue = None;
    if let Some(file) = &file {
        let examined = settings::examine(context, file, can_load, running.as_ref());
        catalogue = examined.catalogue;
        findings.extend(examined.findings);
        findings.extend(proxy::findings(context, file));
    }
    findings.extend(health::findings(context, config, running.as_ref(), catalogue));
    findings.extend(dsh::findings(context, config));
    findings
}

fn failure(check: &'static str, error: Error) -> Finding {
    Finding::error(check, error.message, error.hint)
}

fn or_failure(check: &'static str, findings: Result<Vec<Finding>>) -> Vec<Finding> {
    findings.unwrap_or_else(|error| vec![failure(check, error)])
}

fn without_passwords(text: &str) -> String {
    let words = text.split(' ').map(|word| if word.contains("://") { masked(word) } else { word.to_owned() });
    words.collect::<Vec<_>>().join(" ")
}
