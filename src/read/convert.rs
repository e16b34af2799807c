//! Turns a download of any type into a document. This runs in the worker.

use dom_query::Document as Dom;
use percent_encoding::percent_decode_str;
use url::Url;

use super::document::{Builder, Document, Kind};
use super::download::{
    COMPOUND_FILE, CSV, Download, PDF, ZIP, decode, essence, is_html, is_text, is_vague, media_type, unsupported,
};
use super::formats::{self, csv, notebook};
use super::{html, pdf};
use crate::error::{Code, Error, Result};
use crate::sys::text::single_spaced;

const MAX_TITLE_CHARS: usize = 300;
const UNDECODED: char = char::REPLACEMENT_CHARACTER;

/// Of HTML, that is its main content.
pub fn of(download: &Download) -> Result<Document> {
    let media_type = media_type(download);
    let found = match media_type.as_str() {
        PDF => pdf::convert(&download.body, &download.url)?,
        ZIP => formats::of_archive(&download.body)?,
        COMPOUND_FILE => {
            return Err(unsupported("an older Office file (doc, xls or ppt), or one that needs a password"));
        }
        other if is_html(other) => return of_page(&html::parse(&decode(download))?, download),
        other if is_text(other) => of_text(download, other),
        other => return Err(unsupported(&format!("of the type {other}"))),
    };
    finish(found, &download.url, media_type)
}

/// `dom` is the download, parsed.
pub fn of_page(dom: &Dom, download: &Download) -> Result<Document> {
    finish(html::convert(dom, &download.url), &download.url, media_type(download))
}

/// All of a piece of HTML, such as an article that a page holds as data.
pub fn of_fragment(html: &str, title: &str, url: &Url) -> Result<Document> {
    let found = html::convert_whole(&html::parse(html)?, url);
    finish(Document { title: title.to_owned(), ..found }, url, "text/html".to_owned())
}

/// Text as it is, whatever its format.
pub fn of_plain(text: &str, url: &Url) -> Result<Document> {
    let mut builder = Builder::default();
    builder.plain(text);
    finish(builder.finish(), url, "text/plain".to_owned())
}

/// `media_type` counts unless the converter found a more exact one.
fn finish(mut found: Document, url: &Url, media_type: String) -> Result<Document> {
    if found.blocks.is_empty() {
        return Err(Error::new(Code::NoContent, "the page has no text", "use another source"));
    }
    if is_text(&media_type) {
        found.notices.extend(about_undecoded(&found));
    }
    let content_type = if found.content_type.is_empty() { media_type } else { found.content_type };
    let title = if found.title.trim().is_empty() { name_in(url) } else { found.title };
    let title = single_spaced(&title).chars().take(MAX_TITLE_CHARS).collect();
    Ok(Document { url: url.to_string(), title, content_type, ..found })
}

fn about_undecoded(document: &Document) -> Option<String> {
    let count: usize = document.blocks.iter().map(|block| block.text.as_str().matches(UNDECODED).count()).sum();
    let cause = "The site may name the wrong encoding";
    (count > 0).then(|| format!("Characters that could not be decoded, shown as {UNDECODED}: {count}. {cause}."))
}

fn of_text(download: &Download, media_type: &str) -> Document {
    let (text, url) = (&*decode(download), &download.url);
    let is_markdown = media_type.ends_with("markdown") || url.path().ends_with(".md") || is_llms_txt(url);
    let may_be_table = !is_markdown && media_type == "text/plain" && is_vague(&essence(&download.content_type));
    let mut document = if let Some(notebook) = notebook::convert(text, url) {
        notebook
    } else if media_type == CSV || (may_be_table && csv::is_likely(text)) {
        csv::convert(text)
    } else {
        let mut builder = Builder::default();
        if is_markdown {
            builder.markdown(text, url)
        } else {
            builder.plain(text)
        }
        builder.finish()
    };
    if document.title.is_empty() {
        let first_heading = document.blocks.iter().find(|block| block.kind == Kind::Section { level: 1 });
        document.title = first_heading.map(|block| block.text.as_str().to_owned()).unwrap_or_default();
    }
    document
}

/// These are Markdown by their convention, and are served as plain text.
fn is_llms_txt(url: &Url) -> bool {
    let name = url.path().rsplit('/').next().unwrap_or_default();
    name.starts_with("llms") && name.ends_with(".txt")
}

fn name_in(url: &Url) -> String {
    let name = url.path().rsplit('/').find(|segment| !segment.is_empty()).or(url.host_str());
    percent_decode_str(name.unwrap_or_default()).decode_utf8_lossy().into_owned()
}
