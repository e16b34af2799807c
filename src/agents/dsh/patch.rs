//! A user's cordis.patch.yml: the fewest edits that route search to the plugin, and their undoing.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::layers::{self, Layer, Rows, WEB};
use super::names::{PACKAGE, ROW};
use crate::error::{Code, Error, Result};
use crate::sys::disk::user_file;
use crate::yaml::{Document, Fault, YamlDialect, path};

const FRESH: &str = "# This profile's own changes to DSH's rows.\n[]\n";

#[derive(Clone)]
pub struct Patch {
    path: PathBuf,
    document: Document,
    /// What was wrong with the file, which DSH does not start with. The text here is mended.
    pub flaw: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "edit", rename_all = "camelCase")]
pub enum Edit {
    Appended { entry: Value },
    Routed { key: String, before: Option<Value>, after: String },
}

impl Patch {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &user_file::read(path)?.unwrap_or_else(|| FRESH.into()))
    }

    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let refuse = |line, message: String, hint| Fault { line, message, hint }.in_file(Code::DshFailed, path);
        let (document, flaw) = match Document::parse_as(YamlDialect::JsYaml, bytes) {
            Ok(mut document) if document.value().is_null() => {
                document.set(&[], &json!([])).map_err(|fault| fault.in_file(Code::DshFailed, path))?;
                (document, Some("holds no list"))
            }
            Ok(document) => (document, None),
            Err(fault) => {
                let mended = without_empty_list(bytes).ok_or_else(|| fault.in_file(Code::DshFailed, path))?;
                (mended, Some("has rows beside an empty list `[]`"))
            }
        };
        if let Some((key, line)) = document.repeated_keys().first() {
            return Err(refuse(
                *line,
                format!("the key {key} is repeated, so DSH cannot start"),
                "keep one of the two",
            ));
        }
        let stray = document.value().as_array().map_or(Some(0), |all| all.iter().position(|entry| !entry.is_object()));
        if let Some(index) = stray {
            let message = "this is not a list of rows, so DSH cannot start".into();
            return Err(refuse(document.line(path![index]), message, "begin each row with `- id:` or `- insert:`"));
        }
        Ok(Self { path: path.to_owned(), document, flaw })
    }

    pub fn text(&self) -> &str {
        self.document.text()
    }

    pub fn entries(&self) -> &Value {
        self.document.value()
    }

    pub fn over(&self, bundles: &Rows) -> Rows {
        bundles.with(&Layer::Profile(self.path.clone()), self.entries())
    }

    pub fn append(&mut self, entry: Value) -> Result<Edit> {
        self.document.append(&[], &entry).map_err(|fault| self.refusal(&fault))?;
        Ok(Edit::Appended { entry })
    }

    /// Makes this layer choose `provider` under `key`, and keeps the other keys of the row `web`.
    pub fn route(&mut self, bundles: &Rows, key: &str, provider: &str) -> Result<Vec<Edit>> {
        let rows = self.over(bundles);
        let Some((web, settings)) = rows.by_id(WEB).and_then(|web| Some((web, web.settings()?))) else {
            return Ok(Vec::new());
        };
        let before = settings.get(key).cloned();
        if before.as_ref().is_some_and(|before| before == provider) {
            return Ok(Vec::new());
        }
        let is_code = before.as_ref().is_some_and(layers::is_expression);
        let routed = Edit::Routed { key: key.into(), before, after: provider.into() };
        let own = self.last(|entry| web.is_target_of(entry) && entry.get("config").is_some());
        if !is_code && own.is_some_and(|index| self.document.set(path![index, "config", key], &provider.into()).is_ok())
        {
            return Ok(vec![routed]);
        }
        // Code and anchors stay as they are written, under a copy of their row.
        let appended = self.append(json!({"id": WEB, "config": settings}))?;
        let index = self.last(|_| true).unwrap_or_default();
        self.document.set(path![index, "config", key], &provider.into()).map_err(|fault| self.refusal(&fault))?;
        Ok(vec![appended, routed])
    }

    /// What the user has changed since is theirs, and stays.
    pub fn undo(&mut self, edits: &[Edit]) -> Result<()> {
        for edit in edits.iter().rev() {
            let undone = match edit {
                Edit::Appended { entry } => {
                    self.last(|found| found == entry).map(|index| self.document.remove(path![index]).map(drop))
                }
                Edit::Routed { key, before, after } => {
                    let index = self.last(|entry| entry["id"] == WEB && entry["config"][key] == after.as_str());
                    index.map(|index| match before {
                        Some(before) => self.document.set(path![index, "config", key.as_str()], before),
                        None => self.document.remove(path![index, "config", key.as_str()]).map(drop),
                    })
                }
            };
            undone.transpose().map_err(|fault| self.refusal(&fault))?;
        }
        Ok(())
    }

    /// The entries that configure or insert the plugin.
    pub fn plugin_entries(&self) -> Vec<Value> {
        let mut without = self.clone();
        let left = without.remove_plugin_rows(&[]).map_or(Value::Null, |_| without.entries().clone());
        let is_left = |entry: &Value| left.as_array().is_none_or(|left| left.contains(entry));
        self.entries().as_array().into_iter().flatten().filter(|entry| !is_left(entry)).cloned().collect()
    }

    /// Once the plugin is gone, DSH warns about a row that configures it and dies of one that inserts it.
    /// The `earlier` entries were there before it came, so they stay, with what the user has changed in them.
    pub fn remove_plugin_rows(&mut self, earlier: &[Value]) -> Result<bool> {
        let is_earlier = |entry: &Value| {
            earlier.iter().any(|old| old == entry || (old["id"].is_string() && old["id"] == entry["id"]))
        };
        let before = self.entries().clone();
        let entries = before.as_array().map_or(&[][..], Vec::as_slice);
        let inserted = |entry: &Value| entry["insert"].as_array().cloned().unwrap_or_default();
        let own: Vec<_> = entries.iter().flat_map(inserted).filter(|row| row["name"] == PACKAGE).collect();
        let is_own = |id: &Value| id.is_string() && (id == ROW || own.iter().any(|row| row["id"] == *id));
        for (index, entry) in entries.iter().enumerate().rev().filter(|(_, entry)| !is_earlier(entry)) {
            let rows = inserted(entry);
            let doomed: Vec<_> = (0..rows.len()).rev().filter(|row| own.contains(&rows[*row])).collect();
            let removed = if is_own(&entry["id"]) || (!rows.is_empty() && doomed.len() == rows.len()) {
                self.document.remove(path![index]).map(drop)
            } else {
                doomed.into_iter().try_for_each(|row| self.document.remove(path![index, "insert", row]).map(drop))
            };
            removed.map_err(|fault| self.refusal(&fault))?;
        }
        Ok(*self.entries() != before)
    }

    fn last(&self, is_it: impl Fn(&Value) -> bool) -> Option<usize> {
        self.entries().as_array()?.iter().rposition(is_it)
    }

    fn refusal(&self, fault: &Fault) -> Error {
        fault.in_file(Code::DshFailed, &self.path)
    }
}

/// Many tools add rows to a fresh file and leave its `[]` in place.
fn without_empty_list(bytes: &[u8]) -> Option<Document> {
    let mend = |line: &'_ str| -> Option<String> {
        let rest = line.trim_start_matches('\u{feff}').strip_prefix("[]")?.trim_ascii_start();
        (rest.is_empty() || rest.starts_with('#')).then(|| rest.to_owned())
    };
    let lines = str::from_utf8(bytes).ok()?.split_inclusive('\n');
    let text: String = lines.map(|line| mend(line).unwrap_or_else(|| line.to_owned())).collect();
    Document::parse_as(YamlDialect::JsYaml, text.as_bytes()).ok().filter(|document| document.value().is_array())
}
