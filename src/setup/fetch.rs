//! The downloads of a plan, as it shows them.

use std::fmt;

use indicatif::DecimalBytes;
use serde::Serialize;

use crate::runtime::download::Origin;
use crate::runtime::manifest::{Artifact, ArtifactKind};

/// Files of one kind from one source.
#[derive(Clone, Debug, Serialize)]
pub struct Fetch {
    pub what: &'static str,
    pub from: Origin,
    pub bytes: u64,
    pub files: Vec<Artifact>,
}

impl Fetch {
    /// One for Python, one for SearXNG and one for all the wheels.
    pub fn grouped(files: &[(Artifact, Origin)]) -> Vec<Self> {
        let groups = files.chunk_by(|one, next| one.0.kind == next.0.kind && one.1 == next.1);
        let fetch = |group: &[(Artifact, Origin)]| Self {
            what: match group[0].0.kind {
                ArtifactKind::Python => "Python",
                ArtifactKind::Searxng | ArtifactKind::Carrier => "SearXNG",
                ArtifactKind::Wheel => "wheels",
            },
            from: group[0].1.clone(),
            bytes: group.iter().map(|(file, _)| file.size).sum(),
            files: group.iter().map(|(file, _)| file.clone()).collect(),
        };
        groups.map(fetch).collect()
    }
}

impl fmt::Display for Fetch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let about = if self.files.iter().all(|file| file.exact_size().is_some()) { "" } else { "about " };
        let what = match &self.files[..] {
            [only] if only.kind == ArtifactKind::Wheel => only.name.clone(),
            [_] => self.what.to_owned(),
            files => format!("{} {}", files.len(), self.what),
        };
        write!(formatter, "Fetch {what} ({about}{:.1}) from {}", DecimalBytes(self.bytes), self.from)
    }
}
