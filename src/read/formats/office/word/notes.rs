//! The numbers of footnotes and endnotes, and the comments that wait for their place in the text.

use std::collections::HashMap;

use crate::read::html::roman;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NoteKind {
    Footnote,
    Endnote,
}

#[derive(Default)]
pub struct Notes {
    /// For each kind, the numbers by the notes' ids.
    numbers: HashMap<NoteKind, HashMap<String, u64>>,
    /// By their ids, each with its place in the file.
    comments: HashMap<String, (usize, String)>,
}

impl NoteKind {
    pub fn part(self) -> &'static str {
        match self {
            Self::Footnote => "footnotes",
            Self::Endnote => "endnotes",
        }
    }

    /// As Markdown writes it, with Word's usual numerals.
    pub fn mark(self, number: u64) -> String {
        match (self, roman(number)) {
            (Self::Footnote, _) => format!("[^{number}]"),
            (Self::Endnote, numeral) if numeral.is_empty() => format!("[^e{number}]"),
            (Self::Endnote, numeral) => format!("[^{numeral}]"),
        }
    }
}

impl Notes {
    /// Notes are numbered in the order in which they are first asked for.
    pub fn number(&mut self, kind: NoteKind, id: &str) -> u64 {
        let numbers = self.numbers.entry(kind).or_default();
        let next = numbers.len() as u64 + 1;
        *numbers.entry(id.to_owned()).or_insert(next)
    }

    pub fn add_comment(&mut self, id: &str, text: String) {
        self.comments.insert(id.to_owned(), (self.comments.len(), text));
    }

    pub fn take_comment(&mut self, id: &str) -> Option<String> {
        self.comments.remove(id).map(|(_, text)| text)
    }

    /// Those that the text never referred to.
    pub fn take_comments(&mut self) -> Vec<String> {
        let mut comments: Vec<_> = self.comments.drain().map(|(_, comment)| comment).collect();
        comments.sort();
        comments.into_iter().map(|(_, text)| text).collect()
    }
}
