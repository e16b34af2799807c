//! A page's copies in the profile's cache, so that the next part or another query costs no second download. It also
//! remembers which copy each offset was counted in, long after the copy is gone, so that a change is noticed.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::document::Document;
use super::fetch::Validators;
use super::snapshot::Snapshot;
use crate::config::Config;
use crate::error::Result;
use crate::home::Layout;
use crate::home::cache::{Cache, CacheKind, CacheLock, Cached};
use crate::sys::sync::{Cancel, locked};

/// A copy that is no longer fresh still serves its offsets, and the site may confirm it.
const COPY_LIFE: Duration = Duration::from_secs(3600);
const RECORD_LIFE: Duration = Duration::from_secs(6 * 3600);
const MAX_RECORDS: usize = 64;

/// Two processes that change one page's records at the same instant lose one, which at worst costs a notice.
static CHANGING_RECORDS: Mutex<()> = Mutex::new(());

/// The entries of one page, under one set of rules.
pub struct PageCache {
    key: String,
    copies: Cache,
    notes: Cache,
    pub max_age: Duration,
}

/// The copy that the site last sent or confirmed.
#[derive(Serialize, Deserialize)]
pub struct Latest {
    pub digest: u64,
    pub validators: Option<Validators>,
}

/// That some of a copy was given to a caller. The newest is first.
#[derive(PartialEq, Serialize, Deserialize)]
struct GivenCopy {
    digest: u64,
    /// The offset at which the caller was told to go on.
    next_offset: Option<usize>,
    has_gone_on: bool,
}

/// The copy that an offset was counted in.
pub struct OffsetOrigin {
    pub digest: u64,
    /// Two callers were given this offset, each for another copy.
    pub is_doubtful: bool,
}

impl PageCache {
    pub fn open(layout: &Layout, config: &Config, key: String) -> Self {
        let [copies, notes] =
            [CacheKind::Pages, CacheKind::Offsets].map(|kind| Cache::open(layout, kind, config.cache_ms > 0));
        Self { key, copies, notes, max_age: Duration::from_millis(config.cache_ms) }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    /// Waits for another process that is downloading this page.
    pub fn join(&self, deadline: Instant, cancel: &Cancel) -> Result<Option<CacheLock>> {
        self.notes.join(&self.key, deadline, cancel)
    }

    pub fn latest(&self) -> Option<Cached<Latest>> {
        self.notes.get(&format!("latest {}", self.key))
    }

    pub fn set_latest(&self, latest: &Latest) {
        if !self.max_age.is_zero() {
            self.notes.put(&format!("latest {}", self.key), latest, self.copy_life());
        }
    }

    pub fn size_of_copy(&self, digest: u64) -> u64 {
        self.copies.size(&self.copy_key(digest))
    }

    pub fn copy(&self, digest: u64) -> Option<Snapshot> {
        Some(Snapshot::new(self.copies.get::<Document>(&self.copy_key(digest))?.value))
    }

    pub fn put_copy(&self, snapshot: &Snapshot) {
        self.copies.put(&self.copy_key(snapshot.digest), &snapshot.document, self.copy_life());
    }

    pub fn record(&self, digest: u64, next_offset: Option<usize>) {
        let _changing = locked(&CHANGING_RECORDS);
        let (mut records, record) = (self.records(), GivenCopy { digest, next_offset, has_gone_on: false });
        if records.first() != Some(&record) {
            records.insert(0, record);
            records.truncate(MAX_RECORDS);
            self.set_records(&records);
        }
    }

    /// An offset that no part ended at is from an outline or a passage, so from the copy that was given last.
    pub fn origin(&self, offset: usize) -> Option<OffsetOrigin> {
        let _changing = locked(&CHANGING_RECORDS);
        let mut records = self.records();
        let ends_there = |record: &GivenCopy| record.next_offset == Some(offset);
        let digest = records.iter().find(|record| ends_there(record)).or(records.first())?.digest;
        let is_waiting = |record: &GivenCopy| ends_there(record) && !record.has_gone_on;
        let is_doubtful = records.iter().any(|record| is_waiting(record) && record.digest != digest);
        // The oldest, so that the doubt lasts for one reply to each of those callers at most.
        if let Some(record) = records.iter_mut().rfind(|record| is_waiting(record)) {
            record.has_gone_on = true;
            self.set_records(&records);
        }
        Some(OffsetOrigin { digest, is_doubtful })
    }

    fn records(&self) -> Vec<GivenCopy> {
        self.notes.get(&format!("records {}", self.key)).map(|found| found.value).unwrap_or_default()
    }

    fn set_records(&self, records: &[GivenCopy]) {
        self.notes.put(&format!("records {}", self.key), &records, RECORD_LIFE);
    }

    fn copy_key(&self, digest: u64) -> String {
        format!("{digest} {}", self.key)
    }

    fn copy_life(&self) -> Duration {
        COPY_LIFE.max(self.max_age)
    }
}
