//! One attempt at a time to bring a server up, and the record of one that failed.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::call::Call;
use crate::config::Config;
use crate::error::{Code, Error, LogError, Result};
use crate::home::{Context, lock};
use crate::sys::sync::SingleFlight;
use crate::sys::{digest, disk};

const FORMAT: u64 = 1;
const START: &str = "start";

#[derive(Default)]
pub struct Recovery(Arc<SingleFlight<Result<()>>>);

/// It is a file, so that separate runs of `search` share it too.
#[derive(Serialize, Deserialize)]
struct FailedStart {
    circumstances: String,
    error: Error,
}

impl Recovery {
    /// The attempt has a thread of its own, so it goes on when a search runs out of time.
    pub fn share(
        &self,
        call: &Call,
        attempt: impl FnOnce(&Context, &Config) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (flight, leads) = self.0.join(START);
        if leads {
            let flights = self.0.clone();
            let context = call.context.clone();
            let config = call.config.clone();
            std::thread::spawn(move || flights.finish(START, attempt(&context, &config)));
        }
        flight.wait(call.deadline).unwrap_or_else(|| Err(call.out_of_time("SearXNG was not ready")))
    }
}

/// Runs `start`, unless it failed a moment ago and nothing has changed since.
pub fn unless_cooling_down(context: &Context, config: &Config, start: impl FnOnce() -> Result<()>) -> Result<()> {
    let path = record_path(context);
    let cooldown = Duration::from_millis(config.ensure.retry_cooldown_ms);
    let left = disk::modified(&path).and_then(|time| cooldown.checked_sub(time.elapsed().ok()?));
    if let (Some(left), Some(FailedStart { circumstances: then, error })) =
        (left, disk::read_record(&path, FORMAT)?.intact())
        && then == fingerprint(context, config)
    {
        return Err(Error {
            message: format!("{error} (not tried again for another {} s)", left.as_secs() + 1),
            ..error
        });
    }
    start().inspect_err(|error| {
        // These failures are quick to detect, so they need no cooldown.
        if !matches!(error.code, Code::NotPrepared | Code::Held | Code::ProfileLocked | Code::NewerFormat) {
            let failure = FailedStart { circumstances: fingerprint(context, config), error: error.clone() };
            disk::write_record(&path, FORMAT, &failure).log_error();
        }
    })
}

fn record_path(context: &Context) -> PathBuf {
    context.layout.state().join("failed-start.json")
}

fn fingerprint(context: &Context, config: &Config) -> String {
    let layout = &context.layout;
    // A repair of the runtime signs the store's lock.
    let store = lock::signature_path(&layout.store_lock());
    let times =
        [config.settings_file(layout), layout.receipt(), layout.run_record(), store].map(|path| disk::modified(&path));
    let options = (config.is_managed(), &config.base_url, config.port, config.bind, &config.settings, &config.ensure);
    digest::id_of(format!("{times:?} {options:?}").as_bytes())
}
