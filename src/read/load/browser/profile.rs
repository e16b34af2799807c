//! The browser's temporary profile. There are two places for one, each with a lock, so at most two browsers run at
//! once among all processes, and a profile whose lock is free is a leftover.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{Code, Error, IoContext, LogError, Result};
use crate::home::Context;
use crate::read::fetch::PageFetcher;
use crate::sys::disk;

const PLACES: [&str; 2] = ["browser-1", "browser-2"];
const RETRY: Duration = Duration::from_millis(50);
const MAX_REMOVALS: usize = 20;

pub struct Profile {
    pub folder: PathBuf,
    _lock: File,
}

impl Profile {
    /// An empty one. It waits for a place until the read's deadline.
    pub fn take(fetcher: &PageFetcher) -> Result<Self> {
        disk::create_folder(&fetcher.context.layout.temp())?;
        while Instant::now() < fetcher.deadline {
            for folder in places(fetcher.context) {
                if let Some(profile) = Self::lock(folder)? {
                    disk::remove(&profile.folder)?;
                    disk::create_folder(&profile.folder)?;
                    return Ok(profile);
                }
            }
            fetcher.cancel.sleep_until(Instant::now() + RETRY)?;
        }
        let message = "the page needs the browser, which was busy with other pages until the time was up";
        Err(Error::new(Code::Timeout, message, "try again, or use another source"))
    }

    fn lock(folder: PathBuf) -> Result<Option<Self>> {
        let path = folder.with_extension("lock");
        let file = File::options().write(true).create(true).truncate(false).open(&path).or_cannot("open", &path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { folder, _lock: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause).or_cannot("lock", &path),
        }
    }
}

impl Drop for Profile {
    fn drop(&mut self) {
        remove(&self.folder).log_error();
    }
}

/// Deletes the profiles of reads that were killed.
pub fn remove_leftovers(context: &Context) {
    places(context).filter(|folder| folder.exists()).for_each(|folder| Profile::lock(folder).log_error());
}

fn places(context: &Context) -> impl Iterator<Item = PathBuf> {
    PLACES.iter().map(|name| context.layout.temp().join(name))
}

/// The browser's other processes take a moment to end, and may write or hold a file until then.
fn remove(folder: &Path) -> Result<()> {
    for _ in 1..MAX_REMOVALS {
        if disk::remove(folder).is_ok() {
            return Ok(());
        }
        std::thread::sleep(RETRY);
    }
    disk::remove(folder)
}
