//! A PDF as a document: its pages, with their headings, paragraphs, code and tables.
//!
//! `content` follows a page's operators to glyphs, `line` joins those into spans, and `layout` arranges the spans.

mod bidi;
mod bookmarks;
mod content;
mod deadline;
mod doubt;
mod fields;
mod font;
mod layout;
mod line;
mod order;
mod page;
mod place;
mod table;
mod unicode;
mod values;
mod words;

use std::time::Duration;

use hayro_syntax::object::Dict;
use hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use self::deadline::Deadline;
pub use self::font::sign_of_symbol_font;
use self::layout::Part;
use self::page::Page;
use self::words::Compounds;
use super::document::{Builder, Document, Text, unsupported};
use crate::error::{Error, Result};

/// Under the worker's own limit, so that a slow file still gives its first pages.
const TIME_FOR_PAGES: Duration = Duration::from_secs(5);

pub fn convert(body: &[u8]) -> Result<Document> {
    let deadline = Deadline::after(TIME_FOR_PAGES);
    let pdf = Pdf::new(body.to_vec()).map_err(cannot_load)?;
    let pages = read_pages(&pdf, &deadline);
    let page_count = stated_page_count(&pdf).max(pdf.pages().len());
    let notices = doubt::notices(&pages, pdf.pages().len(), page_count)?;
    let metadata = pdf.metadata();
    let text = |bytes: &Option<Box<[u8]>>| bytes.as_deref().map(unicode::of_string);
    Ok(Document {
        title: text(&metadata.title).unwrap_or_default(),
        author: text(&metadata.author).filter(|author| !author.trim().is_empty()),
        notices,
        ..build(pages)
    })
}

fn cannot_load(cause: LoadPdfError) -> Error {
    unsupported(match cause {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => "a PDF that needs a password",
        LoadPdfError::Decryption(_) => "a PDF with an encryption that cannot be read",
        LoadPdfError::Invalid => "a damaged PDF",
    })
}

fn read_pages(pdf: &Pdf, deadline: &Deadline) -> Vec<Page> {
    let mut fonts = font::Fonts::new();
    let mut bookmarks = bookmarks::of(pdf);
    let in_time = pdf.pages().iter().take_while(|_| !deadline.has_passed());
    let read = |page| {
        let drawing = content::draw(page, &mut fonts, deadline);
        let bookmarks = page.raw().obj_id().and_then(|id| bookmarks.remove(&id)).unwrap_or_default();
        Page::of(drawing, &fields::of_page(page), &bookmarks)
    };
    in_time.map(read).collect()
}

/// More than there are, if the file was cut short.
fn stated_page_count(pdf: &Pdf) -> usize {
    catalog(pdf).get::<Dict>("Pages").and_then(|tree| tree.get("Count")).unwrap_or(0)
}

fn catalog(pdf: &Pdf) -> Dict<'_> {
    pdf.xref().get(pdf.xref().root_id()).unwrap_or_default()
}

fn build(pages: Vec<Page>) -> Document {
    let compounds = Compounds::of(pages.iter().flat_map(Page::spans));
    let mut builder = Builder::default();
    for (number, page) in (1..).zip(pages) {
        builder.page(number);
        for part in page.layers.into_iter().flat_map(|layer| layout::parts(layer.spans, layer.paper, &compounds)) {
            match part {
                Part::Heading { level, text } => builder.heading(level, text.as_str()),
                Part::Paragraph(lines) => builder.paragraph(lines.join("\n").as_str()),
                Part::Code(code) => builder.code("", &code),
                Part::Table(rows) => builder.table(rows.iter().map(|row| texts(row)).collect()),
            }
        }
    }
    builder.finish()
}

fn texts(row: &[String]) -> Vec<Text> {
    row.iter().map(|cell| cell.as_str().into()).collect()
}
