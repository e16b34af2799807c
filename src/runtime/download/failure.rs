//! How a download can fail.

use crate::error::{Code, Error};

pub const OTHER_WAYS: &str = "check the network or set HTTPS_PROXY, then run the command again; \
                              or choose another source with --from index|DIR|URL";
const DISTRUST: &str = "the source, or something on the way, changed the file. Nothing of it was kept; \
                        try again, or choose another source with --from";

#[derive(Debug)]
pub struct DownloadFailure {
    pub error: Error,
    /// The source answered that it has no such file.
    pub absent: bool,
    /// For a failed transfer, the message without the file's name: `from ADDRESS: why`.
    pub(super) cause: Option<String>,
}

impl From<Error> for DownloadFailure {
    fn from(error: Error) -> Self {
        Self { error, absent: false, cause: None }
    }
}

pub fn mismatch(name: &str, source: &str, found: &str) -> Error {
    Error::new(Code::DigestMismatch, format!("{name} from {source} is not the pinned file: {found}"), DISTRUST)
}

pub fn too_large(name: &str, source: &str, limit: u64) -> Error {
    let message = format!("{name} from {source} is larger than the {limit} bytes allowed for it");
    Error::new(Code::TooLarge, message, DISTRUST)
}

/// For what git or pip printed.
pub fn tells_of_full_disk(text: &str) -> bool {
    ["No space left", "Disk quota exceeded", "not enough space"].iter().any(|words| text.contains(words))
}
