//! The profile's cache, which all its processes share: one owner-only file for each entry, named by its key's digest.
//! Nothing here fails. An entry that cannot be stored, or is found damaged, is simply not there.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Layout;
use crate::error::{LogError, Result};
use crate::sys::sync::Cancel;
use crate::sys::{digest, disk};

const FORMAT: u64 = 1;
const MAX_ENTRIES: usize = 512;
const MAX_LIFE: Duration = Duration::from_secs(24 * 3600);
/// A draft or a lock of this age was left by a process that was killed.
const LEFTOVER_AGE: Duration = Duration::from_secs(3600);

/// Part of every key, so that no build opens what another stored. The start of a program's file holds the
/// linker's stamp and the exact sizes of its parts, and is the same in every copy.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let mut start = Vec::new();
    let file = std::env::current_exe().and_then(File::open);
    file.and_then(|file| file.take(4096).read_to_end(&mut start)).log_error();
    format!("{} {}", env!("CARGO_PKG_VERSION"), digest::id_of(&start))
});

/// Each kind has its own folder and bound, so that large pages push out nothing else.
#[derive(Clone, Copy, Debug)]
pub enum CacheKind {
    Replies,
    Pages,
    Offsets,
    Refusals,
}

#[derive(Clone)]
pub struct Cache {
    /// Nothing when the cache is off.
    folder: Option<PathBuf>,
    max_bytes: u64,
}

pub struct Cached<T> {
    pub value: T,
    pub age: Duration,
}

/// While this is held, others that `join` the same key wait.
pub struct CacheLock {
    _file: File,
    path: PathBuf,
}

/// An entry's first line. The value's JSON follows it.
#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    stored: SystemTime,
    life: Duration,
    checksum: u32,
}

impl CacheKind {
    const ALL: [Self; 4] = [Self::Replies, Self::Pages, Self::Offsets, Self::Refusals];

    fn max_bytes(self) -> u64 {
        match self {
            Self::Pages => 128 << 20,
            Self::Replies => 16 << 20,
            Self::Offsets | Self::Refusals => 4 << 20,
        }
    }
}

/// Removes every entry whose life has ended.
pub fn sweep(layout: &Layout) {
    CacheKind::ALL.into_iter().for_each(|kind| Cache::open(layout, kind, true).trim());
}

impl Cache {
    /// Touches no file. A cache that is not on stores nothing and finds nothing.
    pub fn open(layout: &Layout, kind: CacheKind, is_on: bool) -> Self {
        let folder = layout.cache().join(format!("{kind:?}").to_lowercase());
        Self { folder: is_on.then_some(folder), max_bytes: kind.max_bytes() }
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<Cached<T>> {
        let path = self.path(key)?;
        let mut bytes = Vec::new();
        File::open(&path).ok()?.take(self.max_bytes).read_to_end(&mut bytes).ok()?;
        let found = decode(&bytes);
        if found.is_none() {
            disk::remove(&path).log_error();
        }
        found
    }

    /// Keeps the value for `life`, or until newer entries need its room. Says whether it was stored.
    pub fn put(&self, key: &str, value: &impl Serialize, life: Duration) -> bool {
        let Some(path) = self.path(key) else { return false };
        let written = self.write(&path, value, life.min(MAX_LIFE));
        let is_stored = written.is_ok();
        written.log_error();
        self.trim();
        is_stored
    }

    pub fn remove(&self, key: &str) {
        self.path(key).iter().for_each(|path| disk::remove(path).log_error());
    }

    /// Merges the same work of several threads or processes. The first gets the lock. The others get nothing, once it
    /// is let go or at the deadline. Each should then `get` again, and do the work only if that finds nothing.
    pub fn join(&self, key: &str, deadline: Instant, cancel: &Cancel) -> Result<Option<CacheLock>> {
        let Some(path) = self.path(key).map(|path| path.with_extension("lock")) else { return Ok(None) };
        let Ok(file) = open_lock(&path) else { return Ok(None) };
        match file.try_lock() {
            Ok(()) => return Ok(Some(CacheLock { _file: file, path })),
            Err(TryLockError::WouldBlock) => drop(cancel.race(deadline, move || Ok(file.lock_shared()))),
            Err(TryLockError::Error(cause)) => log::debug!("cannot lock {}: {cause}", path.display()),
        }
        cancel.check().map(|()| None)
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        let name = digest::of_bytes(format!("{FORMAT} {}\n{key}", *BUILD).as_bytes());
        Some(self.folder.as_ref()?.join(&name[..digest::LENGTH / 2]))
    }

    // Not synced: the checksum finds what a power cut leaves.
    fn write(&self, path: &Path, value: &impl Serialize, life: Duration) -> io::Result<()> {
        let json = serde_json::to_vec(value)?;
        if json.len() as u64 > self.max_bytes / 2 {
            return Err(io::Error::other("an entry is too large for the cache"));
        }
        let header = Header { format: FORMAT, stored: SystemTime::now(), life, checksum: checksum(&json) };
        create_parent(path)?;
        let mut draft = disk::draft_beside(path, (serde_json::to_string(&header)? + "\n").as_bytes())?;
        draft.write_all(&json)?;
        // The file's time is the end of its life, so that trimming opens no file.
        draft.as_file().set_modified(header.stored + life)?;
        Ok(draft.into_temp_path().persist(path)?)
    }

    /// Removes what has expired, and then what would expire first, until the rest is within the bounds.
    fn trim(&self) {
        let now = SystemTime::now();
        let files = self.folder.iter().flat_map(fs::read_dir).flatten().flatten();
        let mut files: Vec<_> = files
            .filter_map(|file| {
                let found = file.metadata().ok()?;
                let is_entry = !file.file_name().to_string_lossy().contains('.');
                let end = found.modified().ok()? + if is_entry { Duration::ZERO } else { LEFTOVER_AGE };
                Some((end, is_entry.then_some(found.len()), file.path()))
            })
            .collect();
        files.sort_by(|one, other| other.cmp(one));
        let (mut entries, mut bytes) = (0, 0);
        for (end, size, path) in files {
            // An end that is too far off was set before the clock was put back.
            let is_alive = end.duration_since(now).is_ok_and(|left| left <= MAX_LIFE + LEFTOVER_AGE);
            if let Some(size) = size.filter(|_| is_alive) {
                entries += 1;
                bytes += size;
            }
            if !is_alive || (size.is_some() && (entries > MAX_ENTRIES || bytes > self.max_bytes)) {
                disk::remove(&path).log_error();
            }
        }
    }
}

impl Drop for CacheLock {
    fn drop(&mut self) {
        fs::remove_file(&self.path).log_error();
    }
}

/// Nothing if the entry is damaged, has expired, or was stored at a time that is yet to come.
fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<Cached<T>> {
    let (header, json) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n')?);
    let header: Header = serde_json::from_slice(header).ok()?;
    let age = header.stored.elapsed().ok()?;
    let is_sound = header.format == FORMAT && age < header.life && header.checksum == checksum(&json[1..]);
    Some(Cached { value: is_sound.then(|| serde_json::from_slice(json).ok())??, age })
}

fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

fn open_lock(path: &Path) -> io::Result<File> {
    create_parent(path)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), crate::sys::os::create_private_folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn cache_in(folder: &Path, max_bytes: u64) -> Cache {
        Cache { folder: Some(folder.join("pages")), max_bytes }
    }

    fn text(cache: &Cache, key: &str) -> Option<String> {
        cache.get(key).map(|found| found.value)
    }

    #[test]
    fn a_changed_or_cut_entry_is_never_given_with_another_value() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path(), 1 << 20);
        assert!(cache.put("key", &"green tea", MINUTE));
        assert_eq!(text(&cache, "key").unwrap(), "green tea");
        let path = cache.path("key").unwrap();
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            for damaged in [&changed, &whole[..at]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(text(&cache, "key").as_deref(), path.exists().then_some("green tea"));
            }
        }
    }

    #[test]
    fn what_has_expired_goes_and_then_what_would_expire_first() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path(), 1000);
        cache.put("expired", &"", Duration::ZERO);
        (1..=5).for_each(|number| assert!(cache.put(&number.to_string(), &"x".repeat(300), MINUTE * number)));
        assert!(!cache.put("huge", &"x".repeat(600), MINUTE * 9));
        assert_eq!(disk::list(&folder.path().join("pages")).unwrap().len(), 2);
        assert!(text(&cache, "4").is_some() && text(&cache, "5").is_some());
    }

    #[test]
    fn those_who_join_later_wait_for_the_first() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path(), 1000);
        let join = || cache.join("key", Instant::now() + MINUTE, &Cancel::default()).unwrap();
        let lock = join().unwrap();
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| (join(), text(&cache, "key")).1);
            cache.put("key", &"done", MINUTE);
            drop(lock);
            assert_eq!(waiter.join().unwrap().unwrap(), "done");
        });
    }
}
