//! Files that are costly to make. Each is made once, under the build folder, and never committed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::sandbox::BINARY;
use super::{Run, sha256};

pub fn scratch() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
}

/// The folder `name`, filled by `make` unless an earlier test or run did that.
pub fn cached(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let folder = scratch().join(name);
    let lock = File::create(scratch().join(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    if !folder.exists() {
        let draft = tempfile::tempdir_in(scratch()).unwrap();
        make(draft.path());
        fs::rename(draft.keep(), &folder).unwrap();
    }
    folder
}

/// The machine's Python itself: a version manager's shim would not work under another HOME.
pub fn python() -> &'static Path {
    static PYTHON: OnceLock<PathBuf> = OnceLock::new();
    PYTHON.get_or_init(|| {
        Run::of(Command::new("python3").args(["-c", "import sys; print(sys.executable)"])).stdout.trim().into()
    })
}

pub fn path() -> OsString {
    std::env::join_paths([python().parent().unwrap(), "/usr/bin".as_ref(), "/bin".as_ref()]).unwrap()
}

/// A mirror folder with the pinned wheels and SearXNG, and no Python.
pub fn mirror() -> PathBuf {
    let pins = sha256(&fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/manifests/pins.json")).unwrap());
    cached(&format!("mirror-{pins:.12}"), |folder| {
        // This one run keeps the developer's environment, which tells pip where the index is.
        let home = tempfile::tempdir_in(scratch()).unwrap();
        let mut bundle = Command::new(BINARY);
        bundle.args(["--json", "bundle", "--from", "index", "--home"]).arg(home.path()).arg(folder);
        Run::of(bundle.arg("--python").arg(python())).ok();
    })
}

/// A mirror folder with a private Python, a forge-shaped SearXNG archive, and `manifest.json` to pin them.
pub fn private_mirror() -> PathBuf {
    let mirror = mirror();
    cached(&format!("private-{}", mirror.file_name().unwrap().display()), |folder| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/private_mirror.py");
        let run = Run::of(Command::new(python()).arg(script).arg(&mirror).arg(folder));
        assert_eq!(run.status, Some(0), "{run:#?}");
    })
}

/// Gives `home` the downloads and the runtime of `mirror`, as hard links.
pub fn link_store(home: &Path) {
    let mirror = mirror();
    let store = cached(&format!("store-{}", mirror.file_name().unwrap().display()), |folder| {
        let mut prepare = Command::new(BINARY);
        prepare.env_clear().env("PATH", path()).args(["--json", "--prepare-only", "--home"]).arg(folder);
        Run::of(prepare.arg("--from").arg(&mirror)).ok();
    });
    for entry in ["downloads", "runtimes"].into_iter().flat_map(|part| walkdir::WalkDir::new(store.join(part))) {
        let entry = entry.unwrap();
        let copy = home.join(entry.path().strip_prefix(&store).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy).unwrap();
        } else if !copy.exists() {
            fs::hard_link(entry.path(), copy).unwrap();
        }
    }
}
