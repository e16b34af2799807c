//! PDFs, which each test writes for itself.

mod doubt;
mod fonts;
mod layout;
mod properties;
mod writer;

pub use self::writer::Pdf;
use super::files::keep_as_fuzzing_seed;
use super::{read_reply, typed};
use crate::support::Run;

fn read(file: Vec<u8>) -> Run {
    keep_as_fuzzing_seed("pdf", &file);
    read_reply(typed("application/pdf", file))
}

/// The text of a PDF of one page, which must come with no doubt.
#[track_caller]
fn text_of(pdf: Pdf) -> String {
    let page = read(pdf.bytes()).ok();
    assert!(!page["notices"].to_string().contains("PDF"), "{page:#}");
    page["markdown"].as_str().unwrap().strip_prefix("[page 1]\n\n").unwrap().to_owned()
}

#[track_caller]
fn text_of_page(content: &str) -> String {
    text_of(Pdf::of(&[content]))
}
