//! The roster's choice of engines, written down for choice.py, which applies it to clients of the plain address.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::home::Layout;
use crate::sys::{digest, disk};

const FORMAT: u64 = 1;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlainChoice {
    /// The user's files from which it follows, with their digests. An edit may rule an engine out, so it ends the choice.
    pub basis: Basis,
    /// The general engines to ask although the settings have them off, and the reverse.
    pub on: Vec<String>,
    pub off: Vec<String>,
    /// When the next engine is due for its test, in Unix time.
    pub next_test_at: Option<i64>,
}

/// A missing file has an empty digest.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Basis(BTreeMap<PathBuf, String>);

impl PlainChoice {
    pub fn path(layout: &Layout) -> PathBuf {
        layout.state().join("choice.json")
    }

    pub fn read(layout: &Layout) -> Result<Option<Self>> {
        Ok(disk::read_record(&Self::path(layout), FORMAT)?.intact())
    }

    pub fn write(&self, layout: &Layout) -> Result<()> {
        if Self::read(layout)?.as_ref() == Some(self) {
            return Ok(());
        }
        disk::write_record(&Self::path(layout), FORMAT, self)
    }

    pub fn changes_engines(&self) -> bool {
        !self.on.is_empty() || !self.off.is_empty()
    }
}

impl Basis {
    pub fn of(files: impl IntoIterator<Item = PathBuf>) -> Self {
        let with_digest = |file: PathBuf| {
            let digest = digest::of_file(&file).unwrap_or_default();
            (file, digest)
        };
        Self(files.into_iter().map(with_digest).collect())
    }

    pub fn holds(&self) -> bool {
        *self == Self::of(self.0.keys().cloned())
    }
}
