//! The downloads and runtimes that all profiles share.
//!
//! The home may be a folder that the user also keeps things in, so only names of our own shape
//! are ever listed or removed.

mod inventory;

use std::fs::File;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

#[cfg(test)]
pub use self::inventory::Problem;
pub use self::inventory::{
    Damage, Inventory, damage_behind, damage_error, has_file_newer_than, inspect, may_be_damage, with_effect,
};
use crate::error::{Code, Error, IoContext, LogError, Result};
use crate::home::Layout;
use crate::home::lock::StoreLock;
use crate::runtime::manifest::Artifact;
use crate::runtime::unpack::Verified;
use crate::sys::{digest, disk, os, parallel};

const WORK_PREFIX: &str = "searxng-work-";
/// Flushes that wait together share one write of the journal.
const FLUSHES_AT_ONCE: usize = 16;

/// A folder on the store's own disk, removed when dropped or by the next sweep.
pub fn staging(layout: &Layout, _held: &StoreLock) -> Result<TempDir> {
    work_folder(&layout.staging())
}

/// One rename makes the runtime exist, whole.
pub fn publish(layout: &Layout, built: &Path, inventory: &Inventory, id: &str) -> Result<()> {
    inventory.write(built)?;
    disk::create_folder(&layout.runtimes())?;
    disk::rename(built, &layout.runtime(id))
}

/// Moves from a fresh build only the files that the runtime lacks or has wrong, so the sound
/// ones stay in place for the servers that use them.
pub fn mend(layout: &Layout, built: &Path, inventory: &Inventory, id: &str) -> Result<()> {
    let root = layout.runtime(id);
    let mut wrong = inventory.compare(&root)?;
    // Added files go first, because one may be in the place of a missing folder.
    wrong.sort_by_key(|damage| !damage.is_addition());
    // Also first: a server learns of the repair by this file's time, even if the work is cut short.
    inventory.write(&root)?;
    for damage in wrong {
        let place = root.join(&damage.path);
        if damage.is_addition() || place.is_dir() {
            disk::remove(&place)?;
        }
        if !damage.is_addition() {
            disk::create_folder(place.parent().unwrap_or(&root))?;
            disk::rename(&built.join(&damage.path), &place)?;
        }
    }
    inventory.write(&root)
}

/// The download, if it is there and still has its digest.
pub fn kept(layout: &Layout, file: &Artifact) -> Result<Option<Verified>> {
    let path = layout.download(&file.digest);
    Ok(if path.is_file() { Verified::check(&path, file)?.ok() } else { None })
}

/// Flushes these downloads to the disk, since after a power cut the runtime is mended from them.
pub fn flush(layout: &Layout, digests: &[String]) {
    let files = digests.iter().filter_map(|digest| File::options().append(true).open(layout.download(digest)).ok());
    parallel::map(&files.collect::<Vec<_>>(), FLUSHES_AT_ONCE, |file| file.sync_data().log_error());
}

/// The ids of the runtimes.
pub fn runtimes(layout: &Layout) -> Result<Vec<String>> {
    names_in(&layout.runtimes(), |name| digest::is_hex(name, digest::ID_LENGTH))
}

/// The names of the downloads, finished or not.
pub fn downloads(layout: &Layout) -> Result<Vec<String>> {
    names_in(&layout.downloads(), |name| digest::is_hex(name.trim_end_matches(".part"), digest::LENGTH))
}

/// A half-deleted runtime must never look present, so it is renamed away first.
pub fn evict(layout: &Layout, _held: &StoreLock, id: &str) -> Result<()> {
    let bin = work_folder(&layout.trash())?;
    disk::rename(&layout.runtime(id), &bin.path().join(id))?;
    disk::remove(&layout.lease(id))?;
    disk::remove(bin.path())
}

/// What a run that was ended left in staging and the trash.
pub fn leftovers(layout: &Layout) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for folder in [layout.staging(), layout.trash()] {
        found.extend(names_in(&folder, |name| name.starts_with(WORK_PREFIX))?.iter().map(|name| folder.join(name)));
    }
    Ok(found)
}

pub fn check_space(layout: &Layout, needed: u64) -> Result<()> {
    let free = fs2::available_space(layout.home()).or_cannot("measure the free space in", layout.home())?;
    if free >= needed {
        return Ok(());
    }
    let free = free >> 20;
    let needed = needed.div_ceil(1 << 20);
    let message = format!("{} has {free} MiB free, and about {needed} MiB are needed", layout.home().display());
    let hint = "free some space, or choose another disk with --home; nothing was changed";
    Err(Error::new(Code::DiskFull, message, hint))
}

/// On a file system that is mounted noexec, a file that has the mode to run still may not.
pub fn check_can_run(layout: &Layout) -> Result<()> {
    let is_refused = || -> std::io::Result<bool> {
        let file = disk::draft_beside(&layout.receipt(), b"")?;
        os::make_executable(file.path())?;
        Ok(os::is_executable(&file.path().metadata()?) && which::which(file.path()).is_err())
    };
    if cfg!(windows) || !is_refused().unwrap_or(false) {
        return Ok(());
    }
    let message = format!("{} is mounted noexec, so Python cannot load anything from it", layout.home().display());
    let hint = "choose a folder on another file system with --home or SEARXNG_BOOTSTRAP_HOME, \
                or mount this one without noexec";
    Err(Error::new(Code::PermissionDenied, message, hint).with_option("home"))
}

fn work_folder(parent: &Path) -> Result<TempDir> {
    disk::create_folder(parent)?;
    tempfile::Builder::new().prefix(WORK_PREFIX).tempdir_in(parent).or_cannot("write in", parent)
}

fn names_in(folder: &Path, is_ours: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let names = disk::list(folder)?.into_iter().filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
    Ok(names.filter(|name| is_ours(name)).collect())
}
