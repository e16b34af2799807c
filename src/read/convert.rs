//! Turns a download of any type into a document. This runs in the worker.

use dom_query::Document as Dom;
use encoding_rs::UTF_8;
use percent_encoding::percent_decode_str;
use url::Url;

use super::{Builder, Document, Kind, decode};
use crate::error::{Code, Error, Result};
use crate::read::formats::{self, csv, notebook};
use crate::read::{html, pdf};
use crate::sys::text::single_spaced;

const MAX_TITLE_CHARS: usize = 300;
const SNIFFED_BYTES: usize = 1024;
const TEXT_SUBTYPES: [&str; 9] = ["json", "ndjson", "xml", "javascript", "yaml", "toml", "markdown", "sh", "sql"];
/// A type with one of these in its name says little. Windows, for one, calls CSV an Excel file.
const VAGUE_TYPES: [&str; 8] = ["octet", "download", "binary", "unknown", "excel", "csv", "ipynb", "jupyter"];
const TABLE_TYPES: [&str; 3] = ["csv", "separated-values", "tsv"];
const UNDECODED: char = char::REPLACEMENT_CHARACTER;
const PDF: &str = "application/pdf";
const ZIP: &str = "application/zip";
const COMPOUND_FILE: &str = "application/x-ole-storage";

pub struct Download {
    pub url: Url,
    /// The header as it was sent.
    pub content_type: String,
    pub body: Vec<u8>,
}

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

/// Refuses what is plainly no text, before it is downloaded.
pub fn check_type(content_type: &str) -> Result<()> {
    let declared = essence(content_type);
    match declared.split_once('/') {
        Some(("image" | "audio" | "video" | "font", _)) => Err(unsupported(&format!("of the type {declared}"))),
        _ => Ok(()),
    }
}

/// `what` completes "the content is …".
pub fn unsupported(what: &str) -> Error {
    let hint = "HTML, text, Markdown, JSON, CSV, PDF, docx, xlsx, pptx and EPUB can be read; use another source";
    Error::new(Code::UnsupportedContent, format!("the content is {what}"), hint)
}

fn essence(content_type: &str) -> String {
    let name = content_type.split([';', ',']).next().unwrap_or_default();
    name.chars().filter(char::is_ascii_graphic).take(100).collect::<String>().to_ascii_lowercase()
}

/// What the content shows itself to be, else the declared type. File servers often declare none, or only "bytes".
pub fn media_type(Download { content_type, body, url }: &Download) -> String {
    let declared = essence(content_type);
    let head = &body[..body.len().min(SNIFFED_BYTES)];
    let start = UTF_8.decode(head).0.trim_start().to_ascii_lowercase();
    let is_binary = start.contains(|sign| matches!(sign, '\0'..='\x08' | '\x0e'..='\x19'));
    let is_markup = start.starts_with('<');
    // Scripts call whatever they print HTML, unless they are told otherwise.
    let is_generic = is_vague(&declared) || declared == "text/plain" || (is_html(&declared) && !start.contains('<'));
    let is_named_table = TABLE_TYPES.iter().any(|name| declared.ends_with(name)) || (is_generic && has_table_name(url));
    let sniffed = match () {
        _ if start.starts_with("%pdf-") => PDF,
        _ if head.starts_with(b"PK\x03\x04") => ZIP,
        _ if head.starts_with(b"\xd0\xcf\x11\xe0") => COMPOUND_FILE,
        _ if is_html(&declared) && is_json_object(&start) => "application/json",
        _ if is_named_table && !is_binary && !is_markup => csv::MEDIA_TYPE,
        _ if !is_vague(&declared) => return declared,
        _ if is_binary => "application/octet-stream",
        _ if start.starts_with("<?xml") => "application/xml",
        _ if is_markup => "text/html",
        _ => "text/plain",
    };
    sniffed.to_owned()
}

fn is_vague(declared: &str) -> bool {
    declared.is_empty() || (!is_text(declared) && VAGUE_TYPES.iter().any(|word| declared.contains(word)))
}

/// As `prices.csv` and `export?format=csv` have.
fn has_table_name(url: &Url) -> bool {
    let ends = [url.path(), url.query().unwrap_or_default()].map(|part| part.rsplit(['.', '=']).next());
    ends.into_iter().flatten().any(|end| end.eq_ignore_ascii_case("csv") || end.eq_ignore_ascii_case("tsv"))
}

fn is_json_object(start: &str) -> bool {
    start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
}

pub fn is_html(media_type: &str) -> bool {
    matches!(media_type, "text/html" | "application/xhtml+xml")
}

pub fn is_text(media_type: &str) -> bool {
    let subtype = media_type.rsplit(['/', '+']).next().unwrap_or_default();
    media_type.starts_with("text/") || TEXT_SUBTYPES.contains(&subtype.trim_start_matches("x-"))
}

fn of_text(download: &Download, media_type: &str) -> Document {
    let (text, url) = (&*decode(download), &download.url);
    let is_markdown = media_type.ends_with("markdown") || url.path().ends_with(".md") || is_llms_txt(url);
    let may_be_table = !is_markdown && media_type == "text/plain" && is_vague(&essence(&download.content_type));
    let mut document = if let Some(notebook) = notebook::convert(text, url) {
        notebook
    } else if media_type == csv::MEDIA_TYPE || (may_be_table && csv::is_likely(text)) {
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
