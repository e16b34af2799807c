//! The file from which a worker is started.
//!
//! An update can replace this program's file while `mcp` runs, and what a parent and its worker say to each other is
//! no stable interface. So a worker is always of the build that is running.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use tempfile::TempPath;

static RUNNING: LazyLock<io::Result<ProgramFile>> = LazyLock::new(|| ProgramFile::open(own_path()?));

/// An open file keeps its bytes, whatever happens to its name.
struct ProgramFile {
    path: PathBuf,
    file: Mutex<File>,
}

pub enum Executable {
    Original(PathBuf),
    /// It is deleted when this is dropped.
    Copy(TempPath),
}

/// Opens this program's file, before an update can replace it.
pub fn hold_program() {
    LazyLock::force(&RUNNING);
}

pub fn executable() -> io::Result<Executable> {
    RUNNING.as_ref().map_err(|cause| io::Error::new(cause.kind(), cause.to_string()))?.executable()
}

fn own_path() -> io::Result<PathBuf> {
    // Linux has a name for the running file, which no update takes away.
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

impl ProgramFile {
    fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { file: Mutex::new(File::open(&path)?), path })
    }

    fn executable(&self) -> io::Result<Executable> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let held = file.metadata()?;
        let stamp = |metadata: &fs::Metadata| (metadata.len(), metadata.modified().ok());
        if fs::metadata(&self.path).is_ok_and(|named| stamp(&named) == stamp(&held)) {
            return Ok(Executable::Original(self.path.clone()));
        }
        let mut copy = tempfile::Builder::new().suffix(std::env::consts::EXE_SUFFIX).tempfile()?;
        file.rewind()?;
        io::copy(&mut *file, copy.as_file_mut())?;
        copy.as_file().set_permissions(held.permissions())?;
        Ok(Executable::Copy(copy.into_temp_path()))
    }
}

impl Executable {
    pub fn path(&self) -> &Path {
        match self {
            Self::Original(path) => path,
            Self::Copy(path) => path,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_running_build_outlasts_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("program");
        fs::write(&path, "this build").unwrap();
        let program = ProgramFile::open(path.clone()).unwrap();
        assert_eq!(program.executable().unwrap().path(), path);

        fs::rename(&path, folder.path().join("replaced")).unwrap();
        assert_eq!(fs::read(program.executable().unwrap().path()).unwrap(), b"this build");
        fs::write(&path, "another build").unwrap();
        let copy = program.executable().unwrap();
        let copy_path = copy.path().to_owned();
        assert_eq!(fs::read(&copy_path).unwrap(), b"this build");
        drop(copy);
        assert!(!copy_path.exists());
    }
}
