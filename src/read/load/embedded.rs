//! The content that a page holds as data for its scripts: in JSON-LD, or in a framework's state.

mod body;
mod scripts;

use dom_query::Document as Dom;
use serde_json::{Map, Value};
use url::Url;

use self::body::Body;
use crate::read::convert;
use crate::read::document::{self, Document};
use crate::read::download::Download;
use crate::read::html;

/// A shorter text under one of these names is a label or a teaser.
const MIN_ARTICLE_BYTES: usize = 200;
const DECLARED_BODY: &str = "articleBody";
/// Without case, `_` and `-`.
const BODIES: [&str; 12] = [
    "articlebody",
    "body",
    "bodyhtml",
    "content",
    "contenthtml",
    "htmlcontent",
    "html",
    "markdown",
    "md",
    "postcontent",
    "richtext",
    "text",
];
const TITLES: [&str; 3] = ["headline", "title", "name"];
const ADDRESSES: [&str; 5] = ["slug", "id", "url", "path", "@id"];
const DATES: [&str; 5] = ["datePublished", "publishedAt", "published_at", "publishDate", "date"];
const UPDATES: [&str; 3] = ["dateModified", "updatedAt", "updated_at"];
/// Parts of the names under which sites keep long texts that are not the page's.
const ASIDES: &str = "banner comment consent cookie footer header i18n legal locale menu messages modal nav \
    newsletter popup previous privacy promo recommend related review terms translation";
const NOTICE: &str = "This text comes from data in the page, whose scripts were not run. The page may show more.";

/// An object with a long text in it.
struct TextObject<'a> {
    fields: &'a Map<String, Value>,
    body: Body,
    is_in_list: bool,
}

/// A file that a forge's page holds line by line.
pub fn file(dom: &Dom, url: &Url) -> Option<Document> {
    let values = scripts::values(dom);
    let lines: Vec<_> = values.iter().find_map(raw_lines)?.iter().filter_map(Value::as_str).collect();
    let body = lines.join("\n").into_bytes();
    convert::of(&Download { url: url.clone(), content_type: "text/plain; charset=utf-8".into(), body }).ok()
}

/// Data holds other articles too, so this is the one that the page's title or address names. If the page has no
/// content of its own, it may also be the only one.
pub fn article(dom: &Dom, url: &Url, page_title: &str, lacks_content: bool) -> Option<Document> {
    let values = scripts::values(dom);
    let mut candidates = Vec::new();
    values.iter().for_each(|value| collect(value, false, &mut candidates));
    candidates.dedup_by(|later, earlier| later.body == earlier.body && !later.is_named_by(url, page_title));
    let named = candidates.iter().filter(|candidate| candidate.is_named_by(url, page_title));
    let declared: Vec<_> = candidates.iter().filter(|candidate| candidate.is_declared()).collect();
    let chosen = match (named.max_by_key(|candidate| candidate.body.len()), &declared[..], &candidates[..]) {
        (Some(named), ..) => named,
        (None, [only], _) if lacks_content => only,
        (None, _, [only]) if lacks_content && !only.is_in_list => only,
        _ => return None,
    };
    let mut found = chosen.body.convert(chosen.title().unwrap_or(page_title), url).ok()?;
    found.published_at = chosen.text_of(&DATES).and_then(document::date);
    found.updated_at = chosen.text_of(&UPDATES).and_then(document::date);
    found.author = chosen.fields.get("author").and_then(html::authors_in);
    found.notices.push(NOTICE.to_owned());
    Some(found)
}

pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

fn raw_lines(value: &Value) -> Option<&Vec<Value>> {
    value["rawLines"].as_array().or_else(|| value.as_object()?.values().find_map(raw_lines))
}

fn collect<'a>(value: &'a Value, is_in_list: bool, found: &mut Vec<TextObject<'a>>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(item, is_in_list || items.len() > 1, found)),
        Value::Object(fields) => match longest_body(fields) {
            Some(body) => found.push(TextObject { fields, body, is_in_list }),
            None => {
                let own = fields.iter().filter(|(name, _)| !is_aside(name));
                own.for_each(|(_, field)| collect(field, is_in_list, found));
            }
        },
        _ => {}
    }
}

fn longest_body(fields: &Map<String, Value>) -> Option<Body> {
    if let Some(text) = fields.get(DECLARED_BODY).and_then(Value::as_str).filter(|text| !text.trim().is_empty()) {
        return Some(Body::of_plain(text));
    }
    let is_body = |name: &str| BODIES.contains(&name.replace(['_', '-'], "").to_lowercase().as_str());
    let bodies = fields.iter().filter(|(name, _)| is_body(name)).filter_map(|(_, value)| Body::of(value));
    bodies.filter(|body| body.len() >= MIN_ARTICLE_BYTES).max_by_key(Body::len)
}

fn is_aside(name: &str) -> bool {
    let name = name.to_lowercase();
    ASIDES.split(' ').any(|aside| name.contains(aside))
}

impl TextObject<'_> {
    fn is_declared(&self) -> bool {
        self.fields.contains_key(DECLARED_BODY)
    }

    fn is_named_by(&self, url: &Url, page_title: &str) -> bool {
        let mut parts_of_title = page_title.split([':', '|', '·', '_', '–', '—']).chain(page_title.split(" - "));
        let has_title = self.title().is_some_and(|title| {
            let title = title.trim();
            title == page_title || parts_of_title.any(|part| part.trim() == title)
        });
        let name = last_segment(url.path());
        let mut addresses = ADDRESSES.iter().filter_map(|field| self.fields.get(*field));
        let has_address = addresses.any(|address| match address {
            Value::String(address) => last_segment(address) == name,
            Value::Number(id) => id.to_string() == name,
            _ => false,
        });
        has_title || (has_address && !name.is_empty())
    }

    fn title(&self) -> Option<&str> {
        self.text_of(&TITLES)
    }

    fn text_of(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.fields.get(*name)?.as_str().filter(|text| !text.trim().is_empty()))
    }
}

fn last_segment(address: &str) -> &str {
    let path = address.split(['#', '?']).next().unwrap_or_default();
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default().trim_end_matches(".html")
}
