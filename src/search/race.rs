//! Asks the managed server's engines one by one, as the schedule says, and judges each list as it arrives.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::explain::Aftermath;
use super::fuse::fuse;
use super::job::{SearchJob, spelled};
use super::junk::Judgement;
use super::schedule::{End, EngineRequest, Schedule};
use crate::error::{Error, Result};
use crate::instance::roster::{Contender, ListOutcome, MonthlyUse, Role, Roster, ServerLine};
use crate::instance::{Call, Connection};
use crate::provider::{Cause, FailedEngine, NO_RESULTS, OFF_TOPIC, Query, Reply, Topic};
use crate::sys::digest;
use crate::sys::sync::{Cancel, locked};

/// A request may outlast its search by this long, since its list still teaches the ledger.
const WAIT_FOR_LATE: Duration = Duration::from_secs(30);
/// After so many quiet seconds, the server may be asleep.
const QUIET_SECONDS: f64 = 20.0;

/// The searches of this process that have replied while some of their requests were under way.
#[derive(Default)]
pub struct Stragglers(Mutex<Vec<(Weak<Roster>, String)>>);

pub struct Finish {
    pub reply: Reply,
    /// Why the reply is no answer, if it is none.
    pub failure: Option<Error>,
}

struct EngineRace<'a> {
    call: &'a Call<'a>,
    job: &'a SearchJob<'a>,
    query: &'a Query,
    roster: Arc<Roster>,
    line: Arc<ServerLine>,
    schedule: Schedule,
    /// By the index of their requests.
    lists: Vec<Option<Reply>>,
    began: Instant,
}

/// A request's index and what came of it.
type Arrival = Result<(usize, Reply, Option<ListOutcome>)>;

pub fn run(
    call: &Call,
    connection: &Connection,
    mut roster: Roster,
    job: &SearchJob,
    late: &Stragglers,
) -> Result<Finish> {
    let line = roster.line(connection);
    let (query, _) = spelled(call, &line, &job.query)?;
    if !roster.contenders(&query).iter().any(|contender| contender.role.is_main()) {
        // SearXNG may have failed to load the recorded engines, or have loaded others since.
        roster.renew_members(connection, call.time_left())?;
    }
    wake(call, &line, &roster);
    let used = MonthlyUse::read(&call.context.layout);
    let is_within_cap = |one: &Contender| one.limits.per_month.is_none_or(|cap| used.allows(&one.name, cap));
    let (mut contenders, capped): (Vec<_>, Vec<_>) = roster.contenders(&query).into_iter().partition(is_within_cap);
    // They act on an amount or on a pair of languages such as en-de, so other queries are spared the request.
    let may_be_special = query.text.contains(|letter: char| letter.is_ascii_digit() || letter == '-');
    contenders.retain(|contender| contender.role != Role::Special || may_be_special);

    let ticket_prefix = format!("{:.16}-", digest::random());
    let schedule = Schedule::new(contenders, call.config.engines_per_search, ticket_prefix.clone());
    let (roster, began) = (Arc::new(roster), Instant::now());
    late.add(&roster, ticket_prefix);
    let mut race = EngineRace { call, job, query: &query, roster, line, schedule, lists: Vec::new(), began };
    race.ask()?;
    Ok(race.conclude(&capped))
}

/// The time that the server takes to wake would otherwise make every engine seem late.
fn wake(call: &Call, line: &ServerLine, roster: &Roster) {
    let ledger = roster.ledger();
    let heard_at = ledger.engines.values().filter_map(|standing| standing.heard_at).fold(0.0, f64::max);
    if ledger.clock.now - heard_at > QUIET_SECONDS.min(call.config.idle_seconds as f64).max(1.0) {
        line.client.is_up("healthz", &line.access, call.time_left());
    }
}

impl EngineRace<'_> {
    fn ask(&mut self) -> Result<()> {
        let (sender, arrivals) = mpsc::channel();
        let interrupt = sender.clone();
        let _watch = self.call.cancel.watch(move || drop(interrupt.send(Err(Cancel::error()))));
        self.call.cancel.check()?;
        while !self.call.time_left().is_zero() {
            let now = self.now();
            if self.schedule.wants_more(now) {
                self.roster.update(|ledger| self.schedule.book(ledger, now));
            }
            for index in self.lists.len()..self.schedule.asked.len() {
                self.send(index, sender.clone());
                self.lists.push(None);
            }
            let Some(next_look) = self.schedule.next_look(now) else { break };
            let pause = Duration::try_from_secs_f64((next_look - self.now()).max(0.0)).unwrap_or(Duration::MAX);
            let first = arrivals.recv_timeout(pause.min(self.call.time_left())).ok();
            for arrival in first.into_iter().chain(arrivals.try_iter()) {
                let (index, list, outcome) = arrival?;
                self.take(index, list, outcome);
            }
        }
        Ok(())
    }

    fn send(&self, index: usize, sender: Sender<Arrival>) {
        let EngineRequest { contender, booking, sent_at, .. } = &self.schedule.asked[index];
        let time_range = self.query.time_range.clone().filter(|_| !contender.lacks_time_range);
        let query = Query { time_range, ..self.query.clone() };
        let (roster, line, booking) = (self.roster.clone(), self.line.clone(), booking.clone());
        let (turn, deadline) = (self.began + Duration::from_secs_f64(*sent_at), self.call.deadline + WAIT_FOR_LATE);
        std::thread::spawn(move || {
            std::thread::sleep(turn.saturating_duration_since(Instant::now()));
            let answer = roster.ask(&line, &booking, &query, deadline);
            // Only a request that is still under way holds the roster.
            drop(roster);
            sender.send(answer.map(|(list, outcome)| (index, list, outcome))).ok();
        });
    }

    fn take(&mut self, index: usize, mut list: Reply, outcome: Option<ListOutcome>) {
        let EngineRequest { contender, conviction, .. } = &self.schedule.asked[index];
        let name = &contender.name;
        let blank_reason = if list.sources.is_empty() { NO_RESULTS } else { OFF_TOPIC };
        let failure = match &outcome {
            Some(ListOutcome::Failed(reason)) => Some(reason.as_str()),
            // From an engine that failed its test in this very way, it is no answer.
            Some(ListOutcome::Blank) if contender.role == Role::Web && *conviction == Some(Cause::of(blank_reason)) => {
                Some(blank_reason)
            }
            Some(ListOutcome::Good | ListOutcome::Blank) | None => None,
        };
        if let Some(reason) = failure.filter(|_| list.failed_engines.is_empty()) {
            list.failed_engines.push(FailedEngine::new(name, reason));
        }
        let end = match list.failed_engines.first() {
            Some(failed) => End::Failed(Cause::of(&failed.reason)),
            None if !list.sources.iter().any(|source| self.job.sites.allow(&source.url)) => End::Empty,
            None if outcome == Some(ListOutcome::Good) => End::Good,
            None => End::Doubtful,
        };
        self.lists[index] = Some(list);
        self.schedule.end(index, end, self.now());
        if end == End::Good && self.schedule.has_found() {
            let mut so_far = fuse(self.usable(|request| request.is_good()));
            self.job.narrow(&mut so_far, self.call.config);
            (self.job.on_sources)(&so_far.sources);
        }
    }

    /// Lists that lack the time range serve only for want of one that has it.
    fn usable(&self, is_wanted: impl Fn(&EngineRequest) -> bool) -> Vec<Reply> {
        let has_filtered = self.schedule.main().any(|request| request.is_good() && !request.contender.lacks_time_range);
        let arrived = self.schedule.asked.iter().zip(&self.lists).filter(|(request, _)| is_wanted(request));
        let arrived = arrived.filter(|(request, _)| !(has_filtered && request.contender.lacks_time_range));
        arrived.filter_map(|(_, list)| list.clone()).collect()
    }

    fn conclude(self, capped: &[Contender]) -> Finish {
        let has_web = self.schedule.main().any(|request| request.contender.role == Role::Web);
        // The rows of an open API that is asked beside a web engine which then answers would only dilute its list.
        let is_shown = |request: &EngineRequest| request.contender.role != Role::OpenApi || !self.schedule.has_found();
        let mut lists = self.usable(is_shown);
        // Junk is passed on for the rule that two engines which agree are both right.
        let is_junk = |list: &Reply| list.failed_engines.iter().any(|failed| failed.reason == OFF_TOPIC);
        let junk: Vec<_> =
            lists.iter().filter(|list| is_junk(list)).flat_map(|list| list.failed_engines.clone()).collect();
        lists.iter_mut().filter(|list| is_junk(list)).for_each(|list| list.failed_engines.clear());
        let mut reply = fuse(lists);
        if !self.query.names_engines {
            let topic = if has_web { Topic::of(&self.query.text) } else { Topic::of(&self.query.text).lenient() };
            Judgement::of(&topic, &reply.sources, &junk).apply(&topic, &mut reply);
        }
        self.blame(&reply);
        let aftermath =
            Aftermath { call: self.call, query: self.query, roster: &self.roster, schedule: &self.schedule, capped };
        let failure = aftermath.explain(&mut reply).err();
        self.roster.test_in_background();
        Finish { reply, failure }
    }

    /// Only another engine's good list shows that an empty or an unrelated one was its engine's fault.
    fn blame(&self, reply: &Reply) {
        let fault = |(request, list): (&EngineRequest, &Option<Reply>)| {
            let name = &request.contender.name;
            let reason = match request.end?.0 {
                _ if request.contender.role != Role::Web || !self.schedule.has_found() => return None,
                End::Empty | End::Failed(Cause::Empty) if list.as_ref()?.sources.is_empty() => NO_RESULTS,
                End::Doubtful if reply.failure_of(name).is_some() => OFF_TOPIC,
                _ => return None,
            };
            Some((name.clone(), reason))
        };
        let faults: Vec<_> = self.schedule.asked.iter().zip(&self.lists).filter_map(fault).collect();
        if !faults.is_empty() {
            self.roster.update(|ledger| {
                let now = ledger.clock.now;
                for (name, reason) in &faults {
                    ledger.standing_mut(name).fail(reason, &self.roster.limits(name), now);
                }
            });
        }
    }

    fn now(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }
}

impl Stragglers {
    fn add(&self, roster: &Arc<Roster>, ticket_prefix: String) {
        let mut searches = locked(&self.0);
        searches.retain(|(roster, _)| roster.strong_count() > 0);
        searches.push((Arc::downgrade(roster), ticket_prefix));
    }

    /// For a process that is about to end.
    pub fn leave_behind(&self) {
        let searches = std::mem::take(&mut *locked(&self.0));
        let open = searches.into_iter().filter_map(|(roster, prefix)| Some((roster.upgrade()?, prefix)));
        let (rosters, prefixes): (Vec<_>, Vec<_>) = open.unzip();
        if let Some(roster) = rosters.last() {
            roster.leave_behind(&prefixes);
        }
    }
}
