//! One progress figure for all downloads.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::event::{Event, Events};
use crate::runtime::manifest::Artifact;
use crate::sys::sync::locked;

const INTERVAL: Duration = Duration::from_millis(100);

pub struct Progress {
    events: Events,
    /// The digests of the files that count.
    counted: HashSet<String>,
    total: u64,
    state: Mutex<(HashMap<String, u64>, Option<Instant>)>,
}

impl Progress {
    pub fn new<'a>(events: &Events, files: impl IntoIterator<Item = &'a Artifact>) -> Self {
        let (counted, sizes): (_, Vec<_>) = files.into_iter().map(|file| (file.digest.clone(), file.size)).unzip();
        Self { events: events.clone(), counted, total: sizes.iter().sum(), state: Mutex::default() }
    }

    /// A file counts for at most its expected size, and for all of it only once it is `finished`.
    pub fn reach(&self, file: &Artifact, bytes: u64) {
        self.record(file, bytes.min(file.size.saturating_sub(1)));
    }

    pub fn finished(&self, file: &Artifact) {
        self.record(file, file.size);
    }

    fn record(&self, file: &Artifact, bytes: u64) {
        if !self.counted.contains(&file.digest) {
            return;
        }
        let (files, shown) = &mut *locked(&self.state);
        files.insert(file.digest.clone(), bytes);
        let done = files.values().sum();
        if done == self.total || shown.is_none_or(|shown| shown.elapsed() >= INTERVAL) {
            *shown = Some(Instant::now());
            self.events.emit(Event::Progress { done, total: self.total });
        }
    }
}
