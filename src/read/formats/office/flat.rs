//! Blocks as Office keeps them: in a flat sequence, where a list's item only states its depth.

use crate::read::document::{Builder, Kind, Open, Text};
use crate::read::formats::grid::{Grid, joined};

pub enum FlatBlock {
    Anchor(String),
    Heading {
        level: usize,
        text: Text,
    },
    Paragraph(Text),
    /// `label` is such as `2.` or `(b)`, and empty for a bullet.
    Item {
        depth: usize,
        label: String,
        text: Text,
    },
    CodeLine(Text),
    Table(Grid),
}

struct OpenList {
    depth: usize,
    list: Open,
    item: Option<Open>,
}

pub fn write(builder: &mut Builder, blocks: Vec<FlatBlock>) {
    let mut lists: Vec<OpenList> = Vec::new();
    let mut blocks = blocks.into_iter().peekable();
    while let Some(block) = blocks.next() {
        if !matches!(block, FlatBlock::Item { .. } | FlatBlock::Anchor(_)) {
            close_lists(builder, &mut lists, 0);
        }
        match block {
            FlatBlock::Anchor(name) => builder.anchor(&name),
            FlatBlock::Heading { level, text } => builder.heading(level, text),
            FlatBlock::Paragraph(text) => builder.paragraph(text),
            FlatBlock::Item { depth, label, text } => write_item(builder, &mut lists, depth, &label, text),
            FlatBlock::CodeLine(first) => {
                let mut code = first.as_str().to_owned();
                while let Some(FlatBlock::CodeLine(line)) = blocks.next_if(|it| matches!(it, FlatBlock::CodeLine(_))) {
                    code.extend(["\n", line.as_str()]);
                }
                builder.code("", &code);
            }
            FlatBlock::Table(grid) => grid.write(builder),
        }
    }
    close_lists(builder, &mut lists, 0);
}

/// Under a term such as `Notes`, if they have any text.
pub fn write_under(builder: &mut Builder, term: &str, blocks: Vec<FlatBlock>) {
    if blocks.iter().any(|block| !matches!(block, FlatBlock::Anchor(_))) {
        let term = builder.open(Kind::Term, term);
        write(builder, blocks);
        builder.close(term);
    }
}

/// For a cell or a comment.
pub fn into_line(blocks: Vec<FlatBlock>) -> Text {
    let text = |block| match block {
        FlatBlock::Anchor(_) => Text::default(),
        FlatBlock::Heading { text, .. } | FlatBlock::Paragraph(text) | FlatBlock::CodeLine(text) => text,
        FlatBlock::Item { label, text, .. } => labelled(if label.is_empty() { "•" } else { &label }, text),
        FlatBlock::Table(grid) => grid.into_line(),
    };
    let mut line = Text::default();
    for text in blocks.into_iter().map(text) {
        // Else 10 above 200 would read as 10 200.
        let parts_numbers = line.as_str().ends_with(char::is_numeric) && text.as_str().starts_with(char::is_numeric);
        line = joined([line, text.trimmed()], if parts_numbers { "; " } else { " " });
    }
    line
}

pub fn labelled(label: &str, text: Text) -> Text {
    joined([label.into(), text], " ")
}

fn write_item(builder: &mut Builder, lists: &mut Vec<OpenList>, depth: usize, label: &str, text: Text) {
    close_lists(builder, lists, depth + 1);
    if lists.last().is_none_or(|open| open.depth < depth) {
        lists.push(OpenList { depth, list: builder.open(Kind::List, ""), item: None });
    }
    let Some(open) = lists.last_mut() else { return };
    if let Some(previous) = open.item.take() {
        builder.close(previous);
    }
    // Markdown has only the form `2.`. The text may refer to clause (b), so any other label is kept as text.
    let number = label.strip_suffix('.').filter(|number| !number.is_empty());
    let text = if number.is_some() { text } else { labelled(label, text) };
    open.item = Some(builder.open(Kind::Item { number: number.map(str::to_owned) }, text.trimmed()));
}

fn close_lists(builder: &mut Builder, lists: &mut Vec<OpenList>, from_depth: usize) {
    while let Some(open) = lists.pop_if(|open| open.depth >= from_depth) {
        builder.close(open.list);
    }
}
