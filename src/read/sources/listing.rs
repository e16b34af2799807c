//! One list of sources from the searches of a batch: each query in turn gives its next, and no page comes twice.

use std::collections::HashMap;

use serde_json::json;

use super::download::PageOutcome;
use super::evidence::{Evidence, ListedSource};
use crate::error::Result;
use crate::provider::{Reply, page_key};
use crate::read::page::ReadError;
use crate::read::snapshot::Snapshot;

const MAX_SUGGESTIONS: usize = 8;

/// One query's reply, and the outcome for the page of each of its first sources.
pub struct Searched {
    pub(super) reply: Reply,
    pub(super) pages: Vec<PageOutcome>,
}

/// The sources with their pages, before any passage is chosen.
pub struct Listing {
    pub evidence: Evidence,
    pub(super) pages: Vec<PageOutcome>,
}

impl From<Reply> for Searched {
    fn from(reply: Reply) -> Self {
        Self { reply, pages: Vec::new() }
    }
}

impl Listing {
    pub fn of_one(query: String, Searched { mut reply, pages }: Searched) -> Self {
        let sources = reply.sources.drain(..).map(|source| ListedSource::new(source, 0)).collect();
        Self { evidence: Evidence { reply, sources, queries: vec![query], is_batch: false }, pages }
    }

    /// A query that failed, or found nothing, gets a notice.
    pub fn of_batch(queries: &[String], outcomes: Vec<Result<Searched>>, max_sources: usize) -> Self {
        let evidence =
            Evidence { reply: Reply::default(), sources: Vec::new(), queries: queries.to_vec(), is_batch: true };
        let mut listing = Self { evidence, pages: Vec::new() };
        let mut lists = Vec::new();
        for (query, outcome) in outcomes.into_iter().enumerate() {
            match outcome {
                Ok(Searched { mut reply, pages }) => {
                    if reply.is_empty() {
                        listing.evidence.note(query, "The engines answered and found nothing.");
                    }
                    let pages = pages.into_iter().chain(std::iter::repeat_with(|| PageOutcome::Unread));
                    let mut own: Vec<_> = reply.sources.drain(..).zip(pages).collect();
                    if own.iter().skip(max_sources / queries.len()).any(|(_, page)| is_read(page)) {
                        // The limit on sources must leave each query the pages that were read for it.
                        own.sort_by_key(|(_, page)| !is_read(page));
                    }
                    lists.push(own.into_iter().map(move |(source, page)| (ListedSource::new(source, query), page)));
                    listing.add_extras(query, reply);
                }
                Err(error) => {
                    let notice = format!(
                        "The search failed ({}): {}",
                        json!(error.code).as_str().unwrap_or_default(),
                        ReadError(error)
                    );
                    listing.evidence.note(query, &notice);
                }
            }
        }
        let mut places = HashMap::new();
        while !lists.is_empty() {
            // A source that another query has given does not use up the turn.
            lists.retain_mut(|list| list.any(|(source, page)| listing.add_source(source, page, &mut places)));
        }
        listing.evidence.reply.truncated |= listing.pages.len() > max_sources;
        listing.evidence.sources.truncate(max_sources);
        listing.pages.truncate(max_sources);
        listing
    }

    /// Each page that was read, with the index of its source.
    pub(super) fn snapshots(&self) -> impl Iterator<Item = (usize, &Snapshot)> {
        self.pages.iter().enumerate().filter_map(|(at, page)| match page {
            PageOutcome::Read(snapshot) => Some((at, &**snapshot)),
            _ => None,
        })
    }

    /// Says whether it is new. `places` has the index of each page so far.
    fn add_source(&mut self, listed: ListedSource, page: PageOutcome, places: &mut HashMap<String, usize>) -> bool {
        let at = *places.entry(page_key(&listed.source.url)).or_insert(self.pages.len());
        let Some(known) = self.evidence.sources.get_mut(at) else {
            self.evidence.sources.push(listed);
            self.pages.push(page);
            return true;
        };
        add_new(&mut known.queries, listed.queries, |query| *query);
        known.queries.sort_unstable();
        add_new(&mut known.source.engines, listed.source.engines, String::clone);
        if is_read(&page) && !is_read(&self.pages[at]) {
            // Offsets are counted in the copy of this very address.
            known.source.url = listed.source.url;
            self.pages[at] = page;
        }
        false
    }

    fn add_extras(&mut self, query: usize, reply: Reply) {
        reply.notices.iter().for_each(|notice| self.evidence.note(query, notice));
        let all = &mut self.evidence.reply;
        all.truncated |= reply.truncated;
        add_new(&mut all.failed_engines, reply.failed_engines, |engine| engine.name.clone());
        add_new(&mut all.answers, reply.answers, |answer| answer.text.clone());
        add_new(&mut all.suggestions, reply.suggestions, String::clone);
        all.suggestions.truncate(MAX_SUGGESTIONS);
    }
}

fn is_read(page: &PageOutcome) -> bool {
    matches!(page, PageOutcome::Read(_))
}

fn add_new<T, K: PartialEq>(known: &mut Vec<T>, items: Vec<T>, key: impl Fn(&T) -> K) {
    for item in items {
        if known.iter().all(|other| key(other) != key(&item)) {
            known.push(item);
        }
    }
}
