//! The two promises to users of a release: programs written against it keep working, and what it
//! stored still opens. The files under tests/released record the releases, so they never change.

mod interface;
mod replies;
mod stored;

use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
struct Release {
    /// Under tests/released.
    folder: &'static str,
}

/// c81fb5d.
const FIRST: Release = Release { folder: "" };
const SECOND: Release = Release { folder: "407c417" };
const THIRD: Release = Release { folder: "36e84d8" };
const RELEASES: [Release; 3] = [FIRST, SECOND, THIRD];

impl Release {
    fn record(self, name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(self.folder).join(name)
    }
}
