//! One pass over everything that a search depends on. It writes nothing in the home, starts and
//! wakes no server, and sends no search.

mod health;
mod proxy;
mod server;
mod settings;

use serde::Serialize;

use crate::agents::{clients, dsh};
use crate::config::{Layers, Values};
use crate::error::Remedy;
use crate::error::Result;
use crate::event::finding::{Finding, Level};
use crate::home::{Context, builds};
use crate::instance::{Instance, InstanceKind};
use crate::server::{service, supervisor};
use crate::sys::logins::without_passwords;
use crate::{read, setup};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    pub version: &'static str,
    pub system: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_version: Option<String>,
    /// No finding is an error.
    pub healthy: bool,
    pub findings: Vec<Finding>,
}

pub fn examine(context: &Context) -> Diagnosis {
    let options = Layers::salvaged(context, &Values::new(), &[]);
    let mut findings: Vec<_> = match options.and_then(|(layers, faults)| Ok((layers.config(&[])?, faults))) {
        Ok((config, faults)) => {
            let faults = faults.into_iter().map(|fault| Finding::of_error("config", fault));
            faults
                .chain(setup::damaged_files(context, &config))
                .chain(findings(Instance::new(context, &config)))
                .collect()
        }
        Err(error) => [vec![Finding::of_error("config", error)], service::findings(context)].concat(),
    };
    drop_guesses_about_proxy(&mut findings);
    for finding in &mut findings {
        finding.message = without_passwords(&finding.message);
        finding.fix = finding.fix.as_deref().map(without_passwords);
    }
    Diagnosis {
        version: env!("CARGO_PKG_VERSION"),
        system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        system_version: sysinfo::System::long_os_version().ok(),
        healthy: findings.iter().all(|finding| finding.level != Level::Error),
        findings,
    }
}

/// Engines that cannot be reached only suggest that the proxy is at fault. Its own check knows how.
fn drop_guesses_about_proxy(findings: &mut Vec<Finding>) {
    let blames_proxy = |finding: &Finding, check, level| {
        finding.check == check && finding.level == level && finding.remedy == Some(Remedy::SetProxy)
    };
    if findings.iter().any(|finding| blames_proxy(finding, proxy::CHECK, Level::Error)) {
        findings.retain(|finding| !blames_proxy(finding, health::ENGINES, Level::Warning));
    }
}

fn findings(instance: Instance) -> Vec<Finding> {
    let Instance { context, config, kind } = instance;
    let is_managed = kind == InstanceKind::Managed;
    let mut findings = match kind {
        InstanceKind::Managed => setup::findings(context),
        InstanceKind::External => vec![Finding::ok("runtime", "none is needed: searches go to an existing instance")],
    };
    let can_load = is_managed && findings.iter().all(|finding| finding.level != Level::Error);
    let running = supervisor::checked_report(context).ok().flatten();
    findings.push(server::lock(context, running.as_ref()));
    if is_managed {
        findings.extend(or_failure("server", server::state(context, config).map(|finding| vec![finding])));
        findings.extend(server::port(config, running.as_ref()));
    }
    findings.extend(service::findings(context));
    let mut catalogue = None;
    if let Some(file) = instance.settings_file().ok().filter(|file| file.exists() || can_load || !is_managed) {
        let examined = settings::examine(context, &file, can_load, running.as_ref());
        catalogue = examined.catalogue;
        findings.extend(examined.findings);
    }
    findings.extend(proxy::findings(instance));
    findings.extend(match kind {
        InstanceKind::Managed => health::managed(instance, running.as_ref(), catalogue),
        InstanceKind::External => or_failure("json", health::external(instance)),
    });
    findings.extend(dsh::findings(context, config));
    findings.extend(clients::findings(context));
    findings.extend(builds::findings(context));
    findings.push(read::browser_finding(context, config));
    findings
}

fn or_failure(check: &'static str, findings: Result<Vec<Finding>>) -> Vec<Finding> {
    findings.unwrap_or_else(|error| vec![Finding::of_error(check, error)])
}
