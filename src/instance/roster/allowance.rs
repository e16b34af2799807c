//! How many queries an engine has left: a bucket that refills with time, and whose size is learnt.

use serde::{Deserialize, Serialize};

use super::limits::Limits;

const SHRINK_AFTER_BLOCK: f64 = 0.7;
const GROWTH_PER_ANSWER: f64 = 0.02;
const LEAST_SCALE: f64 = 0.25;
const GREATEST_SCALE: f64 = 1.5;
/// In buckets. Without a bound, a long overload would take hours to pay back.
const MAX_USED: f64 = 3.0;
const DEMAND_HALF_LIFE: f64 = 300.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Allowance {
    /// Queries that had not been paid back at the time `at`.
    used: f64,
    /// The queries of the last few minutes before `at`. Each counts less as it ages.
    demand: f64,
    at: f64,
    /// What the limits are multiplied by.
    scale: f64,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { used: 0.0, demand: 0.0, at: 0.0, scale: 1.0 }
    }
}

impl Allowance {
    pub fn size(&self, limits: &Limits) -> f64 {
        (limits.burst * self.scale(limits)).max(1.0)
    }

    /// Negative when it is overdrawn.
    pub fn left(&self, limits: &Limits, now: f64) -> f64 {
        self.size(limits) - self.used(limits, now)
    }

    /// What is kept for searches that have no other list: half, or as much as has been asked of it lately.
    pub fn kept(&self, limits: &Limits, now: f64) -> f64 {
        let size = self.size(limits);
        (size / 2.0).floor().max(self.demand(now).min(size - 1.0))
    }

    /// A negative number gives queries back.
    pub fn spend(&mut self, queries: f64, limits: &Limits, now: f64) {
        self.used = (self.used(limits, now) + queries).clamp(0.0, MAX_USED * self.size(limits));
        (self.demand, self.at) = ((self.demand(now) + queries).max(0.0), now);
    }

    pub fn shrink(&mut self, limits: &Limits, now: f64) {
        self.scale = (self.scale(limits) * SHRINK_AFTER_BLOCK).max(LEAST_SCALE);
        (self.used, self.at) = (self.size(limits), now);
    }

    /// After an answer. Only one that came with nothing left shows that the first guess was too low.
    pub fn grow(&mut self, limits: &Limits, now: f64) {
        let bound = if self.left(limits, now) < 1.0 { GREATEST_SCALE } else { self.scale.max(1.0) };
        self.scale = (self.scale(limits) + GROWTH_PER_ANSWER).min(bound);
    }

    fn demand(&self, now: f64) -> f64 {
        self.demand * 0.5_f64.powf((now - self.at).max(0.0) / DEMAND_HALF_LIFE)
    }

    fn used(&self, limits: &Limits, now: f64) -> f64 {
        // An answer past the burst shows a larger bucket, and says little about how fast it refills.
        let refilled = (now - self.at).max(0.0) / 60.0 * limits.per_minute * self.scale(limits).min(1.0);
        (self.used - refilled).max(0.0)
    }

    fn scale(&self, limits: &Limits) -> f64 {
        self.scale.clamp(LEAST_SCALE, if limits.may_grow { GREATEST_SCALE } else { 1.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_refills_shrinks_after_a_block_and_grows_while_none_comes() {
        let limits = Limits { burst: 10.0, per_minute: 2.0, ..Limits::built_in("any", false) };
        let mut allowance = Allowance::default();
        allowance.spend(10.0, &limits, 0.0);
        assert_eq!([0.0, 90.0, 9000.0].map(|now| allowance.left(&limits, now)), [0.0, 3.0, 10.0]);

        allowance.shrink(&limits, 0.0);
        assert_eq!(allowance.left(&limits, 9000.0), 7.0);
        (0..100).for_each(|_| allowance.grow(&limits, 9000.0));
        assert_eq!(allowance.size(&limits), 10.0, "an engine that is never run dry shows nothing more");

        for _ in 0..100 {
            allowance.spend(20.0, &limits, 9000.0);
            allowance.grow(&limits, 9000.0);
        }
        assert_eq!((allowance.size(&limits), allowance.size(&Limits { may_grow: false, ..limits })), (15.0, 10.0));
    }
}
