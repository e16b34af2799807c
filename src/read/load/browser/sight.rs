//! What a tab has shown so far, and how long more is worth waiting for.

use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::read::load::shell;

/// A page that is seen in this many loads of one address reloads itself for ever.
const MAX_LOADS: usize = 4;

/// No event says that an app has finished. The less a page shows, the longer it is worth waiting for more.
#[derive(Clone, Copy, PartialEq)]
struct Patience {
    /// For a page that does nothing.
    quiet: Duration,
    /// For one that goes on asking or changing.
    busy: Duration,
}

const WITH_NO_TEXT: Patience = Patience { quiet: Duration::from_secs(4), busy: Duration::MAX };
const WITH_A_LINE: Patience = Patience { quiet: Duration::from_secs(3), busy: Duration::from_secs(10) };
const WITH_LITTLE_TEXT: Patience = Patience { quiet: Duration::from_millis(1500), busy: Duration::from_secs(10) };
const WITH_MUCH_TEXT: Patience = Patience { quiet: Duration::from_millis(500), busy: Duration::from_secs(4) };

/// What snapshot.js returns.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TabSnapshot {
    pub url: String,
    pub title: String,
    /// Tells one load of an address from the next.
    loaded_at: f64,
    is_loaded: bool,
    text_length: usize,
    /// Long enough to tell a notice from content.
    pub text_start: String,
    /// Nothing if it is too large.
    pub html: Option<String>,
}

pub struct Sight {
    /// The latest, unless that is of a reload which has not drawn as much yet.
    pub snapshot: TabSnapshot,
    changed_at: Instant,
    /// When the page began to have its present `Patience`.
    patient_since: Instant,
    latest_load: f64,
    loads: usize,
}

impl Sight {
    pub fn new() -> Self {
        let now = Instant::now();
        Self { snapshot: TabSnapshot::default(), changed_at: now, patient_since: now, latest_load: 0.0, loads: 0 }
    }

    pub fn add(&mut self, new: TabSnapshot) {
        let old = &self.snapshot;
        let is_same_page = new.path() == old.path();
        let is_new_load = std::mem::replace(&mut self.latest_load, new.loaded_at) != new.loaded_at;
        self.loads = if is_same_page { self.loads + usize::from(is_new_load) } else { 1 };
        let is_reloading = new.loaded_at != old.loaded_at && (!new.is_loaded || new.patience() == WITH_NO_TEXT);
        if is_same_page && is_reloading && new.text_length < old.text_length {
            self.snapshot.is_loaded = false;
            return;
        }
        if new.patience() != old.patience() {
            self.patient_since = Instant::now();
        }
        if new.summary() != old.summary() {
            self.changed_at = Instant::now();
        }
        self.snapshot = new;
    }

    pub fn has_text(&self) -> bool {
        self.snapshot.patience() != WITH_NO_TEXT
    }

    /// Whether the page has loaded, and has not changed for a while.
    pub fn is_still(&self) -> bool {
        self.snapshot.is_loaded && self.has_waited_since(self.changed_at)
    }

    pub fn has_waited_since(&self, time: Instant) -> bool {
        time.elapsed() >= self.snapshot.patience().quiet
    }

    /// Whether a page that never rests should be taken as it is.
    pub fn is_out_of_patience(&self) -> bool {
        self.patient_since.elapsed() >= self.snapshot.patience().busy || (self.loads >= MAX_LOADS && self.has_text())
    }
}

impl TabSnapshot {
    /// A page may reload with a new query each time, to get past caches.
    fn path(&self) -> Option<&str> {
        self.url.split(['?', '#']).next()
    }

    fn summary(&self) -> (&str, &str, bool, usize, &str) {
        (&self.url, &self.title, self.is_loaded, self.text_length, &self.text_start)
    }

    fn patience(&self) -> Patience {
        if shell::is_placeholder(&self.text_start) {
            WITH_NO_TEXT
        } else if self.text_length <= shell::MAX_SHELL_BYTES {
            WITH_A_LINE
        } else if self.text_length <= shell::MAX_THIN_BYTES {
            WITH_LITTLE_TEXT
        } else {
            WITH_MUCH_TEXT
        }
    }
}
