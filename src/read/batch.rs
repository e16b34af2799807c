//! Several pages in one reply, within one budget.

use serde::Serialize;

use super::page::{Page, ReadError};
use super::view::PageView;
use crate::error::{Error, Result};
use crate::sys::logins::masked;
use crate::sys::text::printable;

const MAX_URL_CHARS: usize = 2000;

/// Serialises as `read --json` prints it for several addresses.
#[derive(Serialize)]
pub struct PageBatch {
    /// One for each address, in order.
    pub pages: Vec<BatchEntry>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum BatchEntry {
    Read(Box<Page>),
    Failed { url: String, read_error: ReadError },
}

impl PageBatch {
    /// Each page has an equal share, and what one does not need goes to the others.
    pub(super) fn new(urls: &[String], views: &[Result<PageView>], budget: usize) -> Self {
        let entry = |(url, view): (&String, &Result<PageView>)| match view {
            Ok(view) => BatchEntry::Read(view.page(budget).into()),
            Err(error) => BatchEntry::Failed {
                url: format!("{:.MAX_URL_CHARS$}", printable(&masked(url))),
                read_error: ReadError(error.clone()),
            },
        };
        let mut pages: Vec<_> = urls.iter().zip(views).map(entry).collect();
        let mut wanting: Vec<(&mut Page, &PageView, usize)> = Vec::new();
        for (at, (entry, view)) in pages.iter_mut().zip(views).enumerate() {
            let (BatchEntry::Read(page), Ok(view)) = (entry, view) else { continue };
            let is_same = |(earlier, its_view, _): &&(&mut Page, &PageView, usize)| {
                its_view.copy.snapshot.digest == view.copy.snapshot.digest
                    && page.chars() > 0
                    && earlier.body() == page.body()
            };
            match wanting.iter().find(is_same) {
                Some((_, _, earlier)) => page.leave_out_as_repeat(earlier + 1),
                None => wanting.push((page, view, at)),
            }
        }
        wanting.sort_by_key(|(page, ..)| page.chars());
        let (mut left, count) = (budget, wanting.len());
        for (at, (page, view, _)) in wanting.into_iter().enumerate() {
            let share = (left / (count - at)).max(1);
            if page.chars() > share {
                *page = view.page(share);
            }
            left = left.saturating_sub(page.chars());
        }
        Self { pages }
    }

    /// The first page's, if none was read.
    pub fn failure(&self) -> Option<&Error> {
        let errors = self.pages.iter().map(|entry| match entry {
            BatchEntry::Read(_) => None,
            BatchEntry::Failed { read_error, .. } => Some(&read_error.0),
        });
        errors.collect::<Option<Vec<_>>>()?.first().copied()
    }

    /// Each page under its number. The notices stand beside their pages, and those of all pages come once, first.
    pub fn to_text(&self, way_on: impl Fn(&Page) -> Option<String>, failure: impl Fn(&ReadError) -> String) -> String {
        let read =
            || self.pages.iter().filter_map(|entry| if let BatchEntry::Read(page) = entry { Some(page) } else { None });
        let first_notices = read().next().into_iter().flat_map(|page| &page.notices);
        let common: Vec<_> =
            first_notices.filter(|notice| read().all(|page| page.notices.contains(notice))).cloned().collect();
        let pages = self.pages.iter().zip(1..).map(|(entry, number)| {
            let text = match entry {
                BatchEntry::Read(page) => {
                    let own: Vec<_> = page.notices.iter().filter(|notice| !common.contains(notice)).cloned().collect();
                    page.to_text(&own, way_on(page))
                }
                BatchEntry::Failed { url, read_error } => format!("{url}\n{}", failure(read_error)),
            };
            format!("=== Page {number} of {} ===\n{text}", self.pages.len())
        });
        Some(common.join("\n"))
            .filter(|text| !text.is_empty())
            .into_iter()
            .chain(pages)
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}
