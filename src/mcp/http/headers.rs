//! What a request's headers say: who calls, and in which revision.

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, HeaderName};

use crate::jsonrpc::{Message, RpcError};
use crate::mcp::clients::Needs;
use crate::mcp::protocol::{self, STATELESS};
use crate::sys::digest;

pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub const KEEP_ALIVE: HeaderName = HeaderName::from_static("keep-alive");
const REVISION: &str = "mcp-protocol-version";
const HEADER_MISMATCH: i32 = -32020;
const MAX_CLIENT_NAME: usize = 64;

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = text(headers, AUTHORIZATION.as_str())?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// Older revisions name the client only to `initialize`. It sends this id back with each request, and so
/// tells any process its name. None is given to a client whose name makes no difference.
pub fn session_for(message: &Message) -> Option<String> {
    let client = protocol::client_name(&message.params)?;
    let is_needed = message.method == protocol::INITIALIZE && Needs::of(client) != Needs::default();
    is_needed.then(|| format!("{}.{}", hex::encode(format!("{client:.MAX_CLIENT_NAME$}")), digest::random()))
}

pub fn needs_of_session(headers: &HeaderMap) -> Option<Needs> {
    let (client, _) = text(headers, SESSION.as_str())?.split_once('.')?;
    Some(Needs::of(str::from_utf8(&hex::decode(client).ok()?).ok()?))
}

/// The stateless revision repeats parts of the body in headers, for gateways. The two must agree.
pub fn check_against(headers: &HeaderMap, message: &Message) -> Result<(), RpcError> {
    let in_header = text(headers, REVISION);
    let in_body = protocol::revision(&message.params);
    if message.method == protocol::INITIALIZE && in_body.is_none() {
        return Ok(());
    }
    if in_header.zip(in_body).is_some_and(|(in_header, in_body)| in_header != in_body) {
        return Err(mismatch(REVISION));
    }
    protocol::check_revision(in_header)?;
    protocol::check_meta(&message.params)?;
    match (in_header, in_body) {
        (Some(STATELESS), None) => return Err(protocol::lacks(protocol::REVISION_KEY)),
        (_, Some(STATELESS)) => {}
        _ => return Ok(()),
    }
    let mut repeated = vec![(REVISION, in_body), ("mcp-method", Some(&message.method))];
    if message.method == protocol::CALL {
        repeated.push(("mcp-name", message.params["name"].as_str()));
    }
    let differing = repeated.into_iter().find(|(name, value)| decoded(headers, name).as_deref() != *value);
    differing.map_or(Ok(()), |(name, _)| Err(mismatch(name)))
}

fn mismatch(header: &str) -> RpcError {
    let message = format!("the header {header} is missing, or differs from the body");
    RpcError::usage(HEADER_MISMATCH, message, "send the same value in both")
}

fn decoded(headers: &HeaderMap, name: &str) -> Option<String> {
    let value = text(headers, name)?;
    match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(value.to_owned()),
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
