//! The one test of an engine: queries whose answers are known. A user's query is never used.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{Code, Result};
use crate::instance::Connection;
use crate::provider::{FailedEngine, NO_RESULTS, OFF_TOPIC, Query, Reply, SUSPENSION, Topic};
use crate::settings::Locale;
use crate::sys::parallel;

const TOP_RESULTS: usize = 10;
/// What SearXNG needs after its last engine, to put the reply together.
const REPLY_TIME: Duration = Duration::from_millis(700);
/// With less time left, a further query could only fail.
const TIME_FOR_A_QUERY: Duration = Duration::from_secs(3);
const MAX_AT_ONCE: usize = 24;

pub struct Question {
    pub text: &'static str,
    /// In lower case. The Chinese ones are the same in simplified and traditional script.
    pub words: &'static [&'static str],
    /// A site that a good answer includes.
    pub site: &'static str,
}

/// Some engines answer for the first word alone. For these two, that gives other pages.
const ENGLISH: Question =
    Question { text: "International Space Station", words: &["international", "space", "station"], site: "nasa.gov" };
const CHINESE: Question = Question { text: "上海交通大学", words: &["上海", "交通"], site: "sjtu.edu.cn" };

pub static QUESTIONS: [Question; 4] = [
    ENGLISH,
    CHINESE,
    Question { text: "Python programming language", words: &["python", "programming", "language"], site: "python.org" },
    Question { text: "深圳证券交易所", words: &["深圳", "交易所"], site: "szse.cn" },
];

/// One engine's answers, up to its first failure.
pub struct Trial {
    pub name: String,
    /// Only a web engine must know the answers. Any other passes unless it fails.
    pub is_web: bool,
    pub answers: Vec<Sample>,
    pub failure: Option<FailedEngine>,
}

pub struct Sample {
    pub question: &'static Question,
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
pub struct Tester<'a> {
    pub server: &'a Connection,
    /// For each query.
    pub timeout: Duration,
    /// For all of them.
    pub deadline: Option<Instant>,
}

impl Tester<'_> {
    /// All engines at once, each given by its name and whether it is a web engine.
    ///
    /// One query decides. An engine that has nothing in the locale's language is judged on the other.
    pub fn briefly(&self, engines: &[(String, bool)], locale: Locale) -> Result<Vec<Trial>> {
        let [first, second] = if locale == Locale::Chinese { [&CHINESE, &ENGLISH] } else { [&ENGLISH, &CHINESE] };
        let test = |(name, is_web): &(String, bool)| {
            let mut trial = Trial::new(name, *is_web);
            self.ask(&mut trial, first)?;
            if *is_web && trial.verdict() == Verdict::Empty && self.has_time(TIME_FOR_A_QUERY) {
                self.ask(&mut trial, second)?;
            }
            Ok(trial)
        };
        parallel::map(engines, MAX_AT_ONCE, test).into_iter().collect()
    }

    pub fn thoroughly(&self, name: &str, is_web: bool) -> Result<Trial> {
        let mut trial = Trial::new(name, is_web);
        for question in &QUESTIONS {
            // After a failure SearXNG suspends the engine, so further questions would not reach it.
            if trial.failure.is_none() {
                self.ask(&mut trial, question)?;
            }
        }
        Ok(trial)
    }

    fn ask(&self, trial: &mut Trial, question: &'static Question) -> Result<()> {
        let mut answer = self.ask_once(&trial.name, question)?;
        // That is the failure of an earlier search: the engine was not asked at all.
        let will_be_asked_soon = answer.as_ref().is_err_and(|failed| failed.is_suspended() && !failed.is_blocked());
        if will_be_asked_soon && self.has_time(SUSPENSION + TIME_FOR_A_QUERY) {
            std::thread::sleep(SUSPENSION);
            answer = self.ask_once(&trial.name, question)?;
        }
        match answer {
            Ok(sample) => trial.answers.push(sample),
            Err(failed) => trial.failure = Some(failed),
        }
        Ok(())
    }

    fn ask_once(&self, name: &str, question: &'static Question) -> Result<Result<Sample, FailedEngine>> {
        let asked = Instant::now();
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(asked));
        let timeout = left.map_or(self.timeout, |left| left.min(self.timeout));
        let query = Query {
            text: question.text.into(),
            engines: vec![name.to_owned()],
            engine_timeout: left.map(|_| timeout.saturating_sub(REPLY_TIME).max(REPLY_TIME)),
            ..Query::default()
        };
        let reason = match self.server.search(&query, timeout) {
            Ok(mut reply) => match reply.failed_engines.pop() {
                Some(failed) => failed.reason,
                None => return Ok(Ok(Sample { question, ms: asked.elapsed().as_millis() as u64, hits: hits(reply) })),
            },
            Err(error) if error.code == Code::Timeout => format!("timeout: no answer in {} ms", timeout.as_millis()),
            Err(error) if matches!(error.code, Code::InstanceError | Code::TooLarge) => error.message,
            Err(error) => return Err(error),
        };
        Ok(Err(FailedEngine::new(name, &reason)))
    }

    fn has_time(&self, needed: Duration) -> bool {
        self.deadline.is_none_or(|deadline| Instant::now() + needed < deadline)
    }
}

impl Trial {
    pub fn new(name: &str, is_web: bool) -> Self {
        Self { name: name.to_owned(), is_web, answers: Vec::new(), failure: None }
    }

    pub fn verdict(&self) -> Verdict {
        let with_results = self.with_results().count();
        let on_topic = self.with_results().filter(|answer| answer.is_on_topic()).count();
        if self.answers.is_empty() {
            Verdict::Failed
        } else if 2 * on_topic < with_results {
            Verdict::OffTopic
        } else if self.failure.is_some() {
            Verdict::Unreliable
        } else if with_results == 0 {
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
            Verdict::OffTopic if self.is_web => OFF_TOPIC,
            Verdict::Empty if self.is_web => NO_RESULTS,
            _ => self.failure.as_ref()?.cause(),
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
        let rows: Vec<_> = self.top().map(|hit| hit.text.as_str()).collect();
        Topic::of(self.question.text).fits(&rows)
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
