//! Converts a download, and notes where else its content may be if it has little. This runs in the worker.

use dom_query::Document as Dom;
use serde::{Deserialize, Serialize};
use url::Url;

use super::shell::{self, Scripts};
use super::{embedded, feed, forge, refresh};
use crate::error::{Code, Result};
use crate::read::bot_check;
use crate::read::convert;
use crate::read::document::Document;
use crate::read::download::{self, Download};
use crate::read::html;
use crate::sys::text::single_spaced;

const MAX_TITLE_CHARS: usize = 300;
const ALTERNATES: &str = "link[rel~='alternate' i][type*='markdown' i][href]";
/// The data must have this many times the page's own text to be preferred to it.
const DATA_ADVANTAGE: usize = 2;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Task {
    Content,
    /// The text as it is, unconverted.
    Source,
    /// The page declared this file to be Markdown, whatever its server calls it.
    Markdown,
    /// The browser has run the page's scripts, so there is nowhere else to look.
    Drawn,
}

#[derive(Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "a read has one, and most are whole")]
pub enum Reading {
    Whole(Document),
    Thin(Box<Thin>),
    Redirect(String),
}

/// A page with little or no text of its own.
#[derive(Serialize, Deserialize)]
pub struct Thin {
    pub title: String,
    /// What to answer if nothing better is found.
    pub own: Result<Document>,
    /// The address of its Markdown.
    pub alternate: Option<String>,
    /// The article that it holds as data.
    pub data: Option<Document>,
    pub scripts: Scripts,
}

impl Reading {
    pub fn documents(&mut self) -> impl Iterator<Item = &mut Document> {
        let documents = match self {
            Self::Whole(document) => [Some(document), None],
            Self::Thin(thin) => [thin.own.as_mut().ok(), thin.data.as_mut()],
            Self::Redirect(_) => [None, None],
        };
        documents.into_iter().flatten()
    }
}

/// `refresh` is the header of that name.
pub fn examine(download: Download, task: Task, refresh: Option<&str>) -> Result<Reading> {
    let media_type = download::media_type(&download);
    let document = match task {
        Task::Source => source(&download, media_type),
        Task::Markdown if download::is_text(&media_type) => convert::of(&relabelled(&download, "text/markdown")),
        _ if let Some(feed) = feed::convert(&download, &media_type) => feed,
        _ if download::is_html(&media_type) => return page(&download, task, refresh),
        _ => convert::of(&download),
    };
    document.map(Reading::Whole)
}

fn page(download: &Download, task: Task, refresh: Option<&str>) -> Result<Reading> {
    let url = &download.url;
    let dom = html::parse(&download::decode(download))?;
    let own = convert::of_page(&dom, download);
    let length = match &own {
        Ok(document) => shell::text_length(document),
        Err(error) if error.code == Code::NoContent => 0,
        Err(error) => return Err(error.clone()),
    };
    let is_thin = length <= shell::MAX_THIN_BYTES;
    let is_blob = forge::is_blob(url);
    let may_refresh = refresh.is_some() || refresh::is_mentioned(&download.body);
    if length > bot_check::MAX_MARKED_BYTES && !is_blob && !may_refresh {
        return own.map(Reading::Whole);
    }

    let base = dom.base_uri().and_then(|base| url.join(&base).ok()).unwrap_or_else(|| url.clone());
    let title = title(&dom);
    let text = own.as_ref().map(plain_text).unwrap_or_default();
    // A bot check often refreshes itself, and following that would be a way of solving it.
    if bot_check::is_shown(&dom, &title, &text) {
        return Err(bot_check::error("the site answered with"));
    }
    if task == Task::Drawn {
        return if shell::is_still_empty(&dom, &text) { Err(shell::still_empty()) } else { own.map(Reading::Whole) };
    }
    if let Some(target) = refresh::target(&dom, refresh, &text).and_then(|target| elsewhere(url, &base, &target)) {
        return Ok(Reading::Redirect(target));
    }
    let may_hold_file = is_blob || is_thin;
    if may_hold_file && let Some(file) = embedded::file(&dom, url) {
        let thin = Thin { title, own, alternate: None, data: Some(file), scripts: Scripts::NotNeeded };
        return Ok(Reading::Thin(Box::new(thin)));
    }
    if !is_thin {
        return own.map(Reading::Whole);
    }

    let scripts = shell::need_for_scripts(&dom, &text);
    let lacks_content = scripts != Scripts::NotNeeded || length <= shell::MAX_SHELL_BYTES;
    let alternate = dom.select_single(ALTERNATES).attr("href").filter(|_| lacks_content);
    let alternate = alternate.and_then(|target| base.join(&target).ok()).map(String::from);
    let own = if scripts == Scripts::Needed { Err(shell::needs_scripts()) } else { own };
    let is_better = |data: &Document| own.is_err() || shell::text_length(data) > DATA_ADVANTAGE * length;
    let is_short = lacks_content || length <= shell::MAX_NOTICE_BYTES;
    let data = is_short.then(|| embedded::article(&dom, url, &title, lacks_content)).flatten().filter(is_better);
    Ok(Reading::Thin(Box::new(Thin { title, own, alternate, data, scripts })))
}

/// The whole address, unless it is this page's or no web page's.
fn elsewhere(here: &Url, base: &Url, target: &str) -> Option<String> {
    let target = base.join(target).ok()?;
    let is_here = target[..url::Position::AfterQuery] == here[..url::Position::AfterQuery];
    (!is_here && matches!(target.scheme(), "http" | "https")).then(|| target.into())
}

fn source(download: &Download, media_type: String) -> Result<Document> {
    if !download::is_html(&media_type) && !download::is_text(&media_type) {
        return convert::of(download);
    }
    Ok(Document { content_type: media_type, ..convert::of_plain(&download::decode(download), &download.url)? })
}

fn relabelled(download: &Download, media_type: &str) -> Download {
    let body = download::decode(download).into_owned().into_bytes();
    Download { url: download.url.clone(), content_type: format!("{media_type}; charset=utf-8"), body }
}

fn title(dom: &Dom) -> String {
    single_spaced(&dom.select_single("title:not(svg title)").text()).chars().take(MAX_TITLE_CHARS).collect()
}

fn plain_text(document: &Document) -> String {
    let texts: Vec<_> = document.blocks.iter().map(|block| block.text.as_str()).collect();
    texts.join(" ")
}
