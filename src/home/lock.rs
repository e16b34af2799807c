//! The locks, in the order they are taken: change, store, run, lease. The system releases each
//! when its holder dies, so none goes stale. docs/architecture.md has the rules.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{Code, Error, IoContext, LogError, Result};
use crate::home::{Context, Layout};
use crate::sys::{disk, process};

const CHANGE_TIMEOUT: Duration = Duration::from_secs(120);
/// `is_held` takes a lock for an instant, so contention shorter than this is not a holder.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_millis(10);

/// Held by one prepare, repair, clean, update, edit or start.
pub struct ChangeLock {
    _file: File,
}

/// Held by whoever fetches, builds or deletes.
pub struct StoreLock {
    _file: File,
}

/// Held by the supervisor for its life.
pub struct RunLock {
    file: File,
    path: PathBuf,
}

/// Keeps a runtime from being removed.
pub struct RuntimeLease {
    _file: File,
}

/// Held for a moment, while a record that several processes change is read and written.
pub struct RecordLock {
    _file: File,
}

/// Who holds a lock. It is kept beside the lock, because Windows forbids reading a locked file.
pub struct Holder {
    pub pid: u32,
    pub purpose: String,
}

/// Why the change lock is held. Other releases read these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Prepare,
    Repair,
    Clean,
    Update,
    Rollback,
    Edit,
    Start,
    Restart,
}

impl Purpose {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Holder {
    pub fn is_for(&self, purpose: Purpose) -> bool {
        self.purpose == purpose.name()
    }
}

impl ChangeLock {
    pub fn take(context: &Context, purpose: Purpose) -> Result<Self> {
        Self::take_within(context, purpose, CHANGE_TIMEOUT)
    }

    pub fn take_within(context: &Context, purpose: Purpose, timeout: Duration) -> Result<Self> {
        let path = context.layout.change_lock();
        let mut file = acquire(&path, POLL_INTERVAL.min(timeout))?;
        if file.is_none() {
            context.events.notice(format!("Waiting for {}, which is changing this profile", describe(&path)));
            file = acquire(&path, timeout)?;
        }
        let file = file.ok_or_else(|| {
            let hint = "wait for it to finish, or end that process; then run the command again";
            Error::new(Code::ProfileLocked, format!("{} is still changing this profile", describe(&path)), hint)
        })?;
        sign(&path, &purpose.name());
        Ok(Self { _file: file })
    }

    pub fn holder(layout: &Layout) -> Option<Holder> {
        let path = layout.change_lock();
        is_held(&path).then(|| signature(&path)).flatten()
    }

    /// Whether the one who holds it now, or held it last, took it for this.
    pub fn was_last_for(layout: &Layout, purpose: Purpose) -> bool {
        signature(&layout.change_lock()).is_some_and(|holder| holder.is_for(purpose))
    }

    /// Such as `pid 12 (repair)`, while it is held.
    pub fn holder_name(layout: &Layout) -> Option<String> {
        let path = layout.change_lock();
        is_held(&path).then(|| describe(&path))
    }
}

impl StoreLock {
    pub fn take(context: &Context) -> Result<Self> {
        let path = context.layout.store_lock();
        let mut timeout = POLL_INTERVAL;
        loop {
            if let Some(file) = acquire(&path, timeout)? {
                sign(&path, context.layout.profile_name());
                return Ok(Self { _file: file });
            }
            context.events.notice(format!("Waiting for {}, which is using the shared store", describe(&path)));
            timeout = CHANGE_TIMEOUT;
        }
    }

    /// Waits without writing.
    pub fn await_free(layout: &Layout) {
        while is_held(&layout.store_lock()) {
            std::thread::sleep(RETRY);
        }
    }
}

impl RunLock {
    pub fn take(layout: &Layout) -> Result<Self> {
        let path = layout.run_lock();
        let file = acquire(&path, POLL_INTERVAL)?.ok_or_else(|| Self::refusal(layout))?;
        sign(&path, "supervisor");
        Ok(Self { file, path })
    }

    /// False once the lock file has been deleted, replaced or moved away with its home.
    pub fn is_in_place(&self) -> bool {
        match (self.path.metadata(), self.file.metadata()) {
            (Ok(there), Ok(ours)) => identity(&there) == identity(&ours),
            (Err(cause), _) => cause.kind() != std::io::ErrorKind::NotFound,
            (Ok(_), Err(_)) => true,
        }
    }

    pub fn holder(layout: &Layout) -> Option<Holder> {
        let path = layout.run_lock();
        is_held(&path).then(|| signature(&path)).flatten()
    }

    pub fn refusal(layout: &Layout) -> Error {
        let message = format!("{} already runs this profile", describe(&layout.run_lock()));
        let hint = "end it with `searxng-bootstrap stop`, or choose another --profile";
        Error::new(Code::ProfileLocked, message, hint).with_remedy(None)
    }
}

impl RecordLock {
    pub fn take(record: &Path) -> Result<Self> {
        let busy = || Error::new(Code::ProfileLocked, format!("{} is being changed", record.display()), "try again");
        Ok(Self { _file: acquire(&record.with_extension("lock"), Duration::from_secs(1))?.ok_or_else(busy)? })
    }
}

impl RuntimeLease {
    pub fn take(layout: &Layout, id: &str) -> Result<Self> {
        let path = layout.lease(id);
        let file = open(&path)?;
        file.lock_shared().or_cannot("lock", &path)?;
        Ok(Self { _file: file })
    }

    pub fn is_taken(layout: &Layout, id: &str) -> bool {
        File::open(layout.lease(id)).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }
}

/// Looks without writing.
pub fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

// NFS grants an exclusive lock only on a descriptor that is open for writing.
fn open(path: &Path) -> Result<File> {
    disk::create_folder(path.parent().unwrap_or(path))?;
    File::options().read(true).write(true).create(true).truncate(false).open(path).or_cannot("open", path)
}

fn acquire(path: &Path, timeout: Duration) -> Result<Option<File>> {
    let deadline = Instant::now() + timeout;
    // A clean may delete the lock file while we wait. It is never written to, so another time means another file.
    let made = |found: std::io::Result<fs::Metadata>| found.and_then(|found| found.modified()).ok();
    let mut file = open(path)?;
    loop {
        match file.try_lock() {
            Ok(()) if made(file.metadata()) == made(path.metadata()) => return Ok(Some(file)),
            Ok(()) => file = open(path)?,
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(RETRY),
            Err(TryLockError::Error(cause)) => {
                let hint = "this file system may not support locks; choose a folder on a local disk with --home";
                return Err(Error::new(Code::Io, format!("cannot lock {}: {cause}", path.display()), hint));
            }
        }
    }
}

#[cfg(unix)]
fn identity(file: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(file)
}

#[cfg(windows)]
fn identity(file: &fs::Metadata) -> Option<std::time::SystemTime> {
    file.modified().ok()
}

pub fn signature_path(lock: &Path) -> PathBuf {
    lock.with_extension("holder")
}

// Only messages depend on it, and a full disk must not keep --clean from running.
fn sign(lock: &Path, purpose: &str) {
    log::debug!("locked {} ({purpose})", lock.display());
    fs::write(signature_path(lock), format!("{} {purpose}", std::process::id())).log_error();
}

fn signature(lock: &Path) -> Option<Holder> {
    let text = fs::read_to_string(signature_path(lock)).ok()?;
    let (pid, purpose) = text.split_once(' ')?;
    Some(Holder { pid: pid.parse().ok()?, purpose: purpose.to_owned() })
}

fn describe(lock: &Path) -> String {
    // A program that locks the file without signing leaves the name of an earlier holder.
    let holder = signature(lock).filter(|holder| process::info(holder.pid).is_some());
    holder.map_or("another process".into(), |holder| format!("pid {} ({})", holder.pid, holder.purpose))
}
