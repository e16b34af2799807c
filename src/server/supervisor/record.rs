//! The run record: how to reach the supervisor, and what outlives it.

use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::home::Layout;
use crate::sys::disk;

const FORMAT: u64 = 1;

/// `control` is used only while the run lock is held, so a stale pid does no harm.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunRecord {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<ControlPort>,
    /// The last port served on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// Why the last supervisor gave up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Error>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ControlPort {
    pub pid: u32,
    pub port: u16,
    pub token: String,
}

impl RunRecord {
    pub fn read(layout: &Layout) -> Result<Self> {
        Ok(disk::read_record(&layout.run_record(), FORMAT)?.intact().unwrap_or_default())
    }

    pub fn write(&self, layout: &Layout) -> Result<()> {
        disk::write_record(&layout.run_record(), FORMAT, self)
    }

    /// The pid in `control`, unless the machine was restarted since: a shutdown is not a crash.
    pub(super) fn uncleared_pid(&self, layout: &Layout) -> Option<u32> {
        let pid = self.control.as_ref()?.pid;
        let boot = UNIX_EPOCH + Duration::from_secs(sysinfo::System::boot_time().unwrap_or_default());
        (disk::modified(&layout.run_record())? >= boot).then_some(pid)
    }

    pub fn is_damaged(layout: &Layout) -> Result<bool> {
        Ok(matches!(disk::read_record::<Self>(&layout.run_record(), FORMAT)?, disk::Record::Damaged))
    }
}
