//! The request log: one JSON line a search, in two files of bounded size. No header is ever in it,
//! and the query's text only at the user's wish.

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::config::{Endpoint, RequestLog};
use crate::error::{LogError, Result};
use crate::home::Layout;
use crate::instance::{Call, InstanceKind};
use crate::provider::{Query, Reply};
use crate::sys::disk;
use crate::sys::sync::locked;

const FORMAT: u64 = 1;
const MAX_BYTES: u64 = 512 << 10;

/// A search must not fail for its log, so failures pass. A profile is never created just for it.
pub fn record(call: &Call, query: &Query, outcome: &Result<Reply>, took: Duration) {
    let layout = &call.context.layout;
    static WRITING: Mutex<()> = Mutex::new(());
    let _writing = locked(&WRITING);
    if call.config.request_log == RequestLog::Off {
        return conform(layout, RequestLog::Off).log_error();
    }
    if !layout.profile().is_dir() {
        return;
    }
    let to = match call.instance().kind {
        InstanceKind::Managed => vec!["local".to_owned()],
        InstanceKind::External => call.config.endpoints().unwrap_or_default().iter().map(Endpoint::name).collect(),
    };
    let time = format!("{:.0}", jiff::Timestamp::now());
    let mut line = json!({"format": FORMAT, "time": time, "to": to, "ms": took.as_millis()});
    if call.config.request_log == RequestLog::Full {
        line["query"] = json!(query.text);
    }
    match outcome {
        Ok(reply) => {
            line["sources"] = json!(reply.sources.len());
            line["failedEngines"] = json!(reply.failed_engines);
        }
        Err(error) => line["error"] = json!(error.code),
    }
    disk::append_line(&layout.request_log(), &line.to_string(), MAX_BYTES).log_error();
}

/// Removes from the files what `wanted` would not have written.
pub fn conform(layout: &Layout, wanted: RequestLog) -> Result<()> {
    let files = [layout.request_log(), disk::older_log(&layout.request_log())];
    match wanted {
        RequestLog::Full => Ok(()),
        RequestLog::Off => files.iter().try_for_each(|file| disk::remove(file)),
        RequestLog::Brief => files.iter().try_for_each(|file| remove_queries(file)),
    }
}

/// A line that was cut short may hold a query too, and goes.
fn remove_queries(file: &Path) -> Result<()> {
    let bytes = disk::read(file)?.unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    if !text.contains(r#""query":"#) {
        return Ok(());
    }
    let without_query = |line: &str| {
        let mut fields: Map<String, Value> = serde_json::from_str(line).ok()?;
        fields.shift_remove("query");
        Some(format!("{}\n", Value::Object(fields)))
    };
    disk::replace(file, text.lines().filter_map(without_query).collect::<String>().as_bytes())
}
