//! EPUB books.

use super::{markdown, notices, read_parts, zipped};
use crate::provider::instance::assert_mentions;
use crate::read::{read_reply, typed};

const BOOK: [(&str, &str); 5] = [
    (
        "META-INF/container.xml",
        "<container><rootfiles><rootfile full-path='book/content.opf'/></rootfiles></container>",
    ),
    (
        "book/content.opf",
        "<package><metadata><dc:title>On Tea</dc:title><dc:creator>Ann</dc:creator><dc:creator opf:role='trl'>Bo</dc:creator>\
         <dc:date>2020-05-01</dc:date><meta property='dcterms:modified'>2024-03-05</meta></metadata><manifest>\
         <item id='a' href='text/a%20b.xhtml' media-type='application/xhtml+xml'/><item id='z' href='text/z.xhtml'/>\
         <item id='toc' href='toc.ncx' media-type='application/x-dtbncx+xml'/></manifest>\
         <spine><itemref idref='z'/><itemref idref='a' linear='no'/></spine></package>",
    ),
    (
        "book/toc.ncx",
        "<ncx><navPoint><navLabel><text>Notes</text></navLabel><content src='text/a%20b.xhtml#n'/></navPoint></ncx>",
    ),
    (
        "book/text/z.xhtml",
        "<?xml version='1.0'?><html><head><title/><script src='a.js'/></head><body><h1><a id='top'/>Brewing</h1>\
         <p>Boil<br/>and <a href='a%20b.xhtml#n'>steep</a>, as <a href='https://tea.test/'>they</a> say.</p>\
         <ul><li>Green<ul><li>Sencha</li></ul></li></ul><p>Sip 12<a epub:type='noteref' href='#n'>3</a>.</p></body></html>",
    ),
    ("book/text/a b.xhtml", "<html><body><aside id='n' epub:type='footnote'><p>For two minutes.</aside></body></html>"),
];

#[test]
fn chapters_come_in_reading_order_under_their_titles() {
    let page = read_parts(&BOOK);
    let start = "# Brewing\n\nBoil\nand steep, as [they](https://tea.test/) say.\n\n- Green\n  - Sencha\n\nSip 12[3].\n\n# Notes\n\n";
    assert!(markdown(&page).starts_with(start) && markdown(&page).ends_with("For two minutes."), "{page:#}");
    assert_eq!(notices(&page), Vec::<&str>::new());
    let about =
        ["title", "author", "publishedAt", "updatedAt", "contentType"].map(|field| page[field].as_str().unwrap());
    assert_eq!(about, ["On Tea", "Ann", "2020-05-01", "2024-03-05", "application/epub+zip"]);
}

#[test]
fn a_locked_book_is_refused_and_a_locked_font_is_no_obstacle() {
    let locking = |file: &str| {
        let list = format!("<encryption><enc:CipherReference URI='{file}'/></encryption>");
        read_reply(typed("application/epub+zip", zipped(&[&BOOK[..], &[("META-INF/encryption.xml", &list)]].concat())))
    };
    assert_mentions(&locking("book/text/z.xhtml").fails("unsupported_content"), &["DRM"]);
    assert_eq!(locking("book/font.otf").ok()["title"], "On Tea");
}
