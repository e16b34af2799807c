//! Recognises the shell of an app: a page whose content is drawn by scripts.

use dom_query::{Document as Dom, NodeRef};
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error};
use crate::read::document::Document;

/// A page with more text than this has content, whatever else it holds.
pub const MAX_THIN_BYTES: usize = 1500;
/// Room for an apology.
pub const MAX_NOTICE_BYTES: usize = 700;
/// Room for a name and "Loading".
pub const MAX_SHELL_BYTES: usize = 150;
const SCRIPT_DEMANDS: [&str; 13] = [
    "activate javascript",
    "enable javascript",
    "javascript enabled",
    "turn on javascript",
    "requires javascript",
    "javascript is required",
    "javascript is disabled",
    "javascript is not available",
    "javascript must be enabled",
    "you signed in with another tab",
    "启用javascript",
    "启用 javascript",
    "开启javascript",
];
const LOADING: [&str; 4] = ["loading", "please wait", "加载中", "正在加载"];
const APP_ROOTS: &str = "#root, #app, #__next, #__nuxt, #___gatsby, #q-app, #svelte, #swagger-ui, app-root, redoc";
/// Where a script may draw, though many pages leave one empty for other reasons.
const CONTAINERS: &str = "main, article, div[id], section[id]";
/// Where the content belongs, so that a page which leaves one empty is not complete.
const RESULTS: &str = "main, #search-results, #mkdocs-search-results";
const PROGRAMS: &str = "script:not([type*='json' i])";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Scripts {
    NotNeeded,
    /// The page has some text of its own, and a sign that scripts add more.
    Perhaps,
    Needed,
}

/// `text` is what the page shows without them.
pub fn need_for_scripts(dom: &Dom, text: &str) -> Scripts {
    let is_tiny = text.len() <= MAX_SHELL_BYTES;
    if !dom.select("script").exists() {
        return if is_tiny && is_demand(text) { Scripts::Needed } else { Scripts::NotNeeded };
    }
    let is_apology = text.len() <= MAX_NOTICE_BYTES && is_demand(text);
    let is_app = has_vacant(dom, APP_ROOTS) || is_demand(&dom.select("noscript").text());
    if is_apology || is_placeholder(text) || (is_tiny && is_app) {
        return Scripts::Needed;
    }
    let has_room = || has_vacant(dom, CONTAINERS) || dom.select("body *").nodes().iter().any(is_vacant_component);
    let may_draw = has_vacant(dom, APP_ROOTS) || has_vacant(dom, RESULTS) || (is_tiny && has_room());
    if may_draw && dom.select(PROGRAMS).exists() { Scripts::Perhaps } else { Scripts::NotNeeded }
}

/// Whether the scripts have run and drawn nothing.
pub fn is_still_empty(dom: &Dom, text: &str) -> bool {
    is_placeholder(text) || (text.len() <= MAX_SHELL_BYTES && (is_demand(text) || has_vacant(dom, APP_ROOTS)))
}

/// Nothing, or only a word that the content is on its way.
pub fn is_placeholder(text: &str) -> bool {
    let text = text.trim().to_lowercase();
    let words = text.trim_end_matches(['.', '…', '。', ' ']);
    let trails_off = text.ends_with("...") || text.ends_with('…');
    let is_loading = LOADING.iter().any(|word| words.starts_with(word) || (trails_off && words.ends_with(word)));
    text.is_empty() || (text.len() <= MAX_SHELL_BYTES && is_loading)
}

pub fn text_length(document: &Document) -> usize {
    document.blocks.iter().map(|block| block.text.as_str().len()).sum()
}

pub fn needs_scripts() -> Error {
    let hint = "look for a plain version of it, such as its raw file or an API, or use another source; \
        the user can have an installed browser draw such pages, with `searxng-bootstrap config set browser auto`";
    let message = "the page shows its text only with JavaScript, and the option `browser` is off";
    Error::new(Code::NoContent, message, hint).with_option("browser")
}

pub fn still_empty() -> Error {
    Error::new(Code::NoContent, "the page shows no text, even in the browser", "use another source")
}

fn is_demand(text: &str) -> bool {
    let text = text.to_lowercase();
    SCRIPT_DEMANDS.iter().any(|demand| text.contains(demand))
}

fn has_vacant(dom: &Dom, selector: &str) -> bool {
    dom.select(selector).nodes().iter().any(|element| is_placeholder(&element.text()))
}

/// Only a custom element has a hyphen in its name.
fn is_vacant_component(element: &NodeRef) -> bool {
    element.node_name().is_some_and(|name| name.contains('-')) && is_placeholder(&element.text())
}
