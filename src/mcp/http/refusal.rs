//! Each way in which a request is turned away, with its status and its advice.

use hyper::StatusCode;
use hyper::header::{ALLOW, HeaderName, RETRY_AFTER, WWW_AUTHENTICATE};

use super::rate;
use crate::error::{Code, Error};
use crate::jsonrpc::MAX_MESSAGE_BYTES;

pub const PATH: &str = "/mcp";
pub const MAX_CALLS: usize = 256;

#[derive(Clone, Copy)]
pub enum Refusal {
    ForeignOrigin,
    UnknownPath,
    NoToken,
    WrongToken,
    NotPost,
    TooFast,
    TooLarge,
    CutShort,
    TooBusy,
}

impl Refusal {
    pub fn status(self) -> StatusCode {
        match self {
            Self::ForeignOrigin => StatusCode::FORBIDDEN,
            Self::UnknownPath => StatusCode::NOT_FOUND,
            Self::NoToken | Self::WrongToken => StatusCode::UNAUTHORIZED,
            Self::NotPost => StatusCode::METHOD_NOT_ALLOWED,
            Self::TooFast => StatusCode::TOO_MANY_REQUESTS,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::CutShort => StatusCode::BAD_REQUEST,
            Self::TooBusy => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    pub fn header(self) -> Option<(HeaderName, &'static str)> {
        match self {
            Self::NoToken => Some((WWW_AUTHENTICATE, "Bearer")),
            Self::WrongToken => Some((WWW_AUTHENTICATE, r#"Bearer error="invalid_token""#)),
            Self::NotPost => Some((ALLOW, "POST")),
            Self::TooFast | Self::TooBusy => Some((RETRY_AFTER, "1")),
            Self::ForeignOrigin | Self::UnknownPath | Self::TooLarge | Self::CutShort => None,
        }
    }

    pub fn error(self) -> Error {
        let token_hint =
            "send `Authorization: Bearer TOKEN`; on the server, `searxng-bootstrap mcp --print-token` shows it";
        let later = "try again in a moment";
        match self {
            Self::ForeignOrigin => {
                let hint = "on the server, allow it with `searxng-bootstrap config set allowOrigins ORIGIN`";
                Error::new(Code::Unauthorized, "the request's Origin is not allowed", hint).with_option("allowOrigins")
            }
            Self::UnknownPath => Error::new(Code::Usage, "there is nothing at this path", format!("use {PATH}")),
            Self::NoToken => Error::new(Code::Unauthorized, "the request has no bearer token", token_hint),
            Self::WrongToken => Error::new(Code::Unauthorized, "the bearer token is wrong", token_hint),
            Self::NotPost => {
                Error::new(Code::Usage, "only POST is served", "choose the transport Streamable HTTP, and not SSE")
            }
            Self::TooFast => {
                let message = format!("this address sends more than {} requests a second", rate::PER_SECOND);
                Error::new(Code::RateLimited, message, later)
            }
            Self::TooLarge => {
                let message = format!("the body is larger than {} MiB", MAX_MESSAGE_BYTES >> 20);
                Error::new(Code::TooLarge, message, "send less in one message")
            }
            Self::CutShort => {
                Error::new(Code::Usage, "the body is empty or cut short", "send one whole JSON-RPC message")
            }
            Self::TooBusy => Error::new(Code::RateLimited, format!("{MAX_CALLS} calls are already running"), later),
        }
    }
}
