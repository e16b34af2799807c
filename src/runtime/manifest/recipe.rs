//! A manifest narrowed to one Python on one platform.

use serde::Serialize;

use super::pins::{Manifest, Searxng};
use super::target::{Abi, Target};
use super::wheel::{self, Pin};
use crate::error::{Code, Error, Remedy, Result};
use crate::sys::digest;

/// Part of every runtime's id. Raise it when the same inputs are to be laid out differently.
const RUNTIME_LAYOUT: u32 = 1;
/// Where the size is an estimate, a download may be this large, or four times the estimate.
const ESTIMATE_CAP: u64 = 256 << 20;

#[derive(Clone, Debug)]
pub struct Recipe {
    pub abi: Abi,
    /// None when the machine's own Python is borrowed.
    pub python: Option<Artifact>,
    pub searxng: Searxng,
    pub wheels: Vec<Artifact>,
}

/// One file to download.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Artifact {
    pub name: String,
    /// Of the file; for SearXNG's own archive, of the tree inside.
    #[serde(rename = "sha256")]
    pub digest: String,
    #[serde(rename = "bytes")]
    pub size: u64,
    #[serde(skip)]
    pub kind: ArtifactKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArtifactKind {
    Python,
    Searxng,
    Carrier,
    Wheel,
}

impl Recipe {
    pub fn private(manifest: &Manifest, target: Target) -> Result<Self> {
        let archive = manifest.python.archives.get(&target.to_string()).zip(manifest.python_minor());
        let (archive, minor) = archive.ok_or_else(|| {
            let message = format!("the manifest pins no Python for {target}");
            Error::new(Code::UnsupportedPlatform, message, "name one of this machine's with --python")
                .with_remedy(Remedy::ChangeOption)
        })?;
        Ok(Self {
            python: Some(Artifact::of(archive, ArtifactKind::Python)),
            ..Self::borrowed(manifest, Abi { target, minor })?
        })
    }

    pub fn borrowed(manifest: &Manifest, abi: Abi) -> Result<Self> {
        let host = abi.host_name();
        let needed = manifest.packages.iter().filter(|package| package.only.is_empty() || package.only.contains(&host));
        let wheels = needed.map(|package| {
            wheel::choose(&package.wheels, abi).map(|pin| Artifact::of(pin, ArtifactKind::Wheel)).ok_or_else(|| {
                let message = format!("the manifest has no wheel of {} for Python 3.{} on {}", package.name, abi.minor, abi.target);
                let hint = "choose another Python with --python. A manifest made by `update` covers one Python on one platform: \
                     run `update` there, or return to the built-in pins with `searxng-bootstrap config unset manifest`";
                Error::new(Code::UnsupportedPlatform, message, hint).with_remedy(Remedy::ChangeOption)
            })
        });
        Ok(Self { abi, python: None, searxng: manifest.searxng.clone(), wheels: wheels.collect::<Result<_>>()? })
    }

    /// Hashes what the runtime holds, and nothing about where it came from.
    pub fn id(&self) -> String {
        let mut inputs: Vec<_> = self.python.iter().chain(&self.wheels).map(|file| file.digest.as_str()).collect();
        inputs.sort_unstable();
        let Searxng { tree_sha256, license_sha256, .. } = &self.searxng;
        digest::id_of(
            format!("{RUNTIME_LAYOUT} 3.{} {tree_sha256} {license_sha256} {}", self.abi.minor, inputs.join(" "))
                .as_bytes(),
        )
    }

    /// What goes into the runtime, each input in all its forms. Only SearXNG has two.
    pub fn inputs(&self) -> Vec<Vec<Artifact>> {
        let searxng = std::iter::once(self.searxng.archive()).chain(self.searxng.carrier()).collect();
        let alone = |file: &Artifact| vec![file.clone()];
        self.python.iter().map(alone).chain([searxng]).chain(self.wheels.iter().map(alone)).collect()
    }
}

impl Searxng {
    pub fn archive(&self) -> Artifact {
        let name = format!("searxng-{}.tar.gz", self.commit);
        Artifact { name, digest: self.tree_sha256.clone(), size: self.size, kind: ArtifactKind::Searxng }
    }

    pub fn carrier(&self) -> Option<Artifact> {
        self.carrier.as_ref().map(|pin| Artifact::of(pin, ArtifactKind::Carrier))
    }
}

impl Artifact {
    pub fn of(pin: &Pin, kind: ArtifactKind) -> Self {
        Self { name: pin.name.clone(), digest: pin.sha256.clone(), size: pin.size, kind }
    }

    pub fn exact_size(&self) -> Option<u64> {
        matches!(self.kind, ArtifactKind::Wheel | ArtifactKind::Carrier).then_some(self.size)
    }

    pub fn max_size(&self) -> u64 {
        self.exact_size().unwrap_or(ESTIMATE_CAP.max(self.size.saturating_mul(4)))
    }
}
