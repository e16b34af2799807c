//! Gets a copy of a page: a recent one, the one that an offset was counted in, or a new download.

use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::address;
use super::cache::Cache;
use super::fetch::Fetcher;
use super::load::Loader;
use super::snapshot::Snapshot;
use crate::config::Config;
use crate::error::Result;
use crate::home::Context;
use crate::sys::sync::Cancel;

/// What the reads of one process share.
#[derive(Clone, Default)]
pub struct Reader {
    pub(super) cache: Arc<Cache>,
    loader: Arc<Loader>,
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

pub struct PageCopy {
    pub snapshot: Arc<Snapshot>,
    pub fit: OffsetFit,
    key: String,
}

/// Whether the caller's offset was counted in this copy.
#[derive(Clone, Copy, PartialEq)]
pub enum OffsetFit {
    Exact,
    /// Nothing is known of the earlier copy.
    Unknown,
    Changed,
}

/// A page to get, and the name that its copies are kept under.
pub(super) struct Resource<'a> {
    fetcher: &'a Fetcher<'a>,
    url: Url,
    is_raw: bool,
    pub key: String,
}

impl Reader {
    pub(super) fn copy(
        &self,
        context: &Context,
        config: &Config,
        wanted: WantedCopy,
        cancel: &Cancel,
    ) -> Result<PageCopy> {
        let fetcher = Fetcher::new(context, config, Duration::from_millis(config.timeout_ms), cancel)?;
        let resource = Resource::new(&fetcher, wanted.address, wanted.is_raw)?;
        let (snapshot, fit) = match wanted.offset {
            0 => (self.recent_copy(&resource, Duration::from_millis(config.cache_ms))?, OffsetFit::Exact),
            offset => self.same_copy(&resource, offset)?,
        };
        Ok(PageCopy { snapshot, fit, key: resource.key })
    }

    /// Notes that a caller was given some of this copy, and told to go on at `next_offset`.
    pub(super) fn record(&self, copy: &PageCopy, next_offset: Option<usize>) {
        self.cache.record(&copy.key, &copy.snapshot, next_offset);
    }

    pub(super) fn recent_copy(&self, resource: &Resource, max_age: Duration) -> Result<Arc<Snapshot>> {
        self.cache.newest(&resource.key, max_age).map_or_else(|| self.download(resource), Ok)
    }

    /// The copy that the offset was counted in, even if the model took its time. Otherwise a new one.
    fn same_copy(&self, resource: &Resource, offset: usize) -> Result<(Arc<Snapshot>, OffsetFit)> {
        let Some(origin) = self.cache.origin(&resource.key, offset) else {
            return Ok((self.download(resource)?, OffsetFit::Unknown));
        };
        let snapshot = self.cache.copy(&resource.key, origin.digest).map_or_else(|| self.download(resource), Ok)?;
        let has_changed = origin.is_doubtful || snapshot.digest != origin.digest;
        Ok((snapshot, if has_changed { OffsetFit::Changed } else { OffsetFit::Exact }))
    }

    fn download(&self, resource: &Resource) -> Result<Arc<Snapshot>> {
        let load = if resource.is_raw { Loader::raw } else { Loader::load };
        let document = load(&self.loader, resource.fetcher, resource.url.clone())?;
        Ok(self.cache.put(&resource.key, Snapshot::new(document)))
    }
}

impl<'a> Resource<'a> {
    pub fn new(fetcher: &'a Fetcher, address: &str, is_raw: bool) -> Result<Self> {
        let url = address::parse(address)?;
        let key = format!("{is_raw} {}", fetcher.cache_key(&url));
        Ok(Self { fetcher, url, is_raw, key })
    }
}
