//! Cells at their rows and columns, written as a table. A sheet's far corner may be filled, so only filled cells are kept.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use crate::read::document::{Builder, Kind, Text};

/// What fits in the worker's memory.
const MAX_CELLS: usize = 1_000_000;
const MAX_ROWS: usize = 200_000;
/// A table's header is sought among this many rows.
const MAX_ROWS_ABOVE_HEADER: usize = 20;
const MAX_HEADER_ROWS: usize = 3;

#[derive(Default)]
pub struct Grid {
    rows: BTreeMap<u32, GridRow>,
    merges: Vec<Area>,
    /// How many rows the file marks as the header, if it says.
    pub header_rows: Option<usize>,
    /// The rows' numbers are lines of a text file.
    pub has_lines: bool,
}

pub struct Area {
    pub rows: RangeInclusive<u32>,
    pub columns: RangeInclusive<u32>,
}

#[derive(Default)]
struct GridRow {
    /// In the order of their columns.
    cells: Vec<(u32, Text)>,
    spans_columns: bool,
    spans_rows: bool,
}

/// How much of the limit on one file's tables is used.
#[derive(Default)]
pub struct GridSize {
    rows: usize,
    cells: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum CellType {
    Words,
    Year,
    Number,
    DateOrTime,
}

impl GridSize {
    pub fn add_row(&mut self, cells: usize) {
        self.rows += usize::from(cells > 0);
        self.cells += cells;
    }

    pub fn is_past_limit(&self) -> bool {
        self.rows > MAX_ROWS || self.cells > MAX_CELLS
    }
}

impl Grid {
    /// Returns how many of the cells are filled.
    pub fn add_row(&mut self, number: u32, cells: impl IntoIterator<Item = (u32, Text)>) -> usize {
        let trimmed = cells.into_iter().map(|(column, text)| (column, text.trimmed()));
        let mut cells: Vec<_> = trimmed.filter(|(_, text)| !text.is_empty()).collect();
        let count = cells.len();
        if count > 0 {
            let row = &mut self.rows.entry(number).or_default().cells;
            row.reserve_exact(count);
            row.append(&mut cells);
            row.sort_by_key(|(column, _)| *column);
        }
        count
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn text_mut(&mut self, row: u32, column: u32) -> Option<&mut Text> {
        let row = self.rows.get_mut(&row)?;
        row.position(column).ok().map(|at| &mut row.cells[at].1)
    }

    /// Adds text to a cell, which may be empty.
    pub fn append(&mut self, row: u32, column: u32, text: &str) {
        match self.text_mut(row, column) {
            Some(cell) => cell.push(&format!(" {text}")),
            None => drop(self.add_row(row, [(column, text.into())])),
        }
    }

    pub fn merge(&mut self, area: Area) {
        let is_one_cell = area.rows.start() == area.rows.end() && area.columns.start() == area.columns.end();
        if !is_one_cell && !area.rows.is_empty() && !area.columns.is_empty() {
            self.merges.push(area);
        }
    }

    /// The columns that have any text.
    pub fn columns(&self) -> Vec<u32> {
        let mut columns = BTreeSet::new();
        columns.extend(self.rows.values().flat_map(|row| &row.cells).map(|(column, _)| *column));
        columns.into_iter().collect()
    }

    /// For a table within a cell or a note.
    pub fn into_line(mut self) -> Text {
        self.fill_merged_cells();
        joined(self.rows.into_values().map(|row| row.into_line(", ")), "; ")
    }

    /// A sheet may hold several tables. Each starts after an empty row, with a header of words above figures.
    pub fn into_tables(mut self) -> Vec<Grid> {
        self.fill_merged_cells();
        let starts_table = |number: &&u32| {
            let mut rows = self.rows.range(**number..).map(|(_, row)| row).take(MAX_ROWS_ABOVE_HEADER);
            let header = rows.find(|row| row.cells.len() > 1);
            header.zip(rows.next()).is_some_and(|(header, next)| header.is_words_above_figures(next))
        };
        let after_gaps = self.rows.iter().zip(self.rows.keys().skip(1));
        // A title and its table may have an empty row between them too.
        let after_gaps = after_gaps.filter(|((above, row), next)| **above + 1 < **next && row.cells.len() > 1);
        let starts: Vec<u32> = after_gaps.map(|(_, next)| next).filter(starts_table).copied().collect();
        let later = starts.iter().rev().map(|start| Grid { rows: self.rows.split_off(start), ..Grid::default() });
        let mut tables: Vec<_> = later.collect();
        tables.push(self);
        tables.reverse();
        tables
    }

    /// Titles and notes above the header become paragraphs. A passage repeats its table's header, so the header
    /// stays empty rather than take a row of data.
    pub fn write(mut self, builder: &mut Builder) {
        self.fill_merged_cells();
        let at_line = |builder: &mut Builder, number: u32, has_lines: bool| {
            if has_lines {
                builder.at_line(number as usize);
            }
        };
        for _ in 0..self.count_title_rows() {
            let Some((number, title)) = self.rows.pop_first() else { break };
            at_line(builder, number, self.has_lines);
            builder.paragraph(title.into_line(" | "));
        }
        let Some(&first) = self.rows.keys().next() else { return };
        let columns = self.columns();
        let header_rows = self.count_header_rows();
        let mut rows = self.rows.into_iter().map(|(number, row)| (number, row.into_cells(&columns)));
        let mut header = vec![Vec::new(); columns.len()];
        for (_, cells) in rows.by_ref().take(header_rows) {
            header.iter_mut().zip(cells).for_each(|(levels, cell)| levels.push(cell));
        }
        header.iter_mut().for_each(Vec::dedup);
        at_line(builder, first, self.has_lines);
        let header = Text::row(header.into_iter().map(|levels| joined(levels, " ")));
        let table = builder.open(Kind::Table { columns: columns.len() }, header);
        for (number, cells) in rows {
            at_line(builder, number, self.has_lines);
            builder.add(Kind::Row, Text::row(cells));
        }
        builder.close(table);
    }

    /// A merged cell is repeated in each row and column that it spans, unless it has its row to itself.
    fn fill_merged_cells(&mut self) {
        if self.merges.is_empty() {
            return;
        }
        let columns = self.columns();
        self.merges.sort_by_key(|area| *area.rows.start());
        for area in std::mem::take(&mut self.merges) {
            let (top, left) = (*area.rows.start(), *area.columns.start());
            let Some(text) = self.text_mut(top, left).cloned() else { continue };
            let spans_rows = self.rows.range(area.rows.clone()).nth(1).is_some();
            if !spans_rows && self.rows[&top].cells.len() == 1 {
                continue;
            }
            let spanned: Vec<_> = columns.iter().copied().filter(|column| area.columns.contains(column)).collect();
            for (number, row) in self.rows.range_mut(area.rows) {
                row.spans_columns |= spanned.len() > 1;
                row.spans_rows |= spans_rows && *number == top;
                for &column in &spanned {
                    if let Err(at) = row.position(column) {
                        row.cells.insert(at, (column, text.clone()));
                    }
                }
            }
        }
    }

    /// The rows above the first that fills every column, if that is plainly the header. Otherwise those that fill
    /// under half of the columns, or only the first.
    fn count_title_rows(&self) -> usize {
        if self.header_rows.is_some() {
            return 0;
        }
        let rows: Vec<_> = self.rows.values().take(MAX_ROWS_ABOVE_HEADER).collect();
        let widest = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let first_column = rows.iter().filter_map(|row| Some(row.cells.first()?.0)).min();
        let starts_at_left = |row: &GridRow| row.cells.first().map(|(column, _)| *column) == first_column;
        // A header's corner is often empty.
        let is_full = |row: &&GridRow| row.cells.len() + usize::from(!starts_at_left(row)) >= widest;
        let full = rows.iter().position(is_full).unwrap_or(0);
        if rows.get(full + 1).is_some_and(|next| rows[full].is_words_above_figures(next)) {
            return rows[..full].iter().take_while(|row| !row.spans_columns).count();
        }
        let is_title = |row: &&&GridRow| 2 * row.cells.len() < widest || (row.cells.len() == 1 && !is_full(row));
        rows.iter().take_while(is_title).count()
    }

    fn count_header_rows(&self) -> usize {
        if let Some(marked) = self.header_rows {
            // Some writers mark every row.
            return if marked > MAX_HEADER_ROWS || marked >= self.rows.len() { marked.min(1) } else { marked };
        }
        let rows: Vec<_> = self.rows.values().take(MAX_HEADER_ROWS + 1).collect();
        let [first, rest @ ..] = &rows[..] else { return 0 };
        if first.is_data_like(rest.first().unwrap_or(first)) {
            return 0;
        }
        let is_upper_level = |three: &&[&GridRow]| {
            three[0].spans_columns && (three[0].spans_rows || three[1].is_words_above_figures(three[2]))
        };
        1 + rows.windows(3).take_while(is_upper_level).count()
    }
}

impl GridRow {
    fn position(&self, column: u32) -> Result<usize, usize> {
        self.cells.binary_search_by_key(&column, |(column, _)| *column)
    }

    /// For each column that both rows fill, the types of its two cells.
    fn types_above(&self, next: &Self) -> impl Iterator<Item = (CellType, CellType)> {
        self.cells.iter().filter_map(|(column, text)| {
            Some((CellType::of(text), CellType::of(&next.cells[next.position(*column).ok()?].1)))
        })
    }

    /// Whether it has a figure above another of the same type.
    fn is_data_like(&self, next: &Self) -> bool {
        self.types_above(next).any(|(upper, lower)| upper == lower && upper != CellType::Words)
    }

    fn is_words_above_figures(&self, next: &Self) -> bool {
        let is_label = |(_, text): &(u32, Text)| matches!(CellType::of(text), CellType::Words | CellType::Year);
        let has_figure_below = self.types_above(next).any(|(upper, lower)| lower != upper && lower != CellType::Words);
        has_figure_below && self.cells.iter().all(is_label) && !self.is_data_like(next)
    }

    fn into_cells(self, columns: &[u32]) -> Vec<Text> {
        let mut texts = vec![Text::default(); columns.len()];
        for (column, text) in self.cells {
            let cell = &mut texts[columns.partition_point(|other| *other < column)];
            *cell = joined([std::mem::take(cell), text], " ");
        }
        texts
    }

    fn into_line(self, separator: &str) -> Text {
        joined(self.cells.into_iter().map(|(_, text)| text), separator)
    }
}

impl CellType {
    fn of(text: &Text) -> Self {
        let text = text.as_str();
        let is_in_date = |sign: char| matches!(sign, '-' | '/' | ':');
        match text.parse::<u32>() {
            Ok(1900..=2100) => Self::Year,
            _ if text.contains(char::is_alphabetic) || !text.contains(char::is_numeric) => Self::Words,
            _ if text.starts_with(char::is_numeric) && text.contains(is_in_date) => Self::DateOrTime,
            _ => Self::Number,
        }
    }
}

/// Empty texts are passed over.
pub fn joined(texts: impl IntoIterator<Item = Text>, separator: &str) -> Text {
    let join = |mut whole: Text, text| {
        whole.push(separator);
        whole.append(text);
        whole
    };
    texts.into_iter().filter(|text| !text.is_empty()).reduce(join).unwrap_or_default()
}
