//! Whether a result is about the query, as far as its words can tell.

use std::collections::BTreeSet;

use super::Source;
use crate::words::{self, Term, TermKind, Terms};

/// A shorter list says too little about its engine.
pub const MIN_ROWS_TO_JUDGE: usize = 4;
const MIN_PERCENT_OF_ROWS: usize = 30;
const MIN_PERCENT_WITH_ONE_PART: usize = 60;
const MAX_PERCENT_WITH_OTHER_PARTS: usize = 20;
const MIN_PERCENT_IN_SCRIPT: usize = 50;
/// By Jaro and Winkler's measure, as of "network" and "Netzwerk".
const LEAST_LIKENESS: f64 = 0.85;
/// Right results hold only some words of a long query, and any list holds a few of them.
const NEEDED_PERCENT_OF_PARTS: usize = 33;
const MAX_NEEDED_PARTS: usize = 6;
/// A row with so many, such as a full name and a place, is about the query however long that is.
const PARTS_OF_TELLING_ROW: usize = 3;
/// With more words, some would be near to any text by chance.
const MAX_PARTS_FOR_NEAR_WORDS: usize = 5;
/// A longer query is a question. Results that are weak but real often share just one of its words.
const MAX_KEYWORDS: usize = 6;
/// From these lengths, a word counts also as the start of another, with one letter wrong, or run into others.
const LETTERS_FOR_PREFIX: usize = 4;
const LETTERS_FOR_TYPO: usize = 5;
const LETTERS_FOR_COMPOUND: usize = 6;
const LETTERS_OF_ACRONYM: std::ops::RangeInclusive<usize> = 3..=5;
/// With fewer other words, a common one is part of the subject, as in "new york" or "time zone".
const OTHER_WORDS_OF_SENTENCE: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    OnTopic,
    /// It shares few words with the query. So may right results.
    Doubtful,
    /// It answers one word of the query, and ignores the others.
    OneWord,
}

#[derive(PartialEq)]
enum Script {
    Ascii,
    AccentedLatin,
    ChineseOrJapanese,
    Korean,
    /// Any other, by its place in Unicode.
    Block(u32),
}

pub struct Topic {
    typed: Vec<String>,
    is_lenient: bool,
    terms: Terms,
    /// For each term, the part of the query that it stands for. An operator or a common word has none.
    part_of: Vec<Option<usize>>,
    parts: usize,
}

/// The parts of the query that one result holds.
type Found = BTreeSet<usize>;

impl Topic {
    /// A part is a word, or in Chinese that was typed without spaces, a pair of characters.
    pub fn of(query: &str) -> Self {
        let terms = Terms::of(query);
        let others = terms.all().iter().filter(|term| !term.may_be_operator && !term.is_common());
        let is_sentence = others.map(|term| term.position).collect::<BTreeSet<_>>().len() >= OTHER_WORDS_OF_SENTENCE;
        let is_wanted = |term: &Term| !(term.may_be_operator || (is_sentence && term.is_common()));
        let wanted = || terms.all().iter().filter(|term| is_wanted(term));
        let is_one_word = wanted().all(|term| wanted().all(|other| other.position == term.position));
        let part = |(index, term): (usize, &Term)| {
            let is_own_part = is_one_word && term.kind == TermKind::Characters;
            is_wanted(term).then_some(if is_own_part { usize::MAX - index } else { term.position })
        };
        let part_of: Vec<_> = terms.all().iter().enumerate().map(part).collect();
        let parts = part_of.iter().flatten().collect::<BTreeSet<_>>().len();
        let typed: Vec<_> = query.split_whitespace().map(str::to_owned).collect();
        // One site may have little on the query, and rows from other sites are left out anyway.
        let is_lenient = typed.iter().any(|word| word.trim_start_matches('(').starts_with("site:"));
        Self { typed, is_lenient, terms, part_of, parts }
    }

    /// For a search whose engines may rightly know only a part of the query, such as a package's name.
    pub fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
    }

    /// Of one engine's list.
    pub fn fit(&self, rows: &[&Source]) -> Fit {
        if self.parts == 0 {
            return Fit::OnTopic;
        }
        let texts: Vec<_> = rows.iter().map(|row| row.text()).collect();
        let exact: Vec<_> = texts.iter().map(|text| self.found_exactly(text)).collect();
        // A rare subject may have only one good page. An engine that puts it first has understood the query.
        let leads_with_answer =
            exact.first().is_some_and(|found| found.len() >= self.telling().max(self.needed_in_list()));
        let is_telling = |found: &[Found]| share(found, |row| row.len() >= self.telling()) >= MIN_PERCENT_OF_ROWS;
        if (leads_with_answer && self.parts > 1) || is_telling(&exact) {
            return Fit::OnTopic;
        }
        // The loose look costs more, and most lists pass without it.
        let found: Vec<_> = texts.iter().map(|text| self.found_loosely(text)).collect();
        if is_telling(&found) {
            return Fit::OnTopic;
        }
        if self.parts > 1 && !self.terms.has_alternatives && rows.len() >= MIN_ROWS_TO_JUDGE {
            let only = self.only_part(&found, MAX_PERCENT_WITH_OTHER_PARTS);
            if let Some(part) = only.or_else(|| self.only_common_word(&texts, &found)) {
                return if self.is_junk_for(part, rows) { Fit::OneWord } else { Fit::Doubtful };
            }
            // Pages on the first word alone mention some of the others by chance, but not in their titles.
            let titles: Vec<_> =
                rows.iter().map(|row| self.found_loosely(row.title.as_deref().unwrap_or(""))).collect();
            if self.only_part(&titles, 0).is_some_and(|part| Some(part) == self.first_part()) {
                return Fit::Doubtful;
            }
        }
        let covered = found.iter().flatten().collect::<BTreeSet<_>>().len();
        let is_covered =
            covered >= self.needed_in_list() && share(&found, |row| !row.is_empty()) >= MIN_PERCENT_OF_ROWS;
        if is_covered { Fit::OnTopic } else { Fit::Doubtful }
    }

    /// Whether this row is about the query, whatever its list is.
    pub fn fits_row(&self, row: &str) -> bool {
        self.found_loosely(row).len() >= self.needed_in_list().min(PARTS_OF_TELLING_ROW)
    }

    pub fn touches(&self, row: &str) -> bool {
        !self.found_loosely(row).is_empty()
    }

    /// The part that most rows hold, while hardly any holds another.
    fn only_part(&self, found: &[Found], max_percent_with_others: usize) -> Option<usize> {
        self.part_of.iter().flatten().copied().find(|part| {
            share(found, |row| row.contains(part)) >= MIN_PERCENT_WITH_ONE_PART
                && share(found, |row| row.iter().any(|other| other != part)) <= max_percent_with_others
        })
    }

    /// The place of the query's first word, if that is too common to be a part and is all that the rows hold.
    fn only_common_word(&self, texts: &[String], found: &[Found]) -> Option<usize> {
        let first = self.terms.all().first().filter(|term| term.is_common())?;
        let is_held = share(texts, |text| words::split(text).contains(&first.text)) >= MIN_PERCENT_WITH_ONE_PART;
        (is_held && share(found, |row| !row.is_empty()) <= MAX_PERCENT_WITH_OTHER_PARTS).then_some(first.position)
    }

    /// Whether the words that the rows lack are ones that right results would hold. They would not hold an
    /// abbreviation that they spell out, a word that they spell otherwise, or one of another language.
    fn is_junk_for(&self, part: usize, rows: &[&Source]) -> bool {
        let titles: Vec<_> = rows.iter().map(|row| row.title.as_deref().unwrap_or_default()).collect();
        let title_words: Vec<_> = titles.iter().map(|title| words::split(title)).collect();
        let is_respelled = |term: &Term| {
            let is_alike = |word: &String| strsim::jaro_winkler(word, &term.text) >= LEAST_LIKENESS;
            share(&title_words, |words| words.iter().any(is_alike)) >= MIN_PERCENT_OF_ROWS
        };
        let is_in_same_script = |term: &Term| {
            let script = Script::of(self.typed.get(term.position).unwrap_or(&term.text));
            share(&titles, |title| Script::of(title) == script) >= MIN_PERCENT_IN_SCRIPT
        };
        let lacking = self.terms.all().iter().zip(&self.part_of).filter(|(_, of)| of.is_some_and(|of| of != part));
        let lacking: Vec<_> = lacking.map(|(term, _)| term).collect();
        let is_plain = |term: &&&Term| match term.kind {
            TermKind::Word => {
                term.text.chars().count() >= LETTERS_FOR_PREFIX && term.text.chars().all(char::is_alphabetic)
            }
            TermKind::Characters => self.typed.len() > 1,
            TermKind::Literal => false,
        };
        let missed = lacking.iter().filter(is_plain).filter(|term| is_in_same_script(term));
        let missed = missed.map(|term| term.position).collect::<BTreeSet<_>>().len();
        // Junk is nearly always for the first word, so a list for another needs more against it.
        let needed = if Some(part) == self.first_part() { 1 } else { 2 };
        let may_be_right = self.is_lenient || lacking.iter().any(|term| is_respelled(term));
        !may_be_right && missed >= needed && (self.typed.len() <= MAX_KEYWORDS || self.is_for_start(part, &title_words))
    }

    /// Whether the titles are about the word that the query begins with.
    fn is_for_start(&self, part: usize, titles: &[Vec<String>]) -> bool {
        let is_in = |term: &Term, title: &[String]| title.iter().any(|word| word.starts_with(&term.stem));
        let mut terms = self.terms.all().iter().filter(|term| term.position == part);
        Some(part) <= self.first_part()
            && terms.any(|term| share(titles, |title| is_in(term, title)) >= MIN_PERCENT_OF_ROWS)
    }

    fn first_part(&self) -> Option<usize> {
        self.part_of.iter().flatten().next().copied()
    }

    /// A row with so many parts is about the query.
    fn telling(&self) -> usize {
        self.parts.min(PARTS_OF_TELLING_ROW)
    }

    fn needed_in_list(&self) -> usize {
        if self.terms.has_alternatives {
            return 1;
        }
        // Some engines answer for the first word alone.
        let least = self.parts.min(2);
        (self.parts * NEEDED_PERCENT_OF_PARTS).div_ceil(100).clamp(least, MAX_NEEDED_PARTS)
    }

    fn found_exactly(&self, row: &str) -> Found {
        let counts = self.terms.count_in(row).of_term;
        self.part_of.iter().zip(counts).filter_map(|(part, count)| part.filter(|_| count > 0)).collect()
    }

    /// Also as `Node.js` for nodejs, `borrow` for borow, and `Horizontal Pod Autoscaler` for hpa.
    fn found_loosely(&self, row: &str) -> Found {
        let words = words::split(row);
        let run_together = words.concat();
        let initials: String = words.iter().filter_map(|word| word.chars().next()).collect();
        let is_near = |term: &Term| {
            let letters = term.text.chars().count();
            (term.stem.chars().count() >= LETTERS_FOR_PREFIX && words.iter().any(|word| word.starts_with(&term.stem)))
                || (letters >= LETTERS_FOR_TYPO && words.iter().any(|word| strsim::osa_distance(word, &term.text) <= 1))
                || (letters >= LETTERS_FOR_COMPOUND && run_together.contains(&term.text))
                || (LETTERS_OF_ACRONYM.contains(&letters) && initials.contains(&term.text))
        };
        let is_found = |term: &Term| match term.kind {
            TermKind::Word => self.parts <= MAX_PARTS_FOR_NEAR_WORDS && is_near(term),
            // Many pairs are the end of one word and the start of the next, which a text has apart.
            TermKind::Characters => term.text.chars().all(|character| run_together.contains(character)),
            TermKind::Literal => false,
        };
        let terms = self.terms.all().iter().zip(&self.part_of);
        let near = terms.filter(|(term, _)| is_found(term)).filter_map(|(_, part)| *part);
        near.chain(self.found_exactly(row)).collect()
    }
}

impl Script {
    /// That of its first letter outside ASCII.
    fn of(text: &str) -> Self {
        match text.chars().find(|letter| letter.is_alphabetic() && !letter.is_ascii()) {
            None => Self::Ascii,
            Some('\u{80}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}') => Self::AccentedLatin,
            Some('\u{3040}'..='\u{9fff}') => Self::ChineseOrJapanese,
            Some('\u{ac00}'..='\u{d7af}') => Self::Korean,
            Some(letter) => Self::Block(u32::from(letter) >> 7),
        }
    }
}

pub fn is_large_share(some: usize, rows: usize) -> bool {
    100 * some >= MIN_PERCENT_OF_ROWS * rows
}

/// In percent.
fn share<T>(rows: &[T], is_counted: impl Fn(&T) -> bool) -> usize {
    100 * rows.iter().filter(|row| is_counted(row)).count() / rows.len().max(1)
}
