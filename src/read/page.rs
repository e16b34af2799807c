//! What `read` gives of a page: a part, the passages for a query, or its outline and links.

use serde::Serialize;

use super::document::{Kind, Link, Via};
use super::fragment::Target;
use super::outline::OutlineEntry;
use super::passages::{self, Haystack};
use super::snapshot::{Snapshot, is_table_without_header};
use super::{links, outline};
use crate::words::Terms;

/// The outline of a page that does not fit takes at most one part in so many of the budget.
const OUTLINE_DIVISOR: usize = 10;
const MAX_CONTEXT_TITLES: usize = 3;

/// Serialises as `read --json` prints it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    /// After redirects.
    pub url: String,
    pub title: String,
    #[serde(flatten)]
    pub credits: Credits,
    pub markdown: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline: Option<Vec<OutlineEntry>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<Vec<Link>>,
    pub content_type: String,
    pub total_chars: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    pub notices: Vec<String>,
}

/// Where a text comes from.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Credits {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
}

/// A request, as it applies to one copy of the page.
pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    pub offset: usize,
    pub target: Option<Target>,
    pub query: Option<&'a str>,
    pub outline: bool,
    pub links: bool,
}

impl View<'_> {
    pub fn page(&self, budget: usize) -> Page {
        let mut page = Page::empty(self.snapshot);
        if self.outline || self.links {
            self.add_lists(&mut page, budget);
            return page;
        }
        let fits = self.snapshot.total_chars - self.offset <= budget;
        match self.query {
            // A query is about the whole page, and all of that fits.
            Some(_) if fits => self.add_part(&mut page, self.offset, None, budget),
            Some(query) if self.add_passages(&mut page, query, budget) => {}
            _ => self.add_part(&mut page, self.start(), self.target.as_ref().and_then(|target| target.end), budget),
        }
        page
    }

    fn start(&self) -> usize {
        self.target.as_ref().map_or(self.offset, |target| target.offset)
    }

    fn add_part(&self, page: &mut Page, start: usize, end: Option<usize>, mut budget: usize) {
        let snapshot = self.snapshot;
        let end = end.unwrap_or(snapshot.total_chars);
        let fits = end - start <= budget;
        // A caller that gives an offset has had the outline.
        if !fits && self.offset == 0 {
            let least_shown = start + budget / 2;
            let entries = outline::short(snapshot, least_shown, &[], budget / OUTLINE_DIVISOR);
            budget -= outline::chars(&entries);
            page.outline = Some(entries);
        }
        let end = if fits { end } else { snapshot.end_of_part(start, budget) };
        page.markdown = snapshot.text(start..end).to_owned();
        page.next_offset = Some(end).filter(|end| *end < snapshot.total_chars);
        page.outline.iter_mut().for_each(|entries| entries.retain(|entry| entry.offset >= end));
        page.outline.take_if(|entries| entries.is_empty());
        if start > self.offset {
            page.notices.push(format!("This starts at offset {start}, where the address's #fragment points."));
        }
        page.notices.extend(self.context_of(start));
    }

    /// A part is an exact stretch of the page, so what it stands under is said beside it.
    fn context_of(&self, start: usize) -> Option<String> {
        let blocks = self.snapshot.blocks();
        let above = self.snapshot.document.ancestors(self.snapshot.block_at(start));
        let title = |at: usize| match blocks[at].kind {
            Kind::Table { .. } => format!("{:.200}", blocks[at].text.as_str()),
            _ => outline::title(&blocks[at]),
        };
        let labels = above.filter(|&at| self.snapshot.introduces(at) && !is_table_without_header(&blocks[at]));
        let mut titles: Vec<_> = labels.take(MAX_CONTEXT_TITLES).map(title).collect();
        titles.reverse();
        (!titles.is_empty()).then(|| format!("This part starts under: {}", titles.join(" > ")))
    }

    /// Says whether any passage matches.
    fn add_passages(&self, page: &mut Page, query: &str, budget: usize) -> bool {
        let haystack = Haystack {
            snapshot: self.snapshot,
            offset: self.offset,
            target: self.target.as_ref().map(|target| target.block),
        };
        let outline_budget = budget / OUTLINE_DIVISOR;
        let kept_free = outline::chars(&outline::short(self.snapshot, self.offset, &[], outline_budget));
        let Some(found) = passages::of_page(haystack, query, budget, kept_free) else {
            page.notices.push("No passage matches the query, so this is the page in order.".to_owned());
            return false;
        };
        let left = budget - found.text.chars().count();
        let entries = outline::short(self.snapshot, self.offset, &found.runners_up, left.min(outline_budget));
        page.outline = Some(entries).filter(|entries| !entries.is_empty());
        page.markdown = found.text;
        page.notices.push(passages::NOTICE.to_owned());
        page.notices.extend(found.notice);
        true
    }

    fn add_lists(&self, page: &mut Page, mut budget: usize) {
        let terms = self.query.map(Terms::of);
        let narrowed = if terms.is_some() { " that match the query" } else { "" };
        if self.outline {
            let mut entries = outline::all(self.snapshot, self.start(), terms.as_ref());
            if entries.is_empty() {
                page.notices.push(format!("The page has no headings{narrowed}."));
            }
            let count = outline::fitting(&entries, if self.links { budget / 2 } else { budget });
            if let Some(next) = entries.get(count) {
                page.next_offset = Some(next.offset).filter(|_| count > 0);
                page.notices.push(format!("These are {count} of {} entries; a query narrows them.", entries.len()));
            }
            entries.truncate(count);
            budget -= outline::chars(&entries);
            page.outline = Some(entries);
        }
        if self.links {
            let mut links = links::all(self.snapshot, terms.as_ref());
            if links.is_empty() {
                page.notices.push(format!("The page has no links{narrowed}."));
            }
            let count = links::fitting(&links, budget);
            if count < links.len() {
                let way_on = "a query narrows them, and a larger budget gives more";
                page.notices.push(format!("These are {count} of {} links; {way_on}.", links.len()));
            }
            links.truncate(count);
            page.links = Some(links);
        }
    }
}

impl Page {
    fn empty(snapshot: &Snapshot) -> Self {
        let document = &snapshot.document;
        Self {
            url: document.url.clone(),
            title: document.title.clone(),
            credits: Credits::of(snapshot),
            markdown: String::new(),
            outline: None,
            links: None,
            content_type: document.content_type.clone(),
            total_chars: snapshot.total_chars,
            next_offset: None,
            notices: Vec::new(),
        }
    }

    /// The lines above the text. A title that the page begins with is not said twice.
    pub fn heading(&self) -> String {
        let first_line = self.markdown.lines().next().unwrap_or_default();
        let is_repeated = self.title.is_empty() || first_line.trim_start_matches(['#', ' ']) == self.title;
        let lines = [(!is_repeated).then(|| self.title.clone()), Some(self.url.clone()), self.credits.line()];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    /// The text, the outline and the links.
    pub fn body(&self) -> String {
        let list = |heading: &str, lines: String| if lines.is_empty() { lines } else { format!("{heading}{lines}") };
        let parts = [
            self.markdown.trim_end().to_owned(),
            list(outline::HEADING, self.outline.iter().flatten().map(OutlineEntry::line).collect()),
            list(links::HEADING, self.links.iter().flatten().map(links::line).collect()),
        ];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }
}

impl Credits {
    pub fn of(snapshot: &Snapshot) -> Self {
        let document = &snapshot.document;
        Self { published_at: document.published_at.clone(), author: document.author.clone(), via: document.via }
    }

    pub fn line(&self) -> Option<String> {
        let via = self.via.map(|via| match via {
            Via::Alternate => "via the page's Markdown alternate",
            Via::Data => "via the page's embedded data",
            Via::Raw => "via the raw file",
            Via::Browser => "via a browser",
        });
        let facts = [
            self.published_at.as_ref().map(|date| format!("published {date}")),
            self.author.as_ref().map(|author| format!("by {author}")),
            via.map(str::to_owned),
        ];
        Some(facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")).filter(|line| !line.is_empty())
    }
}
