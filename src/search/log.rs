//! The request log: one JSON line a search, in two files of bounded size. No header is ever in it.

use std::fs::{self, File};
use std::io::Write;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::json;

use super::{Job, locked};
use crate::config::Endpoint;
use crate::disk;
use crate::error::Result;
use crate::provider::Reply;

const FORMAT: u64 = 1;
const MAX_BYTES: u64 = 512 << 10;

/// A search must not fail for its log, so failures pass. A profile is never created just for it.
pub fn record(job: &Job, outcome: &Result<Reply>, took: Duration) {
    let layout = &job.context.layout;
    if !job.config.request_log || !layout.profile().is_dir() {
        return;
    }
    let endpoints = job.config.endpoints().unwrap_or_default();
    let to = if job.config.is_external() {
        endpoints.iter().map(Endpoint::name).collect()
    } else {
        vec!["local".to_owned()]
    };
    let time = format!("{:.0}", jiff::Timestamp::now());
    let mut line = json!({"format": FORMAT, "time": time, "to": to, "query": job.query.text, "ms": took.as_millis()});
    match outcome {
        Ok(reply) => {
            line["sources"] = json!(reply.sources.len());
            line["failedEngines"] = json!(reply.failed_engines);
        }
        Err(error) => line["error"] = json!(error.code),
    }

    static WRITING: Mutex<()> = Mutex::new(());
    let (_writing, path) = (locked(&WRITING), layout.request_log());
    if path.metadata().is_ok_and(|found| found.len() >= MAX_BYTES) {
        let _ = fs::rename(&path, path.with_extension("log.1"));
    }
    if !path.exists() {
        // This makes it owner-only.
        let _ = disk::replace(&path, b"");
    }
    let _ =
        File::options().append(true).open(&path).and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
}
