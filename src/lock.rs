//! The locks, in the order they are taken: change, store, run, lease. The system releases each
//! when its holder dies, so none goes stale. docs/architecture.md has the rules.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::context::Context;
use crate::disk;
use crate::error::{Code, Error, IoContext, Result};
use crate::layout::Layout;

const CHANGE_PATIENCE: Duration = Duration::from_secs(120);
/// `is_held` takes a lock for an instant, so contention shorter than this is not a holder.
const GLANCE: Duration = Duration::from_millis(200);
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
    _file: File,
}

/// Keeps a runtime from being removed.
pub struct RuntimeLease {
    _file: File,
}

/// Who holds a lock. It is kept beside the lock, because Windows forbids reading a locked file.
pub struct Holder {
    pub pid: u32,
    pub purpose: String,
}

impl ChangeLock {
    /// `purpose` is one word, such as `prepare` or `edit`.
    pub fn take(context: &Context, purpose: &str) -> Result<Self> {
        Self::take_within(context, purpose, CHANGE_PATIENCE)
    }

    pub fn take_within(context: &Context, purpose: &str, patience: Duration) -> Result<Self> {
        let path = context.layout.change_lock();
        let mut file = acquire(&path, GLANCE.min(patience))?;
        if file.is_none() {
            context.events.notice(format!("Waiting for {}, which is changing this profile", describe(&path)));
            file = acquire(&path, patience)?;
        }
        let file = file.ok_or_else(|| {
            let hint = "wait for it to finish, or end that process; then run the command again";
            Error::new(Code::ProfileLocked, format!("{} is still changing this profile", describe(&path)), hint)
        })?;
        sign(&path, purpose);
        Ok(Self { _file: file })
    }

    pub fn holder(layout: &Layout) -> Option<Holder> {
        let path = layout.change_lock();
        is_held(&path).then(|| signature(&path)).flatten()
    }
}

impl StoreLock {
    pub fn take(context: &Context) -> Result<Self> {
        let path = context.layout.store_lock();
        let mut patience = GLANCE;
        loop {
            if let Some(file) = acquire(&path, patience)? {
                sign(&path, context.layout.profile_name());
                return Ok(Self { _file: file });
            }
            context.events.notice(format!("Waiting for {}, which is using the shared store", describe(&path)));
            patience = CHANGE_PATIENCE;
        }
    }
}

impl RunLock {
    pub fn take(layout: &Layout) -> Result<Self> {
        let path = layout.run_lock();
        let file = acquire(&path, GLANCE)?.ok_or_else(|| Self::refusal(layout))?;
        sign(&path, "supervisor");
        Ok(Self { _file: file })
    }

    pub fn holder(layout: &Layout) -> Option<Holder> {
        let path = layout.run_lock();
        is_held(&path).then(|| signature(&path)).flatten()
    }

    pub fn refusal(layout: &Layout) -> Error {
        Error::new(
            Code::ProfileLocked,
            format!("{} already runs this profile", describe(&layout.run_lock())),
            "end it with `searxng-bootstrap stop`, or choose another --profile",
        )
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

fn acquire(path: &Path, patience: Duration) -> Result<Option<File>> {
    let deadline = Instant::now() + patience;
    // A clean removes lock files. None is ever written to, so its time tells one from its successor.
    let made = |found: std::io::Result<fs::Metadata>| found.and_then(|found| found.modified()).ok();
    let mut file = open(path)?;
    loop {
        match file.try_lock() {
            Ok(()) if made(file.metadata()) == made(path.metadata()) => return Ok(Some(file)),
            Ok(()) => file = open(path)?,
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(RETRY),
            Err(TryLockError::Error(cause)) => {
                return Err(Error::new(
                    Code::Io,
                    format!("cannot lock {}: {cause}", path.display()),
                    "this file system may not support locks; choose a folder on a local disk with --home",
                ));
            }
        }
    }
}

pub fn signature_path(lock: &Path) -> PathBuf {
    lock.with_extension("holder")
}

// Only messages depend on it, and a full disk must not keep --clean from running.
fn sign(lock: &Path, purpose: &str) {
    let _ = fs::write(signature_path(lock), format!("{} {purpose}", std::process::id()));
}

fn signature(lock: &Path) -> Option<Holder> {
    let text = fs::read_to_string(signature_path(lock)).ok()?;
    let (pid, purpose) = text.split_once(' ')?;
    Some(Holder { pid: pid.parse().ok()?, purpose: purpose.to_owned() })
}

fn describe(lock: &Path) -> String {
    signature(lock).map_or("another process".into(), |holder| format!("pid {} ({})", holder.pid, holder.purpose))
}
