//! Puts a page's parts in the order in which they are read.
//!
//! That is nearly always the order in which they were drawn, and detecting columns measured worse. So a part
//! moves only if it was drawn after one that lies below it, as a title or a header may be.

use hayro_font::kurbo::Rect;

use super::place::share_a_column;

/// Each part is compared with every other. A page with more is a map or a chart.
const MAX_PARTS: usize = 600;
/// The share of the page's height, at its top and at its bottom, that holds headers and footers.
const MARGIN: f64 = 0.09;

pub fn for_reading<T>(parts: Vec<(T, Rect)>, paper: Rect) -> Vec<T> {
    if parts.len() > MAX_PARTS {
        return parts.into_iter().map(|(part, _)| part).collect();
    }
    let frames: Vec<_> = parts.iter().map(|(_, frame)| *frame).collect();
    let heads_page: Vec<_> =
        (0..frames.len()).map(|at| is_in_top_margin(frames[at], paper) || stands_alone(&frames, at)).collect();
    let precedes = |upper: usize, lower: Rect| {
        let is_footer = lower.y0 > paper.y1 - MARGIN * paper.height();
        frames[upper].y1 < lower.y0 && (share_a_column(frames[upper], lower) || heads_page[upper] || is_footer)
    };
    let count_before = |lower: &Rect| (0..frames.len()).filter(|upper| precedes(*upper, *lower)).count();
    let mut unread_before: Vec<_> = frames.iter().map(count_before).collect();
    let mut unread: Vec<_> = parts.into_iter().map(|(part, _)| Some(part)).collect();
    let mut ordered = Vec::new();
    while let Some(next) = (0..frames.len()).filter(|at| unread[*at].is_some()).min_by_key(|at| unread_before[*at] > 0)
    {
        ordered.extend(unread[next].take());
        for (lower, count) in frames.iter().zip(&mut unread_before) {
            *count -= usize::from(precedes(next, *lower));
        }
    }
    ordered
}

/// Whether nothing is beside it, and no column goes on from it. It is then read before all that is below it.
fn stands_alone(frames: &[Rect], at: usize) -> bool {
    let frame = frames[at];
    let heads_column = frames.get(at + 1).is_some_and(|next| next.y0 > frame.y1 && share_a_column(frame, *next));
    let is_beside = |other: usize| other != at && frames[other].y0 < frame.y1 && frame.y0 < frames[other].y1;
    !heads_column && !(0..frames.len()).any(is_beside)
}

pub fn is_in_top_margin(frame: Rect, paper: Rect) -> bool {
    frame.y1 < paper.y0 + MARGIN * paper.height()
}
