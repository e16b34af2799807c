//! Words, for telling whether a text is about a query.

mod coverage;
mod exact;
mod fold;
mod script;
mod term;
mod terms;

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};

pub use self::coverage::Coverage;
pub use self::exact::{Quotation, Spelling};
pub use self::fold::fold;
use self::script::of_folded;
pub use self::term::{Term, TermKind, version_number};
pub use self::terms::{Counts, Terms};

const STOP_WORDS: &str = "a about an and are as at be by can did do does for from has have how i in is it its me my of \
    on or s that the this to vs was were what when where which who why will with you your \
    的 了 是 吗 什么 怎么 怎样 如何 为什 哪些 哪个 是什 么是 么样";
/// A question in a full sentence has these, and so has a page on any subject.
const COMMON_WORDS: &str = "after again against ago all also any been before being between both but could day each \
    first following had he her him his if into just last latest made make many month more most much new not now off \
    one only other our out over own recent recently said say she should since so some such than their them then there \
    these they those through time today two under up us use used very we week while whose would year";

/// Folded. A script that does not set its words apart gives overlapping pairs of characters.
pub fn split(text: &str) -> Vec<String> {
    of_folded(&fold(text)).map(str::to_owned).collect()
}

/// The words that tell what a text is about.
pub fn keywords(text: &str) -> Vec<String> {
    split(text).into_iter().filter(|word| !is_stop_word(word)).collect()
}

/// Of a folded word. The script is all that we know of its language.
pub fn stem(word: &str) -> Cow<'_, str> {
    match word.chars().next() {
        Some('a'..='z') => match word.strip_suffix("ed").or(word.strip_suffix("ing")) {
            // The stemmer takes their double letter for that of "stopped".
            Some(verb @ ("add" | "ebb" | "egg" | "err")) => verb.into(),
            _ => Stemmer::create(Algorithm::English).stem(word),
        },
        Some('а'..='я') => Stemmer::create(Algorithm::Russian).stem(word),
        _ => word.into(),
    }
}

fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.split(' ').any(|stop| stop == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn english_splits_at_punctuation_and_chinese_into_pairs() {
        assert_eq!(split("Rust's async/await, v1.39"), ["rust", "s", "async", "await", "v1", "39"]);
        assert_eq!(split("用Rust写区块链。"), ["用", "rust", "写区", "区块", "块链"]);
        assert_eq!(split("김치를 हिन्दी"), ["김치", "치를", "हिन्दी"]);
        assert_eq!(keywords("What is the borrow checker? 什么是茶叶"), ["borrow", "checker", "是茶", "茶叶"]);
        assert!(split(" -- ").is_empty());
    }

    #[test]
    fn the_forms_of_a_verb_have_one_stem() {
        assert_eq!(["add", "adds", "added", "adding"].map(stem), ["add"; 4]);
        assert_eq!(["stop", "stops", "stopped", "stopping"].map(stem), ["stop"; 4]);
    }
}
