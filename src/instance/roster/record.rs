//! The roster's two files: the engines that the server has loaded, which seldom change, and the ledger.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::standing::{Standing, State};
use crate::error::{Code, IoContext, Result};
use crate::home::Layout;
use crate::home::lock::RecordLock;
use crate::provider::{Engine, Filters};
use crate::sys::disk;
use crate::sys::sync::locked;

const FORMAT: u64 = 1;

/// Keeping this saves each search a request for `/config`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LoadedEngines {
    /// A digest of the runtime and the settings that `members` were read from.
    pub server: String,
    /// A digest of this build's launcher and of the keys, which load further engines.
    pub additions: String,
    /// A mended runtime may load engines that the damaged one did not.
    pub built_at: Option<SystemTime>,
    pub members: Vec<Member>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub name: String,
    pub categories: Vec<String>,
    pub enabled: bool,
    pub is_web: bool,
    /// Acts only on a query such as "5 EUR in USD", so its silence says nothing.
    pub is_special: bool,
    #[serde(flatten)]
    pub filters: Filters,
}

impl LoadedEngines {
    /// A damaged record is an empty one.
    pub fn read(layout: &Layout) -> Result<Self> {
        Ok(disk::read_record(&roster_path(layout), FORMAT)?.intact().unwrap_or_default())
    }

    pub fn exists(layout: &Layout) -> bool {
        roster_path(layout).exists()
    }

    pub fn write(&self, layout: &Layout) -> Result<()> {
        Self::read(layout)?;
        disk::write_record(&roster_path(layout), FORMAT, self)
    }
}

impl Member {
    pub fn of(engine: &Engine) -> Self {
        Self {
            name: engine.name.clone(),
            categories: engine.categories.clone(),
            enabled: engine.enabled,
            is_web: engine.is_web(),
            is_special: engine.is_special(),
            // SearXNG's code for this API sends both under names or values that the API refuses.
            filters: if engine.name == "braveapi" { Filters::default() } else { engine.filters },
        }
    }

    pub fn is_general(&self) -> bool {
        self.categories.iter().any(|category| category == "general")
    }
}

/// A damaged ledger is an empty one. Only a newer release's is an error.
pub fn read_ledger(layout: &Layout) -> Result<Ledger> {
    match disk::read_record(&ledger_path(layout), FORMAT) {
        Ok(disk::Record::Absent) => Ok(released_ledger(layout).unwrap_or_default()),
        Ok(record) => Ok(record.intact().unwrap_or_default()),
        Err(error) if error.code == Code::NewerFormat => Err(error),
        Err(_) => Ok(Ledger::default()),
    }
}

/// Holds the ledger against all other threads and processes while `change` reads it and gives the new one.
pub fn change_ledger(layout: &Layout, change: impl FnOnce(Ledger) -> Ledger) -> Result<()> {
    #[derive(Serialize)]
    struct Versioned {
        format: u64,
        #[serde(flatten)]
        ledger: Ledger,
    }
    // The file's lock is polled, so the threads of one process queue here.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = locked(&TURN);
    let path = ledger_path(layout);
    let _held = RecordLock::take(&path)?;
    let json = serde_json::to_vec(&Versioned { format: FORMAT, ledger: change(read_ledger(layout)?) });
    // Not synced: each search writes it several times, and a power cut costs only what was learnt.
    let draft = json.map_err(std::io::Error::from).and_then(|json| disk::draft_beside(&path, &json));
    disk::rename(&draft.or_cannot("write", &path)?.into_temp_path(), &path)
}

/// Earlier releases kept what they had learnt beside the loaded engines, in Unix time.
fn released_ledger(layout: &Layout) -> Option<Ledger> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Released {
        network: String,
        histories: BTreeMap<String, History>,
        #[serde(default)]
        is_cut_off: bool,
    }
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase", default)]
    struct History {
        has_worked: bool,
        reason: Option<String>,
        tested_at: Option<f64>,
        retry_at: Option<f64>,
        settings: Option<String>,
    }
    let released: Released = disk::read_record(&roster_path(layout), FORMAT).ok()?.intact()?;
    let mut ledger = Ledger::default();
    (ledger.network, ledger.is_cut_off) = (released.network, released.is_cut_off);
    for (name, History { has_worked, reason, tested_at, retry_at, settings }) in released.histories {
        let standing: &mut Standing = ledger.standing_mut(&name);
        standing.state = match (reason, retry_at) {
            (Some(reason), Some(until)) => State::Resting { reason, since: tested_at.unwrap_or(0.0), until },
            (Some(reason), None) => State::Failing { reason },
            (None, _) if has_worked => State::Good,
            (None, _) => State::Untried,
        };
        (standing.has_worked, standing.has_failed_test, standing.settings) = (has_worked, retry_at.is_some(), settings);
        (standing.tested_at, standing.heard_at, standing.test_at) = (tested_at, tested_at, retry_at);
    }
    Some(ledger)
}

fn roster_path(layout: &Layout) -> PathBuf {
    layout.state().join("roster.json")
}

fn ledger_path(layout: &Layout) -> PathBuf {
    layout.state().join("ledger.json")
}
