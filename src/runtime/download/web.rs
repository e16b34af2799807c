//! Downloads one address into one file: resumes, retries within a budget, gives up on a stall.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use ureq::http::Response;
use url::Url;

use super::failure::{DownloadFailure, OTHER_WAYS, too_large};
use crate::error::{Code, Error, IoContext, Result};
use crate::sys::environment::Environment;
use crate::sys::http::redirect::{self, Hop};
use crate::sys::http::{self, HttpClient, HttpTimeouts};

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;
/// Bytes a second. Anything slower over a whole `Timeouts::stall` is a stall.
const MIN_SPEED: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Timeouts {
    connect: Duration,
    stall: Duration,
    min_speed: u64,
    retries_no_answer: bool,
}

impl Timeouts {
    /// For the only source there is.
    pub fn full(env: &Environment) -> Self {
        let seconds = env.get("SEARXNG_BOOTSTRAP_STALL_SECONDS").and_then(|text| text.parse().ok());
        let stall = Duration::from_secs(seconds.unwrap_or(30).clamp(1, 3600));
        Self { connect: stall.min(Duration::from_secs(15)), stall, min_speed: MIN_SPEED, retries_no_answer: true }
    }

    /// For a source that has another behind it.
    pub const BRIEF: Self = Self {
        connect: Duration::from_secs(5),
        stall: Duration::from_secs(5),
        min_speed: 50 * MIN_SPEED,
        retries_no_answer: false,
    };
}

pub struct FileDownload<'a> {
    pub url: &'a Url,
    pub name: &'a str,
    /// Bytes already in this file are kept, if the server can go on from there.
    pub path: &'a Path,
    pub exact_size: Option<u64>,
    pub max_size: u64,
    pub timeouts: Timeouts,
    pub client: &'a HttpClient,
    pub on_progress: &'a dyn Fn(u64),
}

enum AttemptError {
    /// The server answered, and may do better.
    Transient {
        cause: String,
        wait: Option<Duration>,
    },
    /// No connection, no answer, or a trickle.
    NoAnswer(String),
    Final(DownloadFailure),
}

impl From<Error> for AttemptError {
    fn from(error: Error) -> Self {
        Self::Final(error.into())
    }
}

impl From<DownloadFailure> for AttemptError {
    fn from(failure: DownloadFailure) -> Self {
        Self::Final(failure)
    }
}

impl FileDownload<'_> {
    pub fn run(&self) -> Result<(), DownloadFailure> {
        let mut failures = 0;
        let mut furthest = self.bytes_kept();
        loop {
            let (cause, wait) = match self.attempt() {
                Ok(()) => return Ok(()),
                Err(AttemptError::Final(failure)) => return Err(failure),
                Err(AttemptError::NoAnswer(cause)) if !self.timeouts.retries_no_answer => {
                    return Err(self.failed(&cause));
                }
                Err(AttemptError::NoAnswer(cause)) => (cause, None),
                Err(AttemptError::Transient { cause, wait }) => (cause, wait),
            };
            // A link that breaks often but keeps advancing is worth following to the end.
            if self.bytes_kept() > furthest + (1 << 20) {
                (failures, furthest) = (0, self.bytes_kept());
            }
            failures += 1;
            if failures == ATTEMPTS {
                return Err(self.failed(&format!("{cause}, in {ATTEMPTS} attempts")));
            }
            std::thread::sleep(wait.unwrap_or(FIRST_PAUSE * (1 << (failures - 1))).min(LONGEST_PAUSE));
        }
    }

    fn attempt(&self) -> Result<(), AttemptError> {
        let kept = self.bytes_kept();
        let mut response = self.request(kept)?;
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let status = response.status().as_u16();
        let answered = format!("the server answered {}", response.status());
        let start = match status {
            200 => 0,
            206 if header("content-range").is_some_and(|range| range.starts_with(&format!("bytes {kept}-"))) => kept,
            206 | 416 => {
                crate::sys::disk::remove(self.path)?;
                let cause = format!("{answered} to a resumed request");
                return Err(AttemptError::Transient { cause, wait: Some(Duration::ZERO) });
            }
            408 | 429 | 500..=599 => {
                return Err(AttemptError::Transient { cause: answered, wait: http::retry_after(response.headers()) });
            }
            // Object stores answer 403 for a file that they lack.
            _ => {
                return Err(
                    DownloadFailure { absent: matches!(status, 403 | 404 | 410), ..self.failed(&answered) }.into()
                );
            }
        };
        self.check_size(start.saturating_add(response.body().content_length().unwrap_or(0)))?;
        self.receive(&mut response.body_mut().as_reader(), start)
    }

    fn request(&self, from: u64) -> Result<Response<ureq::Body>, AttemptError> {
        let Timeouts { connect, stall, .. } = self.timeouts;
        let response = redirect::follow(self.url.clone(), MAX_REDIRECTS, |url| -> Result<_, AttemptError> {
            let mut request = self.client.request(url)?;
            request.timeouts = HttpTimeouts { total: None, connect: Some(connect), stall: Some(stall) };
            let mut request = request.with_header("Accept-Encoding", "identity");
            if from > 0 {
                request = request.and_then(|request| request.with_header("Range", &format!("bytes={from}-")));
            }
            let response = request.and_then(|request| request.send()).map_err(|cause| self.unanswered(&cause))?;
            match redirect::target(url, &response) {
                Some(next) if next.scheme() == "https" || next.scheme() == url.scheme() => Ok(Hop::Redirect(next)),
                Some(next) => {
                    Err(self.failed(&format!("it redirects to {}, which is not HTTPS", http::shown(&next))).into())
                }
                None => Ok(Hop::Arrived(response)),
            }
        });
        response?.ok_or_else(|| self.failed(&format!("it redirects more than {MAX_REDIRECTS} times")).into())
    }

    fn receive(&self, body: &mut impl Read, mut size: u64) -> Result<(), AttemptError> {
        let opened = if size == 0 { File::create(self.path) } else { File::options().append(true).open(self.path) };
        let mut file = opened.or_cannot("write", self.path)?;
        let mut buffer = vec![0; 64 << 10];
        let mut window = (Instant::now(), size);
        let cut =
            |size| AttemptError::Transient { cause: format!("the connection was cut after {size} bytes"), wait: None };
        let stalled = |size| AttemptError::NoAnswer(format!("the transfer stalled after {size} bytes"));
        loop {
            let count = match body.read(&mut buffer).map_err(ureq::Error::from) {
                Ok(0) if self.exact_size.is_some_and(|whole| size < whole) => return Err(cut(size)),
                Ok(0) => return Ok(()),
                Ok(count) => count,
                Err(ureq::Error::Timeout(_)) => return Err(stalled(size)),
                Err(_) => return Err(cut(size)),
            };
            size += count as u64;
            self.check_size(size)?;
            file.write_all(&buffer[..count]).or_cannot("write", self.path)?;
            (self.on_progress)(size);
            if window.0.elapsed() >= self.timeouts.stall {
                if size - window.1 < self.timeouts.min_speed * self.timeouts.stall.as_secs() {
                    return Err(stalled(size));
                }
                window = (Instant::now(), size);
            }
        }
    }

    fn check_size(&self, size: u64) -> Result<()> {
        if size <= self.max_size {
            return Ok(());
        }
        crate::sys::disk::remove(self.path)?;
        Err(too_large(self.name, &http::shown(self.url), self.max_size))
    }

    fn unanswered(&self, cause: &ureq::Error) -> AttemptError {
        let text = cause.to_string();
        match (cause, http::authorities::hint(&text)) {
            (ureq::Error::Timeout(_), _) => AttemptError::NoAnswer("there was no answer in time".into()),
            (_, Some(hint)) => {
                let mut failure = self.failed(&text);
                failure.error.hint = hint.into();
                failure.into()
            }
            _ => AttemptError::NoAnswer(text.trim_start_matches("io: ").to_owned()),
        }
    }

    fn bytes_kept(&self) -> u64 {
        self.path.metadata().map_or(0, |found| found.len())
    }

    fn failed(&self, cause: &str) -> DownloadFailure {
        let folder = http::shown(&self.url.join(".").unwrap_or_else(|_| self.url.clone()));
        let cause = format!("from {folder}: {cause}");
        let error = Error::new(Code::DownloadFailed, format!("cannot download {} {cause}", self.name), OTHER_WAYS);
        DownloadFailure { error, absent: false, cause: Some(cause) }
    }
}
