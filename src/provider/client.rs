//! The HTTP side of one instance. Connections stay open between requests.

use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use serde_json::Value;
use url::Url;

use super::{Catalogue, Query, Reply, refusal};
use crate::config::{Config, Credential, Endpoint};
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::sys::environment::Environment;
use crate::sys::http::redirect::{self, Hop};
use crate::sys::http::{self, HttpClient, HttpRequest, HttpTimeouts, ProxyRule};
use crate::sys::sync::locked;

pub(super) const MAX_REPLY_BYTES: u64 = 8 << 20;
/// A parsed value takes up to 250 bytes, however short its text is. A real reply has a few thousand.
const MAX_REPLY_VALUES: usize = 250_000;
const MAX_REDIRECTS: usize = 3;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CATALOGUE_LIFE: Duration = Duration::from_secs(300);

pub struct SearxngClient {
    endpoint: Endpoint,
    http: HttpClient,
    catalogue: Mutex<Option<(Instant, Arc<Catalogue>)>>,
}

/// What an existing instance is trusted with. The default, for the managed server, is nothing.
#[derive(Clone, Default)]
pub struct Access {
    pub credential: Option<Credential>,
    follow_redirects: bool,
    forwarded_for: bool,
}

pub(super) struct Response {
    pub status: u16,
    pub location: Option<Url>,
    pub body: Vec<u8>,
}

impl Access {
    pub fn to(context: &Context, config: &Config, endpoint: &Endpoint) -> Result<Self> {
        let credential = Credential::to_send(context, config, endpoint)?;
        Ok(Self { credential, follow_redirects: config.follow_redirects, forwarded_for: config.forwarded_for })
    }
}

impl SearxngClient {
    pub fn new(endpoint: Endpoint, env: &Environment) -> Result<Self> {
        Self::through(endpoint, ProxyRule::of_environment(env), env)
    }

    pub fn through(endpoint: Endpoint, proxies: ProxyRule, env: &Environment) -> Result<Self> {
        Ok(Self { endpoint, http: HttpClient::new(proxies, env, None), catalogue: Mutex::default() })
    }

    /// For a server on this machine, which no proxy stands in front of, even on a LAN address.
    pub fn local(url: &str) -> Result<Self> {
        Self::through(Endpoint::parse(url)?, ProxyRule::default(), &Environment::default())
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Asks once. Failed engines are part of the reply, not an error.
    pub fn search(&self, query: &Query, access: &Access, deadline: Instant) -> Result<Reply> {
        let mut url = self.endpoint.url("search");
        query.write_into(&mut url);
        let body = self.json(url, &query.accept_language(), access, deadline)?;
        Reply::read(&body).ok_or_else(|| refusal::of_foreign_json(&self.endpoint, &body, access))
    }

    /// Asks anew, and keeps the answer for `recent_catalogue`.
    pub fn catalogue(&self, access: &Access, deadline: Instant) -> Result<Arc<Catalogue>> {
        *locked(&self.catalogue) = None;
        let config = self.json(self.endpoint.url("config"), "*", access, deadline)?;
        let catalogue = Catalogue::of_config(&config).map(Arc::new).ok_or_else(|| {
            let message = format!("{} does not list its engines at /config", self.endpoint.name());
            Error::new(Code::NotJson, message, "check that this address is a SearXNG's")
        })?;
        *locked(&self.catalogue) = Some((Instant::now(), catalogue.clone()));
        Ok(catalogue)
    }

    pub fn recent_catalogue(&self) -> Option<Arc<Catalogue>> {
        let kept = locked(&self.catalogue).clone();
        kept.filter(|(read_at, _)| read_at.elapsed() < CATALOGUE_LIFE).map(|(_, catalogue)| catalogue)
    }

    /// Even a refusal shows that something serves, and a restart would not change it.
    pub fn is_up(&self, path: &str, access: &Access, timeout: Duration) -> bool {
        self.get(&self.endpoint.url(path), "*", access, Instant::now() + timeout)
            .is_ok_and(|response| response.status < 500)
    }

    fn json(&self, url: Url, language: &str, access: &Access, deadline: Instant) -> Result<Value> {
        let mut redirects = 0..if access.follow_redirects { MAX_REDIRECTS } else { 0 };
        let response = redirect::follow(url, MAX_REDIRECTS, |url| -> Result<_> {
            let response = self.get(url, language, access, deadline)?;
            Ok(match &response.location {
                Some(next) if next.origin() == url.origin() && redirects.next().is_some() => {
                    Hop::Redirect(next.clone())
                }
                _ => Hop::Arrived(response),
            })
        });
        let response = response?.expect("the last redirect is an answer");
        if count_values(&response.body) > MAX_REPLY_VALUES {
            let name = self.endpoint.name();
            let message = format!("the reply of {name} is too large: the limit is {MAX_REPLY_VALUES} JSON values");
            return Err(Error::new(Code::TooLarge, message, "name fewer engines, and check that this is a SearXNG"));
        }
        if response.status != 200 {
            return Err(refusal::of_status(&self.endpoint, &response, access));
        }
        serde_json::from_slice(&response.body).map_err(|_| refusal::of_page(&self.endpoint, &response))
    }

    fn get(&self, url: &Url, language: &str, access: &Access, deadline: Instant) -> Result<Response> {
        let response = match self.send(self.http.request(url)?, url, language, access, deadline) {
            // As when the server is being restarted.
            Err(cause) if http::was_cut(&cause) => self.send(self.http.request(url)?, url, language, access, deadline),
            response => response,
        };
        response.map_err(|cause| refusal::of_transport(&self.endpoint, &cause))
    }

    fn send(
        &self,
        request: HttpRequest,
        url: &Url,
        language: &str,
        access: &Access,
        deadline: Instant,
    ) -> Result<Response, ureq::Error> {
        // SearXNG's limiter refuses a client that takes no HTML or no gzip.
        let mut request = (request.with_header("Accept", "application/json, */*;q=0.1")?)
            .with_header("Accept-Encoding", "gzip")?
            .with_header("Accept-Language", language)?;
        if let Some(credential) = access.credential.as_ref().filter(|_| self.endpoint.contains(url)) {
            request = request.with_header(&credential.header, &credential.value)?;
        }
        if access.forwarded_for {
            request = request.with_header("X-Forwarded-For", "127.0.0.1")?;
        }
        let total = Some(deadline.saturating_duration_since(Instant::now()));
        request.timeouts = HttpTimeouts { total, connect: Some(CONNECT_TIMEOUT), stall: None };
        let response = request.send()?;
        let location = redirect::target(url, &response);
        let (head, body) = response.into_parts();
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        if body.content_length().is_some_and(|length| length > MAX_REPLY_BYTES) {
            return Err(ureq::Error::BodyExceedsLimit(MAX_REPLY_BYTES));
        }
        let mut body = bounded(body.into_reader())?;
        if header("content-encoding").is_some_and(|coding| coding.eq_ignore_ascii_case("gzip")) && !body.is_empty() {
            body = bounded(GzDecoder::new(body.as_slice()))?;
        }
        Ok(Response { status: head.status.as_u16(), location, body })
    }
}

fn bounded(reader: impl Read) -> Result<Vec<u8>, ureq::Error> {
    let mut bytes = Vec::new();
    reader.take(MAX_REPLY_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_REPLY_BYTES { Err(ureq::Error::BodyExceedsLimit(MAX_REPLY_BYTES)) } else { Ok(bytes) }
}

/// Without parsing. A list or an object takes room for several values, so it counts as three.
fn count_values(json: &[u8]) -> usize {
    if !matches!(json.trim_ascii_start().first(), Some(b'{' | b'[')) {
        return 0;
    }
    let mut count = 0;
    let mut is_in_text = false;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => is_in_text = !is_in_text,
            b',' if !is_in_text => count += 1,
            b']' | b'}' if !is_in_text => count += 3,
            _ => {}
        }
    }
    count
}
