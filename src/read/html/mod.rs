//! An HTML page's main content, as a document.

mod about;
mod byline;
mod code;
mod content;
mod forum;
mod frames;
mod icons;
mod inline;
mod lists;
mod math;
mod names;
mod notices;
mod outline;
mod parse;
mod posts;
mod schema;
mod table;
mod tabs;
#[cfg(test)]
mod tests;
mod writer;

use dom_query::Document as Dom;
use url::Url;

use self::about::About;
use self::content::Signals;
pub use self::lists::{alphabetic, roman};
use self::names::Role;
use self::outline::Outline;
pub use self::parse::{declared_encoding, parse};
use self::schema::LinkedData;
use self::writer::Source;
use super::document::{Document, Kind};

pub fn convert(dom: &Dom, url: &Url) -> Document {
    let base = &dom.base_uri().and_then(|base| url.join(&base).ok()).unwrap_or_else(|| url.clone());
    normalise(dom);
    let linked_data = LinkedData::of(dom);
    let outline = &Outline::of(dom);
    let roles = &names::roles(outline);
    let is_thread = forum::is_thread(dom, outline, roles, &linked_data, url);
    let posts = &posts::find(outline, &linked_data, roles, is_thread);
    let in_article = &content::in_article(dom, outline);
    let kept = &content::choose(&Signals { outline, roles, in_article, posts, is_thread, url });

    let source = Source { outline, roles, kept, posts, base };
    let written = || Document { notices: notices::of(source, is_thread), ..writer::write(source) };
    let document = frames::list(dom, base).unwrap_or_else(written);
    let about = About::new(dom, source, &linked_data, posts.first().filter(|_| is_thread));
    let title = about.title(first_heading(&document).as_deref());
    Document { title, published_at: about.published_at(), author: about.author(), ..document }
}

/// With no choice of content.
pub fn convert_whole(dom: &Dom, url: &Url) -> Document {
    normalise(dom);
    let outline = &Outline::of(dom);
    let roles = &names::roles(outline);
    let in_aid = outline.inside(|at| roles[at] == Role::Aid);
    let kept: Vec<_> = in_aid.into_iter().map(|is_aid| !is_aid).collect();
    writer::write(Source { outline, roles, kept: &kept, posts: &[], base: url })
}

/// Rewrites what pages say in many ways into the one way that the later steps know.
fn normalise(dom: &Dom) {
    math::write_as_tex(dom);
    table::aria::rename_parts(dom);
}

/// The heading with which the text begins, or nearly so, without its marks.
fn first_heading(document: &Document) -> Option<String> {
    const MAX_BLOCKS_BEFORE: usize = 4;
    let mut start = document.blocks.iter().take(MAX_BLOCKS_BEFORE + 1).enumerate();
    let is_title = |at, level| at == 0 || level == 1;
    let (_, heading) =
        start.find(|(at, block)| matches!(block.kind, Kind::Section { level } if is_title(*at, level)))?;
    Some(heading.text.as_str().replace('`', ""))
}
