//! Plans and applies under the locks, again if a source proves to be out of reach.

use super::apply::Applier;
use super::facts::{Facts, Locking};
use super::plan::{self, plan};
use super::request::{Goal, SetupRequest};
use super::resolve::resolve;
use super::step::Step;
use super::supply::Supply;
use crate::config::Config;
use crate::error::Result;
use crate::event::WarningCode;
use crate::home::Context;
use crate::home::lock::{ChangeLock, StoreLock};
use crate::runtime::manifest::{ArtifactKind, Manifest};
use crate::runtime::store;
use crate::server::supervisor;

pub struct SetupOutcome {
    pub config: Config,
    pub applied: Vec<Step>,
    /// The managed server's address, if it was wanted running.
    pub url: Option<String>,
    /// The first check found too few engines on an old revision, and nothing speaks against asking to update.
    pub may_offer_update: bool,
}

impl SetupOutcome {
    pub fn new(config: Config, applied: Vec<Step>) -> Self {
        Self { config, applied, url: None, may_offer_update: false }
    }
}

/// Observes again, because another process may have changed things before the locks were taken.
pub fn run_under(
    context: &Context,
    mut request: SetupRequest,
    change: &ChangeLock,
    mut store: Option<StoreLock>,
) -> Result<SetupOutcome> {
    // Whether to begin with the newest revision was decided before the locks were taken.
    request.has_tried_newest = true;
    let config = resolve(context, &mut request)?;
    let mut supply = supply_for(context, &request, &config)?;
    loop {
        let facts = Facts::observe(context, &request, &config, &supply, Locking::Locked { store: store.is_some() })?;
        let steps = plan(&request, &facts);
        if store.is_none() && steps.iter().any(Step::needs_store) {
            store = Some(StoreLock::take(context)?);
            continue;
        }
        check_machine(context, &request, &config, &facts)?;
        match Applier::new(context, &config, &supply, change, &mut store).run(&steps) {
            Ok(()) => {
                let is_news = request.goal == Goal::Repaired || steps.iter().any(Step::changes_setup);
                tell(context, &facts, is_news);
                return Ok(SetupOutcome::new(config, steps));
            }
            Err(failures) => supply.work_around(context, failures)?,
        }
    }
}

/// Names a busy port or a home in which nothing can run, before anything is downloaded.
pub fn check_machine(context: &Context, request: &SetupRequest, config: &Config, facts: &Facts) -> Result<()> {
    if facts.runtime.is_some() {
        store::check_can_run(&context.layout)?;
    }
    if plan::needs_free_port(request, facts) { supervisor::check_port(config) } else { Ok(()) }
}

pub fn supply_for(context: &Context, request: &SetupRequest, config: &Config) -> Result<Supply> {
    if request.goal.is_absent() {
        return Ok(Supply::unused());
    }
    let manifest = request.manifest.clone().map_or_else(|| Manifest::in_force(config.manifest.as_deref()), Ok)?;
    let mut supply = Supply::of(context, manifest, config, request.offline)?;
    if request.lacks_private_python {
        supply.give_up_on(ArtifactKind::Python);
    }
    Ok(supply)
}

/// What is in the way is told each time. How the server runs is told only when it is news.
pub fn tell(context: &Context, facts: &Facts, is_news: bool) {
    let events = &context.events;
    if is_news {
        facts.service.iter().flat_map(|service| &service.notices).for_each(|notice| events.notice(notice));
        if let Some(address) = facts.public_address {
            let message = format!(
                "SearXNG listens on {address} with no password and no rate limit: \
                 whoever reaches this machine can search through it"
            );
            events.warn(WarningCode::OpenToNetwork, message);
        }
    }
    if facts.installed.as_ref().is_some_and(|installed| installed.unshared.is_none()) {
        let message = "another profile's receipt cannot be read, so the shared runtimes and downloads stay";
        events.warn(WarningCode::SharedFilesKept, message);
    }
    facts.dsh.iter().flat_map(|dsh| &dsh.notices).for_each(|notice| events.notice(notice));
    facts.clients.warnings.iter().for_each(|warning| events.warn(WarningCode::AgentLeftAlone, warning));
}
