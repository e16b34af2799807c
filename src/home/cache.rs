//! The profile's cache, which all its processes share: one owner-only file for each entry, named by its key's digest.
//! Nothing here fails. A damaged entry is thrown away, and one that cannot be written stays in this process's memory.

use std::collections::VecDeque;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Layout;
use crate::error::{LogError, Result};
use crate::sys::sync::{Cancel, locked};
use crate::sys::{digest, disk, os};

const FORMAT: u64 = 1;
const MAX_ENTRIES: usize = 512;
const MAX_UNWRITTEN_BYTES: usize = 8 << 20;
const MAX_LIFE: Duration = Duration::from_secs(24 * 3600);
/// A draft or a lock of this age was left by a process that was killed.
const LEFTOVER_AGE: Duration = Duration::from_secs(3600);

/// Small entries cause a trim no more often than this.
const TRIM_INTERVAL: Duration = Duration::from_secs(2);
const TRIM_STAMP: &str = ".trimmed";

/// Entries that are in no file, the newest first.
type Unwritten = VecDeque<(PathBuf, Arc<Vec<u8>>)>;
static UNWRITTEN: [Mutex<Unwritten>; CacheKind::ALL.len()] = [const { Mutex::new(VecDeque::new()) }; _];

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
    kind: CacheKind,
    folder: PathBuf,
    max_bytes: u64,
    uses_files: bool,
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

/// An entry's last line, after the value's JSON.
#[derive(Serialize, Deserialize)]
struct Trailer {
    format: u64,
    stored: SystemTime,
    life: Duration,
    checksum: u32,
}

impl CacheKind {
    const ALL: [Self; 4] = [Self::Replies, Self::Pages, Self::Offsets, Self::Refusals];

    fn max_unwritten(self) -> usize {
        if matches!(self, Self::Pages) { 32 } else { MAX_ENTRIES }
    }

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
    /// Touches no file. Without `uses_files` it never does, and keeps a little in this process's memory.
    pub fn open(layout: &Layout, kind: CacheKind, uses_files: bool) -> Self {
        let folder = layout.cache().join(format!("{kind:?}").to_lowercase());
        Self { kind, folder, max_bytes: kind.max_bytes(), uses_files }
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<Cached<T>> {
        let path = self.path(key);
        let unwritten = self.unwritten().iter().find(|(name, _)| *name == path).map(|(_, bytes)| bytes.clone());
        if unwritten.is_some() || !self.uses_files {
            return decode(&unwritten?);
        }
        let size = path.metadata().ok()?.len();
        let found = (size <= self.max_bytes).then(|| decode(&fs::read(&path).ok()?)).flatten();
        if found.is_none() {
            disk::remove(&path).log_error();
        }
        found
    }

    /// Of the entry's file, so that the caller can make room before it is read.
    pub fn size(&self, key: &str) -> u64 {
        self.path(key).metadata().map_or(0, |found| found.len())
    }

    /// Keeps the value for `life`, or until newer entries need its room.
    pub fn put(&self, key: &str, value: &impl Serialize, life: Duration) {
        let (path, life) = (self.path(key), life.min(MAX_LIFE));
        let Ok(bytes) = encode(value, life) else { return };
        let written = self.uses_files.then(|| self.write(&path, &bytes, life));
        let is_written = matches!(written, Some(Ok(())));
        written.transpose().log_error();

        let mut unwritten = self.unwritten();
        unwritten.retain(|(name, _)| *name != path);
        if !is_written && !life.is_zero() && bytes.len() <= MAX_UNWRITTEN_BYTES {
            unwritten.push_front((path, Arc::new(bytes)));
            unwritten.truncate(self.kind.max_unwritten());
            let mut total = 0;
            unwritten.retain(|(_, bytes)| {
                total += bytes.len();
                total <= MAX_UNWRITTEN_BYTES
            });
        }
    }

    /// Merges the same work of several threads or processes. The first gets the lock. The others get nothing, once it
    /// is let go or at the deadline. Each should then `get` again, and do the work only if that finds nothing.
    pub fn join(&self, key: &str, deadline: Instant, cancel: &Cancel) -> Result<Option<CacheLock>> {
        let path = self.path(key).with_extension("lock");
        let Some(Ok(file)) = self.uses_files.then(|| self.open_lock(&path)) else { return Ok(None) };
        match file.try_lock() {
            Ok(()) => return Ok(Some(CacheLock { _file: file, path })),
            Err(TryLockError::WouldBlock) => drop(cancel.race(deadline, move || Ok(file.lock_shared()))),
            Err(TryLockError::Error(cause)) => log::debug!("cannot lock {}: {cause}", path.display()),
        }
        cancel.check().map(|()| None)
    }

    fn path(&self, key: &str) -> PathBuf {
        let name = digest::of_bytes(format!("{FORMAT} {}\n{key}", *BUILD).as_bytes());
        self.folder.join(&name[..digest::LENGTH / 2])
    }

    fn unwritten(&self) -> std::sync::MutexGuard<'static, Unwritten> {
        locked(&UNWRITTEN[self.kind as usize])
    }

    // Not synced: the checksum finds what a power cut leaves.
    fn write(&self, path: &Path, bytes: &[u8], life: Duration) -> io::Result<()> {
        if bytes.len() as u64 > self.max_bytes / 2 {
            return Err(io::Error::other("an entry is too large for the cache"));
        }
        self.create_folder()?;
        let draft = disk::draft_beside(path, bytes)?;
        // The file's time is the end of its life, so that trimming opens no file.
        draft.as_file().set_modified(SystemTime::now() + life)?;
        draft.into_temp_path().persist(path)?;

        let stamp = self.folder.join(TRIM_STAMP);
        let since_trim = disk::modified(&stamp).and_then(|time| time.elapsed().ok());
        if since_trim.is_none_or(|time| time > TRIM_INTERVAL) || bytes.len() as u64 > self.max_bytes / 256 {
            self.open_lock(&stamp).and_then(|stamp| stamp.set_modified(SystemTime::now())).log_error();
            self.trim();
        }
        Ok(())
    }

    fn open_lock(&self, path: &Path) -> io::Result<File> {
        self.create_folder()?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.read(true).write(true).create(true).truncate(false).open(path)
    }

    /// A file in the place of one of the cache's two folders is damage too.
    fn create_folder(&self) -> io::Result<()> {
        match os::create_private_folder(&self.folder) {
            Err(cause) if matches!(cause.kind(), ErrorKind::AlreadyExists | ErrorKind::NotADirectory) => {
                self.folder.ancestors().take(2).filter(|path| path.is_file()).try_for_each(fs::remove_file)?;
                os::create_private_folder(&self.folder)
            }
            outcome => outcome,
        }
    }

    /// Removes what has expired, and then what would expire first, until the rest is within the bounds.
    fn trim(&self) {
        let now = SystemTime::now();
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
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

fn encode(value: &impl Serialize, life: Duration) -> serde_json::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(value)?;
    let trailer = Trailer { format: FORMAT, stored: SystemTime::now(), life, checksum: checksum(&bytes) };
    bytes.push(b'\n');
    serde_json::to_writer(&mut bytes, &trailer)?;
    Ok(bytes)
}

/// Nothing if the entry is damaged, has expired, or was stored at a time that is yet to come.
fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<Cached<T>> {
    let (json, trailer) = bytes.split_at(bytes.iter().rposition(|byte| *byte == b'\n')?);
    let trailer: Trailer = serde_json::from_slice(trailer).ok()?;
    let age = trailer.stored.elapsed().ok()?;
    let is_sound = trailer.format == FORMAT && age < trailer.life && trailer.checksum == checksum(json);
    Some(Cached { value: is_sound.then(|| serde_json::from_slice(json).ok())??, age })
}

fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn cache_in(folder: &Path, max_bytes: u64) -> Cache {
        Cache { kind: CacheKind::Pages, folder: folder.join("pages"), max_bytes, uses_files: true }
    }

    fn text(cache: &Cache, key: &str) -> Option<String> {
        cache.get(key).map(|found| found.value)
    }

    #[test]
    fn a_changed_or_cut_entry_is_never_given_with_another_value() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path(), 1 << 20);
        cache.put("key", &"green tea", MINUTE);
        assert_eq!(text(&cache, "key").unwrap(), "green tea");
        let path = cache.path("key");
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
        (1..=5).for_each(|number| cache.put(&number.to_string(), &"x".repeat(300), MINUTE * number));
        cache.put("huge", &"x".repeat(600), MINUTE * 9);
        let has_file = ["expired", "1", "2", "3", "4", "5", "huge"].map(|key| cache.path(key).exists());
        assert_eq!(has_file, [false, false, false, false, true, true, false]);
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
