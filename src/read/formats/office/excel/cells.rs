//! What a cell shows, and where it is.

use std::borrow::Cow;
use std::collections::HashMap;

use ssfmt::DateSystem;

use crate::error::Result;
use crate::read::document::Text;
use crate::read::formats::grid::Area;
use crate::read::formats::office::numbers::CellFormat;
use crate::read::formats::office::part::OfficePart;
use crate::read::formats::office::runs::{Baseline, RunStyle, Runs};
use crate::read::formats::remarks::{Remark, Remarks};
use crate::read::formats::xml::Element;

/// The strings and formats that all sheets share.
pub struct CellReader<'a> {
    strings: Vec<Box<str>>,
    /// By the index of a cell's style.
    formats: Vec<CellFormat>,
    remarks: &'a Remarks,
}

impl<'a> CellReader<'a> {
    pub fn new(workbook: &OfficePart<'a>, root: &Element) -> Result<Self> {
        let mut strings = Vec::new();
        if let Some(shared) = workbook.related("sharedStrings")?.first() {
            shared.stream_xml("sst", &mut |string| {
                strings.push(rich_text(&string).as_str().into());
                Ok(())
            })?;
        }
        let is_1904 = root.child("workbookPr").and_then(|properties| properties.flag("date1904")) == Some(true);
        let dates = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let formats = workbook.related_xml("styles")?.map(|styles| formats(&styles, dates)).unwrap_or_default();
        Ok(Self { strings, formats, remarks: workbook.remarks })
    }

    pub fn text(&self, cell: &Element) -> Text {
        if let Some(inline) = cell.child("is") {
            return rich_text(inline);
        }
        let kind = cell.attribute("t").unwrap_or_default();
        let stored = cell.child("v").map(|value| value.text.as_str());
        // A formula's result may be the empty string.
        let Some(stored) = stored.filter(|stored| !stored.is_empty() || kind == "str") else {
            let Some(formula) = cell.child("f") else { return Text::default() };
            self.remarks.add(Remark::UncalculatedFormulas, 1);
            return format!("={}", formula.text).as_str().into();
        };
        match &*kind {
            "s" => {
                let shared = stored.trim().parse().ok().and_then(|index: usize| self.strings.get(index));
                self.remarks.add(Remark::MissingParts, usize::from(shared.is_none()));
                shared.map(|string| Text::from(&**string)).unwrap_or_default()
            }
            "b" => if matches!(stored, "0" | "false") { "FALSE" } else { "TRUE" }.into(),
            "d" => stored.trim_end_matches('Z').trim_end_matches("T00:00:00").into(),
            "str" | "e" => (*unescaped(stored)).into(),
            _ => {
                let format = self.formats.get(cell.number("s").unwrap_or(0));
                format.unwrap_or(&CellFormat::default()).show(stored).as_str().into()
            }
        }
    }
}

fn formats(styles: &Element, dates: DateSystem) -> Vec<CellFormat> {
    let list = |name| styles.child(name).into_iter().flat_map(|list| &list.children);
    let own_code =
        |format: &'_ Element| Some((format.number("numFmtId")?, format.attribute("formatCode")?.into_owned()));
    let own_codes: HashMap<u32, String> = list("numFmts").filter_map(own_code).collect();
    let format = |style: &Element| {
        let id = style.number("numFmtId").unwrap_or(0);
        CellFormat::of(own_codes.get(&id).map_or(CellFormat::built_in_code(id), String::as_str), dates)
    };
    list("cellXfs").map(format).collect()
}

/// Without the reading aids of Japanese text, which are in other children.
pub fn rich_text(string: &Element) -> Text {
    let mut runs = Runs::default();
    for run in [string].into_iter().chain(string.children_named("r")) {
        let style = run.child("rPr").map(|properties| RunStyle {
            baseline: Baseline::named(&properties.property("vertAlign").unwrap_or_default()),
            is_struck: properties.child("strike").is_some_and(|strike| strike.flag("val") != Some(false)),
            link: None,
        });
        runs.push(&unescaped(run.child("t").map_or("", |text| &text.text)), &style.unwrap_or_default());
    }
    runs.into_text()
}

/// Excel writes what XML cannot hold as `_x000D_`.
fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains("_x") {
        return text.into();
    }
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("_x") {
        let code = after.get(..5).and_then(|code| u32::from_str_radix(code.strip_suffix('_')?, 16).ok());
        plain.push_str(before);
        match code.and_then(char::from_u32) {
            Some(letter) => {
                plain.push(letter);
                rest = &after[5..];
            }
            None => {
                plain.push_str("_x");
                rest = after;
            }
        }
    }
    (plain + rest).into()
}

/// The row and the column of a name such as `B7`, both from 1.
pub fn place(name: &str) -> Option<(u32, u32)> {
    let (letters, row) = name.split_at(name.find(|sign: char| sign.is_ascii_digit())?);
    let add_letter = |column: u32, letter: char| column.checked_mul(26)?.checked_add(letter.to_digit(36)? - 9);
    Some((row.parse().ok()?, letters.chars().filter(|sign| *sign != '$').try_fold(0, add_letter)?))
}

/// Of a name such as `B7:C9` or `B7`.
pub fn area(name: &str) -> Option<Area> {
    let (first, last) = name.split_once(':').unwrap_or((name, name));
    let ((top, left), (bottom, right)) = (place(first)?, place(last)?);
    Some(Area { rows: top..=bottom, columns: left..=right })
}
