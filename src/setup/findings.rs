//! The doctor's look at the runtime.

use super::user_files::{self, Salvage};
use crate::config::Config;
use crate::error::{Code, Remedy, Result};
use crate::event::finding::Finding;
use crate::home::Context;
use crate::runtime::receipt::{Install, Revision};
use crate::runtime::store;
use crate::runtime::updates::UpdateRecord;

const CHECK: &str = "runtime";

pub fn findings(context: &Context) -> Vec<Finding> {
    examine(context).unwrap_or_else(|error| vec![Finding::of_error(CHECK, error)])
}

/// The settings and credentials that a repair would replace.
pub fn damaged_files(context: &Context, config: &Config) -> Vec<Finding> {
    let finding = |salvage: Salvage| {
        let check = if salvage.path == context.layout.settings() { "settings" } else { "config" };
        Finding::error(check, salvage.problem, "run `searxng-bootstrap --repair`").with_remedy(Remedy::Repair)
    };
    let salvages = user_files::observe(context, config).unwrap_or_default().into_iter();
    salvages.filter(|salvage| salvage.path != context.layout.config()).map(finding).collect()
}

fn examine(context: &Context) -> Result<Vec<Finding>> {
    let install = Install::current(&context.layout)?;
    let python = install.borrowed.as_ref().map_or("its own Python".into(), |python| python.path.display().to_string());
    let damage = store::inspect(&context.layout.runtime(&install.runtime))?;
    let mut findings = vec![match damage.first() {
        None => Finding::ok(
            CHECK,
            format!("SearXNG {} of {} on {python}; every file has its digest", install.short_commit(), install.date),
        ),
        Some(first) => {
            let message = format!("{} is {} ({} wrong in all)", first.path, first.problem, damage.len());
            Finding::error(CHECK, message, "run `searxng-bootstrap --repair`").with_remedy(Remedy::Repair)
        }
    }];
    let revision = Revision::of(&install);
    if revision.stale {
        let message =
            format!("this revision is {} days old, and search engines change within months", revision.age_days);
        findings.push(advice_to_update(context, message));
    }
    let record = UpdateRecord::read(&context.layout)?;
    if let Some(error) = record.error {
        findings.push(advice_to_update(context, format!("the last automatic update failed: {error}")));
    }
    if let Some(lost) = record.lost_engines.filter(|lost| lost.commit == install.commit) {
        let message = format!("since the last update, these engines do not load: {}", lost.engines.join(", "));
        let hint = "if you need those, `searxng-bootstrap rollback` returns to the revision before";
        findings.push(Finding::warning(CHECK, message, hint).with_remedy(Remedy::Rollback));
    }
    Ok(findings)
}

fn advice_to_update(context: &Context, message: String) -> Finding {
    let advice = UpdateRecord::advise(&context.layout, Code::EnginesFailed, message);
    Finding::warning(CHECK, advice.message, advice.hint).with_remedy(advice.remedy.unwrap_or(Remedy::Update))
}
