//! A chart as its titles and a table of the values that it plots.

use std::collections::BTreeMap;

use ssfmt::DateSystem;

use super::flat::FlatBlock;
use super::numbers::CellFormat;
use crate::read::document::Text;
use crate::read::formats::grid::Grid;
use crate::read::formats::xml::Element;
use crate::sys::text::single_spaced;

/// By their index.
type Points = BTreeMap<u32, String>;

struct Series {
    name: String,
    categories: Points,
    values: Points,
}

pub fn blocks(chart: &Element) -> Vec<FlatBlock> {
    let title = |title: &Element| single_spaced(&(title.text_of_all("t") + &title.text_of_all("v")));
    let titles: Vec<_> = chart.find_all("title").into_iter().map(title).filter(|title| !title.is_empty()).collect();
    let label = if titles.is_empty() { "[chart]".to_owned() } else { format!("[chart: {}]", titles.join("; ")) };

    let is_1904 = chart.child("date1904").is_some_and(|it| it.flag("val") != Some(false));
    let dates = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
    let series = |series: &Element| {
        let points = |names: [&str; 2]| names.iter().find_map(|name| series.child(name)).map(|it| points(it, dates));
        Some(Series {
            name: series.child("tx").map(|name| name.text_of_all("v")).unwrap_or_default(),
            categories: points(["cat", "xVal"]).unwrap_or_default(),
            values: points(["val", "yVal"]).filter(|values| !values.is_empty())?,
        })
    };
    let series: Vec<_> = chart.find_all("ser").into_iter().filter_map(series).collect();
    let tables = series.chunk_by(|one, next| one.categories == next.categories).map(table);
    [FlatBlock::Paragraph(label.as_str().into())].into_iter().chain(tables.map(FlatBlock::Table)).collect()
}

/// Categories may have several levels, the innermost first.
fn points(data: &Element, dates: DateSystem) -> Points {
    let is_text = data.children.iter().any(|source| source.name().to_lowercase().contains("str"));
    let format = CellFormat::of(&data.text_of_all("formatCode"), dates);
    let mut points = Points::new();
    for point in data.find_all("pt") {
        let stored = point.text_of_all("v");
        let text = points.entry(point.number("idx").unwrap_or(0)).or_default();
        *text = format!("{} {text}", if is_text { stored } else { format.show(&stored) }).trim_end().to_owned();
    }
    points
}

/// The series have the same categories.
fn table(series: &[Series]) -> Grid {
    let mut grid = Grid::default();
    let has_header = grid.add_row(0, (1..).zip(series).map(|(column, it)| (column, Text::from(&*it.name)))) > 0;
    grid.header_rows = Some(usize::from(has_header));
    let columns = [&series[0].categories].into_iter().chain(series.iter().map(|series| &series.values));
    for (column, points) in (0..).zip(columns) {
        points.iter().for_each(|(index, text)| grid.append(index.saturating_add(1), column, text));
    }
    grid
}
