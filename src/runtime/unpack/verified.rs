//! Proof that a file has its pinned digest. Only such a file can be unpacked.

use std::path::{Path, PathBuf};

use super::searxng::ArchiveSurvey;
use crate::error::{Code, IoContext, Result};
use crate::runtime::manifest::{Artifact, ArtifactKind};
use crate::sys::{digest, disk};

#[derive(Clone)]
pub struct Verified {
    path: PathBuf,
    artifact: Artifact,
}

impl Verified {
    /// The inner error says what was found instead.
    pub fn check(path: &Path, artifact: &Artifact) -> Result<Result<Self, String>> {
        let found = if artifact.kind == ArtifactKind::Searxng {
            match ArchiveSurvey::of(path, &artifact.name) {
                Ok(survey) => survey.tree_sha256,
                Err(error) if error.code == Code::UnsafeArchive => return Ok(Err(error.message)),
                Err(error) => return Err(error),
            }
        } else {
            digest::of_file(path).or_cannot("read", path)?
        };
        if found != artifact.digest {
            return Ok(Err(format!("its SHA-256 is {found}, not {}", artifact.digest)));
        }
        Ok(Ok(Self { path: path.to_owned(), artifact: artifact.clone() }))
    }

    pub fn move_to(self, path: PathBuf) -> Result<Self> {
        disk::rename(&self.path, &path)?;
        Ok(Self { path, ..self })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }
}
