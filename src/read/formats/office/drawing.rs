//! The text of shapes, tables, charts and diagrams, which all three formats draw in the same way.

use super::chart;
use super::flat::{self, FlatBlock};
use super::math;
use super::part::OfficePart;
use super::runs::{Baseline, RunStyle, Runs};
use crate::error::Result;
use crate::read::formats::grid::{Area, Grid};
use crate::read::formats::remarks::Remark;
use crate::read::formats::xml::Element;
use crate::read::html::{alphabetic, roman};
use crate::sys::text::single_spaced;

const LIST_LEVELS: usize = 9;

/// Of an element and all within it.
pub fn blocks(part: &OfficePart, element: &Element) -> Result<Vec<FlatBlock>> {
    let mut blocks = Vec::new();
    collect(part, element, "", &mut blocks)?;
    Ok(blocks)
}

/// The type of the placeholder that a slide's shape fills, such as `title`.
pub fn placeholder(shape: &Element) -> Option<String> {
    Some(shape.at(&["nvSpPr", "nvPr", "ph"])?.attribute("type").as_deref().unwrap_or("obj").to_owned())
}

/// `label` is the alternative text of the frame that the element is in.
fn collect(part: &OfficePart, element: &Element, label: &str, blocks: &mut Vec<FlatBlock>) -> Result<()> {
    let properties = element.child("docPr").or_else(|| element.at(&["nvPicPr", "cNvPr"]));
    let own_label = properties.and_then(|it| it.attribute("descr")).or_else(|| element.attribute("alt"));
    let label = own_label.as_deref().filter(|own| !own.trim().is_empty()).unwrap_or(label);
    match element.name() {
        // Word's own paragraphs, which its reader takes.
        "txbxContent" => {}
        "sp" => match placeholder(element).as_deref() {
            Some("sldNum" | "sldImg") => {}
            kind => {
                let bodies = element.find_all("txBody").into_iter();
                blocks.extend(bodies.flat_map(|body| paragraphs(part, body, kind == Some("obj"))));
            }
        },
        "tbl" => blocks.push(FlatBlock::Table(table(part, element))),
        "pic" | "imagedata" => {
            part.remarks.add(Remark::Pictures, 1);
            if !label.trim().is_empty() {
                blocks.push(FlatBlock::Paragraph(format!("[image: {}]", single_spaced(label)).as_str().into()));
            }
        }
        "chart" => {
            if let Some(chart) = part.referred_to(element, "id")? {
                let drawn = chart::blocks(&chart.xml()?);
                let has_values = drawn.iter().any(|block| matches!(block, FlatBlock::Table(_)));
                part.remarks.add(Remark::Embedded, usize::from(!has_values));
                blocks.extend(drawn);
            }
        }
        // A SmartArt diagram.
        "relIds" => {
            if let Some(diagram) = part.referred_to(element, "dm")? {
                let data = diagram.xml()?;
                let bodies = data.find_all("pt").into_iter().filter_map(|point| point.child("t"));
                blocks.extend(bodies.flat_map(|body| paragraphs(&diagram, body, true)));
            }
        }
        // WordArt, such as a watermark.
        "textpath" => blocks.extend(element.attribute("string").map(|text| FlatBlock::Paragraph((*text).into()))),
        "oleObj" | "OLEObject" | "contentPart" => part.remarks.add(Remark::Embedded, 1),
        _ => element.children.iter().try_for_each(|child| collect(part, child, label, blocks))?,
    }
    Ok(())
}

/// `has_bullets` is the default of the shape, which each paragraph may override.
pub fn paragraphs(part: &OfficePart, body: &Element, has_bullets: bool) -> Vec<FlatBlock> {
    let mut counts = [0_u64; LIST_LEVELS];
    let block = |paragraph: &Element| {
        let mut runs = Runs::default();
        add_runs(part, paragraph, &mut runs);
        let text = Some(runs.into_text().trimmed()).filter(|text| !text.is_empty())?;
        let property = |name| paragraph.at(&["pPr", name]);
        let depth = paragraph.child("pPr").and_then(|it| it.number("lvl")).unwrap_or(0).min(LIST_LEVELS - 1);
        counts[depth + 1..].fill(0);
        counts[depth] = if property("buAutoNum").is_some() { counts[depth] + 1 } else { 0 };
        let label = property("buAutoNum").map(|scheme| number_label(scheme, counts[depth]));
        let is_item = label.is_some() || property("buChar").is_some() || depth > 0 || has_bullets;
        Some(match is_item && property("buNone").is_none() {
            true => FlatBlock::Item { depth, label: label.unwrap_or_default(), text },
            false => FlatBlock::Paragraph(text),
        })
    };
    body.children_named("p").filter_map(block).collect()
}

fn add_runs(part: &OfficePart, parent: &Element, runs: &mut Runs) {
    for child in &parent.children {
        match child.name() {
            "r" | "fld" => runs.push(&child.text_of_all("t"), &run_style(part, child)),
            "br" => runs.push_plain("\n"),
            "oMath" => runs.push_plain(&math::formula(child)),
            _ => add_runs(part, child, runs),
        }
    }
}

fn run_style(part: &OfficePart, run: &Element) -> RunStyle {
    let Some(properties) = run.child("rPr") else { return RunStyle::default() };
    RunStyle {
        baseline: match properties.number::<i32>("baseline").unwrap_or(0) {
            0 => Baseline::Normal,
            1.. => Baseline::Raised,
            _ => Baseline::Lowered,
        },
        is_struck: properties.attribute("strike").is_some_and(|strike| strike != "noStrike"),
        link: properties.child("hlinkClick").and_then(|link| part.link(link)),
    }
}

/// `count` is from 1. A scheme's name is such as `alphaLcParenR`.
fn number_label(scheme: &Element, count: u64) -> String {
    let number = u64::from(scheme.number::<u32>("startAt").unwrap_or(1)) + count - 1;
    let name = scheme.attribute("type").unwrap_or_default();
    let numeral = match () {
        _ if name.starts_with("alpha") => alphabetic(number),
        _ if name.starts_with("roman") => roman(number),
        _ => number.to_string(),
    };
    format!("{}.", if name.contains("Uc") { numeral.to_uppercase() } else { numeral })
}

fn table(part: &OfficePart, table: &Element) -> Grid {
    let mut grid = Grid::default();
    let is_marked = |name| table.child("tblPr").and_then(|properties| properties.flag(name)) == Some(true);
    if is_marked("firstCol") && !is_marked("firstRow") {
        grid.header_rows = Some(0);
    }
    for (row, cells) in (0_u32..).zip(table.children_named("tr")) {
        for (column, cell) in (0_u32..).zip(cells.children_named("tc")) {
            let text = cell.child("txBody").map(|body| flat::into_line(paragraphs(part, body, false)));
            grid.add_row(row, text.map(|text| (column, text)));
            let last = |first: u32, span| first.saturating_add(cell.number::<u32>(span).unwrap_or(1).saturating_sub(1));
            grid.merge(Area { rows: row..=last(row, "rowSpan"), columns: column..=last(column, "gridSpan") });
        }
    }
    grid
}
