//! Tables of data, told from those that only lay out a page.

pub mod aria;
mod grid;

use std::mem::take;

use self::grid::{Cell, Grid, Row};
use super::icons;
use super::inline::is_struck;
use super::outline::{Outline, is_block};
use super::writer::Writer;
use crate::read::document::{Kind, Text};

/// A cell with more text than this, in a table with no header, holds a part of the page.
const MAX_CELL_SIZE: f32 = 800.0;
const MAX_CELL_BLOCKS: usize = 12;

impl Writer<'_> {
    pub fn table(&mut self, at: usize) {
        let outline = self.outline;
        let holds_posts = outline.span(at).any(|node| self.is_post(node));
        if holds_posts {
            self.children(at);
        } else if holds_data(outline, at) {
            self.data(at);
        } else if outline.children(at).any(|child| outline.tag(child) == "thead") {
            self.entries(at);
        } else {
            self.children(at);
        }
    }

    /// The captions and the rows that are kept.
    fn parts(&mut self, at: usize) -> Vec<usize> {
        let outline = self.outline;
        let kept = self.source.kept;
        let is_part = |node: usize| matches!(outline.tag(node), "tr" | "caption");
        let mut parts = Vec::new();
        for node in outline.descendants_until(at, |node| is_part(node) || !kept[node]) {
            match () {
                _ if !kept[node] => self.leave_out(node),
                _ if is_part(node) => parts.push(node),
                _ => self.note_anchors(node),
            }
        }
        parts
    }

    /// A table with one column, or with listings in its cells, as a list. That keeps each row together.
    fn entries(&mut self, at: usize) {
        let parts = self.parts(at);
        self.within(Kind::List, |writer| {
            parts.into_iter().for_each(|row| writer.within(Kind::Item { number: None }, |writer| writer.node(row)));
        });
    }

    fn data(&mut self, at: usize) {
        let (captions, rows): (Vec<_>, Vec<_>) =
            self.parts(at).into_iter().partition(|&part| self.outline.tag(part) == "caption");
        captions.into_iter().for_each(|caption| self.node(caption));
        let mut grid = Grid::default();
        let nodes = &self.outline.nodes;
        for group in rows.chunk_by(|&row, &next| nodes[row].parent == nodes[next].parent) {
            group.iter().for_each(|&row| self.row(row, &mut grid));
            grid.end_group();
        }
        grid.take_title().into_iter().for_each(|title| self.builder.paragraph(title));

        let later_anchors = take(&mut self.anchors);
        let mut table = None;
        for Row { anchors, cells } in grid.finish() {
            anchors.iter().for_each(|name| self.builder.anchor(name));
            match table {
                None => table = Some(self.builder.open(Kind::Table { columns: cells.len() }, Text::row(cells))),
                Some(_) => self.builder.add(Kind::Row, Text::row(cells)),
            }
        }
        table.into_iter().for_each(|table| self.builder.close(table));
        self.anchors = later_anchors;
    }

    fn row(&mut self, row: usize, grid: &mut Grid) {
        let outline = self.outline;
        let nodes = || outline.children(row).filter(|&cell| is_cell(outline.tag(cell)));
        let span = |cell: usize, name| outline.nodes[cell].attribute(name).trim().parse().unwrap_or(1_usize).max(1);
        self.note_anchors(row);
        let cell = |at| {
            let text = self.cell(row, at);
            let is_bold = text.as_str().starts_with("**") && text.as_str().trim_end_matches(':').ends_with("**");
            let is_label = is_bold || outline.tag(at) == "th";
            Cell { text, is_label, columns: span(at, "colspan"), rows: span(at, "rowspan") }
        };
        let cells = nodes().map(cell).collect();
        let has_values = nodes().any(|cell| outline.tag(cell) == "td" && outline.nodes[cell].total > 0.0);
        let has_only_headers = !has_values && nodes().filter(|&cell| outline.tag(cell) == "th").count() > 1;
        let is_header = has_only_headers || outline.tag(outline.nodes[row].parent) == "thead";
        grid.add(cells, &mut self.anchors, is_header);
    }

    /// A cell with no text often holds an icon that means yes or no.
    fn cell(&mut self, row: usize, cell: usize) -> Text {
        let mut text = self.one_line(cell);
        if text.is_empty() {
            text.push(&icons::in_cell(self.source, cell).unwrap_or_default());
        }
        if is_struck(self.outline, row) || is_struck(self.outline, cell) {
            text.mark(0, "~~");
        }
        text
    }
}

pub fn holds_data(outline: &Outline, at: usize) -> bool {
    let mut rows = 0;
    let mut cells = 0;
    let mut has_header = false;
    let mut has_large_cell = false;
    for node in outline.span(at).skip(1) {
        match outline.tag(node) {
            "table" => return false,
            "pre" if outline.nodes[node].dom.text().trim().contains('\n') => return false,
            "tr" => rows += 1,
            tag if is_cell(tag) => {
                cells += 1;
                has_header |= tag == "th";
                let blocks = outline.span(node).filter(|&inner| is_block(outline.tag(inner))).count();
                has_large_cell |= outline.nodes[node].total > MAX_CELL_SIZE || blocks > MAX_CELL_BLOCKS;
            }
            _ => {}
        }
    }
    rows >= 2 && cells > rows && (has_header || !has_large_cell)
}

fn is_cell(tag: &str) -> bool {
    matches!(tag, "td" | "th")
}
