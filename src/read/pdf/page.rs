//! One page's text: what it draws, what was filled into it, and its headings.

use std::collections::HashSet;

use hayro_font::kurbo::Rect;

use super::bidi;
use super::bookmarks::{self, Bookmark};
use super::content::{Drawing, Glyph};
use super::doubt::Doubts;
use super::fields::{self, Field};
use super::line::{self, Span};
use super::place::Direction;
use super::unicode::UNKNOWN;

pub struct PdfPage {
    /// From 1.
    pub number: usize,
    /// The one with most text first.
    pub layers: Vec<Layer>,
    /// Other than the titles of bookmarks, and glyphs with no meaning.
    pub has_text: bool,
    pub doubts: Doubts,
}

/// The text that runs in one direction. A chart's axis or a stamp in the margin is another layer.
pub struct Layer {
    pub spans: Vec<Span>,
    pub paper: Rect,
}

impl PdfPage {
    pub fn of(number: usize, mut drawing: Drawing, fields: &[Field], bookmarks: &[Bookmark]) -> Self {
        let doubts = Doubts::of(&drawing);
        if !drawing.may_be_scan() {
            drawing.glyphs.retain(|glyph| !glyph.is_invisible);
        }
        let is_text = |glyph: &Glyph| !glyph.is_space() && !glyph.character.text.contains(UNKNOWN);
        let has_text = drawing.glyphs.iter().any(is_text) || !fields.is_empty();
        let mut layers = Vec::new();
        for (direction, glyphs) in by_direction(drawing.glyphs) {
            let rules: Vec<_> = drawing.rules.iter().map(|rule| direction.measure_box(*rule)).collect();
            let letters = glyphs.iter().flat_map(|glyph| glyph.character.text.chars());
            let is_right_to_left = bidi::is_mostly_right_to_left(letters);
            let mut spans = without_overprints(line::spans(&glyphs, &rules, is_right_to_left));
            if layers.is_empty() {
                fields::insert(fields, &mut spans, direction);
                bookmarks::mark_headings(bookmarks, &mut spans, direction);
            }
            if is_right_to_left {
                // In a mirror, its rows and columns are those of any other page.
                spans.iter_mut().for_each(|span| span.place.mirror());
            }
            layers.push(Layer { spans, paper: direction.measure_box(drawing.paper) });
        }
        Self { number, layers, has_text, doubts }
    }

    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        self.layers.iter().flat_map(|layer| &layer.spans)
    }
}

/// Never empty, since a page with no glyphs may have fields.
fn by_direction(glyphs: Vec<Glyph>) -> Vec<(Direction, Vec<Glyph>)> {
    let mut groups = vec![(Direction::default(), Vec::new())];
    for glyph in glyphs {
        match groups.iter_mut().find(|(direction, _)| *direction == glyph.place.direction) {
            Some((_, group)) => group.push(glyph),
            None => groups.push((glyph.place.direction, vec![glyph])),
        }
    }
    groups.sort_by_key(|(_, group)| std::cmp::Reverse(group.len()));
    groups
}

/// Some programs draw a whole paragraph twice.
fn without_overprints(mut spans: Vec<Span>) -> Vec<Span> {
    let mut seen = HashSet::new();
    spans.retain(|span| seen.insert((span.text.clone(), span.place.left as i32, span.place.baseline as i32)));
    spans
}
