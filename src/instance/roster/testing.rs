//! When engines are tested: at the first install, in the background, and before an update.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::asking::ServerLine;
use super::contenders::{Contender, Role};
use super::ledger::{Ledger, Readiness};
use super::record::Member;
use super::standing::State;
use super::tester::{Tester, Trial};
use super::{Roster, questions};
use crate::config::Config;
use crate::error::{LogError, Result};
use crate::home::Context;
use crate::instance::{Connection, Instance};
use crate::provider::FailedEngine;
use crate::server::{background, supervisor};
use crate::sys::parallel;

const UNHURRIED: Duration = Duration::from_secs(45);
const MAX_AT_ONCE: usize = 24;
/// Once a process has taken an engine's test on, no other does for this long.
const CLAIM_SECONDS: f64 = 60.0;
/// A candidate that no search has asked for this long is tested.
const ROUTINE_SECONDS: f64 = 24.0 * 3600.0;
const ENOUGH_PASSED: usize = 2;
/// An engine's first request costs SearXNG much time, so the best candidates go ahead of the others.
const FIRST_TESTED: usize = 4;
const HEAD_START: Duration = Duration::from_millis(150);

/// Tests the engines that a plain search could ask, until two web engines have passed or `timeout` is over.
/// Returns the trials that have ended. The others go on in the background.
pub fn test_all(instance: Instance, timeout: Duration) -> Result<Option<(Roster, Vec<Trial>)>> {
    let deadline = Instant::now() + timeout;
    let connection = instance.connect()?;
    let Some(roster) = Roster::of(instance, &connection, timeout)? else { return Ok(None) };
    let mut waiting = roster.claim_tests(|ledger, contender| !ledger.standing(&contender.name).state.is_blocked());
    waiting.sort_by_key(|name| !roster.is_web(name));
    let tester = Arc::new(Tester::new(roster.line(&connection), timeout, Some(deadline)));
    let (sender, ended) = mpsc::channel();
    for (place, name) in waiting.iter().enumerate() {
        let (tester, sender, test) = (tester.clone(), sender.clone(), roster.test_of(name));
        std::thread::spawn(move || {
            std::thread::sleep(if place < FIRST_TESTED { Duration::ZERO } else { HEAD_START });
            sender.send(test(&tester)).ok();
        });
    }
    drop(sender);

    let mut trials = Vec::new();
    for trial in ended {
        trials.push(trial?);
        if trials.iter().filter(|trial| trial.is_web && trial.passed()).count() >= ENOUGH_PASSED {
            break;
        }
    }
    trials.sort_by(|one, other| one.name.cmp(&other.name));
    roster.note_trials(&trials, is_cut_off(instance, &trials));
    waiting.retain(|name| trials.iter().all(|trial| trial.name != *name));
    if !waiting.is_empty() {
        background::test_engines(instance.context, &waiting).log_error();
    }
    Ok(Some((roster, trials)))
}

/// Collects late replies, and tests the named engines, whose tests the caller has claimed, and any other that is due.
/// It starts no server.
pub fn test_due(context: &Context, names: Vec<String>) -> Result<()> {
    let Some(report) = supervisor::report(context)? else { return Ok(()) };
    let config = Config::load(context)?;
    let instance = Instance::new(context, &config);
    let connection = Connection::reported(report)?;
    let Some(roster) = Roster::of(instance, &connection, UNHURRIED)? else { return Ok(()) };
    let line = roster.line(&connection);
    std::thread::scope(|scope| {
        let late = scope.spawn(|| roster.collect_late(&line));
        roster.test_and_note(&line, names)?;
        late.join().expect("collecting does not panic");
        // A late failure may call for a test.
        roster.test_and_note(&line, Vec::new())
    })?;
    // The profile may have been cleaned in the meantime.
    if Roster::has_been_used(&context.layout) {
        roster.publish(&roster.ledger())?;
    }
    Ok(())
}

/// The web engines that a search could ask on the server behind `connection`, which need not be the profile's.
/// Those with a monthly cap are left out, since a test would be billed.
pub fn web_engines(instance: Instance, connection: &Connection) -> Result<Vec<String>> {
    let mut roster = Roster::recorded(instance);
    roster.set_members(connection.catalogue()?.engines.iter().map(Member::of).collect());
    let web = roster.in_play().into_iter().filter(|one| roster.is_web(&one.name) && one.limits.per_month.is_none());
    Ok(web.map(|contender| contender.name).collect())
}

/// Tests these web engines, and records nothing. A blocked one fails without being asked.
pub fn test_now(instance: Instance, connection: &Connection, names: &[String]) -> Result<Vec<Trial>> {
    let roster = Roster::recorded(instance);
    let tester = unhurried(&ServerLine::of(connection).into());
    let (ledger, language) = (roster.ledger(), questions::language(instance.config, roster.locale));
    let test = |name: &String| match &ledger.standing(name).state {
        state @ State::Resting { reason, .. } if state.is_blocked() => Ok(Trial::unasked(name, true, reason)),
        _ => tester.briefly(name, true, language, ledger.clock.now as usize, None),
    };
    parallel::map(names, MAX_AT_ONCE, test).into_iter().collect()
}

/// Whether the network or the proxy is at fault, so that these trials say nothing about their engines.
pub fn is_cut_off(instance: Instance, trials: &[Trial]) -> bool {
    if trials.iter().all(|trial| trial.failure.is_none()) || trials.iter().any(|trial| trial.with_results().count() > 0)
    {
        return false;
    }
    let is_unreachable = |trial: &Trial| trial.failure.as_ref().is_some_and(FailedEngine::was_unreachable);
    let reached_none = trials.iter().any(is_unreachable) && !trials.iter().any(Trial::was_reached);
    reached_none || instance.proxy_fault().is_some()
}

impl Roster {
    pub fn note_trials(&self, trials: &[Trial], is_cut_off: bool) {
        self.update(|ledger| {
            let now = ledger.clock.now;
            ledger.is_cut_off = is_cut_off;
            for trial in trials {
                let standing = ledger.standing_mut(&trial.name);
                match is_cut_off {
                    true => standing.excuse(now),
                    false => standing.note_test(trial.reason().as_deref(), &self.limits(&trial.name), now),
                }
            }
        });
    }

    /// False if the engine has no query to spare. The first is always allowed.
    pub fn spend_on_probe(&self, name: &str, is_first: bool) -> bool {
        let limits = self.limits(name);
        self.update(|ledger| {
            let now = ledger.clock.now;
            let allowance = &mut ledger.standing_mut(name).allowance;
            let is_allowed = is_first || allowance.left(&limits, now) >= 1.0;
            allowance.spend(f64::from(u8::from(is_allowed)), &limits, now);
            is_allowed
        })
    }

    /// Has the engines that are due tested in another process.
    pub fn test_in_background(&self) {
        let ledger = self.ledger();
        // Most searches find none, and so take no lock.
        if self.in_play().iter().any(|contender| self.is_due(&ledger, contender)) {
            let due = self.claim_tests(|ledger, contender| self.is_due(ledger, contender));
            if !due.is_empty() {
                background::test_engines(&self.context, &due).log_error();
            }
        }
    }

    pub(super) fn next_test(&self, contender: &Contender, ledger: &Ledger) -> Option<f64> {
        let standing = ledger.standing(&contender.name);
        let is_candidate = self.is_automatic() && contender.is_reserve;
        let routine = is_candidate.then(|| standing.heard_at.map_or(0.0, |time| time + ROUTINE_SECONDS));
        standing.test_at.or(routine).filter(|_| contender.limits.per_month.is_none())
    }

    fn is_due(&self, ledger: &Ledger, contender: &Contender) -> bool {
        let Contender { name, limits, role, .. } = contender;
        let has_allowance = *role != Role::Web || ledger.readiness(name, limits) != Readiness::Spent;
        let is_asked_now = ledger.standing(name).state == State::Untried && ledger.under_way(|other| other == name) > 0;
        has_allowance && !is_asked_now && self.next_test(contender, ledger).is_some_and(|time| time <= ledger.clock.now)
    }

    /// Takes these tests on, so that no other process makes them too.
    fn claim_tests(&self, is_wanted: impl Fn(&Ledger, &Contender) -> bool) -> Vec<String> {
        self.update(|ledger| {
            let now = ledger.clock.now;
            let mut wanted = self.in_play();
            wanted.retain(|contender| contender.limits.per_month.is_none() && is_wanted(ledger, contender));
            for Contender { name, limits, .. } in &wanted {
                let standing = ledger.standing_mut(name);
                standing.allowance.spend(1.0, limits, now);
                (standing.test_at, standing.claimed_at) = (Some(now + CLAIM_SECONDS), now);
            }
            wanted.into_iter().map(|contender| contender.name).collect()
        })
    }

    fn test_and_note(&self, line: &Arc<ServerLine>, mut names: Vec<String>) -> Result<()> {
        names.extend(self.claim_tests(|ledger, contender| self.is_due(ledger, contender)));
        // SearXNG would ask its default engines in place of one that it has not loaded.
        names.retain(|name| self.members.iter().any(|member| member.name == *name));
        let ledger = self.ledger();
        names.retain(|name| !ledger.standing(name).state.is_blocked());
        let tester = unhurried(line);
        // Each is noted as it ends, unless the network may be the cause.
        let test = |name: &String| {
            let trial = self.test_of(name)(&tester)?;
            if trial.was_reached() {
                self.note_trials(std::slice::from_ref(&trial), false);
            }
            Ok(trial)
        };
        let mut trials = parallel::map(&names, MAX_AT_ONCE, test).into_iter().collect::<Result<Vec<_>>>()?;
        // Only an engine that has just answered can tell whether these hang, or the network is down.
        let has_witness = self.update(|ledger| {
            let is_recent = |time: f64| ledger.clock.now - time < CLAIM_SECONDS;
            ledger.engines.values().any(|one| one.state == State::Good && one.heard_at.is_some_and(is_recent))
        });
        let is_undecided = !has_witness && is_cut_off(self.instance(), &trials);
        trials.retain(|trial| !trial.was_reached());
        if !is_undecided && !trials.is_empty() {
            self.note_trials(&trials, false);
        }
        Ok(())
    }

    /// The claim decides the question and the ticket, so a process that takes a test over gets the same reply.
    fn test_of(&self, name: &str) -> impl FnOnce(&Tester) -> Result<Trial> + Send + use<> {
        let turn = (self.ledger().standing(name).claimed_at * 1000.0) as usize + name.len();
        let (name, is_web) = (name.to_owned(), self.is_web(name));
        let language = questions::language(&self.config, self.locale);
        move |tester| tester.briefly(&name, is_web, language, turn, Some(&format!("test {name} {turn}")))
    }
}

fn unhurried(line: &Arc<ServerLine>) -> Tester {
    Tester::new(line.clone(), UNHURRIED, Some(Instant::now() + UNHURRIED))
}
