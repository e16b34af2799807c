//! Says why a page did not come: whose fault it is, and whether trying again can help.

use std::io::ErrorKind;
use std::time::Duration;

use ureq::Body;
use ureq::http::{Response, StatusCode};
use url::Url;

use super::body;
use crate::error::{Code, Error, Remedy};
use crate::read::bot_check;
use crate::sys::http::{self, NamedProxy, UnknownProxy, authorities};
use crate::sys::logins::masked;

/// A longer error page is no bot check.
const MAX_ERROR_PAGE_BYTES: u64 = 1_000_000;
/// Enough of one to recognise it.
const ERROR_PAGE_START: usize = 64_000;
const OTHER_SOURCE: &str = "use another source";

/// A request that has failed.
pub struct Attempt<'a> {
    pub url: &'a Url,
    pub proxy: Option<NamedProxy>,
    pub timeout: Duration,
}

impl Attempt<'_> {
    pub fn failure(&self, cause: ureq::Error) -> Error {
        let text = match &cause {
            ureq::Error::Timeout(_) => return self.timed_out(),
            ureq::Error::BodyExceedsLimit(limit) => return too_large(*limit),
            ureq::Error::HostNotFound => "its name could not be looked up".to_owned(),
            ureq::Error::Other(inner) => inner.to_string(),
            ureq::Error::Io(inner) => inner.to_string(),
            _ => cause.to_string(),
        };
        self.lasting(&cause, &text).or_else(|| self.proxy_fault(&cause)).unwrap_or_else(|| {
            unreachable(self.url, self.proxy.as_ref(), &text, "check the address and try again, or use another source")
        })
    }

    pub fn proxy_fault(&self, cause: &ureq::Error) -> Option<Error> {
        proxy_fault(self.url, self.proxy.as_ref()?, cause)
    }

    /// A fault that a second try would meet again.
    fn lasting(&self, cause: &ureq::Error, text: &str) -> Option<Error> {
        let lasting = |why: &str, hint: &str| unreachable(self.url, self.proxy.as_ref(), why, hint).with_remedy(None);
        if let Some(hint) = authorities::hint(text) {
            // Some agents keep variables from the programs that they start.
            let hint = hint.replace("name it in SSL_CERT_FILE", "run `searxng-bootstrap config set caFile FILE`");
            return Some(lasting(text, &format!("trying again will not help; {hint}")));
        }
        let hint = "trying again will not help; use another source";
        let is_plain_answer = text.contains("corrupt message");
        match cause {
            _ if is_plain_answer && self.url.scheme() == "https" => {
                let plain = http::shown(self.url).replacen("https", "http", 1);
                Some(lasting("that port does not speak HTTPS", &format!("try it with http://, as in {plain}")))
            }
            _ if text.contains("peer is incompatible") || text.contains("fatal alert") => {
                Some(lasting(&format!("no secure connection could be agreed ({text})"), hint))
            }
            ureq::Error::LargeResponseHeader(..) => Some(lasting("its headers are too large", hint)),
            ureq::Error::Protocol(fault) => Some(lasting(&format!("its answer is not valid HTTP ({fault})"), hint)),
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => Some(lasting(text, "check the address")),
            ureq::Error::Io(inner) if inner.kind() == ErrorKind::InvalidData => Some(lasting(text, hint)),
            _ => None,
        }
    }

    fn timed_out(&self) -> Error {
        let mut error = timed_out(host(self.url), self.timeout);
        error.message += &through(self.proxy.as_ref());
        error
    }
}

pub fn timed_out(host: &str, timeout: Duration) -> Error {
    let message = format!("{host} did not send the page within {} s", timeout.as_secs_f32());
    Error::new(Code::Timeout, message, "try again, or use another source")
}

pub fn of_proxy_login(url: &Url, proxy: &NamedProxy) -> Error {
    let why = if proxy.address.contains('@') { "the proxy refuses that login" } else { "the proxy asks for a login" };
    blame_proxy(url, proxy, why, "give its address as user:password@host:port")
}

pub fn of_response(url: &Url, mut response: Response<Body>) -> Error {
    let status = response.status();
    let is_declared_check = bot_check::is_declared(response.headers());
    let may_be_check = matches!(status.as_u16(), 401 | 403 | 405 | 429 | 503);
    let mut reads_as_check = || {
        let page = body::read(&mut response, MAX_ERROR_PAGE_BYTES).map(|page| page.bytes).unwrap_or_default();
        bot_check::is_mentioned(&String::from_utf8_lossy(&page[..page.len().min(ERROR_PAGE_START)]))
    };
    if is_declared_check || (may_be_check && reads_as_check()) {
        let who = format!("{} answered HTTP {} with", host(url), status.as_u16());
        return bot_check::error(&who).with_status(status.as_u16());
    }
    of_status(url, status)
}

/// For a site that has said when it may be asked again.
pub fn with_wait(error: Error, wait: Duration) -> Error {
    let error = error.with_retry_after(wait);
    let seconds = error.fields.retry_after.unwrap_or_default();
    match error.fields.bot_check {
        true => error,
        false => Error { hint: format!("it asks for a pause of {seconds} s; use another source meanwhile"), ..error },
    }
}

pub fn of_busy_host(url: &Url, open: usize) -> Error {
    let message = format!("{} has not answered {open} other requests yet, so this one was not sent", host(url));
    Error::new(Code::Timeout, message, "try again later, or use another source")
}

pub fn of_busy_reader() -> Error {
    Error::new(Code::RateLimited, "too many pages are being read at once", "try again in a moment")
}

fn of_status(url: &Url, status: StatusCode) -> Error {
    let may_pass = status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error();
    let hint = match status {
        StatusCode::NOT_FOUND | StatusCode::GONE => "check the address, or search for the page's new one",
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "it needs a login or refuses programs; use another source",
        _ if may_pass => "try again later, or use another source",
        _ => OTHER_SOURCE,
    };
    Error::new(Code::PageFailed, format!("{} answered HTTP {status}", host(url)), hint)
        .with_remedy(may_pass.then_some(Remedy::Retry))
        .with_status(status.as_u16())
}

/// Behind a proxy we connect to nothing else, so a connection that fails is the proxy's.
fn proxy_fault(url: &Url, proxy: &NamedProxy, cause: &ureq::Error) -> Option<Error> {
    let is_dead = |kind| {
        matches!(kind, ErrorKind::ConnectionRefused | ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable)
    };
    match cause {
        ureq::Error::Io(inner) if is_dead(inner.kind()) => {
            Some(blame_proxy(url, proxy, "the proxy takes no connection", "start it"))
        }
        ureq::Error::Other(inner) if inner.is::<UnknownProxy>() => {
            Some(blame_proxy(url, proxy, &inner.to_string(), "check its address"))
        }
        ureq::Error::ConnectProxyFailed(reason) if reason.contains("407") => Some(of_proxy_login(url, proxy)),
        // These are a SOCKS proxy's words.
        ureq::Error::Io(inner) if inner.to_string().contains("auth") => Some(of_proxy_login(url, proxy)),
        _ => None,
    }
}

fn blame_proxy(url: &Url, proxy: &NamedProxy, why: &str, cure: &str) -> Error {
    if proxy.is_chosen() {
        let hint = format!("{cure}; `searxng-bootstrap proxy set URL` changes it, and `proxy unset` removes it");
        return unreachable(url, Some(proxy), why, &hint).with_remedy(Remedy::SetProxy);
    }
    let hint = format!("{cure}; it is named by {}, which can be changed or removed", proxy.named_by);
    unreachable(url, Some(proxy), why, &hint).with_remedy(None)
}

fn unreachable(url: &Url, proxy: Option<&NamedProxy>, why: &str, hint: &str) -> Error {
    Error::new(Code::Unreachable, format!("cannot read from {}{}: {why}", host(url), through(proxy)), hint)
}

fn through(proxy: Option<&NamedProxy>) -> String {
    proxy.map(|proxy| format!(" through the proxy {}", masked(&proxy.address))).unwrap_or_default()
}

pub fn too_large(limit: u64) -> Error {
    let message = format!("the page is larger than {} MB", limit / 1_000_000);
    Error::new(Code::TooLarge, message, "look for a smaller version of it, or use another source")
}

fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default()
}
