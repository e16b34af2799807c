//! Puts one search to one instance, and tells results from nothing and from failed engines.

use std::time::{Duration, Instant};

use super::Job;
use crate::error::{Code, Error, Result};
use crate::provider::{Access, Instance, Query, Reply};

/// SearXNG rests an engine for `ban_time_on_fail`, 5 s by default, after a timeout.
const SUSPENSION: Duration = Duration::from_millis(5100);

pub fn ask(job: &Job, instance: &Instance, access: &Access) -> Result<Reply> {
    let (query, unchecked) = spelled(job, instance, access)?;
    let send = || job.cancel.check().and_then(|()| instance.search(&query, access, job.deadline));
    let mut reply = send()?;
    // A retry that fails must not hide which engines timed out.
    if only_timeouts(&reply) && !only_suspended(&reply) {
        reply = send().unwrap_or(reply);
    }
    // That request reached no engine, so the one retry is still to come.
    if only_timeouts(&reply) && only_suspended(&reply) && job.time_left() > SUSPENSION {
        job.cancel.sleep_until(Instant::now() + SUSPENSION)?;
        reply = send().unwrap_or(reply);
    }
    if reply.is_empty() && !reply.failed_engines.is_empty() {
        return job.cancel.check().and(Err(engines_failed(job, &reply)));
    }
    if reply.is_empty() {
        reply.notices.extend(why_nothing(&query));
    }
    reply.notices.extend(unchecked);
    Ok(reply)
}

/// The query with names that the instance knows, or else a notice that they could not be checked.
fn spelled(job: &Job, instance: &Instance, access: &Access) -> Result<(Query, Option<String>)> {
    let query = job.query;
    if query.engines.is_empty() && query.categories.is_empty() {
        return Ok((query.clone(), None));
    }
    if let Some(Ok(query)) = instance.recent_catalogue().map(|catalogue| catalogue.spell(query)) {
        return Ok((query, None));
    }
    let unchecked =
        "This instance does not list its engines, so the names were not checked. SearXNG ignores unknown ones.";
    match instance.catalogue(access, job.deadline)? {
        Some(catalogue) => Ok((catalogue.spell(query)?, None)),
        None => Ok((query.clone(), Some(unchecked.into()))),
    }
}

fn only_timeouts(reply: &Reply) -> bool {
    reply.is_empty() && !reply.failed_engines.is_empty() && reply.failed_engines.iter().all(|engine| engine.timed_out())
}

fn only_suspended(reply: &Reply) -> bool {
    reply.failed_engines.iter().all(|engine| engine.is_suspended())
}

fn engines_failed(job: &Job, reply: &Reply) -> Error {
    let is_cut_off =
        |reason: &str| ["timeout", "connection", "network", "proxy", "SSL"].iter().any(|word| reason.contains(word));
    let advice = match job.config.is_external() {
        true => "try again later, or name other engines",
        false if reply.failed_engines.iter().all(|engine| is_cut_off(&engine.reason)) => {
            "SearXNG may be cut off from the internet. Behind a proxy, run `searxng-bootstrap proxy set URL`; behind a company CA, name it in the settings' outgoing.verify; `searxng-bootstrap engines probe` finds the engines that work on this network"
        }
        false => {
            "try again later, or name other engines; `searxng-bootstrap engines probe` finds those that work on this network"
        }
    };
    let message = format!("there are no results because engines failed: {}", reply.failures());
    Error::new(Code::EnginesFailed, message, format!("this does not mean that nothing exists: {advice}"))
}

/// SearXNG skips an engine that lacks a filter, and does not list it as failed.
fn why_nothing(query: &Query) -> Vec<String> {
    let scope = [query.engines.as_slice(), &query.categories].concat();
    let notices = [
        query
            .time_range
            .as_ref()
            .map(|_| "Engines that cannot filter by time were skipped; try without the time range.".into()),
        query.page.map(|_| "Engines that have only one page were skipped.".into()),
        (!scope.is_empty())
            .then(|| format!("Only {} was searched; try without naming engines or categories.", scope.join(", "))),
    ];
    notices.into_iter().flatten().collect()
}
