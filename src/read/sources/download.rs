//! Gets a search's first pages at once. When one refuses or is slow, the next result is read too.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crate::config::Config;
use crate::error::Result;
use crate::home::Context;
use crate::read::fetch::{self, Fetcher};
use crate::read::snapshot::Snapshot;
use crate::read::{Reader, Resource};
use crate::sys::sync::Cancel;

/// For all pages together, from the end of the search.
const TIMEOUT: Duration = Duration::from_secs(8);
/// A page is slow after one part in so many of that time, which leaves the rest to the page that replaces it.
const SLOW_DIVISOR: u32 = 3;
/// So that a search whose pages all refuse does not knock at every door.
const MAX_REPLACEMENTS: usize = 6;

/// The outcome for each of the first addresses, as many as were tried. At most `count` are pages.
pub fn first_pages(
    reader: &Reader,
    context: &Context,
    config: &Config,
    urls: &[&str],
    count: usize,
    cancel: &Cancel,
) -> Vec<Result<Arc<Snapshot>>> {
    let began = Instant::now();
    let timeout = TIMEOUT.min(Duration::from_millis(config.timeout_ms));
    let patience = timeout / SLOW_DIVISOR;
    let urls = &urls[..urls.len().min(count + MAX_REPLACEMENTS)];
    let cancel = cancel.child();
    let (sender, receiver) = mpsc::channel();
    let start = |at: usize| {
        let job =
            Job { reader: reader.clone(), context: context.clone(), config: config.clone(), cancel: cancel.clone() };
        let url = urls[at].to_owned();
        let sender = sender.clone();
        std::thread::spawn(move || sender.send((at, job.load(&url, timeout))).is_ok());
        Attempt { slow_at: Instant::now() + patience, outcome: None }
    };

    let mut attempts: Vec<Attempt> = Vec::new();
    while attempts.iter().filter(|attempt| attempt.has_page()).count() < count && began.elapsed() < timeout {
        let missing = count.saturating_sub(attempts.iter().filter(|attempt| attempt.is_promising()).count());
        let next = attempts.len()..urls.len().min(attempts.len() + missing);
        if cancel.check().is_ok() {
            attempts.extend(next.map(start));
        }
        let pending = || attempts.iter().filter(|attempt| attempt.outcome.is_none());
        if pending().next().is_none() {
            break;
        }
        let soon_slow = pending().map(|attempt| attempt.slow_at).filter(|time| *time > Instant::now());
        let wake = soon_slow.fold(began + timeout, Instant::min);
        if let Ok((at, outcome)) = receiver.recv_timeout(wake.saturating_duration_since(Instant::now())) {
            attempts[at].outcome = Some(outcome);
        }
    }
    cancel.cancel();
    let waited = Duration::from_secs(began.elapsed().as_secs()).max(patience);
    attempts
        .into_iter()
        .map(|attempt| attempt.outcome.unwrap_or_else(|| Err(fetch::timed_out("the site", waited))))
        .collect()
}

struct Attempt {
    slow_at: Instant,
    outcome: Option<Result<Arc<Snapshot>>>,
}

impl Attempt {
    fn has_page(&self) -> bool {
        matches!(self.outcome, Some(Ok(_)))
    }

    fn is_promising(&self) -> bool {
        self.has_page() || (self.outcome.is_none() && Instant::now() < self.slow_at)
    }
}

/// What a thread needs to outlive the search that left it behind.
struct Job {
    reader: Reader,
    context: Context,
    config: Config,
    cancel: Cancel,
}

impl Job {
    fn load(&self, url: &str, timeout: Duration) -> Result<Arc<Snapshot>> {
        let fetcher = Fetcher::new(&self.context, &self.config, timeout, &self.cancel)?;
        let resource = Resource::new(&fetcher, url, false)?;
        let snapshot = self.reader.recent_copy(&resource, Duration::from_millis(self.config.cache_ms))?;
        // The passages' offsets are counted in this copy.
        self.reader.cache.record(&resource.key, &snapshot, None);
        Ok(snapshot)
    }
}

/// Pages that are fetched beyond those that are waited for, since some refuse and some are slow.
const SPARES: usize = 3;
/// The grace for a better-ranked page is this part of the time that the others took.
const GRACE_SHARE: f32 = 0.15;
const MAX_GRACE: Duration = Duration::from_millis(250);
/// No better-ranked page is given up sooner than this after its start.
const LEAST_CHANCE: Duration = Duration::from_millis(250);

/// Dropping it cancels the pages that are still under way.
pub struct PageRace(Arc<Race>);

pub enum PageOutcome {
    Read(Arc<Snapshot>),
    Failed(crate::error::Error),
    /// It was not needed, or not waited for.
    Unread,
}

struct Race {
    reader: Reader,
    context: Context,
    config: Config,
    cancel: Cancel,
    count: usize,
    standings: std::sync::Mutex<Standings>,
    changed: std::sync::Condvar,
}

#[derive(Default)]
struct Standings {
    order: Vec<String>,
    entrants: std::collections::HashMap<String, Entrant>,
}

struct Entrant {
    started: Instant,
    outcome: Option<(Instant, Result<crate::read::reader::PageCopy>)>,
}

impl PageRace {
    pub fn start(reader: &Reader, context: &Context, config: &Config, count: usize, cancel: &Cancel) -> Self {
        let mut config = config.clone();
        config.timeout_ms = config.timeout_ms.min(TIMEOUT.as_millis() as u64);
        Self(Arc::new(Race {
            reader: reader.clone(),
            context: context.clone(),
            config,
            cancel: cancel.child(),
            count,
            standings: Default::default(),
            changed: Default::default(),
        }))
    }

    pub fn offer(&self, urls: &[&str]) {
        let mut standings = crate::sys::sync::locked(&self.0.standings);
        standings.order = urls.iter().map(ToString::to_string).collect();
        self.0.start_missing(&mut standings);
    }

    pub fn finish(self, urls: &[&str], max_wait: Option<Duration>) -> Vec<PageOutcome> {
        self.offer(urls);
        let race = &self.0;
        let deadline = Instant::now() + max_wait.unwrap_or(Duration::from_millis(race.config.timeout_ms) * 2);
        let mut standings = crate::sys::sync::locked(&race.standings);
        loop {
            race.start_missing(&mut standings);
            let now = Instant::now();
            let end = standings.end(race.count).map_or(deadline, |end| end.min(deadline));
            if end <= now {
                break;
            }
            standings = race.changed.wait_timeout(standings, (end - now).min(MAX_GRACE)).unwrap().0;
        }
        let outcome = |url: &&str| match standings.entrants.get(*url).and_then(|entrant| entrant.outcome.as_ref()) {
            Some((_, Ok(copy))) => {
                race.reader.record(copy, None);
                PageOutcome::Read(copy.snapshot.clone())
            }
            Some((_, Err(error))) => PageOutcome::Failed(error.clone()),
            None => PageOutcome::Unread,
        };
        urls.iter().map(outcome).collect()
    }
}

impl Drop for PageRace {
    fn drop(&mut self) {
        self.0.cancel.cancel();
    }
}

impl Race {
    fn start_missing(self: &Arc<Self>, standings: &mut Standings) {
        let patience = Duration::from_millis(self.config.timeout_ms) / SLOW_DIVISOR;
        let is_promising = |url: &&String| {
            standings.entrants.get(*url).is_none_or(|entrant| match &entrant.outcome {
                Some((_, outcome)) => outcome.is_ok(),
                None => entrant.started.elapsed() < patience,
            })
        };
        let field: Vec<_> = standings.order.iter().filter(is_promising).take(self.count + SPARES).cloned().collect();
        for url in field {
            let is_full = standings.entrants.len() >= self.count + SPARES + MAX_REPLACEMENTS;
            if is_full || standings.entrants.contains_key(&url) || self.cancel.check().is_err() {
                continue;
            }
            standings.entrants.insert(url.clone(), Entrant { started: Instant::now(), outcome: None });
            let race = self.clone();
            std::thread::spawn(move || {
                let wanted = crate::read::reader::WantedCopy { address: &url, is_raw: false, offset: 0 };
                let outcome = race.reader.copy(&race.context, &race.config, wanted, &race.cancel);
                let mut standings = crate::sys::sync::locked(&race.standings);
                standings.entrants.entry(url).and_modify(|entrant| entrant.outcome = Some((Instant::now(), outcome)));
                race.start_missing(&mut standings);
                race.changed.notify_all();
            });
        }
    }
}

impl Standings {
    fn end(&self, count: usize) -> Option<Instant> {
        let entrants = || self.order.iter().filter_map(|url| self.entrants.get(url));
        let best = entrants().filter(|entrant| !matches!(entrant.outcome, Some((_, Err(_))))).take(count);
        let Some(last_start) = best.filter(|entrant| entrant.outcome.is_none()).map(|entrant| entrant.started).max()
        else {
            return Some(Instant::now() - Duration::from_millis(1));
        };
        let mut arrivals: Vec<_> = entrants()
            .filter_map(|entrant| {
                entrant.outcome.as_ref().filter(|(_, page)| page.is_ok()).map(|(at, _)| (*at, *at - entrant.started))
            })
            .collect();
        arrivals.sort();
        let (enough_at, took) = *arrivals.get(count - 1)?;
        Some((enough_at + took.mul_f32(GRACE_SHARE).min(MAX_GRACE)).max(last_start + LEAST_CHANCE))
    }
}
