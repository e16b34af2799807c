//! Ranks the pieces of one page or several by BM25F: the words of a piece's headings and neighbours count as its own,
//! for less.

use std::ops::Range;

use super::pieces::{Pieces, link_share};
use crate::read::document::{Kind, Links};
use crate::read::snapshot::{is_entry, is_table_without_header};
use crate::words::{Counts, TermKind, Terms};

/// BM25's k1.
const SATURATION: f32 = 1.2;
/// BM25's b.
const LENGTH_PENALTY: f32 = 0.6;

// What a match counts for, beside a word of the query in the piece itself.
const RELATED_WORD: f32 = 0.3;
const SYNONYM: f32 = 0.5;
const LONE_CHARACTER: f32 = 0.3;
const PAIR: f32 = 0.25;
const IN_NEIGHBOUR: f32 = 0.25;
const IN_ENTRY: f32 = 0.5;
const IN_TITLE: f32 = 1.0;
/// A table's header, or a list item above the piece.
const IN_OTHER_LABEL: f32 = 0.5;
/// For each level further up.
const TITLE_DECAY: f32 = 0.4;

// Factors on a piece's score.
const LEAD: f32 = 1.15;
const CODE: f32 = 0.7;
const ONLY_LINKS: f32 = 0.5;
/// An article says the most in its first paragraphs. Half of the bonus is left after `START_CHARS`.
const START_BONUS: f32 = 0.5;
const START_CHARS: f32 = 1000.0;
/// For each place further down a search's results.
const RANK_PENALTY: f32 = 0.05;

#[derive(Clone, Copy)]
pub struct Candidate {
    pub page: usize,
    pub piece: usize,
    pub score: f32,
}

/// The best first. `pages` are in the order of a search's results.
pub fn rank(pages: &[Pieces], terms: &Terms) -> Vec<Candidate> {
    let count =
        |page: &Pieces| (0..page.all.len()).map(|piece| Found::new(&terms.count_in(page.text(piece)))).collect();
    let found: Vec<Vec<Found>> = pages.iter().map(count).collect();
    let statistics = Statistics::new(&found, terms);
    let mut candidates = Vec::new();
    for (at, (page, found)) in pages.iter().zip(&found).enumerate() {
        let scorer = Scorer { page, found, statistics: &statistics };
        for (piece, score) in scorer.scores() {
            let place = if pages.len() > 1 { place_factor(at, page.chars(0..piece)) } else { 1.0 };
            candidates.push(Candidate { page: at, piece, score: score * place });
        }
    }
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    candidates
}

fn place_factor(rank: usize, chars_before: usize) -> f32 {
    let start = 1.0 + START_BONUS / (1.0 + chars_before as f32 / START_CHARS);
    start / (1.0 + RANK_PENALTY * rank as f32)
}

/// What a piece has of the query. A feature is a term, or two terms that stand together.
struct Found {
    words: f32,
    features: Vec<(usize, f32)>,
}

impl Found {
    fn new(counts: &Counts) -> Self {
        let terms = (0..counts.of_term.len()).map(|at| {
            let alike = RELATED_WORD * counts.of_related[at] as f32 + SYNONYM * counts.of_synonym[at] as f32;
            counts.of_term[at] as f32 + alike
        });
        let all = terms.chain(counts.of_pair.iter().map(|count| *count as f32));
        Self { words: counts.words as f32, features: all.enumerate().filter(|(_, count)| *count > 0.0).collect() }
    }

    fn add_to(&self, counts: &mut [f32], weight: f32) {
        self.features.iter().for_each(|(feature, count)| counts[*feature] += weight * count);
    }
}

/// Of all the pages together.
struct Statistics {
    /// Of each feature.
    weights: Vec<f32>,
    mean_words: f32,
}

impl Statistics {
    fn new(found: &[Vec<Found>], terms: &Terms) -> Self {
        let terms = terms.all();
        let pieces = found.iter().map(Vec::len).sum::<usize>() as f32;
        let mut pieces_with = vec![0.0; 2 * terms.len()];
        let mut words = 0.0;
        for piece in found.iter().flatten() {
            words += piece.words;
            piece.features.iter().for_each(|(feature, count)| pieces_with[*feature] += count.min(1.0));
        }
        let weight = |(feature, with): (usize, &f32)| {
            let rarity = (1.0 + (pieces - with + 0.5) / (with + 0.5)).ln();
            match terms.get(feature) {
                Some(term) if term.is_part && term.kind == TermKind::Characters => LONE_CHARACTER * rarity,
                Some(_) => rarity,
                None => PAIR * rarity,
            }
        };
        Self { weights: pieces_with.iter().enumerate().map(weight).collect(), mean_words: (words / pieces).max(1.0) }
    }

    /// What one match counts for in a text of so many words.
    fn density(&self, words: f32) -> f32 {
        1.0 / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * words / self.mean_words)
    }

    fn score(&self, counts: &[f32]) -> f32 {
        counts.iter().zip(&self.weights).map(|(count, weight)| weight * count / (count + SATURATION)).sum()
    }
}

struct Scorer<'a> {
    page: &'a Pieces<'a>,
    found: &'a [Found],
    statistics: &'a Statistics,
}

impl Scorer<'_> {
    fn scores(&self) -> Vec<(usize, f32)> {
        let page = self.page;
        let mut scores = Vec::new();
        let mut start = page.start;
        while start < page.all.len() {
            let end = (start + 1..).find(|&next| !page.are_siblings(start, next)).unwrap_or(page.all.len());
            let in_entry = self.counts_in_entry(start..end);
            let candidates = (start..end).filter(|&piece| self.is_candidate(piece));
            scores.extend(candidates.map(|piece| (piece, self.score(piece, in_entry.clone()))));
            start = end;
        }
        scores
    }

    fn counts_in_entry(&self, pieces: Range<usize>) -> Vec<f32> {
        let found = &self.found[pieces];
        let weight = IN_ENTRY * self.statistics.density(found.iter().map(|piece| piece.words).sum());
        let mut counts = vec![0.0; self.statistics.weights.len()];
        found.iter().for_each(|piece| piece.add_to(&mut counts, weight));
        counts
    }

    /// Whether some of the query is in the piece, beside it or in its title.
    fn is_candidate(&self, piece: usize) -> bool {
        let page = self.page;
        let label_before = piece.checked_sub(1).filter(|&before| page.all[before].is_label);
        let mut near =
            self.neighbours(piece).chain([piece]).chain(label_before).chain(self.labels_above(piece).take(1));
        !page.all[piece].is_label && near.any(|at| !self.found[at].features.is_empty())
    }

    /// An empty header would only push the heading one level away.
    fn labels_above(&self, piece: usize) -> impl Iterator<Item = usize> {
        self.page.context(piece).filter(|&above| !is_table_without_header(self.page.block(above)))
    }

    fn neighbours(&self, piece: usize) -> impl Iterator<Item = usize> {
        [piece.wrapping_sub(1), piece + 1].into_iter().filter(move |&at| self.page.are_siblings(piece, at))
    }

    fn score(&self, piece: usize, mut counts: Vec<f32>) -> f32 {
        let density = |at: usize| self.statistics.density(self.found[at].words);
        self.found[piece].add_to(&mut counts, density(piece));
        self.neighbours(piece).for_each(|at| self.found[at].add_to(&mut counts, IN_NEIGHBOUR * density(at)));
        let mut decay = 1.0;
        for above in self.labels_above(piece) {
            let weight = if is_entry(self.page.block(above)) { IN_TITLE } else { IN_OTHER_LABEL };
            self.found[above].add_to(&mut counts, decay * weight * density(above).min(1.0));
            decay *= TITLE_DECAY;
        }
        self.statistics.score(&counts) * self.kind_factor(piece)
    }

    fn kind_factor(&self, piece: usize) -> f32 {
        let block = self.page.block(piece);
        let mut factor = 1.0;
        if self.page.is_lead(piece) {
            factor *= LEAD;
        }
        if matches!(block.kind, Kind::Code { .. }) {
            factor *= CODE;
        }
        if self.page.links == Links::Labels {
            factor *= 1.0 - (1.0 - ONLY_LINKS) * link_share(block);
        }
        factor
    }
}
