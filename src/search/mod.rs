//! A dependable search: finds or heals the server, merges, paces, caches and logs.

mod ask;
mod cache;
mod log;
mod pace;
mod request;
mod rounds;
mod sites;

use std::time::{Duration, Instant};

use self::cache::Cache;
use self::pace::Pacer;
pub use self::request::{CallCredential, Request};
use crate::config::Layers;
use crate::error::{Code, Result};
use crate::home::Context;
use crate::instance::{Call, InstanceKind, Pool};
use crate::provider::{Query, Reply, Source};
use crate::runtime::updates::UpdateRecord;
use crate::sys::digest;
use crate::sys::sync::{Cancel, SingleFlight};

/// What the searches of one process share.
pub struct Searcher {
    pub pool: Pool,
    flights: SingleFlight<Result<Reply>>,
    cache: Cache,
    pacer: Pacer,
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
        Self {
            pool: Pool::new(leases),
            flights: SingleFlight::default(),
            cache: Cache::default(),
            pacer: Pacer::default(),
        }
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
        let fresh = request.fresh == Some(true);
        let (config, query, sites) = request.resolve(options)?;
        let deadline = began + Duration::from_millis(config.timeout_ms);
        let call = Call { context, config: &config, cancel, deadline };
        let outcome = self.shared(&call, &query, fresh);
        log::record(&call, &query, &outcome, began.elapsed());
        let mut reply = outcome.map_err(|error| match call.instance().kind {
            InstanceKind::Managed => UpdateRecord::blame_recent_switch(&context.layout, error),
            InstanceKind::External => error,
        })?;
        sites.enforce(&mut reply);
        reply.truncated = reply.sources.len() > config.max_results;
        reply.sources.truncate(config.max_results);
        on_sources(&reply.sources);
        Ok(reply)
    }

    /// The reply from the cache, from the same search in flight, or else from the server.
    fn shared(&self, call: &Call, query: &Query, fresh: bool) -> Result<Reply> {
        let server = self.pool.identity(call)?;
        let key = digest::of_bytes(format!("{server}\n{query:?}").as_bytes());
        let life = Duration::from_millis(call.config.cache_ms);
        if let Some(reply) = self.cache.get(&key, life).filter(|_| !fresh) {
            return Ok(reply);
        }
        loop {
            let (flight, leads) = self.flights.join(&key);
            if leads {
                let outcome = self.send(call, query);
                self.cache.put(&key, &outcome, life);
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

    fn send(&self, call: &Call, query: &Query) -> Result<Reply> {
        let _turn = self.pacer.wait_for_turn(call)?;
        self.pool.request(call, &|call, connection| ask::ask(call, connection, query))
    }
}
