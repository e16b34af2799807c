//! Whether a result is about the query, as far as its words can tell.

use std::collections::BTreeSet;

use crate::words::{self, Term, TermKind, Terms};

const MIN_PERCENT_OF_ROWS: usize = 30;
/// Right results hold only some words of a long query, and any list holds a few of them.
const NEEDED_PERCENT_OF_PARTS: usize = 33;
const MAX_NEEDED_PARTS: usize = 6;
/// A row with so many, such as a full name and a place, is about the query however long that is.
const PARTS_OF_TELLING_ROW: usize = 3;
/// With more words, some would be near to any text by chance.
const MAX_PARTS_FOR_NEAR_WORDS: usize = 5;
/// From these lengths, a word counts also as the start of another, with one letter wrong, or run into others.
const LETTERS_FOR_PREFIX: usize = 4;
const LETTERS_FOR_TYPO: usize = 5;
const LETTERS_FOR_COMPOUND: usize = 6;
const LETTERS_OF_ACRONYM: std::ops::RangeInclusive<usize> = 3..=5;
/// With fewer other words, a common one is part of the subject, as in "new york" or "time zone".
const OTHER_WORDS_OF_SENTENCE: usize = 3;

pub struct Topic {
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
        Self { terms, part_of, parts }
    }

    /// Whether a list is about the query. Each row is a result's title, snippet and address.
    pub fn fits(&self, rows: &[&str]) -> bool {
        if self.parts == 0 || self.leads_with_answer(rows) {
            return true;
        }
        // The loose look costs more, and most lists pass without it.
        self.fits_by(rows, Self::found_exactly) || self.fits_by(rows, Self::found_loosely)
    }

    /// A rare subject may have only one good page. An engine that puts it first has understood the query.
    fn leads_with_answer(&self, rows: &[&str]) -> bool {
        let needed = self.needed_in_list().max(PARTS_OF_TELLING_ROW);
        rows.first().is_some_and(|first| self.found_exactly(first).len() >= needed)
    }

    /// Whether this row is about the query, whatever its list is.
    pub fn fits_row(&self, row: &str) -> bool {
        self.found_loosely(row).len() >= self.needed_in_list().min(PARTS_OF_TELLING_ROW)
    }

    pub fn touches(&self, row: &str) -> bool {
        !self.found_loosely(row).is_empty()
    }

    fn fits_by(&self, rows: &[&str], find: fn(&Self, &str) -> Found) -> bool {
        let mut in_list = Found::new();
        let mut fitting_rows = 0;
        let mut telling_rows = 0;
        rows.iter().any(|row| {
            let found = find(self, row);
            fitting_rows += usize::from(!found.is_empty());
            telling_rows += usize::from(found.len() >= PARTS_OF_TELLING_ROW);
            in_list.extend(found);
            let covers_query = in_list.len() >= self.needed_in_list() && is_large_share(fitting_rows, rows.len());
            covers_query || is_large_share(telling_rows, rows.len())
        })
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

pub(super) fn is_large_share(some: usize, rows: usize) -> bool {
    100 * some >= MIN_PERCENT_OF_ROWS * rows
}
