//! Reads a web page as Markdown, within a budget. It needs no SearXNG.

mod address;
mod batch;
mod bot_check;
mod budget;
mod cache;
mod convert;
mod document;
mod download;
mod fetch;
mod formats;
mod fragment;
#[cfg(fuzzing)]
pub mod fuzz;
mod html;
mod links;
mod load;
mod outline;
mod page;
mod passages;
mod pdf;
mod reader;
mod request;
mod snapshot;
mod sources;
mod view;

use serde_json::json;

pub use self::batch::{BatchEntry, PageBatch};
pub use self::budget::MAX_CHARS;
pub use self::load::browser::finding as browser_finding;
pub use self::load::worker;
pub use self::page::{Page, ReadError};
pub use self::reader::Reader;
use self::reader::WantedCopy;
pub use self::request::ReadRequest;
pub use self::sources::{Evidence, Listing, ReadSources, Searched};
use self::view::PageView;
use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::sys::parallel;
use crate::sys::sync::Cancel;

const WAY_ON: &str = "An offset reads on.";

impl Reader {
    pub fn read(&self, context: &Context, config: &Config, request: &ReadRequest, cancel: &Cancel) -> Result<Page> {
        let budget = request.checked_budget()?;
        let view = self.view(context, config, request, &request.url, cancel)?;
        let (mut page, is_shortened) = budget.spend(|chars| view.page(chars), |page| json!(page).to_string().len());
        page.notices.extend(is_shortened.then(|| budget::shortened(WAY_ON)));
        self.record(&view.copy, page.next_offset);
        Ok(page)
    }

    /// Reads the pages at once. One that fails does not fail the rest.
    pub fn read_all(
        &self,
        context: &Context,
        config: &Config,
        request: &ReadRequest,
        urls: &[String],
        cancel: &Cancel,
    ) -> Result<PageBatch> {
        let budget = request.checked_budget()?;
        if urls.len() > 1 && request.offset.is_some_and(|offset| offset > 0) {
            return Err(Error::new(
                Code::InvalidQuery,
                "an offset is a place in one page",
                "give it with that page alone",
            ));
        }
        let views = parallel::map(urls, urls.len(), |url| {
            let mut view = self.view(context, config, request, url, cancel)?;
            view.copy.give_up_room();
            Ok(view)
        });
        cancel.check()?;
        let make = |chars| PageBatch::new(urls, &views, chars);
        let (mut batch, is_shortened) = budget.spend(make, |batch| json!(batch).to_string().len());
        let mut notice = is_shortened.then(|| budget::shortened(WAY_ON));
        for (entry, view) in batch.pages.iter_mut().zip(&views) {
            if let (BatchEntry::Read(page), Ok(view)) = (entry, view) {
                page.notices.extend(notice.take());
                self.record(&view.copy, page.next_offset);
            }
        }
        Ok(batch)
    }

    fn view<'a>(
        &self,
        context: &Context,
        config: &Config,
        request: &'a ReadRequest,
        url: &str,
        cancel: &Cancel,
    ) -> Result<PageView<'a>> {
        let (address, in_address) = fragment::without_offset(url);
        let offset = request.offset.filter(|offset| *offset > 0).unwrap_or(in_address);
        let wanted = WantedCopy { address, is_raw: request.raw == Some(true), offset };
        PageView::new(self.copy(context, config, wanted, cancel)?, request, address, offset)
    }
}
