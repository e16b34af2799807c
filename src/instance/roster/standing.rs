//! How one engine is doing. Times are seconds on the ledger's clock.

use serde::{Deserialize, Serialize};

use super::allowance::Allowance;
use super::limits::Limits;
use crate::provider::{Cause, OFF_TOPIC};

/// A block's first rest is longer than SearXNG's suspension for it, which derive.py sets.
const REST_AFTER_RATE_LIMIT: f64 = 300.0;
const REST_AFTER_REFUSAL: f64 = 900.0;
const REST_AFTER_FAILURES: f64 = 30.0;
const LONGEST_REST: f64 = 4.0 * 3600.0;
const ERRORS_BEFORE_REST: u32 = 2;
const EMPTY_LISTS_BEFORE_REST: u32 = 3;
/// An engine that gives junk for most queries still spares the others some.
const JUNK_LISTS_BEFORE_REST: u32 = 5;
/// An engine may find nothing because there is nothing. After so many times in a row, a test decides.
const BLANKS_BEFORE_TEST: u32 = 5;
const LEAST_TIME_BETWEEN_TESTS: f64 = 300.0;
/// How much the newest answer counts, in the trust and in the speed.
const NEWEST_SHARE: f64 = 0.3;
const TRUST_AFTER_BLANK: f64 = 0.95;
/// Lost trust comes back, so that an engine which has mended is asked again.
const DISTRUST_HALF_LIFE: f64 = 3600.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Standing {
    pub state: State,
    pub allowance: Allowance,
    /// How long its answers take.
    pub seconds: Option<f64>,
    pub has_worked: bool,
    /// And has not worked since.
    pub has_failed_test: bool,
    /// When it last answered or failed.
    pub heard_at: Option<f64>,
    pub tested_at: Option<f64>,
    /// When a failure is to be checked, or a rest is over.
    pub test_at: Option<f64>,
    /// When a process last took its test on.
    pub claimed_at: f64,
    /// A digest of the settings under which all this was learnt.
    pub settings: Option<String>,
    /// The recent share of good lists.
    trust: Option<f64>,
    /// Failures, and lists that say nothing, since its last good list for a user's search.
    strikes: u32,
    blanks: u32,
    /// Rests in a row. Each is twice as long as the last.
    rests: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    #[default]
    Untried,
    Good,
    /// It is still asked, after the others.
    Failing {
        reason: String,
    },
    /// `since` is its last failure.
    Resting {
        reason: String,
        since: f64,
        until: f64,
    },
}

/// What came of a user's search.
#[derive(Clone, Debug, PartialEq)]
pub enum ListOutcome {
    Good,
    /// No rows, or doubtful ones. The query may be the cause.
    Blank,
    Failed(String),
}

impl State {
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Untried | Self::Good => None,
            Self::Failing { reason } | Self::Resting { reason, .. } => Some(reason),
        }
    }

    pub fn cause(&self) -> Option<Cause> {
        self.reason().map(Cause::of)
    }

    pub fn rests_until(&self) -> Option<f64> {
        if let Self::Resting { until, .. } = self { Some(*until) } else { None }
    }

    /// It rests because its site refused us, and is sent nothing.
    pub fn is_blocked(&self) -> bool {
        self.rests_until().is_some() && self.cause().is_some_and(Cause::is_block)
    }
}

impl Standing {
    pub fn trust(&self, limits: &Limits, now: f64) -> f64 {
        let trust = self.trust.unwrap_or(limits.first_trust);
        let kept = 0.5_f64.powf((now - self.heard_at.unwrap_or(now)).max(0.0) / DISTRUST_HALF_LIFE);
        trust + (limits.first_trust - trust).max(0.0) * (1.0 - kept)
    }

    pub fn end_rest_if_over(&mut self, now: f64) {
        if let State::Resting { reason, until, .. } = &self.state
            && !(now..=now + LONGEST_REST).contains(until)
        {
            self.state = State::Failing { reason: reason.clone() };
        }
    }

    /// Of a search that asked it at `asked_at`.
    pub fn learn(&mut self, outcome: &ListOutcome, asked_at: f64, limits: &Limits, now: f64) {
        if let ListOutcome::Failed(reason) = outcome {
            return self.fail(reason, limits, now);
        }
        let took = (now - asked_at).max(0.0);
        self.seconds = Some(self.seconds.map_or(took, |seconds| blend(seconds, took)));
        // An answer that was under way when the block came does not end it.
        if matches!(self.state, State::Resting { since, .. } if asked_at < since) {
            return;
        }
        let trust = self.trust(limits, now);
        if *outcome == ListOutcome::Good {
            self.allowance.grow(limits, now);
            self.works(blend(trust, 1.0), now);
            (self.strikes, self.blanks, self.rests) = (0, 0, 0);
        } else if self.state.cause().is_some_and(|cause| !cause.is_of_list()) {
            self.works(trust, now);
        } else {
            (self.trust, self.heard_at) = (Some(trust * TRUST_AFTER_BLANK), Some(now));
            self.blanks = self.blanks.saturating_add(1);
            if self.blanks == BLANKS_BEFORE_TEST {
                self.test_soon(now);
            }
        }
    }

    pub fn fail(&mut self, reason: &str, limits: &Limits, now: f64) {
        let cause = Cause::of(reason);
        self.strikes = self.strikes.saturating_add(1);
        let enough = match cause {
            Cause::Captcha | Cause::Limited | Cause::Denied => 1,
            Cause::Timeout | Cause::Network | Cause::Other => ERRORS_BEFORE_REST,
            Cause::Empty => EMPTY_LISTS_BEFORE_REST,
            Cause::OffTopic => JUNK_LISTS_BEFORE_REST,
        };
        if self.strikes >= enough {
            self.rest(reason, limits, now);
        } else if self.state.rests_until().is_none() {
            self.state = State::Failing { reason: reason.to_owned() };
            self.test_soon(now);
        }
        (self.trust, self.heard_at) = (Some(blend(self.trust(limits, now), 0.0)), Some(now));
    }

    /// With the reason, if it did not pass.
    pub fn note_test(&mut self, failure: Option<&str>, limits: &Limits, now: f64) {
        (self.tested_at, self.has_failed_test) = (Some(now), failure.is_some());
        match failure {
            Some(reason) => {
                self.rest(reason, limits, now);
                (self.trust, self.heard_at) = (Some(blend(self.trust(limits, now), 0.0)), Some(now));
            }
            // An engine may know the test's answer and still give junk for users' queries.
            None if self.strikes > 0 && self.state.reason() == Some(OFF_TOPIC) => self.test_at = None,
            None => self.works(self.trust(limits, now).max(limits.first_trust), now),
        }
    }

    /// Takes back the failures of an engine that could not be reached, since no other could be.
    pub fn excuse(&mut self, now: f64) {
        if let Some(reason) = self.state.reason().filter(|_| !self.has_failed_test && !self.state.is_blocked()) {
            self.state = if self.has_worked { State::Failing { reason: reason.to_owned() } } else { State::Untried };
            (self.trust, self.strikes, self.test_at) = (None, 0, Some(now + REST_AFTER_FAILURES));
        }
    }

    fn works(&mut self, trust: f64, now: f64) {
        (self.state, self.has_failed_test) = (State::Good, false);
        (self.has_worked, self.trust, self.heard_at, self.test_at) = (true, Some(trust), Some(now), None);
    }

    /// A failure during a rest does not lengthen it, unless it is a longer kind of block.
    fn rest(&mut self, reason: &str, limits: &Limits, now: f64) {
        let (first, earlier) = (first_rest(Cause::of(reason)), self.state.cause().map(first_rest));
        if let State::Resting { since, until, .. } = &mut self.state
            && earlier >= Some(first)
        {
            *since = now;
            self.test_at = Some(*until);
            return;
        }
        // A block that has merely gone on shows nothing new about the allowance.
        if Cause::of(reason).is_block() && !self.state.cause().is_some_and(Cause::is_block) {
            self.allowance.shrink(limits, now);
        }
        let rests = if earlier == Some(first) { self.rests.min(16) } else { 0 };
        let until = now + (first * f64::from(1 << rests)).min(LONGEST_REST);
        self.state = State::Resting { reason: reason.to_owned(), since: now, until };
        (self.rests, self.test_at) = (rests + 1, Some(until));
    }

    fn test_soon(&mut self, now: f64) {
        self.test_at = Some(self.tested_at.map_or(now, |time| now.max(time + LEAST_TIME_BETWEEN_TESTS)));
    }
}

fn first_rest(cause: Cause) -> f64 {
    match cause {
        Cause::Limited => REST_AFTER_RATE_LIMIT,
        Cause::Captcha | Cause::Denied => REST_AFTER_REFUSAL,
        Cause::OffTopic | Cause::Empty | Cause::Timeout | Cause::Network | Cause::Other => REST_AFTER_FAILURES,
    }
}

fn blend(so_far: f64, newest: f64) -> f64 {
    so_far + NEWEST_SHARE * (newest - so_far)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits() -> Limits {
        Limits::built_in("any", false)
    }

    /// The length of the rest that each failure begins, when each comes as the last rest ends.
    fn rests(reasons: &[&str]) -> Vec<f64> {
        let (mut standing, mut now) = (Standing::default(), 0.0);
        let rest = |reason: &&str| {
            standing.fail(reason, &limits(), now);
            let length = standing.state.rests_until().map_or(0.0, |until| until - now);
            now += length + 1.0;
            standing.end_rest_if_over(now);
            length
        };
        reasons.iter().map(rest).collect()
    }

    #[test]
    fn a_block_rests_at_once_by_its_kind_and_other_failures_when_they_repeat() {
        assert_eq!(rests(&["too many requests", "too many requests", "CAPTCHA"]), [300.0, 600.0, 900.0]);
        assert_eq!(rests(&["timeout", "HTTP error", "timeout", "access denied"]), [0.0, 30.0, 60.0, 900.0]);
        assert_eq!(rests(&[OFF_TOPIC; 5]), [0.0, 0.0, 0.0, 0.0, 30.0]);
        assert_eq!(rests(&["CAPTCHA"; 40])[39], LONGEST_REST);
    }

    #[test]
    fn requests_under_way_at_a_block_neither_lengthen_nor_end_it() {
        let mut standing = Standing::default();
        for outcome in ["CAPTCHA", "CAPTCHA", "timeout"].map(|reason| ListOutcome::Failed(reason.into())) {
            standing.learn(&outcome, 0.0, &limits(), 1.0);
        }
        standing.learn(&ListOutcome::Good, 0.0, &limits(), 2.0);
        assert_eq!((standing.state.rests_until(), standing.allowance.size(&limits())), (Some(901.0), 7.0));
    }

    #[test]
    fn a_test_clears_an_error_but_not_junk() {
        for (reason, expected) in [("timeout", None), (OFF_TOPIC, Some(OFF_TOPIC))] {
            let mut standing = Standing::default();
            standing.fail(reason, &limits(), 0.0);
            standing.note_test(None, &limits(), 1.0);
            assert_eq!(standing.state.reason(), expected);
        }
    }
}
