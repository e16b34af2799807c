//! `find`: each exact hit of a text under its headings, in page order.

use super::excerpt::Excerpt;
use super::pieces::{Haystack, PieceSize, Pieces};
use crate::read::snapshot::start_of;
use crate::words::Quotation;

pub struct Hits {
    pub text: String,
    /// In the whole page.
    pub count: usize,
    pub shown: usize,
    /// Of the first hit that did not fit.
    pub next_offset: Option<usize>,
}

pub fn find(haystack: Haystack, wanted: &str, budget: usize) -> Hits {
    let page = Pieces::new(haystack, PieceSize::for_hits(budget));
    let all = page.hits(&Quotation::new(wanted));
    let hits = &all[all.partition_point(|hit| hit.start < page.start)..];
    let mut aim = budget;
    loop {
        let mut excerpt = Excerpt::new(&page);
        let mut left = aim;
        // A heading comes with its first words, since only a passage is marked with its offset.
        let end_of = |end: usize| page.all.len().min(end + usize::from(page.all[end - 1].is_label));
        let mut shown = hits.iter().take_while(|hit| excerpt.take(hit.start..end_of(hit.end), &mut left)).count();
        let mut text = excerpt.text();
        let chars = text.chars().count();
        if chars > budget {
            aim = aim.saturating_sub(chars - budget);
            continue;
        }
        // A budget too small for headings still gets on.
        if let Some(first) = hits.first().filter(|_| shown == 0) {
            text =
                start_of(&first.clone().map(|piece| page.text(piece)).collect::<Vec<_>>().join(" "), budget).to_owned();
        }
        shown = shown.max(hits.partition_point(|hit| hit.start == hits[0].start));
        let next_offset = hits.get(shown).map(|hit| page.offset(hit.start));
        return Hits { text, count: all.len(), shown, next_offset };
    }
}
