//! Lays out cells that span rows or columns, so that each row can be read alone under one header.

use crate::read::document::Text;

/// Spans may add so many columns to those of the row with most cells. Pages write `colspan=1000` for "all".
const MAX_SPANNED_COLUMNS: usize = 64;
const MAX_HEADER_ROWS: usize = 3;
/// A longer cell is given once, and the places that it also covers refer to it.
const MAX_REPEATED_BYTES: usize = 100;
const SAME_AS_ABOVE: &str = "(as above)";
const SAME_AS_LEFT: &str = "(as at left)";

pub struct Cell {
    pub text: Text,
    /// A `th`, or all bold.
    pub is_label: bool,
    pub columns: usize,
    pub rows: usize,
}

/// One column of a row. Nothing where the cell to the left goes on.
type Place = Option<Text>;

pub struct GridRow {
    pub anchors: Vec<String>,
    pub cells: Vec<Text>,
}

pub struct Grid {
    max_columns: usize,
    rows: Vec<PlacedRow>,
    /// For each column, how many more rows a cell from above covers, and what stands for it there.
    covered: Vec<(usize, Place)>,
}

struct PlacedRow {
    anchors: Vec<String>,
    places: Vec<Place>,
    is_header: bool,
    /// For each cell.
    is_label: Vec<bool>,
}

impl Grid {
    pub fn new(most_cells: usize) -> Self {
        Self { max_columns: most_cells + MAX_SPANNED_COLUMNS, rows: Vec::new(), covered: Vec::new() }
    }

    /// Some pages count hidden rows in their spans, and others do not. The width of the next row tells which.
    pub fn pass_hidden_rows(&mut self, count: usize, next_width: usize) {
        let covered = self.covered.iter().filter(|(rows, _)| *rows > 0).count();
        if covered + next_width > self.rows.first().map_or(0, |first| first.places.len()) {
            self.covered.iter_mut().for_each(|(rows, _)| *rows = rows.saturating_sub(count));
        }
    }

    /// A row with no text is left out, and its anchors wait for the next.
    pub fn add(&mut self, cells: Vec<Cell>, anchors: &mut Vec<String>, is_header: bool) {
        let has_text = cells.iter().any(|cell| !cell.text.is_empty());
        let is_label = cells.iter().map(|cell| cell.is_label).collect();
        let mut places = Vec::new();
        for cell in cells {
            while let Some((1.., place)) = self.covered.get(places.len()) {
                places.push(place.clone());
            }
            let first = places.len();
            let end = first + cell.columns.min(self.max_columns.saturating_sub(first)).max(1);
            self.covered.resize(end.max(self.covered.len()), (0, None));
            self.covered[first..end].fill((cell.rows, None));
            self.covered[first].1 = (cell.rows > 1).then(|| repeated(&cell.text, SAME_AS_ABOVE));
            places.push(Some(cell.text));
            places.resize(end, None);
        }
        for (rows, place) in &self.covered[places.len()..] {
            places.push(if *rows > 0 { place.clone() } else { Some(Text::default()) });
        }
        self.covered.iter_mut().for_each(|(rows, _)| *rows = rows.saturating_sub(1));
        if has_text {
            self.rows.push(PlacedRow { anchors: std::mem::take(anchors), places, is_header, is_label });
        }
    }

    /// No cell reaches past the end of its `thead` or `tbody`.
    pub fn end_group(&mut self) {
        self.covered.clear();
    }

    /// A cell across the whole table, above the columns' own headers.
    pub fn take_title(&mut self) -> Option<Text> {
        let [first, second, _, ..] = &mut self.rows[..] else { return None };
        let is_across = first.places.len() > 1 && first.places[1..].iter().all(Option::is_none);
        if !is_across || !second.is_header {
            return None;
        }
        second.anchors.append(&mut first.anchors);
        self.rows.remove(0).places.swap_remove(0)
    }

    /// The header comes first. All rows are as long as the longest.
    pub fn finish(mut self) -> Vec<GridRow> {
        self.join_header_rows();
        if self.lacks_header() {
            let anchors = std::mem::take(&mut self.rows[0].anchors);
            self.rows.insert(0, PlacedRow::header(anchors, Vec::new()));
        }
        let Some(header) = self.rows.first() else { return Vec::new() };
        let is_named: Vec<_> = header.places.iter().map(has_text).collect();
        let mut rows: Vec<_> = self.rows.into_iter().map(|row| row.filled(&is_named)).collect();
        let last_used = |row: &GridRow| row.cells.iter().rposition(|cell| !cell.is_empty());
        let columns = rows.iter().filter_map(last_used).max().map_or(0, |last| last + 1);
        rows.iter_mut().for_each(|row| row.cells.resize(columns, Text::default()));
        rows
    }

    /// "Limits" over "Users" and "Storage" gives "Limits: Users" and "Limits: Storage".
    fn join_header_rows(&mut self) {
        let count = self.rows.iter().take_while(|row| row.is_header).count();
        let has_groups = || self.rows[0].places.contains(&None);
        if !(2..=MAX_HEADER_ROWS).contains(&count) || count == self.rows.len() || !has_groups() {
            return;
        }
        let mut anchors = Vec::new();
        let mut names: Vec<Vec<String>> = Vec::new();
        for mut row in self.rows.drain(..count) {
            anchors.append(&mut row.anchors);
            names.resize(row.places.len().max(names.len()), Vec::new());
            let mut name = String::new();
            for (column, place) in names.iter_mut().zip(row.places) {
                name = place.map_or(name, |text| text.as_str().to_owned());
                if !name.is_empty() && name != SAME_AS_ABOVE && column.last() != Some(&name) {
                    column.push(name.clone());
                }
            }
        }
        let places = names.iter().map(|column| Some(column.join(": ").as_str().into())).collect();
        self.rows.insert(0, PlacedRow::header(anchors, places));
    }

    /// The first row is the header only if it is plainly one. Otherwise its values would stand over every other.
    fn lacks_header(&self) -> bool {
        let [first, rest @ ..] = &self.rows[..] else { return false };
        let has_digit = |place: &Place| place.as_ref().is_some_and(|text| text.as_str().contains(char::is_numeric));
        let is_set_apart =
            !first.is_label.iter().skip(1).any(|it| !it) && rest.iter().any(|row| row.is_label.contains(&false));
        let has_empty_corner =
            first.places.len() > 2 && !has_text(&first.places[0]) && first.places[1..].iter().all(has_text);
        let is_of_numbers = |column: usize| rest.iter().all(|row| row.places.get(column).is_some_and(has_digit));
        let names_numbers = first.places.len() > 2
            && !first.is_label.contains(&true)
            && !first.places.iter().any(has_digit)
            && (1..first.places.len()).all(is_of_numbers);
        let is_one_cell = first.is_label == [false];
        !first.is_header && (is_one_cell || !(is_set_apart || has_empty_corner || names_numbers))
    }
}

impl PlacedRow {
    fn header(anchors: Vec<String>, places: Vec<Place>) -> Self {
        Self { anchors, is_header: true, is_label: vec![true; places.len()], places }
    }

    /// A value is repeated under each header that it spans. A cell that is alone in its row is a heading, and is not.
    fn filled(self, is_named: &[bool]) -> GridRow {
        let is_heading = self.places.iter().filter(|place| has_text(place)).count() == 1;
        let mut cells = Vec::new();
        let mut left = Text::default();
        for (column, place) in self.places.into_iter().enumerate() {
            if let Some(text) = &place {
                left = repeated(text, SAME_AS_LEFT);
            }
            let is_repeated = !is_heading && is_named.get(column) == Some(&true);
            cells.push(place.or_else(|| is_repeated.then(|| left.clone())).unwrap_or_default());
        }
        GridRow { anchors: self.anchors, cells }
    }
}

fn has_text(place: &Place) -> bool {
    place.as_ref().is_some_and(|text| !text.is_empty())
}

/// Without its links.
fn repeated(text: &Text, reference: &str) -> Text {
    Text::from(if text.len() <= MAX_REPEATED_BYTES { text.as_str() } else { reference })
}
