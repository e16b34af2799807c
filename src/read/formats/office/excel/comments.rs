//! Puts a sheet's comments into the cells that they are about.

use std::collections::{HashMap, HashSet};

use super::cells::{place, rich_text};
use crate::error::Result;
use crate::read::formats::grid::Grid;
use crate::read::formats::office::part::OfficePart;
use crate::read::formats::office::runs::comment;
use crate::read::formats::xml::Element;

/// The names of those who wrote threaded comments, by their ids.
pub type People = HashMap<String, String>;

pub fn people(workbook: &OfficePart) -> Result<People> {
    let entry = |it: &Element| Some((it.attribute("id")?.into_owned(), it.attribute("displayName")?.into_owned()));
    Ok(workbook.related_xml("person")?.iter().flat_map(|list| &list.children).filter_map(entry).collect())
}

pub fn add_to(grid: &mut Grid, sheet: &OfficePart, people: &People) -> Result<()> {
    let cell_of = |comment: &Element| place(&comment.attribute("ref")?);
    let mut with_thread = HashSet::new();
    for each in sheet.related_xml("threadedComment")?.iter().flat_map(|list| &list.children) {
        let Some((row, column)) = cell_of(each) else { continue };
        let author = each.attribute("personId").and_then(|id| people.get(&*id)).map_or("", String::as_str);
        grid.append(row, column, &comment(author, &each.text_of_all("text")));
        with_thread.insert((row, column));
    }
    let Some(notes) = sheet.related_xml("comments")? else { return Ok(()) };
    let authors = notes.find_all("author");
    for note in notes.find_all("comment") {
        // Excel copies each thread into a note, for its older versions.
        let Some((row, column)) = cell_of(note).filter(|cell| !with_thread.contains(cell)) else { continue };
        let author = note.number("authorId").and_then(|id: usize| authors.get(id)).map_or("", |author| &author.text);
        let text = note.child("text").map(rich_text).unwrap_or_default();
        let unsigned = text.as_str().strip_prefix(&format!("{author}:")).unwrap_or(text.as_str());
        grid.append(row, column, &comment(author, unsigned));
    }
    Ok(())
}
