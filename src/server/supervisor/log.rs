//! The server's log: two files of bounded size, with no secret and no query in them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::presence;
use crate::error::{LogError, Result};
use crate::home::{Context, Layout};
use crate::runtime::receipt;
use crate::sys::disk::{self, older_log};
use crate::sys::logins::without_passwords;
use crate::sys::sync::locked;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct ServerLog {
    path: Arc<Mutex<PathBuf>>,
    secret: String,
}

impl ServerLog {
    pub fn open(layout: &Layout) -> Result<Self> {
        disk::create_folder(&layout.logs())?;
        Ok(Self { path: Arc::new(Mutex::new(layout.server_log())), secret: receipt::secret(layout)? })
    }

    /// Earlier releases logged SearXNG's messages whole, with the addresses that hold the queries.
    pub fn remove_old_queries(&self) -> Result<()> {
        let path = locked(&self.path);
        for file in [older_log(&path), path.clone()] {
            let text = String::from_utf8_lossy(&disk::read(&file)?.unwrap_or_default()).into_owned();
            let cleared: String = text.split_inclusive('\n').map(cut_after_host).collect();
            if cleared != text {
                disk::replace(&file, cleared.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Returns the line as it was written. A full disk must not stop the server, so failures pass.
    pub fn write(&self, line: &str) -> String {
        let line = without_passwords(&line.replace(&self.secret, "***"));
        log::debug!("server: {line}");
        disk::append_line(&locked(&self.path), &format!("{:.0} {line}", jiff::Timestamp::now()), MAX_BYTES).log_error();
        line
    }
}

/// Ends a line after the host of its first address that has more.
fn cut_after_host(line: &str) -> Cow<'_, str> {
    let end_of_host = |(start, mark): (usize, &str)| {
        let rest = &line[start + mark.len()..];
        let length = rest.find(['/', '?', ' ', '\n'])?;
        rest[length..].starts_with(['/', '?']).then_some(start + mark.len() + length)
    };
    line.match_indices("://").find_map(end_of_host).map_or(line.into(), |end| format!("{}\n", &line[..end]).into())
}

/// The last lines of the server's log. A supervisor that died could not write that down, so it is added here.
pub fn log_tail(context: &Context, lines: usize) -> Result<Vec<String>> {
    let path = context.layout.server_log();
    let bytes = [disk::read(&older_log(&path))?.unwrap_or_default(), disk::read(&path)?.unwrap_or_default()].concat();
    // A power cut can leave NUL bytes in place of the last lines.
    let mut text = String::from_utf8_lossy(&bytes).replace('\0', "");
    if let Ok(Some(pid)) = presence::dead_supervisor(&context.layout) {
        text = format!("{}\n{}", text.trim_end(), presence::death(pid));
    }
    Ok(text.lines().skip(text.lines().count().saturating_sub(lines)).map(str::to_owned).collect())
}

/// Shows each line that is added from now on, until `show` returns false.
pub fn follow_log(context: &Context, mut show: impl FnMut(&str) -> bool) {
    let path = context.layout.server_log();
    let mut position = disk::size(&path);
    loop {
        let mut added = Vec::new();
        if disk::size(&path) < position {
            added = read_from(&older_log(&path), position);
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
    File::open(path)
        .and_then(|mut file| file.seek(SeekFrom::Start(position)).and_then(|_| file.read_to_end(&mut bytes)))
        .log_error();
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_stays_bounded_and_free_of_the_secret() {
        let folder = tempfile::tempdir().unwrap();
        let log = ServerLog { path: Arc::new(Mutex::new(folder.path().join("server.log"))), secret: "s3cret".into() };
        assert_eq!(log.write("key s3cret"), "key ***");
        for _ in 0..500 {
            log.write(&"x".repeat(10_000));
        }
        assert!((MAX_BYTES..2 * MAX_BYTES + 30_000).contains(&disk::size(folder.path())));
    }
}
