//! The reader's one way to the network, for pages and for all that a browser asks. It applies the guard and the
//! limits, and words what goes wrong.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::Body;
use ureq::http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header};
use url::Url;

use super::body::{self, Decoded};
use super::failure::{self, Attempt};
use super::guard::{self, Guard, Passage};
use super::limits::HostPlace;
use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::read::address::Policy;
use crate::settings;
use crate::sys::http::{HttpClient, HttpRequest, Tunnel, redirect};
use crate::sys::sync::Cancel;

const HTTPS_PORT: u16 = 443;

pub struct PageClient {
    http: HttpClient,
    guard: Guard,
    timeout: Duration,
    closing: Cancel,
}

/// In the extensions of the response to an http address that was asked for over HTTPS.
#[derive(Clone)]
pub struct Upgraded(pub Url);

impl PageClient {
    pub fn new(context: &Context, config: &Config) -> Result<Self> {
        let http = HttpClient::new(settings::proxy::rule(context, config)?, &context.env, config.ca_file.as_deref());
        Ok(Self::with(http, Policy::allowing(&config.allow_hosts), Duration::from_millis(config.timeout_ms)))
    }

    /// A client for the requests that the scripts of this page make. They can post forms, so those of a public
    /// page are kept even from the private hosts that the user lets us read.
    pub fn for_scripts_of(&self, page: &Url) -> Self {
        let policy = if self.guard.policy.allows(page) { self.guard.policy.clone() } else { Policy::default() };
        Self::with(self.http.clone(), policy, self.timeout)
    }

    fn with(http: HttpClient, policy: Policy, timeout: Duration) -> Self {
        Self { guard: Guard::new(policy, http.proxies.clone(), timeout), http, timeout, closing: Cancel::default() }
    }

    /// Differs between two clients if one might be refused what the other gets.
    pub fn rules_for(&self, url: &Url) -> String {
        format!("{:?} {:?} {}", self.guard.policy, self.http.trust, self.proxy_address(url))
    }

    /// Empty for a direct connection.
    pub fn proxy_address(&self, url: &Url) -> String {
        self.http.proxies.for_url(url).map(|proxy| proxy.address).unwrap_or_default()
    }

    /// Whether the address is of the user's own network, by what is written or by where its name leads.
    pub fn is_private(&self, url: &Url) -> bool {
        self.guard.policy.is_private(url)
            || self.guard.admit(url, &self.closing).is_err_and(|error| error.code == Code::AddressRefused)
    }

    /// Follows no redirect. Any status that comes from the site is an answer.
    pub fn send(&self, method: Method, url: &Url, headers: HeaderMap, body: &[u8]) -> Result<Response<Body>> {
        let began = Instant::now();
        let mut passage = self.guard.admit(url, &self.closing)?;
        let secure = passage.upgrade(url);
        let target = secure.as_ref().unwrap_or(url);
        // It gives up in time to say why, before the read's own time is up.
        let place = HostPlace::take(target, began + self.timeout.mul_f32(0.75), &self.closing)?;

        let attempt = Attempt { url, proxy: passage.proxy.clone(), timeout: self.timeout };
        let mut request = self.request(target, passage)?;
        (request.method, request.headers, request.body) = (method, headers, body.to_vec());
        request.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        request.timeouts.total = Some(self.timeout);
        // A site without HTTPS may leave its port silent, and must still be refused in time.
        request.timeouts.connect = secure.as_ref().map(|_| self.timeout / 3);
        let mut response = request.send().map_err(|cause| match (&secure, attempt.proxy_fault(&cause)) {
            (Some(_), None) => {
                guard::unvouched(url, &format!("over HTTPS: {}", cause.to_string().trim_start_matches("io: ")))
            }
            _ => attempt.failure(cause),
        })?;

        // A request over plain HTTP gets the proxy's refusal as if it were the site's.
        if let Some(proxy) = attempt.proxy.filter(|_| response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED) {
            return Err(failure::of_proxy_login(url, &proxy));
        }
        if let Some(secure) = secure {
            if redirect::target(&secure, &response).as_ref() == Some(url) {
                return Err(guard::unvouched(url, "it redirects from HTTPS back to HTTP"));
            }
            response.extensions_mut().insert(Upgraded(secure));
        }
        response.extensions_mut().insert(Arc::new(place));
        Ok(response)
    }

    pub fn receive(&self, url: &Url, response: &mut Response<Body>) -> Result<Decoded> {
        body::read(response, body::MAX_BYTES).map_err(|cause| self.failure(url, cause))
    }

    /// A connection to the host and port of `url`, whose scheme only chooses the proxy.
    pub fn connect(&self, url: &Url) -> Result<Tunnel> {
        let passage = self.guard.admit(url, &self.closing)?;
        // The browser checks the certificate, where there is one.
        if passage.needs_certificate && url.port_or_known_default() != Some(HTTPS_PORT) {
            return Err(guard::unvouched(url, "this is not the port of HTTPS"));
        }
        self.request(url, passage)?.tunnel(self.timeout).map_err(|cause| self.failure(url, cause))
    }

    /// Interrupts the requests that are under way, and refuses new ones.
    pub fn close(&self) {
        self.closing.cancel();
    }

    pub fn timed_out(&self, url: &Url) -> Error {
        self.failure(url, ureq::Error::Timeout(ureq::Timeout::Global))
    }

    pub fn failure(&self, url: &Url, cause: ureq::Error) -> Error {
        Attempt { url, proxy: self.http.proxies.for_url(url), timeout: self.timeout }.failure(cause)
    }

    fn request(&self, url: &Url, passage: Passage) -> Result<HttpRequest> {
        self.closing.check()?;
        let mut request = self.http.request_through(url, passage.proxy.as_ref())?.only_to(passage.addresses);
        request.cancel = self.closing.clone();
        Ok(request)
    }
}
