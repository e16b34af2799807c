//! A Word document: its body, then its notes, headers and footers.

mod body;
mod notes;
mod numbering;
mod styles;

use std::collections::HashSet;

use self::body::BodyReader;
use self::notes::{NoteKind, Notes};
use self::numbering::Numbering;
use self::styles::Styles;
use super::flat::{self, FlatBlock};
use super::part::OfficePart;
use super::runs::comment;
use crate::error::Result;
use crate::read::document::Builder;

pub fn write(document: &OfficePart, builder: &mut Builder) -> Result<()> {
    let styles = Styles::of(document.related_xml("styles")?.as_ref());
    let mut numbering = Numbering::of(document.related_xml("numbering")?.as_ref(), &styles);
    let mut notes = Notes::default();
    for part in document.related("comments")? {
        for each in part.xml()?.children_named("comment") {
            let blocks = BodyReader::new(&part, &styles, &mut numbering, &mut notes).blocks_in(each)?;
            let text = comment(&each.attribute("author").unwrap_or_default(), flat::into_line(blocks).as_str());
            notes.add_comment(&each.attribute("id").unwrap_or_default(), text);
        }
    }

    let mut blocks = Vec::new();
    let mut reader = BodyReader::new(document, &styles, &mut numbering, &mut notes);
    document.stream_xml("body", &mut |element| reader.add_blocks(&element, &mut blocks))?;
    flat::write(builder, blocks);

    let mut written_notes = Vec::new();
    for kind in [NoteKind::Footnote, NoteKind::Endnote] {
        for part in document.related(kind.part())? {
            // Those of another type are the lines that set the notes apart.
            for note in part.xml()?.children.iter().filter(|it| it.attribute("type").is_none_or(|it| it == "normal")) {
                let blocks = BodyReader::new(&part, &styles, &mut numbering, &mut notes).blocks_in(note)?;
                written_notes.push((kind, notes.number(kind, &note.attribute("id").unwrap_or_default()), blocks));
            }
        }
    }
    written_notes.sort_by_key(|(kind, number, _)| (*kind, *number));
    let loose_comments = notes.take_comments();
    if !loose_comments.is_empty() || written_notes.iter().any(|(_, _, blocks)| !blocks.is_empty()) {
        builder.heading(1, "Notes");
    }
    for (kind, number, blocks) in written_notes {
        flat::write_under(builder, &kind.mark(number), blocks);
    }
    loose_comments.iter().for_each(|text| builder.paragraph(text.as_str()));

    let mut margins = Vec::new();
    let mut seen = HashSet::new();
    for part in [document.related("header")?, document.related("footer")?].iter().flatten() {
        let blocks = BodyReader::new(part, &styles, &mut numbering, &mut notes).blocks_in(&part.xml()?)?;
        let line = flat::into_line(blocks);
        // A page number alone says nothing.
        if line.as_str().contains(char::is_alphabetic) && seen.insert(line.as_str().to_owned()) {
            margins.push(FlatBlock::Paragraph(line));
        }
    }
    if !margins.is_empty() {
        builder.heading(1, "Headers and footers");
        flat::write(builder, margins);
    }
    Ok(())
}
