//! The text of one block. Its links are kept beside it, so that no pattern has to find them again.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use url::Url;

use super::Link;
use crate::sys::text::{printable, single_spaced};

const MAX_LINK_BYTES: usize = 500;

/// Always printable. It may hold Markdown's inline marks, such as `**` and backticks, but no link's syntax.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Text {
    text: String,
    /// In order, apart from each other, and each within one line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    links: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Span {
    range: Range<usize>,
    url: String,
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self { text: printable(text).into_owned(), links: Vec::new() }
    }
}

impl Text {
    /// A row of a table.
    pub fn row(cells: impl IntoIterator<Item = Text>) -> Self {
        let mut row = Self::from("|");
        for cell in cells {
            row.push(" ");
            row.append(cell.replacing('\n', " ").replacing('|', "\\|"));
            row.push(" |");
        }
        row
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// In bytes.
    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn links(&self) -> impl Iterator<Item = Link> {
        let label = |span: &Span| single_spaced(&self.text[span.range.clone()]);
        self.links.iter().map(move |span| Link { text: label(span), url: span.url.clone() })
    }

    /// It is `!` and one link, which Markdown makes a picture of.
    pub(super) fn is_picture(&self) -> bool {
        self.text.starts_with('!') && self.links.first().is_some_and(|span| span.range == (1..self.len()))
    }

    /// The links that reach into a range, each cut to it.
    pub(super) fn links_in(&self, within: Range<usize>) -> impl Iterator<Item = (Range<usize>, &str)> {
        let first = self.links.partition_point(|span| span.range.end <= within.start);
        let inside = self.links[first..].iter().take_while(move |span| span.range.start < within.end);
        inside.map(move |span| (span.range.start.max(within.start)..span.range.end.min(within.end), &*span.url))
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(&printable(text));
    }

    pub fn append(&mut self, other: Text) {
        let shift = self.len();
        self.text.push_str(&other.text);
        let shifted = |Span { range, url }| Span { range: range.start + shift..range.end + shift, url };
        self.links.extend(other.links.into_iter().map(shifted));
    }

    /// Makes a link of what was written since the byte `start`. Links within it give way.
    /// An address that cannot be read, or is very long, is left out.
    pub fn link(&mut self, start: usize, url: &Url) {
        let Some(range) = self.trimmed_from(start).filter(|_| is_worth_giving(url)) else { return };
        let label = self.text[range.clone()].replace('\n', " ");
        self.text.replace_range(range.clone(), &label);
        self.links.truncate(self.links.partition_point(|span| span.range.end <= range.start));
        self.links.push(Span { range, url: url.to_string() });
    }

    /// Puts a mark on both sides of what was written since the byte `start`, with any white space outside.
    pub fn mark(&mut self, start: usize, mark: &str) {
        let Some(range) = self.trimmed_from(start) else { return };
        self.text.insert_str(range.end, mark);
        self.text.insert_str(range.start, mark);
        for span in self.links.iter_mut().rev().take_while(|span| span.range.start >= range.start) {
            span.range = span.range.start + mark.len()..span.range.end + mark.len();
        }
    }

    /// Makes one marked run of two that meet at this byte, unless a link ends or begins there.
    pub fn join_marks(&mut self, at: usize, mark: &str) {
        let seam = at.saturating_sub(mark.len())..at + mark.len();
        let is_seam = self.text.get(seam.clone()).is_some_and(|text| text == mark.repeat(2));
        if is_seam && self.links.last().is_none_or(|span| span.range.end <= seam.start) {
            self.text.replace_range(seam, "");
        }
    }

    pub fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        self.links.truncate(self.links.partition_point(|span| span.range.start < length));
        if let Some(last) = self.links.last_mut() {
            last.range.end = last.range.end.min(length);
        }
    }

    pub fn trimmed(mut self) -> Self {
        let range = self.trimmed_from(0).unwrap_or_default();
        self.truncate(range.end);
        self.text.drain(..range.start);
        for span in &mut self.links {
            span.range = span.range.start.saturating_sub(range.start)..span.range.end.saturating_sub(range.start);
        }
        self
    }

    /// `letter` is ASCII, and `with` is not empty.
    pub(super) fn replacing(mut self, letter: char, with: &str) -> Self {
        let places: Vec<_> = self.text.match_indices(letter).map(|(at, _)| at).collect();
        if places.is_empty() {
            return self;
        }
        let moved = |byte: usize| byte + places.partition_point(|at| *at < byte) * (with.len() - 1);
        for span in &mut self.links {
            span.range = moved(span.range.start)..moved(span.range.end);
        }
        self.text = self.text.replace(letter, with);
        self
    }

    fn trimmed_from(&self, start: usize) -> Option<Range<usize>> {
        let tail = self.text.get(start..)?;
        let range = self.len() - tail.trim_start().len()..start + tail.trim_end().len();
        (range.start < range.end).then_some(range)
    }
}

pub fn is_worth_giving(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https" | "mailto") && url.as_str().len() <= MAX_LINK_BYTES
}

/// Code within a line.
pub fn code_span(code: &str) -> String {
    match longest_backtick_run(code) {
        0 => format!("`{code}`"),
        run => format!("{0} {code} {0}", "`".repeat(run + 1)),
    }
}

pub fn longest_backtick_run(code: &str) -> usize {
    code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0)
}

/// Raised text. Without the mark, 2ⁿ would read as 2n. Ordinals' endings and signs such as † need none.
pub fn superscript(text: &str) -> String {
    let is_ordinal = matches!(text, "st" | "nd" | "rd" | "th" | "er" | "re" | "ère" | "ème" | "º" | "ª");
    let is_reference = text.starts_with('[') && text.ends_with(']');
    let is_sign = !text.contains(|letter: char| letter.is_alphanumeric() || "+-−".contains(letter));
    if is_ordinal || is_reference || is_sign { text.to_owned() } else { format!("^{}", grouped(text)) }
}

/// Lowered text, as in 101₂.
pub fn subscript(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("_{}", grouped(text)) }
}

/// In parentheses, unless it is one number, word or sign, or has them already.
pub fn grouped(text: &str) -> String {
    let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    let is_number = unsigned.chars().all(|letter| letter.is_ascii_digit() || letter == '.');
    let is_word = text.chars().all(char::is_alphabetic);
    let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let is_grouped = inner.is_some_and(|inner| !inner.contains(['(', ')']));
    if is_number || is_word || is_grouped || text.chars().count() == 1 { text.to_owned() } else { format!("({text})") }
}
