//! Word's paragraphs and tables as blocks. Tracked changes are read as accepted.

use std::collections::HashMap;

use url::Url;

use super::notes::{NoteKind, Notes};
use super::numbering::Numbering;
use super::styles::{Formatting, Styles};
use crate::error::Result;
use crate::read::formats::grid::{Area, Grid};
use crate::read::formats::office::flat::{self, FlatBlock};
use crate::read::formats::office::part::OfficePart;
use crate::read::formats::office::runs::{RunStyle, Runs};
use crate::read::formats::office::{drawing, math};
use crate::read::formats::remarks::Remark;
use crate::read::formats::xml::Element;
use crate::read::pdf;

/// Reads one part: the body, the notes, or a header.
pub struct BodyReader<'a> {
    part: &'a OfficePart<'a>,
    styles: &'a Styles,
    numbering: &'a mut Numbering,
    notes: &'a mut Notes,
    /// The instructions of the open fields, which may run across paragraphs.
    fields: Vec<String>,
}

#[derive(Default)]
struct OpenParagraph {
    formatting: Formatting,
    runs: Runs,
    anchors: Vec<FlatBlock>,
    /// The text boxes, pictures and charts that are anchored in it.
    drawings: Vec<FlatBlock>,
}

impl<'a> BodyReader<'a> {
    pub fn new(
        part: &'a OfficePart<'a>,
        styles: &'a Styles,
        numbering: &'a mut Numbering,
        notes: &'a mut Notes,
    ) -> Self {
        Self { part, styles, numbering, notes, fields: Vec::new() }
    }

    pub fn blocks_in(&mut self, parent: &Element) -> Result<Vec<FlatBlock>> {
        let mut blocks = Vec::new();
        parent.children.iter().try_for_each(|child| self.add_blocks(child, &mut blocks))?;
        Ok(blocks)
    }

    pub fn add_blocks(&mut self, element: &Element, blocks: &mut Vec<FlatBlock>) -> Result<()> {
        match element.name() {
            "p" => self.paragraph(element, blocks)?,
            "tbl" => self.table(element, blocks)?,
            "altChunk" => self.part.remarks.add(Remark::Embedded, 1),
            "del" | "moveFrom" => self.count_deletion(element),
            "bookmarkStart" => blocks.extend(anchor(element)),
            _ => blocks.extend(self.blocks_in(element)?),
        }
        Ok(())
    }

    fn paragraph(&mut self, element: &Element, blocks: &mut Vec<FlatBlock>) -> Result<()> {
        let mut open = OpenParagraph { formatting: self.styles.of_paragraph(element), ..OpenParagraph::default() };
        self.add_inline(element, None, &mut open)?;
        let OpenParagraph { formatting, runs, anchors, drawings } = open;
        blocks.extend(anchors);
        let text = runs.into_text();
        let depth = formatting.list_level.unwrap_or(0);
        let is_blank = text.as_str().trim().is_empty();
        let is_deleted = is_blank && element.at(&["pPr", "rPr", "del"]).is_some();
        // The id 0 takes a paragraph out of its style's list. An empty item has its number all the same.
        let list_id = formatting.list_id.filter(|id| *id != 0 && !is_deleted);
        let label = list_id.map(|id| self.numbering.next_label(id, depth));
        blocks.extend(match (formatting.heading_level(), label) {
            _ if formatting.is_code == Some(true) => Some(FlatBlock::CodeLine(text)),
            _ if is_blank => None,
            (Some(level), label) => {
                Some(FlatBlock::Heading { level, text: flat::labelled(&label.unwrap_or_default(), text.trimmed()) })
            }
            (None, Some(label)) => Some(FlatBlock::Item { depth: depth.min(usize::from(u8::MAX)), label, text }),
            (None, None) => Some(FlatBlock::Paragraph(text)),
        });
        blocks.extend(drawings);
        Ok(())
    }

    fn add_inline(&mut self, parent: &Element, link: Option<&Url>, open: &mut OpenParagraph) -> Result<()> {
        for child in &parent.children {
            match child.name() {
                "pPr" | "sdtPr" => {}
                "r" => self.run(child, link, open)?,
                "hyperlink" => self.add_inline(child, self.hyperlink(child).as_ref(), open)?,
                "fldSimple" => {
                    let target = link_in_field(&child.attribute("instr").unwrap_or_default());
                    self.add_inline(child, target.as_ref().or(link), open)?;
                }
                "del" | "moveFrom" => self.count_deletion(child),
                "ins" | "moveTo" => {
                    self.part.remarks.add(Remark::TrackedChanges, 1);
                    self.add_inline(child, link, open)?;
                }
                "oMath" => open.runs.push_plain(&math::formula(child)),
                "bookmarkStart" => open.anchors.extend(anchor(child)),
                _ => self.add_inline(child, link, open)?,
            }
        }
        Ok(())
    }

    fn run(&mut self, run: &Element, link: Option<&Url>, open: &mut OpenParagraph) -> Result<()> {
        let formatting = self.styles.of_run(run, &open.formatting);
        if formatting.is_hidden == Some(true) {
            self.part.remarks.add(Remark::HiddenWords, run.text_of_all("t").split_whitespace().count());
            return Ok(());
        }
        let style = RunStyle {
            baseline: formatting.baseline.unwrap_or_default(),
            is_struck: formatting.is_struck == Some(true),
            link: link.cloned(),
        };
        run.children.iter().try_for_each(|child| self.run_content(child, &style, open))
    }

    fn run_content(&mut self, element: &Element, style: &RunStyle, open: &mut OpenParagraph) -> Result<()> {
        let id = || element.attribute("id").unwrap_or_default();
        match element.name() {
            "t" => match self.fields.iter().rev().find_map(|field| link_in_field(field)) {
                Some(url) => open.runs.push(&element.text, &RunStyle { link: Some(url), ..style.clone() }),
                None => open.runs.push(&element.text, style),
            },
            "tab" | "ptab" => open.runs.push_plain("\t"),
            "br" | "cr" => open.runs.push_plain("\n"),
            "noBreakHyphen" => open.runs.push("-", style),
            "sym" | "symEx" => open.runs.push(&self.symbol(element), style),
            "footnoteReference" => self.note_mark(NoteKind::Footnote, &id(), open),
            "endnoteReference" => self.note_mark(NoteKind::Endnote, &id(), open),
            "commentReference" => {
                let comment = self.notes.take_comment(&id()).map(|text| format!(" {text}"));
                open.runs.push_plain(&comment.unwrap_or_default());
            }
            "instrText" => self.fields.last_mut().into_iter().for_each(|field| field.push_str(&element.text)),
            "fldChar" => match element.attribute("fldCharType").as_deref() {
                Some("begin") => {
                    self.fields.push(String::new());
                    open.runs.push_plain(&element.child("ffData").and_then(form_value).unwrap_or_default());
                }
                Some("end") => drop(self.fields.pop()),
                _ => {}
            },
            "drawing" | "pict" | "object" => {
                open.drawings.extend(drawing::blocks(self.part, element)?);
                for text_box in element.find_all("txbxContent") {
                    open.drawings.extend(self.blocks_in(text_box)?);
                }
            }
            "ruby" => element.child("rubyBase").map_or(Ok(()), |base| self.add_inline(base, None, open))?,
            "rPr" => {}
            _ => element.children.iter().try_for_each(|child| self.run_content(child, style, open))?,
        }
        Ok(())
    }

    fn table(&mut self, table: &Element, blocks: &mut Vec<FlatBlock>) -> Result<()> {
        let (deleted, rows): (Vec<_>, Vec<_>) =
            table.find_all("tr").into_iter().partition(|row| row.at(&["trPr", "del"]).is_some());
        deleted.into_iter().for_each(|row| self.count_deletion(row));
        // A table of one column is a frame around text.
        if rows.iter().all(|row| row.find_all("tc").len() < 2) {
            return rows.into_iter().try_for_each(|row| self.add_blocks(row, blocks));
        }
        let mut grid = Grid::default();
        grid.header_rows = stated_header_rows(&rows);
        // For each column, the cell that a later row may continue.
        let mut above: HashMap<u32, Area> = HashMap::new();
        for (number, row) in (0_u32..).zip(rows) {
            let mut column: u32 = row.at(&["trPr", "gridBefore"]).and_then(|it| it.number("val")).unwrap_or(0);
            for cell in row.find_all("tc") {
                let span = cell.at(&["tcPr", "gridSpan"]).and_then(|span| span.number("val")).unwrap_or(1_u32).max(1);
                let merge = cell.at(&["tcPr", "vMerge"]);
                let continues = merge.is_some_and(|merge| merge.attribute("val").is_none_or(|it| it != "restart"));
                grid.add_row(number, [(column, flat::into_line(self.blocks_in(cell)?))]);
                match above.get_mut(&column).filter(|_| continues) {
                    Some(area) => area.rows = *area.rows.start()..=number,
                    None => {
                        let area = Area { rows: number..=number, columns: column..=column.saturating_add(span - 1) };
                        above.insert(column, area).into_iter().for_each(|ended| grid.merge(ended));
                    }
                }
                column = column.saturating_add(span);
            }
        }
        above.into_values().for_each(|area| grid.merge(area));
        blocks.push(FlatBlock::Table(grid));
        Ok(())
    }

    fn hyperlink(&self, element: &Element) -> Option<Url> {
        let mut url = self.part.link(element)?;
        if let Some(place) = element.attribute("anchor") {
            url.set_fragment(Some(&place));
        }
        Some(url)
    }

    fn note_mark(&mut self, kind: NoteKind, id: &str, open: &mut OpenParagraph) {
        open.runs.push_plain(&kind.mark(self.notes.number(kind, id)));
    }

    fn symbol(&self, element: &Element) -> String {
        let code = element.attribute("char").and_then(|code| u32::from_str_radix(&code, 16).ok()).unwrap_or(0);
        let sign = pdf::sign_of_symbol_font(&element.attribute("font").unwrap_or_default(), code);
        self.part.remarks.add(Remark::UndecodedSigns, usize::from(sign.contains(char::REPLACEMENT_CHARACTER)));
        sign
    }

    fn count_deletion(&self, deletion: &Element) {
        self.part.remarks.add(Remark::TrackedChanges, 1);
        self.part.remarks.add(Remark::DeletedWords, deletion.text_of_all("delText").split_whitespace().count());
    }
}

/// Word's own bookmarks begin with an underscore.
fn anchor(bookmark: &Element) -> Option<FlatBlock> {
    bookmark.attribute("name").filter(|name| !name.starts_with('_')).map(|name| FlatBlock::Anchor(name.into_owned()))
}

fn link_in_field(instruction: &str) -> Option<Url> {
    let arguments = instruction.trim_start().strip_prefix("HYPERLINK")?;
    arguments.split_whitespace().next()?.trim_matches('"').parse().ok()
}

/// A tick or a choice in an older form, which has no text of its own.
fn form_value(field: &Element) -> Option<String> {
    if let Some(list) = field.child("ddList") {
        let chosen = list.child("result").and_then(|result| result.number("val")).unwrap_or(0);
        return Some(list.children_named("listEntry").nth(chosen)?.attribute("val")?.into_owned());
    }
    let tick = field.child("checkBox")?;
    let is_ticked = tick.child("checked").or(tick.child("default")).is_some_and(|it| it.flag("val") != Some(false));
    Some(if is_ticked { "☑" } else { "☐" }.to_owned())
}

/// Rows that repeat on each page are the header. A bold name beside a plain value shows that there is none.
fn stated_header_rows(rows: &[&Element]) -> Option<usize> {
    let is_on = |switch: &Element| switch.flag("val") != Some(false);
    let repeated = rows.iter().take_while(|row| row.at(&["trPr", "tblHeader"]).is_some_and(is_on)).count();
    let is_bold = |cell: &Element| cell.find_all("r").iter().any(|run| run.at(&["rPr", "b"]).is_some_and(is_on));
    let is_name_and_value =
        matches!(rows.first()?.find_all("tc")[..], [name, value] if is_bold(name) && !is_bold(value));
    (repeated > 0 || is_name_and_value).then_some(repeated)
}
