//! Adds one document's blocks to another, as a chapter to its book.

use crate::read::document::{Builder, Document, Kind, Open};

/// Its headings take their places among those that are open.
pub fn append(builder: &mut Builder, document: Document) {
    // Each with the index after its last descendant.
    let mut open: Vec<(usize, Open)> = Vec::new();
    for (at, block) in document.blocks.into_iter().enumerate() {
        while let Some((_, ended)) = open.pop_if(|(end, _)| *end <= at) {
            builder.close(ended);
        }
        block.anchors.iter().for_each(|anchor| builder.anchor(anchor));
        match block.kind {
            Kind::Section { level } => builder.heading(level, block.text),
            kind => open.push((block.end, builder.open(kind, block.text))),
        }
    }
    if let Some((_, outermost)) = open.into_iter().next() {
        builder.close(outermost);
    }
}
