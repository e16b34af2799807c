//! Which engine a search asks next, and when it has waited long enough. Pure: times are seconds since it began.

use crate::instance::roster::{Booking, Contender, Ledger, Readiness, Role};
use crate::provider::Cause;

/// After the first good list, a search waits for others until it is so old, but within the two bounds.
const GRACE_UNTIL: f64 = 1.0;
const SHORTEST_GRACE: f64 = 0.08;
const LONGEST_GRACE: f64 = 0.2;
/// For an engine whose results no other can give.
const LONG_GRACE: f64 = 2.0;
/// In multiples of an engine's usual time: the soonest to expect its list, and when another is asked beside it.
const SOONEST: f64 = 0.6;
const LATE: f64 = 1.7;
const NEVER_LATE_BEFORE: f64 = 0.8;
/// An engine that has not answered by then counts as one that cannot.
const OVERDUE: f64 = 4.0;
/// With more requests under way in the profile, a search asks only what it needs.
const CROWD: usize = 48;
/// What each answer counts towards the belief that there is nothing better to find.
const ENOUGH_EVIDENCE: u32 = 12;
const EVIDENCE_OF_PROVEN: u32 = 4;
const EVIDENCE_OF_UNPROVEN: u32 = 3;
const EVIDENCE_OF_JUNK: u32 = 2;

pub struct Schedule {
    /// Not asked so far.
    pub waiting: Vec<Contender>,
    pub asked: Vec<EngineRequest>,
    /// How many good web lists are enough.
    wanted: usize,
    ticket_prefix: String,
    has_begun: bool,
    has_asked_again: bool,
}

pub struct EngineRequest {
    pub contender: Contender,
    pub booking: Booking,
    /// Why the engine failed its last test, if it did.
    pub conviction: Option<Cause>,
    pub sent_at: f64,
    pub end: Option<(End, f64)>,
    is_proven: bool,
    usual_seconds: Option<f64>,
    late_at: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Good,
    Empty,
    Doubtful,
    Failed(Cause),
}

impl Schedule {
    pub fn new(contenders: Vec<Contender>, wanted: usize, ticket_prefix: String) -> Self {
        let waiting = contenders;
        Self { waiting, asked: Vec::new(), wanted, ticket_prefix, has_begun: false, has_asked_again: false }
    }

    /// Whether `book` may find something to ask.
    pub fn wants_more(&self, now: f64) -> bool {
        !self.has_begun || (!self.is_decided() && self.room(now) > 0)
    }

    /// Adds to `asked` what is to be asked now.
    pub fn book(&mut self, ledger: &mut Ledger, now: f64) {
        let is_crowded = ledger.under_way(|_| true) > CROWD;
        if self.in_time(now) == 0 {
            // A block costs more than the wait for an engine that is merely late.
            let worst = if self.may_still_answer(now) { Readiness::Scarce } else { Readiness::Spent };
            if !self.ask_best(ledger, now, |one, readiness| !one.limits.is_paid && readiness <= worst) {
                self.ask_late_again(ledger, now);
            }
        }
        // A second list is worth only what an engine can spare, unless the user wants them all.
        let spare = if self.wanted == usize::MAX { Readiness::Scarce } else { Readiness::Plenty };
        let can_spare = |one: &Contender, readiness| !one.limits.is_paid && !one.lacks_time_range && readiness <= spare;
        while !is_crowded && self.room(now) > 0 && self.ask_best(ledger, now, can_spare) {}
        if !std::mem::replace(&mut self.has_begun, true) {
            self.ask_all(ledger, now, |one, readiness| {
                let is_wanted = match one.role {
                    Role::Named => readiness < Readiness::Blocked,
                    Role::Topical | Role::Special => readiness < Readiness::Failed,
                    Role::FactBox => readiness < Readiness::Failed && !is_crowded,
                    Role::Web | Role::OpenApi => false,
                };
                is_wanted && !one.lacks_time_range
            });
        }
        if !self.may_still_answer(now)
            && !self.has_answer()
            && !self.ask_best(ledger, now, |one, readiness| one.limits.is_paid && readiness < Readiness::Blocked)
        {
            self.ask_last_resort(ledger, now);
        }
    }

    pub fn end(&mut self, index: usize, end: End, now: f64) {
        self.asked[index].end = Some((end, now));
    }

    /// When to look again if no reply comes first. Nothing once the search is over.
    pub fn next_look(&self, now: f64) -> Option<f64> {
        let open = || self.asked.iter().filter(|request| request.end.is_none());
        let last = open().map(|request| self.give_up_at(request)).filter(|time| *time > now).reduce(f64::max)?;
        let turns = open().flat_map(|request| [request.late_at, request.overdue_at()]);
        Some(turns.filter(|time| *time > now).fold(last, f64::min))
    }

    pub fn has_found(&self) -> bool {
        self.found_at().is_some()
    }

    /// The requests that the search rests on: those to web engines, if there are any.
    pub fn main(&self) -> impl Iterator<Item = &EngineRequest> {
        let has_web = self.asked.iter().any(|request| request.contender.role == Role::Web);
        let is_main = move |role: Role| if has_web { role == Role::Web } else { role.is_main() };
        self.asked.iter().filter(move |request| is_main(request.contender.role))
    }

    fn give_up_at(&self, request: &EngineRequest) -> f64 {
        let role = request.contender.role;
        let Some(found_at) = self.found_at() else {
            let has_open_list = self.asked.iter().any(|other| other.contender.role == Role::OpenApi && other.is_good());
            let is_needed = !matches!(role, Role::FactBox | Role::Special) && !has_open_list && !self.is_decided();
            return if is_needed || role == Role::Named { f64::INFINITY } else { request.late_at };
        };
        let grace_end = GRACE_UNTIL.clamp(found_at + SHORTEST_GRACE, found_at + LONGEST_GRACE);
        let may_come = request.sent_at + SOONEST * request.usual_seconds.unwrap_or(0.0) <= grace_end;
        match role {
            Role::Named => f64::INFINITY,
            Role::Topical | Role::Special => found_at + LONG_GRACE,
            Role::Web if self.main().filter(|request| request.is_good()).count() >= self.wanted => found_at,
            Role::Web | Role::FactBox if may_come => grace_end,
            Role::Web | Role::FactBox | Role::OpenApi => found_at,
        }
    }

    fn found_at(&self) -> Option<f64> {
        self.main().filter(|request| request.is_good()).filter_map(|request| Some(request.end?.1)).reduce(f64::min)
    }

    fn is_decided(&self) -> bool {
        self.has_found() || self.evidence() >= ENOUGH_EVIDENCE
    }

    fn evidence(&self) -> u32 {
        let evidence = |request: &EngineRequest| match request.end {
            _ if request.contender.role != Role::Web => 0,
            Some((End::Empty | End::Doubtful, _)) if request.is_proven => EVIDENCE_OF_PROVEN,
            Some((End::Empty | End::Doubtful, _)) => EVIDENCE_OF_UNPROVEN,
            Some((End::Failed(Cause::OffTopic), _)) => EVIDENCE_OF_JUNK,
            Some((End::Good | End::Failed(_), _)) | None => 0,
        };
        self.asked.iter().map(evidence).sum()
    }

    /// Whether engines have answered, if with nothing good. One doubtful list alone may be junk.
    fn has_answer(&self) -> bool {
        let count = |end| self.main().filter(|request| request.end.is_some_and(|(own, _)| own == end)).count();
        self.has_found() || count(End::Empty) > 0 || count(End::Doubtful) > 1
    }

    fn may_still_answer(&self, now: f64) -> bool {
        self.main().any(|request| request.end.is_none() && now < request.overdue_at())
    }

    /// Web requests that are under way and not late.
    fn in_time(&self, now: f64) -> usize {
        let is_in_time = |request: &&EngineRequest| request.end.is_none() && now < request.late_at;
        self.asked.iter().filter(|request| request.contender.role == Role::Web).filter(is_in_time).count()
    }

    /// How many more web requests could be of use. After empty lists, that is as many as would settle the matter.
    fn room(&self, now: f64) -> usize {
        let to_settle = ENOUGH_EVIDENCE.saturating_sub(self.evidence()).div_ceil(EVIDENCE_OF_PROVEN) as usize;
        let useful = if self.evidence() == 0 { self.wanted } else { self.wanted.min(to_settle) };
        useful.saturating_sub(self.in_time(now))
    }

    /// Says whether there was such a web engine.
    fn ask_best(&mut self, ledger: &mut Ledger, now: f64, is_allowed: impl Fn(&Contender, Readiness) -> bool) -> bool {
        let may_drop_filter = !self.has_answer();
        let rank = |(index, one): (usize, &Contender)| {
            let readiness = ledger.readiness(&one.name, &one.limits);
            let is_able = one.role == Role::Web && !one.lacks_page && (may_drop_filter || !one.lacks_time_range);
            let tier = (one.lacks_time_range, readiness.max(Readiness::Scarce), one.is_reserve);
            (is_able && is_allowed(one, readiness)).then(|| (tier, -ledger.merit(&one.name, &one.limits), index))
        };
        let ranked = self.waiting.iter().enumerate().filter_map(rank);
        let best = ranked.min_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
        best.map(|(.., index)| self.waiting.remove(index)).map(|best| self.ask(best, ledger, now)).is_some()
    }

    /// A request that hangs says little about the next, if the engine can spare one.
    fn ask_late_again(&mut self, ledger: &mut Ledger, now: f64) {
        let can_spare = |one: &Contender| ledger.readiness(&one.name, &one.limits) == Readiness::Plenty;
        let hangs = |request: &&EngineRequest| {
            let is_known = request.is_proven && request.usual_seconds.is_some_and(|usual| LATE * usual < OVERDUE);
            request.end.is_none() && is_known && !request.contender.limits.is_paid && can_spare(&request.contender)
        };
        let again = self.main().filter(|request| request.contender.role == Role::Web).find(hangs);
        if let Some(contender) = again.filter(|_| !self.has_asked_again).map(|request| request.contender.clone()) {
            self.has_asked_again = true;
            self.ask(contender, ledger, now);
        }
    }

    fn ask_all(&mut self, ledger: &mut Ledger, now: f64, is_wanted: impl Fn(&Contender, Readiness) -> bool) {
        let is_chosen =
            |one: &mut Contender| !one.lacks_page && is_wanted(one, ledger.readiness(&one.name, &one.limits));
        let chosen: Vec<_> = self.waiting.extract_if(.., is_chosen).collect();
        chosen.into_iter().for_each(|contender| self.ask(contender, ledger, now));
    }

    /// All at once: the engines that rest without having refused us, the open APIs, one engine that has just timed out,
    /// and one that only limited our rate.
    fn ask_last_resort(&mut self, ledger: &mut Ledger, now: f64) {
        let has_timed_out = |request: &&EngineRequest| {
            let end = request.end.map(|(end, _)| end);
            end == Some(End::Failed(Cause::Timeout))
                && request.conviction.is_none()
                && !request.contender.limits.is_paid
        };
        let again = self.main().filter(has_timed_out).min_by_key(|request| !request.is_proven);
        if let Some(contender) = again.filter(|_| !self.has_asked_again).map(|request| request.contender.clone()) {
            self.has_asked_again = true;
            self.ask(contender, ledger, now);
        }
        let is_due =
            |one: &&Contender| one.role.is_main() && !one.lacks_page && ledger.wait_for_retry(&one.name) == Some(0.0);
        let longest_quiet = |one: &&Contender, other: &&Contender| {
            let [one, other] = [one, other].map(|contender| ledger.standing(&contender.name));
            other
                .has_worked
                .cmp(&one.has_worked)
                .then(one.heard_at.unwrap_or(0.0).total_cmp(&other.heard_at.unwrap_or(0.0)))
        };
        let limited = self.waiting.iter().filter(is_due).min_by(longest_quiet).map(|one| one.name.clone());
        self.ask_all(ledger, now, |one, readiness| match one.role {
            Role::FactBox | Role::Special => false,
            _ => readiness < Readiness::Blocked || Some(&one.name) == limited.as_ref(),
        });
    }

    fn ask(&mut self, contender: Contender, ledger: &mut Ledger, now: f64) {
        let Contender { name, limits, role, .. } = &contender;
        let standing = ledger.standing(name);
        let conviction = standing.state.cause().filter(|_| standing.has_failed_test);
        let is_proven = standing.has_worked && standing.state.cause().is_none();
        let (usual_seconds, expected) = (standing.seconds, ledger.seconds(name));
        // In a crowd, requests wait their turn at the server.
        let queue = ledger.under_way(|_| true).saturating_sub(CROWD) as f64 / CROWD as f64 * expected;
        let booking =
            ledger.book(name, limits, format!("{}{}", self.ticket_prefix, self.asked.len()), *role == Role::Web);
        let sent_at = now + booking.at - ledger.clock.now;
        let late_at = sent_at + queue + (LATE * expected).clamp(NEVER_LATE_BEFORE, OVERDUE);
        self.asked.push(EngineRequest {
            contender,
            booking,
            conviction,
            sent_at,
            end: None,
            is_proven,
            usual_seconds,
            late_at,
        });
    }
}

impl EngineRequest {
    pub fn is_good(&self) -> bool {
        self.end.is_some_and(|(end, _)| end == End::Good)
    }

    fn overdue_at(&self) -> f64 {
        self.late_at.max(self.sent_at + OVERDUE)
    }
}

#[cfg(test)]
mod simulation;
