//! Finds rows among a page's spans, and tables among its rows. Distances are shares of the font's size.
//!
//! Programs draw a table row by row, and each cell's lines in one go. So a span that starts to the right of
//! those before it, and no lower, is their row's next cell.

use hayro_font::kurbo::Rect;

use super::line::Span;
use super::place::share_a_column;
use super::words::Compounds;

/// Text that goes further back up than this starts the page's next column.
const MAX_CELL_LINES: usize = 12;
/// How far a cell's first line may lie above that of the cell before it.
const MAX_CELL_RISE: f64 = 6.0;
/// Text above a row and this many times its size is a title.
const MIN_TITLE_SIZE: f64 = 1.2;
const MAX_LINE_STEP_IN_CELL: f64 = 2.2;
const MAX_GAP_BETWEEN_ROWS: f64 = 3.0;
/// Rows of one cell between a table's others, such as the name of a group.
const MAX_LONE_ROWS: usize = 3;
const MAX_HEADER_CELL_CHARS: usize = 60;
const MAX_COLUMNS: usize = 64;

pub struct PdfRow {
    /// From the side on which reading starts. Never empty.
    pub cells: Vec<PdfCell>,
    pub frame: Rect,
}

pub struct PdfCell {
    /// Never empty.
    pub lines: Vec<Span>,
    pub frame: Rect,
}

pub fn rows(spans: Vec<Span>) -> Vec<PdfRow> {
    let mut rows: Vec<PdfRow> = Vec::new();
    for span in spans {
        let is_out_of_turn = is_above_last_row(&rows, &span);
        match rows.last_mut() {
            _ if span.is_heading() || is_out_of_turn => rows.push(PdfRow::new(span)),
            Some(row) if row.continues_with(&span) => row.add_line(span),
            Some(row) if row.has_room_for(&span) => row.add_cell(span),
            _ => {
                let beside = rows.split_off(start_of_cell_beside(&rows, &span));
                rows.push(PdfRow::after(beside, span));
            }
        }
    }
    rows
}

/// A tall cell starts above its neighbours too, but not above the row before, nor in larger type.
fn is_above_last_row(rows: &[PdfRow], span: &Span) -> bool {
    let bottom = span.place.baseline;
    let [earlier @ .., last] = rows else { return false };
    let is_row_before = |row: &&PdfRow| row.cells.len() > 1 && last.cells.len() > 1 && row.frame.y1 <= last.frame.y0;
    let is_above_previous = earlier.last().filter(is_row_before).is_some_and(|row| bottom < row.frame.y0);
    let is_title = span.place.size > MIN_TITLE_SIZE * last.cells[0].lines[0].place.size;
    bottom < last.frame.y0 - span.place.size / 2.0 && (is_above_previous || is_title)
}

/// Where the last rows turn out to be the lines of a first cell, now that a second stands beside them.
fn start_of_cell_beside(rows: &[PdfRow], span: &Span) -> usize {
    let frame = span.place.frame();
    let Some(last) = rows.last().filter(|last| last.frame.y1 > frame.y0 - span.place.size) else { return rows.len() };
    let is_line_to_the_left = |row: &&PdfRow| row.is_plain_line() && row.frame.x1 <= frame.x0;
    let lines = || rows.iter().rev().take(MAX_CELL_LINES + 1).take_while(is_line_to_the_left);
    let beside = lines().take_while(|row| row.frame.y1 > frame.y0).count();
    if beside == 0 || beside > MAX_CELL_LINES {
        return rows.len();
    }
    // A cell that is centred in its row has as much of its neighbour above it as below.
    let below = last.frame.y1 - frame.y1;
    let top = frame.y0 - below - span.place.size / 4.0;
    let centred = lines().take_while(|row| row.frame.y0 > top).count();
    let is_centred =
        centred > beside && (rows[rows.len() - centred].frame.y0 - (frame.y0 - below)).abs() < span.place.size / 4.0;
    let count = if is_centred { centred } else { beside };
    let first = rows.len() - count;
    let is_near = rows[first].frame.y0 - frame.y1 < MAX_CELL_RISE * span.place.size;
    let is_one_stack = rows[first..].windows(2).all(|pair| pair[0].frame.y1 <= pair[1].frame.y1);
    if is_near && is_one_stack { first } else { rows.len() }
}

/// How many of the rows, from the first, make a table. Nothing if they do not start one.
pub fn length(rows: &[PdfRow]) -> Option<usize> {
    let mut last_full = rows.first().filter(|row| row.cells.len() > 1)?;
    let mut length = 1;
    for (index, pair) in rows.windows(2).enumerate() {
        let row = &pair[1];
        let gap = (row.frame.y0 - pair[0].frame.y1) / row.cells[0].lines[0].place.size;
        let is_next = row.frame.y1 > pair[0].frame.y0 && gap < MAX_GAP_BETWEEN_ROWS;
        if is_next && row.shares_gutters_with(last_full) {
            last_full = row;
            length = index + 2;
            continue;
        }
        let cells_above = last_full.cells.iter().filter(|cell| share_a_column(cell.frame, row.frame)).count();
        let is_within_table = is_next && row.is_plain_line() && cells_above <= 1;
        if !is_within_table || index + 2 - length > MAX_LONE_ROWS {
            break;
        }
    }
    (length > 1).then_some(length)
}

/// Each row's texts under their columns, with empty ones where it has no cell. The first is the header, and may
/// have none.
pub fn grid(rows: &[PdfRow], compounds: &Compounds) -> Vec<Vec<String>> {
    let columns = columns(rows);
    let texts = |row: &PdfRow| {
        let mut texts = vec![String::new(); columns.len()];
        for cell in &row.cells {
            let column = columns.iter().position(|column| column.x1 > cell.frame.x0).unwrap_or(columns.len() - 1);
            if !texts[column].is_empty() {
                texts[column].push_str(SEPARATOR);
            }
            texts[column].push_str(&cell.text(compounds));
        }
        texts
    };
    let mut grid: Vec<_> = rows.iter().map(texts).collect();
    if !starts_with_header(&grid) {
        grid.insert(0, Vec::new());
    }
    grid
}

/// A passage repeats its table's header, so a row of data must not be taken for one.
fn starts_with_header(grid: &[Vec<String>]) -> bool {
    let [first, second, ..] = grid else { return false };
    let has_digits = |cell: &String| cell.contains(char::is_numeric);
    let is_year = |cell: &String| cell.len() == 4 && cell.parse::<u32>().is_ok();
    let is_figure = |cell: &String| has_digits(cell) && !cell.contains(char::is_alphabetic) && !is_year(cell);
    let is_sentence = |cell: &String| cell.chars().count() > MAX_HEADER_CELL_CHARS;
    // Two columns are mostly terms and their descriptions.
    let is_list = first.len() == 2 && !second.iter().any(is_figure);
    let is_label = first[0].ends_with([':', '：']);
    !is_list && !is_label && !first.iter().any(|cell| is_figure(cell) || is_sentence(cell))
}

/// Between texts that stand apart on a line, outside a table's columns.
pub const SEPARATOR: &str = " | ";

/// The fullest rows set the columns, since others have cells that span several.
fn columns(rows: &[PdfRow]) -> Vec<Rect> {
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.cells.len()));
    let mut columns: Vec<Rect> = Vec::new();
    for cell in rows.iter().flat_map(|row| &row.cells) {
        let has_room = columns.len() < MAX_COLUMNS;
        let mut met: Vec<_> = columns.iter_mut().filter(|column| share_a_column(**column, cell.frame)).collect();
        match &mut met[..] {
            [] if has_room => columns.push(cell.frame),
            [column] => **column = column.union(cell.frame),
            _ => {}
        }
    }
    columns.sort_by(|one, other| one.x0.total_cmp(&other.x0));
    columns
}

impl PdfRow {
    fn new(span: Span) -> Self {
        let frame = span.place.frame();
        Self { cells: vec![PdfCell { lines: vec![span], frame }], frame }
    }

    /// The lines become its first cell, if there are any.
    fn after(lines: Vec<PdfRow>, span: Span) -> Self {
        let mut lines = lines.into_iter().flat_map(|row| row.cells).flat_map(|cell| cell.lines);
        let Some(first) = lines.next() else { return Self::new(span) };
        let mut row = Self::new(first);
        lines.for_each(|line| row.add_line(line));
        row.add_cell(span);
        row
    }

    fn is_plain_line(&self) -> bool {
        self.cells.len() == 1 && !self.cells[0].lines[0].is_heading()
    }

    /// A cell may be drawn out of turn, as the numbers of a form's lines are.
    fn has_room_for(&self, span: &Span) -> bool {
        let frame = span.place.frame();
        let is_last = frame.x0 >= self.frame.x1;
        if is_last {
            let is_too_high = self.frame.y0 - frame.y1 > MAX_CELL_RISE * span.place.size;
            return self.cells.len() > 1 && frame.y0 < self.frame.y1 && !is_too_high;
        }
        let is_level = self.cells[0].lines[0].place.shares_line_with(&span.place);
        let is_open = self.cells.len() < MAX_COLUMNS && !self.cells[0].lines[0].is_heading();
        is_level && is_open && !self.cells.iter().any(|cell| share_a_column(cell.frame, frame))
    }

    /// Whether the span is the next line of the last cell.
    fn continues_with(&self, span: &Span) -> bool {
        let [.., before, last] = &self.cells[..] else { return false };
        let frame = span.place.frame();
        let step = (frame.y1 - last.frame.y1) / span.place.size;
        let is_under_last = frame.x0 >= before.frame.x1 && share_a_column(frame, last.frame);
        // Numbers do not wrap: below the row, one is a row of its own.
        let is_next_number = frame.y0 > self.frame.y1 && !span.text.contains(char::is_alphabetic);
        is_under_last && (0.5..MAX_LINE_STEP_IN_CELL).contains(&step) && !is_next_number
    }

    fn add_cell(&mut self, span: Span) {
        let frame = span.place.frame();
        self.frame = self.frame.union(frame);
        let index = self.cells.partition_point(|cell| cell.frame.x0 <= frame.x0);
        self.cells.insert(index, PdfCell { lines: vec![span], frame });
    }

    fn add_line(&mut self, span: Span) {
        self.frame = self.frame.union(span.place.frame());
        if let Some(cell) = self.cells.last_mut() {
            cell.frame = cell.frame.union(span.place.frame());
            cell.lines.push(span);
        }
    }

    /// Whether at least half of the gaps in the shorter row run on into the other.
    fn shares_gutters_with(&self, other: &Self) -> bool {
        let [shorter, longer] = if self.cells.len() <= other.cells.len() { [self, other] } else { [other, self] };
        let is_open = |gutter: &Rect| {
            let is_blocked = |cell: &PdfCell| cell.frame.x0 <= gutter.x0 && cell.frame.x1 >= gutter.x1;
            share_a_column(*gutter, longer.frame) && !longer.cells.iter().any(is_blocked)
        };
        let gutters = shorter.cells.windows(2).map(|pair| Rect::new(pair[0].frame.x1, 0.0, pair[1].frame.x0, 0.0));
        let open = gutters.take(MAX_COLUMNS).filter(is_open).count();
        open > 0 && 2 * open >= shorter.cells.len().min(MAX_COLUMNS) - 1
    }
}

impl PdfCell {
    fn text(&self, compounds: &Compounds) -> String {
        let mut text = self.lines[0].text.clone();
        for line in &self.lines[1..] {
            let parts_numbers = text.ends_with(char::is_numeric) && line.text.starts_with(char::is_numeric);
            if parts_numbers {
                text.push(';');
            }
            compounds.join(&mut text, &line.text);
        }
        text
    }
}
