//! What one read has met on its way: redirects, a fragment and cookies.

use cookie_store::CookieStore;
use ureq::http::{HeaderMap, HeaderValue, header};
use url::Url;

use crate::error::{Code, Error, Result};
use crate::read::address;

pub const MAX_REDIRECTS: usize = 10;
/// Some sites send Markdown to those who ask for it first.
const ACCEPT: &str = "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8";

#[derive(Clone)]
pub struct Trail {
    /// Of every kind, also those that a page's text makes.
    redirects: usize,
    /// The last one that an address had. As in a browser, a redirect with none keeps it.
    fragment: Option<String>,
    converter_fragment: Option<String>,
    cookies: CookieStore,
}

impl Trail {
    pub fn starting_at(url: &Url) -> Self {
        let converter_fragment = url.fragment().filter(|it| address::is_for_converter(it)).map(str::to_owned);
        let fragment = url.fragment().filter(|_| converter_fragment.is_none()).map(str::to_owned);
        Self { redirects: 0, fragment, converter_fragment, cookies: CookieStore::default() }
    }

    /// The address that a redirect of any kind leads to.
    pub fn follow(&mut self, from: &Url, target: &str) -> Result<Url> {
        self.redirects += 1;
        if self.redirects > MAX_REDIRECTS {
            return Err(too_many_redirects());
        }
        let url = from.join(target).map_err(|_| failed("the page redirects to an invalid address".into()))?;
        if let Some(fragment) = url.fragment() {
            self.fragment = Some(fragment.to_owned());
        }
        address::for_request(url)
    }

    /// The page of an app that the fragment names.
    pub fn route(&self) -> Option<&str> {
        self.fragment.as_deref().filter(|fragment| address::is_route(fragment))
    }

    /// The place in the page that a redirect named.
    pub fn anchor(&self) -> Option<&str> {
        self.fragment.as_deref().filter(|fragment| !fragment.is_empty() && !address::is_route(fragment))
    }

    pub fn converter_fragment(&self) -> Option<&str> {
        self.converter_fragment.as_deref()
    }

    pub fn cookies_for(&self, url: &Url) -> Vec<(&str, &str)> {
        self.cookies.get_request_values(url).collect()
    }

    pub(super) fn keep_cookies(&mut self, url: &Url, cookies: &[String]) {
        for cookie in cookies {
            // A browser too passes over a cookie that is malformed, or is for another site.
            let _ = self.cookies.parse(cookie, url);
        }
    }

    pub(super) fn headers_for(&self, url: &Url) -> HeaderMap {
        let mut headers = HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static(ACCEPT))]);
        let pairs: Vec<_> = self.cookies_for(url).iter().map(|(name, value)| format!("{name}={value}")).collect();
        if let Some(cookies) = HeaderValue::try_from(pairs.join("; ")).ok().filter(|cookies| !cookies.is_empty()) {
            headers.insert(header::COOKIE, cookies);
        }
        headers
    }
}

pub fn too_many_redirects() -> Error {
    failed(format!("the page redirects more than {MAX_REDIRECTS} times; it may need a login"))
}

fn failed(message: String) -> Error {
    Error::new(Code::PageFailed, message, "use another source")
}
