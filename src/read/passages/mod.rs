//! The passages that best answer a query: first the entry that it names, then the best of the rest, until they get weak.

mod choose;
mod excerpt;
mod find;
mod named;
mod pieces;
mod rank;
#[cfg(test)]
mod tests;
mod versions;

use self::choose::Chooser;
pub use self::excerpt::MARK_START;
pub use self::find::find;
use self::named::Named;
pub use self::pieces::Haystack;
use self::pieces::{PieceSize, Pieces};
use self::rank::Ranking;
use super::budget::DEFAULT_CHARS;
use super::document::Links;
use super::outline;
use super::snapshot::{Snapshot, start_of};
use crate::words::{Coverage, Terms};

const MAX_QUERY_CHARS: usize = 2_000;
const MAX_RUNNERS_UP: usize = 2_000;
const MAX_NAMED_IN_NOTICE: usize = 12;
/// However many pages a search reads, about so many of them give most of its passages.
const USUAL_SOURCES: usize = 3;

/// The passages of one page.
#[derive(Default)]
pub struct Passages {
    pub text: String,
    /// The blocks that match and were not given, the best first.
    pub runners_up: Vec<usize>,
    pub notices: Vec<String>,
}

/// A query, with the indexes of the pages that may answer it, the likeliest first.
pub struct Question<'a> {
    pub query: &'a str,
    pub pages: Vec<usize>,
}

/// What some pages have of a query.
pub struct QueryMatch {
    pub has_match: bool,
    pub coverage: Coverage,
    /// How much of the query the best passage has, from 0 to about 1.
    pub confidence: f32,
}

/// The text is empty if nothing matches. Only a named entry may use the characters that are `kept_free`.
pub fn of_page(haystack: Haystack, query: &str, budget: usize, kept_free: usize) -> (Passages, QueryMatch) {
    let pages = [Pieces::new(haystack, PieceSize::for_passages(budget))];
    let inquiries = [Inquiry::new(&pages, &Question { query, pages: vec![0] })];
    let matched = inquiries[0].query_match(|_| true);
    if !matched.has_match {
        return (Passages::default(), matched);
    }
    let mut passages = within(budget, |budget| choose(&pages, &inquiries, budget, kept_free)).remove(0);
    // The budget is too small for the best piece with its headings and its mark.
    if let Some(best) = inquiries[0].ranking.pieces.first().filter(|_| passages.text.is_empty()) {
        passages.text = unmarked(&pages[0], best.piece, budget);
    }
    (passages, matched)
}

/// The passages of each page, and what they have of each question. Each question has an equal share of the budget.
pub fn of_results(haystacks: &[Haystack], questions: &[Question], budget: usize) -> (Vec<Passages>, Vec<QueryMatch>) {
    let size = PieceSize::for_passages(budget / haystacks.len().clamp(1, USUAL_SOURCES).max(questions.len()));
    let pages: Vec<_> = haystacks.iter().map(|haystack| Pieces::new(*haystack, size)).collect();
    let inquiries: Vec<_> = questions.iter().map(|question| Inquiry::new(&pages, question)).collect();
    // To an engine `-word` is an order, and no page should have the word.
    let matches = inquiries.iter().map(|inquiry| inquiry.query_match(|may_be_operator| !may_be_operator)).collect();
    let chars = haystacks.iter().map(|haystack| haystack.snapshot.total_chars).sum();
    let are_short = questions.iter().all(|question| is_given_whole(chars, question.query, budget));
    let whole = |budget| {
        let mut chooser = Chooser::new(&pages, budget, 1);
        (0..pages.len()).for_each(|page| chooser.take_in_order(page, 0..pages[page].all.len()));
        chooser.finish_round().into_iter().map(|text| Passages { text, ..Passages::default() }).collect()
    };
    (within(budget, |budget| if are_short { whole(budget) } else { choose(&pages, &inquiries, budget, 0) }), matches)
}

/// The page's one best passage, with no marks.
pub fn summary(snapshot: &Snapshot, query: &str, max_chars: usize) -> Option<String> {
    let pages = [Pieces::new(Haystack { snapshot, offset: 0, target: None }, PieceSize::for_passages(2 * max_chars))];
    let terms = Terms::for_passages(start_of(query, MAX_QUERY_CHARS));
    Some(unmarked(&pages[0], rank::rank(&pages, &[0], &terms).pieces.first()?.piece, max_chars))
}

/// Whether a text is so short that passages would save little. Of a quotation, only the hits are wanted.
pub fn is_given_whole(chars: usize, query: &str, budget: usize) -> bool {
    chars <= budget.min(budget.max(DEFAULT_CHARS) / 4)
        && !Terms::for_passages(start_of(query, MAX_QUERY_CHARS)).are_all_quoted()
}

/// A piece under its title, with as much of its section after it as fits.
fn unmarked(page: &Pieces, piece: usize, max_chars: usize) -> String {
    let title = page.context(piece).next().map(|title| format!("{}\n", outline::title(page.block(title))));
    let title = title.unwrap_or_default();
    let room = max_chars.saturating_sub(title.chars().count());
    let fits =
        |&next: &usize| page.are_siblings(piece, next) && page.chars(piece..next + 1) + 2 * (next - piece) <= room;
    let parts = std::iter::once(piece).chain((piece + 1..).take_while(fits)).map(|at| page.all[at].part.clone());
    let text = page.snapshot.document.render_parts(parts, Links::Labels).markdown;
    start_of(&format!("{title}{text}"), max_chars).trim_end().to_owned()
}

/// A passage's cost depends on those around it, so the chooser may go a little over. Then it tries again with less.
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

/// A question, and what its pages have for it.
struct Inquiry {
    pages: Vec<usize>,
    terms: Terms,
    ranking: Ranking,
    /// With its page, the first that has one.
    named: Option<(usize, Named)>,
}

impl Inquiry {
    fn new(pages: &[Pieces], question: &Question) -> Self {
        let query = start_of(question.query, MAX_QUERY_CHARS);
        let terms = Terms::for_passages(query);
        let named = question.pages.iter().find_map(|&at| Some((at, named::find(&pages[at], query, &terms)?)));
        Self { pages: question.pages.clone(), ranking: rank::rank(pages, &question.pages, &terms), terms, named }
    }

    /// `counts` is told whether a term may be an operator.
    fn query_match(&self, counts: impl Fn(bool) -> bool) -> QueryMatch {
        let terms = self.terms.all().iter().zip(self.ranking.has_term.iter().copied());
        let coverage = Coverage::new(terms.filter(|(term, _)| counts(term.may_be_operator)));
        QueryMatch { has_match: self.has_match(), coverage, confidence: self.ranking.confidence }
    }

    fn has_match(&self) -> bool {
        self.named.is_some() || !self.ranking.pieces.is_empty()
    }

    fn take_rest(&self, chooser: &mut Chooser, spent: usize, ceiling: usize) {
        if !self.has_match() {
            let share = chooser.left / self.pages.len().clamp(1, USUAL_SOURCES);
            for &page in self.pages.iter().take(USUAL_SOURCES) {
                chooser.within(share, |chooser| chooser.take_lead(page));
            }
        } else if self.terms.are_all_quoted() {
            chooser.take_hits(&self.ranking.pieces);
        } else {
            chooser.take_best(&self.ranking.pieces, spent, ceiling);
        }
    }
}

fn choose(pages: &[Pieces], inquiries: &[Inquiry], budget: usize, kept_free: usize) -> Vec<Passages> {
    let mut all: Vec<_> = pages.iter().map(|_| Passages::default()).collect();
    let mut chooser = Chooser::new(pages, budget, inquiries.len());
    let share = budget / inquiries.len();
    let mut spent = vec![0; inquiries.len()];
    for (inquiry, spent) in inquiries.iter().zip(&mut spent) {
        let Some((page, named)) = &inquiry.named else { continue };
        *spent = chooser.within(if named.is_all_that_is_asked { share } else { share / 2 }, |chooser| {
            let too_long = chooser.take_named(*page, named, &inquiry.ranking.pieces);
            all[*page].notices.extend(cut_notice(pages[*page].snapshot, &too_long));
        });
    }
    let named = chooser.finish_round();

    chooser.left = chooser.left.saturating_sub(kept_free);
    for (inquiry, spent) in inquiries.iter().zip(&mut spent) {
        *spent += chooser.within(share.saturating_sub(*spent), |chooser| inquiry.take_rest(chooser, *spent, budget));
    }
    // What some questions did not need goes to the others.
    for (at, inquiry) in inquiries.iter().enumerate().filter(|_| inquiries.len() > 1) {
        chooser.within(chooser.left / (inquiries.len() - at), |chooser| inquiry.take_rest(chooser, spent[at], budget));
    }
    if inquiries.iter().all(|inquiry| !inquiry.terms.are_all_quoted()) {
        chooser.close_short_gaps();
    }

    let ranked = inquiries.iter().flat_map(|inquiry| &inquiry.ranking.pieces);
    for missed in ranked.filter(|ranked| !chooser.is_given(ranked.page, ranked.piece)).take(MAX_RUNNERS_UP) {
        all[missed.page].runners_up.push(pages[missed.page].all[missed.piece].part.block);
    }
    for ((passages, named), rest) in all.iter_mut().zip(named).zip(chooser.finish_round()) {
        let separator = if named.is_empty() || rest.is_empty() { "" } else { "\n\n" };
        passages.text = [named, rest].join(separator);
    }
    all
}

/// Says where the entries start that did not fit whole.
fn cut_notice(snapshot: &Snapshot, blocks: &[usize]) -> Option<String> {
    let place = |block: usize| (outline::title(&snapshot.blocks()[block]), snapshot.offset(block, 0));
    let places: Vec<_> = blocks.iter().take(MAX_NAMED_IN_NOTICE).map(|&block| place(block)).collect();
    match &places[..] {
        [] => None,
        [(title, offset)] => Some(format!("\"{title}\" does not fit whole. It starts at offset {offset}.")),
        _ => {
            let list: Vec<_> = places.iter().map(|(title, offset)| format!("{title} @{offset}")).collect();
            let more = if blocks.len() > places.len() { "; …" } else { "" };
            Some(format!("{} sections do not fit whole (title @offset): {}{more}.", blocks.len(), list.join("; ")))
        }
    }
}
