//! What must hold of every document, for property tests and fuzzing.

use super::{Document, Links, Part};
use crate::sys::text::printable;

impl Document {
    pub fn assert_sound(&self) {
        for (at, block) in self.blocks.iter().enumerate() {
            assert!(at < block.end && block.end <= self.blocks.len());
            assert!(block.parent.is_none_or(|parent| parent < at && block.end <= self.blocks[parent].end));
            assert!(!block.text.is_empty() || block.end > at + 1, "{block:?} holds nothing");
        }
        assert!(self.left_out.values().all(|block| *block < self.blocks.len()));
        assert!(self.links().iter().all(|link| !link.url.is_empty()));
        self.assert_renders(Links::Targets);
        self.assert_renders(Links::Labels);
    }

    fn assert_renders(&self, links: Links) {
        let rendered = self.render(links);
        assert_eq!(printable(&rendered.markdown), rendered.markdown);
        assert!(rendered.ranges.is_sorted_by(|one, next| one.end <= next.start));
        for (at, block) in self.blocks.iter().enumerate() {
            let text = block.text.as_str();
            let written = &rendered.markdown[rendered.ranges[at].clone()];
            let first_line = text.lines().next().unwrap_or_default();
            assert!(
                links == Links::Targets || block.text.is_picture() || written.contains(first_line),
                "{written:?} lacks {first_line:?}"
            );

            let middle = text.floor_char_boundary(text.len() / 2);
            assert!(rendered.markdown.is_char_boundary(rendered.position(self, at, middle)));
            self.render_parts([0..middle, middle..text.len()].map(|range| Part { block: at, range }), links);
        }
    }
}
