//! A search's sources with what was read of them: `search --read`, summaries, and batches of queries.

mod download;
mod evidence;
mod listing;

use std::time::Duration;

use self::download::{PageOutcome, PageRace};
pub use self::evidence::Evidence;
use self::evidence::{ListedSource, SourceText};
pub use self::listing::{Listing, Searched};
use super::budget::{self, Budget};
use super::fragment;
use super::page::{Credits, ReadError, THIRD_PARTY};
use super::passages::{self, Haystack, Question};
use super::reader::Reader;
use super::snapshot::Snapshot;
use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::provider::{Reply, Source};
use crate::sys::sync::Cancel;

const OFFSETS: &str = "… marks a gap; to read around a passage, read its source's URL from its offset.";
const SUMMARY_CHARS: usize = 800;
/// With the time to choose the passages, summaries cost at most half a second.
const SUMMARY_WAIT: Duration = Duration::from_millis(400);

/// How many sources to read, and what to give of them.
pub struct ReadSources {
    count: usize,
    /// For the passages of all sources. Without one, each gets a summary.
    budget: Option<Budget>,
    /// What the passages should answer, when the caller says more than its search's words.
    pub question: Option<String>,
}

/// The pages of one search, which start while its engines are still answering.
pub struct PendingPages {
    race: PageRace,
    max_offered: usize,
    max_wait: Option<Duration>,
}

impl ReadSources {
    pub const MAX: usize = 10;

    /// Checked before the search, so that a wrong argument costs no query. Nothing if no source is to be read.
    pub fn new(count: Option<usize>, max_chars: Option<usize>, max_bytes: Option<usize>) -> Result<Option<Self>> {
        let count = count.unwrap_or(0);
        if count > Self::MAX {
            let message = format!("at most {} sources can be read at once", Self::MAX);
            return Err(Error::new(Code::InvalidQuery, message, "ask for fewer; three is often enough"));
        }
        let budget = Budget::new(max_chars, max_bytes)?;
        Ok((count > 0).then_some(Self { count, budget: Some(budget), question: None }))
    }

    pub fn summaries(count: usize) -> Option<Self> {
        (count > 0).then_some(Self { count: count.min(Self::MAX), budget: None, question: None })
    }

    /// Summaries only add to a search, which is as good without them.
    pub fn is_optional(&self) -> bool {
        self.budget.is_none()
    }

    /// The pages to wait for. The queries of a batch share the limit.
    pub fn count_for_each(&self, queries: usize) -> usize {
        self.count.min(Self::MAX.div_ceil(queries))
    }

    pub fn start(
        &self,
        reader: &Reader,
        context: &Context,
        config: &Config,
        queries: usize,
        cancel: &Cancel,
    ) -> PendingPages {
        let count = self.count_for_each(queries);
        let race = PageRace::start(reader, context, config, count, cancel);
        match self.budget {
            Some(_) => PendingPages { race, max_offered: usize::MAX, max_wait: None },
            None => PendingPages { race, max_offered: count, max_wait: Some(SUMMARY_WAIT) },
        }
    }

    pub fn evidence(&self, listing: Listing) -> Evidence {
        let Some(budget) = self.budget else { return with_summaries(listing) };
        let make = |chars| self.with_passages(&listing, chars);
        // The sources without passages give way before any passage does.
        let (mut evidence, is_shortened) = budget.spend(make, Evidence::least_bytes);
        if is_shortened {
            evidence.reply.notices.push(budget::shortened("Read a source for more of it."));
        }
        evidence
    }

    fn with_passages(&self, listing: &Listing, budget: usize) -> Evidence {
        let mut evidence = listing.evidence.clone();
        let read: Vec<_> = listing.snapshots().collect();
        let haystacks: Vec<_> =
            read.iter().map(|(at, page)| haystack(page, &evidence.sources[*at].source.url)).collect();
        let asked = evidence
            .queries
            .iter()
            .map(|query| self.question.as_ref().map_or(query.clone(), |more| format!("{query} {more}")));
        let asked: Vec<_> = asked.collect();
        let pages_of = |query: usize| {
            (0..read.len()).filter(|&page| evidence.sources[read[page].0].queries.contains(&query)).collect()
        };
        let questions = asked.iter().enumerate().map(|(at, query)| (at, Question { query, pages: pages_of(at) }));
        let (queries, questions): (Vec<_>, Vec<_>) =
            questions.filter(|(_, question)| !question.pages.is_empty()).unzip();

        for (source, page) in evidence.sources.iter_mut().zip(&listing.pages) {
            if let PageOutcome::Failed(error) = page {
                source.text = Some(Err(ReadError(error.clone())));
            }
        }
        if questions.is_empty() {
            return evidence;
        }
        let (found, matches) = passages::of_results(&haystacks, &questions, budget);
        evidence.reply.notices.push(THIRD_PARTY.to_owned());
        for (query, matched) in queries.into_iter().zip(matches) {
            let miss = "No passage matches the query, so only the pages' starts are given.";
            let notices = matched.coverage.notice("on the pages that were read").into_iter();
            notices
                .chain((!matched.has_match).then(|| miss.to_owned()))
                .for_each(|notice| evidence.note(query, &notice));
        }
        if found.iter().any(|passages| passages.text.contains(passages::MARK_START)) {
            evidence.reply.notices.push(OFFSETS.to_owned());
        }
        for ((at, page), passages) in read.into_iter().zip(found) {
            let notices = [page.document.notices.clone(), passages.notices].concat();
            evidence.sources[at].text =
                Some(Ok(SourceText { credits: Credits::of(page), markdown: passages.text, notices }));
        }
        evidence
    }
}

impl PendingPages {
    /// The good sources so far, the best first.
    pub fn offer(&self, sources: &[Source]) {
        self.race.offer(&self.urls(sources));
    }

    pub fn finish(self, reply: Reply) -> Searched {
        let urls = self.urls(&reply.sources);
        let pages = self.race.finish(&urls, self.max_wait);
        Searched { reply, pages }
    }

    fn urls<'a>(&self, sources: &'a [Source]) -> Vec<&'a str> {
        sources.iter().take(self.max_offered).map(|source| source.url.as_str()).collect()
    }
}

fn with_summaries(listing: Listing) -> Evidence {
    let mut evidence = listing.evidence.clone();
    for (at, page) in listing.snapshots() {
        let ListedSource { queries, summary, .. } = &mut evidence.sources[at];
        *summary = passages::summary(page, &evidence.queries[queries[0]], SUMMARY_CHARS);
    }
    evidence
}

fn haystack<'a>(snapshot: &'a Snapshot, address: &str) -> Haystack<'a> {
    let (target, _) = fragment::target_of(snapshot, address);
    let target = target.filter(|target| !target.is_left_out && target.offset > 0).map(|target| target.block);
    Haystack { snapshot, offset: 0, target }
}
