//! A presentation: a section for each slide, with its notes and comments.

use std::collections::HashMap;

use super::drawing::{self, placeholder};
use super::flat::{self, FlatBlock};
use super::part::OfficePart;
use super::runs::comment;
use crate::error::Result;
use crate::read::document::{Builder, Text};
use crate::read::formats::grid::joined;
use crate::read::formats::xml::Element;

/// The names of those who commented, by their ids.
type Authors = HashMap<String, String>;

pub fn write(presentation: &OfficePart, builder: &mut Builder) -> Result<()> {
    let authors = authors(presentation)?;
    let root = presentation.xml()?;
    let listed = root.child("sldIdLst").into_iter().flat_map(|list| &list.children);
    for (number, reference) in (1..).zip(listed) {
        if let Some(slide) = presentation.referred_to(reference, "id")? {
            write_slide(&slide, number, builder)?;
            write_notes(&slide, builder)?;
            write_comments(&slide, &authors, builder)?;
        }
    }
    Ok(())
}

fn write_slide(slide: &OfficePart, number: usize, builder: &mut Builder) -> Result<()> {
    let root = slide.xml()?;
    let mut title = Text::default();
    let mut blocks = Vec::new();
    // Their order is the one in which a screen reader takes them.
    for shape in root.at(&["cSld", "spTree"]).into_iter().flat_map(|tree| &tree.children) {
        let drawn = drawing::blocks(slide, shape)?;
        match placeholder(shape).as_deref() {
            Some("title" | "ctrTitle") if title.is_empty() => title = flat::into_line(drawn),
            _ => blocks.extend(drawn),
        }
    }
    let hidden = if root.flag("show") == Some(false) { " (hidden)" } else { "" };
    builder.anchor(&format!("slide={number}"));
    builder.anchor(&format!("page={number}"));
    builder.heading(2, joined([format!("Slide {number}{hidden}").as_str().into(), title], ": "));
    flat::write(builder, blocks);
    Ok(())
}

fn write_notes(slide: &OfficePart, builder: &mut Builder) -> Result<()> {
    for notes in slide.related("notesSlide")? {
        let root = notes.xml()?;
        let is_note = |shape: &&Element| !matches!(placeholder(shape).as_deref(), Some("hdr" | "ftr" | "dt"));
        let shapes = root.at(&["cSld", "spTree"]).into_iter().flat_map(|tree| &tree.children).filter(is_note);
        let blocks: Vec<_> = shapes.map(|shape| drawing::blocks(&notes, shape)).collect::<Result<_>>()?;
        flat::write_under(builder, "Speaker notes", blocks.into_iter().flatten().collect());
    }
    Ok(())
}

fn write_comments(slide: &OfficePart, authors: &Authors, builder: &mut Builder) -> Result<()> {
    for part in slide.related("comments")? {
        let list = part.xml()?;
        for each in list.children_named("cm").flat_map(|first| [first].into_iter().chain(first.find_all("reply"))) {
            // The older kind has plain text.
            let plain = each.child("text").map(|text| vec![FlatBlock::Paragraph(text.text.as_str().into())]);
            let blocks = plain.or_else(|| Some(drawing::paragraphs(&part, each.child("txBody")?, false)));
            let author = each.attribute("authorId").and_then(|id| authors.get(&*id)).map_or("", String::as_str);
            builder.paragraph(comment(author, flat::into_line(blocks.unwrap_or_default()).as_str()).as_str());
        }
    }
    Ok(())
}

fn authors(presentation: &OfficePart) -> Result<Authors> {
    let lists = [presentation.related_xml("commentAuthors")?, presentation.related_xml("authors")?];
    let entry = |author: &Element| Some((author.attribute("id")?.into_owned(), author.attribute("name")?.into_owned()));
    Ok(lists.iter().flatten().flat_map(|list| &list.children).filter_map(entry).collect())
}
