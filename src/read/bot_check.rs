//! Recognises a page that asks for proof of a person. It is reported, and never solved.

use dom_query::Document as Dom;
use ureq::http::HeaderMap;

use crate::error::{Code, Error};

/// The whole titles of the common checks, without their punctuation.
const TITLES: [&str; 15] = [
    "just a moment",
    "attention required cloudflare",
    "making sure youre not a bot",
    "client challenge",
    "human verification",
    "vercel security checkpoint",
    "pardon our interruption",
    "access to this page has been denied",
    "ddosguard",
    "checking your browser",
    "bot verification",
    "robot check",
    "安全验证",
    "百度安全验证",
    "访问验证",
];
/// Elements that only a check has, each with a piece of its source.
const ELEMENTS: [(&str, &str); 7] = [
    ("script#anubis_challenge, script[src*='/.within.website/']", "anubis_challenge"),
    ("link[href^='/_fs-ch-'], script[src^='/_fs-ch-']", "\"/_fs-ch-"),
    ("#challenge-form, #challenge-running, #challenge-error-text", "_cf_chl_opt"),
    ("#challenge-container:empty, #captcha-container:empty", "awswafintegration"),
    ("#px-captcha", "\"px-captcha\""),
    ("script[src*='captcha-delivery']", "captcha-delivery"),
    ("iframe[src*='_Incapsula_Resource']", "incapsula incident"),
];
/// An article may have such a title or embed such a check, and is longer than any of them.
pub const MAX_MARKED_BYTES: usize = 4000;
/// Any page may use these words, so they count only on one that says little else.
const PHRASES: [&str; 21] = [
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
    "安全验证",
    "人机验证",
    "完成验证",
    "拖动滑块",
    "访问验证",
];
const MAX_TEXT_BYTES: usize = 700;

/// Cloudflare, AWS and Vercel each say so in a header, whatever the status is.
pub fn is_declared(headers: &HeaderMap) -> bool {
    let mut actions =
        ["cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated"].iter().flat_map(|it| headers.get(*it));
    actions.any(|action| matches!(action.as_bytes(), b"challenge" | b"captcha"))
}

pub fn is_shown(dom: &Dom, title: &str, text: &str) -> bool {
    let is_marked = || ELEMENTS.iter().any(|(selector, _)| dom.select(selector).exists());
    is_said(title, text) || (text.len() <= MAX_MARKED_BYTES && is_marked())
}

pub fn is_said(title: &str, text: &str) -> bool {
    (text.len() <= MAX_MARKED_BYTES && is_title(title))
        || (text.len() <= MAX_TEXT_BYTES && (has_phrase(title) || has_phrase(text)))
}

/// Of the source of an error page, which is not parsed.
pub fn is_mentioned(source: &str) -> bool {
    let source = source.to_lowercase();
    let title = source.split_once("<title>").and_then(|(_, rest)| rest.split_once('<'));
    title.is_some_and(|(title, _)| is_title(title))
        || ELEMENTS.iter().any(|(_, piece)| source.contains(piece))
        || has_phrase(&source)
}

fn is_title(title: &str) -> bool {
    let title = title.to_lowercase().replace(|letter: char| !letter.is_alphabetic() && letter != ' ', "");
    TITLES.contains(&&*title.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn has_phrase(text: &str) -> bool {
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
