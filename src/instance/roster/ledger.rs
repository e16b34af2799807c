//! Every engine's standing, and the requests under way. All of a profile's processes share it. It holds no query.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::limits::Limits;
use super::standing::{ListOutcome, Standing, State};
use crate::provider::Cause;

/// A request whose process was killed is forgotten after this long.
const BOOKING_LIFE: f64 = 60.0;
/// An older one hangs or is lost, and says nothing about the load.
const BOOKING_COUNTS_FOR: f64 = 8.0;
const PACED_QUERIES: usize = 10;
/// More than the second that the engine counts, since requests bunch up on their way.
const PACED_SECONDS: f64 = 1.5;
/// When nothing else can answer. It is longer than SearXNG's suspension after a 429, which derive.py sets.
const RATE_LIMIT_RETRY: f64 = 55.0;
const UNKNOWN_SECONDS: f64 = 1.0;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Ledger {
    /// A digest of the runtime and the proxy under which all this was learnt.
    pub network: String,
    /// A mended runtime may have engines that work again.
    pub built_at: Option<SystemTime>,
    pub clock: Clock,
    pub engines: BTreeMap<String, Standing>,
    pub bookings: Vec<Booking>,
    /// The last search or test reached no engine.
    pub is_cut_off: bool,
    /// When each paced engine's last few requests go.
    paced: BTreeMap<String, Vec<f64>>,
    retried_at: Option<f64>,
}

/// Seconds that never run backwards, whatever is done to the system's clock.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    pub now: f64,
    /// The system's time and uptime at that moment.
    wall: f64,
    uptime: f64,
}

/// One request to one engine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Booking {
    pub engine: String,
    /// Names its reply at the server.
    pub ticket: String,
    /// When it may be sent.
    pub at: f64,
    /// Whether its list must be on topic.
    pub is_judged: bool,
    /// Its process has ended, and no other has taken it over yet.
    pub is_left: bool,
}

/// From the most to the least fit to be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    /// It can also be asked for a second list.
    Plenty,
    Scarce,
    Spent,
    /// It rests, but has not refused us, so asking it does no harm.
    Failed,
    Blocked,
}

impl Ledger {
    pub fn standing(&self, engine: &str) -> &Standing {
        static UNTRIED: LazyLock<Standing> = LazyLock::new(Standing::default);
        self.engines.get(engine).unwrap_or(&UNTRIED)
    }

    pub fn standing_mut(&mut self, engine: &str) -> &mut Standing {
        self.engines.entry(engine.to_owned()).or_default()
    }

    /// With the system's time and uptime, in seconds.
    pub fn set_time(&mut self, wall: f64, uptime: f64) {
        // The uptime is in whole seconds and starts again at a boot, so it serves only when the time was set back.
        let passed = if wall >= self.clock.wall { wall - self.clock.wall } else { uptime - self.clock.uptime - 1.0 };
        let passed = passed.max(0.0);
        let now = self.clock.now + passed;
        self.clock = Clock { now, wall, uptime };
        self.engines.values_mut().for_each(|standing| standing.end_rest_if_over(now));
        self.bookings.retain(|booking| (now - booking.at).abs() < BOOKING_LIFE);
    }

    pub fn readiness(&self, engine: &str, limits: &Limits) -> Readiness {
        let Standing { state, allowance, .. } = self.standing(engine);
        let left = allowance.left(limits, self.clock.now);
        // More is kept while a batch is under way.
        let kept = allowance.kept(limits, self.clock.now) + self.under_way(|name| name == engine) as f64;
        match state {
            State::Resting { .. } if state.is_blocked() => Readiness::Blocked,
            State::Resting { .. } => Readiness::Failed,
            _ if left < 1.0 => Readiness::Spent,
            _ if left - 1.0 < kept || self.next_turn(engine) > self.clock.now => Readiness::Scarce,
            _ => Readiness::Plenty,
        }
    }

    /// Higher is better, among engines that have queries left. Among the spent, the least likely to block is.
    pub fn merit(&self, engine: &str, limits: &Limits) -> f64 {
        let (standing, now) = (self.standing(engine), self.clock.now);
        let left = standing.allowance.left(limits, now);
        if left < 1.0 {
            return (left - 1.0) / limits.headroom;
        }
        let fullness = left / standing.allowance.size(limits);
        let wait = self.next_turn(engine) - now + self.seconds(engine);
        let load = 1.0 + self.under_way(|name| name == engine) as f64 / 4.0;
        standing.trust(limits, now) * fullness / (0.5 + wait).powi(2) / load
    }

    /// How long its answers take.
    pub fn seconds(&self, engine: &str) -> f64 {
        self.standing(engine).seconds.unwrap_or(UNKNOWN_SECONDS)
    }

    pub fn under_way(&self, is_counted: impl Fn(&str) -> bool) -> usize {
        let is_recent = |booking: &&Booking| self.clock.now - booking.at < BOOKING_COUNTS_FOR;
        self.bookings.iter().filter(is_recent).filter(|booking| is_counted(&booking.engine)).count()
    }

    /// For a blocked engine: the seconds until it may be asked, should no other be able to answer.
    pub fn wait_for_retry(&self, engine: &str) -> Option<f64> {
        let state = &self.standing(engine).state;
        let State::Resting { since, until, .. } = *state else { return None };
        let retry_at = since.max(self.retried_at.unwrap_or(since)) + RATE_LIMIT_RETRY;
        let end = if state.cause() == Some(Cause::Limited) { until.min(retry_at) } else { until };
        state.is_blocked().then_some((end - self.clock.now).max(0.0))
    }

    pub fn book(&mut self, engine: &str, limits: &Limits, ticket: String, is_judged: bool) -> Booking {
        let (now, at) = (self.clock.now, self.next_turn(engine));
        if self.standing(engine).state.is_blocked() {
            self.retried_at = Some(now);
        }
        self.standing_mut(engine).allowance.spend(1.0, limits, now);
        if limits.is_paced {
            let turns = self.paced.entry(engine.to_owned()).or_default();
            turns.retain(|turn| *turn > now - PACED_SECONDS);
            turns.push(at);
        }
        let booking = Booking { engine: engine.to_owned(), ticket, at, is_judged, is_left: false };
        self.bookings.push(booking.clone());
        booking
    }

    /// Counts once, though several processes may see the reply. With no outcome, the engine was never asked.
    pub fn settle(&mut self, booking: &Booking, outcome: Option<&ListOutcome>, limits: &Limits) {
        let Some(index) = self.bookings.iter().position(|open| open.ticket == booking.ticket) else { return };
        self.bookings.remove(index);
        let now = self.clock.now;
        self.is_cut_off &= outcome != Some(&ListOutcome::Good);
        let standing = self.standing_mut(&booking.engine);
        if outcome.is_none_or(|outcome| matches!(outcome, ListOutcome::Failed(why) if Cause::of(why) == Cause::Network))
        {
            standing.allowance.spend(-1.0, limits, now);
        }
        if let Some(outcome) = outcome {
            standing.learn(outcome, booking.at, limits, now);
        }
    }

    fn next_turn(&self, engine: &str) -> f64 {
        let turn = self.paced.get(engine).and_then(|turns| turns.iter().nth_back(PACED_QUERIES - 1));
        turn.map_or(self.clock.now, |turn| (turn + PACED_SECONDS).clamp(self.clock.now, self.clock.now + BOOKING_LIFE))
    }
}

impl Clock {
    /// The same moment by the system's clock.
    pub fn timestamp(&self, time: f64) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_second((time - self.now + self.wall).round() as i64).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOON: f64 = 1_800_000_000.0;

    #[test]
    fn a_rest_keeps_its_length_when_the_clock_is_set_back() {
        let mut ledger = Ledger::default();
        ledger.set_time(NOON, 1000.0);
        ledger.standing_mut("brave").fail("too many requests", &Limits::built_in("brave", false), NOON);
        let mut rest_after = |seconds: f64| {
            ledger.set_time(NOON - 9.0 * 3600.0 + seconds, 1000.0 + seconds);
            ledger.standing("brave").state.rests_until().map(|until| until - ledger.clock.now)
        };
        assert_eq!([rest_after(101.0), rest_after(201.0), rest_after(302.0)], [Some(200.0), Some(100.0), None]);
    }

    #[test]
    fn a_paced_engine_never_gets_more_than_ten_in_a_second() {
        let (mut ledger, limits) = (Ledger::default(), Limits::built_in("keenable", false));
        let book = |number: u32| {
            ledger.set_time(NOON + f64::from(number) / 30.0, 0.0);
            ledger.book("keenable", &limits, number.to_string(), true).at
        };
        let turns: Vec<_> = (0..60).map(book).collect();
        assert!(turns[0] == NOON && turns.windows(11).all(|turns| turns[10] - turns[0] > 1.0), "{turns:?}");
    }
}
