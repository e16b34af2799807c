//! What all the reads of a process share: places at each host, and room in memory. A read that waits for one holds
//! none of the other, so a site that hangs or a page that is huge holds up only its own kind.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use url::Url;

use super::body::SMALL_BYTES;
use super::failure;
use crate::error::Result;
use crate::sys::os;
use crate::sys::sync::{Cancel, Permit, Semaphore, locked};

/// One batch of addresses goes at once.
const MAX_PER_HOST: usize = 10;
/// macOS lets a process open 256 files.
const MAX_CONNECTIONS: usize = 160;
/// Of large pages as they were sent or stored. Each takes a few times as much while it is read.
const MAX_LARGE_BYTES: usize = 32 << 20;
const MAX_WAIT_FOR_ROOM: Duration = Duration::from_secs(120);

static HOSTS: Mutex<BTreeMap<String, Semaphore>> = Mutex::new(BTreeMap::new());
static CONNECTIONS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(MAX_CONNECTIONS));
static LARGE_BYTES: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(MAX_LARGE_BYTES));

/// Held from a request to the end of its answer.
pub struct HostPlace {
    _permits: [Permit; 2],
}

/// Held while a large page is in memory.
pub struct MemoryRoom(Permit);

impl HostPlace {
    pub fn take(url: &Url, deadline: Instant, cancel: &Cancel) -> Result<Self> {
        let host = {
            let mut hosts = locked(&HOSTS);
            hosts.retain(|_, places| places.is_in_use());
            hosts.entry(site_of(url)).or_insert_with(|| Semaphore::new(MAX_PER_HOST)).clone()
        };
        let at_host = host.acquire_unless(deadline, cancel)?.ok_or_else(|| failure::of_busy_host(url, MAX_PER_HOST))?;
        let connection = CONNECTIONS.acquire_unless(deadline, cancel)?.ok_or_else(failure::of_busy_reader)?;
        Ok(Self { _permits: [at_host, connection] })
    }
}

impl MemoryRoom {
    /// A small page needs none.
    pub fn take(bytes: u64, cancel: &Cancel) -> Result<Option<Self>> {
        if bytes <= SMALL_BYTES {
            return Ok(None);
        }
        let (bytes, deadline) = ((bytes as usize).min(MAX_LARGE_BYTES), Instant::now() + MAX_WAIT_FOR_ROOM);
        let permit = LARGE_BYTES.acquire_many(bytes, deadline, cancel)?.ok_or_else(failure::of_busy_reader)?;
        os::trim_heap();
        Ok(Some(Self(permit)))
    }

    pub fn shrink_to(&mut self, bytes: usize) {
        self.0.shrink_to(bytes);
    }
}

impl Drop for MemoryRoom {
    fn drop(&mut self) {
        os::trim_heap();
    }
}

/// The host with its port, if that is not the usual one.
pub fn site_of(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    url.port().map_or(host.to_owned(), |port| format!("{host}:{port}"))
}
