mod about;
mod content;
mod meaning;
mod posts;
mod properties;
mod tables;

use url::Url;

use crate::read::convert;
use crate::read::document::{Document, Links};
use crate::read::download::Download;

const PAGE: &str = "https://example.org/docs/page.html";

fn download(url: &str, content_type: &str, body: &[u8]) -> Download {
    Download { url: Url::parse(url).unwrap(), content_type: content_type.to_owned(), body: body.to_vec() }
}

fn read_at(url: &str, html: &str) -> Document {
    let document = convert::of(&download(url, "text/html", html.as_bytes())).unwrap();
    document.assert_sound();
    document
}

fn read(html: &str) -> Document {
    read_at(PAGE, html)
}

impl Document {
    fn markdown(&self) -> String {
        self.render(Links::Targets).markdown
    }
}

fn text_of(document: &Document) -> String {
    document.render(Links::Labels).markdown
}

fn prose(paragraphs: usize) -> String {
    let paragraph =
        |number| format!("<p>Paragraph {number} goes on for a while, as prose does, and says little of note.</p>");
    (0..paragraphs).map(paragraph).collect()
}

/// What a piece of HTML becomes in the middle of an article.
fn in_article(html: &str) -> String {
    let page =
        format!("<nav><a href=/>Home</a></nav><article>{0}<p>Before.</p>{html}<p>After.</p>{0}</article>", prose(12));
    let text = text_of(&read(&page));
    let (_, rest) = text.split_once("Before.").unwrap_or_else(|| panic!("{text}"));
    rest.split_once("After.").unwrap_or_else(|| panic!("{text}")).0.trim().to_owned()
}

/// Each row is a piece of an article, and the Markdown that it must become.
#[track_caller]
fn assert_rows(rows: &[(&str, &str)]) {
    let results = rows.iter().map(|(html, expected)| (html, expected, in_article(html)));
    let wrong = results.filter(|(_, expected, found)| *expected != found);
    let wrong: Vec<_> =
        wrong.map(|(html, expected, found)| format!("{html}\n  is {found:?}\n not {expected:?}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
