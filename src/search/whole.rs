//! One request for a whole search, in which SearXNG chooses the engines: to an existing instance, or with a `!bang`.

use std::time::Instant;

use super::explain::{engines_failed, why_nothing};
use super::job::spelled;
use super::junk::Judgement;
use crate::error::{Remedy, Result};
use crate::instance::roster::ServerLine;
use crate::instance::{Call, Connection};
use crate::provider::{FailedEngine, Query, Reply, SUSPENSION, Topic};

pub fn ask(call: &Call, connection: &Connection, query: &Query) -> Result<Reply> {
    let (query, unchecked) = spelled(call, &ServerLine::of(connection), query)?;
    let mut reply = send_with_retry(call, connection, &query)?;
    if !query.names_engines && !query.has_bang() {
        let is_web_search = query.categories.iter().all(|name| matches!(name.as_str(), "general" | "web"));
        let topic = if is_web_search { Topic::of(&query.text) } else { Topic::of(&query.text).lenient() };
        Judgement::of(&topic, &reply.sources, &[]).apply(&topic, &mut reply);
    }
    if reply.is_empty() && !reply.failed_engines.is_empty() {
        call.cancel.check()?;
        return Err(engines_failed(&reply, "try again later, or name other engines").with_remedy(Remedy::Retry));
    }
    if reply.is_empty() {
        // SearXNG skips an engine that lacks a filter, and does not say so.
        reply.notices.extend(why_nothing(&query, true));
    }
    reply.notices.extend(unchecked);
    Ok(reply)
}

/// Tries once more when every engine timed out.
fn send_with_retry(call: &Call, connection: &Connection, query: &Query) -> Result<Reply> {
    let send = || call.cancel.check().and_then(|()| connection.search(query, call.time_left()));
    let mut reply = send()?;
    // A retry that fails must not hide which engines timed out.
    if only_timeouts(&reply) && !only_suspended(&reply) {
        reply = send().unwrap_or(reply);
    }
    // Suspended engines were not asked at all, so wait until SearXNG lets them try again.
    if only_timeouts(&reply) && only_suspended(&reply) && call.time_left() > SUSPENSION {
        call.cancel.sleep_until(Instant::now() + SUSPENSION)?;
        reply = send().unwrap_or(reply);
    }
    Ok(reply)
}

fn only_timeouts(reply: &Reply) -> bool {
    reply.is_empty() && !reply.failed_engines.is_empty() && reply.failed_engines.iter().all(FailedEngine::timed_out)
}

fn only_suspended(reply: &Reply) -> bool {
    reply.failed_engines.iter().all(FailedEngine::is_suspended)
}
