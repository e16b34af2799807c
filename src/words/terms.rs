//! What a query looks for, and how often a text has it.

use super::{COMMON_WORDS, fold, is_in_word, is_stop_word, is_unspaced, of_folded, stem, synonyms};

/// Their values say where to search, and are not in the text.
const FILTERS: [&str; 8] = ["site", "filetype", "ext", "lang", "language", "loc", "before", "after"];
/// Their values are words of the query.
const PLACES: [&str; 7] = ["inurl", "intitle", "intext", "inbody", "allinurl", "allintitle", "allintext"];
const CONNECTIVES: [&str; 4] = ["OR", "AND", "NOT", "|"];
/// An operator is not found inside a longer one made of these.
const OPERATOR_SIGNS: &str = "+-*/<>=!&|?#@%^~";
/// Counting takes time for each term, and a longer query is a pasted text.
const MAX_PASSAGE_TERMS: usize = 64;
/// A shorter word is in others by chance.
const MIN_RELATED_BYTES: usize = 4;
/// Two words stand together when they are at most so many words apart.
const MAX_PAIR_DISTANCE: usize = 3;

pub struct Terms {
    terms: Vec<Term>,
    /// The query has `OR`, so a right text may hold only one of its words.
    pub has_alternatives: bool,
}

pub struct Term {
    /// Folded.
    pub text: String,
    pub stem: String,
    pub kind: TermKind,
    /// Which of the query's space-separated words it came from.
    pub position: usize,
    /// That word began with `-`, `!`, `:` or `<`, or followed `NOT`. On a page it is a flag or a sign; to an
    /// engine it is an order, and results need not hold it.
    pub may_be_operator: bool,
    /// It is only a part of another term, and a weaker sign than that.
    pub is_part: bool,
    synonyms: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermKind {
    /// Found in any of its forms.
    Word,
    /// One or two characters of a script without spaces, found anywhere.
    Characters,
    /// A version, flag, operator, dotted name or quoted phrase, found only as it is written.
    Literal,
}

pub struct Counts {
    /// The text's length in words.
    pub words: usize,
    /// In the order of `Terms::all`.
    pub of_term: Vec<u32>,
    /// Longer words that hold the term, and shorter ones that begin it: `makedirs` for "make", `dict` for "dictionary".
    pub of_related: Vec<u32>,
    pub of_synonym: Vec<u32>,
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
        let mut terms = Self { terms: Vec::new(), has_alternatives };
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

    /// Also with synonyms, and with the parts of terms that a page may have alone: `:-` of `${name:-default}`, or one
    /// character of two.
    pub fn for_passages(query: &str) -> Self {
        let mut terms = Self::of(query);
        let parts: Vec<_> = terms.terms.iter().flat_map(Term::parts).collect();
        parts.into_iter().for_each(|part| terms.add(part));
        terms.terms.truncate(MAX_PASSAGE_TERMS);
        let stems: Vec<_> = terms.terms.iter().map(|term| term.stem.clone()).collect();
        for term in terms.terms.iter_mut().filter(|term| term.kind != TermKind::Literal) {
            let synonyms = synonyms::of(&term.stem).iter().map(|text| Term::new(text, term.kind, term.position, false));
            term.synonyms = synonyms.filter(|synonym| !stems.contains(&synonym.stem)).collect();
        }
        terms
    }

    pub fn all(&self) -> &[Term] {
        &self.terms
    }

    pub fn count_in(&self, text: &str) -> Counts {
        let text = fold(text);
        let count_as_written = |term: &Term| match term.kind {
            TermKind::Word => 0,
            TermKind::Characters => text.matches(&term.text).count(),
            TermKind::Literal => text.match_indices(&term.text).filter(|(at, _)| term.stands_alone(&text, *at)).count(),
        };
        let of_term = self.terms.iter().map(|term| count_as_written(term) as u32).collect();
        let count_synonyms = |term: &Term| term.synonyms.iter().map(count_as_written).sum::<usize>() as u32;
        let of_synonym = self.terms.iter().map(count_synonyms).collect();
        let zeros = vec![0; self.terms.len()];
        let mut counts = Counts { words: 0, of_term, of_related: zeros.clone(), of_synonym, of_pair: zeros };
        let mut last_seen = vec![None; self.terms.len()];
        for word in of_folded(&text) {
            counts.words += 1;
            for (at, term) in self.terms.iter().enumerate().filter(|(_, term)| term.kind == TermKind::Word) {
                if !term.is_form(word) {
                    counts.of_related[at] += u32::from(term.is_related(word));
                    counts.of_synonym[at] += u32::from(term.synonyms.iter().any(|synonym| synonym.is_form(word)));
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

impl Term {
    fn new(text: &str, kind: TermKind, position: usize, may_be_operator: bool) -> Self {
        let stem = if kind == TermKind::Word { stem(text).into_owned() } else { text.to_owned() };
        Self { text: text.to_owned(), stem, kind, position, may_be_operator, is_part: false, synonyms: Vec::new() }
    }

    /// Whether it is written as no plain word is, like a flag, a version or `snake_case`.
    pub fn is_written_name(&self) -> bool {
        self.kind == TermKind::Literal && !self.is_part
    }

    /// Whether it says little of a text's subject, though it is no stop word.
    pub fn is_common(&self) -> bool {
        COMMON_WORDS.split(' ').any(|word| word == self.text)
    }

    fn parts(&self) -> Vec<Self> {
        let texts: Vec<_> = match self.kind {
            TermKind::Word => Vec::new(),
            TermKind::Characters => self.text.split_inclusive(|_| true).filter(|text| !is_stop_word(text)).collect(),
            TermKind::Literal => {
                let signs = self.text.trim_start_matches('-').split(|letter: char| is_in_word(letter) || letter == ' ');
                signs.filter(|signs| signs.len() > 1).collect()
            }
        };
        let part = |text| Self { is_part: true, ..Self::new(text, self.kind, self.position, self.may_be_operator) };
        texts.into_iter().map(part).collect()
    }

    fn is_related(&self, word: &str) -> bool {
        let is_long_enough = word.len().min(self.stem.len()) >= MIN_RELATED_BYTES;
        let is_compound = || word.starts_with(&self.stem) || word.ends_with(&self.text);
        is_long_enough && (self.text.starts_with(word) || is_compound())
    }

    fn is_form(&self, word: &str) -> bool {
        if word.as_bytes().first() != self.stem.as_bytes().first() {
            return false;
        }
        // Stemming is slow, and changes at most the last two letters of what it keeps.
        let kept = self.stem.len().saturating_sub(2).max(1);
        let may_be = self.kind == TermKind::Word && word.as_bytes().starts_with(&self.stem.as_bytes()[..kept]);
        may_be && (word == self.text || stem(word) == self.stem)
    }

    /// Whether the literal found at `at` is not just a part of a longer one, as 1.8 is of 1.80 and `->` of `->>`.
    fn stands_alone(&self, text: &str, at: usize) -> bool {
        let is_version = version_number(&self.text).is_some();
        let before = if is_version { text[..at].strip_suffix('v').unwrap_or(&text[..at]) } else { &text[..at] };
        let after = &text[at + self.text.len()..];
        let is_letter = |letter: char| (is_in_word(letter) && !is_unspaced(letter)) || letter == '_';
        let is_sign = |letter: char| OPERATOR_SIGNS.contains(letter);
        if !self.text.contains(is_in_word) {
            return !before.ends_with(is_sign) && !after.starts_with(is_sign);
        }
        let is_flag = self.text.starts_with('-');
        let continues_before = (before.ends_with(is_letter) && (is_flag || self.text.starts_with(is_letter)))
            || (is_flag && before.ends_with('-'))
            || (is_version && before.strip_suffix('.').is_some_and(|rest| rest.ends_with(char::is_numeric)));
        let continues_after = (after.starts_with(is_letter) && self.text.ends_with(is_letter))
            || (is_flag && after.strip_prefix('-').is_some_and(|rest| rest.starts_with(is_letter)));
        !continues_before && !continues_after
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

/// `1.80.0` of `1.80.0` or `v1.80.0`.
pub fn version_number(typed: &str) -> Option<&str> {
    let number = typed.strip_prefix('v').unwrap_or(typed);
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_digit());
    (number.contains('.') && number.split('.').all(is_number)).then_some(number)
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
