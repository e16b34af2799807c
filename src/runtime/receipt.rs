//! What a profile has installed, and its secret.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Remedy, Result};
use crate::home::Layout;
use crate::home::lock::ChangeLock;
use crate::runtime::manifest::{Manifest, Recipe};
use crate::runtime::python::Borrowed;
use crate::sys::digest;
use crate::sys::disk::{self, Record};

const FORMAT: u64 = 1;
/// Engines break within months of a revision.
const STALE_AFTER_DAYS: i64 = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub current: Install,
    /// What `rollback` returns to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous: Option<Install>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Install {
    pub runtime: String,
    /// None when the runtime has its own Python.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub borrowed: Option<Borrowed>,
    /// The id of the profile's copy of the manifest.
    pub manifest: String,
    pub commit: String,
    pub date: String,
    pub downloads: Vec<String>,
}

impl Receipt {
    pub fn read(layout: &Layout) -> Result<Record<Self>> {
        Self::read_from(&layout.receipt())
    }

    fn read_from(path: &Path) -> Result<Record<Self>> {
        Ok(match disk::read_record::<Self>(path, FORMAT)? {
            Record::Intact(receipt) if !receipt.installs().all(Install::has_sound_ids) => Record::Damaged,
            found => found,
        })
    }

    fn in_force_or_proposed(layout: &Layout) -> Result<Vec<Self>> {
        // In this order, because a supervisor may turn the proposal into the receipt meanwhile.
        let proposed = Self::read_from(&proposal(layout))?.intact();
        Ok(proposed.into_iter().chain(Self::read(layout)?.intact()).collect())
    }

    pub fn write(&self, layout: &Layout, _held: &ChangeLock) -> Result<()> {
        disk::write_record(&layout.receipt(), FORMAT, self)
    }

    /// Leaves it for the supervisor to confirm.
    pub fn propose(&self, layout: &Layout, _held: &ChangeLock) -> Result<()> {
        disk::write_record(&proposal(layout), FORMAT, self)
    }

    /// For a server that has become ready on `runtime`: a proposal of that runtime becomes the receipt.
    pub fn confirm_proposal(layout: &Layout, runtime: &str) -> Result<()> {
        match Self::read_from(&proposal(layout))?.intact() {
            Some(proposed) if proposed.current.runtime == runtime => disk::rename(&proposal(layout), &layout.receipt()),
            _ => Ok(()),
        }
    }

    pub fn withdraw_proposal(layout: &Layout) -> Result<()> {
        disk::remove(&proposal(layout))
    }

    /// The receipt once `install` is in use.
    pub fn after(before: Option<&Self>, install: Install) -> Self {
        let previous = before.and_then(|before| {
            if before.current.runtime == install.runtime {
                before.previous.clone()
            } else {
                Some(before.current.clone())
            }
        });
        Self { current: install, previous }
    }

    pub fn installs(&self) -> impl Iterator<Item = &Install> {
        std::iter::once(&self.current).chain(&self.previous)
    }

    /// The runtime ids and download digests that it needs.
    pub fn references(&self) -> BTreeSet<String> {
        self.installs().flat_map(|install| install.downloads.iter().chain([&install.runtime])).cloned().collect()
    }
}

impl Install {
    pub fn new(manifest: &Manifest, recipe: &Recipe, borrowed: Option<Borrowed>) -> Self {
        Self {
            runtime: recipe.id(),
            borrowed,
            manifest: manifest.id(),
            commit: recipe.searxng.commit.clone(),
            date: recipe.searxng.date.clone(),
            downloads: recipe.inputs().concat().into_iter().map(|file| file.digest).collect(),
        }
    }

    /// What a supervisor starts: the current install, or during a first install the proposed one.
    pub fn to_start(layout: &Layout) -> Result<Self> {
        match Receipt::read_from(&proposal(layout))?.intact() {
            Some(proposed) if !layout.receipt().exists() => Ok(proposed.current),
            _ => Self::current(layout),
        }
    }

    /// The install that a server on `runtime` was given.
    pub fn with_runtime(layout: &Layout, runtime: &str) -> Result<Self> {
        let found = Receipt::in_force_or_proposed(layout)?.into_iter().flat_map(|it| [Some(it.current), it.previous]);
        found.flatten().find(|install| install.runtime == runtime).ok_or_else(|| {
            Error::new(Code::NotPrepared, format!("no receipt names {runtime}"), "run `searxng-bootstrap --repair`")
        })
    }

    /// The manifest that it was built from.
    pub fn pins(&self, layout: &Layout) -> Result<Manifest> {
        let built_in = Manifest::embedded();
        if built_in.id() == self.manifest {
            return Ok(built_in);
        }
        Manifest::in_force(Some(&manifest_copy(layout, &self.manifest)))
    }

    /// The install in use, or why there is none.
    pub fn current(layout: &Layout) -> Result<Self> {
        let broken = |what: String| {
            Err(Error::new(Code::NotPrepared, what, "run `searxng-bootstrap --repair`").with_remedy(Remedy::Repair))
        };
        let install = match Receipt::read(layout)? {
            Record::Intact(receipt) => receipt.current,
            Record::Damaged => return broken(format!("{} is damaged", layout.receipt().display())),
            Record::Absent => {
                let hint = "run `searxng-bootstrap` once, or press Prepare and start on the card in DSH";
                return Err(Error::new(Code::NotPrepared, "SearXNG is not installed yet", hint));
            }
        };
        match &install.borrowed {
            _ if !layout.runtime(&install.runtime).is_dir() => {
                broken(format!("the runtime {} is gone", layout.runtime(&install.runtime).display()))
            }
            Some(python) if python.still_usable().is_none() => {
                broken(format!("the borrowed Python {} is gone or has changed", python.path.display()))
            }
            _ => Ok(install),
        }
    }

    pub fn short_commit(&self) -> &str {
        self.commit.get(..9).unwrap_or(&self.commit)
    }

    // The ids become paths.
    fn has_sound_ids(&self) -> bool {
        [&self.runtime, &self.manifest].iter().all(|id| digest::is_hex(id, digest::ID_LENGTH))
    }
}

pub fn proposal(layout: &Layout) -> PathBuf {
    layout.state().join("proposed-receipt.json")
}

pub fn manifest_copy(layout: &Layout, id: &str) -> PathBuf {
    layout.manifests().join(format!("{id}.json"))
}

/// The other profiles of this home.
pub fn siblings(layout: &Layout) -> Result<Vec<Layout>> {
    let folders = disk::list(&layout.profiles())?;
    let names = folders.iter().filter(|folder| folder.is_dir()).filter_map(|folder| folder.file_name()?.to_str());
    Ok(names.filter(|name| *name != layout.profile_name()).map(|name| layout.sibling(name)).collect())
}

/// What the other profiles need from the store; nothing when one's receipt cannot be read.
pub fn references_of_others(layout: &Layout) -> Result<Option<BTreeSet<String>>> {
    let mut references = BTreeSet::new();
    for sibling in siblings(layout)? {
        match (Receipt::in_force_or_proposed(&sibling), Receipt::read(&sibling)) {
            (Err(_), _) | (_, Ok(Record::Damaged)) => return Ok(None),
            (Ok(receipts), _) => references.extend(receipts.iter().flat_map(Receipt::references)),
        }
    }
    Ok(Some(references))
}

/// SearXNG's secret key, made when there is no sound one.
pub fn secret(layout: &Layout) -> Result<String> {
    let kept = disk::read(&layout.secret())?.unwrap_or_default();
    if let Some(secret) = str::from_utf8(kept.trim_ascii()).ok().filter(|secret| digest::is_hex(secret, digest::LENGTH))
    {
        return Ok(secret.to_owned());
    }
    let secret = digest::random();
    disk::remove(&layout.secret())?;
    disk::replace(&layout.secret(), secret.as_bytes())?;
    Ok(secret)
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    pub commit: String,
    pub date: String,
    pub age_days: i64,
    pub stale: bool,
}

impl Revision {
    pub fn of(install: &Install) -> Self {
        Self::new(&install.commit, &install.date)
    }

    pub fn new(commit: &str, date: &str) -> Self {
        let made = format!("{date}T00:00:00Z").parse::<jiff::Timestamp>();
        let age_days = made.map_or(0, |made| jiff::Timestamp::now().duration_since(made).as_hours() / 24).max(0);
        Self { commit: commit.into(), date: date.into(), age_days, stale: age_days > STALE_AFTER_DAYS }
    }
}
