//! The ledger as `status`, `doctor`, `engines list` and the card show it.

use serde::Serialize;

use super::contenders::{Contender, Role};
use super::keys::MonthlyUse;
use super::standing::{Standing, State};
use super::{Roster, plain_query};
use crate::error::{Code, Error, Remedy};
use crate::provider::Cause;
use crate::runtime::updates::UpdateRecord;

/// With fewer, one engine's bad day is the end of search.
const ENOUGH_WEB_ENGINES: usize = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Health {
    Good,
    /// Its last answer failed. It is asked after the others.
    Failing,
    Resting,
    #[default]
    Untried,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EngineHealth {
    pub health: Health,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tested_at: Option<String>,
    /// The queries that a web engine has left now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowance: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rests_until: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<KeyStatus>,
    /// It is one of the candidates that serve while the user has not chosen engines.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub chosen: bool,
    #[serde(skip)]
    rest_seconds: Option<u64>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyStatus {
    pub set: bool,
    pub paid: bool,
    /// This month.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_month: Option<u32>,
}

#[derive(Serialize)]
pub struct EngineStatus {
    pub name: String,
    #[serde(flatten)]
    pub state: EngineHealth,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reserve: bool,
}

impl EngineHealth {
    /// Such as `brave (timeout)`.
    pub fn describe(&self, name: &str) -> String {
        self.reason.as_ref().map_or(name.to_owned(), |reason| format!("{name} ({reason})"))
    }

    /// Such as `yandex (4 left)`, or `brave (CAPTCHA) for 12 min`.
    pub fn summary(&self, name: &str) -> String {
        let named = self.describe(name);
        match (self.rest_seconds, &self.key, self.allowance) {
            (Some(seconds @ ..100), ..) => format!("{named} for {seconds} s"),
            (Some(seconds), ..) => format!("{named} for {} min", seconds.div_ceil(60)),
            (_, Some(KeyStatus { used: Some(used), per_month: Some(cap), .. }), _) => {
                format!("{named} ({used} of {cap} this month)")
            }
            (.., Some(left)) if self.reason.is_none() => format!("{named} ({left} left)"),
            _ => named,
        }
    }
}

impl Roster {
    /// Looks up any engine by its name.
    pub fn healths(&self) -> impl Fn(&str) -> EngineHealth {
        let (ledger, in_play) = (self.ledger(), self.in_play());
        let used = MonthlyUse::read(&self.context.layout);
        move |name| {
            let Standing { state, allowance, tested_at, .. } = ledger.standing(name);
            let (limits, clock) = (self.limits(name), ledger.clock);
            let shown = |time: f64| clock.timestamp(time).map(|time| time.to_string());
            let contender = in_play.iter().find(|contender| contender.name == name);
            let this_month =
                limits.per_month.map(|cap| if used.is_lost { 0 } else { cap.saturating_sub(used.of(name)) });
            let left = (allowance.left(&limits, clock.now) as u32).min(this_month.unwrap_or(u32::MAX));
            let has_allowance = self.is_web(name) || contender.is_some_and(|contender| contender.role == Role::Web);
            EngineHealth {
                health: match state {
                    State::Untried => Health::Untried,
                    State::Good => Health::Good,
                    State::Failing { .. } => Health::Failing,
                    State::Resting { .. } => Health::Resting,
                },
                reason: state.reason().map(str::to_owned),
                cause: state.cause(),
                tested_at: tested_at.and_then(shown),
                allowance: has_allowance.then_some(if state.is_blocked() { 0 } else { left }),
                rests_until: state.rests_until().and_then(shown),
                key: self.keys.has(name).then(|| self.key_status(name)),
                chosen: self.is_automatic()
                    && contender.is_some_and(|one| one.is_reserve)
                    && state.rests_until().is_none(),
                rest_seconds: state.rests_until().map(|until| (until - clock.now).ceil() as u64),
            }
        }
    }

    /// Of an engine that takes a key. The cap is the one that would hold with a key.
    pub fn key_status(&self, name: &str) -> KeyStatus {
        let limits = super::Limits::of(name, &self.config, true);
        let used = MonthlyUse::read(&self.context.layout);
        KeyStatus {
            set: self.keys.has(name),
            paid: limits.is_paid,
            used: limits.per_month.map(|cap| if used.is_lost { cap } else { used.of(name) }),
            per_month: limits.per_month,
        }
    }

    /// The engines that a plain search may ask, by name.
    pub fn in_use(&self) -> Vec<EngineStatus> {
        let health_of = self.healths();
        let status =
            |Contender { name, is_reserve, .. }| EngineStatus { state: health_of(&name), name, reserve: is_reserve };
        let mut engines: Vec<_> = self.in_play().into_iter().map(status).collect();
        engines.sort_by(|one, other| one.name.cmp(&other.name));
        engines
    }

    /// What keeps searches from working well, when it is more than one engine's fault. Nothing is contacted.
    pub fn problem(&self) -> Option<Error> {
        let error =
            |message: String, hint: String, remedy| Error::new(Code::EnginesFailed, message, hint).with_remedy(remedy);
        let ledger = self.ledger();
        if ledger.is_cut_off {
            let message = "no engine could be reached when one was last asked".to_owned();
            return Some(error(message, self.instance().network_advice(), Remedy::SetProxy));
        }
        let web = self.in_play().into_iter().filter(|contender| contender.role == Role::Web);
        let web: Vec<_> = web.map(|contender| ledger.standing(&contender.name)).collect();
        // One that worked until it was asked too often will work again.
        let is_lost = |one: &&&Standing| {
            let has_failed = one.state.rests_until().is_some() || (one.state.reason().is_some() && !one.has_worked);
            has_failed && !(one.has_worked && one.state.is_blocked())
        };
        let causes: Vec<_> = web.iter().filter(is_lost).filter_map(|standing| standing.state.cause()).collect();
        let left = web.len() - causes.len();
        if !self.is_automatic() || causes.is_empty() || left >= ENOUGH_WEB_ENGINES {
            return None;
        }
        let fact = if left == 0 { "no web engine works" } else { "only one web engine works" };
        let unreached = causes.iter().filter(|cause| cause.is_unreachable()).count();
        if causes.len() - unreached < ENOUGH_WEB_ENGINES && unreached > 0 {
            let message = format!("{fact}, because this network does not reach the others");
            return Some(error(message, self.instance().network_advice(), Remedy::SetProxy));
        }
        let is_all_limited = causes.iter().all(|cause| *cause == Cause::Limited) && left == 0;
        match &self.revision {
            Some(revision) if revision.stale && !is_all_limited => {
                let age = format!("This SearXNG is {} days old, and the engines have changed since", revision.age_days);
                let message = format!("{fact}, although the network does. {age}");
                Some(UpdateRecord::advise(&self.context.layout, Code::EnginesFailed, message))
            }
            _ if left == 0 => {
                let hint = "`searxng-bootstrap engines probe --all` looks for others that do";
                Some(error(format!("{fact} on this network"), hint.into(), Remedy::ProbeEngines))
            }
            _ => None,
        }
    }

    /// Every engine that a plain search may ask, but the special ones and the open APIs.
    pub(super) fn in_play(&self) -> Vec<Contender> {
        let mut contenders = self.contenders(&plain_query(&self.config));
        let is_special = |name: &str| self.members.iter().any(|member| member.is_special && member.name == name);
        contenders.retain(|contender| contender.role != Role::OpenApi && !is_special(&contender.name));
        contenders
    }
}
