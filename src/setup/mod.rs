//! Observe, plan, apply. Preparing, repairing, cleaning and updating are goals for the same loop.

mod activate;
mod apply;
mod build;
mod bundle;
pub mod check;
mod choose;
mod connect;
mod facts;
mod findings;
mod gather;
mod mend;
mod pins;
mod plan;
mod request;
mod resolve;
mod step;
mod supply;
#[cfg(test)]
mod tests;
pub mod update;
mod user_files;

use self::apply::Applier;
pub use self::bundle::bundle;
pub use self::connect::{agent_names, connect, disconnect};
use self::facts::{Facts, Locking};
pub use self::findings::{damaged_files, findings};
pub use self::mend::mend;
use self::plan::plan;
pub use self::request::{Goal, ServerGoal, SetupRequest, Wanted};
use self::resolve::resolve;
pub use self::step::Step;
pub use self::supply::Supply;
use crate::config::Config;
use crate::error::{Code, Result};
use crate::event::WarningCode;
use crate::home::Context;
use crate::home::lock::{self, ChangeLock, Purpose, RunLock, StoreLock};
use crate::instance::Instance;
use crate::runtime::store;
use crate::server::supervisor::{self, Start};
use crate::settings;

pub struct SetupOutcome {
    pub config: Config,
    pub applied: Vec<Step>,
    /// The managed server's address, if it was wanted running.
    pub url: Option<String>,
    /// The first check found too few engines on an old revision, and nothing speaks against asking to update.
    pub may_offer_update: bool,
}

impl SetupOutcome {
    fn new(config: Config, applied: Vec<Step>) -> Self {
        Self { config, applied, url: None, may_offer_update: false }
    }
}

/// The steps that `run` would take. Writes nothing and contacts no other machine.
pub fn print(context: &Context, request: SetupRequest) -> Result<Vec<Step>> {
    or_built_in(context, request, print_once)
}

pub fn run(context: &Context, request: SetupRequest) -> Result<SetupOutcome> {
    let mut outcome = or_built_in(context, request.clone(), run_once)?;
    follow_up(context, &request, &mut outcome)?;
    Ok(outcome)
}

/// The files of an update are in no bundle, and may be out of reach. Any SearXNG is then better than none.
fn or_built_in<T>(
    context: &Context,
    mut request: SetupRequest,
    attempt: fn(&Context, SetupRequest) -> Result<T>,
) -> Result<T> {
    let names_an_update = |config: Config| pins::own_copy(&context.layout, &config).is_some();
    let is_updated = !request.has_flag("manifest") && resolve::options(context, &request).is_ok_and(names_an_update);
    let is_out_of_reach = |code| matches!(code, Code::DownloadFailed | Code::NoPip | Code::UnsupportedPlatform);
    match attempt(context, request.clone()) {
        Err(error) if is_updated && is_out_of_reach(error.code) => {
            let message = format!("Using the built-in revision, because the updated one cannot be had: {error}");
            context.events.warn(WarningCode::BuiltInRevision, message);
            request.flags.push(pins::BUILT_IN);
            attempt(context, request)
        }
        outcome => outcome,
    }
}

fn print_once(context: &Context, mut request: SetupRequest) -> Result<Vec<Step>> {
    let config = resolve(context, &mut request)?;
    let supply = supply_for(context, &request, &config)?;
    let facts = Facts::observe(context, &request, &config, &supply, Locking::Print)?;
    tell(context, &facts, true);
    Ok(plan(&request, &facts))
}

fn run_once(context: &Context, mut request: SetupRequest) -> Result<SetupOutcome> {
    let goal = request.goal;
    if request.wanted.server == ServerGoal::Foreground && lock::is_held(&context.layout.run_lock()) {
        return Err(RunLock::refusal(&context.layout));
    }
    let config = resolve(context, &mut request)?;
    let supply = supply_for(context, &request, &config)?;
    let facts = Facts::observe(context, &request, &config, &supply, Locking::Unlocked)?;
    let steps = plan(&request, &facts);
    // With nothing to change, nothing is written: not even a lock.
    let outcome = if steps.iter().all(Step::is_follow_up) {
        tell(context, &facts, goal == Goal::Repaired);
        SetupOutcome::new(config, steps)
    } else {
        let purpose = match goal {
            Goal::Prepared => Purpose::Prepare,
            Goal::Repaired => Purpose::Repair,
            Goal::Absent { .. } => Purpose::Clean,
        };
        let change = ChangeLock::take(context, purpose)?;
        let store = steps.iter().any(Step::needs_store).then(|| StoreLock::take(context)).transpose()?;
        run_under(context, request, &change, store)?
    };
    // Last, because on Windows a deleted lock keeps its folder until it is closed.
    if goal.is_absent() {
        apply::remove_empty_folders(&context.layout);
    }
    Ok(outcome)
}

/// Observes again, because another process may have changed things before the locks were taken.
fn run_under(
    context: &Context,
    mut request: SetupRequest,
    change: &ChangeLock,
    mut store: Option<StoreLock>,
) -> Result<SetupOutcome> {
    let config = resolve(context, &mut request)?;
    let mut supply = supply_for(context, &request, &config)?;
    loop {
        let facts = Facts::observe(context, &request, &config, &supply, Locking::Locked { store: store.is_some() })?;
        let steps = plan(&request, &facts);
        if store.is_none() && steps.iter().any(Step::needs_store) {
            store = Some(StoreLock::take(context)?);
            continue;
        }
        if facts.runtime.is_some() {
            store::check_can_run(&context.layout)?;
        }
        if plan::needs_free_port(&request, &facts) {
            supervisor::check_port(&config)?;
        }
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

/// The last steps run once the locks are free: an update takes its own, and a test search needs none.
fn follow_up(context: &Context, request: &SetupRequest, outcome: &mut SetupOutcome) -> Result<()> {
    let SetupOutcome { config, applied, url, may_offer_update } = outcome;
    let updates = applied.iter().any(|step| matches!(step, Step::Update));
    let checks = applied.iter().any(|step| matches!(step, Step::Check));
    if updates {
        context.events.step("update", Step::Update.to_string());
        let switched = update::follow::latest(context)?;
        if let Some(switched) = switched.filter(|_| request.wanted.check && !checks) {
            update::test_engines_again(context, &switched);
        }
    }
    let instance = Instance::new(context, config);
    let serves = request.wanted.server == ServerGoal::Running && !request.goal.is_absent();
    if !serves || instance.endpoint()?.is_some() {
        return Ok(());
    }
    *url = Some(supervisor::start(context, config, Start { explicit: false, ..Start::BY_HAND })?.url);
    if checks {
        let is_too_old = check::check_search(instance).revision_is_the_cause;
        *may_offer_update = is_too_old && !updates && update::follow::may_be_offered(context, config);
    } else if applied.iter().any(Step::changes_setup) {
        settings::proxy::mention_shell(context, &config.settings_file(&context.layout));
    }
    Ok(())
}

fn supply_for(context: &Context, request: &SetupRequest, config: &Config) -> Result<Supply> {
    if request.goal.is_absent() { Ok(Supply::unused()) } else { Supply::new(context, config, request.offline) }
}

/// What is in the way is told each time. How the server runs is told only when it is news.
fn tell(context: &Context, facts: &Facts, is_news: bool) {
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
