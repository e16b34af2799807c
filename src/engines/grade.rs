//! Turns what the engines answered into scores, verdicts and a recommendation.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::instance::roster::{Sample, TestQuestion, Trial, Verdict};
use crate::provider::{Cause, page_key};
use crate::sys::http;
use crate::words;

const MAX_RECOMMENDED: usize = 6;
/// A client of the plain address waits for its slowest engine.
const SLOW_MS: u64 = 5000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grade {
    pub name: String,
    pub score: u32,
    pub verdict: Verdict,
    pub enabled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ms: Option<u64>,
    pub results: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relevance: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agreement: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

/// Best first.
pub fn rank(trials: &[Trial], is_enabled: impl Fn(&str) -> bool) -> Vec<Grade> {
    let mut grades: Vec<_> = trials.iter().map(|trial| grade(trial, is_enabled(&trial.name), trials)).collect();
    let merit = |grade: &Grade| 20 * grade.score + 2 * grade.known.unwrap_or(0) + grade.agreement.unwrap_or(0);
    grades.sort_by_key(|grade| (grade.verdict, Reverse(merit(grade)), grade.ms));
    grades
}

pub fn recommend(ranked: &[Grade]) -> Vec<String> {
    let good = || ranked.iter().filter(|grade| grade.verdict == Verdict::Good);
    let is_fast = |grade: &Grade| grade.ms <= Some(SLOW_MS);
    let any_fast = good().any(is_fast);
    good().filter(|grade| is_fast(grade) || !any_fast).take(MAX_RECOMMENDED).map(|grade| grade.name.clone()).collect()
}

fn grade(trial: &Trial, enabled: bool, all: &[Trial]) -> Grade {
    let ms = trial.median_ms();
    let results = trial.answers.iter().map(|answer| answer.hits.len()).max().unwrap_or(0);
    let pages_of_others = |question: &TestQuestion| -> HashSet<String> {
        let answers = all.iter().filter(|other| other.name != trial.name).flat_map(|other| &other.answers);
        answers.filter(|answer| answer.question.text == question.text).flat_map(pages).collect()
    };
    let agreement = |answer: &Sample| share_among(answer, &pages_of_others(answer.question));
    Grade {
        name: trial.name.clone(),
        score: ms.map_or(0, |ms| score(trial.failure.is_none(), ms, results)),
        verdict: trial.verdict(),
        enabled,
        ms,
        results,
        relevance: percent(trial.with_results().filter_map(share_of_words)),
        known: percent(trial.with_results().map(|answer| has_known_site(answer).into())),
        agreement: percent(trial.with_results().filter_map(agreement)),
        error: trial.failure.as_ref().map(|failed| failed.reason.clone()),
        cause: trial.failure.as_ref().map(|failed| Cause::of(&failed.reason)),
    }
}

fn score(answers: bool, ms: u64, results: usize) -> u32 {
    let latency = match ms {
        ..=800 => 25,
        801..=2000 => 18,
        2001..=5000 => 10,
        5001..=15_000 => 4,
        _ => 0,
    };
    let amount = match results {
        0 => 4,
        1..=4 => 12,
        _ => 20,
    };
    55 * u32::from(answers) + latency + amount
}

fn share_of_words(answer: &Sample) -> Option<f64> {
    let texts = answer.top().map(|hit| words::fold(&hit.text));
    let wanted = words::keywords(answer.question.text);
    mean(texts.filter_map(|text| mean(wanted.iter().map(|word| text.contains(word).into()))))
}

fn has_known_site(answer: &Sample) -> bool {
    let mut hosts = answer.top().filter_map(|hit| hit.url.as_ref()?.host_str());
    hosts.any(|host| http::is_in_domain(host, answer.question.site))
}

fn share_among(answer: &Sample, others: &HashSet<String>) -> Option<f64> {
    mean(pages(answer).map(|page| others.contains(&page).into())).filter(|_| !others.is_empty())
}

fn pages(answer: &Sample) -> impl Iterator<Item = String> {
    answer.top().filter_map(|hit| Some(page_key(hit.url.as_ref()?.as_str())))
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

fn percent(shares: impl Iterator<Item = f64>) -> Option<u32> {
    mean(shares).map(|share| (100.0 * share).round() as u32)
}

#[cfg(test)]
mod tests {
    use url::Url;

    use super::*;
    use crate::instance::roster::{Hit, probe_questions};

    fn rank(trials: &[Trial]) -> Vec<Grade> {
        super::rank(trials, |_| true)
    }

    fn trial(name: &str, ms: u64, hits: impl Fn(&TestQuestion) -> Vec<(String, String)>) -> Trial {
        let hit = |(host, text)| Hit { url: Url::parse(&format!("https://{host}/")).ok(), text };
        let answers = probe_questions().into_iter().map(|question| Sample {
            question,
            ms,
            hits: hits(question).into_iter().map(hit).collect(),
        });
        Trial { answers: answers.collect(), ..Trial::new(name, true) }
    }

    fn on_topic(name: &str, ms: u64, host: &str) -> Trial {
        trial(name, ms, |question| vec![(host.replace("SITE", question.site), question.text.into())])
    }

    #[test]
    fn the_score_steps_at_the_documented_bounds() {
        let by_latency = [800, 801, 2000, 2001, 5000, 5001, 15_000, 15_001].map(|ms| score(true, ms, 5));
        assert_eq!(by_latency, [100, 93, 93, 85, 85, 79, 79, 75]);
        assert_eq!([0, 1, 4, 5].map(|results| score(true, 1, results)), [84, 92, 92, 100]);
    }

    #[test]
    fn known_answers_and_agreement_rank_relevant_engines_and_rescue_no_other() {
        let ranked = rank(&[
            trial("junk", 1, |question| vec![(question.site.into(), "cheap flights".into()); 10]),
            on_topic("alone", 1, "notSITE"),
            on_topic("agrees", 2, "a.example"),
            on_topic("agrees too", 3, "www.a.example"),
            on_topic("knows", 4, "docs.SITE"),
        ]);
        assert_eq!(recommend(&ranked), ["knows", "agrees", "agrees too", "alone"]);
        let junk = &ranked[4];
        assert_eq!(
            (junk.verdict, junk.score, junk.known, junk.relevance),
            (Verdict::OffTopic, 100, Some(100), Some(0))
        );
    }

    #[test]
    fn one_language_is_enough_and_the_first_word_alone_is_not() {
        let english = |question: &TestQuestion, words: usize| {
            let text = question.text.split(' ').take(words).collect::<Vec<_>>().join(" ");
            Vec::from_iter(question.text.is_ascii().then(|| ("a.example".into(), text)))
        };
        let ranked = rank(&[trial("first word", 1, |q| english(q, 1)), trial("english", 1, |q| english(q, 4))]);
        assert_eq!(recommend(&ranked), ["english"]);
    }

    #[test]
    fn a_sluggish_engine_is_recommended_only_for_want_of_another() {
        let sluggish = || on_topic("sluggish", 9000, "SITE");
        assert_eq!(recommend(&rank(&[sluggish()])), ["sluggish"]);
        assert_eq!(recommend(&rank(&[sluggish(), on_topic("brisk", 4000, "a.example")])), ["brisk"]);
    }
}
