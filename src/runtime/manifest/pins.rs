//! The pins: which bytes make a runtime, wherever they come from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::wheel::{Pin, WheelName};
use crate::error::{Code, Error, Remedy, Result};
use crate::sys::{digest, disk};

const FORMAT: u64 = 1;
const EMBEDDED: &str = include_str!("../../../manifests/pins.json");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    format: u64,
    pub searxng: Searxng,
    pub python: Python,
    pub packages: Vec<Package>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Searxng {
    pub commit: String,
    pub date: String,
    pub tree_sha256: String,
    pub license_sha256: String,
    /// Upstream's archive of the commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// A local git checkout that has the commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkout: Option<PathBuf>,
    /// An estimate, since a forge may compress the archive anew.
    pub size: u64,
    /// A wheel on the package index with the same tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carrier: Option<Pin>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Python {
    pub version: String,
    pub release: String,
    /// Each has the archives under `<release>/`.
    pub mirrors: Vec<String>,
    /// By target triple. The sizes are estimates.
    pub archives: BTreeMap<String, Pin>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    /// The hosts that need it, such as `windows-3.13`; none named means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    pub wheels: Vec<Pin>,
}

impl Manifest {
    pub fn embedded() -> Self {
        serde_json::from_str(EMBEDDED).expect("the embedded manifest is tested")
    }

    /// The manifest at `path`, or the embedded one.
    pub fn in_force(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::embedded()) };
        let invalid = |why: &dyn std::fmt::Display| {
            let hint =
                "correct the file, or return to the built-in pins with `searxng-bootstrap config unset manifest`";
            Error::new(Code::InvalidManifest, format!("cannot use the manifest {}: {why}", path.display()), hint)
                .with_remedy(Remedy::ChangeOption)
        };
        let bytes = disk::read(path)?.ok_or_else(|| invalid(&"there is no such file"))?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        disk::refuse_newer(path, bytes, FORMAT)?;
        let manifest: Self = serde_json::from_slice(bytes).map_err(|cause| invalid(&cause))?;
        manifest.check().map_err(|why| invalid(&why))?;
        Ok(manifest)
    }

    pub fn new(searxng: Searxng, python: Python, packages: Vec<Package>) -> Self {
        Self { format: FORMAT, searxng, python, packages }
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("a manifest has text keys and Unicode paths")
    }

    pub fn id(&self) -> String {
        digest::id_of(&self.to_json())
    }

    pub fn python_minor(&self) -> Option<u8> {
        self.python.version.strip_prefix("3.")?.split('.').next()?.parse().ok()
    }

    // Names and digests become paths, URLs and arguments.
    fn check(&self) -> Result<(), String> {
        let wheels = || self.packages.iter().flat_map(|package| &package.wheels).chain(&self.searxng.carrier);
        let pins = || wheels().chain(self.python.archives.values());
        let names = pins().map(|pin| &pin.name).chain([&self.searxng.commit, &self.python.release]);
        let digests = pins().map(|pin| &pin.sha256).chain([&self.searxng.tree_sha256, &self.searxng.license_sha256]);
        if let Some(name) = names.into_iter().find(|name| !is_plain_name(name)) {
            return Err(format!("{name:?} is not a plain name"));
        }
        if let Some(text) = digests.into_iter().find(|text| !digest::is_hex(text, digest::LENGTH)) {
            return Err(format!("{text:?} is not a SHA-256 digest in lower case"));
        }
        if let Some(pin) = wheels().find(|pin| WheelName::parse(&pin.name).is_none()) {
            return Err(format!("{:?} is not a wheel's name", pin.name));
        }
        if let Some(pin) = pins().find(|pin| pin.size > crate::runtime::unpack::MAX_BYTES) {
            return Err(format!("{} is past the size limit", pin.name));
        }
        self.python_minor().map(drop).ok_or_else(|| format!("{:?} is not a Python 3 version", self.python.version))
    }
}

fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-+!".contains(letter))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::manifest::target::System;
    use crate::runtime::manifest::{Abi, MINORS, Recipe, Target};

    #[test]
    fn the_embedded_pins_cover_all_eight_targets() {
        let manifest = Manifest::embedded();
        assert_eq!(manifest.check(), Ok(()));
        for target in Target::all() {
            let recipe = Recipe::private(&manifest, target).unwrap();
            assert!(recipe.python.unwrap().name.contains(&target.to_string()));
            let has = |name: &str| recipe.wheels.iter().any(|wheel| wheel.name.starts_with(name));
            assert!(has("lxml-") && has("waitress-") && has("tzdata-"), "{target}");
            assert_eq!(has("colorama-"), target.system == System::Windows);
        }
    }

    #[test]
    fn every_supported_python_has_one_wheel_of_each_package() {
        let manifest = Manifest::embedded();
        for minor in MINORS {
            let recipe = Recipe::borrowed(&manifest, Abi { target: Target::all().next().unwrap(), minor }).unwrap();
            let mut projects: Vec<_> = recipe.wheels.iter().map(|wheel| wheel.name.split('-').next()).collect();
            projects.dedup();
            assert_eq!(projects.len(), recipe.wheels.len());
            assert!(
                recipe
                    .wheels
                    .iter()
                    .any(|wheel| wheel.name.starts_with("lxml") && wheel.name.contains(&format!("cp3{minor}")))
            );
        }
    }

    #[test]
    fn a_name_that_is_a_path_or_an_option_is_refused() {
        for name in ["../x-1-py3-none-any.whl", "--pre-1-py3-none-any.whl", "a b-1-py3-none-any.whl", "x.tar.gz", ""] {
            let mut manifest = Manifest::embedded();
            manifest.packages[0].wheels[0].name = name.into();
            assert!(manifest.check().is_err(), "{name}");
        }
    }
}
