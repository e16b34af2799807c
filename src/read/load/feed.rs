//! An RSS, Atom or JSON feed, as a list of dated entries.

mod entries;
mod json;
mod xml;

use dom_query::Document as Dom;
use quick_xml::escape::escape;

use self::entries::{Feed, FeedEntry};
use crate::error::Result;
use crate::read::convert;
use crate::read::document::{self, Document};
use crate::read::download::Download;

const SUMMARISED: &str = "The entries are given by their summaries; each one's link leads to its whole text.";

/// Nothing if the download is no feed.
pub fn convert(download: &Download, media_type: &str) -> Option<Result<Document>> {
    let feed = xml::parse(download, media_type).or_else(|| json::parse(download, media_type));
    let Feed { title, about, next, entries } = feed.filter(|feed| !feed.entries.is_empty())?;
    let list: String = entries.iter().map(entry_html).collect();
    let html = format!("<h1>{}</h1><div>{}</div>{list}", escape(&title), contained(&about));
    Some(convert::of_fragment(&html, &title, &download.url).map(|mut feed| {
        if entries.iter().any(is_summarised) {
            feed.notices.push(SUMMARISED.to_owned());
        }
        let next = next.and_then(|next| download.url.join(&next).ok()).filter(document::is_worth_giving);
        Document { content_type: media_type.to_owned(), next: next.map(String::from), ..feed }
    }))
}

/// Without a link there would be no way to the rest.
fn is_summarised(entry: &FeedEntry) -> bool {
    entry.summary.is_some() && entry.content.is_some() && entry.link.is_some()
}

fn entry_html(entry: &FeedEntry) -> String {
    let link = |url: &str, label: &str| format!("<a href=\"{}\">{}</a>", escape(url), escape(label));
    let title = if entry.title.is_empty() { "Untitled" } else { &entry.title };
    let heading = entry.link.as_ref().map_or_else(|| escape(title).into_owned(), |url| link(url, title));
    let byline: Vec<_> = entry.date.as_deref().map(day).into_iter().chain(entry.author.clone()).collect();
    let text = if is_summarised(entry) { &entry.summary } else { &entry.content };
    let text = contained(text.as_ref().or(entry.summary.as_ref()).map_or("", String::as_str));
    let files: String = entry.attachments.iter().map(|url| format!("<p>{}</p>", link(url, "Attachment"))).collect();
    format!("<h2>{heading}</h2><p>{}</p><div>{text}</div>{files}", escape(byline.join(", ")))
}

/// What is no date stays as it is.
fn day(written: &str) -> String {
    let date = document::date(written);
    date.as_deref().and_then(|date| date.split('T').next()).unwrap_or(written).to_owned()
}

/// HTML that closes its own tags, and whose headings rank below an entry's.
fn contained(html: &str) -> String {
    let fragment = Dom::fragment(html);
    fragment.select("h1, h2").rename("h3");
    fragment.select("html").inner_html().to_string()
}
