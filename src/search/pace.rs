//! Spreads a burst of searches on an existing instance, because engines suspend an address that sends many at once.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::error::{Code, Error, Result};
use crate::instance::Call;
use crate::sys::sync::locked;

/// So many may go together before the gap applies.
const BURST: u32 = 4;

#[derive(Default)]
pub struct Pacer(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    /// Searches that wait or are being answered.
    active: usize,
    /// When the searches so far would all have gone, had each kept the gap.
    clear_at: Option<Instant>,
}

pub struct Turn<'a>(&'a Pacer);

impl Pacer {
    pub(super) fn wait_for_turn(&self, call: &Call) -> Result<Turn<'_>> {
        let gap = Duration::from_millis(call.config.pace_ms);
        // Half of the time is kept for the search itself.
        let time = locked(&self.0).book(Instant::now(), gap, call.time_left() / 2).ok_or_else(|| {
            let hint = "send fewer searches at once, or lower the gap with `searxng-bootstrap config set paceMs N`";
            Error::new(Code::RateLimited, "too many searches are waiting their turn", hint)
        })?;
        let turn = Turn(self);
        call.cancel.sleep_until(time).map(|()| turn)
    }
}

impl Queue {
    fn book(&mut self, now: Instant, gap: Duration, timeout: Duration) -> Option<Instant> {
        let allowance = gap * (BURST - 1);
        let backlog = self.clear_at.map_or(Duration::ZERO, |time| time.saturating_duration_since(now));
        // One search at a time is already paced by how long the engines take.
        let backlog = if self.active == 0 || gap.is_zero() { backlog.min(allowance) } else { backlog };
        let wait = Some(backlog.saturating_sub(allowance)).filter(|wait| *wait <= timeout)?;
        self.active += 1;
        self.clear_at = Some(now + backlog + gap);
        Some(now + wait)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        locked(&self.0.0).active -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAP: Duration = Duration::from_secs(1);

    #[test]
    fn a_burst_goes_at_once_and_the_rest_keep_the_gap_or_are_refused() {
        let mut queue = Queue::default();
        let now = Instant::now();
        let waits: Vec<_> = (0..8).map(|_| queue.book(now, GAP, 3 * GAP).map(|time| (time - now).as_secs())).collect();
        assert_eq!(waits, [Some(0), Some(0), Some(0), Some(0), Some(1), Some(2), Some(3), None]);
    }

    #[test]
    fn one_search_at_a_time_never_waits() {
        let mut queue = Queue::default();
        let now = Instant::now();
        for _ in 0..100 {
            assert_eq!(queue.book(now, GAP, GAP), Some(now));
            queue.active -= 1;
        }
    }
}
