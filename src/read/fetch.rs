//! Downloads one page, through its redirects. No credential is ever sent, and a cookie lives for one read.

mod body;
mod client;
mod failure;
mod guard;
mod limits;
mod merge;
mod pauses;
mod trail;

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use ureq::http::{HeaderMap, HeaderName, Method, StatusCode, header};
use url::Url;

use self::body::Received;
pub use self::body::{MAX_BYTES, text_of};
pub use self::client::PageClient;
use self::client::Upgraded;
pub use self::failure::{of_busy_reader, of_response, too_large};
pub use self::limits::MemoryRoom;
pub use self::merge::MergedReads;
pub use self::trail::Trail;
use super::bot_check;
use super::download::{self, Download};
use crate::config::{BrowserChoice, Config};
use crate::error::Result;
use crate::home::Context;
use crate::home::cache::{Cache, CacheKind};
use crate::sys::http::redirect::{self, Hop};
use crate::sys::sync::Cancel;

/// What one read may do, and until when. Dropping it closes the read's connections.
pub struct PageFetcher<'a> {
    pub context: &'a Context,
    pub cancel: &'a Cancel,
    pub deadline: Instant,
    pub browser: BrowserChoice,
    pub client: Arc<PageClient>,
    pub progress: ReadProgress,
    /// For the large page that this read has in memory.
    pub room: RefCell<Option<MemoryRoom>>,
    pauses: Cache,
}

/// Tells whoever waits for a read that its page has arrived, and that only work on this machine is left.
#[derive(Clone, Default)]
pub struct ReadProgress(Arc<AtomicBool>);

pub struct Fetched {
    pub download: Download,
    /// The body ended before its end was marked.
    pub is_cut: bool,
    /// The header that does what `<meta http-equiv="refresh">` does.
    pub refresh: Option<String>,
    pub validators: Option<Validators>,
}

/// With these, a site can be asked whether a page has changed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Validators {
    url: String,
    etag: Option<String>,
    last_modified: Option<String>,
}

/// The answer to one request.
struct SiteResponse {
    url: Url,
    headers: HeaderMap,
    /// No body means that the page has not changed.
    hop: Hop<Option<Received>>,
}

impl<'a> PageFetcher<'a> {
    pub fn new(
        context: &'a Context,
        config: &Config,
        client: Arc<PageClient>,
        progress: ReadProgress,
        cancel: &'a Cancel,
    ) -> Self {
        let deadline = Instant::now() + Duration::from_millis(config.timeout_ms);
        let pauses = Cache::open(&context.layout, CacheKind::Refusals, config.cache_ms > 0);
        let browser = config.browser.clone();
        Self { context, cancel, deadline, browser, client, progress, room: RefCell::default(), pauses }
    }

    /// Gives nothing if the copy that `known` describes is still right.
    pub fn get(
        &self,
        url: Url,
        trail: &mut Trail,
        deadline: Instant,
        known: Option<&Validators>,
    ) -> Result<Option<Fetched>> {
        self.progress.set_converting(false);
        let arrived = redirect::follow(url, trail::MAX_REDIRECTS, |url| -> Result<_> {
            let SiteResponse { url, headers, hop } = self.ask(url.clone(), trail, deadline, known)?;
            trail.keep_cookies(&url, &headers.get_all(header::SET_COOKIE).iter().map(text_of).collect::<Vec<_>>());
            Ok(match hop {
                Hop::Redirect(target) => Hop::Redirect(trail.follow(&url, target.as_str())?),
                Hop::Arrived(body) => Hop::Arrived((url, headers, body)),
            })
        });
        let (url, headers, body) = arrived?.ok_or_else(trail::too_many_redirects)?;
        self.progress.set_converting(true);
        body.map(|body| self.unpack(url, &headers, &body)).transpose()
    }

    /// Waits until a page of this size may be held in memory, in place of the one that this read held.
    pub fn make_room(&self, bytes: u64) -> Result<()> {
        self.room.take();
        self.room.replace(MemoryRoom::take(bytes, self.cancel)?);
        Ok(())
    }

    fn ask(&self, mut url: Url, trail: &Trail, deadline: Instant, known: Option<&Validators>) -> Result<SiteResponse> {
        url.set_fragment(None);
        pauses::check(&self.pauses, &self.client, &url)?;
        let mut headers = trail.headers_for(&url);
        headers.extend(known.into_iter().flat_map(|known| known.conditions(&url)));
        let (client, pauses, asked) = (self.client.clone(), self.pauses.clone(), url.clone());
        let answer = self.cancel.race(deadline, move || exchange(&client, &pauses, asked, headers));
        answer.unwrap_or_else(|| Err(self.client.timed_out(&url)))
    }

    fn unpack(&self, url: Url, headers: &HeaderMap, received: &Received) -> Result<Fetched> {
        let mut body = received.decode(body::SMALL_BYTES);
        if matches!(body, Err(ureq::Error::BodyExceedsLimit(_))) {
            self.make_room(received.max_size())?;
            body = received.decode(MAX_BYTES);
            let size = body.as_ref().map_or(0, |body| body.bytes.len());
            self.room.borrow_mut().iter_mut().for_each(|room| room.shrink_to(size));
        }
        let body = body.map_err(|cause| self.client.failure(&url, cause))?;
        let [content_type, refresh, etag, last_modified] =
            [header::CONTENT_TYPE, header::REFRESH, header::ETAG, header::LAST_MODIFIED]
                .map(|name| header_text(headers, name));
        let has_validators = !body.is_cut && (etag.is_some() || last_modified.is_some());
        let validators = has_validators.then(|| Validators { url: url.to_string(), etag, last_modified });
        let download = Download { url, content_type: content_type.unwrap_or_default(), body: body.bytes };
        Ok(Fetched { download, is_cut: body.is_cut, refresh, validators })
    }
}

impl Drop for PageFetcher<'_> {
    fn drop(&mut self) {
        self.client.close();
    }
}

impl ReadProgress {
    pub fn is_converting(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn set_converting(&self, is_converting: bool) {
        self.0.store(is_converting, Ordering::Relaxed);
    }
}

impl Validators {
    /// The headers for a request to `url`. Another address on the way gets none.
    fn conditions(&self, url: &Url) -> HeaderMap {
        let pairs = [(header::IF_NONE_MATCH, &self.etag), (header::IF_MODIFIED_SINCE, &self.last_modified)];
        let pairs = pairs.into_iter().filter(|_| self.url == url.as_str());
        pairs.filter_map(|(name, value)| Some((name, value.as_ref()?.try_into().ok()?))).collect()
    }
}

fn exchange(client: &PageClient, pauses: &Cache, asked: Url, headers: HeaderMap) -> Result<SiteResponse> {
    let is_conditional = headers.contains_key(header::IF_NONE_MATCH) || headers.contains_key(header::IF_MODIFIED_SINCE);
    let mut response = client.send(Method::GET, &asked, headers, &[])?;
    let url = response.extensions().get().map_or(asked, |Upgraded(url)| url.clone());
    let is_check = bot_check::is_declared(response.headers());
    let hop = match (redirect::target(&url, &response), response.status()) {
        (Some(target), _) if !is_check => Hop::Redirect(target),
        (_, StatusCode::NOT_MODIFIED) if is_conditional => Hop::Arrived(None),
        (_, status) if status.is_success() && !is_check => {
            download::check_type(&header_text(response.headers(), header::CONTENT_TYPE).unwrap_or_default())?;
            Hop::Arrived(Some(body::receive(&mut response, MAX_BYTES).map_err(|cause| client.failure(&url, cause))?))
        }
        _ => {
            let (pause, refusal) = (pauses::asked_for(&response), of_response(&url, response));
            return Err(match pause {
                Some(pause) => pauses::begin(pauses, client, &url, refusal, pause),
                None => refusal,
            });
        }
    };
    Ok(SiteResponse { url, headers: std::mem::take(response.headers_mut()), hop })
}

pub fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<String> {
    headers.get(name).map(text_of)
}
