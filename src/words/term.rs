//! One thing that a query looks for: a word, a pair of characters, or a literal.

use super::exact::{Quotation, Spelling};
use super::script::{is_in_spaced_word, is_in_word};
use super::{COMMON_WORDS, is_stop_word, stem};

/// An operator is not found inside a longer one made of these.
const OPERATOR_SIGNS: &str = "+-*/<>=!&|?#@%^~";
/// A shorter word is in others by chance.
const MIN_RELATED_BYTES: usize = 4;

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
    /// In a query for passages, what stood in quotes: as it was typed, and as it is looked for.
    pub quoted: Option<(String, Quotation)>,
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

impl Term {
    pub(super) fn new(text: &str, kind: TermKind, position: usize, may_be_operator: bool) -> Self {
        let stem = if kind == TermKind::Word { stem(text).into_owned() } else { text.to_owned() };
        Self { text: text.to_owned(), stem, kind, position, may_be_operator, is_part: false, quoted: None }
    }

    pub(super) fn of_quotation(typed: &str, position: usize, may_be_operator: bool) -> Self {
        let quotation = Quotation::new(typed);
        let term = Self::new(&quotation.spelling, TermKind::Literal, position, may_be_operator);
        Self { quoted: Some((typed.to_owned(), quotation)), ..term }
    }

    pub(super) fn shown(&self) -> &str {
        self.quoted.as_ref().map_or(&self.text, |(typed, _)| typed)
    }

    /// How often a text has it as it is written. A word's forms are counted elsewhere.
    pub(super) fn count_as_written(&self, text: &str, folded: &str) -> u32 {
        let count_alone =
            |text: &str| text.match_indices(&self.text).filter(|(at, _)| self.stands_alone(text, *at)).count();
        let count = match (&self.quoted, self.kind) {
            (Some((_, quotation)), _) => {
                let mut spelling = Spelling::default();
                quotation.spell(text, &mut spelling);
                count_alone(&spelling.text)
            }
            (None, TermKind::Word) => 0,
            (None, TermKind::Characters) => folded.matches(&self.text).count(),
            (None, TermKind::Literal) => count_alone(folded),
        };
        count as u32
    }

    /// Whether it is a quoted keyword such as "RETURNING", and the text has it only in other letters.
    pub(super) fn is_in_other_case(&self, text: &str) -> bool {
        let is_keyword = |typed: &str| typed.contains(char::is_uppercase) && !typed.contains(' ');
        self.quoted.as_ref().is_some_and(|(typed, _)| is_keyword(typed) && !text.contains(typed))
    }

    /// Whether it is written as no plain word is, like a flag, a version or `snake_case`.
    pub fn is_written_name(&self) -> bool {
        self.kind == TermKind::Literal && !self.is_part
    }

    /// Whether it says little of a text's subject, though it is no stop word.
    pub fn is_common(&self) -> bool {
        COMMON_WORDS.split(' ').any(|word| word == self.text)
    }

    pub(super) fn parts(&self) -> Vec<Self> {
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

    pub(super) fn is_related(&self, word: &str) -> bool {
        let is_long_enough = word.len().min(self.stem.len()) >= MIN_RELATED_BYTES;
        let is_compound = || word.starts_with(&self.stem) || word.ends_with(&self.text);
        is_long_enough && (self.text.starts_with(word) || is_compound())
    }

    pub(super) fn is_form(&self, word: &str) -> bool {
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
        let is_sign = |letter: char| OPERATOR_SIGNS.contains(letter);
        if !self.text.contains(is_in_word) {
            return !before.ends_with(is_sign) && !after.starts_with(is_sign);
        }
        let is_flag = self.text.starts_with('-');
        let continues_before = (before.ends_with(is_in_spaced_word)
            && (is_flag || self.text.starts_with(is_in_spaced_word)))
            || (is_flag && before.ends_with('-'))
            || (is_version && before.strip_suffix('.').is_some_and(|rest| rest.ends_with(char::is_numeric)));
        let continues_after = (after.starts_with(is_in_spaced_word) && self.text.ends_with(is_in_spaced_word))
            || (is_flag && after.strip_prefix('-').is_some_and(|rest| rest.starts_with(is_in_spaced_word)));
        !continues_before && !continues_after
    }
}

/// `1.80.0` of `1.80.0` or `v1.80.0`.
pub fn version_number(typed: &str) -> Option<&str> {
    let number = typed.strip_prefix('v').unwrap_or(typed);
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_digit());
    (number.contains('.') && number.split('.').all(is_number)).then_some(number)
}
