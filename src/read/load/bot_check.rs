//! Recognises a page that asks for proof of a person. It is reported, and never solved.

use dom_query::Document as Dom;
use ureq::http::HeaderMap;

use crate::error::{Code, Error};

/// A longer text is content, even if it speaks of such things.
const MAX_TEXT_BYTES: usize = 700;
const PHRASES: [&str; 22] = [
    "just a moment...",
    "attention required!",
    "checking your browser",
    "checking if the site connection is secure",
    "you are human",
    "you are a human",
    "you're not a bot",
    "not a robot",
    "are you a robot",
    "unusual traffic",
    "complete the captcha",
    "solve the captcha",
    "complete the security check",
    "pardon our interruption",
    "enable javascript and cookies to continue",
    "enable js and disable any ad blocker",
    "incapsula incident",
    "安全验证",
    "人机验证",
    "完成验证",
    "拖动滑块",
    "访问验证",
];
const ELEMENTS: &str = "#challenge-form, #challenge-running, #px-captcha, script[src*='captcha-delivery']";

/// Cloudflare, AWS and Vercel each say so in a header, whatever the status is.
pub fn is_declared(headers: &HeaderMap) -> bool {
    let mut actions =
        ["cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated"].iter().flat_map(|it| headers.get(*it));
    actions.any(|action| matches!(action.as_bytes(), b"challenge" | b"captcha"))
}

pub fn is_shown(dom: &Dom, title: &str, text: &str) -> bool {
    is_said(title, text) || (text.len() <= MAX_TEXT_BYTES && dom.select(ELEMENTS).exists())
}

pub fn is_said(title: &str, text: &str) -> bool {
    text.len() <= MAX_TEXT_BYTES && (is_mentioned(title) || is_mentioned(text))
}

pub fn is_mentioned(text: &str) -> bool {
    let text = text.to_lowercase().replace('…', "...").replace('’', "'");
    PHRASES.iter().any(|phrase| text.contains(phrase))
}

/// `who` completes "… a bot check".
pub fn error(who: &str) -> Error {
    let hint = "it admits only people, so trying again will not help; use another source";
    let mut error = Error::new(Code::PageFailed, format!("{who} a bot check"), hint);
    error.fields.bot_check = true;
    error
}
