//! Tables of data, told from those that only lay out a page.

pub mod aria;
mod grid;

use std::iter::repeat_n;
use std::mem::take;

use self::grid::{Cell, Grid, GridRow};
use super::icons;
use super::inline::is_struck;
use super::source::ParsedPage;
use super::tree::{FlatTree, is_block};
use super::writer::BlockWriter;
use crate::read::document::{Kind, Text};

/// A cell with more text than this, in a table with no header, holds a part of the page.
const MAX_CELL_SIZE: f32 = 800.0;
const MAX_NAME_SIZE: f32 = 100.0;
const MAX_CELL_BLOCKS: usize = 12;
/// The most that browsers allow.
const MAX_COLUMN_SPAN: usize = 1000;
const MAX_ROW_SPAN: usize = 65534;

impl<'a> BlockWriter<'a> {
    pub fn table(&mut self, at: usize) {
        let tree = self.tree;
        let holds_posts = tree.span(at).any(|node| self.is_post(node));
        if holds_posts {
            self.children(at);
        } else if holds_data(tree, at) {
            self.data(at);
        } else if let Some(header) = header_row(tree, at) {
            self.entries(at, header);
        } else {
            self.children(at);
        }
    }

    /// The captions and the rows that are kept.
    fn parts(&mut self, at: usize) -> Vec<usize> {
        let tree = self.tree;
        let content = self.source.content;
        let is_part = |node: usize| matches!(tree.tag(node), "tr" | "caption");
        let mut parts = Vec::new();
        for node in tree.descendants_until(at, |node| is_part(node) || !content.keeps(node)) {
            match () {
                _ if !content.keeps(node) => self.leave_out(node),
                _ if is_part(node) => parts.push(node),
                _ => self.note_anchors(node),
            }
        }
        parts
    }

    /// A table with listings or tables in its cells, as a list of its rows. Each value follows its column's name.
    fn entries(&mut self, at: usize, header: usize) {
        let tree = self.tree;
        let names: Vec<_> =
            self.cells(header).flat_map(|cell| repeat_n(tree.text(cell), span(tree, cell, "colspan"))).collect();
        let (captions, rows): (Vec<_>, Vec<_>) =
            self.parts(at).into_iter().partition(|&part| tree.tag(part) == "caption");
        captions.into_iter().for_each(|caption| self.node(caption));
        // For each column, the cell from above that covers it, and the row after its last.
        let mut covered = vec![(0, 0); names.len()];
        let list = self.open(Kind::List, Text::default());
        for (index, &row) in rows.iter().filter(|&&row| row != header).enumerate() {
            let item = self.open(Kind::Item { number: None }, Text::default());
            self.note_anchors(row);
            let mut cells = self.cells(row);
            for (column, name) in names.iter().enumerate() {
                if covered[column].1 <= index {
                    let Some(cell) = cells.next() else { continue };
                    let end = names.len().min(column + span(tree, cell, "colspan"));
                    covered[column..end].fill((cell, index + span(tree, cell, "rowspan")));
                }
                if column == 0 || covered[column - 1].0 != covered[column].0 {
                    self.named_value(name, covered[column].0);
                }
            }
            cells.for_each(|cell| self.node(cell));
            self.close(item);
        }
        self.close(list);
    }

    fn named_value(&mut self, name: &str, cell: usize) {
        let has_blocks = self.tree.span(cell).skip(1).any(|inner| is_block(self.tree.tag(inner)));
        if !name.is_empty() && self.tree.nodes[cell].total > 0.0 {
            self.text(&format!("{}: ", name.trim_end_matches(':')));
        }
        if has_blocks {
            self.node(cell)
        } else {
            self.between("", cell, "")
        }
        self.end_paragraph();
    }

    /// As in a browser, a hidden cell has no place.
    fn cells(&self, row: usize) -> impl Iterator<Item = usize> + use<'a> {
        let ParsedPage { tree, content, .. } = self.source;
        let is_gone = move |cell: usize| !content.keeps(cell) && !tree.nodes[cell].has_style("visibility", "hidden");
        tree.children(row)
            .filter(move |&cell| is_cell(tree.tag(cell)) && !(tree.nodes[cell].is_invisible() && is_gone(cell)))
    }

    fn data(&mut self, at: usize) {
        let (captions, rows): (Vec<_>, Vec<_>) =
            self.parts(at).into_iter().partition(|&part| self.tree.tag(part) == "caption");
        captions.into_iter().for_each(|caption| self.node(caption));
        let mut grid = Grid::new(rows.iter().map(|&row| self.cells(row).count()).max().unwrap_or(0));
        let nodes = &self.tree.nodes;
        for group in rows.chunk_by(|&row, &next| nodes[row].parent == nodes[next].parent) {
            group.iter().for_each(|&row| self.row(row, &mut grid));
            grid.end_group();
        }
        grid.take_title().into_iter().for_each(|title| self.builder.paragraph(title));

        let later_anchors = take(&mut self.anchors);
        let mut table = None;
        for GridRow { anchors, cells } in grid.finish() {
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
        let tree = self.tree;
        let shown: Vec<_> = self.cells(row).collect();
        let nodes = || shown.iter().copied();
        let hidden_before = std::iter::successors(tree.previous_with_text(row), |&it| tree.previous_with_text(it));
        grid.pass_hidden_rows(
            hidden_before.take_while(|&it| !self.source.content.keeps(it)).count(),
            nodes().map(|it| span(tree, it, "colspan")).sum(),
        );
        self.note_anchors(row);
        let cell = |at| {
            let text = self.cell(row, at);
            let is_bold = text.as_str().starts_with("**") && text.as_str().trim_end_matches(':').ends_with("**");
            let is_label = is_bold || tree.tag(at) == "th";
            Cell { text, is_label, columns: span(tree, at, "colspan"), rows: span(tree, at, "rowspan") }
        };
        let cells = nodes().map(cell).collect();
        let has_values = nodes().any(|cell| tree.tag(cell) == "td" && tree.nodes[cell].total > 0.0);
        let has_only_headers = !has_values && nodes().filter(|&cell| tree.tag(cell) == "th").count() > 1;
        let is_header = has_only_headers || tree.tag(tree.nodes[row].parent) == "thead";
        grid.add(cells, &mut self.anchors, is_header);
    }

    /// A cell with no text often holds an icon that means yes or no.
    fn cell(&mut self, row: usize, cell: usize) -> Text {
        let mut text = self.one_line(cell);
        if text.is_empty() {
            text.push(&icons::in_cell(self.source, cell).unwrap_or_default());
        }
        if is_struck(self.tree, row) || is_struck(self.tree, cell) {
            text.mark(0, "~~");
        }
        text
    }
}

pub fn holds_data(tree: &FlatTree, at: usize) -> bool {
    let mut rows = 0;
    let mut cells = 0;
    let mut has_header = false;
    let mut has_large_cell = false;
    for node in tree.span(at).skip(1) {
        match tree.tag(node) {
            "table" => return false,
            "pre" if tree.nodes[node].dom.text().trim().contains('\n') => return false,
            "tr" => rows += 1,
            tag if is_cell(tag) => {
                cells += 1;
                has_header |= tag == "th";
                let blocks = tree.span(node).filter(|&inner| is_block(tree.tag(inner))).count();
                has_large_cell |= tree.nodes[node].total > MAX_CELL_SIZE || blocks > MAX_CELL_BLOCKS;
            }
            _ => {}
        }
    }
    rows >= 2 && cells > rows && (has_header || !has_large_cell)
}

/// The first row, if it is in a `thead` or has only headers, and others follow.
fn header_row(tree: &FlatTree, table: usize) -> Option<usize> {
    let is_row = |at: usize| tree.tag(at) == "tr";
    let mut rows = tree.descendants_until(table, is_row).filter(|&at| is_row(at));
    let first = rows.next().filter(|_| rows.next().is_some())?;
    let cells = || tree.children(first).filter(|&cell| tree.nodes[cell].total > 0.0);
    let are_headers = cells().count() > 1 && cells().all(|cell| tree.tag(cell) == "th");
    let is_short = cells().all(|cell| tree.nodes[cell].total <= MAX_NAME_SIZE);
    (is_short && (are_headers || tree.tag(tree.nodes[first].parent) == "thead")).then_some(first)
}

/// A `rowspan` of 0 reaches to the end of its group.
fn span(tree: &FlatTree, cell: usize, name: &str) -> usize {
    let most = if name == "rowspan" { MAX_ROW_SPAN } else { MAX_COLUMN_SPAN };
    match tree.nodes[cell].attribute(name).trim().parse().unwrap_or(1) {
        0 if name == "rowspan" => most,
        count => count.clamp(1, most),
    }
}

fn is_cell(tag: &str) -> bool {
    matches!(tag, "td" | "th")
}
