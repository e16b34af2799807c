//! The two promises to users of a release: programs written against it keep working, and what it
//! stored still opens. The files under tests/released record the releases, so they never change.

mod interface;
mod replies;
mod stored;

use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
struct Release {
    commit: &'static str,
    /// Under tests/released.
    folder: &'static str,
}

const FIRST: Release = Release { commit: "c81fb5d", folder: "" };
const SECOND: Release = Release { commit: "407c417", folder: "407c417" };
const RELEASES: [Release; 2] = [FIRST, SECOND];

impl Release {
    fn record(self, name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(self.folder).join(name)
    }
}
