//! Puts a document together in reading order. Blocks with nothing in them are left out.

use super::{Block, Document, Kind, Text};

const MAX_LEVEL: usize = 6;

#[derive(Default)]
pub struct Builder {
    blocks: Vec<Block>,
    /// The blocks that new ones go into, the innermost last.
    open: Vec<usize>,
    /// These wait for the next block.
    anchors: Vec<String>,
    left_out: Vec<(String, usize)>,
    line: Option<usize>,
    is_demoting: bool,
}

/// A block that takes children until it is given to `close`.
#[must_use]
pub struct Open {
    depth: usize,
}

impl Builder {
    /// Gives the next block an id or a name.
    pub fn anchor(&mut self, name: &str) {
        if !name.is_empty() && self.anchors.last().is_none_or(|last| last != name) {
            self.anchors.push(name.to_owned());
        }
    }

    /// An id or a name in a part of the page that is not written.
    pub fn left_out_anchor(&mut self, name: &str) {
        self.left_out.push((name.to_owned(), self.blocks.len()));
    }

    /// Tells the line of the source file on which the next blocks start.
    pub fn at_line(&mut self, line: usize) {
        self.line = Some(line);
    }

    /// Tells whether the next blocks are demoted.
    pub fn demote(&mut self, is_demoted: bool) {
        self.is_demoting = is_demoted;
    }

    /// Starts a section. It runs to the next heading of its level or a higher one, or to the end of the open block.
    pub fn heading(&mut self, level: usize, text: impl Into<Text>) {
        let text = text.into().trimmed().replacing('\n', " ");
        if text.is_empty() {
            return;
        }
        // A heading that someone wrote in a post must not pass for the next post's.
        let post_level = self.open_kinds().find_map(|kind| match kind {
            Kind::Post { level } => Some(*level),
            _ => None,
        });
        let level = (level.max(1) + post_level.unwrap_or(0)).min(MAX_LEVEL);
        while matches!(self.open_kinds().next(), Some(Kind::Section { level: open }) if *open >= level) {
            self.close_innermost();
        }
        self.push(Kind::Section { level }, text);
    }

    pub fn paragraph(&mut self, text: impl Into<Text>) {
        let text = text.into().trimmed();
        if text.is_empty() {
            return;
        }
        match self.blocks.len().checked_sub(1).filter(|last| self.open.last() == Some(last)) {
            Some(last) if matches!(self.blocks[last].kind, Kind::Item { .. }) && self.blocks[last].text.is_empty() => {
                self.blocks[last].text = text;
                self.blocks[last].anchors.append(&mut self.anchors);
            }
            _ => self.add(Kind::Paragraph, text),
        }
    }

    /// `language` may be empty.
    pub fn code(&mut self, language: &str, code: &str) {
        let blank_start = &code[..code.len() - code.trim_start().len()];
        let first_line = blank_start.rfind('\n').map_or(0, |newline| newline + 1);
        let is_name = language.chars().all(|letter| letter.is_ascii_alphanumeric() || "+#-_.".contains(letter));
        let language = if is_name { language } else { "" };
        self.add(Kind::Code { language: language.to_owned() }, code[first_line..].trim_end().into());
    }

    /// The first row is the header. Short rows are filled with empty cells.
    pub fn table(&mut self, rows: Vec<Vec<Text>>) {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut rows = rows.into_iter().map(|mut cells| {
            cells.resize(columns, Text::default());
            Text::row(cells)
        });
        let Some(header) = rows.next().filter(|_| columns > 0) else { return };
        let table = self.open(Kind::Table { columns }, header);
        rows.for_each(|row| self.add(Kind::Row, row));
        self.close(table);
    }

    pub fn page(&mut self, number: usize) {
        self.add(Kind::Page { number }, format!("[page {number}]").as_str().into());
    }

    /// Opens a post, one level below the section or post that it is in.
    pub fn post(&mut self, byline: impl Into<Text>) -> Open {
        let above = self.open_kinds().find_map(|kind| match kind {
            Kind::Section { level } | Kind::Post { level } => Some(*level),
            _ => None,
        });
        let level = (above.unwrap_or(1) + 1).min(MAX_LEVEL);
        self.open(Kind::Post { level }, byline.into().trimmed().replacing('\n', " "))
    }

    /// Adds a block that has no children.
    pub fn add(&mut self, kind: Kind, text: Text) {
        self.push(kind, text);
        self.close_innermost();
    }

    pub fn open(&mut self, kind: Kind, text: impl Into<Text>) -> Open {
        let depth = self.open.len();
        self.push(kind, text.into());
        Open { depth }
    }

    /// Also closes what is still open inside it.
    pub fn close(&mut self, block: Open) {
        while self.open.len() > block.depth {
            self.close_innermost();
        }
    }

    /// Only `blocks` and `left_out` are filled.
    pub fn finish(mut self) -> Document {
        self.close(Open { depth: 0 });
        let Some(last) = self.blocks.len().checked_sub(1) else { return Document::default() };
        self.blocks[last].anchors.append(&mut self.anchors);
        // Of two alike, the first counts.
        let left_out = self.left_out.into_iter().rev().map(|(name, next)| (name, next.min(last))).collect();
        Document { blocks: self.blocks, left_out, ..Document::default() }
    }

    /// The innermost first.
    fn open_kinds(&self) -> impl Iterator<Item = &Kind> {
        self.open.iter().rev().map(|&at| &self.blocks[at].kind)
    }

    fn push(&mut self, kind: Kind, text: Text) {
        let at = self.blocks.len();
        let anchors = std::mem::take(&mut self.anchors);
        self.blocks.push(Block {
            kind,
            text,
            parent: self.open.last().copied(),
            end: at + 1,
            anchors,
            line: self.line,
            is_demoted: self.is_demoting,
        });
        self.open.push(at);
    }

    fn close_innermost(&mut self) {
        let Some(at) = self.open.pop() else { return };
        self.blocks[at].end = self.blocks.len();
        let has_children = at + 1 < self.blocks.len();
        if let Some(mut empty) = self.blocks.pop_if(|block| !has_children && block.text.is_empty()) {
            empty.anchors.append(&mut self.anchors);
            self.anchors = empty.anchors;
        }
    }
}
