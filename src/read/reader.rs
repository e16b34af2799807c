//! Gets a copy of a page: a recent one, the one that an offset was counted in, or a new download.

use std::sync::Arc;
use std::time::{Duration, Instant};

use url::Url;

use super::address;
use super::cache::{Latest, PageCache};
use super::fetch::{MemoryRoom, MergedReads, PageClient, PageFetcher, ReadProgress};
use super::load::{self, Loaded};
use super::snapshot::Snapshot;
use crate::config::Config;
use crate::error::Result;
use crate::home::Context;
use crate::sys::sync::Cancel;

/// What the reads of one process share.
#[derive(Clone, Default)]
pub struct Reader {
    under_way: Arc<MergedReads<FoundCopy>>,
}

/// Which copy of which page a read needs.
#[derive(Clone, Copy)]
pub struct WantedCopy<'a> {
    /// As the caller wrote it, with its fragment.
    pub address: &'a str,
    pub is_raw: bool,
    /// Above zero, the copy must be the one that this was counted in.
    pub offset: usize,
}

/// Other large pages wait while this is held, so drop it soon.
pub struct PageCopy {
    pub snapshot: Arc<Snapshot>,
    pub fit: OffsetFit,
    /// It was in the cache, so the site was not waited for.
    pub was_stored: bool,
    cache: PageCache,
    room: Option<Arc<MemoryRoom>>,
}

/// Whether the caller's offset was counted in this copy.
#[derive(Clone, Copy, PartialEq)]
pub enum OffsetFit {
    Exact,
    /// Nothing is known of the earlier copy.
    Unknown,
    Changed,
}

#[derive(Clone)]
struct FoundCopy {
    snapshot: Arc<Snapshot>,
    was_stored: bool,
    room: Option<Arc<MemoryRoom>>,
}

/// One attempt to get a copy.
struct Lookup<'a> {
    fetcher: &'a PageFetcher<'a>,
    cache: &'a PageCache,
    url: &'a Url,
    is_raw: bool,
}

impl Reader {
    /// Whether the address is of the user's own network, and so not for others to see.
    pub fn is_private(context: &Context, config: &Config, url: &str) -> Result<bool> {
        Ok(PageClient::new(context, config)?.is_private(&address::parse(url)?))
    }

    pub(super) fn copy(
        &self,
        context: &Context,
        config: &Config,
        wanted: WantedCopy,
        cancel: &Cancel,
    ) -> Result<PageCopy> {
        self.copy_with_progress(context, config, wanted, ReadProgress::default(), cancel)
    }

    pub(super) fn copy_with_progress(
        &self,
        context: &Context,
        config: &Config,
        WantedCopy { address, is_raw, offset }: WantedCopy,
        progress: ReadProgress,
        cancel: &Cancel,
    ) -> Result<PageCopy> {
        let client = Arc::new(PageClient::new(context, config)?);
        let url = address::parse(address)?;
        // A page that was read while its host or the browser was allowed must not outlive that permission.
        let key = format!("{url} {is_raw} {:?} {}", config.browser, client.rules_for(&url));
        let cache = PageCache::open(&context.layout, config, key);
        let origin = (offset > 0).then(|| cache.origin(offset)).flatten();
        let digest = origin.as_ref().map(|origin| origin.digest);

        let same_read = format!("{} {digest:?} {} {}", cache.key(), config.timeout_ms, config.cache_ms);
        let FoundCopy { snapshot, was_stored, room } = self.under_way.run(&same_read, cancel, |cancel| {
            let fetcher = PageFetcher::new(context, config, client, progress, cancel);
            let (snapshot, was_stored) = Lookup { fetcher: &fetcher, cache: &cache, url: &url, is_raw }.find(digest)?;
            Ok(FoundCopy { snapshot: Arc::new(snapshot), was_stored, room: fetcher.room.take().map(Arc::new) })
        })?;
        let fit = match origin {
            None if offset > 0 => OffsetFit::Unknown,
            Some(origin) if origin.is_doubtful || origin.digest != snapshot.digest => OffsetFit::Changed,
            _ => OffsetFit::Exact,
        };
        Ok(PageCopy { snapshot, fit, was_stored, cache, room })
    }

    /// Notes that a caller was given some of this copy, and told to go on at `next_offset`.
    pub(super) fn record(&self, copy: &PageCopy, next_offset: Option<usize>) {
        copy.cache.record(copy.snapshot.digest, next_offset);
    }
}

impl PageCopy {
    /// For a caller that holds this copy while it waits for others.
    pub fn give_up_room(&mut self) {
        self.room = None;
    }
}

impl Lookup<'_> {
    /// The copy with this digest, however old, or else a fresh one. It also says whether the cache had it.
    fn find(&self, digest: Option<u64>) -> Result<(Snapshot, bool)> {
        if let Some(snapshot) = self.stored(digest)?.map_or_else(|| self.fresh(), |it| Ok(Some(it)))? {
            return Ok((snapshot, true));
        }
        // The other process may hang, so half of the time is kept for an attempt of our own.
        let patience: Duration = self.fetcher.deadline.saturating_duration_since(Instant::now()) / 2;
        let _lock = self.cache.join(Instant::now() + patience, self.fetcher.cancel)?;
        Ok((self.fresh()?.map_or_else(|| self.download(), Ok)?, false))
    }

    fn fresh(&self) -> Result<Option<Snapshot>> {
        self.stored(self.cache.latest().filter(|latest| latest.age < self.cache.max_age).map(|it| it.value.digest))
    }

    fn stored(&self, digest: Option<u64>) -> Result<Option<Snapshot>> {
        let Some(digest) = digest else { return Ok(None) };
        self.fetcher.make_room(self.cache.size_of_copy(digest))?;
        self.fetcher.progress.set_converting(true);
        let snapshot = self.cache.copy(digest);
        if snapshot.is_none() {
            self.fetcher.progress.set_converting(false);
            self.fetcher.make_room(0)?;
        }
        Ok(snapshot)
    }

    fn download(&self) -> Result<Snapshot> {
        let mut expired = self.cache.latest().map(|latest| latest.value);
        let (snapshot, validators, is_cut) = loop {
            let known = expired.as_ref().and_then(|latest| latest.validators.as_ref());
            match load::load(self.fetcher, self.url.clone(), self.is_raw, known)? {
                Loaded::Page { document, validators, is_cut } => break (Snapshot::new(*document), validators, is_cut),
                // If the copy itself is gone, the page is asked for again, with no conditions.
                Loaded::Unchanged => {
                    if let Some(latest) = expired.take()
                        && let Some(snapshot) = self.stored(Some(latest.digest))?
                    {
                        break (snapshot, latest.validators, false);
                    }
                }
            }
        };
        self.cache.put_copy(&snapshot);
        // The next read of a page that broke off should try for all of it.
        if !is_cut {
            self.cache.set_latest(&Latest { digest: snapshot.digest, validators });
        }
        Ok(snapshot)
    }
}
