//! Preparing, repairing, cleaning, bundling and updating.

mod bundle;
mod clean;
mod damage;
#[cfg(target_os = "linux")]
mod disks;
mod downloads;
mod following;
pub mod forge;
mod index;
mod kills;
mod latest;
mod mending;
mod plan;
mod prepare;
mod repair;
pub mod repository;
mod sources;
mod trial;
mod update;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

fn pins() -> Value {
    serde_json::from_str(include_str!("../../../manifests/pins.json")).unwrap()
}

/// Changes a file without writing into it, since it can be a hard link to a shared fixture.
fn rewrite(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::remove_file(path).unwrap();
    fs::write(path, bytes).unwrap();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// A mirror of links to the files of `mirror`, which a test may change with `rewrite`.
fn copy_of(mirror: &Path, folder: PathBuf) -> PathBuf {
    fs::create_dir_all(&folder).unwrap();
    for file in entries(mirror) {
        fs::hard_link(&file, folder.join(file.file_name().unwrap())).unwrap();
    }
    folder
}

fn file_starting(prefix: &str, folder: &Path) -> PathBuf {
    entries(folder).into_iter().find(|path| path.file_name().unwrap().to_str().unwrap().starts_with(prefix)).unwrap()
}
