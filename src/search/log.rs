//! The request log: one JSON line a search, in two files of bounded size. No header is ever in it.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::json;

use crate::config::Endpoint;
use crate::error::{LogError, Result};
use crate::instance::{Call, InstanceKind};
use crate::provider::{Query, Reply};
use crate::sys::disk;
use crate::sys::sync::locked;

const FORMAT: u64 = 1;
const MAX_BYTES: u64 = 512 << 10;

/// A search must not fail for its log, so failures pass. A profile is never created just for it.
pub fn record(call: &Call, query: &Query, outcome: &Result<Reply>, took: Duration) {
    let layout = &call.context.layout;
    if call.config.request_log == crate::config::RequestLog::Off || !layout.profile().is_dir() {
        return;
    }
    let to = match call.instance().kind {
        InstanceKind::Managed => vec!["local".to_owned()],
        InstanceKind::External => call.config.endpoints().unwrap_or_default().iter().map(Endpoint::name).collect(),
    };
    let time = format!("{:.0}", jiff::Timestamp::now());
    let mut line = json!({"format": FORMAT, "time": time, "to": to, "query": query.text, "ms": took.as_millis()});
    match outcome {
        Ok(reply) => {
            line["sources"] = json!(reply.sources.len());
            line["failedEngines"] = json!(reply.failed_engines);
        }
        Err(error) => line["error"] = json!(error.code),
    }

    static WRITING: Mutex<()> = Mutex::new(());
    let _writing = locked(&WRITING);
    disk::append_line(&layout.request_log(), &line.to_string(), MAX_BYTES).log_error();
}
