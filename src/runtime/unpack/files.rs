//! What unpacking leaves in a runtime.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The folders of a runtime.
pub const PYTHON: &str = "python";
pub const SEARXNG: &str = "searxng";
pub const SITE: &str = "site";

/// By path from the runtime's root, with forward slashes.
pub type UnpackedFiles = BTreeMap<String, FileRecord>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum FileRecord {
    File {
        sha256: String,
        size: u64,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        executable: bool,
    },
    Link {
        link: String,
    },
}
