//! What holds for every format that is a zip file.

use super::{markdown, notices, read_parts, relationships, zipped};
use crate::provider::instance::assert_mentions;
use crate::read::{read_reply, typed};
use crate::support::Reply;

const LETTER: (&str, &str) = ("word/document.xml", "<document><body><p><r><t>Tea</t></r></p></body></document>");

fn refusal(file: Vec<u8>, code: &str) -> String {
    read_reply(typed("application/octet-stream", file)).fails(code)
}

/// Changes the size that the file states for its only entry, in the entry's header and in the directory.
fn stating(size: u32, mut file: Vec<u8>) -> Vec<u8> {
    let directory = file.windows(4).rposition(|signature| signature == b"PK\x01\x02").unwrap();
    for at in [22, directory + 24] {
        file[at..at + 4].copy_from_slice(&size.to_le_bytes());
    }
    file
}

#[test]
fn the_content_tells_the_format_whatever_the_label() {
    let labelled = ["application/zip", "application/msword", "text/html", "text/plain", "application/pdf"];
    let replies = labelled.map(|label| typed(label, zipped(&[LETTER])));
    for reply in replies.into_iter().chain([Reply::new(200, zipped(&[LETTER]))]) {
        let page = read_reply(reply).ok();
        assert_eq!(markdown(&page), "Tea");
        assert_eq!(page["contentType"], "application/vnd.openxmlformats-officedocument.wordprocessingml.document");
    }
}

#[test]
fn parts_are_found_by_their_relationships_in_any_spelling() {
    let root = relationships(&[("1", "officeDocument", "/word/My%20Letter.xml")]);
    let about = "<cp:core><dc:title>Brewing</dc:title><dc:creator>Ann</dc:creator>\
        <dcterms:created>2001-01-01</dcterms:created><dcterms:modified>2024-03-05T10:00:00Z</dcterms:modified></cp:core>";
    let page = read_parts(&[("_rels/.rels", &root), ("Word\\my letter.xml", LETTER.1), ("docProps/core.xml", about)]);
    assert_eq!((markdown(&page), &page["title"], &page["author"]), ("Tea", &"Brewing".into(), &"Ann".into()));
    assert_eq!((page.get("publishedAt"), &page["updatedAt"]), (None, &"2024-03-05T10:00:00+00:00".into()));
}

#[test]
fn an_archive_past_the_limit_is_refused_also_when_it_states_a_false_size() {
    assert_mentions(&refusal(stating(100_000_001, zipped(&[LETTER])), "too_large"), &["more than 100 MB"]);
    let padded = format!("<document>{}</document>", " ".repeat(1 << 20));
    assert_mentions(&refusal(stating(100, zipped(&[(LETTER.0, &padded)])), "too_large"), &["more than it states"]);
    assert_mentions(&refusal(zipped(&[(LETTER.0, &"<p>".repeat(300))]), "too_large"), &["256 deep"]);
}

#[test]
fn entities_are_never_expanded() {
    let letter = "<!DOCTYPE d [<!ENTITY more 'expanded'>]><document><body><p><r><t>&more; &lt;&#x8336;</t></r></p></body></document>";
    assert_eq!(markdown(&read_parts(&[(LETTER.0, letter)])), "&more; <茶");
}

#[test]
fn what_cannot_be_read_is_named() {
    for (file, cause) in [
        (zipped(&[("notes.txt", "Tea")]), "a zip archive"),
        (zipped(&[("content.xml", "<a/>")]), "OpenDocument"),
        (zipped(&[LETTER])[..60].to_vec(), "damaged or incomplete"),
        (zipped(&[(LETTER.0, "<document><body><p>")]), "malformed"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0".to_vec(), "older Office file"),
    ] {
        assert_mentions(&refusal(file, "unsupported_content"), &[cause]);
    }
    let lost = relationships(&[("1", "footnotes", "footnotes.xml")]);
    let page = read_parts(&[LETTER, ("word/_rels/document.xml.rels", &lost)]);
    assert_eq!(notices(&page), ["Parts that the file names but lacks, so it is damaged: 1."]);
}
