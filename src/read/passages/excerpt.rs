//! The pieces that are chosen of one page, and their text.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::pieces::Pieces;
use crate::read::document::{Block, Kind, Part};
use crate::read::fragment::slug;
use crate::read::snapshot::is_entry;

pub const MARK_START: &str = "[… offset=";
const GAP: &str = "…";
const BLANK_LINE: &str = "\n\n";
const MAX_ANCHOR_CHARS: usize = 60;

pub struct Excerpt<'a> {
    pub page: &'a Pieces<'a>,
    chosen: BTreeSet<usize>,
    /// The pieces that start a run, each with what its mark costs.
    marks: HashMap<usize, usize>,
}

impl<'a> Excerpt<'a> {
    pub fn new(page: &'a Pieces) -> Self {
        Self { page, chosen: BTreeSet::new(), marks: HashMap::new() }
    }

    pub fn has(&self, piece: usize) -> bool {
        self.chosen.contains(&piece)
    }

    /// The stretches between the chosen pieces.
    pub fn gaps(&self) -> Vec<Range<usize>> {
        let pairs = self.chosen.iter().zip(self.chosen.iter().skip(1));
        pairs.map(|(before, after)| before + 1..*after).filter(|gap| !gap.is_empty()).collect()
    }

    /// Takes the pieces with all that they stand under, if that costs no more characters than are `left`.
    pub fn take(&mut self, pieces: Range<usize>, left: &mut usize) -> bool {
        let page = self.page;
        let mut new: BTreeSet<_> = pieces.clone().filter(|piece| !self.has(*piece)).collect();
        if new.is_empty() {
            return true;
        }
        if new.iter().map(|&piece| page.chars(piece..piece + 1)).sum::<usize>() > *left {
            return false;
        }
        new.extend(page.context(pieces.start).filter(|piece| !self.has(*piece)));
        let mut first = pieces.start;
        while first > 0 && new.contains(&(first - 1)) {
            first -= 1;
        }
        let goes_on = first == 0 || self.has(first) || (self.has(first - 1) && !page.all[first - 1].is_label);
        let mark = if goes_on { 0 } else { self.mark(first).chars().count() + GAP.len() + 2 * BLANK_LINE.len() };
        let closed: Vec<_> = (first + 1..=pieces.end).filter(|piece| self.marks.contains_key(piece)).collect();
        let saved: usize = closed.iter().map(|piece| self.marks[piece]).sum();
        let written = page.snapshot.document.render_parts(self.parts(&new), page.links).markdown;
        let Some(rest) = (*left + saved).checked_sub(written.chars().count() + BLANK_LINE.len() + mark) else {
            return false;
        };
        *left = rest;
        closed.iter().for_each(|piece| _ = self.marks.remove(piece));
        self.marks.entry(first).or_insert(mark);
        self.chosen.extend(new);
        true
    }

    /// In page order. Each run of passages follows a mark with its offset and anchor.
    pub fn text(&self) -> String {
        let chosen: Vec<_> = self.chosen.iter().copied().collect();
        let mut text = String::new();
        let mut last_written: Option<usize> = None;
        for run in chosen.chunk_by(|before, after| before + 1 == *after) {
            let is_only_context = run.iter().all(|&piece| self.page.all[piece].is_label);
            let goes_on_with_table = last_written.is_some_and(|last| self.is_in_table_of(run[0], last));
            let separator = if goes_on_with_table { "\n" } else { BLANK_LINE };
            let before = match is_only_context {
                true => last_written.filter(|last| !self.page.all[*last].is_label).map(|_| GAP.to_owned()),
                false => (run[0] > 0).then(|| self.mark(run[0])),
            };
            let written = self.page.snapshot.document.render_parts(self.parts(run), self.page.links).markdown;
            for paragraph in before.into_iter().chain([written]) {
                text.push_str(if text.is_empty() { "" } else { separator });
                text.push_str(&paragraph);
            }
            last_written = run.last().copied();
        }
        if last_written.is_some_and(|last| self.page.are_siblings(last, last + 1)) {
            text.extend([BLANK_LINE, GAP]);
        }
        text
    }

    /// Pieces that follow each other in one block become one part.
    fn parts<'p>(&self, pieces: impl IntoIterator<Item = &'p usize>) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        for part in pieces.into_iter().map(|&piece| &self.page.all[piece].part) {
            match parts.last_mut() {
                Some(last) if last.block == part.block && last.range.end == part.range.start => {
                    last.range.end = part.range.end;
                }
                _ => parts.push(part.clone()),
            }
        }
        parts
    }

    fn is_in_table_of(&self, piece: usize, other: usize) -> bool {
        let row = self.page.block(piece);
        row.kind == Kind::Row && row.parent.is_some_and(|table| self.page.of_block(table).contains(&other))
    }

    /// Between rows it is a row, so that the table stays one.
    fn mark(&self, piece: usize) -> String {
        let anchor = self.anchor(piece).filter(|anchor| anchor.chars().count() <= MAX_ANCHOR_CHARS);
        let anchor = anchor.map(|anchor| format!(" #{anchor}")).unwrap_or_default();
        let mark = format!("{MARK_START}{}{anchor}]", self.page.offset(piece));
        if self.page.block(piece).kind == Kind::Row { format!("| {mark} |") } else { mark }
    }

    /// The fragment that leads to the piece, or to the nearest entry around it that has one.
    fn anchor(&self, piece: usize) -> Option<String> {
        let page = self.page;
        if let Some(number) = page.pdf_page(piece) {
            return Some(format!("page={number}"));
        }
        let block = page.block(piece);
        if block.kind == Kind::Lines {
            let before = &block.text.as_str()[..page.all[piece].part.range.start];
            return Some(format!("L{}", block.line? + before.matches('\n').count()));
        }
        let mut entries = std::iter::once(piece).chain(page.context(piece)).filter(|&at| is_entry(page.block(at)));
        entries.find_map(|at| self.anchor_of_entry(at))
    }

    fn anchor_of_entry(&self, piece: usize) -> Option<String> {
        let entry = self.page.block(piece);
        let title = slug(entry.text.as_str());
        let is_in_markdown_file = entry.line.is_some() && matches!(entry.kind, Kind::Section { .. });
        if is_in_markdown_file {
            let before = &self.page.snapshot.blocks()[..self.page.all[piece].part.block];
            let is_section = |block: &&Block| matches!(block.kind, Kind::Section { .. });
            let namesakes = before.iter().filter(is_section).filter(|block| slug(block.text.as_str()) == title);
            return match namesakes.count() {
                _ if title.is_empty() => None,
                0 => Some(title),
                count => Some(format!("{title}-{count}")),
            };
        }
        // An anchor made from the title outlives one that is only a number.
        let is_from_title = |anchor: &&String| {
            let mut words = anchor.split(|letter: char| !letter.is_alphabetic()).filter(|word| word.len() > 2);
            words.any(|word| title.contains(&word.to_lowercase()))
        };
        let usable = || entry.anchors.iter().filter(|anchor| anchor.chars().all(is_plain_in_address));
        usable().find(is_from_title).or(usable().next()).cloned()
    }
}

/// An id is the page's own text, and must not end the mark or hide anything in it.
fn is_plain_in_address(letter: char) -> bool {
    letter.is_alphanumeric() || "-_.:/~%=+,@$!*'()".contains(letter)
}
