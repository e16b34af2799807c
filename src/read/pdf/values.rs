//! Puts each value after the label on its left. A form may draw all its labels first, and a table one column at a time.
//!
//! Columns of prose or of an index are also drawn that way and must stay apart, so a span moves only on evidence.

use std::ops::Range;

use super::line::Span;
use super::place::share_a_column;
use super::words;

/// Each span is compared with every other.
const MAX_SPANS: usize = 2_000;
/// Fewer may be the lines of one cell.
const MIN_LINES_OF_COLUMN: usize = 3;
/// These are shares of the font's size.
const MAX_STEP_IN_STACK: f64 = 3.0;
const MAX_BASELINE_DIFFERENCE: f64 = 0.35;
const LINE_HEIGHT: f64 = 1.5;

/// Lines that were drawn one after the other, each under the last.
struct Stack {
    spans: Range<usize>,
    is_prose: bool,
}

pub fn beside_their_labels(spans: Vec<Span>) -> Vec<Span> {
    if spans.len() > MAX_SPANS {
        return spans;
    }
    let stacks = stacks(&spans);
    let stack_of = |span: usize| stacks.partition_point(|stack| stack.spans.end <= span);
    let mut value_of = vec![None; spans.len()];
    let mut is_value = vec![false; spans.len()];
    // From the last, so that a column of names is known to have figures beside it.
    for (at, stack) in stacks.iter().enumerate().rev().filter(|(_, stack)| !stack.is_prose) {
        let lines = stack.spans.clone();
        let Some(labels) = lines.clone().map(|line| left_neighbour(&spans, line)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let figures = spans[lines.clone()].iter().filter(|span| is_figure(span)).count();
        let has_values = 2 * figures >= lines.len() || lines.clone().all(|line| value_of[line].is_some());
        let follows_labels = lines.clone().zip(&labels).all(|(line, label)| label + lines.len() == line);
        let is_column = lines.len() >= MIN_LINES_OF_COLUMN && follows_labels && has_values;
        // Straight after the label's own lines, it may be the next cell of a row.
        let is_stray_figure = lines.len() == 1 && figures == 1 && stack_of(labels[0]) + 1 != at;
        let is_label = |label: &usize| {
            let has_evidence = is_stray_figure || spans[*label].text.ends_with([':', '：']);
            has_evidence && !stacks[stack_of(*label)].is_prose && !is_in_row(&spans, *label)
        };
        if is_column || (labels.iter().all(is_label) && !lines.clone().any(|line| is_in_row(&spans, line))) {
            for (line, label) in lines.zip(labels) {
                is_value[line] = *value_of[label].get_or_insert(line) == line;
            }
        }
    }
    let firsts = (0..spans.len()).filter(|at| !is_value[*at]);
    let order = firsts.flat_map(|first| std::iter::successors(Some(first), |label| value_of[*label]));
    let mut spans: Vec<_> = spans.into_iter().map(Some).collect();
    order.filter_map(|at| spans[at].take()).collect()
}

fn stacks(spans: &[Span]) -> Vec<Stack> {
    let is_next_line = |last: &Span, next: &Span| {
        let step = (next.place.baseline - last.place.baseline) / last.place.size;
        (0.5..MAX_STEP_IN_STACK).contains(&step) && share_a_column(last.place.frame(), next.place.frame())
    };
    let mut end = 0;
    let stack = |lines: &[Span]| {
        end += lines.len();
        let wrapping = lines.iter().filter(|line| line.is_long()).count();
        Stack { spans: end - lines.len()..end, is_prose: lines.len() > 1 && 2 * wrapping >= lines.len() }
    };
    spans.chunk_by(is_next_line).map(stack).collect()
}

/// The nearest span on the same baseline, unless a cell of several lines lies between them.
fn left_neighbour(spans: &[Span], at: usize) -> Option<usize> {
    let place = spans[at].place;
    let is_within = |other: &Span, share: f64| {
        (other.place.baseline - place.baseline).abs() < share * place.size && other.place.right < place.left
    };
    let level = (0..spans.len()).filter(|other| is_within(&spans[*other], MAX_BASELINE_DIFFERENCE));
    let nearest = level.max_by(|one, other| spans[*one].place.right.total_cmp(&spans[*other].place.right))?;
    let is_between = |other: &Span| is_within(other, LINE_HEIGHT) && other.place.left > spans[nearest].place.right;
    let is_plain = !spans[at].is_heading() && !spans[nearest].is_heading() && !words::starts_list_item(&spans[at].text);
    (is_plain && !spans.iter().any(is_between)).then_some(nearest)
}

/// Whether it was drawn together with a span beside it, as the cells of a row are.
fn is_in_row(spans: &[Span], at: usize) -> bool {
    let place = &spans[at].place;
    let mut neighbours = [at.checked_sub(1), Some(at + 1)].into_iter().flatten().filter_map(|other| spans.get(other));
    neighbours.any(|other| other.place.shares_line_with(place))
}

/// A number, an amount or a date.
fn is_figure(span: &Span) -> bool {
    span.text.trim_start_matches(|sign: char| !sign.is_alphanumeric()).starts_with(char::is_numeric)
}
