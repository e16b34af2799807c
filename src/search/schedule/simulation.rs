//! The schedule and the ledger against the engines of benches/network.py, in simulated time.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::{End, Schedule};
use crate::instance::roster::{Booking, Contender, Ledger, Limits, ListOutcome, Role};
use crate::provider::{Cause, OFF_TOPIC};

const BURSTS: [(&str, u32, u32); 8] = [
    ("google cse", 13, 40),
    ("duckduckgo web", 5, 20),
    ("duckduckgo", 5, 13),
    ("brave", 3, 8),
    ("yandex", 7, 7),
    ("swisscows", 5, 20),
    ("mojeek", 4, 4),
    ("gmx", 5, 20),
];
const ENGINE_TIMEOUT: f64 = 6.0;
const START: f64 = 1e9;

struct Engine {
    median: f64,
    burst: f64,
    per_second: f64,
    left: f64,
    at: f64,
    blocked_until: f64,
}

struct Network {
    rng: Rng,
    engines: BTreeMap<&'static str, Engine>,
    provoked: BTreeSet<String>,
}

#[derive(Debug, Default)]
struct Tally {
    /// Of each search: when it began, how long it took, and whether it found a good list.
    searches: Vec<(f64, f64, bool)>,
    provoked: usize,
}

enum Event {
    Look(usize),
    Reply(usize, usize, ListOutcome),
}

impl Network {
    /// Bing always answers. Of the scraped engines, the first `scraped` do.
    fn new(seed: u64, scraped: usize, has_api: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let unlimited = [("bing", 1_000_000, 1_000_000)].into_iter().chain(has_api.then_some(("keenable", 1000, 1000)));
        let mut engine = |(name, least, most): (&'static str, u32, u32)| {
            let burst = f64::from(rng.u32(least..=most));
            let (median, per_second) = (0.5 + 0.7 * rng.f64(), (2.0 + 2.0 * rng.f64()) / 60.0);
            (name, Engine { median, burst, per_second, left: burst, at: 0.0, blocked_until: 0.0 })
        };
        let engines = BURSTS.into_iter().take(scraped).chain(unlimited).map(&mut engine).collect();
        Self { rng, engines, provoked: BTreeSet::new() }
    }

    /// With the time that it takes.
    fn answer(&mut self, name: &str, now: f64) -> (ListOutcome, f64) {
        let refusal = ListOutcome::Failed("too many requests".into());
        let Some(engine) = self.engines.get_mut(name) else { return (refusal, 0.5) };
        (engine.left, engine.at) = (engine.burst.min(engine.left + (now - engine.at) * engine.per_second), now);
        if now >= engine.blocked_until && engine.left < 1.0 {
            engine.blocked_until = now + 600.0;
            self.provoked.insert(name.to_owned());
        }
        let normal = (-2.0 * (1.0 - self.rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * self.rng.f64()).cos();
        let seconds = engine.median * (0.42 * normal).exp();
        if now < engine.blocked_until {
            return (refusal, seconds);
        }
        engine.left -= 1.0;
        match self.rng.f64() {
            ..0.03 => (ListOutcome::Failed("timeout".into()), ENGINE_TIMEOUT),
            0.4.. if name == "bing" => (ListOutcome::Failed(OFF_TOPIC.into()), seconds),
            _ => (ListOutcome::Good, seconds),
        }
    }

    /// Searches begin at these times, after a first check of every engine.
    fn run(mut self, starts: &[f64]) -> Tally {
        let names = ["keenable", "bing", "yahoo", "qwant"].into_iter().chain(BURSTS.map(|(name, ..)| name));
        let contenders: Vec<_> = names.map(contender).collect();
        let mut ledger = Ledger::default();
        for Contender { name, limits, .. } in &contenders {
            let failure = match self.answer(name, 0.0).0 {
                ListOutcome::Failed(reason) => Some(reason),
                ListOutcome::Good | ListOutcome::Blank => None,
            };
            ledger.standing_mut(name).allowance.spend(1.0, limits, START);
            ledger.standing_mut(name).note_test(failure.as_deref(), limits, START);
        }
        let new = |number: usize| Some(Schedule::new(contenders.clone(), 2, format!("{number}-")));
        let mut schedules: Vec<_> = (0..starts.len()).map(new).collect();
        let mut bookings = BTreeMap::new();
        let mut events: Vec<_> = starts.iter().enumerate().map(|(search, at)| (*at, Event::Look(search))).collect();
        let mut tally = Tally::default();
        while let Some(next) = (0..events.len()).min_by(|one, other| events[*one].0.total_cmp(&events[*other].0)) {
            let (now, event) = events.swap_remove(next);
            ledger.set_time(START + now, 0.0);
            let (Event::Look(search) | Event::Reply(search, ..)) = event;
            // A microsecond on, so that rounding leaves no moment unreached.
            let age = now - starts[search] + 1e-6;
            if let Event::Reply(_, index, outcome) = &event {
                let booking: &Booking = &bookings[&(search, *index)];
                ledger.settle(booking, Some(outcome), &Limits::built_in(&booking.engine, false));
                let end =
                    if let ListOutcome::Failed(reason) = outcome { End::Failed(Cause::of(reason)) } else { End::Good };
                schedules[search].iter_mut().for_each(|schedule| schedule.end(*index, end, age));
            }
            let Some(schedule) = &mut schedules[search] else { continue };
            let sent = schedule.asked.len();
            if schedule.wants_more(age) {
                schedule.book(&mut ledger, age);
            }
            for (index, request) in schedule.asked.iter().enumerate().skip(sent) {
                let sent_at = starts[search] + request.sent_at;
                let (outcome, seconds) = self.answer(&request.contender.name, sent_at);
                events.push((sent_at + seconds, Event::Reply(search, index, outcome)));
                bookings.insert((search, index), request.booking.clone());
            }
            match schedule.next_look(age) {
                Some(time) => events.extend(time.is_finite().then(|| (starts[search] + time, Event::Look(search)))),
                None => {
                    tally.searches.push((starts[search], age, schedule.has_found()));
                    schedules[search] = None;
                }
            }
        }
        assert_eq!(tally.searches.len(), starts.len());
        Tally { provoked: self.provoked.len(), ..tally }
    }
}

impl Tally {
    fn percent_found(&self) -> f64 {
        100.0 * self.searches.iter().filter(|(.., has_found)| *has_found).count() as f64 / self.searches.len() as f64
    }
}

fn contender(name: &str) -> Contender {
    let limits = Limits::built_in(name, false);
    Contender {
        name: name.into(),
        role: Role::Web,
        limits,
        is_reserve: true,
        lacks_time_range: false,
        lacks_page: false,
    }
}

/// Batches of one to ten, at random times.
fn batches(seed: u64, queries: usize, seconds: f64) -> Vec<f64> {
    let mut rng = Rng::with_seed(!seed);
    let batch = || vec![1.0 + seconds * rng.f64(); rng.usize(1..=10)];
    std::iter::repeat_with(batch).flatten().take(queries).collect()
}

#[test]
fn a_hundred_queries_in_five_minutes_are_answered_and_provoke_hardly_an_engine() {
    for (line, scraped, has_api, most_provoked) in
        [("home", 8, true, 1), ("no API", 8, false, 2), ("data centre", 0, true, 1)]
    {
        for seed in 0..10 {
            let tally = Network::new(seed, scraped, has_api).run(&batches(seed, 100, 300.0));
            let figures = (tally.percent_found(), tally.provoked);
            assert!(figures.0 >= 97.0 && figures.1 <= most_provoked, "{line}, seed {seed}: {figures:?}");
        }
    }
}

#[test]
fn an_hour_at_ten_queries_a_minute_needs_no_api() {
    for seed in 0..3 {
        let tally = Network::new(seed, 8, false).run(&batches(seed, 600, 3600.0));
        assert!(tally.percent_found() >= 97.0, "seed {seed}: {}", tally.percent_found());
    }
}

#[test]
#[ignore = "slow; with --nocapture it prints the figures of docs/performance.md"]
fn most_queries_are_answered_even_with_half_the_engines() {
    let quantile = |mut values: Vec<f64>, share: f64| {
        values.sort_by(f64::total_cmp);
        values[(values.len() as f64 * share) as usize]
    };
    for (scraped, has_api, queries, seconds) in [
        (8, true, 100, 300.0),
        (8, false, 100, 300.0),
        (6, false, 100, 300.0),
        (4, false, 100, 300.0),
        (0, true, 100, 300.0),
        (8, false, 600, 3600.0),
        (6, false, 600, 3600.0),
        (4, false, 600, 3600.0),
    ] {
        let run = |seed| Network::new(seed, scraped, has_api).run(&batches(seed, queries, seconds));
        let tallies: Vec<_> = (0..40).map(run).collect();
        let found: Vec<_> = tallies.iter().map(Tally::percent_found).collect();
        let provoked: Vec<_> = tallies.iter().map(|tally| tally.provoked as f64).collect();
        let times: Vec<_> = tallies.iter().flat_map(|tally| &tally.searches).map(|search| search.1).collect();
        assert!(quantile(found.clone(), 0.5) >= 75.0, "{scraped} scraped, API {has_api}: {found:?}");
        println!(
            "{scraped} scraped, API {has_api}, {queries} queries: found {:.1}% (least {:.1}%), provoked {} (p90 {}, most {}), {:.2} s (p95 {:.2})",
            quantile(found.clone(), 0.5),
            quantile(found, 0.0),
            quantile(provoked.clone(), 0.5),
            quantile(provoked.clone(), 0.9),
            quantile(provoked, 0.999),
            quantile(times.clone(), 0.5),
            quantile(times, 0.95)
        );
    }
}
