//! Asks one engine, and notes in the ledger what came of it, even after the search has replied or its process ended.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Roster;
use super::keys::{EngineKeys, MonthlyUse};
use super::ledger::Booking;
use super::standing::ListOutcome;
use crate::config::Credential;
use crate::error::{LogError, Result};
use crate::instance::Connection;
use crate::provider::{Access, FailedEngine, Fit, OFF_TOPIC, Query, Reply, SearxngClient, Topic};
use crate::server::background;
use crate::sys::parallel;

pub const CAP_REACHED: &str = "monthly cap reached";
/// tickets.py answers this while it has no room, or a ticket's reply is not ready.
const ASK_AGAIN: u16 = 503;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
const WAIT_FOR_LATE: Duration = Duration::from_secs(40);
const LATE_AT_ONCE: usize = 32;

/// The way to one server, which threads can share.
pub struct ServerLine {
    pub client: Arc<SearxngClient>,
    pub access: Access,
}

impl ServerLine {
    pub fn of(connection: &Connection) -> Self {
        Self { client: connection.client.clone(), access: connection.access.clone() }
    }

    pub(super) fn with_keys(connection: &Connection, keys: &EngineKeys) -> Self {
        let mut line = Self::of(connection);
        let (url, value) = (connection.name(), format!("tokens={}", keys.token));
        line.access.credential = (!keys.keys.is_empty()).then(|| Credential { url, header: "Cookie".into(), value });
        line
    }

    pub fn search(&self, query: &Query, deadline: Instant) -> Result<Reply> {
        let mut pause = FIRST_PAUSE;
        loop {
            let outcome = self.client.search(query, &self.access, deadline);
            let status = outcome.as_ref().err().and_then(|error| error.fields.status);
            if query.ticket.is_none() || status != Some(ASK_AGAIN) {
                return outcome;
            }
            std::thread::sleep(pause);
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
    }
}

impl Roster {
    /// An error is the server's own. Without an outcome, the engine was not asked.
    pub fn ask(
        &self,
        line: &ServerLine,
        booking: &Booking,
        query: &Query,
        deadline: Instant,
    ) -> Result<(Reply, Option<ListOutcome>)> {
        if !self.count_against_cap(&booking.engine) {
            self.settle(booking, None);
            let failed_engines = vec![FailedEngine::new(&booking.engine, CAP_REACHED)];
            return Ok((Reply { failed_engines, ..Reply::default() }, None));
        }
        let (engines, ticket) = (vec![booking.engine.clone()], Some(booking.ticket.clone()));
        self.await_reply(line, booking, &Query { engines, categories: Vec::new(), ticket, ..query.clone() }, deadline)
    }

    /// False if its monthly cap allows no further query.
    pub fn count_against_cap(&self, engine: &str) -> bool {
        self.limits(engine).per_month.is_none_or(|cap| {
            let counted = MonthlyUse::count(&self.context.layout, engine, cap);
            counted.inspect_err(|error| log::debug!("{engine} is not asked: {error}")).unwrap_or(false)
        })
    }

    /// For a process that is about to end: another one waits for those of these requests that are still under way.
    pub fn leave_behind(&self, ticket_prefixes: &[String]) {
        let is_own = |booking: &&mut Booking| ticket_prefixes.iter().any(|prefix| booking.ticket.starts_with(prefix));
        let is_any_left = self.update(|ledger| {
            let open = ledger.bookings.iter_mut().filter(is_own);
            open.map(|booking| booking.is_left = true).count() > 0
        });
        if is_any_left {
            background::test_engines(&self.context, &[]).log_error();
        }
    }

    /// Fetches the replies that `leave_behind` left. The request has no text, so it can ask no engine again.
    pub(super) fn collect_late(&self, line: &ServerLine) {
        let left: Vec<_> = self.update(|ledger| {
            let left =
                ledger.bookings.iter_mut().filter_map(|one| std::mem::take(&mut one.is_left).then(|| one.clone()));
            left.collect()
        });
        let deadline = Instant::now() + WAIT_FOR_LATE;
        parallel::map(&left, LATE_AT_ONCE, |booking| {
            let recall = Query { ticket: Some(booking.ticket.clone()), ..Query::default() };
            self.await_reply(line, booking, &recall, deadline).log_error();
        });
    }

    fn await_reply(
        &self,
        line: &ServerLine,
        booking: &Booking,
        query: &Query,
        deadline: Instant,
    ) -> Result<(Reply, Option<ListOutcome>)> {
        let reply = line.search(query, deadline);
        let outcome = reply.as_ref().ok().map(|reply| self.outcome_of(booking, reply));
        self.settle(booking, outcome.as_ref());
        Ok((reply?, outcome))
    }

    fn outcome_of(&self, booking: &Booking, reply: &Reply) -> ListOutcome {
        if let Some(failed) = reply.failure_of(&booking.engine) {
            return ListOutcome::Failed(failed.cause().to_owned());
        }
        if reply.sources.is_empty() && self.is_web(&booking.engine) {
            return ListOutcome::Blank;
        }
        let rows: Vec<_> = reply.sources.iter().collect();
        match (booking.is_judged && !rows.is_empty()).then(|| Topic::of(&reply.query).fit(&rows)) {
            None | Some(Fit::OnTopic) => ListOutcome::Good,
            Some(Fit::Doubtful) => ListOutcome::Blank,
            Some(Fit::OneWord) => ListOutcome::Failed(OFF_TOPIC.into()),
        }
    }

    fn settle(&self, booking: &Booking, outcome: Option<&ListOutcome>) {
        let limits = self.limits(&booking.engine);
        self.update(|ledger| ledger.settle(booking, outcome, &limits));
    }
}
