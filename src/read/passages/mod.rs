//! Spends a budget on the passages that best answer a query: first the entry that it names, then the best of the rest.

mod choose;
mod named;
mod pieces;
mod rank;
mod selection;
#[cfg(test)]
mod tests;

use self::choose::Chooser;
pub use self::pieces::Haystack;
use self::pieces::Pieces;
use self::rank::Candidate;
pub use self::selection::MARK_START;
use super::outline;
use super::snapshot::start_of;
use crate::words::Terms;

pub const NOTICE: &str =
    "These are the passages that best match the query. … marks a gap; to read around a passage, use its offset.";
const MAX_QUERY_CHARS: usize = 2_000;
const MAX_RUNNERS_UP: usize = 2_000;
/// Kept back to close the short gaps between passages.
const GAP_SHARE: f32 = 0.05;
/// The shortest gaps are closed first.
const SHORT_GAP_CHARS: [usize; 2] = [100, 300];

/// The passages of one page.
pub struct Passages {
    pub text: String,
    /// The blocks that match and did not fit, the best first.
    pub runners_up: Vec<usize>,
    pub notice: Option<String>,
}

/// Nothing if no word of the query is in the page. Only a named entry may use the characters that are `kept_free`.
pub fn of_page(haystack: Haystack, query: &str, budget: usize, kept_free: usize) -> Option<Passages> {
    let pages = [Pieces::new(haystack, budget)];
    let search = Search::new(&pages, query);
    let passages = within(budget, |budget| search.choose(budget, kept_free)).pop()?;
    if !passages.text.is_empty() {
        return Some(passages);
    }
    // The budget is too small for the best piece with its headings and its mark.
    let best = search.ranked.first()?.piece;
    let title = pages[0].context(best).next().map(|title| format!("{}\n", outline::title(pages[0].block(title))));
    let text = format!("{}{}", title.unwrap_or_default(), pages[0].text(best));
    Some(Passages { text: start_of(&text, budget).trim_end().to_owned(), ..passages })
}

/// The passages of each of a search's pages, within one budget. A page may get none.
pub fn of_results(haystacks: &[Haystack], query: &str, budget: usize) -> Vec<Passages> {
    let pages: Vec<_> = haystacks.iter().map(|haystack| Pieces::new(*haystack, budget / haystacks.len())).collect();
    let search = Search::new(&pages, query);
    within(budget, |budget| search.choose_of_results(budget))
}

/// The cost of a passage is known only nearly while others are chosen around it, so this checks the sum.
fn within(budget: usize, choose: impl Fn(usize) -> Vec<Passages>) -> Vec<Passages> {
    let mut aim = budget;
    loop {
        let chosen = choose(aim);
        let chars: usize = chosen.iter().map(|passages| passages.text.chars().count()).sum();
        if chars <= budget {
            return chosen;
        }
        aim = aim.saturating_sub((chars - budget).max(budget / 100));
    }
}

struct Search<'a> {
    pages: &'a [Pieces<'a>],
    ranked: Vec<Candidate>,
    /// With its page, the first that has one.
    named: Option<(usize, named::Named)>,
}

impl<'a> Search<'a> {
    fn new(pages: &'a [Pieces], query: &str) -> Self {
        let query = start_of(query, MAX_QUERY_CHARS);
        let terms = Terms::for_passages(query);
        let named = pages.iter().enumerate().find_map(|(at, page)| Some((at, named::find(page, query, &terms)?)));
        Self { pages, ranked: rank::rank(pages, &terms), named }
    }

    fn choose(&self, budget: usize, kept_free: usize) -> Vec<Passages> {
        let mut chooser = Chooser::new(self.pages, budget);
        let is_all = self.named.as_ref().is_some_and(|(_, named)| named.is_all_that_is_asked);
        let first = self.take_named(&mut chooser, if is_all { budget } else { budget / 2 });
        chooser.left = chooser.left.saturating_sub(kept_free);
        self.take_rest(chooser, first)
    }

    fn choose_of_results(&self, budget: usize) -> Vec<Passages> {
        let mut chooser = Chooser::new(self.pages, budget);
        let all_fits = self.pages.iter().map(|page| page.snapshot.total_chars).sum::<usize>() <= budget;
        if all_fits || self.ranked.is_empty() {
            for (at, page) in self.pages.iter().enumerate() {
                let share = if all_fits { chooser.left } else { chooser.left / (self.pages.len() - at) };
                chooser.take_in_order(at, 0..page.all.len(), chooser.left - share);
            }
            let passages = |text| Passages { text, runners_up: Vec::new(), notice: None };
            return chooser.finish_round().into_iter().map(passages).collect();
        }
        let first = self.take_named(&mut chooser, budget / 2);
        // Each page is heard, since a second source confirms or contradicts the first.
        for page in 0..self.pages.len() {
            self.ranked.iter().find(|candidate| candidate.page == page).map(|best| chooser.take_around(best));
        }
        self.take_rest(chooser, first)
    }

    fn take_named(&self, chooser: &mut Chooser, share: usize) -> Vec<Passages> {
        let too_long = self.named.as_ref().and_then(|(page, named)| {
            let block = chooser.take_named(*page, named, &self.ranked, share)?;
            Some((*page, block))
        });
        let passages = |(page, text): (usize, String)| {
            let snapshot = self.pages[page].snapshot;
            let notice = too_long.filter(|(of, _)| *of == page).map(|(_, block)| {
                let title = outline::title(&snapshot.blocks()[block]);
                format!("\"{title}\" does not fit whole. It starts at offset {}.", snapshot.offset(block, 0))
            });
            Passages { text, runners_up: Vec::new(), notice }
        };
        chooser.finish_round().into_iter().enumerate().map(passages).collect()
    }

    fn take_rest(&self, mut chooser: Chooser, mut all: Vec<Passages>) -> Vec<Passages> {
        let for_gaps = (chooser.left as f32 * GAP_SHARE) as usize;
        chooser.left -= for_gaps;
        chooser.take_best(&self.ranked);
        chooser.left += for_gaps;
        SHORT_GAP_CHARS.into_iter().for_each(|max_chars| chooser.close_gaps(max_chars));
        let missed = self.ranked.iter().filter(|candidate| !chooser.is_given(candidate.page, candidate.piece));
        for candidate in missed.take(MAX_RUNNERS_UP) {
            all[candidate.page].runners_up.push(self.pages[candidate.page].all[candidate.piece].part.block);
        }
        for (passages, rest) in all.iter_mut().zip(chooser.finish_round()) {
            let separator = if passages.text.is_empty() || rest.is_empty() { "" } else { "\n\n" };
            passages.text.extend([separator, &rest]);
        }
        all
    }
}
