//! Takes SearXNG's `searx/` tree and its licence, and nothing else, from either of its archives.

use std::io::{self, Read};
use std::path::Path;

use super::archive::{Archive, Content, Stamp};
use super::files::{FileRecord, SEARXNG, UnpackedFiles};
use super::writer::FileWriter;
use crate::error::{Code, Error, Result};
use crate::runtime::manifest::{Artifact, ArtifactKind, Searxng};
use crate::sys::digest;

/// Lower than for other archives, because this one is opened before its digest is known.
const MAX_BYTES: u64 = 256 << 20;
const LICENSE: &str = "LICENSE";
const REQUIREMENTS: &str = "requirements.txt";

/// What a forge's archive holds, learnt without writing any of it.
pub struct ArchiveSurvey {
    pub tree_sha256: String,
    pub license_sha256: String,
    pub requirements: String,
    pub commit: Option<String>,
    pub committed_at: u64,
}

impl ArchiveSurvey {
    pub fn of(path: &Path, name: &str) -> Result<Self> {
        let archive = &Archive { path, name, max_bytes: MAX_BYTES };
        let mut files = UnpackedFiles::new();
        let mut requirements = String::new();
        let Stamp { commit, seconds } = archive.walk_tar(&mut |name, content| {
            match (below_top(name), content) {
                (REQUIREMENTS, Content::File { data, .. }) => {
                    data.take(1 << 20).read_to_string(&mut requirements).map_err(|cause| archive.broken(&cause))?;
                }
                (path, Content::File { data, size, .. }) if is_wanted(path) => {
                    let sha256 = digest::copy(data, &mut io::sink()).map_err(|cause| archive.broken(&cause))?;
                    files.insert(format!("{SEARXNG}/{path}"), FileRecord::File { sha256, size, executable: false });
                }
                (path, _) if is_wanted(path) => return Err(archive.refusal(name, "is a link")),
                _ => {}
            }
            Ok(())
        })?;
        let (tree_sha256, license_sha256) = digests(&files);
        Ok(Self { tree_sha256, license_sha256, requirements, commit, committed_at: seconds })
    }
}

/// `path` has the verified `file`.
pub fn unpack(path: &Path, file: &Artifact, pinned: &Searxng, root: &Path) -> Result<UnpackedFiles> {
    let archive = &Archive { path, name: &file.name, max_bytes: MAX_BYTES };
    let mut writer = FileWriter::new(archive, root, SEARXNG);
    let mut take = |path: &str, content: Content| match content {
        _ if !is_wanted(path) => Ok(()),
        // The two forms differ in their modes, and must give the same runtime.
        Content::File { data, size, .. } => writer.add(path, Content::File { data, size, executable: false }),
        _ => Err(archive.refusal(path, "is a link")),
    };
    if file.kind == ArtifactKind::Carrier {
        let is_license = |name: &str| below_top(name) == "licenses/LICENSE" && name.contains(".dist-info/");
        archive.walk_zip(&mut |name, content| take(if is_license(name) { LICENSE } else { name }, content))?;
    } else {
        archive.walk_tar(&mut |name, content| take(below_top(name), content))?;
    }
    let files = writer.finish()?;
    if digests(&files) != (pinned.tree_sha256.clone(), pinned.license_sha256.clone()) {
        let message = format!("{} does not hold the pinned SearXNG tree and licence", archive.name);
        return Err(Error::new(Code::DigestMismatch, message, "check the manifest; nothing was installed"));
    }
    Ok(files)
}

fn below_top(name: &str) -> &str {
    name.trim_start_matches("./").split_once('/').map_or("", |(_, rest)| rest)
}

// A packager adds version_frozen.py, so it is no part of the tree.
fn is_wanted(path: &str) -> bool {
    path == LICENSE || (path.starts_with("searx/") && path != "searx/version_frozen.py")
}

/// The digests of the tree and of the licence.
fn digests(files: &UnpackedFiles) -> (String, String) {
    let mut lines = String::new();
    let mut license = String::new();
    for (path, entry) in files {
        match (below_top(path), entry) {
            (LICENSE, FileRecord::File { sha256, .. }) => license.clone_from(sha256),
            (path, FileRecord::File { sha256, .. }) => lines += &format!("{sha256}  {path}\n"),
            (_, FileRecord::Link { .. }) => {}
        }
    }
    (digest::of_bytes(lines.as_bytes()), license)
}
