//! The bytes that a site sent: of what type they are, and their text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use url::Url;

use super::html;
use crate::error::{Code, Error, Result};

const MAX_DETECTED_BYTES: usize = 1 << 20;
const SNIFFED_BYTES: usize = 1024;
const TEXT_SUBTYPES: [&str; 9] = ["json", "ndjson", "xml", "javascript", "yaml", "toml", "markdown", "sh", "sql"];
/// A type with one of these in its name says little. Windows, for one, calls CSV an Excel file.
const VAGUE_TYPES: [&str; 8] = ["octet", "download", "binary", "unknown", "excel", "csv", "ipynb", "jupyter"];
const TABLE_TYPES: [&str; 3] = ["csv", "separated-values", "tsv"];
pub const PDF: &str = "application/pdf";
pub const ZIP: &str = "application/zip";
pub const COMPOUND_FILE: &str = "application/x-ole-storage";
pub const CSV: &str = "text/csv";

pub struct Download {
    pub url: Url,
    /// The header as it was sent.
    pub content_type: String,
    pub body: Vec<u8>,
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

pub fn essence(content_type: &str) -> String {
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
        _ if is_named_table && !is_binary && !is_markup => CSV,
        _ if !is_vague(&declared) => return declared,
        _ if is_binary => "application/octet-stream",
        _ if start.starts_with("<?xml") => "application/xml",
        _ if is_markup => "text/html",
        _ => "text/plain",
    };
    sniffed.to_owned()
}

pub fn is_vague(declared: &str) -> bool {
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

/// By the order of the HTML standard: a byte order mark overrides the encoding that is found here.
pub fn decode(Download { content_type, body, .. }: &Download) -> Cow<'_, str> {
    let declared = charset(content_type).or_else(|| html::declared_encoding(body));
    declared.unwrap_or_else(|| undeclared(body)).decode(body).0
}

fn charset(content_type: &str) -> Option<&'static Encoding> {
    let lower = content_type.to_ascii_lowercase();
    let label = lower.split(';').find_map(|parameter| parameter.trim().strip_prefix("charset="))?;
    Encoding::for_label_no_replacement(label.trim().trim_matches(['"', '\'']).as_bytes())
}

/// Excel saves CSV in the system's own encoding, and has no way to name it.
fn undeclared(body: &[u8]) -> &'static Encoding {
    let ascii = Encoding::ascii_valid_up_to(body);
    if str::from_utf8(&body[ascii..]).is_ok() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&body[..body.len().min(ascii + MAX_DETECTED_BYTES)], false);
    detector.guess(None, Utf8Detection::Allow)
}
