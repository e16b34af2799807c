//! Tells an engine's results from junk. Some engines answer a client that they distrust with unrelated pages.
//!
//! Right results may use other words than the query, so a doubt only moves them to the end.

use std::collections::{BTreeMap, BTreeSet};

use super::failure::{FailedEngine, OFF_TOPIC};
use super::reply::{Reply, Source};
use super::topic::{Topic, is_large_share};
use crate::words;

/// A shorter list says too little about its engine.
const MIN_ROWS_TO_DOUBT: usize = 4;
const ROWS_OF_FULL_LIST: usize = 5;
/// Two lists with so many recurring words in common are about the same thing.
const WORDS_OF_AGREEMENT: usize = 3;

/// What the words say of each engine's list.
#[derive(Default)]
pub struct Judgement {
    pub on_topic: BTreeSet<String>,
    pub doubtful: BTreeSet<String>,
    /// The doubtful ones that have nothing to do with the query or with any other list, while a full list is on topic.
    unrelated: BTreeSet<String>,
}

struct Row<'a> {
    source: &'a Source,
    text: String,
}

impl Judgement {
    pub fn of(topic: &Topic, sources: &[Source]) -> Self {
        let rows: Vec<_> = sources.iter().map(|source| Row { source, text: source.text() }).collect();
        let mut lists = BTreeMap::<&String, Vec<&Row>>::new();
        for row in &rows {
            row.source.engines.iter().for_each(|engine| lists.entry(engine).or_default().push(row));
        }
        let mut judgement = Self::default();
        for (&engine, list) in &lists {
            if topic.fits(&list.iter().map(|row| row.text.as_str()).collect::<Vec<_>>()) {
                judgement.on_topic.insert(engine.clone());
            } else if list.len() >= MIN_ROWS_TO_DOUBT {
                judgement.doubtful.insert(engine.clone());
            }
        }
        if judgement.on_topic.iter().any(|engine| lists[engine].len() >= ROWS_OF_FULL_LIST) {
            let is_unrelated = |engine: &&String| {
                let others = lists.iter().filter(|(other, _)| *other != engine).map(|(_, list)| list.as_slice());
                is_plainly_unrelated(topic, &lists[engine], others)
            };
            judgement.unrelated = judgement.doubtful.iter().filter(is_unrelated).cloned().collect();
        }
        judgement
    }

    /// No list is on topic, though one is long enough to judge.
    pub fn is_all_doubtful(&self) -> bool {
        self.on_topic.is_empty() && !self.doubtful.is_empty()
    }

    /// Drops what is plainly unrelated, moves what is doubtful to the end, and says so.
    pub fn apply(&self, topic: &Topic, reply: &mut Reply) {
        // Without a list that is on topic, the query may be at fault.
        if self.is_all_doubtful() {
            let notice = "These results share few words with the query, so they may be unrelated. Check its spelling, or try other words.";
            return reply.notices.push(notice.into());
        }
        reply.sources.retain(|source| !is_only_from(source, &self.unrelated) || topic.touches(&source.text()));
        reply.failed_engines.extend(self.unrelated.iter().map(|name| FailedEngine::new(name, OFF_TOPIC)));

        let is_doubtful = |source: &mut Source| is_only_from(source, &self.doubtful) && !topic.fits_row(&source.text());
        let last: Vec<_> = reply.sources.extract_if(.., is_doubtful).collect();
        let engines: BTreeSet<_> = last.iter().flat_map(|source| &source.engines).map(String::as_str).collect();
        if !engines.is_empty() {
            let engines = Vec::from_iter(engines).join(", ");
            reply.notices.push(format!(
                "Results from {engines} that share few words with the query come last; they may be unrelated."
            ));
        }
        reply.sources.extend(last);
    }
}

fn is_only_from(source: &Source, engines: &BTreeSet<String>) -> bool {
    !source.engines.is_empty() && source.engines.iter().all(|name| engines.contains(name))
}

fn is_plainly_unrelated<'a>(topic: &Topic, list: &[&Row], mut others: impl Iterator<Item = &'a [&'a Row<'a>]>) -> bool {
    let touches_query = is_large_share(list.iter().filter(|row| topic.touches(&row.text)).count(), list.len());
    let shares_a_page = list.iter().any(|row| row.source.engines.len() > 1);
    let own_words = recurring_words(list);
    let agrees = |other: &[&Row]| recurring_words(other).intersection(&own_words).count() >= WORDS_OF_AGREEMENT;
    !touches_query && !shares_a_page && !others.any(agrees)
}

/// The words of many titles and snippets of a list.
fn recurring_words(list: &[&Row]) -> BTreeSet<String> {
    let mut rows_with = BTreeMap::<String, usize>::new();
    for Row { source, .. } in list {
        let texts = [&source.title, &source.snippet].into_iter().flatten();
        let words: BTreeSet<_> = texts.flat_map(|text| words::keywords(text)).collect();
        words.into_iter().for_each(|word| *rows_with.entry(word).or_default() += 1);
    }
    rows_with.into_iter().filter(|(_, rows)| is_large_share(*rows, list.len())).map(|(word, _)| word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq)]
    enum Fate {
        Stays,
        GoesLast,
        Dropped,
    }
    use Fate::*;

    /// Each list is an engine's name, how many rows it has, and their title.
    fn judged(query: &str, lists: &[(&str, usize, &str)]) -> Reply {
        let row = |(engine, _, title): &(&str, usize, &str)| Source {
            url: "https://example.org/".into(),
            title: Some((*title).into()),
            engines: vec![(*engine).into()],
            ..Source::default()
        };
        let sources = lists.iter().flat_map(|list| vec![row(list); list.1]).collect();
        let mut reply = Reply { sources, ..Reply::default() };
        let topic = Topic::of(query);
        Judgement::of(&topic, &reply.sources).apply(&topic, &mut reply);
        reply
    }

    /// Of ten rows that come before `rows` others.
    fn fate(query: &str, title: &str, rows: usize, others_title: &str) -> Fate {
        let reply = judged(query, &[("judged", 10, title), ("other", rows, others_title)]);
        let fate = match reply.sources.iter().position(|source| source.engines == ["judged"]) {
            Some(0) => Stays,
            Some(_) => GoesLast,
            None => Dropped,
        };
        assert_eq!(
            (reply.notices.len(), reply.failed_engines.len()),
            ((fate == GoesLast).into(), (fate == Dropped).into())
        );
        fate
    }

    #[test]
    fn right_rows_in_other_words_scripts_and_spellings_stay_beside_a_list_that_echoes_the_query() {
        for (query, title) in [
            ("nodejs eventloop", "The Node.js Event Loop"),
            ("猫", "猫咪的饲养"),
            ("茶 功效", "绿茶的功效与作用"),
            ("机器学习", "機器學習入門"),
            ("김치 만들기", "김치를 집에서 만들기"),
            ("рецепты блинов", "Рецепт: тонкие блины"),
            ("sao paulo", "São Paulo"),
            ("tokio OR smol", "Tokio, an asynchronous runtime"),
            ("inurl:docs tokio", "Tokio docs"),
            ("json parsers", "Parsing JSON with a parser"),
            ("rust borow", "Rust borrow checker"),
            ("tokio site:docs.example -game", "tokio runtime"),
            ("c++", "Learn C++"),
            ("the who", "Rock bands"),
            ("tokio tokio", "tokio-rs"),
            ("new york time", "The time in New York"),
            ("how much tea was sold in China last year, more than ever before?", "China: tea exports"),
        ] {
            assert_eq!(fate(query, title, 10, query), Stays, "{query}");
        }
    }

    #[test]
    fn rows_are_dropped_only_when_a_full_list_is_on_topic_and_they_are_plainly_unrelated() {
        for (query, title, rows, others_title, expected) in [
            ("rust borrow checker", "Cheap flights to Rome", 10, "The borrow checker", Dropped),
            ("rust borrow checker", "Cheap flights to Rome", 4, "The borrow checker", GoesLast),
            ("rust borrow checker", "Rust, the survival game", 10, "The borrow checker", GoesLast),
            ("how to brew tea", "How to lose weight", 10, "Brewing tea", Dropped),
            ("上海交通大学", "上海旅游攻略", 10, "上海交通大學", GoesLast),
            ("which tea won a prize in China this week", "More rain this week", 10, "A prize for China's tea", Dropped),
            ("are more than two cups of tea a day harmful", "More than two days", 10, "Cups of tea", Dropped),
            ("rust 所有权", "今日天气", 10, "Rust 的所有权", Dropped),
            ("k8s hpa", "Horizontal Pod Autoscaling", 10, "k8s hpa", GoesLast),
            ("k8s hpa", "Scaling pods in a Kubernetes cluster", 10, "K8s HPA: pods of a Kubernetes cluster", GoesLast),
        ] {
            assert_eq!(fate(query, title, rows, others_title), expected, "{query}: {title}");
        }
    }

    #[test]
    fn engines_that_agree_are_not_dropped() {
        let other_words = "Kubernetes cluster scaling";
        let reply = judged("k8s hpa", &[("one", 8, other_words), ("two", 8, other_words), ("echo", 9, "k8s hpa")]);
        assert_eq!(reply.sources.len(), 25);
    }

    #[test]
    fn short_lists_stay_and_only_junk_gets_a_notice() {
        assert!(judged("green tea", &[("short", 3, "flights"), ("good", 5, "green tea")]).notices.is_empty());
        assert!(judged("green tea", &[("short", 3, "flights")]).notices.is_empty());
        let all_junk = judged("green tea", &[("one", 9, "flights"), ("two", 9, "绿茶")]);
        assert_eq!((all_junk.sources.len(), all_junk.notices.len()), (18, 1));
    }

    #[test]
    fn a_list_whose_first_row_answers_a_rare_question_stays() {
        let query = "kettle descaling citric acid";
        let answer = ("rare", 1, "Descaling a kettle with citric acid");
        let others = ("rare", 9, "Cheap flights");
        let kept = |first, second| judged(query, &[first, second, ("good", 5, query)]).sources.len();
        assert_eq!((kept(answer, others), kept(others, answer)), (15, 6));
    }

    #[test]
    fn three_matching_rows_in_ten_are_enough() {
        let kept = |matching| {
            judged("tea", &[("good", 5, "tea"), ("mixed", matching, "tea"), ("mixed", 10 - matching, "x")])
                .sources
                .len()
        };
        assert_eq!((kept(3), kept(2)), (15, 7));
    }
}
