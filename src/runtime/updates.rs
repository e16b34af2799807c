//! When a profile last looked for a newer revision, and how that went.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Remedy, Result};
use crate::home::Layout;
use crate::home::lock::RecordLock;
use crate::runtime::receipt::Receipt;
use crate::sys::disk::{self, Record};

const FORMAT: u64 = 1;
const INTERVAL_SECONDS: u64 = 7 * 86_400;
/// For this long after a switch, the new revision is the first suspect.
const RECENT: Duration = Duration::from_secs(3 * 86_400);

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UpdateRecord {
    /// In Unix time.
    checked_at: i64,
    /// Why the last automatic update failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// The commit that `rollback` left, to which no automatic update returns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<String>,
    /// The revisions that failed their trial since the last switch, oldest first. No automatic update tries them again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<RefusedRevision>,
    /// A rollback has come after the last refusal, so `status` no longer shows that.
    pub are_refusals_past: bool,
    /// The last update could not reach the repository, so advising another would not help.
    pub is_repository_blocked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost_engines: Option<LostEngines>,
}

/// The enabled engines that stopped loading with the update to `commit`.
#[derive(Serialize, Deserialize)]
pub struct LostEngines {
    pub commit: String,
    /// Each with its reason.
    pub engines: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RefusedRevision {
    pub commit: String,
    pub date: String,
    pub error: Error,
}

/// The revision that `rollback` returns to.
#[derive(Serialize)]
pub struct Rollback {
    pub commit: String,
    pub date: String,
    /// It would undo a rollback.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub forward: bool,
}

/// The part of `status` that is about updates.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UpdateStatus {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_update: Option<RefusedRevision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback: Option<Rollback>,
}

impl UpdateStatus {
    pub fn of(layout: &Layout) -> Self {
        let record = UpdateRecord::read(layout).ok();
        let refused_update =
            record.filter(|record| !record.are_refusals_past).and_then(|mut record| record.refused.pop());
        Self { refused_update, rollback: Rollback::of(layout) }
    }
}

impl Rollback {
    pub fn of(layout: &Layout) -> Option<Self> {
        let previous = Receipt::read(layout).ok()?.intact()?.previous?;
        let forward = UpdateRecord::read(layout).is_ok_and(|record| record.rejected.as_ref() == Some(&previous.commit));
        Some(Self { commit: previous.commit, date: previous.date, forward })
    }
}

impl UpdateRecord {
    pub fn read(layout: &Layout) -> Result<Self> {
        Ok(disk::read_record(&path(layout), FORMAT)?.intact().unwrap_or_default())
    }

    /// Whether the week is over. If so the next one begins now, so that only one process gets a yes.
    pub fn take_turn(layout: &Layout) -> Result<bool> {
        if !Self::read(layout)?.is_due() {
            return Ok(false);
        }
        Self::note_check(layout, |record| record.is_due())
    }

    /// Changes the record, and begins a new week.
    pub fn note_check<T>(layout: &Layout, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        Self::change(layout, |record| {
            let outcome = change(record);
            record.checked_at = jiff::Timestamp::now().as_second();
            outcome
        })
    }

    pub fn change<T>(layout: &Layout, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let _held = RecordLock::take(&path(layout))?;
        let mut record = Self::read(layout)?;
        let outcome = change(&mut record);
        disk::write_record(&path(layout), FORMAT, &record).map(|()| outcome)
    }

    /// An error whose cure is a newer revision, with the way to one that is open on this network.
    pub fn advise(layout: &Layout, code: Code, message: impl Into<String>) -> Error {
        let error = Error::new(code, message, "run `searxng-bootstrap update`").with_remedy(Remedy::Update);
        if Self::read(layout).is_ok_and(|record| record.is_repository_blocked) {
            with_ways_past_block(error)
        } else {
            error
        }
    }

    /// Gives the remedy `rollback` to a failure of the managed server that a recent switch may have caused.
    pub fn blame_recent_switch(layout: &Layout, error: Error) -> Error {
        let is_of_searxng =
            matches!(error.code, Code::EnginesFailed | Code::InstanceError | Code::NotJson | Code::StartFailed);
        let has_known_cause = matches!(error.remedy, Some(Remedy::SetProxy | Remedy::ChangeOption | Remedy::Start))
            || error.fields.retry_after.is_some();
        if !is_of_searxng || has_known_cause || disk::is_older_than(&layout.receipt(), RECENT) {
            return error;
        }
        let Some(Receipt { current, previous: Some(previous) }) = Receipt::read(layout).ok().and_then(Record::intact)
        else {
            return error;
        };
        let was_rollback = Self::read(layout).is_ok_and(|record| record.rejected.as_ref() == Some(&previous.commit));
        let is_blamed_already = error.remedy == Some(Remedy::Rollback);
        if was_rollback || is_blamed_already || previous.commit == current.commit {
            return error;
        }
        let hint = format!(
            "SearXNG was just updated, and `searxng-bootstrap rollback` returns to the one of {}; otherwise {}",
            previous.date, error.hint
        );
        Error { hint, remedy: Some(Remedy::Rollback), ..error }
    }

    // A time far in the future means that the clock was wrong.
    fn is_due(&self) -> bool {
        jiff::Timestamp::now().as_second().abs_diff(self.checked_at) >= INTERVAL_SECONDS
    }
}

/// Gives `error` the ways to a newer revision where its repository cannot be reached.
pub fn with_ways_past_block(error: Error) -> Error {
    let hint = "a newer SearXNG cannot be fetched from its repository on this network. Before updating again, set a \
                proxy with `searxng-bootstrap proxy set URL`, or name a mirror or a local checkout in SEARXNG_REPO. \
                Or update on another machine, make a bundle there, and install it with --from DIR --manifest FILE";
    Error { hint: hint.into(), ..error }.with_remedy(Remedy::ChangeOption).with_option("repository")
}

pub fn is_block(error: &Error) -> bool {
    error.code == Code::DownloadFailed && error.fields.option.as_deref() == Some("repository")
}

fn path(layout: &Layout) -> PathBuf {
    layout.state().join("update.json")
}
