//! Reads YAML, and edits it while keeping every byte that was not asked to change.
//!
//! Each edit is parsed again and compared with what was meant, so it is either right or refused.
//! A value with a foreign tag reads as `{"!!js": "text"}`, and is written back with that tag.

mod edit;
mod parse;
mod render;
#[cfg(test)]
mod tests;
mod tree;
mod words;

use std::fmt;
use std::path::Path;

use serde_json::{Map, Value};

use self::tree::Tree;
use crate::error::{Code, Error};

/// One step into a document. `path!["engines", 0, "name"]` makes a slice of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathStep<'a> {
    Key(&'a str),
    Index(usize),
}

macro_rules! parts {
    ($($part:expr),* $(,)?) => { &[$($crate::yaml::PathStep::from($part)),*] };
}
pub(crate) use parts as path;

/// Why a text cannot be read or edited. It never quotes a value, which may be a secret.
#[derive(Clone, Debug)]
pub struct Fault {
    pub line: usize,
    pub message: String,
    pub hint: &'static str,
}

/// Whose reading counts. They differ on a `|` or `>` text that ends a file with no final line break:
/// js-yaml, which DSH uses, adds one to the value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum YamlDialect {
    PyYaml,
    JsYaml,
}

const MAX_REPEATED_KEYS: usize = 100;

#[derive(Clone)]
pub struct Document {
    text: String,
    reading: YamlDialect,
    tree: Tree,
}

impl Document {
    /// An empty or comments-only text is a document whose value is null.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self, Fault> {
        Self::parse_as(YamlDialect::PyYaml, bytes.as_ref())
    }

    pub fn parse_as(reading: YamlDialect, bytes: &[u8]) -> Result<Self, Fault> {
        let text = str::from_utf8(bytes).map_err(|cause| Fault {
            line: line_at(bytes, cause.valid_up_to()),
            message: "the text is not UTF-8".into(),
            hint: "save the file as UTF-8",
        })?;
        Ok(Self { tree: parse::tree(text, reading)?, reading, text: text.to_owned() })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// With aliases and merge keys resolved. Of two equal keys the last counts.
    pub fn value(&self) -> &Value {
        &self.tree.value
    }

    pub fn get(&self, path: &[PathStep]) -> Option<&Value> {
        path.iter().try_fold(self.value(), |value, part| match *part {
            PathStep::Key(key) => value.get(key),
            PathStep::Index(index) => value.get(index),
        })
    }

    /// The line of the key or item at `path`, or of its nearest parent that is written out.
    pub fn line(&self, path: &[PathStep]) -> usize {
        let (entries, _) = self.tree.follow(path);
        line_at(self.text.as_bytes(), entries.last().map_or(0, |entry| entry.start))
    }

    /// The first keys that repeat an earlier one of their mapping, with their lines.
    pub fn repeated_keys(&self) -> Vec<(&str, usize)> {
        self.tree
            .repeated
            .iter()
            .take(MAX_REPEATED_KEYS)
            .map(|(key, at)| (key.as_str(), line_at(self.text.as_bytes(), *at)))
            .collect()
    }

    /// Missing parents become mappings. An index one past a list's end appends.
    pub fn set(&mut self, path: &[PathStep], value: &Value) -> Result<(), Fault> {
        let mut meant = self.value().clone();
        *slot(&mut meant, path).ok_or_else(|| self.refusal(path))? = value.clone();
        self.adopt(edit::set(self, path, &meant), &meant, path)
    }

    /// Adds an item to the list at `path`, which may be missing, null or `[]`.
    pub fn append(&mut self, path: &[PathStep], item: &Value) -> Result<(), Fault> {
        let length = self.get(path).and_then(Value::as_array).map_or(0, Vec::len);
        self.set(&[path, &[PathStep::Index(length)]].concat(), item)
    }

    /// Says whether there was something to remove. Comments stay. A list that loses its last
    /// item becomes `[]`, and a mapping below the top `{}`.
    pub fn remove(&mut self, path: &[PathStep]) -> Result<bool, Fault> {
        let (Some(_), Some((last, parents))) = (self.get(path), path.split_last()) else { return Ok(false) };
        let mut meant = self.value().clone();
        match (slot(&mut meant, parents), *last) {
            (Some(Value::Object(entries)), PathStep::Key(key)) => drop(entries.shift_remove(key)),
            (Some(Value::Array(items)), PathStep::Index(index)) => drop(items.remove(index)),
            _ => return Err(self.refusal(path)),
        }
        self.adopt(edit::remove(self, path, &meant), &meant, path).map(|()| true)
    }

    /// Takes the first of `drafts` that reads as `meant`.
    fn adopt(&mut self, drafts: Vec<String>, meant: &Value, path: &[PathStep]) -> Result<(), Fault> {
        let emptied = |found: &Value| found.is_null() && meant.as_object().is_some_and(Map::is_empty);
        let edited = drafts
            .iter()
            .flat_map(|text| Self::parse_as(self.reading, text.as_bytes()))
            .find(|edited| edited.value() == meant || emptied(edited.value()));
        *self = edited.ok_or_else(|| self.refusal(path))?;
        Ok(())
    }

    fn refusal(&self, path: &[PathStep]) -> Fault {
        let name: Vec<_> = path.iter().map(PathStep::to_string).collect();
        Fault {
            line: self.line(path),
            message: format!("{} cannot be changed without changing something else", name.join(".")),
            hint: "write that part out in full, with no anchor (&name) or repeated key, or make the change by hand",
        }
    }
}

impl Fault {
    pub fn in_file(&self, code: Code, file: &Path) -> Error {
        Error::new(code, format!("{}, {self}", file.display()), self.hint).with_file(file, Some(self.line))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.message)
    }
}

impl fmt::Display for PathStep<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Key(key) => key.fmt(formatter),
            Self::Index(index) => index.fmt(formatter),
        }
    }
}

impl<'a> From<&'a str> for PathStep<'a> {
    fn from(key: &'a str) -> Self {
        Self::Key(key)
    }
}

impl From<usize> for PathStep<'_> {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// The place of `path` in `value`, made if it is missing; none if another kind of value is in the way.
fn slot<'a>(value: &'a mut Value, path: &[PathStep]) -> Option<&'a mut Value> {
    path.iter().try_fold(value, |value, part| match *part {
        PathStep::Key(key) => (value.is_null() || value.is_object()).then(|| &mut value[key]),
        PathStep::Index(index) => {
            if value.is_null() {
                *value = Value::Array(Vec::new());
            }
            let items = value.as_array_mut()?;
            if index == items.len() {
                items.push(Value::Null);
            }
            items.get_mut(index)
        }
    })
}

fn line_at(text: &[u8], offset: usize) -> usize {
    let line_break = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    text[..offset].iter().filter(|byte| **byte == line_break).count() + 1
}
