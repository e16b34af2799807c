//! An HTML page's main content, as a document.

mod about;
mod byline;
mod code;
mod content;
mod forum;
mod frames;
mod head;
mod icons;
mod inline;
mod lists;
mod math;
mod media;
mod names;
mod normalise;
mod notices;
mod panels;
mod parse;
mod posts;
mod schema;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod writer;

use dom_query::Document as Dom;
use url::Url;

pub use self::byline::authors_in;
use self::content::{ChosenContent, Signals};
use self::head::Head;
pub use self::lists::{alphabetic, roman};
use self::panels::Panels;
pub use self::parse::{declared_encoding, parse};
pub use self::schema::script_json;
use self::source::ParsedPage;
use self::tree::FlatTree;
use super::document::{Document, WHOLE_PAGE};

/// All of the page, if the address asks for that.
pub fn convert(dom: &Dom, url: &Url) -> Document {
    let base = &dom.base_uri().and_then(|base| url.join(&base).ok()).unwrap_or_else(|| url.clone());
    normalise::normalise(dom);
    let head = &Head::of(dom);
    let tree = &FlatTree::of(dom);
    let panels = &Panels::of(tree);
    let is_thread = forum::is_thread(tree, head, url);
    let posts = &posts::find(tree, &head.linked_data, is_thread);
    let signals = Signals { tree, head, panels, posts, is_thread, url };
    let source = ParsedPage { tree, content: &ChosenContent::choose(signals), panels, posts, base };

    let write = |source| Document { notices: notices::of(source, is_thread), ..writer::write(source) };
    let main = frames::list(dom, base).unwrap_or_else(|| write(source));
    let mut document = about::described(main, source, head, is_thread);
    if url.fragment() == Some(WHOLE_PAGE) {
        let Document { title, published_at, updated_at, author, next, .. } = document;
        let whole = write(ParsedPage { content: &ChosenContent::whole(signals), ..source });
        document = Document { title, published_at, updated_at, author, next, ..whole };
        document.blocks.iter_mut().take(1).for_each(|first| first.anchors.push(WHOLE_PAGE.to_owned()));
    }
    document
}

/// A piece of HTML that is all content.
pub fn convert_whole(dom: &Dom, url: &Url) -> Document {
    normalise::normalise(dom);
    let tree = &FlatTree::of(dom);
    let panels = &Panels::of(tree);
    let content =
        &ChosenContent::whole(Signals { tree, head: &Head::of(dom), panels, posts: &[], is_thread: false, url });
    writer::write(ParsedPage { tree, content, panels, posts: &[], base: url })
}
