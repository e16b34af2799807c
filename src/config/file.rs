//! config.yml: read strictly, and edited without touching the bytes around a change.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::keys::Key;
use super::layers::{Values, entries};
use super::{Endpoint, OptionChange, read};
use crate::error::{Code, Error, Remedy, Result};
use crate::home::Layout;
use crate::sys::disk::user_file;
use crate::yaml::{Document, Fault, PathStep, path};

const FORMAT: u64 = 1;
const NEW_FILE: &str =
    "# The options of searxng-bootstrap; `searxng-bootstrap config list` shows them all.\nformat: 1\n";
/// A hundred times what every option together takes.
const MAX_BYTES: usize = 256 << 10;
/// Each entry is tried together with those before it, so their number is bounded.
const MAX_SALVAGED: usize = 500;
/// How `settingsFor` names the managed server.
const LOCAL: &str = "local";
const REPAIR: &str = "run `searxng-bootstrap --repair`, which sets aside what cannot be read";

pub struct File {
    path: PathBuf,
    folder: PathBuf,
    document: Document,
    is_edited: bool,
    has_new_secret: bool,
    /// `settings` has been named since the file was opened.
    has_new_settings: bool,
    has_managed_server: bool,
}

impl File {
    pub fn open(layout: &Layout) -> Result<Self> {
        let bytes = user_file::read(&layout.config())?.unwrap_or_else(|| NEW_FILE.into());
        Self::parse(layout, &bytes).map_err(|error| match error.code {
            Code::NewerFormat => error,
            // `config set` cannot mend a file that it cannot parse.
            _ => Error { hint: format!("{}; or {REPAIR}", error.hint), ..error }.with_remedy(Remedy::Repair),
        })
    }

    /// The entries that can be read, and the fault if those are not all. A newer format is still refused.
    pub fn salvage(layout: &Layout) -> Result<(Self, Option<Error>)> {
        let fault = match Self::open(layout).and_then(|file| file.values().map(|_| file)) {
            Ok(file) => return Ok((file, None)),
            Err(error) if error.code == Code::NewerFormat => return Err(error),
            Err(error) => error,
        };
        let bytes = user_file::read(&layout.config()).ok().flatten().unwrap_or_default();
        let mut kept = String::new();
        for entry in top_level_entries(&String::from_utf8_lossy(&bytes)).into_iter().take(MAX_SALVAGED) {
            let longer = format!("{kept}{entry}");
            match Self::parse(layout, longer.as_bytes()).and_then(|file| file.values()) {
                Ok(_) if !entry.contains('\0') => kept = longer,
                Err(error) if error.code == Code::NewerFormat => return Err(error),
                _ => {}
            }
        }
        Ok((Self::parse(layout, if kept.trim().is_empty() { NEW_FILE } else { &kept }.as_bytes())?, Some(fault)))
    }

    pub fn text(&self) -> &str {
        self.document.text()
    }

    fn parse(layout: &Layout, bytes: &[u8]) -> Result<Self> {
        let path = layout.config();
        if bytes.len() > MAX_BYTES {
            let message = format!("{} is larger than {} KiB", path.display(), MAX_BYTES >> 10);
            return Err(Error::new(Code::TooLarge, message, "check that it holds only this program's options"));
        }
        let document = Document::parse(bytes).map_err(|fault| fault.in_file(Code::InvalidConfig, &path))?;
        let file = Self {
            path,
            folder: layout.profile(),
            document,
            is_edited: false,
            has_new_secret: false,
            has_new_settings: false,
            has_managed_server: layout.receipt().exists(),
        };
        if !matches!(file.document.value(), Value::Object(_) | Value::Null) {
            return Err(file.fault(1, "this is not a mapping".into(), "write each option as `key: value`"));
        }
        let number = |format: &Value| format.as_u64().or_else(|| format.as_str()?.trim().parse().ok());
        let line = file.document.line(path!["format"]);
        match file.document.get(path!["format"]).map_or(Some(FORMAT), number) {
            Some(..=FORMAT) => Ok(file),
            Some(newer) => Err(Error::newer_format(&file.path, newer, FORMAT)),
            None => Err(file.fault(line, "the format is not a number".into(), "write `format: 1`")),
        }
    }

    pub fn values(&self) -> Result<Values> {
        let twice = |name: &str, line| self.fault(line, format!("{name} is given twice"), "remove one of the two");
        if let Some((name, line)) = self.document.repeated_keys().first() {
            return Err(twice(name, *line));
        }
        let mut values = Values::new();
        for (place, value) in entries(self.document.value()).filter(|(place, _)| *place != ["format"]) {
            let line = || self.document.line(&parts(&place));
            let located = |error: Error| {
                let message = format!("{}, line {}: {error}", self.path.display(), line());
                Error { message, ..error }.with_file(&self.path, Some(line()))
            };
            let key = Key::named(&place.join(".")).map_err(located)?;
            if let Some(value) = read(key, value, &self.folder).map_err(located)?
                && values.insert(key.name, value).is_some()
            {
                return Err(twice(key.name, line()));
            }
        }
        Ok(values)
    }

    /// Changes an option. When searches move to another instance, `settings` stays the file of the one they left.
    pub fn change(&mut self, change: &OptionChange) -> Result<()> {
        self.has_new_settings |= change.0 == "settings";
        if !matches!(change.0, "settings" | "mode" | "baseURL") {
            return self.set(change);
        }
        let owner = self.settings_owner().filter(|_| !self.has_new_settings);
        self.set(change)?;
        let other_owner = owner.filter(|owner| Some(owner) != self.instance().as_ref());
        self.set(&("settingsFor", other_owner.map(|owner| json!(owner))))
    }

    /// A file that is named before there is any server waits for the instance that is named next.
    fn settings_owner(&self) -> Option<String> {
        let values = self.values().ok().filter(|values| values.contains_key("settings"))?;
        let recorded = values.get("settingsFor").and_then(Value::as_str).map(str::to_owned);
        recorded.or_else(|| self.instance().filter(|name| name != LOCAL || self.has_managed_server))
    }

    /// Where these options send searches.
    fn instance(&self) -> Option<String> {
        let values = self.values().ok()?;
        match values.get("baseURL").filter(|_| values.get("mode") != Some(&json!("local"))) {
            Some(endpoints) => Some(Endpoint::parse(endpoints[0].as_str()?).ok()?.name()),
            None => Some(LOCAL.to_owned()),
        }
    }

    /// Sets an option where it stands, under whichever of its spellings.
    fn set(&mut self, (name, value): &OptionChange) -> Result<()> {
        let places = self.places(|found| Key::named(found).is_ok_and(|key| key.name == *name));
        let Some(value) = value else { return self.remove(&places) };
        self.remove(places.get(1..).unwrap_or_default())?;
        let place = places.into_iter().next().unwrap_or_else(|| vec![(*name).to_owned()]);
        if self.document.get(&parts(&place)) != Some(value) {
            self.document.set(&parts(&place), value).map_err(|fault| fault.in_file(Code::InvalidConfig, &self.path))?;
            self.is_edited = true;
            self.has_new_secret |= Key::named(name)?.kind.masked(value) != *value;
        }
        Ok(())
    }

    /// Removes a key that is no option, and says whether it was there.
    pub fn remove_stray(&mut self, name: &str) -> Result<bool> {
        let places = self.places(|found| found == name && name != "format");
        self.remove(&places).map(|()| !places.is_empty())
    }

    pub fn is_edited(&self) -> bool {
        self.is_edited
    }

    pub fn write(&self) -> Result<()> {
        if !self.is_edited {
            return Ok(());
        }
        if self.has_new_secret {
            user_file::keep_from_others(&self.path)?;
        }
        user_file::write(&self.path, self.document.text().as_bytes())
    }

    fn places(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Vec<String>> {
        let places = entries(self.document.value()).map(|(place, _)| place).filter(|place| is_wanted(&place.join(".")));
        places.map(|place| place.into_iter().map(str::to_owned).collect()).collect()
    }

    fn remove(&mut self, places: &[Vec<String>]) -> Result<()> {
        for place in places {
            let removed = self.document.remove(&parts(place));
            self.is_edited |= removed.map_err(|fault| fault.in_file(Code::InvalidConfig, &self.path))?;
        }
        Ok(())
    }

    fn fault(&self, line: usize, message: String, hint: &'static str) -> Error {
        Fault { line, message, hint }.in_file(Code::InvalidConfig, &self.path)
    }
}

/// Each line that begins at the margin, with the indented lines and list items below it.
fn top_level_entries(text: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in text.split_inclusive('\n') {
        match entries.last_mut() {
            Some(entry) if line.starts_with([' ', '\t', '-']) => entry.push_str(line),
            _ => entries.push(line.to_owned()),
        }
    }
    entries
}

fn parts(place: &[impl AsRef<str>]) -> Vec<PathStep<'_>> {
    place.iter().map(|key| PathStep::Key(key.as_ref())).collect()
}
