//! Spends a budget on ranked pieces, each with as much around it as makes it whole.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::excerpt::Excerpt;
use super::named::Named;
use super::pieces::Pieces;
use super::rank::RankedPiece;
use crate::read::budget::DEFAULT_CHARS;
use crate::read::document::Kind;
use crate::read::snapshot::{is_entry, is_table_without_header};
use crate::words::fold;

/// An entry or a table that takes no more of the budget is given whole.
const UNIT_SHARE: f32 = 0.1;
/// The same for the best passage, whose section often holds the rest of the answer.
const BEST_UNIT_SHARE: f32 = 0.25;
/// A passage must score this share of the best one, and more by `BAR_RISE` for each usual budget that is spent.
const BAR: f32 = 0.35;
const BAR_RISE: f32 = 0.62;
/// The bar is this much lower among articles with no section on the query: each tells the story in other words.
const ARTICLES_BAR: f32 = 0.5;
/// A gap this short costs little more than its mark.
const SHORT_GAP_CHARS: usize = 100;
const LEAD_CHARS: usize = 300;
/// After so many passages that do not fit, what is left of the budget is too little for any.
const MAX_MISFITS: usize = 30;
/// A shorter text, such as "Yes." or "Note", means something else in each place.
const MIN_REPEAT_BYTES: usize = 40;
/// A paragraph this short is a caption for the next, as "Note" and "For example" are.
const MAX_CAPTION_CHARS: usize = 20;
const MAX_ANNOUNCEMENT_CHARS: usize = 100;

pub struct Chooser<'a> {
    /// One for each page.
    excerpts: Vec<Excerpt<'a>>,
    /// Characters.
    pub left: usize,
    /// For one query.
    budget: usize,
    /// The texts that are given, each with its page.
    given: HashMap<String, usize>,
    /// The pieces that an earlier round gave, each with its page.
    done: HashSet<(usize, usize)>,
}

impl<'a> Chooser<'a> {
    pub fn new(pages: &'a [Pieces], budget: usize, queries: usize) -> Self {
        Self {
            excerpts: pages.iter().map(Excerpt::new).collect(),
            left: budget,
            budget: budget / queries,
            given: HashMap::new(),
            done: HashSet::new(),
        }
    }

    /// The text of each page so far. What is chosen after this stands apart from it.
    pub fn finish_round(&mut self) -> Vec<String> {
        let finish = |(page, excerpt): (usize, &mut Excerpt<'a>)| {
            let finished = std::mem::replace(excerpt, Excerpt::new(excerpt.page));
            self.done.extend((0..finished.page.all.len()).filter(|&at| finished.has(at)).map(|at| (page, at)));
            finished.text()
        };
        self.excerpts.iter_mut().enumerate().map(finish).collect()
    }

    pub fn is_given(&self, page: usize, piece: usize) -> bool {
        self.excerpts[page].has(piece) || self.done.contains(&(page, piece))
    }

    /// Lets `take` spend at most `share` of what is left, and returns what it spent.
    pub fn within(&mut self, share: usize, take: impl FnOnce(&mut Self)) -> usize {
        let before = self.left;
        let kept_free = before.saturating_sub(share);
        self.left -= kept_free;
        take(self);
        self.left += kept_free;
        before.saturating_sub(self.left)
    }

    /// Takes the named entries, each with a fair share. Returns the blocks of those that did not fit whole.
    pub fn take_named(&mut self, page: usize, named: &Named, ranked: &[RankedPiece]) -> Vec<usize> {
        let pieces = self.excerpts[page].page;
        let mut blocks = named.blocks.clone();
        // The shortest first, so that the others get what it leaves.
        blocks.sort_by_key(|&block| pieces.chars(pieces.of_block(block)));
        let mut too_long = Vec::new();
        for (at, &block) in blocks.iter().enumerate() {
            self.within(self.left / (blocks.len() - at), |chooser| {
                if !chooser.take(page, pieces.of_block(block)) {
                    chooser.take_some_of(page, pieces.of_block(block), ranked);
                    too_long.push(block);
                }
            });
        }
        too_long.sort_unstable();
        too_long
    }

    /// Its title and start, its best passages, and more of its start.
    fn take_some_of(&mut self, page: usize, entry: Range<usize>, ranked: &[RankedPiece]) {
        self.within(self.left / 3, |chooser| chooser.take_in_order(page, entry.clone()));
        self.take(page, entry.start..entry.start + 1);
        let is_inside = |ranked: &RankedPiece| ranked.page == page && entry.contains(&ranked.piece);
        self.take_best(&ranked.iter().copied().filter(is_inside).collect::<Vec<_>>(), 0, self.budget);
        self.take_in_order(page, entry);
    }

    /// The first paragraphs, which say what the page is.
    pub fn take_lead(&mut self, page: usize) {
        let pieces = self.excerpts[page].page;
        let end =
            (0..pieces.all.len()).find(|&end| pieces.chars(0..end) >= LEAD_CHARS && !pieces.all[end - 1].is_label);
        self.take_in_order(page, 0..end.unwrap_or(pieces.all.len()));
    }

    /// Takes pieces from the start on, until one does not fit.
    pub fn take_in_order(&mut self, page: usize, range: Range<usize>) {
        let pieces = self.excerpts[page].page;
        let mut start = range.start;
        for piece in range.filter(|&piece| !pieces.all[piece].is_label) {
            if !self.is_repeat(page, piece) && !self.take(page, start..piece + 1) {
                break;
            }
            start = piece + 1;
        }
    }

    /// Takes passages, the best first, until the rest are weak. The more is `spent` on the query already, the stronger
    /// the next must be. A `ceiling` above the usual budget lowers the bar.
    pub fn take_best(&mut self, ranked: &[RankedPiece], spent: usize, ceiling: usize) {
        let Some(best) = ranked.first() else { return };
        let left_before = self.left;
        let are_articles =
            ranked.iter().any(|other| other.page != best.page) && ranked.iter().all(|other| !other.is_wanted);
        let scale =
            DEFAULT_CHARS as f32 / ceiling.max(DEFAULT_CHARS) as f32 * if are_articles { ARTICLES_BAR } else { 1.0 };
        let mut misfits = 0;
        for (at, next) in ranked.iter().enumerate() {
            let spent = (spent + left_before).saturating_sub(self.left) as f32 / DEFAULT_CHARS as f32;
            let is_strong = at == 0 || next.is_wanted || next.score >= best.score * scale * (BAR + BAR_RISE * spent);
            if is_strong && misfits < MAX_MISFITS {
                misfits += usize::from(!self.take_around(next, if at == 0 { BEST_UNIT_SHARE } else { UNIT_SHARE }));
            }
        }
    }

    /// Takes each piece alone, for as long as they fit.
    pub fn take_hits(&mut self, ranked: &[RankedPiece]) {
        let is_misfit = |hit: &&RankedPiece| {
            !self.is_given(hit.page, hit.piece)
                && !self.is_repeat(hit.page, hit.piece)
                && !self.take(hit.page, hit.piece..hit.piece + 1)
        };
        ranked.iter().filter(is_misfit).take(MAX_MISFITS).for_each(drop);
    }

    /// Says whether the piece is given now.
    fn take_around(&mut self, &RankedPiece { page, piece, .. }: &RankedPiece, unit_share: f32) -> bool {
        if self.is_given(page, piece) || self.is_repeat(page, piece) {
            return true;
        }
        let pieces = self.excerpts[page].page;
        let max_unit_chars = (unit_share * self.budget as f32) as usize;
        let least = with_captions(pieces, piece, max_unit_chars);
        let unit = whole_unit(pieces, piece, max_unit_chars).unwrap_or(0..0);
        let widest = if unit.is_empty() { least.clone() } else { unit.start.min(least.start)..unit.end.max(least.end) };
        let alone = (!only_announces(pieces, piece)).then_some(piece..piece + 1);
        if ![widest, least].into_iter().chain(alone).any(|range| self.take(page, range)) {
            return false;
        }
        let is_short = |&lead: &usize| pieces.chars(lead..lead + 1) <= max_unit_chars / 2;
        let leads = [lead_of_term(pieces, piece), lead_of_table(pieces, piece)].map(|lead| lead.filter(is_short));
        for lead in leads.into_iter().flatten() {
            self.take(page, lead..lead + 1);
        }
        true
    }

    pub fn close_short_gaps(&mut self) {
        for page in 0..self.excerpts.len() {
            let pieces = self.excerpts[page].page;
            for gap in self.excerpts[page].gaps() {
                let is_new = |piece: usize| !self.is_repeat(page, piece) && !self.is_given(page, piece);
                if pieces.chars(gap.clone()) <= SHORT_GAP_CHARS && gap.clone().all(is_new) {
                    self.take(page, gap);
                }
            }
        }
    }

    fn take(&mut self, page: usize, range: Range<usize>) -> bool {
        let excerpt = &mut self.excerpts[page];
        let pieces = excerpt.page;
        let range = range.start.max(pieces.start)..range.end;
        if !excerpt.take(range.clone(), &mut self.left) {
            return false;
        }
        for piece in range.filter(|&piece| pieces.text(piece).len() >= MIN_REPEAT_BYTES) {
            self.given.entry(fold(pieces.text(piece))).or_insert(page);
        }
        true
    }

    /// Whether another page has given the same words. A text that differs in one number is another fact.
    fn is_repeat(&self, page: usize, piece: usize) -> bool {
        let text = self.excerpts[page].page.text(piece);
        self.excerpts.len() > 1 && self.given.get(&fold(text)).is_some_and(|other| *other != page)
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
