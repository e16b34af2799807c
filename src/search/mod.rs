//! One search: from the cache, or else from the engines, whose lists are judged and merged.

mod explain;
mod fuse;
mod job;
mod junk;
pub mod log;
mod pace;
mod race;
mod request;
mod schedule;
mod sites;
mod whole;

use std::cell::Cell;
use std::time::{Duration, Instant};

use self::job::SearchJob;
use self::pace::Pacer;
use self::race::Stragglers;
pub use self::request::{CallCredential, Request};
use crate::config::Layers;
use crate::error::{Code, Result};
use crate::home::Context;
use crate::home::cache::{Cache, CacheKind, Cached};
use crate::instance::roster::Roster;
use crate::instance::{Call, InstanceKind, Pool};
use crate::provider::{Reply, Source};
use crate::runtime::updates::UpdateRecord;
use crate::sys::sync::{Cancel, SingleFlight};
use crate::sys::{digest, disk};

/// What the searches of one process share.
pub struct Searcher {
    pub pool: Pool,
    flights: SingleFlight<Result<Reply>>,
    pacer: Pacer,
    stragglers: Stragglers,
}

impl Searcher {
    /// For `rpc` and `mcp`: a server that it starts ends with its last client.
    pub fn leasing() -> Self {
        Self::new(true)
    }

    /// For the command line: a server that it starts stays for the next search.
    pub fn pinning() -> Self {
        Self::new(false)
    }

    fn new(leases: bool) -> Self {
        let (flights, pacer, stragglers) = Default::default();
        Self { pool: Pool::new(leases), flights, pacer, stragglers }
    }

    pub fn search(&self, context: &Context, options: &Layers, request: Request, cancel: &Cancel) -> Result<Reply> {
        self.search_with_progress(context, options, request, cancel, &|_| {})
    }

    /// Calls `on_sources`, on this thread, with the good sources so far each time they change, best first. The last
    /// call has the reply's own sources.
    pub fn search_with_progress(
        &self,
        context: &Context,
        options: &Layers,
        request: Request,
        cancel: &Cancel,
        on_sources: &dyn Fn(&[Source]),
    ) -> Result<Reply> {
        let began = Instant::now();
        let is_fresh = request.fresh == Some(true);
        let (config, query, sites) = request.resolve(options)?;
        let job = SearchJob { query, sites, is_fresh, on_sources };
        let deadline = began + Duration::from_millis(config.timeout_ms);
        let call = Call { context, config: &config, cancel, deadline };
        let outcome = self.shared(&call, &job);
        log::record(&call, &job.query, &outcome, began.elapsed());
        let mut reply = outcome.map_err(|error| match call.instance().kind {
            InstanceKind::Managed => UpdateRecord::blame_recent_switch(&context.layout, error),
            InstanceKind::External => error,
        })?;
        job.narrow(&mut reply, &config);
        on_sources(&reply.sources);
        Ok(reply)
    }

    /// For a process that is about to end.
    pub fn close(&self) {
        self.stragglers.leave_behind();
        self.pool.close();
    }

    /// The reply from the cache, from the same search in flight in this process, or else from the server.
    fn shared(&self, call: &Call, job: &SearchJob) -> Result<Reply> {
        let key = self.cache_key(call, job)?;
        if let Some(reply) = cached(call, job, &key) {
            return Ok(reply);
        }
        loop {
            let (flight, leads) = self.flights.join(&key);
            if leads {
                let outcome = self.send_once(call, job);
                self.flights.finish(&key, outcome.clone());
                return outcome;
            }
            match flight.wait(call.deadline) {
                // Only the search that led was cancelled.
                Some(Err(error)) if error.code == Code::Cancelled => call.cancel.check()?,
                outcome => return outcome.unwrap_or_else(|| Err(call.out_of_time("SearXNG did not answer"))),
            }
        }
    }

    /// Another process may be making the same search. Either may start the server, which changes the key.
    fn send_once(&self, call: &Call, job: &SearchJob) -> Result<Reply> {
        let (cache, asked) = (cache_of(call), format!("{:?} {:?}", call.config.base_url, job.query));
        // Half of the time is kept for the search itself.
        let patience = Instant::now() + call.time_left() / 2;
        let _first = if job.is_fresh { None } else { cache.join(&asked, patience, call.cancel)? };
        if let Some(reply) = cached(call, job, &self.cache_key(call, job)?) {
            return Ok(reply);
        }
        let reply = self.send(call, job)?;
        if let Some(key) = self.cache_key(call, job).ok().filter(|_| !reply.is_empty()) {
            cache.put(&key, &reply, Duration::from_millis(call.config.cache_ms));
        }
        Ok(reply)
    }

    fn send(&self, call: &Call, job: &SearchJob) -> Result<Reply> {
        let is_paced = call.instance().kind == InstanceKind::External;
        let _turn = is_paced.then(|| self.pacer.wait_for_turn(call)).transpose()?;
        // The pool gets the reply even if all engines failed, since their crashes may call for mending the runtime.
        let failure = Cell::new(None);
        let reply = self.pool.request(call, &|call, connection| {
            let roster = Roster::of(call.instance(), connection, call.time_left())?.filter(|_| !job.query.has_bang());
            let Some(roster) = roster else { return whole::ask(call, connection, &job.query) };
            let finish = race::run(call, connection, roster, job, &self.stragglers)?;
            failure.set(finish.failure);
            Ok(finish.reply)
        })?;
        failure.take().map_or(Ok(reply), Err)
    }

    /// Changes whenever the same query could get another reply.
    fn cache_key(&self, call: &Call, job: &SearchJob) -> Result<String> {
        let (config, layout) = (call.config, &call.context.layout);
        let files = [config.settings_file(layout), layout.engine_keys()].map(|file| disk::modified(&file));
        let engines = (config.engines_per_search, &config.reserve_engines, files);
        Ok(digest::of_bytes(format!("{} {engines:?} {:?}", self.pool.identity(call)?, job.query).as_bytes()))
    }
}

fn cache_of(call: &Call) -> Cache {
    let layout = &call.context.layout;
    // A profile is never created just for its cache.
    Cache::open(layout, CacheKind::Replies, call.config.cache_ms > 0 && layout.profile().is_dir())
}

fn cached(call: &Call, job: &SearchJob, key: &str) -> Option<Reply> {
    let is_recent = |found: &Cached<Reply>| found.age < Duration::from_millis(call.config.cache_ms);
    let Cached { value: mut reply, age } = cache_of(call).get(key).filter(|found| !job.is_fresh && is_recent(found))?;
    for failed in &mut reply.failed_engines {
        failed.retry_after = failed.retry_after.and_then(|seconds| seconds.checked_sub(age.as_secs()));
    }
    Some(reply)
}
