//! A page as a row of pieces: each block's own text, or some of a long one. They are ranked and chosen one by one.

use std::ops::Range;

use crate::read::document::{Block, Kind, Links, Part};
use crate::read::snapshot::{Snapshot, is_entry, start_of};
use crate::words::{Quotation, Spelling};

/// Nearly every paragraph is shorter, and so stays whole.
const MAX_PROSE_CHARS: usize = 1500;
const MAX_CODE_CHARS: usize = 900;
const MAX_HIT_CHARS: usize = 400;
/// A tiny budget must not make a piece of every word.
const MIN_CUT_CHARS: usize = 40;
/// A page with more of its text in links is an index, which is of no use without their targets.
const MIN_INDEX_LINK_SHARE: f32 = 0.5;

/// A page to look in.
#[derive(Clone, Copy)]
pub struct Haystack<'a> {
    pub snapshot: &'a Snapshot,
    /// Text before this is left out.
    pub offset: usize,
    /// The block that the address points to.
    pub target: Option<usize>,
}

pub struct Pieces<'a> {
    pub snapshot: &'a Snapshot,
    pub all: Vec<Piece>,
    /// The first piece that may be chosen.
    pub start: usize,
    pub target: Option<usize>,
    pub links: Links,
    /// For each block, its first piece or the next one; then their number.
    firsts: Vec<usize>,
    /// For each piece, the characters before it; then all of them.
    chars_before: Vec<usize>,
    /// In a PDF, the block that starts each page, with its number.
    pdf_pages: Vec<(usize, usize)>,
}

pub struct Piece {
    pub part: Part,
    /// The block of the nearest section, post or term around it.
    pub entry: Option<usize>,
    /// It only says what the next pieces are, and is never a passage itself.
    pub is_label: bool,
}

/// How finely a page is cut.
#[derive(Clone, Copy)]
pub struct PieceSize {
    max_chars: usize,
    /// Each line of a text file is a piece of its own.
    is_by_line: bool,
}

impl PieceSize {
    /// No piece may take so much of a small budget that its headings do not fit.
    pub fn for_passages(budget: usize) -> Self {
        Self { max_chars: budget / 2, is_by_line: false }
    }

    pub fn for_hits(budget: usize) -> Self {
        Self { max_chars: MAX_HIT_CHARS.min(budget / 2), is_by_line: true }
    }
}

impl<'a> Pieces<'a> {
    pub fn new(haystack: Haystack<'a>, size: PieceSize) -> Self {
        let snapshot = haystack.snapshot;
        let mut pieces = Self {
            snapshot,
            all: Vec::new(),
            start: 0,
            target: haystack.target,
            links: if is_index(snapshot.blocks()) { Links::Targets } else { Links::Labels },
            firsts: Vec::new(),
            chars_before: vec![0],
            pdf_pages: Vec::new(),
        };
        (0..snapshot.blocks().len()).for_each(|block| pieces.add(block, size));
        pieces.firsts.push(pieces.all.len());
        let offset_of = |piece: &Piece| snapshot.offset(piece.part.block, piece.part.range.start);
        pieces.start = pieces.all.partition_point(|piece| offset_of(piece) <= haystack.offset).saturating_sub(1);
        pieces
    }

    fn add(&mut self, at: usize, size: PieceSize) {
        let block = &self.snapshot.blocks()[at];
        let is_label = self.snapshot.introduces(at);
        let entry = self.snapshot.document.ancestors(at).find(|&above| is_entry(&self.snapshot.blocks()[above]));
        let usual = if matches!(block.kind, Kind::Code { .. }) { MAX_CODE_CHARS } else { MAX_PROSE_CHARS };
        let max_chars = if is_label { usual } else { usual.min(size.max_chars).max(MIN_CUT_CHARS) };
        if let Kind::Page { number } = block.kind {
            self.pdf_pages.push((at, number));
        }
        self.firsts.push(self.all.len());
        let mut start = 0;
        while start < block.text.len() {
            let mut text = next_piece(&block.text.as_str()[start..], max_chars);
            if size.is_by_line && block.kind == Kind::Lines {
                text = text.split_inclusive('\n').next().unwrap_or(text);
            }
            self.chars_before.push(self.chars_before[self.all.len()] + text.chars().count());
            let part = Part { block: at, range: start..start + text.len() };
            self.all.push(Piece { part, entry, is_label: is_label && start == 0 });
            start += text.len();
        }
    }

    pub fn block(&self, piece: usize) -> &'a Block {
        &self.snapshot.blocks()[self.all[piece].part.block]
    }

    pub fn text(&self, piece: usize) -> &'a str {
        &self.block(piece).text.as_str()[self.all[piece].part.range.clone()]
    }

    pub fn offset(&self, piece: usize) -> usize {
        let part = &self.all[piece].part;
        self.snapshot.offset(part.block, part.range.start)
    }

    pub fn chars(&self, pieces: Range<usize>) -> usize {
        self.chars_before[pieces.end] - self.chars_before[pieces.start]
    }

    /// With its descendants.
    pub fn of_block(&self, block: usize) -> Range<usize> {
        self.firsts[block]..self.firsts[self.snapshot.blocks()[block].end]
    }

    /// The headings, term, speaker, list item and table header that a piece stands under, the nearest first.
    pub fn context(&self, piece: usize) -> impl Iterator<Item = usize> {
        let above = self.snapshot.document.ancestors(self.all[piece].part.block);
        above.filter(|&block| !self.snapshot.blocks()[block].text.is_empty()).map(|block| self.firsts[block])
    }

    /// Whether both are text of one entry.
    pub fn are_siblings(&self, piece: usize, other: usize) -> bool {
        let is_text = |at: usize| self.all.get(at).is_some_and(|_| !is_entry(self.block(at)));
        is_text(piece) && is_text(other) && self.all[piece].entry == self.all[other].entry
    }

    /// Whether it is the first text of an entry, or of a page with no title.
    pub fn is_lead(&self, piece: usize) -> bool {
        let title = self.all[piece].entry.map(|entry| self.firsts[entry]);
        let mut before = (title.map_or(0, |title| title + 1)..piece).rev();
        before.all(|other| self.all[other].is_label && !is_entry(self.block(other)))
    }

    /// Each exact hit, as the pieces that it runs through. A quotation may cross paragraphs and a PDF's pages.
    pub fn hits(&self, quotation: &Quotation) -> Vec<Range<usize>> {
        let mut spelling = Spelling::default();
        let mut ends = Vec::with_capacity(self.all.len());
        for (at, piece) in self.all.iter().enumerate() {
            spelling.push(if piece.part.range.start == 0 { " " } else { "" });
            match self.block(at).kind {
                Kind::Page { .. } => {}
                Kind::Code { .. } | Kind::Lines => spelling.push(self.text(at)),
                _ => quotation.spell(self.text(at), &mut spelling),
            }
            ends.push(spelling.text.len());
        }
        let piece_at = |byte: usize| ends.partition_point(|end| *end <= byte);
        let hits = spelling.text.match_indices(&quotation.spelling).filter(|(_, hit)| !hit.is_empty());
        hits.map(|(start, hit)| piece_at(start)..piece_at(start + hit.len() - 1) + 1).collect()
    }

    pub fn pdf_page(&self, piece: usize) -> Option<usize> {
        let started = self.pdf_pages.partition_point(|(block, _)| *block <= self.all[piece].part.block);
        Some(self.pdf_pages[started.checked_sub(1)?].1)
    }
}

/// A short tail stays with it, since alone that would be a scrap such as "the index build."
fn next_piece(rest: &str, max_chars: usize) -> &str {
    let piece = start_of(rest, max_chars);
    if rest[piece.len()..].chars().nth(max_chars / 4).is_some() { piece } else { rest }
}

/// The share of a block's text that is in links.
pub fn link_share(block: &Block) -> f32 {
    link_bytes(block) as f32 / block.text.len().max(1) as f32
}

fn link_bytes(block: &Block) -> usize {
    block.text.links().map(|link| link.text.len()).sum()
}

fn is_index(blocks: &[Block]) -> bool {
    let in_links: usize = blocks.iter().map(link_bytes).sum();
    let all: usize = blocks.iter().map(|block| block.text.len()).sum();
    in_links as f32 > MIN_INDEX_LINK_SHARE * all as f32
}
