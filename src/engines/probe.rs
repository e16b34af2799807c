//! Asks each engine a few questions through SearXNG, and remembers the result.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::grade::{self, Grade};
use super::split_names;
use crate::error::{Code, Error, Result};
use crate::event::{Event, WarningCode};
use crate::home::Context;
use crate::instance::Instance;
use crate::instance::roster::{self, CAP_REACHED, Health, Roster, ServerLine, Tester, Trial, Verdict, probe_questions};
use crate::provider::{Catalogue, Cause, Engine, FailedEngine, SUSPENSION};
use crate::settings;
use crate::sys::sync::locked;
use crate::sys::{disk, parallel};

const AT_A_TIME: usize = 3;
const FORMAT: u64 = 1;
/// Covers a server that has to wake first.
const CATALOGUE_TIMEOUT: Duration = Duration::from_secs(60);
/// The managed server's, which derive.py sets.
const RATE_LIMIT_SUSPENSION: Duration = Duration::from_secs(52);

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ProbeOptions {
    /// Also the general engines that are disabled.
    pub all: bool,
    /// Only these, of any category.
    pub engines: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    pub engines: Vec<Grade>,
    pub recommended: Vec<String>,
    pub probed_at: String,
}

#[derive(Serialize, Deserialize)]
struct ProbeRecord {
    /// None for the managed server.
    instance: Option<String>,
    probe: Probe,
}

pub fn probe(instance: Instance, options: &ProbeOptions) -> Result<Probe> {
    let Instance { context, config, .. } = instance;
    settings::proxy::pick_up(context, config)?;
    let server = instance.connect()?;
    let timeout = Duration::from_millis(config.probe_timeout_ms);
    let roster = Roster::of(instance, &server, CATALOGUE_TIMEOUT)?;
    let line = roster.as_ref().map_or_else(|| ServerLine::of(&server).into(), |roster| roster.line(&server));
    let catalogue = line.client.catalogue(&line.access, Instant::now() + CATALOGUE_TIMEOUT)?;
    let is_capped = |name: &str| roster.as_ref().is_some_and(|roster| roster.limits(name).per_month.is_some());
    let engines = choose(&catalogue, options, is_capped)?;
    let total = engines.len();
    context.events.step("probe", format!("Probing the engines of {}, {AT_A_TIME} at a time", server.name()));
    let tester = Tester::new(line, timeout, None);
    let done = Mutex::new(0);
    let refusal = OnceLock::new();
    let trials = parallel::map(&engines, AT_A_TIME, |engine| {
        if refusal.get().is_some() {
            return None;
        }
        let trial = try_out(context, &tester, roster.as_ref(), engine).map_err(|error| refusal.set(error)).ok()?;
        let mut done = locked(&done);
        *done += 1;
        context.events.emit(Event::Probed { engine: engine.name.clone(), done: *done, total });
        Some(trial)
    });
    if let Some(refusal) = refusal.into_inner() {
        return Err(refusal);
    }
    let trials: Vec<_> = trials.into_iter().flatten().collect();
    if let Some(roster) = &roster {
        let is_cut_off = roster::is_cut_off(instance, &trials);
        roster.note_trials(&trials, is_cut_off);
        if is_cut_off {
            let advice = instance.proxy_fault().unwrap_or_else(|| instance.network_advice());
            context.events.warn(WarningCode::NoEngineAnswered, format!("no engine could be reached. {advice}"));
        }
    }
    let engines = grade::rank(&trials, |name| catalogue.find(name).is_ok_and(|engine| engine.enabled));
    let probed_at = format!("{:.0}", jiff::Timestamp::now());
    let probe = Probe { recommended: grade::recommend(&engines), engines, probed_at };
    // This refuses a record of a newer release.
    Probe::last(instance)?;
    let kept = ProbeRecord { instance: instance.endpoint()?.map(|endpoint| endpoint.name()), probe };
    disk::write_record(&record(context), FORMAT, &kept)?;
    Ok(kept.probe)
}

impl Probe {
    /// Of the instance that is in use now, less the grades that the roster has since found untrue.
    pub fn last(instance: Instance) -> Result<Option<Self>> {
        let name = instance.endpoint()?.map(|endpoint| endpoint.name());
        let kept = disk::read_record::<ProbeRecord>(&record(instance.context), FORMAT)?.intact();
        let Some(ProbeRecord { mut probe, .. }) = kept.filter(|kept| kept.instance == name) else { return Ok(None) };
        let roster = Roster::recorded(instance);
        let health_of = roster.healths();
        probe.engines.retain(|grade| match health_of(&grade.name).health {
            Health::Good => grade.verdict == Verdict::Good,
            Health::Failing | Health::Resting => grade.verdict != Verdict::Good,
            Health::Untried => true,
        });
        probe.recommended.retain(|name| probe.engines.iter().any(|grade| grade.name == *name));
        Ok(Some(probe))
    }
}

/// An engine that may bill is probed only by name.
fn choose<'a>(
    catalogue: &'a Catalogue,
    options: &ProbeOptions,
    is_capped: impl Fn(&str) -> bool,
) -> Result<Vec<&'a Engine>> {
    let not_loaded = |error: Error| {
        let hint =
            format!("{} (a hidden or inactive engine can be probed once `engines apply` has named it)", error.hint);
        Error { hint, ..error }
    };
    let named = split_names(&options.engines).into_iter().map(|name| Ok(catalogue.find(&name)?.name.clone()));
    let named = named.collect::<Result<Vec<_>>>().map_err(not_loaded)?;
    let is_chosen = |engine: &&Engine| match named.as_slice() {
        [] => engine.is_general() && (engine.enabled || options.all) && !is_capped(&engine.name),
        named => named.contains(&engine.name),
    };
    let engines: Vec<_> = catalogue.engines.iter().filter(is_chosen).collect();
    if engines.is_empty() {
        let hint = "try the disabled ones with `engines probe --all`, or name some to `engines apply`";
        return Err(Error::new(Code::EnginesFailed, "no general engine is enabled", hint));
    }
    Ok(engines)
}

/// Asks no more than the engine's allowance, since a probe that provokes a block would spoil what it measures.
fn try_out(context: &Context, tester: &Tester, roster: Option<&Roster>, engine: &Engine) -> Result<Trial> {
    let name = &engine.name;
    let mut trial = Trial::new(name, engine.is_web());
    if let Some(roster) = roster {
        let ledger = roster.ledger();
        let state = &ledger.standing(name).state;
        if let Some(reason) = state.reason().filter(|_| state.is_blocked() && state.cause() != Some(Cause::Limited)) {
            return Ok(Trial::unasked(name, engine.is_web(), &format!("{reason}; not asked while it rests")));
        }
    }
    for question in probe_questions() {
        if let Some(roster) = roster {
            if !roster.spend_on_probe(name, trial.answers.is_empty()) {
                break;
            }
            if !roster.count_against_cap(name) {
                trial.failure = Some(FailedEngine::new(name, CAP_REACHED));
                break;
            }
        }
        tester.ask(&mut trial, question, None)?;
        let given_up_at = Instant::now() + if roster.is_some() { RATE_LIMIT_SUSPENSION } else { SUSPENSION };
        let will_be_asked = |failed: &FailedEngine| {
            let cause = Cause::of(&failed.reason);
            failed.is_suspended() && (!cause.is_block() || (cause == Cause::Limited && roster.is_some()))
        };
        if trial.failure.as_ref().is_some_and(will_be_asked) {
            context.events.notice(format!("Waiting until SearXNG asks {name} again, which takes under a minute"));
        }
        // A suspension is the failure of an earlier search: the engine was not asked at all.
        while Instant::now() < given_up_at && trial.failure.take_if(|failed| will_be_asked(failed)).is_some() {
            std::thread::sleep(Duration::from_secs(1));
            tester.ask(&mut trial, question, None)?;
        }
        if trial.failure.is_some() {
            break;
        }
    }
    Ok(trial)
}

fn record(context: &Context) -> PathBuf {
    context.layout.state().join("probe.json")
}
