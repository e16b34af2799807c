//! The pauses that sites ask for with `Retry-After`. No process of the profile asks such a site before its time.

use std::time::Duration;

use ureq::http::{Response, StatusCode};
use url::Url;

use super::client::PageClient;
use super::{failure, limits};
use crate::error::{Error, Result};
use crate::home::cache::{Cache, Cached};
use crate::sys::http;

pub fn check(cache: &Cache, client: &PageClient, url: &Url) -> Result<()> {
    match cache.get::<(Error, Duration)>(&key(client, url)) {
        Some(Cached { value: (refusal, pause), age }) => Err(failure::with_wait(refusal, pause.saturating_sub(age))),
        None => Ok(()),
    }
}

pub fn asked_for<B>(response: &Response<B>) -> Option<Duration> {
    let is_busy = matches!(response.status(), StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
    http::retry_after(response.headers()).filter(|pause| is_busy && !pause.is_zero())
}

/// Returns the refusal with its pause.
pub fn begin(cache: &Cache, client: &PageClient, url: &Url, refusal: Error, pause: Duration) -> Error {
    cache.put(&key(client, url), &(&refusal, pause), pause);
    failure::with_wait(refusal, pause)
}

/// A site counts requests by the address that they come from, which a proxy changes.
fn key(client: &PageClient, url: &Url) -> String {
    format!("{} {}", limits::site_of(url), client.proxy_address(url))
}
