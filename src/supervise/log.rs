//! The server's log: two files of bounded size, with no secret in them.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::context::Context;
use crate::error::Result;
use crate::layout::Layout;
use crate::{disk, profile};

const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct Log {
    path: Arc<Mutex<PathBuf>>,
    secret: String,
}

impl Log {
    pub fn open(layout: &Layout) -> Result<Self> {
        disk::create_folder(&layout.logs())?;
        Ok(Self { path: Arc::new(Mutex::new(layout.server_log())), secret: profile::secret(layout)? })
    }

    /// Returns the line as it was written. A full disk must not stop the server, so failures pass.
    pub fn write(&self, line: &str) -> String {
        let line = without_passwords(&line.replace(&self.secret, "***"));
        let path = self.path.lock().unwrap_or_else(PoisonError::into_inner);
        if path.metadata().is_ok_and(|found| found.len() >= MAX_BYTES) {
            let _ = fs::rename(&*path, older(&path));
        }
        let stamped = format!("{:.0} {line}\n", jiff::Timestamp::now());
        let _ = File::options()
            .create(true)
            .append(true)
            .open(&*path)
            .and_then(|mut file| file.write_all(stamped.as_bytes()));
        line
    }
}

/// The last lines of the server's log.
pub fn log_tail(context: &Context, lines: usize) -> Result<Vec<String>> {
    let path = context.layout.server_log();
    let bytes = [disk::read(&older(&path))?.unwrap_or_default(), disk::read(&path)?.unwrap_or_default()].concat();
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.lines().skip(text.lines().count().saturating_sub(lines)).map(str::to_owned).collect())
}

/// Shows each line that is added from now on, until `show` returns false.
pub fn follow_log(context: &Context, mut show: impl FnMut(&str) -> bool) {
    let path = context.layout.server_log();
    let mut position = disk::size(&path);
    loop {
        let mut added = Vec::new();
        if disk::size(&path) < position {
            added = read_from(&older(&path), position);
            position = 0;
        }
        let fresh = read_from(&path, position);
        position += fresh.len() as u64;
        added.extend(fresh);
        if !String::from_utf8_lossy(&added).lines().all(&mut show) {
            return;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
}

fn read_from(path: &Path, position: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = File::open(path)
        .and_then(|mut file| file.seek(SeekFrom::Start(position)).and_then(|_| file.read_to_end(&mut bytes)));
    bytes
}

fn older(path: &Path) -> PathBuf {
    path.with_extension("log.1")
}

// SearXNG quotes proxy addresses in its errors.
fn without_passwords(line: &str) -> String {
    let masked = line.split("://").enumerate().map(|(index, piece)| {
        let authority = &piece[..piece.find(['/', ' ']).unwrap_or(piece.len())];
        match authority.rfind('@') {
            Some(at) if index > 0 => format!("***{}", &piece[at..]),
            _ => piece.to_owned(),
        }
    });
    masked.collect::<Vec<_>>().join("://")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_in_addresses_are_masked() {
        let line = "me@example.org via socks5://me:p@ss@proxy.test:1080 to https://example.org/a@b";
        assert_eq!(
            without_passwords(line),
            "me@example.org via socks5://***@proxy.test:1080 to https://example.org/a@b"
        );
    }

    #[test]
    fn the_log_stays_bounded_and_free_of_the_secret() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log { path: Arc::new(Mutex::new(folder.path().join("server.log"))), secret: "s3cret".into() };
        assert_eq!(log.write("key s3cret"), "key ***");
        for _ in 0..500 {
            log.write(&"x".repeat(10_000));
        }
        assert!((MAX_BYTES..2 * MAX_BYTES + 30_000).contains(&disk::size(folder.path())));
    }
}
