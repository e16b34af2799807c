//! What a page is: its title, author and dates, and whether its text goes on elsewhere.
//!
//! Only what the page declares or its byline says is stated. No author or date is better than a wrong one.

mod credits;
mod next;
mod paywall;
mod title;

use self::credits::CreditSearch;
use super::head::Head;
use super::source::ParsedPage;
use crate::read::document::Document;

pub fn described(mut document: Document, source: ParsedPage, head: &Head, is_thread: bool) -> Document {
    let credits =
        CreditSearch::new(source, head, source.posts.first().filter(|post| is_thread && post.author.is_some()));
    document.notices.extend(paywall::notice(source, head));
    Document {
        title: title::of(source, head, &document),
        author: credits.author(),
        published_at: credits.published_at(),
        updated_at: credits.updated_at(),
        next: next::page(source, head),
        ..document
    }
}
