//! A set of frames has no text of its own, but its frames' addresses lead on.

use dom_query::Document as Dom;
use url::Url;

use super::media;
use crate::read::document::{Builder, Document, Kind};
use crate::sys::text::single_spaced;

/// Nothing for any other page.
pub fn list(dom: &Dom, base: &Url) -> Option<Document> {
    if dom.body().is_some() {
        return None;
    }
    let mut builder = Builder::default();
    let list = builder.open(Kind::List, "");
    for frame in dom.select("frame[src]").nodes() {
        let Ok(url) = base.join(&frame.attr_or("src", "")) else { continue };
        let name = frame.attr("title").or_else(|| frame.attr("name")).unwrap_or_else(|| "Frame".into());
        let text = media::linked(&format!("{}: ", single_spaced(&name)), url.as_str(), &url);
        builder.add(Kind::Item { number: None }, text);
    }
    builder.close(list);
    builder.paragraph(single_spaced(&super::parse(&dom.select("noframes").text()).ok()?.root().text()).as_str());
    let notice = "The page is a set of frames, whose text is at the addresses listed.";
    Some(Document { notices: vec![notice.to_owned()], ..builder.finish() })
}
