//! Compares the engines' lists of one search. Some engines answer a client that they distrust with other pages.
//!
//! Right results may use other words than the query, so a doubt only moves them to the end.

use std::collections::{BTreeMap, BTreeSet};

use crate::provider::{FailedEngine, Fit, MIN_ROWS_TO_JUDGE, OFF_TOPIC, Reply, Source, Topic, is_large_share};
use crate::words;

const ROWS_OF_FULL_LIST: usize = 5;
/// Two lists with so many recurring words in common are about the same thing.
const WORDS_OF_AGREEMENT: usize = 3;

#[derive(Default)]
pub struct Judgement {
    has_good_list: bool,
    doubtful: BTreeSet<String>,
    junk: BTreeSet<String>,
}

impl Judgement {
    /// `suspects` are engines that failed their test with junk, so that their doubtful lists are junk too.
    pub fn of(topic: &Topic, sources: &[Source], suspects: &[FailedEngine]) -> Self {
        let mut lists = BTreeMap::<&String, Vec<&Source>>::new();
        for source in sources {
            source.engines.iter().for_each(|engine| lists.entry(engine).or_default().push(source));
        }
        let fits: Vec<_> = lists.iter().map(|(engine, list)| (*engine, list, topic.fit(list))).collect();
        let good = || fits.iter().filter(|(.., fit)| *fit == Fit::OnTopic);
        let has_full_list = good().any(|(_, list, _)| list.len() >= ROWS_OF_FULL_LIST);
        let mut judgement = Self { has_good_list: good().next().is_some(), ..Self::default() };
        for (engine, list, fit) in fits.iter().filter(|(.., fit)| *fit != Fit::OnTopic) {
            let is_suspect = suspects.iter().any(|suspect| suspect.name == **engine);
            let others = lists.iter().filter(|(other, _)| *other != engine).map(|(_, list)| list.as_slice());
            let shared_pages = list.iter().filter(|source| source.engines.len() > 1).count();
            let is_junk = match fit {
                _ if is_large_share(shared_pages, list.len()) => false,
                Fit::OneWord => true,
                _ if is_suspect => true,
                _ if list.len() < MIN_ROWS_TO_JUDGE => continue,
                _ => has_full_list && shared_pages == 0 && is_unrelated(topic, list, others),
            };
            if is_junk { &mut judgement.junk } else { &mut judgement.doubtful }.insert((*engine).clone());
        }
        judgement
    }

    /// Drops the junk, moves what is doubtful to the end, and says so.
    pub fn apply(&self, topic: &Topic, reply: &mut Reply) {
        // Beside a good list, a row of junk that is right by chance does no harm.
        let is_right = |source: &Source| self.has_good_list && topic.fits_row(&source.text());
        reply.sources.retain(|source| !is_only_from(source, &self.junk) || is_right(source));
        reply.failed_engines.extend(self.junk.iter().map(|name| FailedEngine::new(name, OFF_TOPIC)));
        if !self.has_good_list {
            // The query may be at fault.
            let notice = "These results share few words with the query, so they may be unrelated. Check its spelling, or try other words.";
            return reply.notices.extend((!self.doubtful.is_empty()).then(|| notice.into()));
        }
        let not_good = &self.doubtful | &self.junk;
        let last: Vec<_> = reply.sources.extract_if(.., |row| is_only_from(row, &not_good) && !is_right(row)).collect();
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

/// Whether it has nothing to do with the query, or with any other list.
fn is_unrelated<'a>(topic: &Topic, list: &[&Source], mut others: impl Iterator<Item = &'a [&'a Source]>) -> bool {
    let touches_query = is_large_share(list.iter().filter(|row| topic.touches(&row.text())).count(), list.len());
    let own_words = recurring_words(list);
    let agrees = |other: &[&Source]| recurring_words(other).intersection(&own_words).count() >= WORDS_OF_AGREEMENT;
    !touches_query && !others.any(agrees)
}

/// The words of many titles and snippets of a list.
fn recurring_words(list: &[&Source]) -> BTreeSet<String> {
    let mut rows_with = BTreeMap::<String, usize>::new();
    for source in list {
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
        Judgement::of(&topic, &reply.sources, &[]).apply(&topic, &mut reply);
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
            ("rust borrow checker", "Rust, the survival game", 10, "The borrow checker", Dropped),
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
    fn a_list_for_one_word_is_a_failure_unless_right_results_could_lack_the_others() {
        for (query, title, is_junk) in [
            ("best ergonomic office chair", "Best Buy: shop now and save", true),
            ("how to fix a leaking faucet", "FIX: definition and meaning", true),
            ("how to make a sourdough starter from scratch", "MAKE: definition and meaning", true),
            ("jaguar speed", "Jaguar: luxury cars", true),
            ("python asyncio tutorial", "Tutorial: definition", true),
            ("рецепты блинов гречневых", "Рецепты на каждый день", true),
            ("北京 烤鸭 做法", "北京旅游攻略", true),
            ("automobile insurance", "Car insurance", false),
            ("which of these venomous creatures are native to Delaware", "Snakes of Delaware: a guide", false),
            ("python k8s", "The Kubernetes client for Python", false),
            ("rust 所有权", "Ownership in Rust", false),
            ("rust ownership", "Rust 的所有权", false),
            ("Berlin Sehenswürdigkeiten", "Top attractions in Berlin", false),
            ("Berlin sights", "Sehenswürdigkeiten in Berlin", false),
            ("docker Netzwerk einrichten", "Docker network setup", false),
            ("tokio frobnicate site:docs.example", "Tokio", false),
        ] {
            let reply = judged(query, &[("only", 10, title)]);
            let expected = if is_junk { (0, 1, 0) } else { (10, 0, 1) };
            assert_eq!((reply.sources.len(), reply.failed_engines.len(), reply.notices.len()), expected, "{query}");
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
