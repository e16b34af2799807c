//! Observe, plan, apply. Preparing, repairing, cleaning and updating are goals for the same loop.

mod activate;
mod apply;
mod build;
mod bundle;
pub mod check;
mod choose;
mod connect;
mod converge;
mod facts;
mod fetch;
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
mod vetting;

pub use self::bundle::bundle;
pub use self::connect::{agent_names, connect, disconnect};
pub use self::converge::SetupOutcome;
use self::converge::{check_machine, run_under, supply_for, tell};
use self::facts::{Facts, Locking};
pub use self::findings::{damaged_files, findings};
pub use self::mend::mend;
use self::plan::plan;
use self::request::ServerGoal;
pub use self::request::{Goal, SetupRequest, Wanted};
use self::resolve::resolve;
pub use self::step::Step;
use crate::config::Config;
use crate::error::{Code, Result};
use crate::event::WarningCode;
use crate::home::Context;
use crate::home::lock::{self, ChangeLock, Purpose, RunLock, StoreLock};
use crate::instance::Instance;
use crate::server::supervisor::{self, Start};
use crate::settings;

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
    // Not for --prepare-only, or an image would keep the proxy of its build.
    if matches!(request.wanted.server, ServerGoal::Running | ServerGoal::Foreground) && !goal.is_absent() {
        let before = settings::proxy::picked_up(&context.layout);
        settings::proxy::pick_up(context, &config)?;
        request.has_new_proxy = settings::proxy::picked_up(&context.layout) != before;
    }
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
        if steps.iter().any(|step| matches!(step, Step::BuildNewest)) && !context.layout.receipt().exists() {
            check_machine(context, &request, &config, &facts)?;
            return update::first::install(context, &config, request, change, facts.is_unchecked);
        }
        let store = steps.iter().any(Step::needs_store).then(|| StoreLock::take(context)).transpose()?;
        run_under(context, request, &change, store)?
    };
    // Last, because on Windows a deleted lock keeps its folder until it is closed.
    if goal.is_absent() {
        apply::remove_empty_folders(&context.layout);
    }
    Ok(outcome)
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
    }
    Ok(())
}
