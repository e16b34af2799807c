//! A dependable search: finds or heals the server, merges, paces, caches and logs.

mod ask;
mod cache;
mod command;
mod external;
mod log;
mod managed;
pub mod options;
mod pace;
mod recovery;
mod request;
mod slot;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use self::cache::Cache;
use self::external::External;
use self::managed::Managed;
use self::pace::Pacer;
pub use self::request::{Handed, Request};
pub use self::slot::Cancel;
use self::slot::Flights;
use crate::config::{Config, Layers};
use crate::context::Context;
use crate::digest;
use crate::error::{Code, Error, Result};
use crate::provider::{Query, Reply};

/// What the searches of one process share.
pub struct Searcher {
    pub managed: Arc<Managed>,
    external: Arc<External>,
    flights: Flights<Result<Reply>>,
    cache: Cache,
    pacer: Pacer,
}

/// One search on its way.
struct Job<'a> {
    context: &'a Context,
    config: &'a Config,
    query: &'a Query,
    cancel: &'a Cancel,
    deadline: Instant,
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
        let managed = Arc::new(Managed::new(leases));
        Self {
            managed,
            external: Arc::default(),
            flights: Flights::default(),
            cache: Cache::default(),
            pacer: Pacer::default(),
        }
    }

    pub fn search(&self, context: &Context, options: &Layers, request: Request, cancel: &Cancel) -> Result<Reply> {
        let (began, fresh) = (Instant::now(), request.fresh == Some(true));
        let (config, query) = request.resolve(options)?;
        let deadline = began + Duration::from_millis(config.timeout_ms);
        let job = Job { context, config: &config, query: &query, cancel, deadline };
        let outcome = self.shared(&job, fresh);
        log::record(&job, &outcome, began.elapsed());
        let mut reply = outcome?;
        reply.truncated = reply.sources.len() > config.max_results;
        reply.sources.truncate(config.max_results);
        Ok(reply)
    }

    /// Ends the command that `ensure.command` started.
    pub fn close(&self) {
        self.external.close();
    }

    /// The reply from the cache, from the same search in flight, or else from the server.
    fn shared(&self, job: &Job, fresh: bool) -> Result<Reply> {
        let server = match job.config.is_external() {
            true => external::identity(job)?,
            false => self.managed.attached(job)?.identity(),
        };
        let key = digest::of_bytes(format!("{server}\n{:?}", job.query).as_bytes());
        let life = Duration::from_millis(job.config.cache_ms);
        if let Some(reply) = self.cache.get(&key, life).filter(|_| !fresh) {
            return Ok(reply);
        }
        loop {
            let (flight, leads) = self.flights.join(&key);
            if leads {
                let outcome = self.send(job);
                self.cache.put(&key, &outcome, life);
                self.flights.land(&key, outcome.clone());
                return outcome;
            }
            match flight.wait(job.deadline) {
                // Only the search that led was cancelled.
                Some(Err(error)) if error.code == Code::Cancelled => job.cancel.check()?,
                outcome => return outcome.unwrap_or_else(|| Err(job.out_of_time("SearXNG did not answer"))),
            }
        }
    }

    fn send(&self, job: &Job) -> Result<Reply> {
        let _turn = self.pacer.wait_for_turn(job)?;
        if job.config.is_external() { self.external.search(job) } else { self.managed.search(job) }
    }
}

impl Job<'_> {
    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn out_of_time(&self, what: &str) -> Error {
        let hint = "try again, or allow longer with `searxng-bootstrap config set timeoutMs N`";
        Error::new(Code::Timeout, format!("{what} within {} ms", self.config.timeout_ms), hint)
    }
}

// No update under these locks can be seen half done.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
