//! What a query looks for, and how often a text has it.

use super::script::{is_in_word, is_unspaced, of_folded, words_in_names};
use super::term::{Term, TermKind, version_number};
use super::{STOP_WORDS, fold, is_stop_word};
use crate::sys::text::single_spaced;

/// Their values say where to search, and are not in the text.
const FILTERS: [&str; 8] = ["site", "filetype", "ext", "lang", "language", "loc", "before", "after"];
/// Their values are words of the query.
const PLACES: [&str; 7] = ["inurl", "intitle", "intext", "inbody", "allinurl", "allintitle", "allintext"];
const CONNECTIVES: [&str; 4] = ["OR", "AND", "NOT", "|"];
/// Counting takes time for each term, and a longer query is a pasted text.
const MAX_PASSAGE_TERMS: usize = 64;
/// Two words stand together when they are at most so many words apart.
const MAX_PAIR_DISTANCE: usize = 3;

pub struct Terms {
    terms: Vec<Term>,
    /// The query has `OR`, so a right text may hold only one of its words.
    pub has_alternatives: bool,
    splits_names: bool,
}

pub struct Counts {
    /// The text's length in words.
    pub words: usize,
    /// In the order of `Terms::all`.
    pub of_term: Vec<u32>,
    /// Longer words that hold the term, and shorter ones that begin it: `makedirs` for "make", `dict` for "dictionary".
    /// Of a quoted keyword, its hits in another case.
    pub of_related: Vec<u32>,
    /// How often the term stands together with the next.
    pub of_pair: Vec<u32>,
}

impl Counts {
    /// The indices of the terms that the text has.
    pub fn found(&self) -> impl Iterator<Item = usize> {
        (0..self.of_term.len()).filter(|&at| self.of_term[at] > 0)
    }

    pub fn has_any(&self) -> bool {
        self.found().next().is_some()
    }
}

impl Terms {
    pub fn of(query: &str) -> Self {
        let typed: Vec<_> = query.split_whitespace().collect();
        let has_alternatives = typed.iter().any(|word| matches!(*word, "OR" | "|"));
        let mut terms = Self { terms: Vec::new(), has_alternatives, splits_names: false };
        for (position, word) in typed.iter().enumerate() {
            let is_connective = CONNECTIVES.contains(word) && (1..typed.len() - 1).contains(&position);
            let is_negated = position > 0 && typed[position - 1] == "NOT";
            if !is_connective {
                terms.add_typed(&fold(word), position, is_negated);
            }
        }
        terms.add_phrases(&fold(query), typed.len());
        terms
    }

    /// For looking inside a page. What is quoted matches only as it is written. A word is also found within a name such
    /// as `LimitRequestBody`, and a part of a term alone: `:-` of `${name:-default}`, or one character of two.
    pub fn for_passages(query: &str) -> Self {
        let pieces: Vec<_> = query.split(['"', '“', '”']).collect();
        // An odd piece is inside quotes, unless it is the last: then its quote is never closed.
        let (quoted, plain): (Vec<_>, Vec<_>) = (0..pieces.len()).partition(|at| at % 2 == 1 && at + 1 < pieces.len());
        let plain = plain.into_iter().map(|at| pieces[at].trim_end_matches(" -")).collect::<Vec<_>>().join(" ");
        // Or the last character of a Chinese question word would make a pair with the next word's first.
        let question_words = STOP_WORDS.split(' ').filter(|word| !word.is_ascii() && word.chars().count() > 1);
        let plain = question_words.fold(plain, |plain, word| plain.replace(word, " "));
        let mut terms = Self { splits_names: true, ..Self::of(&plain) };
        let parts: Vec<_> = terms.terms.iter().flat_map(Term::parts).collect();
        let unquoted = std::mem::take(&mut terms.terms);
        for at in quoted {
            let typed = single_spaced(pieces[at]);
            // A sentence may put its own punctuation inside the quotes.
            let typed = if typed.contains(is_in_word) { typed.trim_end_matches([',', '.']) } else { &typed };
            terms.add(Term::of_quotation(typed, query.len() + at, pieces[at - 1].ends_with(" -")));
        }
        unquoted.into_iter().chain(parts).for_each(|term| terms.add(term));
        terms.terms.truncate(MAX_PASSAGE_TERMS);
        terms
    }

    pub fn are_all_quoted(&self) -> bool {
        !self.terms.is_empty() && self.terms.iter().all(|term| term.quoted.is_some())
    }

    pub fn all(&self) -> &[Term] {
        &self.terms
    }

    pub fn count_in(&self, text: &str) -> Counts {
        let folded = fold(text);
        let zeros = vec![0; self.terms.len()];
        let mut counts = Counts { words: 0, of_term: zeros.clone(), of_related: zeros.clone(), of_pair: zeros };
        for (at, term) in self.terms.iter().enumerate() {
            let of_kind = if term.is_in_other_case(text) { &mut counts.of_related } else { &mut counts.of_term };
            of_kind[at] = term.count_as_written(text, &folded);
        }
        let in_names = if self.splits_names { words_in_names(text) } else { String::new() };
        let mut last_seen = vec![None; self.terms.len()];
        for word in of_folded(&folded).chain(in_names.split_whitespace()) {
            counts.words += 1;
            for (at, term) in self.terms.iter().enumerate().filter(|(_, term)| term.kind == TermKind::Word) {
                if !term.is_form(word) {
                    counts.of_related[at] += u32::from(term.is_related(word));
                    continue;
                }
                counts.of_term[at] += 1;
                last_seen[at] = Some(counts.words);
                for other in [at.wrapping_sub(1), at + 1] {
                    let seen = last_seen.get(other).copied().flatten();
                    let is_near = seen.is_some_and(|seen| counts.words - seen <= MAX_PAIR_DISTANCE);
                    counts.of_pair[at.min(other)] += u32::from(is_near);
                }
            }
        }
        counts
    }

    fn add_typed(&mut self, typed: &str, position: usize, is_negated: bool) {
        let Some(typed) = without_operator(typed) else { return };
        let typed = without_punctuation(typed);
        let may_be_operator = is_negated || typed.starts_with(['-', '!', ':', '<']);
        let mut add = |text: &str, kind| self.add(Term::new(text, kind, position, may_be_operator));
        if let Some(number) = version_number(typed) {
            return add(number, TermKind::Literal);
        }
        if is_literal(typed) {
            add(typed, TermKind::Literal);
        }
        for word in of_folded(typed).filter(|word| !is_stop_word(word)) {
            let is_letter_of_literal = word.len() == 1 && word != typed;
            if word.starts_with(is_unspaced) {
                add(word, TermKind::Characters);
            } else if !is_letter_of_literal {
                add(word, TermKind::Word);
            }
        }
    }

    fn add_phrases(&mut self, query: &str, position: usize) {
        let pieces: Vec<_> = query.split('"').collect();
        // An odd piece is inside quotes, unless it is the last: then its quote is never closed.
        for quoted in pieces[..pieces.len() - 1].iter().skip(1).step_by(2).map(|piece| piece.trim()) {
            if quoted.contains(' ') || is_stop_word(quoted) {
                self.add(Term::new(quoted, TermKind::Literal, position, false));
            }
        }
    }

    fn add(&mut self, term: Term) {
        let is_known = self.terms.iter().any(|known| known.kind == term.kind && known.stem == term.stem);
        if !is_known && !term.text.is_empty() {
            self.terms.push(term);
        }
    }
}

/// The words of `inurl:docs` and the like; nothing for a filter such as `site:example.org`.
fn without_operator(typed: &str) -> Option<&str> {
    match typed.trim_start_matches(['-', '(']).split_once(':') {
        Some((name, value)) if FILTERS.contains(&name) && !value.starts_with(':') => None,
        Some((name, value)) if PLACES.contains(&name) => Some(value),
        _ => Some(typed),
    }
}

/// Takes off what a sentence puts around a word. A word of signs alone, such as `$?`, keeps them.
fn without_punctuation(typed: &str) -> &str {
    let quotes = ['"', '\'', '`'];
    if !typed.contains(is_in_word) {
        return typed.trim_end_matches(',').trim_matches(quotes);
    }
    let is_opening = |sign: char| quotes.contains(&sign) || sign == '(';
    let is_closing = |sign: char| quotes.contains(&sign) || "().,;:?!。".contains(sign);
    let word = typed.trim_start_matches(is_opening).trim_end_matches(is_closing);
    word.strip_suffix("'s").unwrap_or(word)
}

fn is_literal(typed: &str) -> bool {
    let is_punctuation = matches!(typed, "-" | "." | ":" | ";");
    let has_sign = typed.contains(|sign: char| sign.is_ascii_punctuation() && sign != '\'');
    has_sign && !is_punctuation && !typed.contains(is_unspaced)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(query: &str, text: &str) -> Vec<String> {
        let terms = Terms::of(query);
        let counts = terms.count_in(text);
        terms
            .all()
            .iter()
            .zip(counts.of_term)
            .filter(|(_, count)| *count > 0)
            .map(|(term, _)| term.text.clone())
            .collect()
    }

    #[test]
    fn a_word_is_found_in_its_other_forms() {
        for (query, text, terms) in [
            ("how are queries retried?", "A query retries", &["queries", "retried"][..]),
            ("рецепты блинов", "Рецепт: блины", &["рецепты", "блинов"]),
            ("sao paulo", "São Paulo's", &["sao", "paulo"]),
            ("猫", "养貓咪", &["猫"]),
            ("김치", "김치를", &["김치"]),
            ("cat", "category", &[]),
        ] {
            assert_eq!(found(query, text), terms, "{query}");
        }
    }

    #[test]
    fn a_literal_is_found_only_as_it_is_written() {
        for (query, right, wrong) in [
            ("1.8", "in v1.8.0.", "1.80 11.8 3.1.8"),
            ("v1.80.0", "Version 1.80.0 (2024)", "1.80.1"),
            ("-v", "use `-v`, or", "--verbose a-v --v"),
            ("--force", "--force=yes", "--force-with-lease"),
            ("->", "a -> b", "a ->> b"),
            ("what is $?", "echo $?.", "echo $1?"),
            ("c++", "C++17", "abc++ c"),
            ("subprocess.run()", "subprocess.run(args)", "subprocess.runner"),
            ("\"the  Who\"", "by The\nWho.", "the whole"),
        ] {
            let terms = Terms::of(query);
            let literal = terms.all().iter().position(|term| term.kind == TermKind::Literal).unwrap();
            let count = |text| terms.count_in(text).of_term[literal];
            assert_eq!((count(right), count(wrong)), (1, 0), "{query}");
        }
    }

    #[test]
    fn in_a_page_quoted_words_match_only_as_written_and_names_fall_into_words() {
        for (query, text, counts) in [
            ("\"returning\"", "Returning. Carriage returns, nonreturning", &[1][..]),
            ("“use --force now,”", "Use `--force`\nnow", &[1]),
            ("\"green tea\" pot", "tea is green in pots", &[0, 1]),
            ("27\" screen", "27 screens", &[1, 1]),
            ("limit url body", "LimitURLBody", &[1, 1, 1]),
        ] {
            assert_eq!(Terms::for_passages(query).count_in(text).of_term, counts, "{query}");
        }
    }

    #[test]
    fn operators_are_no_words() {
        let terms = Terms::of("(tokio OR smol) inurl:docs site:example.org -site:x.test NOT game");
        let words: Vec<_> = terms.all().iter().map(|term| (term.text.as_str(), term.may_be_operator)).collect();
        assert_eq!(words, [("tokio", false), ("smol", false), ("docs", false), ("game", true)]);
        assert!(terms.has_alternatives);
        for query in ["", "\"", "OR", "\"\" ' ` ,", "inurl:"] {
            assert_eq!(Terms::of(query).count_in("one two").words, 2, "{query}");
        }
    }
}
