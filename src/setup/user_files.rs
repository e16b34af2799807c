//! What a repair does about a file of the user's that cannot be read. The damaged one is always kept.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::config::{Config, Credential, File};
use crate::error::{Code, Result};
use crate::home::Context;
use crate::server::supervisor;
use crate::settings;
use crate::sys::disk::{self, user_file};
use crate::yaml::Document;

#[derive(Clone, Serialize)]
pub struct Salvage {
    pub path: PathBuf,
    pub problem: String,
    outcome: &'static str,
    /// What takes its place, if anything. Not shown: it can hold a password.
    #[serde(skip)]
    text: Option<String>,
}

pub fn observe(context: &Context, config: &Config) -> Result<Vec<Salvage>> {
    let layout = &context.layout;
    let (readable, fault) = File::salvage(layout)?;
    let options = fault.map(|fault| Salvage {
        path: layout.config(),
        problem: fault.message,
        outcome: "the options that can be read stay",
        text: Some(readable.text().to_owned()),
    });
    let credentials = Credential::stored(layout).err().filter(|fault| fault.code == Code::InvalidConfig).map(|fault| {
        let outcome = "store each again with `searxng-bootstrap config set apiKey`";
        Salvage { path: layout.credentials(), problem: fault.message, outcome, text: None }
    });
    let uses_own = config.is_managed() && config.settings_file(layout) == layout.settings();
    let settings = if uses_own { damaged_settings(context)? } else { None };
    Ok([options, credentials, settings].into_iter().flatten().collect())
}

/// Only what a disk or a copy does to a file. A mistake in an edit is the user's to correct, and a start names its line.
fn damaged_settings(context: &Context) -> Result<Option<Salvage>> {
    let path = context.layout.settings();
    let last_good = supervisor::last_good_settings(&context.layout)?;
    let problem = match (user_file::read(&path)?, &last_good) {
        (None, Some(_)) => "is missing",
        (Some(bytes), Some(_)) if bytes.is_empty() => "is empty",
        // UTF-16 text has single NUL bytes, and pairs of them.
        (Some(bytes), _) if bytes.windows(4).any(|part| part == [0; 4]) => "is filled with NUL bytes",
        (Some(bytes), Some(whole)) if is_cut_short(&bytes, whole) => "is cut short",
        _ => return Ok(None),
    };
    let (outcome, text) = match last_good {
        Some(text) => ("the settings that last worked take its place", text),
        None => (
            "first-run settings take its place, so set your proxy and engines again",
            settings::first_run(&context.env)?,
        ),
    };
    Ok(Some(Salvage { problem: format!("{} {problem}", path.display()), path, outcome, text: Some(text) }))
}

/// A person who deletes the last lines leaves whole lines, and valid YAML.
fn is_cut_short(bytes: &[u8], whole: &str) -> bool {
    let Some([next, ..]) = whole.as_bytes().strip_prefix(bytes) else { return false };
    !(bytes.ends_with(b"\n") || b"\r\n".contains(next)) || Document::parse(bytes).is_err()
}

impl Salvage {
    pub fn apply(&self, context: &Context) -> Result<()> {
        if let Some(bytes) = user_file::read(&self.path)? {
            let name = self.path.file_name().unwrap_or_default().display();
            let now = jiff::Timestamp::now();
            let copy = context.layout.backups().join(format!("{name}.{}.damaged", now.strftime("%Y%m%dT%H%M%S%.3fZ")));
            disk::replace(&copy, &bytes)?;
            context.events.notice(format!("The damaged {name} is set aside as {}", copy.display()));
        }
        match &self.text {
            Some(text) => user_file::write(&self.path, text.as_bytes()),
            None => disk::remove(&self.path),
        }
    }
}

impl fmt::Display for Salvage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Replace a damaged file ({}): {}", self.problem, self.outcome)
    }
}
