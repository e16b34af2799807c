//! A page's links, for a model that is looking for the next page to read.

use std::cmp::Reverse;

use percent_encoding::percent_decode_str;

use super::document::Link;
use super::snapshot::Snapshot;
use crate::words::Terms;

pub const HEADING: &str = "Links:";

/// A query keeps those with a word of it in their text or address, and puts those with more of its words first.
pub fn all(page: &Snapshot, query: Option<&Terms>) -> Vec<Link> {
    let links = page.document.links();
    let Some(terms) = query else { return links };
    let words_of_query = |link: &Link| {
        let text = format!("{} {}", link.text, percent_decode_str(&link.url).decode_utf8_lossy());
        terms.count_in(&text).found().count()
    };
    let mut counted: Vec<_> = links.into_iter().map(|link| (words_of_query(&link), link)).collect();
    counted.retain(|(count, _)| *count > 0);
    counted.sort_by_key(|(count, _)| Reverse(*count));
    counted.into_iter().map(|(_, link)| link).collect()
}

/// With the line end before it.
pub fn line(link: &Link) -> String {
    format!("\n- [{}]({})", link.text, link.url)
}
