//! The one test of an engine: queries whose answers are known. A user's query is never used.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use url::Url;

use super::asking::ServerLine;
use super::questions::{self, TestQuestion};
use crate::error::{Code, Result};
use crate::provider::{FailedEngine, NO_RESULTS, OFF_TOPIC, Query, Reply};
use crate::words;

const TOP_RESULTS: usize = 10;
/// What SearXNG needs after its last engine, to put the reply together.
const REPLY_TIME: Duration = Duration::from_millis(700);
/// With less time left, a further query could only fail.
const TIME_FOR_A_QUERY: Duration = Duration::from_secs(3);
const LEAST_PERCENT_WITH_RARE_WORD: usize = 30;

/// One engine's answers, up to its first failure.
pub struct Trial {
    pub name: String,
    /// Only a web engine must know the answers. Any other passes unless it fails.
    pub is_web: bool,
    pub answers: Vec<Sample>,
    pub failure: Option<FailedEngine>,
}

pub struct Sample {
    pub question: &'static TestQuestion,
    pub ms: u64,
    pub hits: Vec<Hit>,
}

pub struct Hit {
    pub url: Option<Url>,
    /// The title and the snippet.
    pub text: String,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Good,
    /// It answered, and then failed.
    Unreliable,
    Empty,
    OffTopic,
    Failed,
}

/// An error from it is the instance's own, and would meet every engine alike.
pub struct Tester {
    line: Arc<ServerLine>,
    /// For each query.
    timeout: Duration,
    /// For all of them.
    deadline: Option<Instant>,
}

/// Those of `engines probe`, which are the same for every engine so that their answers can be compared.
pub fn probe_questions() -> [&'static TestQuestion; 4] {
    [("en", 0), ("zh", 0), ("en", 1), ("zh", 1)].map(|(language, turn)| questions::in_turn(language, turn))
}

impl Tester {
    pub fn new(line: Arc<ServerLine>, timeout: Duration, deadline: Option<Instant>) -> Self {
        Self { line, timeout, deadline }
    }

    /// One query decides. A web engine that has nothing in `language` is judged on another.
    pub fn briefly(
        &self,
        name: &str,
        is_web: bool,
        language: &str,
        turn: usize,
        ticket: Option<&str>,
    ) -> Result<Trial> {
        let mut trial = Trial::new(name, is_web);
        self.ask(&mut trial, questions::in_turn(language, turn), ticket)?;
        let has_time = self.deadline.is_none_or(|deadline| Instant::now() + TIME_FOR_A_QUERY < deadline);
        if is_web && trial.verdict() == Verdict::Empty && has_time {
            self.ask(&mut trial, questions::in_turn(questions::other_language(language), turn), ticket)?;
        }
        Ok(trial)
    }

    /// Adds the answer or the failure to `trial`.
    pub fn ask(&self, trial: &mut Trial, question: &'static TestQuestion, ticket: Option<&str>) -> Result<()> {
        let asked = Instant::now();
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(asked));
        let timeout = left.map_or(self.timeout, |left| left.min(self.timeout));
        let query = Query {
            text: question.text.into(),
            engines: vec![trial.name.clone()],
            engine_timeout: left.map(|_| timeout.saturating_sub(REPLY_TIME).max(REPLY_TIME)),
            ticket: ticket.map(|ticket| format!("{ticket} {}", trial.answers.len())),
            ..Query::default()
        };
        let reason = match self.line.search(&query, asked + timeout) {
            Ok(mut reply) => match reply.failed_engines.pop() {
                Some(failed) => failed.reason,
                None => {
                    trial.answers.push(Sample { question, ms: asked.elapsed().as_millis() as u64, hits: hits(reply) });
                    return Ok(());
                }
            },
            Err(error) if error.code == Code::Timeout => format!("timeout: no answer in {} ms", timeout.as_millis()),
            Err(error) if matches!(error.code, Code::InstanceError | Code::TooLarge) => error.message,
            Err(error) => return Err(error),
        };
        trial.failure = Some(FailedEngine::new(&trial.name, &reason));
        Ok(())
    }
}

impl Trial {
    pub fn new(name: &str, is_web: bool) -> Self {
        Self { name: name.to_owned(), is_web, answers: Vec::new(), failure: None }
    }

    /// Of an engine that must not be asked now.
    pub fn unasked(name: &str, is_web: bool, reason: &str) -> Self {
        Self { failure: Some(FailedEngine::new(name, reason)), ..Self::new(name, is_web) }
    }

    pub fn verdict(&self) -> Verdict {
        let with_results = self.with_results().count();
        let on_topic = self.with_results().filter(|answer| answer.is_on_topic()).count();
        if self.answers.is_empty() {
            Verdict::Failed
        } else if self.is_web && 2 * on_topic < with_results {
            Verdict::OffTopic
        } else if self.failure.is_some() {
            Verdict::Unreliable
        } else if self.is_web && with_results == 0 {
            Verdict::Empty
        } else {
            Verdict::Good
        }
    }

    pub fn passed(&self) -> bool {
        self.reason().is_none()
    }

    /// Why it did not pass.
    pub fn reason(&self) -> Option<String> {
        let reason = match self.verdict() {
            Verdict::OffTopic => OFF_TOPIC,
            Verdict::Empty => NO_RESULTS,
            Verdict::Good | Verdict::Unreliable | Verdict::Failed => self.failure.as_ref()?.cause(),
        };
        Some(reason.to_owned())
    }

    /// Whether its site was seen to answer, if only with a refusal. An engine that is still starting is silent too,
    /// and those are not web engines.
    pub fn was_reached(&self) -> bool {
        let has_answered = self.with_results().next().is_some() || (self.is_web && !self.answers.is_empty());
        has_answered || self.failure.as_ref().is_some_and(FailedEngine::was_reached)
    }

    pub fn with_results(&self) -> impl Iterator<Item = &Sample> {
        self.answers.iter().filter(|answer| !answer.hits.is_empty())
    }

    pub fn median_ms(&self) -> Option<u64> {
        let mut times: Vec<_> = self.answers.iter().map(|answer| answer.ms).collect();
        times.sort_unstable();
        times.get(times.len().saturating_sub(1) / 2).copied()
    }
}

impl Sample {
    pub fn top(&self) -> impl Iterator<Item = &Hit> {
        self.hits.iter().take(TOP_RESULTS)
    }

    fn is_on_topic(&self) -> bool {
        let rare_words = words::fold(self.question.rare_words);
        let has_rare_word = |hit: &&Hit| {
            let text = words::fold(&hit.text);
            rare_words.split(' ').any(|word| text.contains(word))
        };
        100 * self.top().filter(has_rare_word).count() >= LEAST_PERCENT_WITH_RARE_WORD * self.top().count()
    }
}

fn hits(reply: Reply) -> Vec<Hit> {
    let hit = |url: Option<String>, title: Option<String>, body: Option<String>| Hit {
        url: url.and_then(|url| Url::parse(&url).ok()),
        text: [title, body].map(Option::unwrap_or_default).join(" "),
    };
    let answers = reply.answers.into_iter().map(|answer| hit(answer.url, answer.title, Some(answer.text)));
    let sources = reply.sources.into_iter().map(|source| hit(Some(source.url), source.title, source.snippet));
    answers.chain(sources).collect()
}
