//! The list of a runtime's files with their digests, and how the disk differs from it.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;
use std::{fmt, fs};

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, IoContext, Result};
use crate::runtime::unpack::{FileRecord, UnpackedFiles};
use crate::sys::disk::{self, Record};
use crate::sys::{digest, os, parallel};

const FORMAT: u64 = 1;
const FILE: &str = "inventory.json";

#[derive(Serialize, Deserialize)]
pub struct Inventory {
    files: UnpackedFiles,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Damage {
    pub path: String,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Problem {
    Added,
    Missing,
    Changed,
    Unreadable,
    #[serde(rename = "not executable")]
    NotExecutable,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Damage {
    pub fn is_addition(&self) -> bool {
        self.problem == Problem::Added
    }
}

/// Checks every file of the runtime at `root`.
pub fn inspect(root: &Path) -> Result<Vec<Damage>> {
    let problem = match disk::read_record::<Inventory>(&root.join(FILE), FORMAT)? {
        Record::Intact(inventory) => return inventory.compare(root),
        Record::Absent => Problem::Missing,
        Record::Damaged => Problem::Unreadable,
    };
    Ok(vec![Damage { path: FILE.into(), problem }])
}

/// Checks every file, and gives an error if any is missing or wrong.
pub fn damage_error(root: &Path) -> Option<Error> {
    let mut damage = inspect(root).ok()?;
    damage.retain(|file| !file.is_addition());
    let Damage { path, problem } = damage.first()?;
    let message = format!("the runtime is damaged: {path} is {problem} ({} wrong in all)", damage.len());
    Some(Error::new(Code::StartFailed, message, "run `searxng-bootstrap --repair`"))
}

/// A damaged runtime fails in any way at all, even as if the settings were wrong.
pub fn may_be_damage(error: &Error) -> bool {
    matches!(error.code, Code::StartFailed | Code::InvalidSettings | Code::PermissionDenied)
}

/// The error to give in place of `error`, if damage is its cause.
pub fn damage_behind(root: &Path, error: &Error) -> Option<Error> {
    // One that is still being built has no inventory.
    let damage = (may_be_damage(error) && root.join(FILE).exists()).then(|| damage_error(root))??;
    Some(with_effect(damage, error))
}

/// Adds how the start failed, unless that wrongly blames the settings.
pub fn with_effect(damage: Error, failure: &Error) -> Error {
    let effect = if failure.code == Code::InvalidSettings { String::new() } else { format!(". {failure}") };
    Error { message: format!("{damage}{effect}"), ..damage }
}

/// Reads no file, so it takes a few milliseconds.
pub fn has_file_newer_than(root: &Path, time: SystemTime) -> bool {
    let files = walkdir::WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.filter_map(|file| file.metadata().ok()?.modified().ok()).any(|modified| modified > time)
}

impl Inventory {
    /// When the runtime at `root` was built or last mended.
    pub fn built_at(root: &Path) -> Option<SystemTime> {
        disk::modified(&root.join(FILE))
    }

    /// The unpacked files, and the bytecode that was written beside them.
    pub fn complete(root: &Path, mut files: UnpackedFiles) -> Result<Self> {
        let generated: Vec<_> = paths_in(root).into_iter().filter(|path| !files.contains_key(path)).collect();
        for path in generated {
            let place = root.join(&path);
            let sha256 = digest::of_file(&place).or_cannot("read", &place)?;
            files.insert(path, FileRecord::File { sha256, size: disk::size(&place), executable: false });
        }
        Ok(Self { files })
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        disk::write_record(&root.join(FILE), FORMAT, self)
    }

    pub fn compare(&self, root: &Path) -> Result<Vec<Damage>> {
        let present = paths_in(root);
        let expected: Vec<_> = self.files.iter().collect();
        let checked = parallel::map(&expected, parallel::cores(), |(path, entry)| {
            let problem =
                if present.contains(*path) { problem_with(&root.join(path), entry)? } else { Problem::Missing };
            Some(Damage { path: (*path).clone(), problem })
        });
        let added = present.iter().filter(|path| !self.files.contains_key(*path));
        let added = added.map(|path| Damage { path: path.clone(), problem: Problem::Added });
        Ok(checked.into_iter().flatten().chain(added).collect())
    }
}

fn problem_with(place: &Path, entry: &FileRecord) -> Option<Problem> {
    let Ok(found) = fs::symlink_metadata(place) else { return Some(Problem::Unreadable) };
    match entry {
        FileRecord::Link { link } => {
            (!fs::read_link(place).is_ok_and(|target| target == Path::new(link))).then_some(Problem::Changed)
        }
        FileRecord::File { size, .. } if !found.is_file() || found.len() != *size => Some(Problem::Changed),
        FileRecord::File { executable: true, .. } if !os::is_executable(&found) => Some(Problem::NotExecutable),
        FileRecord::File { sha256, .. } => match digest::of_file(place) {
            Ok(found) => (found != *sha256).then_some(Problem::Changed),
            Err(_) => Some(Problem::Unreadable),
        },
    }
}

/// Files and links. Whatever cannot be listed counts as missing.
fn paths_in(root: &Path) -> BTreeSet<String> {
    let entries =
        walkdir::WalkDir::new(root).min_depth(1).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
    let relative = |path: &Path| Some(path.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"));
    entries.filter_map(|entry| relative(entry.path())).filter(|path| path != FILE).collect()
}
