//! Makes the reply to a read from one copy of the page: a part, the passages for a query, exact hits, or lists.

use serde_json::json;

use super::document::Kind;
use super::fragment::{self, FragmentTarget};
use super::page::{Page, THIRD_PARTY};
use super::passages::{self, Haystack};
use super::reader::{OffsetFit, PageCopy};
use super::request::ReadRequest;
use super::snapshot::{Snapshot, is_table_without_header};
use super::{links, outline};
use crate::error::{Code, Error, Result};
use crate::words::Terms;

const CHANGED: &str = "The page changed since an earlier part was read, so this part may repeat or skip text. \
    Read it again from its start.";
const MARKS: &str = "… marks a gap; to read around a passage, use its offset.";
/// The outline that follows a part takes at most one part in so many of the budget.
const OUTLINE_DIVISOR: usize = 10;
/// After passages it is longer, the less of the query they have: it has this share of the budget at this confidence.
const OUTLINE_SHARE: f32 = 0.04;
const USUAL_CONFIDENCE: f32 = 0.25;
const MIN_OUTLINE_CHARS: usize = 150;
/// When nothing matches, the lead and the outline each take at most one part in so many.
const LEAD_DIVISOR: usize = 12;
const MISS_OUTLINE_DIVISOR: usize = 7;
const MIN_LEAD_CHARS: usize = 200;
/// For the notices beside a list.
const NOTICE_CHARS: usize = 200;
const MAX_CONTEXT_TITLES: usize = 3;

/// A request, as it applies to one copy of the page.
pub struct PageView<'a> {
    pub copy: PageCopy,
    request: &'a ReadRequest,
    offset: usize,
    target: Option<FragmentTarget>,
    /// About the copy and the fragment.
    notices: Vec<String>,
}

impl<'a> PageView<'a> {
    pub fn new(copy: PageCopy, request: &'a ReadRequest, address: &str, offset: usize) -> Result<Self> {
        let total = copy.snapshot.total_chars;
        if offset >= total {
            let message = format!("offset {offset} is past the end of the page, which has {total} characters");
            let hint = match copy.fit {
                OffsetFit::Changed => "the page changed since an earlier part was read; read it again from its start",
                _ => "the page has been read to its end",
            };
            return Err(Error::new(Code::InvalidQuery, message, hint));
        }
        let about_copy = match copy.fit {
            OffsetFit::Exact => None,
            OffsetFit::Unknown => Some(format!(
                "This part is from a new download. It fits earlier parts only if the page had {total} characters then too."
            )),
            OffsetFit::Changed => Some(CHANGED.to_owned()),
        };
        // An offset goes on from a part that the fragment has led to.
        let (target, about_fragment) =
            if offset == 0 { fragment::target_of(&copy.snapshot, address) } else { (None, None) };
        let notices = [Some(THIRD_PARTY.to_owned()), about_copy, about_fragment].into_iter().flatten().collect();
        Ok(Self { copy, request, offset, target, notices })
    }

    pub fn page(&self, budget: usize) -> Page {
        let mut page = Page { notices: self.notices.clone(), ..Page::empty(self.snapshot()) };
        let wants_list = self.request.wants_outline() || self.request.wants_links();
        match (self.request.find(), self.request.query()) {
            (Some(text), query) => {
                self.add_hits(&mut page, text, budget);
                let ignored = "With `find`, a query, the outline and the links are ignored.";
                page.notices.extend((wants_list || query.is_some()).then(|| ignored.to_owned()));
            }
            _ if wants_list => self.add_lists(&mut page, budget),
            (None, Some(query)) => self.add_passages(&mut page, query, budget),
            (None, None) => self.add_part(&mut page, budget),
        }
        page.notices.extend(self.snapshot().document.notices.iter().cloned());
        page
    }

    fn snapshot(&self) -> &Snapshot {
        &self.copy.snapshot
    }

    fn haystack(&self) -> Haystack<'_> {
        Haystack {
            snapshot: self.snapshot(),
            offset: self.offset,
            target: self.target.as_ref().map(|target| target.block),
        }
    }

    fn start(&self) -> usize {
        self.target.as_ref().map_or(self.offset, |target| target.offset)
    }

    fn add_part(&self, page: &mut Page, mut budget: usize) {
        let (snapshot, start) = (self.snapshot(), self.start());
        let end = self.target.as_ref().and_then(|target| target.end).unwrap_or(snapshot.total_chars);
        let fits = end - start <= budget;
        // A caller that gives an offset has had the outline.
        let wants_outline = !fits && self.offset == 0;
        let outline_budget = if wants_outline { budget / OUTLINE_DIVISOR } else { 0 };
        let mut entries = outline::short(snapshot, start + budget / 2, &[], outline_budget);
        budget -= outline::json_chars(&entries).min(budget / 2);
        let end = if fits { end } else { snapshot.end_of_part(start, budget) };
        entries.retain(|entry| entry.offset >= end);
        page.outline = Some(entries).filter(|entries| !entries.is_empty());
        if start > self.offset {
            page.notices.push(format!("This starts at offset {start}, where the address's #fragment points."));
        }
        self.add_stretch(page, start, end);
    }

    /// An exact stretch of the page has no headings added, so a notice says what it stands under.
    fn add_stretch(&self, page: &mut Page, start: usize, end: usize) {
        let snapshot = self.snapshot();
        page.markdown = snapshot.text(start..end).to_owned();
        page.next_offset = Some(end).filter(|end| *end < snapshot.total_chars);

        let blocks = snapshot.blocks();
        let title = |at: usize| match blocks[at].kind {
            Kind::Table { .. } => format!("{:.200}", blocks[at].text.as_str()),
            _ => outline::title(&blocks[at]),
        };
        let above = snapshot.document.ancestors(snapshot.block_at(start));
        let labels = above.filter(|&at| snapshot.introduces(at) && !is_table_without_header(&blocks[at]));
        let mut titles: Vec<_> = labels.take(MAX_CONTEXT_TITLES).map(title).collect();
        titles.reverse();
        page.notices.extend((!titles.is_empty()).then(|| format!("This part starts under: {}", titles.join(" > "))));
    }

    fn add_passages(&self, page: &mut Page, query: &str, budget: usize) {
        let snapshot = self.snapshot();
        let least_outline = MIN_OUTLINE_CHARS.min(budget / OUTLINE_DIVISOR);
        let kept_free = outline::json_chars(&outline::short(snapshot, self.offset, &[], least_outline));
        let (found, matched) = passages::of_page(self.haystack(), query, budget, kept_free);
        let lacks = matched.coverage.notice("on the page");
        let asked = if lacks.is_some() { "the rest of the query" } else { "the query" };
        page.notices.extend(lacks);
        if passages::is_given_whole(snapshot.total_chars - self.offset, query, budget) {
            page.notices.extend((!matched.has_match).then(|| "No passage matches the query.".to_owned()));
            return self.add_stretch(page, self.offset, snapshot.total_chars);
        }
        if !matched.has_match {
            return self.add_lead(page, budget);
        }
        let share = OUTLINE_SHARE * (USUAL_CONFIDENCE / matched.confidence).powi(2);
        let outline_budget = ((share * budget as f32) as usize).min(budget / MISS_OUTLINE_DIVISOR).max(least_outline);
        let left = budget - found.text.chars().count();
        let entries = outline::short(snapshot, self.offset, &found.runners_up, left.min(outline_budget));
        page.outline = Some(entries).filter(|entries| !entries.is_empty());
        page.markdown = found.text;
        page.notices.push(format!("These are the passages that best match {asked}. {MARKS}"));
        page.notices.extend(found.notices);
    }

    /// What the page is, and the ways into it, for a caller whose query missed.
    fn add_lead(&self, page: &mut Page, budget: usize) {
        let outline_budget = budget / MISS_OUTLINE_DIVISOR;
        let lead_budget = (budget / LEAD_DIVISOR).max(MIN_LEAD_CHARS).min(budget - outline_budget);
        let end = self.snapshot().end_of_part(self.offset, lead_budget);
        page.outline =
            Some(outline::short(self.snapshot(), end, &[], outline_budget)).filter(|entries| !entries.is_empty());
        let place = if self.offset == 0 { "the page's start" } else { "the text at the offset" };
        page.notices.push(format!("No passage matches the query, so this is only {place}."));
        self.add_stretch(page, self.offset, end);
    }

    fn add_hits(&self, page: &mut Page, text: &str, budget: usize) {
        let hits = passages::find(self.haystack(), text, budget);
        page.notices.push(match (hits.count, hits.shown, hits.next_offset) {
            (0, ..) => format!("Not on the page: \"{text:.200}\". Only case and spacing are ignored."),
            (count, shown, Some(_)) => {
                format!(
                    "These are {shown} of {count} matches; the same `find` with the next offset gives more. {MARKS}"
                )
            }
            (count, shown, None) if shown < count => format!("These are the last {shown} of {count} matches. {MARKS}"),
            _ => format!("These are all the matches. {MARKS}"),
        });
        page.markdown = hits.text;
        page.matches = Some(hits.count);
        page.next_offset = hits.next_offset;
    }

    /// A list's JSON is much longer than its text, and some clients give their model that. So that is what must fit.
    fn add_lists(&self, page: &mut Page, budget: usize) {
        let envelope = json!([&page, &self.snapshot().document.notices]).to_string().chars().count() + NOTICE_CHARS;
        let mut budget = budget - envelope.min(budget / 2);
        let terms = self.request.query().map(Terms::for_passages);
        let narrowed = if terms.is_some() { " that match the query" } else { "" };
        if self.request.wants_outline() {
            let mut entries = outline::all(self.snapshot(), self.start(), terms.as_ref());
            if entries.is_empty() {
                page.notices.push(format!("The page has no headings{narrowed}."));
            }
            let count = fitting(&entries, if self.request.wants_links() { budget / 2 } else { budget });
            if let Some(next) = entries.get(count) {
                page.next_offset = Some(next.offset);
                page.notices.push(format!("These are {count} of {} entries; a query narrows them.", entries.len()));
            }
            entries.truncate(count);
            budget = budget.saturating_sub(outline::json_chars(&entries));
            page.outline = Some(entries);
        }
        if self.request.wants_links() {
            let mut links = links::all(self.snapshot(), terms.as_ref());
            if links.is_empty() {
                page.notices.push(format!("The page has no links{narrowed}."));
            }
            let count = fitting(&links, budget);
            if count < links.len() {
                let way_on = "a query narrows them, and a larger budget gives more";
                page.notices.push(format!("These are {count} of {} links; {way_on}.", links.len()));
            }
            links.truncate(count);
            page.links = Some(links);
        }
    }
}

/// How many of the first items fit the budget as JSON. One always does, so that a caller gets on.
fn fitting(items: &[impl serde::Serialize], budget: usize) -> usize {
    let mut used = 0;
    let fits = |item: &_| {
        used += json!(item).to_string().chars().count() + 1;
        used <= budget
    };
    items.iter().take_while(fits).count().max(1).min(items.len())
}
