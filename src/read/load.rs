//! From an address to a document. When the page's own HTML has no content, its Markdown alternate, the data in it
//! and the user's browser are tried, in that order.

pub mod browser;
pub mod detour;
mod embedded;
pub mod examine;
mod feed;
mod forge;
mod refresh;
mod shell;
pub mod worker;

use std::sync::LazyLock;
use std::time::Instant;

use url::Url;

use self::examine::{Reading, Task, Thin};
use self::shell::Scripts;
use self::worker::Standby;
use super::document::{Document, Kind, Via};
use super::download::{self, Download};
use super::fetch::{self, Fetched, PageFetcher, Trail, Validators};
use crate::config::BrowserChoice;
use crate::error::{Code, Error, Result};
use crate::sys::sync::Semaphore;

const NOT_FOUND: u16 = 404;
const CUT: &str = "The download broke off, so the end of the page may be missing.";

/// Together with the limit on each, this bounds the memory of the workers.
static WORKERS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(4));

pub enum Loaded {
    Page {
        document: Box<Document>,
        /// Only if the page's own answer is all that the document was made from.
        validators: Option<Validators>,
        is_cut: bool,
    },
    /// The site says that the copy with the known validators is still right.
    Unchanged,
}

/// One read under way.
struct Load<'a> {
    fetcher: &'a PageFetcher<'a>,
    trail: Trail,
    standby: Standby,
}

/// With `is_raw`, the document is the body as text, unconverted.
pub fn load(fetcher: &PageFetcher, url: Url, is_raw: bool, known: Option<&Validators>) -> Result<Loaded> {
    browser::remove_leftovers(fetcher.context);
    let task = if is_raw { Task::Source } else { Task::Content };
    Load { fetcher, trail: Trail::starting_at(&url), standby: Standby::begin() }.run(url, task, known)
}

impl Load<'_> {
    fn run(mut self, asked: Url, task: Task, known: Option<&Validators>) -> Result<Loaded> {
        let mut url = asked.clone();
        loop {
            let raw_failure = match forge::raw_address(&url).map(|raw| self.substitute(raw, task)) {
                Some(Ok(file)) => {
                    let document = Box::new(self.arrived_at(&url, forge::as_raw(file)));
                    return Ok(Loaded::Page { document, validators: None, is_cut: false });
                }
                Some(Err(error)) if is_final(&error) => return Err(error),
                // A folder has no raw file.
                Some(Err(error)) if error.fields.status == Some(NOT_FOUND) && !forge::is_blob(&url) => None,
                Some(Err(error)) => Some(error),
                None => None,
            };
            let Some(mut fetched) = self.fetcher.get(url, &mut self.trail, self.fetcher.deadline, known)? else {
                return Ok(Loaded::Unchanged);
            };
            let (here, is_cut) = (&fetched.download.url.clone(), fetched.is_cut);
            let validators = fetched.validators.take().filter(|_| raw_failure.is_none());
            let (mut document, validators) = match self.convert(fetched, task)? {
                Reading::Whole(document) => (document, validators),
                Reading::Thin(thin) => {
                    let stands_alone = thin.alternate.is_none()
                        && (matches!(thin.scripts, Scripts::NotNeeded) || self.fetcher.browser == BrowserChoice::Off);
                    (self.look_further(here, *thin)?, validators.filter(|_| stands_alone))
                }
                Reading::Redirect(target) => {
                    url = self.trail.follow(here, &target)?;
                    continue;
                }
            };
            if let Some(error) = raw_failure.filter(|_| document.via.is_none() && forge::raw_address(here).is_some()) {
                document
                    .notices
                    .push(format!("The raw file could not be read ({error}), so this is the page about it."));
            }
            document.notices.extend(detour::notice(&asked, here));
            let document = if document.via == Some(Via::Browser) { document } else { self.arrived_at(here, document) };
            return Ok(Loaded::Page { document: Box::new(document), validators, is_cut });
        }
    }

    /// A file that stands for the page. Its host may be blocked where the page's is not, so it gets half of the time.
    fn substitute(&self, url: Url, task: Task) -> Result<Document> {
        let now = Instant::now();
        let deadline = now + self.fetcher.deadline.saturating_duration_since(now) / 2;
        let fetched = self.fetcher.get(url, &mut self.trail.clone(), deadline, None)?;
        // Apps answer every address with their shell, and forges with their sign-in page.
        if let Some(file) = fetched.filter(|it| !download::is_html(&download::media_type(&it.download)))
            && let Reading::Whole(document) = self.convert(file, task)?
        {
            return Ok(document);
        }
        Err(Error::new(Code::PageFailed, "a web page came in its place", "use another source"))
    }

    fn look_further(&self, url: &Url, thin: Thin) -> Result<Document> {
        // What the shell declares is about the shell, and not about one of its routes.
        if self.trail.route().is_none() {
            if let Some(alternate) = self.alternate(url, &thin) {
                return Ok(alternate);
            }
            self.fetcher.cancel.check()?;
            if let Some(data) = thin.data {
                return Ok(Document { via: Some(Via::Data), ..data });
            }
        }
        let is_allowed = self.fetcher.browser != BrowserChoice::Off;
        let (mut own, doubt) = match (thin.own, thin.scripts) {
            (own, Scripts::NotNeeded) => return own,
            (Err(_), _) if is_allowed => return self.in_browser(url),
            (Err(error), _) => return Err(error),
            (Ok(own), _) if !is_allowed => (own, "the option `browser` is off".to_owned()),
            (Ok(own), _) => match self.in_browser(url) {
                Ok(drawn) if shell::text_length(&drawn) > shell::text_length(&own) => return Ok(drawn),
                Ok(_) => return Ok(own),
                Err(error) if error.code == Code::Cancelled => return Err(error),
                Err(error) => (own, error.message),
            },
        };
        own.notices.push(format!("The page may show more with JavaScript, which was not run: {doubt}."));
        Ok(own)
    }

    fn alternate(&self, page: &Url, thin: &Thin) -> Option<Document> {
        let url = self.trail.clone().follow(page, thin.alternate.as_ref()?).ok()?;
        let found = self.substitute(url, Task::Markdown);
        let mut found = found.inspect_err(|error| log::debug!("the Markdown alternate failed: {error}")).ok()?;
        if thin.own.as_ref().is_ok_and(|own| shell::text_length(own) >= shell::text_length(&found)) {
            return None;
        }
        let has_title = found.blocks.iter().any(|block| block.kind == Kind::Section { level: 1 });
        if !has_title && !thin.title.is_empty() {
            found.title.clone_from(&thin.title);
        }
        Some(Document { via: Some(Via::Alternate), ..found })
    }

    fn in_browser(&self, url: &Url) -> Result<Document> {
        let mut url = url.clone();
        url.set_fragment(self.trail.route());
        self.fetcher.progress.set_converting(false);
        let drawn = browser::draw(self.fetcher, &url, &self.trail.cookies_for(&url))?;
        let mut document = match self.in_worker(drawn.download, Task::Drawn, None) {
            Ok(Reading::Whole(document)) => document,
            Ok(_) => return Err(shell::still_empty()),
            Err(error) if error.code == Code::NoContent => {
                return Err(Error { message: [vec![error.message], drawn.notices].concat().join(". "), ..error });
            }
            Err(error) => return Err(error),
        };
        document.notices.extend(drawn.notices);
        Ok(Document { via: Some(Via::Browser), ..document })
    }

    fn convert(&self, fetched: Fetched, task: Task) -> Result<Reading> {
        let mut reading = self.in_worker(fetched.download, task, fetched.refresh.as_deref())?;
        if fetched.is_cut {
            reading.documents().for_each(|document| document.notices.push(CUT.to_owned()));
        }
        Ok(reading)
    }

    fn in_worker(&self, mut download: Download, task: Task, refresh: Option<&str>) -> Result<Reading> {
        let cancel = self.fetcher.cancel;
        if let Some(fragment) = self.trail.converter_fragment() {
            download.url.set_fragment(Some(fragment));
        }
        let _worker =
            WORKERS.acquire_unless(Instant::now() + worker::MAX_WAIT, cancel)?.ok_or_else(fetch::of_busy_reader)?;
        worker::convert(&self.standby, &download, task, refresh, cancel)
    }

    /// A document has the page's address, whatever stood for it, with the fragment that a redirect gave.
    fn arrived_at(&self, url: &Url, document: Document) -> Document {
        let mut url = url.clone();
        url.set_fragment(self.trail.anchor());
        Document { url: url.into(), ..document }
    }
}

/// Whether the page about a file has nothing to add to this failure of the file itself.
fn is_final(error: &Error) -> bool {
    matches!(error.code, Code::Cancelled | Code::UnsupportedContent | Code::TooLarge | Code::NoContent)
}
