//! What must change in a client's file. The plan and its application both ask here.

use super::entry::{AgentEntry, Fault, NAME, StaleEntry};
use super::file::ClientFile;
use super::record::EntryRecord;
use crate::error::{Code, Error, Result};
use crate::home::Layout;
use crate::sys::disk::user_file;

/// The file with a sound entry, or none if it has one. `connection` learns how to undo that.
pub fn connected(layout: &Layout, file: &ClientFile, connection: &mut EntryRecord) -> Result<Option<ClientFile>> {
    let mut with_new_entry = |file: &ClientFile| {
        let (edited, inserted) = file.with_entry(&file.client.shape.fields(layout))?;
        connection.inserted = inserted;
        Result::Ok(edited)
    };
    Ok(match AgentEntry::of(file.entry(), layout) {
        AgentEntry::Foreign(other) => return Err(taken(file, &other)),
        AgentEntry::HandWritten(_) => None,
        AgentEntry::Faulty(Fault::Word { index, right }) => Some(file.with_words(index, &[right])?),
        AgentEntry::Stale(StaleEntry { corrections: [(subcommand, arguments), (program, copy)], .. }) => {
            Some(file.with_words(subcommand, &arguments)?.with_words(program, &copy)?)
        }
        AgentEntry::Faulty(Fault::Whole) => Some(with_new_entry(&file.without_entry("")?)?),
        AgentEntry::Absent => {
            let edited = with_new_entry(file)?;
            let missing = file.path.ancestors().take_while(|path| path.symlink_metadata().is_err());
            connection.created = missing.last().map(ToOwned::to_owned);
            Some(edited)
        }
        // The entry works without the list, so a file that cannot take it is no failure.
        AgentEntry::Current if user_file::is_read_only(&file.path) => None,
        AgentEntry::Current => file.with_variables().map(|(edited, inserted)| {
            if !connection.inserted.ends_with(&inserted) {
                connection.inserted += &inserted;
            }
            edited
        }),
    })
}

pub fn taken(file: &ClientFile, other: &str) -> Error {
    let message = format!("{} already has a server named {NAME}, which {other}", file.path.display());
    Error::new(Code::AgentFailed, message, "rename or remove that server, then run the command again")
}

/// For a file that Nix or another such tool generates.
pub fn advice_to_paste(layout: &Layout, file: &ClientFile) -> String {
    format!("where that file comes from, put {}", file.entry_to_paste(layout))
}
