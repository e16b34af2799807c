//! What cannot be read is said, with its share.

use super::writer::text;
use super::{Pdf, read};
use crate::provider::instance::assert_mentions;

const NUMBERED_GLYPHS: &str = "/Subtype /Type0 /Encoding /Identity-H /DescendantFonts [<< /Subtype /CIDFontType2 >>]";
const SCAN: &str = "q 612 0 0 792 0 0 cm /Scan Do Q ";

fn with_scan() -> Pdf {
    let mut pdf = Pdf::new();
    pdf.drawing("Scan", "/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8", "x");
    pdf
}

#[track_caller]
fn assert_reads(file: Vec<u8>, markdown: &str, notice: &str) {
    let page = read(file).ok();
    assert_eq!(page["markdown"], markdown);
    assert_mentions(&page["notices"].to_string(), &[notice]);
}

#[test]
fn glyphs_with_no_meaning_are_marked_and_counted() {
    let mut pdf = Pdf::new();
    pdf.font("X", NUMBERED_GLYPHS);
    pdf.page("BT 72 700 Td /F 10 Tf (Oolong ) Tj /X 10 Tf <00410042> Tj ET");
    assert_reads(
        pdf.bytes(),
        "[page 1]\n\nOolong ��",
        "25% of the PDF's text could not be decoded, and is shown as � (page 1)",
    );
}

#[test]
fn a_pdf_of_such_glyphs_alone_is_not_called_a_scan() {
    let mut pdf = Pdf::new();
    pdf.font("X", NUMBERED_GLYPHS);
    pdf.page("BT 72 700 Td /X 10 Tf <00410042> Tj ET");
    assert_mentions(&read(pdf.bytes()).fails("no_content"), &["cannot be decoded"]);
}

#[test]
fn a_guess_at_a_bitmap_font_or_a_missing_one_is_said() {
    let mut pdf = Pdf::new();
    let widths = format!("/FirstChar 0 /LastChar 127 /Widths [{}]", "50 ".repeat(128));
    pdf.font("X", &format!("/Subtype /Type3 /FontMatrix [1 0 0 1 0 0] /CharProcs << >> {widths}"));
    pdf.page(r"BT 72 700 Td /X 0.1 Tf [(\014) 5000 (n) -5000 (e)] TJ 0 -50 Td /Missing 10 Tf (tea) Tj ET");
    assert_reads(pdf.bytes(), "[page 1]\n\nfine\n\ntea", "100% of the PDF's text is in fonts that do not say");
}

#[test]
fn scanned_pages_are_listed() {
    let mut pdf = with_scan();
    for content in [&text(72, 700, "Tea"), SCAN, "", &format!("{SCAN}{}", text(72, 30, "Copy"))] {
        pdf.page(content);
    }
    let notice = "50% of the PDF's pages are pictures or scans, and any text in those was not read (pages 2, 4)";
    assert_reads(pdf.bytes(), "[page 1]\n\nTea\n\n[page 2]\n\n[page 3]\n\n[page 4]\n\nCopy", notice);
}

#[test]
fn a_scan_with_bookmarks_has_no_text() {
    let mut pdf = with_scan();
    let page = pdf.page(SCAN);
    pdf.catalog = format!("/Outlines << /First << /Title (Abstract) /Dest [{page} /Fit] >> >>");
    assert_mentions(&read(pdf.bytes()).fails("no_content"), &["scan"]);
}

#[test]
fn invisible_text_is_read_only_over_a_scan() {
    let invisible = format!("3 Tr {}", text(72, 600, "Obey"));
    let mut scan = with_scan();
    scan.page(&format!("{SCAN}{invisible}"));
    assert_reads(scan.bytes(), "[page 1]\n\nObey", "recognised by a program");
    let plain = Pdf::of(&[&(text(72, 700, "Milk") + &invisible)]);
    assert_reads(plain.bytes(), "[page 1]\n\nMilk", "50% of the PDF's text is invisible, and was left out");
}

#[test]
fn damage_is_said() {
    let unfinished = Pdf::of(&[&text(72, 700, "One"), "BT /F 10 Tf 72 700 Td (Two) Tj (Thr"]);
    assert_reads(unfinished.bytes(), "[page 1]\n\nOne\n\n[page 2]\n\nTwo", "50% of the PDF's pages are damaged");

    let mut cut = Pdf::of(&[&text(72, 700, "One"), &text(72, 700, "Two")]).bytes();
    cut.truncate(cut.windows(5).position(|bytes| bytes == b"(Two)").unwrap());
    assert_reads(cut, "[page 1]\n\nOne", "only 1 of its 2 pages");
}

#[test]
fn a_form_that_draws_itself_ends() {
    let mut pdf = Pdf::new();
    pdf.drawing("Form", "/Subtype /Form", &(text(72, 700, "Tea") + "/Form Do"));
    pdf.page("/Form Do");
    assert_reads(pdf.bytes(), "[page 1]\n\nTea", "too complex");
}

#[test]
fn a_password_is_named_as_the_cause() {
    let key = "00".repeat(32);
    let encryption =
        format!("/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >> /ID [<00> <00>] /Root");
    let file = String::from_utf8(Pdf::of(&[&text(72, 700, "Tea")]).bytes()).unwrap().replace("/Root", &encryption);
    assert_mentions(&read(file.into()).fails("unsupported_content"), &["needs a password"]);
}
