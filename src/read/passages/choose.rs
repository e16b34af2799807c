//! Spends a budget on ranked pieces, each with as much around it as makes it whole.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::named::Named;
use super::pieces::Pieces;
use super::rank::Candidate;
use super::selection::Selection;
use crate::read::document::Kind;
use crate::read::snapshot::{is_entry, is_table_without_header};
use crate::words::fold;

/// An entry or a table that takes no more of the budget is given whole.
const UNIT_SHARE: f32 = 0.1;
/// A piece that scores less than this share of the best only has some common word of the query.
const MIN_SHARE_OF_BEST: f32 = 0.2;
/// After so many passages that do not fit, what is left of the budget is too little for any.
const MAX_MISFITS: usize = 30;
/// A shorter text, such as "Yes." or "Note", means something else in each place.
const MIN_REPEAT_BYTES: usize = 40;
/// A paragraph this short is a caption for the next, as "Note" and "For example" are.
const MAX_CAPTION_CHARS: usize = 20;
const MAX_ANNOUNCEMENT_CHARS: usize = 100;

pub struct Chooser<'a> {
    /// One for each page.
    pub selections: Vec<Selection<'a>>,
    /// Characters.
    pub left: usize,
    max_unit_chars: usize,
    /// The texts that are given, each with its page.
    given: HashMap<String, usize>,
    /// The pieces that an earlier round gave, each with its page.
    done: HashSet<(usize, usize)>,
}

impl<'a> Chooser<'a> {
    pub fn new(pages: &'a [Pieces], budget: usize) -> Self {
        Self {
            selections: pages.iter().map(Selection::new).collect(),
            left: budget,
            max_unit_chars: (UNIT_SHARE * budget as f32) as usize,
            given: HashMap::new(),
            done: HashSet::new(),
        }
    }

    /// The text of each page so far. What is chosen after this stands apart from it.
    pub fn finish_round(&mut self) -> Vec<String> {
        let finish = |(page, selection): (usize, &mut Selection<'a>)| {
            let finished = std::mem::replace(selection, Selection::new(selection.page));
            self.done.extend((0..finished.page.all.len()).filter(|&at| finished.has(at)).map(|at| (page, at)));
            finished.text()
        };
        self.selections.iter_mut().enumerate().map(finish).collect()
    }

    pub fn is_given(&self, page: usize, piece: usize) -> bool {
        self.selections[page].has(piece) || self.done.contains(&(page, piece))
    }

    /// Takes the named entries whole, within `share` of the budget. Of one that is too long it takes the start and the
    /// best passages, and returns its block.
    pub fn take_named(&mut self, page: usize, named: &Named, ranked: &[Candidate], share: usize) -> Option<usize> {
        let pieces = self.selections[page].page;
        let kept_free = self.left.saturating_sub(share);
        self.left -= kept_free;
        let too_long = named.blocks.iter().copied().find(|&block| !self.take(page, pieces.of_block(block)));
        if let Some(block) = too_long {
            let inside = pieces.of_block(block);
            let after_start = self.left - self.left / 3;
            self.take_in_order(page, inside.clone(), after_start);
            let is_inside = |candidate: &Candidate| candidate.page == page && inside.contains(&candidate.piece);
            self.take_best(&ranked.iter().copied().filter(is_inside).collect::<Vec<_>>());
            self.take_in_order(page, inside, 0);
        }
        self.left += kept_free;
        too_long
    }

    /// Takes pieces from the start on, until one does not fit or only `kept_free` characters are left.
    pub fn take_in_order(&mut self, page: usize, range: Range<usize>, kept_free: usize) {
        let pieces = self.selections[page].page;
        let mut start = range.start;
        for piece in range.filter(|&piece| !pieces.all[piece].is_label) {
            let has_room = self.left > kept_free && (self.is_repeat(page, piece) || self.take(page, start..piece + 1));
            if !has_room {
                break;
            }
            start = piece + 1;
        }
    }

    /// `ranked` has the best first.
    pub fn take_best(&mut self, ranked: &[Candidate]) {
        let least = ranked.first().map_or(0.0, |best| MIN_SHARE_OF_BEST * best.score);
        let mut misfits = 0;
        for candidate in ranked.iter().take_while(|candidate| candidate.score >= least) {
            misfits += usize::from(!self.take_around(candidate));
            if misfits == MAX_MISFITS {
                break;
            }
        }
    }

    /// Says whether the piece is given now.
    pub fn take_around(&mut self, &Candidate { page, piece, .. }: &Candidate) -> bool {
        if self.is_given(page, piece) || self.is_repeat(page, piece) {
            return true;
        }
        let pieces = self.selections[page].page;
        let least = with_captions(pieces, piece, self.max_unit_chars);
        let unit = whole_unit(pieces, piece, self.max_unit_chars).unwrap_or(0..0);
        let widest = if unit.is_empty() { least.clone() } else { unit.start.min(least.start)..unit.end.max(least.end) };
        let alone = (!only_announces(pieces, piece)).then_some(piece..piece + 1);
        if ![widest, least].into_iter().chain(alone).any(|range| self.take(page, range)) {
            return false;
        }
        let is_short = |&lead: &usize| pieces.chars(lead..lead + 1) <= self.max_unit_chars / 2;
        let leads = [lead_of_term(pieces, piece), lead_of_table(pieces, piece)].map(|lead| lead.filter(is_short));
        for lead in leads.into_iter().flatten() {
            self.take(page, lead..lead + 1);
        }
        true
    }

    /// A short gap costs little more than its mark, and two passages become one.
    pub fn close_gaps(&mut self, max_chars: usize) {
        for page in 0..self.selections.len() {
            let pieces = self.selections[page].page;
            for gap in self.selections[page].gaps() {
                let is_new = |piece: usize| !self.is_repeat(page, piece) && !self.is_given(page, piece);
                if pieces.chars(gap.clone()) <= max_chars && gap.clone().all(is_new) {
                    self.take(page, gap);
                }
            }
        }
    }

    fn take(&mut self, page: usize, range: Range<usize>) -> bool {
        let selection = &mut self.selections[page];
        let pieces = selection.page;
        let range = range.start.max(pieces.start)..range.end;
        if !selection.take(range.clone(), &mut self.left) {
            return false;
        }
        for piece in range.filter(|&piece| pieces.text(piece).len() >= MIN_REPEAT_BYTES) {
            self.given.entry(fold(pieces.text(piece))).or_insert(page);
        }
        true
    }

    /// Whether another page has given the same words. A text that differs in one number is another fact.
    fn is_repeat(&self, page: usize, piece: usize) -> bool {
        let text = self.selections[page].page.text(piece);
        self.selections.len() > 1 && self.given.get(&fold(text)).is_some_and(|other| *other != page)
    }
}

/// The largest list item, table, note or entry around the piece that is small enough.
fn whole_unit(pieces: &Pieces, piece: usize, max_chars: usize) -> Option<Range<usize>> {
    let block = pieces.all[piece].part.block;
    let entry = if is_entry(pieces.block(piece)) { Some(block) } else { pieces.all[piece].entry };
    let around = std::iter::once(block).chain(pieces.snapshot.document.ancestors(block));
    let within_entry = around.take_while(|&above| Some(above) >= entry).map(|above| pieces.of_block(above));
    within_entry.take_while(|unit| pieces.chars(unit.clone()) <= max_chars).last()
}

/// Code with the sentence that leads to it, and a caption with what it announces.
fn with_captions(pieces: &Pieces, piece: usize, max_chars: usize) -> Range<usize> {
    let leads_to_next = |at: usize| {
        let text = pieces.text(at).trim_end_matches('*');
        let is_short = pieces.block(at).kind == Kind::Paragraph && pieces.chars(at..at + 1) <= MAX_CAPTION_CHARS;
        let is_code = |at: usize| matches!(pieces.block(at).kind, Kind::Code { .. });
        pieces.are_siblings(at, at + 1) && !is_code(at) && (is_short || text.ends_with([':', '：']) || is_code(at + 1))
    };
    let is_small = |at: usize| pieces.chars(at..at + 1) <= max_chars;
    let before = piece.checked_sub(1).filter(|&before| leads_to_next(before) && is_small(before));
    let is_next_wanted = || is_small(piece + 1) || only_announces(pieces, piece);
    let has_next = leads_to_next(piece) && !pieces.all[piece + 1].is_label && is_next_wanted();
    before.unwrap_or(piece)..piece + 1 + usize::from(has_next)
}

/// Such as "To brew a pot, run:", which says nothing without what follows.
fn only_announces(pieces: &Pieces, piece: usize) -> bool {
    pieces.text(piece).ends_with([':', '：']) && pieces.chars(piece..piece + 1) <= MAX_ANNOUNCEMENT_CHARS
}

/// A term's first paragraph says what it is, and the later ones build on that.
fn lead_of_term(pieces: &Pieces, piece: usize) -> Option<usize> {
    let entry = pieces.all[piece].entry?;
    let lead = pieces.of_block(entry).start + 1;
    (pieces.snapshot.blocks()[entry].kind == Kind::Term && !pieces.all[lead].is_label).then_some(lead)
}

/// Of names with their values, the first says what the others are about.
fn lead_of_table(pieces: &Pieces, piece: usize) -> Option<usize> {
    let table = pieces.block(piece).parent?;
    is_table_without_header(&pieces.snapshot.blocks()[table]).then(|| pieces.of_block(table + 1).start)
}
