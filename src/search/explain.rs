//! Tells results from nothing and from failed engines, and says what a search of the managed server lacks and why.

use std::time::Duration;

use super::schedule::{End, EngineRequest, Schedule};
use crate::error::{Code, Error, Remedy, Result};
use crate::instance::Call;
use crate::instance::roster::{CAP_REACHED, Contender, Ledger, Role, Roster};
use crate::provider::{FailedEngine, Query, Reply};

const PROBE: &str = "`searxng-bootstrap engines probe --all` finds those that work on this network";

pub struct Aftermath<'a> {
    pub call: &'a Call<'a>,
    pub query: &'a Query,
    pub roster: &'a Roster,
    pub schedule: &'a Schedule,
    /// Engines that were left out for their monthly cap.
    pub capped: &'a [Contender],
}

impl Aftermath<'_> {
    /// Completes the reply. An error takes its place.
    pub fn explain(&self, reply: &mut Reply) -> Result<()> {
        let is_answer = |request: &&EngineRequest| {
            request.end.is_some_and(|(end, _)| !matches!(end, End::Failed(_)))
                && reply.failure_of(&request.contender.name).is_none()
        };
        let answers = self.schedule.main().filter(is_answer).count();
        let ledger = self.roster.ledger();
        self.complete_failures(reply, &ledger, answers == 0);
        let network_fault = (answers == 0 && reply.sources.is_empty()).then(|| self.network_fault(reply)).flatten();

        if answers == 0
            && reply.sources.is_empty()
            && self.query.page.is_some()
            && self.unasked().any(|one| one.lacks_page)
        {
            return Err(self.no_such_page(reply));
        }
        // One engine may find nothing because it distrusts us. Two that agree are believed.
        if reply.is_empty() && !reply.failed_engines.is_empty() && answers < 2 {
            return Err(self.engines_failed(reply, &ledger, network_fault));
        }
        if reply.is_empty() && self.schedule.asked.is_empty() {
            let hint = "switch some on with `searxng-bootstrap engines apply`";
            return Err(Error::new(Code::EnginesFailed, "there are no results because no engine is enabled", hint));
        }
        if reply.is_empty() {
            reply.notices.extend(why_nothing(self.query, self.unasked().any(|one| one.lacks_time_range)));
        }
        let notices = [self.lacks_time_range(reply), self.lacks_web(reply, answers), self.lacks_slow_engines()];
        reply.notices.extend(notices.into_iter().flatten());
        Ok(())
    }

    /// Says when blocked engines are asked again. Where nothing answered, also names those that were not asked.
    fn complete_failures(&self, reply: &mut Reply, ledger: &Ledger, has_no_answer: bool) {
        let is_missed = |one: &&Contender| one.role == Role::Named || (has_no_answer && one.role.is_main());
        let resting = self.unasked().filter(is_missed).filter_map(|one| {
            let state = &ledger.standing(&one.name).state;
            state.reason().filter(|_| state.is_blocked()).map(|reason| FailedEngine::new(&one.name, reason))
        });
        let capped = self.capped.iter().filter(is_missed).map(|one| FailedEngine::new(&one.name, CAP_REACHED));
        let unfinished = self.schedule.asked.iter().filter(|request| request.end.is_none());
        let unfinished = unfinished.map(|request| &request.contender).filter(is_missed);
        reply
            .failed_engines
            .extend(resting.chain(capped).chain(unfinished.map(|one| FailedEngine::new(&one.name, "timeout"))));

        // An engine that timed out may have been asked again.
        let has_answered =
            |name: &str| self.schedule.asked.iter().any(|one| one.contender.name == name && one.is_good());
        let has_rows = |name: &String| reply.sources.iter().any(|source| source.engines.contains(name));
        reply.failed_engines.retain(|failed| !(has_answered(&failed.name) && has_rows(&failed.name)));
        reply.failed_engines.sort_by(|one, other| one.name.cmp(&other.name));
        reply.failed_engines.dedup_by(|one, other| one.name == other.name);
        for failed in &mut reply.failed_engines {
            let state = &ledger.standing(&failed.name).state;
            let rest = state.rests_until().filter(|_| state.is_blocked()).map(|until| until - ledger.clock.now);
            let wait = if has_no_answer { ledger.wait_for_retry(&failed.name) } else { rest };
            failed.retry_after = wait.map(|seconds| seconds.ceil().max(1.0) as u64);
        }
    }

    /// The cause and its fix, when no engine was reached. The engines are then excused.
    fn network_fault(&self, reply: &Reply) -> Option<String> {
        let failures = || reply.failed_engines.iter().filter(|failed| failed.reason != CAP_REACHED);
        let is_cut_off = failures().any(FailedEngine::was_unreachable) && !failures().any(FailedEngine::was_reached);
        let instance = self.call.instance();
        let has_asked = self.schedule.main().next().is_some() && failures().next().is_some();
        let fault = has_asked.then(|| instance.proxy_fault()).flatten();
        let fault = fault.or_else(|| is_cut_off.then(|| instance.network_advice()))?;
        // The engine that a search names may be the only one that cannot be reached.
        if !self.query.names_engines {
            self.roster.update(|ledger| {
                let now = ledger.clock.now;
                ledger.is_cut_off = true;
                self.schedule.asked.iter().for_each(|request| ledger.standing_mut(&request.contender.name).excuse(now));
            });
        }
        Some(fault)
    }

    fn engines_failed(&self, reply: &Reply, ledger: &Ledger, network_fault: Option<String>) -> Error {
        let is_main = |name: &str| {
            let asked = self.schedule.main().map(|request| &request.contender);
            asked.chain(self.unasked()).any(|one| one.name == name)
        };
        let blocked =
            || reply.failed_engines.iter().filter(|failed| failed.retry_after.is_some() && is_main(&failed.name));
        let wait = blocked().filter_map(|failed| failed.retry_after).min();
        let was_overasked = blocked().any(|failed| ledger.standing(&failed.name).has_worked);
        let problem = self.roster.problem().filter(|_| !was_overasked && !self.query.names_engines);
        let is_capped = reply.failed_engines.iter().all(|failed| failed.reason == CAP_REACHED);
        let (remedy, advice) = match (network_fault, problem, wait) {
            (Some(advice), ..) => (Some(Remedy::SetProxy), advice),
            (_, Some(problem), _) if problem.remedy != Some(Remedy::ProbeEngines) => {
                (problem.remedy, format!("{problem}; {}", problem.hint))
            }
            (.., Some(wait)) => {
                let advice = format!("the engines refuse this address for now, so search again in {wait} s");
                (Some(Remedy::Retry), format!("{advice}. Reading pages still works. If it goes on, {PROBE}"))
            }
            _ if is_capped => (
                Some(Remedy::ChangeOption),
                "raise perMonth in the option engineLimits, or wait for the next month".into(),
            ),
            _ => (Some(Remedy::ProbeEngines), format!("try again later, or name other engines; {PROBE}")),
        };
        engines_failed(reply, &advice).with_remedy(remedy).with_retry_after(wait.map(Duration::from_secs))
    }

    fn no_such_page(&self, reply: &Reply) -> Error {
        let lacking: Vec<_> = self.unasked().filter(|one| one.lacks_page).map(|one| one.name.as_str()).collect();
        let others = if reply.failed_engines.is_empty() {
            String::new()
        } else {
            format!(", and the others failed: {}", reply.failures())
        };
        let page = self.query.page.unwrap_or(1);
        let message =
            format!("no engine could give page {page}: there is only a first page from {}{others}", lacking.join(", "));
        Error::new(Code::EnginesFailed, message, "search without `page`; other words find other results")
            .with_option("page")
            .with_remedy(None)
    }

    fn lacks_time_range(&self, reply: &Reply) -> Option<String> {
        let mut unfiltered = self.schedule.asked.iter().filter(|request| request.contender.lacks_time_range);
        let has_rows = |name: &String| reply.sources.iter().any(|source| source.engines.contains(name));
        unfiltered.any(|request| has_rows(&request.contender.name)).then(|| {
            "No engine that can filter by time answered, so the time range was not applied. Check the dates.".into()
        })
    }

    fn lacks_web(&self, reply: &Reply, answers: usize) -> Option<String> {
        let roles = self.schedule.asked.iter().map(|request| &request.contender).chain(self.unasked());
        let is_web_search = roles.into_iter().any(|contender| contender.role == Role::Web);
        let others =
            self.schedule.asked.iter().filter(|request| request.end.is_some()).map(|request| &request.contender);
        let others = others.filter(|one| matches!(one.role, Role::OpenApi | Role::FactBox | Role::Topical));
        let others: Vec<_> =
            others.map(|one| one.name.as_str()).filter(|name| reply.failure_of(name).is_none()).collect();
        if !is_web_search || answers > 0 || others.is_empty() {
            return None;
        }
        let cause = self.roster.problem().map(|problem| format!(" The cause: {problem}; {}.", problem.hint));
        Some(format!(
            "No web engine answered, so this covers only {}, and much of the web is missing.{}",
            others.join(", "),
            cause.unwrap_or_default()
        ))
    }

    /// Another web engine's list stands in for a late one, but each engine of a category has results of its own.
    fn lacks_slow_engines(&self) -> Option<String> {
        let slow = self
            .schedule
            .asked
            .iter()
            .filter(|request| request.end.is_none() && request.contender.role == Role::Topical);
        let slow: Vec<_> = slow.map(|request| request.contender.name.as_str()).collect();
        (!slow.is_empty() && self.schedule.has_found())
            .then(|| format!("These engines were not waited for: {}. A search that names them waits.", slow.join(", ")))
    }

    fn unasked(&self) -> impl Iterator<Item = &Contender> {
        self.schedule.waiting.iter().filter(|contender| contender.role.is_main())
    }
}

pub fn engines_failed(reply: &Reply, advice: &str) -> Error {
    let message = format!("there are no results because engines failed: {}", reply.failures());
    Error::new(Code::EnginesFailed, message, format!("this does not mean that nothing exists: {advice}"))
}

/// The filters that may be why a search found nothing.
pub fn why_nothing(query: &Query, has_skipped_engines: bool) -> Vec<String> {
    let scope = [query.engines.as_slice(), &query.categories].concat();
    let skipped = if has_skipped_engines { "Engines that cannot filter by time were skipped; try" } else { "Try" };
    let notices = [
        query.time_range.as_ref().map(|_| format!("{skipped} without the time range.")),
        query.page.map(|_| "Engines that have only one page were skipped.".into()),
        (!scope.is_empty())
            .then(|| format!("Only {} was searched; try without naming engines or categories.", scope.join(", "))),
    ];
    notices.into_iter().flatten().collect()
}
