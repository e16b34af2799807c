//! A zip file's entries, unpacked within a limit. Nothing is written to disk.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Cursor};

use percent_encoding::percent_decode_str;
use zip::ZipArchive;

use super::xml::{self, Element};
use crate::error::{Code, Error, Result};
use crate::read::download::unsupported;

const MAX_UNPACKED_BYTES: u64 = 100_000_000;

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// Each entry's index, by its `key`.
    entries: HashMap<String, usize>,
    /// An entry may be read many times, so the limit also applies to what is read.
    bytes_left: Cell<u64>,
}

impl<'a> Archive<'a> {
    pub fn open(body: &'a [u8]) -> Result<Self> {
        let zip = ZipArchive::new(Cursor::new(body)).map_err(damaged)?;
        let mut stated_bytes = 0_u64;
        let mut entries = HashMap::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index).map_err(damaged)?;
            stated_bytes = stated_bytes.saturating_add(entry.size());
            entries.insert(key(&String::from_utf8_lossy(entry.name_raw())), index);
        }
        if stated_bytes > MAX_UNPACKED_BYTES {
            return Err(too_large());
        }
        Ok(Self { zip, entries, bytes_left: Cell::new(MAX_UNPACKED_BYTES) })
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(&key(name))
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read(name, |entry| entry.read_to_end(&mut bytes).map_err(damaged))?;
        Ok(bytes)
    }

    pub fn xml(&self, name: &str) -> Result<Element> {
        self.stream_xml(name, "", &mut |_| Ok(()))
    }

    /// As `xml::parse`.
    pub fn stream_xml(&self, name: &str, list: &str, each: &mut dyn FnMut(Element) -> Result<()>) -> Result<Element> {
        self.read(name, |entry| xml::parse(entry, list, each))
    }

    fn read<T>(&self, name: &str, consume: impl FnOnce(&mut dyn BufRead) -> Result<T>) -> Result<T> {
        let index = *self.entries.get(&key(name)).ok_or_else(|| damaged(format!("{name} is missing")))?;
        // A clone shares the list of entries, and lets one entry be read while another is open.
        let mut zip = self.zip.clone();
        if zip.by_index_data(index).is_ok_and(|entry| entry.encrypted()) {
            return Err(unsupported("an archive that needs a password"));
        }
        let entry = zip.by_index(index).map_err(damaged)?;
        let size = entry.size();
        self.bytes_left.set(self.bytes_left.get().checked_sub(size).ok_or_else(too_large)?);
        let mut entry = BufReader::new(entry);
        let outcome = consume(&mut entry);
        // The zip crate stops at the stated size, and compares the checksum at the end.
        match io::copy(&mut entry, &mut io::sink()) {
            Ok(_) => outcome,
            Err(cause) if cause.to_string().contains("larger than") => {
                Err(Error { message: "the archive unpacks to more than it states".to_owned(), ..too_large() })
            }
            Err(cause) => Err(damaged(cause)),
        }
    }
}

/// The entry that a reference in the entry `from` leads to.
pub fn resolve(from: &str, reference: &str) -> String {
    let reference = reference.split('#').next().unwrap_or_default().replace('\\', "/");
    let mut path: Vec<_> = if reference.starts_with('/') { Vec::new() } else { from.split('/').collect() };
    path.pop();
    for segment in reference.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(path.pop()),
            name => path.push(name),
        }
    }
    path.join("/")
}

/// References and entries differ in case, in escapes and, from some Windows programs, in their slashes.
pub fn key(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().replace('\\', "/").trim_start_matches('/').to_lowercase()
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    log::debug!("the archive is damaged: {cause}");
    unsupported("a damaged or incomplete zip archive")
}

fn too_large() -> Error {
    let message = format!("the archive unpacks to more than {} MB", MAX_UNPACKED_BYTES / 1_000_000);
    Error::new(Code::TooLarge, message, "use another source")
}
