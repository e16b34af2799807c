//! Each way in which an instance fails to give results, with its code and its fix.

use serde_json::Value;
use ureq::Timeout;

use super::client::{Access, MAX_REPLY_BYTES, Response};
use super::text::{self, MAX_TITLE};
use crate::config::Endpoint;
use crate::error::{Code, Error, Remedy};
use crate::sys::http;

const CHECK_ADDRESS: &str = "check that baseURL is the address of SearXNG itself, with its subpath if it has one";
const CHECK_RUNNING: &str = "check that the instance is running and that baseURL is its address";

pub fn of_transport(endpoint: &Endpoint, cause: &ureq::Error) -> Error {
    let name = endpoint.name();
    let unreachable = |why: &dyn std::fmt::Display, hint| {
        Error::new(Code::Unreachable, text::single_spaced(&format!("cannot reach {name}: {why}")), hint)
    };
    match cause {
        ureq::Error::Timeout(Timeout::Connect | Timeout::Resolve) => {
            unreachable(&"no connection in time", CHECK_RUNNING)
        }
        ureq::Error::Timeout(_) => Error::new(
            Code::Timeout,
            format!("{name} did not answer in time"),
            "try again, name faster engines, or allow longer with `searxng-bootstrap config set timeoutMs N`",
        ),
        ureq::Error::BodyExceedsLimit(_) | ureq::Error::LargeResponseHeader(..) => Error::new(
            Code::TooLarge,
            format!("the reply of {name} is too large: the limit is {} MiB", MAX_REPLY_BYTES >> 20),
            format!("name fewer engines, and {CHECK_ADDRESS}"),
        ),
        _ if let Some(hint) = http::authorities::hint(&cause.to_string()) => unreachable(cause, hint).with_remedy(None),
        ureq::Error::ConnectProxyFailed(_) => {
            unreachable(cause, "check the proxy in HTTPS_PROXY, or name this host in NO_PROXY")
        }
        ureq::Error::Io(cause) => unreachable(cause, CHECK_RUNNING),
        _ => unreachable(cause, CHECK_RUNNING),
    }
}

pub fn of_status(endpoint: &Endpoint, response: &Response, access: &Access) -> Error {
    let said = serde_json::from_slice(&response.body).ok().and_then(|body| complaint(&body, access));
    let answered = format!("{} answered HTTP {}", endpoint.name(), response.status);
    let answered = said.as_ref().map_or(answered.clone(), |said| format!("{answered} ({said})"));
    let (code, meaning, hint) = match (response.status, &access.credential) {
        (300..400, _) => return of_redirect(endpoint, response),
        (401, None) => (
            Code::Unauthorized,
            ": it wants a credential".into(),
            "store one with `searxng-bootstrap config set apiKey`; it is sent only while baseURL and authHeader are those it was stored for",
        ),
        (401, Some(sent)) => (
            Code::Unauthorized,
            format!(": it did not accept the credential in {}", sent.header),
            "ask its operator for the header and the value; set them with `searxng-bootstrap config set authHeader NAME` and `config set apiKey`",
        ),
        (407, _) => (
            Code::Unauthorized,
            ": the proxy on the way wants a login".into(),
            "put it in HTTP_PROXY, or name this host in NO_PROXY",
        ),
        (403, _) => (
            Code::JsonDisabled,
            ": it refuses JSON".into(),
            "add json to search.formats in its settings.yml and restart it. If json is there, a proxy in front of it may be denying access: check the credential",
        ),
        (429, _) => (
            Code::RateLimited,
            ": it limits this client".into(),
            "its limiter allows 4 JSON searches an hour; its operator must add this machine to pass_ip in limiter.toml, or turn server.limiter and server.public_instance off",
        ),
        (400, _) if said.is_some() => (Code::InvalidQuery, String::new(), "change that parameter, or leave it out"),
        (500.., _) => (Code::InstanceError, String::new(), "try again; if it goes on, the instance's log says why"),
        _ => (Code::InstanceError, String::new(), CHECK_ADDRESS),
    };
    let error = Error::new(code, format!("{answered}{meaning}"), hint);
    match (code, response.status) {
        // The cure is a variable, or in the operator's hands.
        (_, 407 | 429) => error.with_remedy(None),
        (Code::InstanceError, ..500) => error.with_remedy(Remedy::ChangeOption),
        (_, 503) => error.with_status(response.status),
        _ => error,
    }
}

fn of_redirect(endpoint: &Endpoint, response: &Response) -> Error {
    let target = response.location.as_ref().map_or("nowhere".into(), http::shown);
    let hint = match &response.location {
        Some(to) if to.path() == endpoint.url("").path() && endpoint.contains(to) => {
            "SearXNG's limiter sends clients it distrusts to the front page; its operator must add this machine to pass_ip in limiter.toml"
        }
        Some(to) if to.origin() == endpoint.url("").origin() => {
            "set baseURL to the final address, or allow redirects within this origin with `searxng-bootstrap config set followRedirects true`"
        }
        _ => {
            "a redirect to another origin is never followed. If the instance has moved, set baseURL to that address; in a raw query, leave out !!bangs"
        }
    };
    Error::new(Code::RedirectRefused, format!("{} redirects to {target:.MAX_TITLE$}", endpoint.name()), hint)
}

pub fn of_page(endpoint: &Endpoint, response: &Response) -> Error {
    let what = if response.body.trim_ascii_start().starts_with(b"<") { "an HTML page" } else { "something else" };
    let hint = format!("{CHECK_ADDRESS}, and that no login page or bot check stands in front of it");
    Error::new(Code::NotJson, format!("{} answered with {what} instead of JSON", endpoint.name()), hint)
}

pub fn of_foreign_json(endpoint: &Endpoint, body: &Value, access: &Access) -> Error {
    let said = complaint(body, access).map(|said| format!(" ({said})")).unwrap_or_default();
    let message = format!("{} answered, but not as SearXNG does{said}", endpoint.name());
    Error::new(Code::InstanceError, message, CHECK_ADDRESS).with_remedy(Remedy::ChangeOption)
}

// A gateway may quote the credential that it refuses.
fn complaint(body: &Value, access: &Access) -> Option<String> {
    let secret = access.credential.as_ref().and_then(|sent| sent.value.rsplit(' ').next());
    let said = body["error"].as_str()?;
    text::line(&secret.map_or(said.to_owned(), |secret| said.replace(secret, "***")).into(), MAX_TITLE)
}
