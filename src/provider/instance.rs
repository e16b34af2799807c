//! The HTTP side of one instance. Connections stay open between requests.

use std::io::{self, ErrorKind, Read};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use serde_json::Value;
use url::Url;

use super::{Catalogue, Query, Reply, refusal};
use crate::config::{Config, Credential, Endpoint};
use crate::context::Context;
use crate::environment::Environment;
use crate::error::{Code, Result};
use crate::http;

pub(super) const MAX_REPLY_BYTES: u64 = 8 << 20;
const MAX_REDIRECTS: usize = 3;
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
const IDLE_CONNECTIONS: usize = 32;
/// Room for the longest query, percent-encoded.
const BUFFER_BYTES: usize = 64 << 10;
const CATALOGUE_LIFE: Duration = Duration::from_secs(300);

pub struct Instance {
    endpoint: Endpoint,
    agent: ureq::Agent,
    catalogue: Mutex<Option<(Instant, Arc<Catalogue>)>>,
}

/// What an existing instance is trusted with. The default, for the managed server, is nothing.
#[derive(Default)]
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

impl Instance {
    pub fn new(endpoint: Endpoint, env: &Environment) -> Result<Self> {
        let settings = http::settings_for(&endpoint.url(""), env)?
            // SearXNG's limiter refuses a client that takes no HTML or no gzip.
            .accept("application/json, */*;q=0.1")
            .accept_encoding("gzip")
            .input_buffer_size(BUFFER_BYTES)
            .output_buffer_size(BUFFER_BYTES)
            .timeout_connect(Some(CONNECT_PATIENCE))
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS);
        Ok(Self { endpoint, agent: settings.build().into(), catalogue: Mutex::default() })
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

    pub fn config(&self, access: &Access, deadline: Instant) -> Result<Value> {
        self.json(self.endpoint.url("config"), "*", access, deadline)
    }

    /// Nothing when the instance answers, but keeps its engines to itself.
    pub fn catalogue(&self, access: &Access, deadline: Instant) -> Result<Option<Arc<Catalogue>>> {
        let catalogue = match self.config(access, deadline) {
            Err(error) if matches!(error.code, Code::Unreachable | Code::Timeout) => return Err(error),
            config => config.ok().and_then(|config| Catalogue::read(&config)).map(Arc::new),
        };
        let stamped = catalogue.clone().map(|catalogue| (Instant::now(), catalogue));
        *self.catalogue.lock().unwrap_or_else(PoisonError::into_inner) = stamped;
        Ok(catalogue)
    }

    pub fn recent_catalogue(&self) -> Option<Arc<Catalogue>> {
        let kept = self.catalogue.lock().unwrap_or_else(PoisonError::into_inner).clone();
        kept.filter(|(read_at, _)| read_at.elapsed() < CATALOGUE_LIFE).map(|(_, catalogue)| catalogue)
    }

    /// Even a refusal shows that something serves, and a restart would not change it.
    pub fn is_up(&self, path: &str, access: &Access, patience: Duration) -> bool {
        self.get(&self.endpoint.url(path), "*", access, Instant::now() + patience)
            .is_ok_and(|response| response.status < 500)
    }

    fn json(&self, mut url: Url, language: &str, access: &Access, deadline: Instant) -> Result<Value> {
        let mut redirects = if access.follow_redirects { MAX_REDIRECTS } else { 0 };
        loop {
            let response = match self.get(&url, language, access, deadline) {
                // The server may have closed a kept connection at the moment it was used.
                Err(ureq::Error::Io(cause)) if was_cut(&cause) => self.get(&url, language, access, deadline),
                response => response,
            };
            let response = response.map_err(|cause| refusal::of_transport(&self.endpoint, &cause))?;
            match &response.location {
                Some(next) if redirects > 0 && next.origin() == url.origin() => {
                    (url, redirects) = (next.clone(), redirects - 1)
                }
                _ if response.status != 200 => return Err(refusal::of_status(&self.endpoint, &response, access)),
                _ => {
                    return serde_json::from_slice(&response.body)
                        .map_err(|_| refusal::of_page(&self.endpoint, &response));
                }
            }
        }
    }

    fn get(&self, url: &Url, language: &str, access: &Access, deadline: Instant) -> Result<Response, ureq::Error> {
        let left =
            deadline.checked_duration_since(Instant::now()).ok_or(ureq::Error::Timeout(ureq::Timeout::Global))?;
        let mut request = self.agent.get(url.as_str()).header("Accept-Language", language);
        if let Some(credential) = access.credential.as_ref().filter(|_| self.endpoint.contains(url)) {
            request = request.header(&credential.header, &credential.value);
        }
        if access.forwarded_for {
            request = request.header("X-Forwarded-For", "127.0.0.1");
        }
        let (head, body) = request.config().timeout_global(Some(left)).build().call()?.into_parts();
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        if body.content_length().is_some_and(|length| length > MAX_REPLY_BYTES) {
            return Err(ureq::Error::BodyExceedsLimit(MAX_REPLY_BYTES));
        }
        let mut body = bounded(body.into_reader())?;
        if header("content-encoding").is_some_and(|coding| coding.eq_ignore_ascii_case("gzip")) && !body.is_empty() {
            body = bounded(GzDecoder::new(body.as_slice()))?;
        }
        let location = header("location").filter(|_| head.status.is_redirection()).and_then(|to| url.join(to).ok());
        Ok(Response { status: head.status.as_u16(), location, body })
    }
}

fn bounded(reader: impl Read) -> Result<Vec<u8>, ureq::Error> {
    let mut bytes = Vec::new();
    reader.take(MAX_REPLY_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_REPLY_BYTES { Err(ureq::Error::BodyExceedsLimit(MAX_REPLY_BYTES)) } else { Ok(bytes) }
}

fn was_cut(cause: &io::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(cause.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
}
