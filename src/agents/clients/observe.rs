//! Compares the clients' files with a goal.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::edit;
use super::entry::{self, AgentEntry, NAME};
use super::file::ClientFile;
use super::record::{EntryRecord, EntryRecords};
use super::step::{ClientStep, left_alone};
use super::table::{CLIENTS, McpClient};
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::sys::disk::user_file;

#[derive(Clone, PartialEq)]
pub enum ClientGoal {
    /// Those that were connected have a sound entry.
    Repaired,
    Connected(ClientChoice),
    Absent(ClientChoice),
}

#[derive(Clone, PartialEq)]
pub enum ClientChoice {
    /// Every client that is found. One whose file cannot be changed is passed over with a warning.
    All,
    /// One whose file is unreadable or has another's server is an error, and then nothing is changed.
    Named(Vec<&'static McpClient>),
}

#[derive(Default)]
pub struct ClientFacts {
    pub warnings: Vec<String>,
    steps: Vec<ClientStep>,
}

/// One file of one client.
struct ClientTarget<'a> {
    context: &'a Context,
    agent: &'static McpClient,
    path: PathBuf,
    is_recorded: bool,
    is_named: bool,
}

/// Reads files only.
pub fn observe(context: &Context, goal: &ClientGoal) -> Result<ClientFacts> {
    let record = EntryRecords::read(&context.layout)?;
    let mut facts = ClientFacts::default();
    for agent in CLIENTS {
        let is_named = match goal.named() {
            Some(named) if !named.contains(&agent) => continue,
            named => named.is_some(),
        };
        let mut paths = record.files_of(agent);
        match goal {
            ClientGoal::Repaired => {}
            ClientGoal::Connected(_) if !is_named && !agent.is_installed(&context.env) => {}
            ClientGoal::Connected(_) => paths = files_in_use(context, agent)?,
            // Looking at the usual files makes up for a lost record.
            ClientGoal::Absent(_) => {
                paths.extend(agent.files(&context.env).into_iter().filter(|path| record.at(path).is_none()));
            }
        }
        for path in paths {
            let target = ClientTarget { context, agent, is_recorded: record.at(&path).is_some(), path, is_named };
            let observed = match goal {
                ClientGoal::Absent(_) => target.disconnect(&mut facts),
                _ => target.connect(&mut facts),
            };
            match observed {
                Ok(()) => {}
                Err(error) if is_named => return Err(error),
                Err(error) => facts.warnings.push(left_alone(agent, &error)),
            }
        }
    }
    Ok(facts)
}

pub fn plan(facts: &ClientFacts) -> Vec<ClientStep> {
    facts.steps.clone()
}

#[derive(Default)]
pub struct Survey {
    pub connected: Vec<&'static McpClient>,
    /// Installed, and `connect` could add the entry.
    pub available: Vec<&'static McpClient>,
}

/// What the clients' files say now.
pub fn survey(context: &Context) -> Survey {
    let record = EntryRecords::read(&context.layout).unwrap_or_default();
    let mut survey = Survey::default();
    for client in CLIENTS {
        let in_use = client.is_installed(&context.env).then(|| files_in_use(context, client).ok()).flatten();
        let paths = in_use.unwrap_or_else(|| record.files_of(client));
        let files = paths.iter().filter_map(|path| ClientFile::read(client, path).ok());
        let entries: Vec<_> = files.map(|file| AgentEntry::of(file.entry(), &context.layout)).collect();
        if entries.iter().any(|entry| matches!(entry, AgentEntry::Current | AgentEntry::HandWritten(_))) {
            survey.connected.push(client);
        } else if entries
            .iter()
            .any(|entry| matches!(entry, AgentEntry::Absent | AgentEntry::Faulty(_) | AgentEntry::Stale(_)))
        {
            survey.available.push(client);
        }
    }
    survey
}

/// The file of each edition that is installed. Otherwise one file, and of several the one that has a
/// server of our name, so that no other hides it.
fn files_in_use(context: &Context, client: &'static McpClient) -> Result<Vec<PathBuf>> {
    let files = client.files(&context.env);
    let in_folders: Vec<_> = files.iter().filter(|path| path.parent().is_some_and(Path::is_dir)).cloned().collect();
    if client.has_editions && !in_folders.is_empty() {
        return Ok(in_folders);
    }
    let has_entry = |path: &&PathBuf| ClientFile::read(client, path).is_ok_and(|file| file.entry().is_some());
    let with_entry = files.iter().filter(|_| files.len() > 1).find(has_entry);
    let chosen = with_entry.or_else(|| files.iter().find(|path| path.exists())).or(files.first());
    let chosen = chosen.ok_or_else(|| Error::new(Code::AgentFailed, "this user has no home folder", "set HOME"))?;
    Ok(vec![chosen.clone()])
}

impl ClientTarget<'_> {
    fn connect(self, facts: &mut ClientFacts) -> Result<()> {
        let agent = self.agent;
        let layout = &self.context.layout;
        let home = layout.home().to_string_lossy();
        if let Some(placeholder) = agent.placeholders.iter().find(|placeholder| home.contains(*placeholder)) {
            let message = format!("{agent} would take the {placeholder} in {home} for a variable");
            return Err(Error::new(Code::AgentFailed, message, "choose another folder with --home"));
        }
        let file = ClientFile::read(agent, &self.path)?;
        let must_write = edit::connected(layout, &file, &mut EntryRecord::default())?.is_some();
        if file.entry().is_some_and(entry::is_switched_off) {
            facts.warnings.push(format!("the server {NAME} is switched off in {}", self.path.display()));
        }
        if must_write && user_file::is_read_only(&self.path) {
            facts.warnings.push(self.read_only(&edit::advice_to_paste(layout, &file)));
            return Ok(());
        }
        if must_write {
            agent.check_closed(&self.context.env)?;
        }
        let must_record = !self.is_recorded && AgentEntry::of(file.entry(), layout).is_ours();
        if must_write || must_record {
            let content = json!({NAME: agent.shape.fields(layout)}).to_string();
            facts.steps.push(ClientStep::ConnectAgent { agent, path: self.path, content });
        }
        Ok(())
    }

    fn disconnect(self, facts: &mut ClientFacts) -> Result<()> {
        let layout = &self.context.layout;
        let file = match ClientFile::read(self.agent, &self.path) {
            Ok(file) => file.past_other_server(layout),
            Err(error) if self.is_recorded || self.is_named => return Err(error),
            Err(_) => return Ok(()),
        };
        let entry = AgentEntry::of(file.entry(), layout);
        let not_ours = || {
            let message = format!("the server {NAME} in {} is not as this profile writes it", self.path.display());
            Error::new(Code::AgentFailed, message, "remove it from that file yourself")
        };
        match entry {
            AgentEntry::HandWritten(_) | AgentEntry::Stale(_) | AgentEntry::Foreign(_)
                if self.is_named && !self.is_recorded =>
            {
                return Err(not_ours());
            }
            AgentEntry::HandWritten(_) => facts.warnings.push(left_alone(self.agent, &not_ours())),
            AgentEntry::Stale(_) | AgentEntry::Foreign(_) | AgentEntry::Absent => {}
            AgentEntry::Current | AgentEntry::Faulty(_) if user_file::is_read_only(&self.path) => {
                facts.warnings.push(self.read_only(&format!("remove the server {NAME} where that file comes from")));
                return Ok(());
            }
            AgentEntry::Current | AgentEntry::Faulty(_) => self.agent.check_closed(&self.context.env)?,
        }
        if self.is_recorded || entry.is_ours() {
            facts.steps.push(ClientStep::DisconnectAgent { agent: self.agent, path: self.path });
        }
        Ok(())
    }

    fn read_only(&self, advice: &str) -> String {
        left_alone(self.agent, &Error::new(Code::AgentFailed, format!("{} is read-only", self.path.display()), advice))
    }
}

impl ClientGoal {
    /// The clients that the user named, if any.
    pub fn named(&self) -> Option<&[&'static McpClient]> {
        match self {
            Self::Connected(ClientChoice::Named(named)) | Self::Absent(ClientChoice::Named(named)) => Some(named),
            _ => None,
        }
    }
}
