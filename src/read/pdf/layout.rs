//! Arranges a page's spans as headings, paragraphs, code and tables. Distances are shares of the font's size.

use hayro_font::kurbo::Rect;

use super::line::{Kind, Span};
use super::place::share_a_column;
use super::table::{self, PdfRow, SEPARATOR};
use super::words::{self, Compounds};
use super::{order, unicode, values};

/// From one baseline to the next, on a page with too little prose to measure it.
const USUAL_LINE_STEP: f64 = 1.45;
const MAX_LINE_STEP: f64 = 2.6;
/// A step this many times the page's usual one starts a paragraph.
const PARAGRAPH_STEP: f64 = 1.15;
const MAX_SIZE_CHANGE: f64 = 1.15;
const SURELY_WRAPPED_WIDTH: f64 = 30.0;
const INDENT: std::ops::Range<f64> = 0.8..4.0;
/// A loosely justified line has gaps of up to this between its words.
const MAX_WORD_GAP: f64 = 2.0;
const MAX_CODE_INDENT: usize = 80;
/// A blank line in code.
const MAX_STEP_IN_CODE: f64 = 3.0;

pub enum PageElement {
    Heading { level: usize, text: String },
    Paragraph(Vec<String>),
    Code(String),
    Table(Vec<Vec<String>>),
}

pub fn parts(spans: Vec<Span>, paper: Rect, compounds: &Compounds) -> Vec<PageElement> {
    let rows = table::rows(values::beside_their_labels(spans));
    let max_step = PARAGRAPH_STEP * usual_line_step(&rows);
    let mut placed: Vec<(PageElement, Rect)> = Vec::new();
    let mut lines = Vec::new();
    let mut rest = &rows[..];
    while let Some(row) = rest.first() {
        let table_length = if is_running_header(rest, paper) { None } else { table::length(rest) };
        let (taken, after) = rest.split_at(table_length.unwrap_or(1));
        rest = after;
        if table_length.is_none() {
            lines.extend(lines_of(row));
            continue;
        }
        placed.extend(parts_of_lines(&std::mem::take(&mut lines), max_step, compounds));
        let frame = taken.iter().fold(row.frame, |frame, row| frame.union(row.frame));
        placed.push((PageElement::Table(table::grid(taken, compounds)), frame));
    }
    placed.extend(parts_of_lines(&lines, max_step, compounds));
    order::for_reading(placed, paper)
}

/// Its title and page number stand apart like cells, and a table may start just below.
fn is_running_header(rows: &[PdfRow], paper: Rect) -> bool {
    let [first, next, ..] = rows else { return false };
    order::is_in_top_margin(first.frame, paper) && next.frame.y0 - first.frame.y1 > 2.0 * first.frame.height()
}

fn usual_line_step(rows: &[PdfRow]) -> f64 {
    let lines: Vec<_> = rows.iter().flat_map(|row| &row.cells).flat_map(|cell| &cell.lines).collect();
    let prose = lines.windows(2).filter(|pair| pair[0].is_long() && pair[0].kind == Kind::Text);
    let mut steps: Vec<_> =
        prose.map(|pair| step(pair[0], pair[1])).filter(|step| (0.9..MAX_LINE_STEP).contains(step)).collect();
    steps.sort_by(f64::total_cmp);
    if steps.len() < 3 { USUAL_LINE_STEP } else { steps[steps.len() / 3] }
}

/// A row outside a table, as lines. Those that stand side by side become one.
fn lines_of(row: &PdfRow) -> Vec<Span> {
    let mut lines: Vec<Span> = Vec::new();
    for span in row.cells.iter().flat_map(|cell| &cell.lines) {
        match lines.last_mut().filter(|last| last.place.shares_line_with(&span.place)) {
            Some(last) => {
                let is_near = span.place.left - last.place.right < MAX_WORD_GAP * span.place.size;
                let is_between_numbers =
                    last.text.ends_with(char::is_numeric) && span.text.starts_with(char::is_numeric);
                last.text.push_str(if is_near && !is_between_numbers { " " } else { SEPARATOR });
                last.text.push_str(&span.text);
                last.place.widen(&span.place);
            }
            None => lines.push(span.clone()),
        }
    }
    lines
}

fn parts_of_lines(lines: &[Span], max_step: f64, compounds: &Compounds) -> Vec<(PageElement, Rect)> {
    let part = |lines: &[Span]| {
        let frame = lines.iter().fold(lines[0].place.frame(), |frame, line| frame.union(line.place.frame()));
        let code_lines = lines.iter().filter(|line| is_code(line)).count();
        let part = match lines[0].kind {
            Kind::Heading { level } => PageElement::Heading { level, text: lines[0].text.clone() },
            Kind::Code { letter_width } if 2 * code_lines > lines.len() => {
                PageElement::Code(code(lines, frame, letter_width))
            }
            _ => PageElement::Paragraph(unwrapped(lines, frame, compounds)),
        };
        (part, frame)
    };
    let mut parts = Vec::new();
    let mut start = 0;
    for end in 1..=lines.len() {
        if lines.get(end).is_none_or(|next| !continues(&lines[start..end], next, max_step)) {
            parts.push(part(&lines[start..end]));
            start = end;
        }
    }
    parts
}

/// Whether the next line belongs to the paragraph or the code that these begin.
fn continues(lines: &[Span], next: &Span, max_step: f64) -> bool {
    let first = &lines[0];
    let last = &lines[lines.len() - 1];
    let size = next.place.size;
    let step = step(last, next);
    let is_in_column = share_a_column(
        first.place.frame().union(last.place.frame()).inflate(INDENT.end * size, 0.0),
        next.place.frame(),
    );
    if last.is_heading() || next.is_heading() || step <= 0.0 || !is_in_column {
        return false;
    }
    let is_close = step < max_step;
    if is_code(first) && is_code(next) {
        let is_outdented = first.place.left - next.place.left > INDENT.start * size;
        return is_close || (step < MAX_STEP_IN_CODE && !is_outdented);
    }
    let size_change = (last.place.size / size).max(size / last.place.size);
    let is_other_type = size_change > MAX_SIZE_CHANGE && !is_code(last) && !is_code(next);
    let indent = (next.place.left - last.place.left) / size;
    let ends_sentence = last.text.ends_with(['.', ':', '?', '!', '。', '：']);
    let starts_indented = ends_sentence && INDENT.contains(&indent) && !words::starts_list_item(&last.text);
    let starts_code = is_code(next) && (ends_sentence || indent > INDENT.start);
    is_close && !is_other_type && !starts_indented && !starts_code
}

/// The paragraph's lines, with only the breaks that its writer made.
fn unwrapped(lines: &[Span], frame: Rect, compounds: &Compounds) -> Vec<String> {
    let mut texts = vec![lines[0].text.clone()];
    for pair in lines.windows(2) {
        match texts.last_mut() {
            Some(text) if is_wrapped(&pair[0], &pair[1], frame) => compounds.join(text, &pair[1].text),
            _ => texts.push(pair[1].text.clone()),
        }
    }
    texts
}

/// Whether the line ended because the next word did not fit.
fn is_wrapped(line: &Span, next: &Span, frame: Rect) -> bool {
    if words::ends_in_hyphen(&line.text) && next.text.starts_with(char::is_lowercase) {
        return true;
    }
    let first_word = next.text.chars().take_while(|letter| *letter != ' ' && !unicode::is_unspaced(*letter)).count();
    let letter_width = next.place.width() / next.text.chars().count().max(1) as f64;
    let needed = first_word as f64 * letter_width + 2.0 * next.place.size;
    let is_entry =
        words::has_leader(&line.text) || line.text.contains(SEPARATOR) || words::starts_list_item(&next.text);
    // Some line is always the longest, so before a capital or a number that alone proves little.
    let may_start_line = next.text.starts_with(|letter: char| letter.is_uppercase() || letter.is_numeric());
    let is_doubtful = may_start_line && line.place.width() < SURELY_WRAPPED_WIDTH * line.place.size;
    line.is_long() && line.place.right + needed > frame.x1 && !is_entry && !is_doubtful
}

fn code(lines: &[Span], frame: Rect, letter_width: f64) -> String {
    let steps = || lines.windows(2).map(|pair| step(&pair[0], &pair[1]));
    let line_step = steps().fold(USUAL_LINE_STEP, f64::min);
    let mut text = String::new();
    for (line, step) in lines.iter().zip([0.0].into_iter().chain(steps())) {
        let line_ends = (step / line_step).round() as usize;
        let indent = ((line.place.left - frame.x0) / letter_width).round() as usize;
        text.push_str(&"\n".repeat(line_ends.min(2)));
        text.push_str(&" ".repeat(indent.min(MAX_CODE_INDENT)));
        text.push_str(&line.text);
    }
    text
}

fn step(line: &Span, next: &Span) -> f64 {
    (next.place.baseline - line.place.baseline) / line.place.size.max(next.place.size)
}

fn is_code(line: &Span) -> bool {
    matches!(line.kind, Kind::Code { .. })
}
