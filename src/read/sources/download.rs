//! The race for a search's pages. They start from the first good list, with spares, and one that fails or is slow is
//! replaced at once. The race ends soon after enough are in, and all that have arrived by then are used.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use url::Url;

use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::home::cache::{Cache, CacheKind};
use crate::read::fetch::ReadProgress;
use crate::read::load::detour;
use crate::read::reader::{PageCopy, Reader, WantedCopy};
use crate::read::snapshot::Snapshot;
use crate::sys::sync::{Cancel, locked};

/// For each page, from its start.
const TIMEOUT_MS: u64 = 8000;
/// Pages that are fetched beyond those that are waited for.
const SPARES: usize = 4;
/// So that a search whose pages all refuse does not ask every site.
const MAX_REPLACEMENTS: usize = 6;
/// After this, a page is replaced, though it may still come.
const SLOW: Duration = Duration::from_secs(2);
/// A stored page counts as if it had taken this long, so that it does not shut out better ones that are not stored.
const USUAL_TIME: Duration = Duration::from_millis(700);
/// For the pages that were asked for: the best-ranked ones that have not failed.
const FOR_THE_BEST: Grace =
    Grace { share: 0.1, from_start: Duration::from_millis(250), to_convert: Duration::from_secs(2) };
const FOR_SPARES: Grace =
    Grace { share: 0.0, from_start: Duration::from_millis(100), to_convert: Duration::from_millis(100) };
/// A page becomes slow, or goes on to a browser, without a signal.
const TICK: Duration = Duration::from_millis(50);

/// Dropping it cancels the pages that are still under way.
pub struct PageRace(Arc<Race>);

pub enum PageOutcome {
    Read(Arc<Snapshot>),
    Failed(Error),
    /// It was not needed, or not waited for.
    Unread,
}

/// How long a page is still waited for when enough others are in.
struct Grace {
    /// Of the time that those took.
    share: f32,
    from_start: Duration,
    /// Once it has arrived.
    to_convert: Duration,
}

struct Race {
    reader: Reader,
    context: Context,
    config: Config,
    cancel: Cancel,
    standings: Mutex<Standings>,
    changed: Condvar,
}

struct Standings {
    /// How many pages are waited for.
    count: usize,
    /// The best first.
    order: Vec<String>,
    entrants: HashMap<String, Entrant>,
    /// The same sources were raced a moment ago. Only those that were read then are read, from the cache.
    earlier: Option<Results>,
}

/// Of the pages that a race did not leave unread.
type Results = HashMap<String, Result<()>>;

struct Entrant {
    started: Instant,
    progress: ReadProgress,
    /// With the time that it took.
    outcome: Option<(Result<PageCopy>, Duration)>,
}

impl PageRace {
    pub fn start(reader: &Reader, context: &Context, config: &Config, count: usize, cancel: &Cancel) -> Self {
        let mut config = config.clone();
        config.timeout_ms = config.timeout_ms.min(TIMEOUT_MS);
        let standings = Mutex::new(Standings { count, order: Vec::new(), entrants: HashMap::new(), earlier: None });
        let (reader, context, cancel) = (reader.clone(), context.clone(), cancel.child());
        Self(Arc::new(Race { reader, context, config, cancel, standings, changed: Condvar::new() }))
    }

    /// The good sources so far, the best first. It does not block.
    pub fn offer(&self, urls: &[&str]) {
        let mut standings = locked(&self.0.standings);
        if standings.order != urls {
            standings.order = urls.iter().map(ToString::to_string).collect();
            let earlier = self.0.cache().get(&self.0.key(&standings)).filter(|_| standings.entrants.is_empty());
            standings.earlier = earlier.filter(|it| it.age < self.0.max_age()).map(|it| it.value);
        }
        self.0.start_missing(&mut standings);
    }

    /// Takes the final order, and gives an outcome for each of its sources.
    pub fn finish(self, urls: &[&str], max_wait: Option<Duration>) -> Vec<PageOutcome> {
        self.offer(urls);
        let race = &self.0;
        // A page's own timeout comes first, unless it is a replacement.
        let deadline = Instant::now() + max_wait.unwrap_or(Duration::from_millis(race.config.timeout_ms) + TICK);
        let mut standings = locked(&race.standings);
        while let Some(left) =
            standings.end().map_or(deadline, |end| end.min(deadline)).checked_duration_since(Instant::now())
        {
            standings = race.changed.wait_timeout(standings, left.min(TICK)).unwrap_or_else(PoisonError::into_inner).0;
            race.start_missing(&mut standings);
        }
        if standings.earlier.is_none() && standings.arrivals().len() >= standings.count {
            race.cache().put(&race.key(&standings), &standings.results(), race.max_age());
        }
        urls.iter().map(|url| standings.outcome(url, &race.reader)).collect()
    }
}

impl Drop for PageRace {
    fn drop(&mut self) {
        self.0.cancel.cancel();
    }
}

impl Race {
    fn start_missing(self: &Arc<Self>, standings: &mut Standings) {
        for url in standings.missing().into_iter().filter(|_| self.cancel.check().is_ok()) {
            let (race, started, progress) = (self.clone(), Instant::now(), ReadProgress::default());
            standings.entrants.insert(url.clone(), Entrant { started, progress: progress.clone(), outcome: None });
            std::thread::spawn(move || {
                let page = race.read(&url, progress);
                let took = if page.as_ref().is_ok_and(|copy| copy.was_stored) { USUAL_TIME } else { started.elapsed() };
                let mut standings = locked(&race.standings);
                standings.entrants.entry(url).and_modify(|entrant| entrant.outcome = Some((page, took)));
                race.start_missing(&mut standings);
                race.changed.notify_all();
            });
        }
    }

    fn read(&self, address: &str, progress: ReadProgress) -> Result<PageCopy> {
        let wanted = WantedCopy { address, is_raw: false, offset: 0 };
        let mut copy = self.reader.copy_with_progress(&self.context, &self.config, wanted, progress, &self.cancel)?;
        copy.give_up_room();
        let [asked, arrived] = [address, &copy.snapshot.document.url].map(|url| Url::parse(url).ok());
        match asked.zip(arrived).and_then(|(asked, arrived)| detour::notice(&asked, &arrived)) {
            Some(notice) => Err(Error::new(Code::PageFailed, notice.trim_end_matches('.'), "use another source")),
            None => Ok(copy),
        }
    }

    fn cache(&self) -> Cache {
        Cache::open(&self.context.layout, CacheKind::Offsets, self.config.cache_ms > 0)
    }

    fn key(&self, standings: &Standings) -> String {
        let Config { allow_hosts, browser, ca_file, .. } = &self.config;
        format!("race {} {allow_hosts:?} {browser:?} {ca_file:?} {:?}", standings.count, standings.order)
    }

    fn max_age(&self) -> Duration {
        Duration::from_millis(self.config.cache_ms)
    }
}

impl Standings {
    /// The pages to start now.
    fn missing(&self) -> Vec<String> {
        let is_promising = |url: &&String| match (&self.earlier, self.entrants.get(*url)) {
            (Some(earlier), _) => earlier.get(*url).is_some_and(Result::is_ok),
            (_, None) => true,
            (_, Some(Entrant { outcome: Some((page, _)), .. })) => page.is_ok(),
            (_, Some(entrant)) => entrant.started.elapsed() < SLOW,
        };
        let room = (self.count + SPARES + MAX_REPLACEMENTS).saturating_sub(self.entrants.len());
        let field = self.order.iter().filter(is_promising).take(self.wanted().max(self.count + SPARES));
        field.filter(|url| !self.entrants.contains_key(*url)).take(room).cloned().collect()
    }

    fn wanted(&self) -> usize {
        self.earlier.as_ref().map_or(self.count, |earlier| earlier.values().flatten().count())
    }

    fn in_order(&self) -> impl Iterator<Item = &Entrant> {
        self.order.iter().filter_map(|url| self.entrants.get(url))
    }

    /// When each page came and how long it took, the earliest first.
    fn arrivals(&self) -> Vec<(Instant, Duration)> {
        let arrival = |entrant: &Entrant| match entrant.outcome {
            Some((Ok(_), took)) => Some((entrant.started + took, took)),
            _ => None,
        };
        let mut arrivals: Vec<_> = self.in_order().filter_map(arrival).collect();
        arrivals.sort();
        arrivals
    }

    /// When the race ends if nothing more happens, which may be past. Nothing while too few pages are in.
    fn end(&self) -> Option<Instant> {
        let count = self.wanted();
        let standing = self.in_order().filter(|entrant| !matches!(entrant.outcome, Some((Err(_), _))));
        let under_way: Vec<_> = standing.enumerate().filter(|(_, entrant)| entrant.outcome.is_none()).collect();
        let arrivals = self.arrivals();
        let Some(&(enough_at, took)) = arrivals.get(count.saturating_sub(1)) else {
            return under_way.is_empty().then(|| Instant::now() - TICK);
        };
        let wait_for = |(place, entrant): (usize, &Entrant)| {
            let grace = if place < count { FOR_THE_BEST } else { FOR_SPARES };
            let after_others = (grace.share > 0.0).then(|| enough_at + took.mul_f32(grace.share));
            let for_conversion = entrant.progress.is_converting().then(|| enough_at + grace.to_convert);
            [Some(entrant.started + grace.from_start), after_others, for_conversion]
        };
        under_way.into_iter().flat_map(wait_for).flatten().max().or(Some(Instant::now() - TICK))
    }

    fn results(&self) -> Results {
        let result = |(url, entrant): (&String, &Entrant)| {
            Some((url.clone(), entrant.outcome.as_ref()?.0.as_ref().map(drop).map_err(Error::clone)))
        };
        self.entrants.iter().filter(|(url, _)| self.order.contains(url)).filter_map(result).collect()
    }

    fn outcome(&self, url: &str, reader: &Reader) -> PageOutcome {
        let page = self.entrants.get(url).and_then(|entrant| entrant.outcome.as_ref()).map(|(page, _)| page);
        match (page, self.earlier.as_ref().and_then(|earlier| earlier.get(url))) {
            (Some(Ok(copy)), _) => {
                // The passages' offsets are counted in this copy.
                reader.record(copy, None);
                PageOutcome::Read(copy.snapshot.clone())
            }
            (Some(Err(error)), _) | (None, Some(Err(error))) => PageOutcome::Failed(error.clone()),
            _ => PageOutcome::Unread,
        }
    }
}
