//! Writes one archive's entries into one folder, and nowhere else.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::archive::{Archive, Content};
use super::files::{FileRecord, UnpackedFiles};
use super::record::WheelRecord;
use super::rules;
use crate::error::{Error, IoContext, Result};
use crate::sys::{digest, os};

pub struct FileWriter<'a> {
    archive: &'a Archive<'a>,
    folder: PathBuf,
    prefix: &'a str,
    made: HashSet<PathBuf>,
    files: UnpackedFiles,
    links: Vec<(String, String)>,
    pub record: WheelRecord,
}

impl<'a> FileWriter<'a> {
    pub fn new(archive: &'a Archive, root: &Path, prefix: &'a str) -> Self {
        Self {
            archive,
            folder: root.join(prefix),
            prefix,
            made: HashSet::new(),
            files: UnpackedFiles::new(),
            links: Vec::new(),
            record: WheelRecord::default(),
        }
    }

    pub fn add(&mut self, name: &str, content: Content) -> Result<()> {
        let leaves = || self.archive.refusal(name, "leads out of its folder");
        let path = rules::contained(name).filter(|path| !path.is_empty()).ok_or_else(leaves)?;
        match content {
            Content::Symlink(target) if !rules::link_is_contained(&path, &target) => Err(leaves()),
            Content::Symlink(target) => {
                self.make_parent(&path)?;
                self.links.push((path, target));
                Ok(())
            }
            Content::File { data, size, executable } => self.write(&path, data, size, executable),
            Content::HardLink(first) => match self.files.get(&self.key(&first)).filter(|_| first != path) {
                Some(&FileRecord::File { size, executable, .. }) => {
                    let first = self.folder.join(first);
                    self.write(&path, &mut File::open(&first).or_cannot("read", &first)?, size, executable)
                }
                _ => Err(leaves()),
            },
        }
    }

    /// Links come last, when every folder is a real one, so nothing is ever written through a link.
    pub fn finish(mut self) -> Result<UnpackedFiles> {
        for (path, target) in std::mem::take(&mut self.links) {
            os::symlink(target.as_ref(), &self.folder.join(&path)).map_err(|cause| self.failure(&path, &cause))?;
            self.files.insert(self.key(&path), FileRecord::Link { link: target });
        }
        Ok(self.files)
    }

    fn write(&mut self, path: &str, data: &mut dyn Read, size: u64, executable: bool) -> Result<()> {
        self.make_parent(path)?;
        let place = self.folder.join(path);
        let written = File::create(&place).and_then(|mut file| match self.record.digest_of(path, size) {
            Some(listed) => {
                io::copy(&mut BufReader::with_capacity(64 << 10, data), &mut file).map(|_| listed.to_owned())
            }
            None => digest::copy(data, &mut file),
        });
        let sha256 = written.map_err(|cause| self.failure(path, &cause))?;
        if executable {
            os::make_executable(&place).or_cannot("set the mode of", &place)?;
        }
        self.files.insert(self.key(path), FileRecord::File { sha256, size, executable });
        Ok(())
    }

    fn make_parent(&mut self, path: &str) -> Result<()> {
        let parent = self.folder.join(path.rsplit_once('/').map_or("", |(parent, _)| parent));
        if !self.made.contains(&parent) {
            fs::create_dir_all(&parent).map_err(|cause| self.failure(path, &cause))?;
            self.made.insert(parent);
        }
        Ok(())
    }

    fn key(&self, path: &str) -> String {
        format!("{}/{path}", self.prefix)
    }

    fn failure(&self, path: &str, cause: &io::Error) -> Error {
        match cause.kind() {
            ErrorKind::AlreadyExists | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {
                self.archive.refusal(path, "collides with another")
            }
            ErrorKind::InvalidData | ErrorKind::InvalidInput | ErrorKind::UnexpectedEof => self.archive.broken(cause),
            _ => Error::io(format_args!("write {}", self.folder.join(path).display()), cause),
        }
    }
}
