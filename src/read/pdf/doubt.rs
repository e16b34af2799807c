//! Says what of a PDF was left out, or may be wrong.

use std::collections::HashMap;
use std::rc::Rc;

use super::content::{Drawing, Glyph};
use super::page::PdfPage;
use super::unicode::UNKNOWN;
use crate::error::{Code, Error, Result};
use crate::read::download::unsupported;

/// A scan may carry a stamp or a page number as text.
const MAX_GLYPHS_ON_SCAN: usize = 100;
/// When this share of a font's glyphs has no meaning, the letters that its others give are likely chance.
const BROKEN_FONT_SHARE: f64 = 0.3;
const MIN_UNKNOWN_OF_BROKEN_FONT: usize = 10;
const MAX_LISTED_PAGES: usize = 8;

type Measure<T> = fn(&Doubts) -> T;

/// Of one page. The counts are of glyphs other than spaces.
pub struct Doubts {
    glyphs: usize,
    unknown: usize,
    guessed: usize,
    hidden: usize,
    /// It shows something, and has next to no text.
    is_picture: bool,
    /// Its text was recognised in a scan, and lies invisibly over it.
    is_recognised: bool,
    is_incomplete: bool,
}

impl Doubts {
    pub fn of(drawing: &Drawing) -> Self {
        let all = || drawing.glyphs.iter().filter(|glyph| !glyph.is_space());
        let invisible = all().filter(|glyph| glyph.is_invisible).count();
        let hidden = if drawing.may_be_scan() { 0 } else { invisible };
        let kept: Vec<_> = all().filter(|glyph| hidden == 0 || !glyph.is_invisible).collect();
        let is_bare_scan = drawing.may_be_scan() && kept.len() < MAX_GLYPHS_ON_SCAN;
        let has_only_drawings = kept.is_empty() && (drawing.has_curves || drawing.image_share > 0.0);
        Self {
            glyphs: kept.len() + hidden,
            unknown: kept.iter().filter(|glyph| is_unknown(glyph)).count(),
            guessed: count_guessed(&kept),
            hidden,
            is_picture: is_bare_scan || has_only_drawings,
            is_recognised: drawing.may_be_scan() && 2 * invisible > kept.len(),
            is_incomplete: drawing.is_incomplete,
        }
    }
}

/// An error if nothing can be read. `found` counts the pages in the file, and `stated` those that it says it has.
pub fn notices(pages: &[PdfPage], found: usize, stated: usize) -> Result<Vec<String>> {
    if !pages.iter().any(|page| page.has_text) {
        return Err(why_no_text(pages));
    }
    let mut notices = Vec::new();
    if found < stated {
        notices.push(format!("The PDF is damaged: only {found} of its {stated} pages were found."));
    }
    let glyphs = pages.iter().map(|page| page.doubts.glyphs).sum();
    let of_text: [(Measure<usize>, &str); 3] = [
        (|page| page.unknown, "could not be decoded, and is shown as \u{fffd}"),
        (|page| page.guessed, "is in fonts that do not say what their glyphs mean, and may be wrong"),
        (|page| page.hidden, "is invisible, and was left out"),
    ];
    for (count, what) in of_text {
        if let Some(list) = list(pages, |page| count(page) > 0) {
            let share = percent(pages.iter().map(|page| count(&page.doubts)).sum(), glyphs);
            notices.push(format!("{share} of the PDF's text {what} ({list})."));
        }
    }
    let of_pages: [(Measure<bool>, &str); 3] = [
        (|page| page.is_picture, "are pictures or scans, and any text in those was not read"),
        (|page| page.is_recognised, "are scans whose text was recognised by a program, and may have errors"),
        (|page| page.is_incomplete, "are damaged or too complex, and may lack text"),
    ];
    for (is_meant, what) in of_pages {
        if let Some(list) = list(pages, is_meant) {
            let share = percent(pages.iter().filter(|page| is_meant(&page.doubts)).count(), pages.len());
            notices.push(format!("{share} of the PDF's pages {what} ({list})."));
        }
    }
    Ok(notices)
}

fn why_no_text(pages: &[PdfPage]) -> Error {
    let message = if pages.iter().any(|page| page.doubts.unknown > 0) {
        "the PDF's text cannot be decoded, because its fonts do not say what their glyphs mean"
    } else if pages.iter().all(|page| page.doubts.is_incomplete) {
        return unsupported("a damaged PDF");
    } else {
        "the PDF has no text that can be extracted; it is probably a scan"
    };
    Error::new(Code::NoContent, message, "look for an HTML version of it, or use another source")
}

fn is_unknown(glyph: &Glyph) -> bool {
    glyph.character.text.contains(UNKNOWN)
}

fn count_guessed(glyphs: &[&Glyph]) -> usize {
    let mut by_font: HashMap<_, Vec<&Glyph>> = HashMap::new();
    for same_font in glyphs.chunk_by(|one, other| Rc::ptr_eq(&one.font, &other.font)) {
        by_font.entry(Rc::as_ptr(&same_font[0].font)).or_default().extend(same_font);
    }
    let guessed = |glyphs: &Vec<&Glyph>| {
        let known = || glyphs.iter().filter(|glyph| !is_unknown(glyph));
        let unknown = glyphs.len() - known().count();
        let is_broken =
            unknown >= MIN_UNKNOWN_OF_BROKEN_FONT && unknown as f64 > BROKEN_FONT_SHARE * glyphs.len() as f64;
        known().filter(|glyph| glyph.character.is_guessed || (is_broken && glyph.character.text.is_ascii())).count()
    };
    by_font.values().map(guessed).sum()
}

/// Such as `pages 2, 5 and 12 more`. Nothing if no page is meant.
fn list(pages: &[PdfPage], is_meant: impl Fn(&Doubts) -> bool) -> Option<String> {
    let meant = pages.iter().filter(|page| is_meant(&page.doubts));
    let numbers: Vec<_> = meant.map(|page| page.number.to_string()).collect();
    match numbers.len() {
        0 => None,
        1 => Some(format!("page {}", numbers[0])),
        2..=MAX_LISTED_PAGES => Some(format!("pages {}", numbers.join(", "))),
        count => {
            Some(format!("pages {} and {} more", numbers[..MAX_LISTED_PAGES].join(", "), count - MAX_LISTED_PAGES))
        }
    }
}

fn percent(part: usize, whole: usize) -> String {
    match 100 * part / whole.max(1) {
        0 => "Under 1%".to_owned(),
        percent => format!("{percent}%"),
    }
}
