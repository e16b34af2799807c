//! The engines for clients of the plain address. SearXNG asks them all at once, so they are a few that work.

use super::contenders::{Contender, Role};
use super::ledger::Ledger;
use super::selection::EngineSelection;
use super::standing::State;
use super::{Roster, read_settings};
use crate::config::Config;
use crate::error::Result;
use crate::provider::{Cause, Query};
use crate::server::choice::{Basis, PlainChoice};

const WANTED_WEB_ENGINES: usize = 3;

impl Roster {
    /// Writes the choice down, for the server to apply.
    pub(super) fn publish(&self, ledger: &Ledger) -> Result<()> {
        let layout = &self.context.layout;
        let basis = Basis::of([self.settings_file.clone(), layout.config()]);
        // Read anew: this call's own options are not other clients', and the files must be no older than their digests.
        let config = Config::load(&self.context)?;
        let (settings, switches) = read_settings(&self.settings_file);
        let selection = EngineSelection::of(&config, &settings, &switches, self.locale, &self.keys, &self.members);
        let contenders = selection.contenders(&self.members, &Query::default(), |name| self.limits(name));
        let chosen = choose(&contenders, ledger);
        let names = |is_on: bool| {
            let general = self.members.iter().filter(|member| member.is_general() || chosen.contains(&&member.name));
            let switched = general.filter(|member| member.enabled != is_on && chosen.contains(&&member.name) == is_on);
            switched.map(|member| member.name.clone()).collect()
        };
        let tests = self.in_play().into_iter().filter_map(|contender| self.next_test(&contender, ledger));
        let next_test_at = tests.filter_map(|time| ledger.clock.timestamp(time)).min().map(|time| time.as_second());
        PlainChoice { basis, on: names(true), off: names(false), next_test_at }.write(layout)
    }
}

/// All in the ledger that the choice follows from.
pub fn basis_in(ledger: &Ledger) -> Vec<(String, u8)> {
    let ranks = ledger.engines.iter().map(|(name, standing)| (name.clone(), rank(&standing.state)));
    ranks.filter(|(_, of_engine)| *of_engine != rank(&State::Untried)).collect()
}

fn choose<'a>(contenders: &'a [Contender], ledger: &'a Ledger) -> Vec<&'a String> {
    let state = |contender: &Contender| &ledger.standing(&contender.name).state;
    let is_resting = |contender: &Contender| state(contender).rests_until().is_some();
    // No cap counts these clients' searches.
    let usable = || contenders.iter().filter(|contender| !contender.is_reserve || contender.limits.per_month.is_none());
    let (mut reserve, mut chosen): (Vec<_>, Vec<_>) =
        usable().filter(|one| !is_resting(one) && one.role != Role::OpenApi).partition(|one| one.is_reserve);
    reserve.sort_by(|one, other| {
        let key = |contender: &Contender| (rank(state(contender)), -contender.limits.first_trust);
        key(one).partial_cmp(&key(other)).unwrap_or(std::cmp::Ordering::Equal)
    });
    let sound = chosen.iter().filter(|one| one.role == Role::Web && state(one).reason().is_none()).count();
    chosen.extend(reserve.into_iter().take(WANTED_WEB_ENGINES.saturating_sub(sound)));
    if !chosen.iter().any(|contender| contender.role.is_main()) {
        // SearXNG's own suspension then shields an engine, but it has none for some CAPTCHAs.
        let may_be_tried = |one: &&Contender| state(one).cause() != Some(Cause::Captcha);
        chosen.extend(usable().filter(|one| is_resting(one) || one.role == Role::OpenApi).filter(may_be_tried));
    }
    chosen.into_iter().map(|contender| &contender.name).collect()
}

/// Lower is better.
fn rank(state: &State) -> u8 {
    match state {
        State::Good => 0,
        State::Untried => 1,
        State::Failing { .. } => 2,
        State::Resting { .. } => 3,
    }
}
