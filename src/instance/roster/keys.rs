//! Keys for engines' APIs, and each month's count of the queries that may be billed.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::home::Layout;
use crate::home::lock::RecordLock;
use crate::sys::digest;
use crate::sys::disk::{self, Record};
use crate::sys::sync::locked;

const FORMAT: u64 = 1;

/// candidates.py reads the file too.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct EngineKeys {
    /// SearXNG shows the engines with a key only to a request that has this.
    pub token: String,
    pub keys: BTreeMap<String, String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct MonthlyUse {
    /// Such as `2027-01`, in UTC.
    month: String,
    queries: BTreeMap<String, u32>,
    /// The count was damaged, so every cap may have been reached.
    #[serde(skip)]
    pub is_lost: bool,
}

impl EngineKeys {
    pub fn read(layout: &Layout) -> Result<Self> {
        Ok(disk::read_record(&layout.engine_keys(), FORMAT)?.intact().unwrap_or_default())
    }

    pub fn write(mut self, layout: &Layout) -> Result<()> {
        if self.keys.is_empty() {
            return disk::remove(&layout.engine_keys());
        }
        if self.token.is_empty() {
            self.token = digest::random();
        }
        disk::write_record(&layout.engine_keys(), FORMAT, &self)?;
        disk::user_file::keep_from_others(&layout.engine_keys())
    }

    pub fn has(&self, engine: &str) -> bool {
        self.keys.contains_key(engine)
    }
}

impl MonthlyUse {
    pub fn read(layout: &Layout) -> Self {
        let fresh = Self { month: month_of(jiff::Timestamp::now()), ..Self::default() };
        match disk::read_record::<Self>(&layout.engine_use(), FORMAT) {
            // A later month means that the clock was set back, which must not lift a cap.
            Ok(Record::Intact(kept)) if kept.month >= fresh.month => kept,
            Ok(Record::Intact(_) | Record::Absent) => fresh,
            Ok(Record::Damaged) | Err(_) => {
                let written =
                    disk::modified(&layout.engine_use()).and_then(|time| jiff::Timestamp::try_from(time).ok());
                Self { is_lost: written.is_none_or(|time| month_of(time) >= fresh.month), ..fresh }
            }
        }
    }

    pub fn of(&self, engine: &str) -> u32 {
        self.queries.get(engine).copied().unwrap_or(0)
    }

    pub fn allows(&self, engine: &str, per_month: u32) -> bool {
        !self.is_lost && self.of(engine) < per_month
    }

    /// Counts one query, on disk before it is sent. False if the cap is reached.
    pub fn count(layout: &Layout, engine: &str, per_month: u32) -> Result<bool> {
        // The file's lock is polled, so the threads of one process queue here.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = locked(&TURN);
        let _held = RecordLock::take(&layout.engine_use())?;
        disk::read_record::<Self>(&layout.engine_use(), FORMAT)?;
        let mut used = Self::read(layout);
        if !used.allows(engine, per_month) {
            return Ok(false);
        }
        *used.queries.entry(engine.to_owned()).or_default() += 1;
        disk::write_record(&layout.engine_use(), FORMAT, &used).map(|()| true)
    }

    /// Starts a damaged count again.
    pub fn mend(layout: &Layout) -> Result<()> {
        match disk::read_record::<Self>(&layout.engine_use(), FORMAT)? {
            Record::Damaged => disk::remove(&layout.engine_use()),
            Record::Intact(_) | Record::Absent => Ok(()),
        }
    }
}

fn month_of(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m").to_string()
}
