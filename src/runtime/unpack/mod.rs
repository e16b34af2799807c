//! Turns verified downloads into a runtime's files, noting each one's digest on the way.

mod archive;
mod files;
mod record;
mod rules;
mod searxng;
mod verified;
mod writer;

use std::path::Path;

pub use self::archive::MAX_BYTES;
use self::archive::{Archive, Content};
pub use self::files::{FileRecord, PYTHON, SEARXNG, SITE, UnpackedFiles};
use self::record::WheelRecord;
pub use self::searxng::ArchiveSurvey;
pub use self::verified::Verified;
use self::writer::FileWriter;
use crate::error::Result;
use crate::runtime::manifest::{ArtifactKind, Searxng};

/// Where the digest of a wheel's file comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Digests {
    /// The wheel's own list, which saves hashing.
    Listed,
    /// For a repair, which must also get past a wheel whose list is wrong.
    Computed,
}

pub fn unpack(file: &Verified, searxng: &Searxng, root: &Path, digests: Digests) -> Result<UnpackedFiles> {
    let archive = &Archive { path: file.path(), name: &file.artifact().name, max_bytes: MAX_BYTES };
    match file.artifact().kind {
        ArtifactKind::Python => python(archive, root),
        ArtifactKind::Wheel => wheel(archive, root, digests),
        ArtifactKind::Searxng | ArtifactKind::Carrier => searxng::unpack(file.path(), file.artifact(), searxng, root),
    }
}

fn python(archive: &Archive, root: &Path) -> Result<UnpackedFiles> {
    let mut writer = FileWriter::new(archive, root, PYTHON);
    let inside = |name: &str| {
        let path = rules::contained(name).and_then(|path| Some(path.strip_prefix("python/")?.to_owned()));
        path.ok_or_else(|| archive.refusal(name, "lies outside python/"))
    };
    archive.walk_tar(&mut |name, content| match content {
        // Shipped bytecode is tied to file times, which are not kept.
        _ if name.contains("/__pycache__/") => Ok(()),
        // Nothing here uses a terminal, and these names differ only in case, which some disks cannot hold.
        _ if name.split('/').any(|part| part == "terminfo") => Ok(()),
        Content::HardLink(first) => writer.add(&inside(name)?, Content::HardLink(inside(&first)?)),
        content => writer.add(&inside(name)?, content),
    })?;
    writer.finish()
}

fn wheel(archive: &Archive, root: &Path, digests: Digests) -> Result<UnpackedFiles> {
    let mut writer = FileWriter::new(archive, root, SITE);
    if digests == Digests::Listed {
        writer.record = WheelRecord::of(archive)?;
    }
    archive.walk_zip(&mut |name, content| match name.splitn(3, '/').collect::<Vec<_>>()[..] {
        [top, "purelib" | "platlib", path] if top.ends_with(".data") => writer.add(path, content),
        // Scripts, headers and shared data: nothing imports those.
        [top, _, _] if top.ends_with(".data") => Ok(()),
        _ => writer.add(name, content),
    })?;
    writer.finish()
}

#[cfg(all(test, unix))]
mod tests;
