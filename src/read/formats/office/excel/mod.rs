//! A workbook: a section for each sheet, with its tables, comments and drawings.

mod cells;
mod comments;

use std::ops::RangeInclusive;

use self::cells::{CellReader, area, place};
use super::part::OfficePart;
use super::{drawing, flat};
use crate::error::Result;
use crate::read::document::Builder;
use crate::read::formats::grid::{Grid, GridSize};
use crate::read::formats::remarks::Remark;
use crate::read::formats::xml::Element;
use crate::sys::text::single_spaced;

/// A sheet gets these even after a huge one has used up the limit.
const MIN_ROWS_OF_SHEET: usize = 100;

pub fn write(workbook: &OfficePart, builder: &mut Builder) -> Result<()> {
    let root = workbook.xml()?;
    let reader = CellReader::new(workbook, &root)?;
    let people = comments::people(workbook)?;
    let mut size = GridSize::default();
    for entry in root.find_all("sheet") {
        let Some(sheet) = workbook.referred_to(entry, "id")? else { continue };
        let is_hidden = entry.attribute("state").is_some_and(|state| state != "visible");
        let name = entry.attribute("name").unwrap_or_default();
        builder.anchor(&name);
        builder.heading(2, format!("{name}{}", if is_hidden { " (hidden)" } else { "" }).as_str());

        let (mut grid, rest) = read_rows(&sheet, &reader, &mut size)?;
        arrange(&sheet, &rest, &mut grid);
        comments::add_to(&mut grid, &sheet, &people)?;
        grid.into_tables().into_iter().for_each(|table| table.write(builder));
        for drawing in sheet.related("drawing")? {
            flat::write(builder, drawing::blocks(&drawing, &drawing.xml()?)?);
        }
        let mut margins: Vec<_> = rest.child("headerFooter").into_iter().flat_map(|it| &it.children).collect();
        margins.dedup_by(|one, other| one.text == other.text);
        margins.iter().for_each(|margin| builder.paragraph(printed_text(&margin.text).as_str()));
    }
    Ok(())
}

/// Also gives the sheet's XML without its rows.
fn read_rows(sheet: &OfficePart, reader: &CellReader, size: &mut GridSize) -> Result<(Grid, Element)> {
    let mut grid = Grid::default();
    let mut number = 0_u32;
    let rest = sheet.stream_xml("sheetData", &mut |row| {
        number = row.number("r").unwrap_or(number.saturating_add(1));
        if size.is_past_limit() && grid.row_count() >= MIN_ROWS_OF_SHEET {
            let is_filled = row.children.iter().any(|cell| !cell.children.is_empty());
            sheet.remarks.add(Remark::RowsPastLimit, usize::from(is_filled));
            return Ok(());
        }
        let mut column = 0_u32;
        let cells = row.children_named("c").map(|cell| {
            column = cell.attribute("r").and_then(|name| place(&name)).map_or(column.saturating_add(1), |at| at.1);
            (column, reader.text(cell))
        });
        let filled = grid.add_row(number, cells);
        size.add_row(filled);
        sheet.remarks.add(Remark::HiddenRows, usize::from(filled > 0 && row.flag("hidden") == Some(true)));
        Ok(())
    })?;
    Ok((grid, rest))
}

/// Applies what the sheet says after its rows: merged cells and links.
fn arrange(sheet: &OfficePart, rest: &Element, grid: &mut Grid) {
    let area_of = |element: &Element| area(&element.attribute("ref")?);
    rest.find_all("mergeCell").into_iter().filter_map(area_of).for_each(|area| grid.merge(area));
    for link in rest.find_all("hyperlink") {
        if let (Some(area), Some(url)) = (area_of(link), sheet.link(link))
            && let Some(text) = grid.text_mut(*area.rows.start(), *area.columns.start())
        {
            text.link(0, &url);
        }
    }
    let hidden = rest.find_all("col").into_iter().filter(|columns| columns.flag("hidden") == Some(true));
    let hidden: Vec<RangeInclusive<u32>> =
        hidden.filter_map(|it| Some(it.number("min")?..=it.number("max")?)).collect();
    if !hidden.is_empty() {
        let is_hidden = |column: &u32| hidden.iter().any(|range| range.contains(column));
        sheet.remarks.add(Remark::HiddenColumns, grid.columns().into_iter().filter(is_hidden).count());
    }
    sheet.remarks.add(Remark::Embedded, rest.find_all("oleObject").len());
}

/// A page's header or footer, without the codes that place and style it. One with a page number says nothing else.
fn printed_text(coded: &str) -> String {
    let coded = coded.replace("&&", "\0").replace("&C", "&L").replace("&R", "&L");
    let words = |section: &str| {
        let mut pieces = section.split('&');
        let first = pieces.next().unwrap_or_default().to_owned();
        let after_code = |piece: &str| match piece.chars().next() {
            Some('"') => piece.splitn(3, '"').nth(2).unwrap_or_default().to_owned(),
            Some('0'..='9') => piece.trim_start_matches(|digit: char| digit.is_ascii_digit()).to_owned(),
            Some('K') => piece.chars().skip("KRRGGBB".len()).collect(),
            _ => piece.chars().skip(1).collect(),
        };
        first + &pieces.map(after_code).collect::<String>()
    };
    let sections: Vec<_> = coded.split("&L").filter(|section| !section.contains("&P")).map(words).collect();
    single_spaced(&sections.join(" ").replace('\0', "&"))
}
