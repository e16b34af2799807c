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
use url::Url;

use self::deadline::Deadline;
pub use self::font::sign_of_symbol_font;
use self::layout::PageElement;
use self::page::PdfPage;
use self::words::Compounds;
use super::document::{Builder, Document, Text};
use super::download::unsupported;
use crate::error::{Code, Error, Result};

/// Under the worker's own limit, so that a slow file still gives its first pages.
const TIME_FOR_PAGES: Duration = Duration::from_secs(5);
/// The fragment that starts the reading at a later page, for a file that is too long for one read.
const FROM_PAGE: &str = "from-page=";

pub fn convert(body: &[u8], url: &Url) -> Result<Document> {
    let deadline = Deadline::after(TIME_FOR_PAGES);
    let pdf = Pdf::new(body.to_vec()).map_err(cannot_load)?;
    let found = pdf.pages().len();
    let first = url.fragment().and_then(first_page).unwrap_or(1);
    if first > found.max(1) {
        let message = format!("the PDF has only {found} pages");
        return Err(Error::new(Code::InvalidQuery, message, "start from an earlier page"));
    }
    let pages = read_pages(&pdf, first, &deadline);
    let mut notices = doubt::notices(&pages, found, stated_page_count(&pdf))?;
    let last = first + pages.len() - 1;
    if pages.len() < found {
        let way = format!("Add #{FROM_PAGE}N to the address to read or search from page N");
        notices.insert(0, format!("Only pages {first} to {last} of the PDF's {found} were read. {way}."));
    }
    let next = (last < found).then(|| format!("{}#{FROM_PAGE}{}", &url[..url::Position::AfterQuery], last + 1));
    let metadata = pdf.metadata();
    let text = |bytes: &Option<Box<[u8]>>| bytes.as_deref().map(unicode::of_string);
    Ok(Document {
        title: text(&metadata.title).unwrap_or_default(),
        author: text(&metadata.author).filter(|author| !author.trim().is_empty()),
        notices,
        next,
        ..build(pages)
    })
}

/// The page at which this fragment starts the reading.
pub fn first_page(fragment: &str) -> Option<usize> {
    fragment.strip_prefix(FROM_PAGE)?.parse().ok().filter(|number| *number > 0)
}

fn cannot_load(cause: LoadPdfError) -> Error {
    unsupported(match cause {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => "a PDF that needs a password",
        LoadPdfError::Decryption(_) => "a PDF with an encryption that cannot be read",
        LoadPdfError::Invalid => "a damaged PDF",
    })
}

fn read_pages(pdf: &Pdf, first: usize, deadline: &Deadline) -> Vec<PdfPage> {
    let mut fonts = font::Fonts::new();
    let mut bookmarks = bookmarks::of(pdf);
    let in_time = (1..).zip(pdf.pages().iter()).skip(first - 1).take_while(|_| !deadline.has_passed());
    let read = |(number, page)| {
        let drawing = content::draw(page, &mut fonts, deadline);
        let bookmarks = page.raw().obj_id().and_then(|id| bookmarks.remove(&id)).unwrap_or_default();
        PdfPage::of(number, drawing, &fields::of_page(page), &bookmarks)
    };
    let mut pages: Vec<_> = in_time.map(read).collect();
    // The last was cut short, so the next read starts with it.
    if deadline.has_passed() && pages.len() > 1 {
        pages.pop();
    }
    pages
}

/// More than there are, if the file was cut short.
fn stated_page_count(pdf: &Pdf) -> usize {
    catalog(pdf).get::<Dict>("Pages").and_then(|tree| tree.get("Count")).unwrap_or(0)
}

fn catalog(pdf: &Pdf) -> Dict<'_> {
    pdf.xref().get(pdf.xref().root_id()).unwrap_or_default()
}

fn build(pages: Vec<PdfPage>) -> Document {
    let compounds = Compounds::of(pages.iter().flat_map(PdfPage::spans));
    let mut builder = Builder::default();
    if let Some(first) = pages.first().filter(|page| page.number > 1) {
        builder.anchor(&format!("{FROM_PAGE}{}", first.number));
    }
    for page in pages {
        builder.page(page.number);
        for part in page.layers.into_iter().flat_map(|layer| layout::parts(layer.spans, layer.paper, &compounds)) {
            match part {
                PageElement::Heading { level, text } => builder.heading(level, text.as_str()),
                PageElement::Paragraph(lines) => builder.paragraph(lines.join("\n").as_str()),
                PageElement::Code(code) => builder.code("", &code),
                PageElement::Table(rows) => builder.table(rows.iter().map(|row| texts(row)).collect()),
            }
        }
    }
    builder.finish()
}

fn texts(row: &[String]) -> Vec<Text> {
    row.iter().map(|cell| cell.as_str().into()).collect()
}
