//! The files to which a profile has added its entry, and what it takes to undo that exactly.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::table::McpClient;
use crate::error::Result;
use crate::home::Layout;
use crate::sys::disk;

const FORMAT: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct EntryRecords {
    connections: Vec<EntryRecord>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct EntryRecord {
    pub agent: String,
    pub path: PathBuf,
    pub inserted: String,
    /// The file, or the highest of its folders, that did not exist before.
    pub created: Option<PathBuf>,
}

impl EntryRecords {
    pub fn read(layout: &Layout) -> Result<Self> {
        Ok(disk::read_record(&layout.agents_record(), FORMAT)?.intact().unwrap_or_default())
    }

    pub fn at(&self, path: &Path) -> Option<&EntryRecord> {
        self.connections.iter().find(|connection| connection.path == path)
    }

    /// More than one if the client was connected under several values of a variable such as CODEX_HOME.
    pub fn files_of(&self, client: &McpClient) -> Vec<PathBuf> {
        let own = self.connections.iter().filter(|connection| connection.agent == client.name);
        own.map(|connection| connection.path.clone()).collect()
    }

    /// None forgets the file.
    pub fn save(mut self, layout: &Layout, path: &Path, connection: Option<EntryRecord>) -> Result<()> {
        self.connections.retain(|known| known.path != path);
        self.connections.extend(connection);
        if self.connections.is_empty() {
            return disk::remove(&layout.agents_record());
        }
        disk::write_record(&layout.agents_record(), FORMAT, &self)
    }
}
