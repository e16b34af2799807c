//! An engine that failed in a search. SearXNG gives its reason as one of a few English phrases.

use std::fmt;
use std::time::Duration;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::text::{self, MAX_NAME};

pub const OFF_TOPIC: &str = "off topic";
pub const NO_RESULTS: &str = "no results";
/// An existing instance does not ask an engine for `ban_time_on_fail`, 5 s by default, after most failures.
pub const SUSPENSION: Duration = Duration::from_millis(5100);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FailedEngine {
    pub name: String,
    pub reason: String,
    /// In seconds: when it is asked again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u64>,
}

/// The kind of a reason, for a face that words it itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    OffTopic,
    Empty,
    Captcha,
    Limited,
    Denied,
    Timeout,
    Network,
    Other,
}

impl Cause {
    pub fn of(reason: &str) -> Self {
        const PHRASES: [(&str, Cause); 11] = [
            (OFF_TOPIC, Cause::OffTopic),
            (NO_RESULTS, Cause::Empty),
            ("CAPTCHA", Cause::Captcha),
            ("too many requests", Cause::Limited),
            ("access denied", Cause::Denied),
            ("timeout", Cause::Timeout),
            ("connection", Cause::Network),
            ("network", Cause::Network),
            // A proxy or a firewall that hangs up without a reset.
            ("protocol", Cause::Network),
            ("proxy", Cause::Network),
            ("SSL", Cause::Network),
        ];
        PHRASES.iter().find(|(phrase, _)| reason.contains(phrase)).map_or(Self::Other, |(_, cause)| *cause)
    }

    /// The engine's site refused us.
    pub fn is_block(self) -> bool {
        matches!(self, Self::Captcha | Self::Limited | Self::Denied)
    }

    /// The engine itself may be well: the request never got there.
    pub fn is_unreachable(self) -> bool {
        matches!(self, Self::Timeout | Self::Network)
    }

    /// The engine answered, with a list that is of no use.
    pub fn is_of_list(self) -> bool {
        matches!(self, Self::OffTopic | Self::Empty)
    }
}

impl FailedEngine {
    pub fn new(name: &str, reason: &str) -> Self {
        Self { name: name.into(), reason: reason.into(), retry_after: None }
    }

    pub(super) fn read(entry: &Value) -> Option<Self> {
        let name = text::line(&entry[0], MAX_NAME).or_else(|| text::line(entry, MAX_NAME))?;
        Some(Self::new(&name, text::line(&entry[1], MAX_NAME).as_deref().unwrap_or("no reason given")))
    }

    /// The reason, whether the engine failed in this search or a moment ago.
    pub fn cause(&self) -> &str {
        self.reason.trim_start_matches("Suspended: ")
    }

    pub fn was_unreachable(&self) -> bool {
        Cause::of(&self.reason).is_unreachable()
    }

    /// Its site answered, so the network works.
    pub fn was_reached(&self) -> bool {
        let cause = Cause::of(&self.reason);
        let is_bad_answer =
            ["HTTP error", "parsing error", "API error"].iter().any(|words| self.reason.contains(words));
        cause.is_block() || cause.is_of_list() || is_bad_answer
    }

    pub fn timed_out(&self) -> bool {
        self.reason.to_lowercase().ends_with("timeout")
    }

    /// SearXNG did not ask the engine at all, because it failed a moment ago.
    pub fn is_suspended(&self) -> bool {
        self.reason.starts_with("Suspended")
    }
}

/// Such as `brave (too many requests; retry in 30 s)`.
impl fmt::Display for FailedEngine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let retry = self.retry_after.map(|seconds| format!("; retry in {seconds} s")).unwrap_or_default();
        write!(out, "{} ({}{retry})", self.name, self.reason)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_connection_is_the_fault_of_the_network_however_it_ends() {
        for reason in ["HTTP connection error", "HTTP protocol error", "network error", "proxy error"] {
            let failed = FailedEngine::new("brave", reason);
            assert!(failed.was_unreachable() && !failed.was_reached(), "{reason}");
        }
        let failed = FailedEngine::new("brave", "HTTP error");
        assert!(failed.was_reached() && !failed.was_unreachable());
    }
}
