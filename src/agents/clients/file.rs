//! A client's file. An edit only inserts or cuts bytes, and is read back before it is accepted.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use super::entry::{AgentEntry, NAME, NETWORK_VARIABLES, Shape, VARIABLES_KEY};
use super::syntax::{Insertion, Syntax, SyntaxError};
use super::table::McpClient;
use super::view::ParserView;
use super::{jsonc, toml};
use crate::error::{Code, Error, Result};
use crate::home::Layout;
use crate::sys::disk::{self, user_file};

/// Claude Code's file reaches tens of megabytes.
const MAX_BYTES: u64 = 256 << 20;
/// A client that saves in place leaves its file empty or cut short for at most this long.
const SAVE_TIME: Duration = Duration::from_millis(200);
const SAVE_POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct ClientFile {
    pub client: &'static McpClient,
    pub path: PathBuf,
    /// Empty when the file does not exist.
    pub bytes: Vec<u8>,
    pub value: Value,
    view: ParserView,
    /// The keys that lead to the servers among which our name counts.
    section: Vec<&'static str>,
}

impl ClientFile {
    pub fn read(client: &'static McpClient, path: &Path) -> Result<Self> {
        let deadline = Instant::now() + SAVE_TIME;
        loop {
            let file = Self::parse(client, path, user_file::read_up_to(path, MAX_BYTES)?.unwrap_or_default());
            let is_whole = file.as_ref().is_ok_and(|file| !file.bytes.is_empty());
            let is_being_saved = !is_whole && path.exists() && !disk::is_older_than(path, SAVE_TIME);
            if !is_being_saved || Instant::now() > deadline {
                return file;
            }
            std::thread::sleep(SAVE_POLL_INTERVAL);
        }
    }

    pub fn parse(client: &'static McpClient, path: &Path, bytes: Vec<u8>) -> Result<Self> {
        if bytes.contains(&0) {
            let message =
                format!("{} is not UTF-8 text (it may be UTF-16), so {client} cannot read it", path.display());
            return Err(Error::new(Code::AgentFailed, message, "save it as UTF-8, then run the command again"));
        }
        let view = match client.syntax {
            Syntax::Json => ParserView::of_json(&bytes, client.key),
            Syntax::Toml => ParserView::of_text(&bytes),
        };
        let parsed = match client.syntax {
            Syntax::Json => jsonc::parse(&view.text, client.key),
            Syntax::Toml => toml::parse(&view.text, client.key),
        };
        let value = parsed.map_err(|SyntaxError { offset, message }| {
            let line = 1 + bytes.iter().take(view.file_offset(offset)).filter(|byte| **byte == b'\n').count();
            let message = format!("cannot read {}, line {line}: {message}", path.display());
            Error::new(Code::AgentFailed, message, "correct that line, then run the command again")
        })?;
        let inner = client.inner_key.filter(|inner| value[client.key][inner][NAME].is_object());
        let section = [client.key].into_iter().chain(inner).collect();
        Ok(Self { client, path: path.to_owned(), bytes, value, view, section })
    }

    pub fn entry(&self) -> Option<&Value> {
        self.section.iter().try_fold(&self.value, |table, key| table.get(key))?.get(NAME)
    }

    /// Turns to our entry, if another server of its name hides it.
    pub fn past_other_server(mut self, layout: &Layout) -> Self {
        let outer = AgentEntry::of(self.value[self.client.key].get(NAME), layout);
        if outer.is_ours() && !AgentEntry::of(self.entry(), layout).is_ours() {
            self.section.truncate(1);
        }
        self
    }

    /// The file with a new entry, and the text that was inserted for it.
    pub fn with_entry(&self, fields: &Map<String, Value>) -> Result<(Self, String)> {
        let insertion = match self.client.syntax {
            Syntax::Json => jsonc::insertion(&self.view.text, self.client.key, fields),
            Syntax::Toml => toml::insertion(&self.view.text, self.client.key, fields),
        };
        let inserted = insertion.and_then(|insertion| self.inserted(insertion));
        inserted.filter(|(file, _)| file.entry() == Some(&json!(fields))).ok_or_else(|| self.refusal())
    }

    /// Replaces one word of the entry's command line. Only a word in a list can become several.
    pub fn with_words(&self, index: usize, new_words: &[String]) -> Result<Self> {
        let words = match self.client.syntax {
            Syntax::Json => jsonc::words(&self.view.text, &self.section),
            Syntax::Toml => toml::words(&self.view.text, self.client.key),
        };
        let range = words.and_then(|words| words.into_iter().nth(index));
        // JSON's escapes are all valid in TOML.
        let text = new_words.iter().map(|word| json!(word).to_string()).collect::<Vec<_>>().join(", ");
        range.and_then(|range| self.edited(vec![range], &text)).ok_or_else(|| self.refusal())
    }

    /// The file with the list of variables that its entry lacks, and the inserted text.
    pub fn with_variables(&self) -> Option<(Self, String)> {
        let is_lacking = self.client.shape == Shape::WithVariables && self.entry()?.get(VARIABLES_KEY).is_none();
        let addition = || toml::addition(&self.view.text, self.client.key, VARIABLES_KEY, &json!(NETWORK_VARIABLES));
        self.inserted(is_lacking.then(addition)??)
    }

    /// Cuts exactly `inserted` if the file still has it, so that every byte is as before.
    pub fn without_entry(&self, inserted: &str) -> Result<Self> {
        let exact = self.view.text.rfind(inserted).map(|start| vec![start..start + inserted.len(); 1]);
        let reformatted = match self.client.syntax {
            Syntax::Json => jsonc::removal(&self.view.text, &self.section),
            Syntax::Toml => toml::removal(&self.view.text, self.client.key),
        };
        let mut attempts = exact.into_iter().chain(reformatted).filter_map(|cuts| self.edited(cuts, ""));
        let mut cut = attempts.find(|file| file.entry().is_none()).ok_or_else(|| self.refusal())?;
        cut.section.truncate(1);
        Ok(cut)
    }

    /// For an edit by hand: the entry on one line, and where it goes.
    pub fn entry_to_paste(&self, layout: &Layout) -> String {
        let key = self.client.key;
        let fields = self.client.shape.fields(layout);
        match self.client.syntax {
            Syntax::Json => format!("`\"{NAME}\": {}` inside \"{key}\"", json!(fields)),
            Syntax::Toml => format!("`{}` under [{key}]", toml::inline_entry(&fields)),
        }
    }

    fn inserted(&self, Insertion { offset, text }: Insertion) -> Option<(Self, String)> {
        let text = if self.view.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
        Some((self.edited(vec![offset..offset; 1], &text)?, text))
    }

    /// Replaces each range of the view. None if that would change more than our entry.
    fn edited(&self, mut ranges: Vec<Range<usize>>, text: &str) -> Option<Self> {
        ranges.sort_by_key(|range| range.start);
        let mut bytes = Vec::with_capacity(self.bytes.len() + text.len());
        let mut position = 0;
        for range in ranges {
            let start = self.view.file_offset(range.start).max(position);
            bytes.extend(&self.bytes[position..start]);
            bytes.extend(text.as_bytes());
            position = self.view.file_offset(range.end).max(start);
        }
        bytes.extend(&self.bytes[position..]);
        let edited = Self { section: self.section.clone(), ..Self::parse(self.client, &self.path, bytes).ok()? };
        (edited.the_rest() == self.the_rest()).then_some(edited)
    }

    fn the_rest(&self) -> Value {
        let mut rest = self.value.clone();
        let servers = self.section.iter().fold(&mut rest, |table, key| &mut table[key]);
        servers[NAME] = Value::Null;
        rest
    }

    fn refusal(&self) -> Error {
        let message = format!("the server {NAME} in {} cannot be edited without changing more", self.path.display());
        Error::new(Code::AgentFailed, message, format!("edit it by hand, or with {}'s own command", self.client))
    }
}
