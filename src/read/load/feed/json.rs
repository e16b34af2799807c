//! JSON Feed.

use quick_xml::escape::escape;
use serde_json::Value;

use super::entries::{Feed, FeedEntry};
use crate::read::download::{self, Download};

const VERSION: &str = "jsonfeed.org";

pub fn parse(download: &Download, media_type: &str) -> Option<Feed> {
    if !media_type.ends_with("json") && media_type != "text/plain" {
        return None;
    }
    let source = download::decode(download);
    if !source.trim_start().starts_with('{') || !source.contains(VERSION) {
        return None;
    }
    let feed: Value = serde_json::from_str(&source).ok()?;
    feed["version"].as_str().filter(|version| version.contains(VERSION))?;
    Some(Feed {
        title: text(&feed["title"]).unwrap_or_default(),
        about: as_html(&feed["description"]).unwrap_or_default(),
        next: text(&feed["next_url"]),
        entries: feed["items"].as_array()?.iter().map(|item| entry(item, &feed)).collect(),
    })
}

fn entry(item: &Value, feed: &Value) -> FeedEntry {
    let attachments = item["attachments"].as_array().into_iter().flatten();
    FeedEntry {
        title: text(&item["title"]).unwrap_or_default(),
        link: text(&item["url"]).or_else(|| text(&item["external_url"])),
        date: text(&item["date_published"]).or_else(|| text(&item["date_modified"])),
        author: authors(item).or_else(|| authors(feed)),
        summary: as_html(&item["summary"]),
        content: text(&item["content_html"]).or_else(|| as_html(&item["content_text"])),
        attachments: attachments.filter_map(|file| text(&file["url"])).collect(),
    }
}

/// Version 1.0 has one `author`.
fn authors(parent: &Value) -> Option<String> {
    let listed = parent["authors"].as_array().map_or(std::slice::from_ref(&parent["author"]), Vec::as_slice);
    let names: Vec<_> = listed.iter().filter_map(|author| text(&author["name"])).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

fn as_html(plain: &Value) -> Option<String> {
    Some(escape(text(plain)?).replace("\n\n", "<p>").replace('\n', "<br>"))
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}
