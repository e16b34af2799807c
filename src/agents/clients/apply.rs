//! Writes a client's file, which the client itself may be writing at the same time.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::edit;
use super::entry::AgentEntry;
use super::file::ClientFile;
use super::record::{EntryRecord, EntryRecords};
use super::step::{ClientStep, left_alone};
use super::table::McpClient;
use crate::error::{Code, Error, IoContext, LogError, Result};
use crate::event::WarningCode;
use crate::home::{Context, Layout};
use crate::sys::disk::user_file;
use crate::sys::{disk, killpoint};

const ATTEMPTS: usize = 20;
/// Claude Code renews its lock more often than this, and itself takes over an older one.
const STALE_LOCK_AGE: Duration = Duration::from_secs(10);
const LOCK_TIMEOUT: Duration = Duration::from_secs(12);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// One client's file must not keep the others from being connected, or a clean from going on.
pub fn apply(context: &Context, step: &ClientStep) -> Result<()> {
    let (agent, path) = step.target();
    let before = EntryRecords::read(&context.layout)?;
    let Err(error) = write(context, step) else { return Ok(()) };
    let connection = before.at(path).cloned();
    before.save(&context.layout, path, connection)?;
    context.events.warn(WarningCode::AgentLeftAlone, left_alone(agent, &error));
    Ok(())
}

/// Reads the file again after each write, and repeats the edit if the client wrote over it.
fn write(context: &Context, step: &ClientStep) -> Result<()> {
    let (agent, path) = step.target();
    let is_lockable = agent.locks_file && path.exists() && !user_file::is_read_only(path);
    let _lock = is_lockable.then(|| FileLock::take(agent, path)).transpose()?;
    for _ in 0..ATTEMPTS {
        let mut file = ClientFile::read(agent, path)?;
        let edited = match step {
            ClientStep::ConnectAgent { .. } => connected(&context.layout, &file)?,
            ClientStep::DisconnectAgent { .. } => {
                file = file.past_other_server(&context.layout);
                disconnected(&context.layout, &file)?
            }
        };
        let Some(edited) = edited else { return Ok(()) };
        back_up(&context.layout, &file)?;
        killpoint::pass(&context.env);
        user_file::write_unless_changed(path, &file.bytes, &edited.bytes)?;
    }
    Err(busy(agent, path))
}

/// The file as it should be, or none if it is so already. The record is written first, to survive a kill.
fn connected(layout: &Layout, file: &ClientFile) -> Result<Option<ClientFile>> {
    let record = EntryRecords::read(layout)?;
    let known = record.at(&file.path).cloned();
    let new = || EntryRecord { agent: file.client.name.into(), path: file.path.clone(), ..EntryRecord::default() };
    let mut connection = known.clone().unwrap_or_else(new);
    let edited = edit::connected(layout, file, &mut connection)?;
    if known.as_ref() != Some(&connection) {
        record.save(layout, &file.path, Some(connection))?;
    }
    Ok(edited)
}

/// The same. Once the entry is gone, what was created for it goes too, and the record last.
fn disconnected(layout: &Layout, file: &ClientFile) -> Result<Option<ClientFile>> {
    let record = EntryRecords::read(layout)?;
    let connection = record.at(&file.path).cloned().unwrap_or_default();
    if AgentEntry::of(file.entry(), layout).is_ours() {
        return file.without_entry(&connection.inserted).map(Some);
    }
    if let Some(created) = connection.created.filter(|_| file.bytes.is_empty()) {
        disk::remove(&file.path)?;
        for folder in file.path.ancestors().skip(1).take_while(|folder| folder.starts_with(&created)) {
            fs::remove_dir(folder).log_error();
        }
    }
    record.save(layout, &file.path, None).map(|()| None)
}

fn back_up(layout: &Layout, file: &ClientFile) -> Result<()> {
    if file.bytes.is_empty() {
        return Ok(());
    }
    user_file::back_up(&layout.backups().join(file.client.name), &file.path, &file.bytes)
}

struct FileLock(PathBuf);

impl FileLock {
    fn take(client: &McpClient, file: &Path) -> Result<Self> {
        let path = file.with_added_extension("lock");
        let deadline = Instant::now() + LOCK_TIMEOUT;
        loop {
            match fs::create_dir(&path) {
                Ok(()) => return Ok(Self(path)),
                Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(cause).or_cannot("create", &path),
                Err(_) if disk::is_older_than(&path, STALE_LOCK_AGE) => disk::remove(&path)?,
                Err(_) if Instant::now() < deadline => std::thread::sleep(POLL_INTERVAL),
                Err(_) => return Err(busy(client, file)),
            }
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        fs::remove_dir(&self.0).log_error();
    }
}

fn busy(client: &McpClient, path: &Path) -> Error {
    let hint = format!("quit {client}, then run the command again");
    Error::new(Code::AgentFailed, format!("another program keeps changing {}", path.display()), hint)
}
