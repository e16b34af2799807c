//! The link between a profile and DeepSeek Harness. docs/dsh.md says what is written where.

mod action;
mod change;
mod findings;
mod layers;
mod manifest;
mod patch;
mod plugin;
mod profile;
mod route;
mod undo;

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::change::Change;
pub use self::findings::findings;
use self::profile::DshProfile;
pub use self::route::route;
use crate::config::Config;
use crate::context::Context;
use crate::disk;
use crate::error::Result;
use crate::layout::Layout;

const DEFAULT_DSH_PROFILE: &str = "web";
const RECORD_FORMAT: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    /// As `dsh`, `dshProfiles` and `keepRoute` in the options say.
    Connected,
    /// --clean: every DSH profile that this profile connected is restored.
    Absent,
}

#[derive(Debug, Default)]
pub struct Facts {
    /// A plugin points at `layout.binary()` once the plan is applied.
    pub needs_binary: bool,
    pub notices: Vec<String>,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "step", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Step {
    ConnectDsh { profile: String, path: PathBuf, keep_route: bool, changes: Vec<String> },
    DisconnectDsh { profile: String, path: PathBuf, changes: Vec<String> },
}

/// Reads files only.
pub fn observe(context: &Context, config: &Config, wish: Wish) -> Result<Facts> {
    let layout = &context.layout;
    let recorded = Record::read(layout)?.folders;
    let mut facts = Facts::default();
    if wish == Wish::Absent {
        for profile in known(context, &recorded) {
            let changes = Change::disconnect(layout, &profile)?.summary;
            facts.steps.push(Step::DisconnectDsh { profile: profile.name(), path: profile.folder, changes });
        }
        return Ok(facts);
    }
    for profile in wanted(context, config, &recorded)? {
        let change = match Change::connect(layout, &profile, config.keep_route) {
            Ok(change) => change,
            Err(error) if config.dsh_profiles.contains(&profile.name()) => return Err(error),
            // A profile that nobody named is no reason to go without SearXNG.
            Err(error) => {
                facts.notices.push(format!("{profile} was left alone: {error}; {}", error.hint));
                continue;
            }
        };
        facts.needs_binary = true;
        facts.notices.extend(change.obstacles.iter().map(|obstacle| format!("{obstacle}; {}", obstacle.hint)));
        if !change.is_empty() || !recorded.contains(&profile.folder) {
            let (keep_route, changes) = (config.keep_route, change.summary);
            facts.steps.push(Step::ConnectDsh { profile: profile.name(), path: profile.folder, keep_route, changes });
        }
    }
    Ok(facts)
}

pub fn plan(facts: &Facts) -> Vec<Step> {
    facts.steps.clone()
}

/// Works the change out again under DSH's own lock, since DSH may have written in the meantime.
pub fn apply(context: &Context, step: &Step) -> Result<()> {
    let layout = &context.layout;
    let (Step::ConnectDsh { path, .. } | Step::DisconnectDsh { path, .. }) = step;
    let profile = DshProfile { folder: path.clone() };
    match *step {
        Step::ConnectDsh { keep_route, .. } => {
            Record::note(layout, &profile, true)?;
            let held = profile.lock()?;
            Change::connect(layout, &profile, keep_route)?.apply(context, &held)?;
            context.events.notice(format!("If DSH is running with the profile {}, restart it", profile.name()));
            Ok(())
        }
        Step::DisconnectDsh { .. } => {
            if profile.folder.is_dir() {
                let held = profile.lock()?;
                Change::disconnect(layout, &profile)?.apply(context, &held)?;
            }
            Record::note(layout, &profile, false)
        }
    }
}

/// The named profiles, or else `web` if it exists; and those that are connected already.
fn wanted(context: &Context, config: &Config, recorded: &BTreeSet<PathBuf>) -> Result<BTreeSet<DshProfile>> {
    if config.dsh == Some(false) {
        return Ok(BTreeSet::new());
    }
    let mut profiles = known(context, recorded);
    profiles.retain(|profile| plugin::owner(&context.layout, profile) == Some(true) && manifest::lists_plugin(profile));
    for name in &config.dsh_profiles {
        profiles.insert(DshProfile::named(&context.env, name)?);
    }
    if config.dsh_profiles.is_empty() {
        profiles.extend(DshProfile::named(&context.env, DEFAULT_DSH_PROFILE).ok().filter(DshProfile::exists));
    }
    Ok(profiles)
}

/// The record finds profiles under another DSH_HOME; looking around makes up for a lost record.
fn known(context: &Context, recorded: &BTreeSet<PathBuf>) -> BTreeSet<DshProfile> {
    let mut profiles = DshProfile::all(&context.env);
    profiles.retain(|profile| plugin::owner(&context.layout, profile) == Some(true));
    profiles.into_iter().chain(recorded.iter().map(|folder| DshProfile { folder: folder.clone() })).collect()
}

/// The DSH profiles that this profile has changed.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    folders: BTreeSet<PathBuf>,
}

impl Record {
    fn read(layout: &Layout) -> Result<Self> {
        Ok(disk::read_record(&layout.dsh_record(), RECORD_FORMAT)?.intact().unwrap_or_default())
    }

    fn note(layout: &Layout, profile: &DshProfile, is_changed: bool) -> Result<()> {
        let mut record = Self::read(layout)?;
        record.folders.retain(|folder| *folder != profile.folder);
        record.folders.extend(is_changed.then(|| profile.folder.clone()));
        if record.folders.is_empty() {
            return disk::remove(&layout.dsh_record());
        }
        disk::write_record(&layout.dsh_record(), RECORD_FORMAT, &record)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (verb, profile, changes) = match self {
            Self::ConnectDsh { profile, changes, .. } => ("Connect", profile, changes),
            Self::DisconnectDsh { profile, changes, .. } => ("Restore", profile, changes),
        };
        write!(out, "{verb} the DSH profile {profile}")?;
        if changes.is_empty() { Ok(()) } else { write!(out, ": {}", changes.join("; ")) }
    }
}
