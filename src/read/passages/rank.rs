//! Ranks the pieces of one page or several by BM25F: the words of a piece's headings and neighbours count as its own,
//! for less.

use std::ops::Range;

use super::pieces::{Pieces, link_share};
use crate::read::document::{Kind, Links};
use crate::read::snapshot::{is_entry, is_table_without_header};
use crate::words::{Counts, TermKind, Terms};

/// BM25's k1.
const SATURATION: f32 = 1.6;
/// BM25's b.
const LENGTH_PENALTY: f32 = 0.75;

// What a match counts for, beside a word of the query in the piece itself.
const RELATED_WORD: f32 = 0.3;
const LONE_CHARACTER: f32 = 0.3;
const COMMON_WORD: f32 = 0.5;
const PAIR: f32 = 0.1;
const IN_NEIGHBOUR: f32 = 0.25;
const IN_ENTRY: f32 = 0.75;
const IN_TITLE: f32 = 1.0;
/// A table's header, or a list item above the piece.
const IN_OTHER_LABEL: f32 = 0.5;
/// For each level further up.
const TITLE_DECAY: f32 = 0.4;

// Factors on a piece's score.
const LEAD: f32 = 1.3;
const CODE: f32 = 0.7;
const ONLY_LINKS: f32 = 0.5;
const DEMOTED: f32 = 0.4;
/// An article says the most in its first paragraphs. Half of the bonus is left after `START_CHARS`.
const START_BONUS: f32 = 0.5;
const START_CHARS: f32 = 1000.0;
/// For each place further down a search's results.
const RANK_PENALTY: f32 = 0.12;

/// The rest of an answer is often in the best passage's section, in other words. So each piece there gains this share
/// of what it lacks to the best.
const SECTION_PULL: f32 = 0.35;
/// Of a longer section, too little would fit to make it whole.
const MAX_WHOLE_SECTION_CHARS: usize = 12_000;
/// The first result's best passage leads the reply if it scores this share of the best of all.
const FIRST_RESULT_SHARE: f32 = 0.4;

#[derive(Clone, Copy)]
pub struct RankedPiece {
    pub page: usize,
    pub piece: usize,
    pub score: f32,
    /// It is in a section that is wanted whole, and so is never too weak.
    pub is_wanted: bool,
}

pub struct Ranking {
    /// The best first, then those that are wanted, then the rest by their scores.
    pub pieces: Vec<RankedPiece>,
    /// For each term, whether some page has it.
    pub has_term: Vec<bool>,
    /// How much of the query the best piece has, from 0 to about 1.
    pub confidence: f32,
}

/// Ranks the pages with these indexes, which are in the order of a search's results.
pub fn rank(all_pages: &[Pieces], indexes: &[usize], terms: &Terms) -> Ranking {
    let mut has_term = vec![false; terms.all().len()];
    let found: Vec<_> = indexes.iter().map(|&page| features(&all_pages[page], terms, &mut has_term)).collect();
    let statistics = Statistics::new(&found, terms);
    let mut pieces = Vec::new();
    for (rank, (&at, found)) in indexes.iter().zip(&found).enumerate() {
        let page = &all_pages[at];
        let scorer = Scorer { page, found, statistics: &statistics, is_exact: terms.are_all_quoted() };
        for (piece, score) in scorer.scores() {
            let place = if indexes.len() > 1 { place_factor(rank, page.chars(0..piece)) } else { 1.0 };
            pieces.push(RankedPiece { page: at, piece, score: score * place, is_wanted: false });
        }
    }
    pieces.sort_by(|a, b| b.score.total_cmp(&a.score));
    let best = pieces.first().map_or(0.0, |best| best.score);
    let of_first_result =
        pieces.iter().find(|ranked| ranked.page == indexes[0] && ranked.score >= FIRST_RESULT_SHARE * best);
    if let Some(&leader) = of_first_result.or(pieces.first()).filter(|_| !terms.are_all_quoted()) {
        favour_section(&mut pieces, &all_pages[leader.page], leader, (indexes.len() > 1).then_some(terms));
    }
    let ideal: f32 = statistics.weights[..terms.all().len()].iter().sum();
    Ranking { pieces, has_term, confidence: if best > 0.0 { best / ideal } else { 1.0 } }
}

/// Raises the pieces in the leader's section. A search has no outline from which to pick the rest of that, so there it
/// is wanted whole if its title has one of the `search`'s terms.
fn favour_section(pieces: &mut [RankedPiece], page: &Pieces, leader: RankedPiece, search: Option<&Terms>) {
    let is_a_part = |&entry: &usize| 2 * page.chars(page.of_block(entry)) < page.chars(0..page.all.len());
    let Some(entry) = page.all[leader.piece].entry.filter(is_a_part) else { return };
    let title = page.snapshot.blocks()[entry].text.as_str();
    let is_in_title = |terms: &Terms| terms.count_in(title).found().any(|at| !terms.all()[at].is_common());
    let is_wanted = search.is_some_and(is_in_title) && page.chars(page.of_block(entry)) <= MAX_WHOLE_SECTION_CHARS;
    for ranked in
        pieces.iter_mut().filter(|ranked| ranked.page == leader.page && page.all[ranked.piece].entry == Some(entry))
    {
        ranked.score += SECTION_PULL * (leader.score - ranked.score);
        ranked.is_wanted = is_wanted;
    }
    pieces[1..].sort_by(|a, b| b.is_wanted.cmp(&a.is_wanted).then(b.score.total_cmp(&a.score)));
}

/// Of each piece. It also notes which terms the page has.
fn features(page: &Pieces, terms: &Terms, has_term: &mut [bool]) -> Vec<Features> {
    let of_piece = |piece| {
        let counts = terms.count_in(page.text(piece));
        for (at, term) in terms.all().iter().enumerate() {
            has_term[at] |= counts.of_term[at] > 0 || (term.quoted.is_some() && counts.of_related[at] > 0);
        }
        Features::new(&counts)
    };
    let mut found: Vec<_> = (0..page.all.len()).map(of_piece).collect();
    for (at, term) in terms.all().iter().enumerate() {
        let hits = term.quoted.iter().flat_map(|(_, quotation)| page.hits(quotation));
        for piece in hits.filter(|pieces| pieces.len() > 1).flatten() {
            found[piece].features.push((at, 1.0));
            has_term[at] = true;
        }
    }
    found
}

fn place_factor(rank: usize, chars_before: usize) -> f32 {
    let start = 1.0 + START_BONUS / (1.0 + chars_before as f32 / START_CHARS);
    start / (1.0 + RANK_PENALTY * rank as f32)
}

/// What a piece has of the query. A feature is a term, or two terms that stand together.
struct Features {
    words: f32,
    features: Vec<(usize, f32)>,
}

impl Features {
    fn new(counts: &Counts) -> Self {
        let count = |at: usize| counts.of_term[at] as f32 + RELATED_WORD * counts.of_related[at] as f32;
        let terms = (0..counts.of_term.len()).map(count);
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
    fn new(found: &[Vec<Features>], terms: &Terms) -> Self {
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
                Some(term) if term.is_common() => COMMON_WORD * rarity,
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
    found: &'a [Features],
    statistics: &'a Statistics,
    /// The query is all in quotes, so only its hits are wanted.
    is_exact: bool,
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
        let around = self.neighbours(piece).chain(self.labels_above(piece).take(1)).filter(|_| !self.is_exact);
        let mut near = label_before.into_iter().chain([piece]).chain(around);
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
        if block.is_demoted {
            factor *= DEMOTED;
        }
        if self.page.links == Links::Labels {
            factor *= 1.0 - (1.0 - ONLY_LINKS) * link_share(block);
        }
        factor
    }
}
