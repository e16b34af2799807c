//! One copy of a page with its Markdown. Every offset that a caller sees counts that Markdown's characters.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::document::{Block, Document, Kind, Links, Rendered};

pub struct Snapshot {
    pub document: Document,
    pub total_chars: usize,
    /// Equal for two copies with the same Markdown.
    pub digest: u64,
    rendered: Rendered,
    /// Of each block.
    offsets: Vec<usize>,
}

impl Snapshot {
    pub fn new(document: Document) -> Self {
        let rendered = document.render(Links::Targets);
        let mut offsets = Vec::with_capacity(rendered.ranges.len());
        let mut counted = 0;
        let mut chars = 0;
        for range in &rendered.ranges {
            chars += rendered.markdown[counted..range.start].chars().count();
            counted = range.start;
            offsets.push(chars);
        }
        let total_chars = chars + rendered.markdown[counted..].chars().count();
        Self { total_chars, digest: digest(&rendered.markdown), document, rendered, offsets }
    }

    pub fn markdown(&self) -> &str {
        &self.rendered.markdown
    }

    pub fn blocks(&self) -> &[Block] {
        &self.document.blocks
    }

    /// The offset of a byte of a block's text.
    pub fn offset(&self, block: usize, byte: usize) -> usize {
        let start = self.rendered.ranges[block].start;
        let position = self.rendered.position(&self.document, block, byte);
        self.offsets[block] + self.markdown()[start..position].chars().count()
    }

    pub fn block_at(&self, offset: usize) -> usize {
        self.offsets.partition_point(|start| *start <= offset).saturating_sub(1)
    }

    pub fn text(&self, offsets: Range<usize>) -> &str {
        &self.markdown()[self.byte_at(offsets.start)..self.byte_at(offsets.end)]
    }

    /// Where a part of at most `budget` characters best ends: between two blocks, if that wastes little.
    pub fn end_of_part(&self, start: usize, budget: usize) -> usize {
        let limit = start + budget;
        if limit >= self.total_chars {
            return self.total_chars;
        }
        let far_enough = (0..=self.block_at(limit)).rev().take_while(|&at| self.offsets[at] > start + budget / 4);
        // A heading belongs with what follows it.
        let mut edges = far_enough.filter(|&at| self.offsets[at - 1] < self.offsets[at] && !self.introduces(at - 1));
        match edges.next() {
            Some(at) => self.offsets[at],
            None => start + cut_short(self.text(start..limit)).chars().count(),
        }
    }

    /// Whether the block's text only says what the next blocks are.
    pub fn introduces(&self, at: usize) -> bool {
        let block = &self.blocks()[at];
        match block.kind {
            Kind::Page { .. } => true,
            Kind::Table { .. } => block.end > at + 1,
            _ => is_entry(block) && block.end > at + 1,
        }
    }

    fn byte_at(&self, offset: usize) -> usize {
        let block = self.block_at(offset);
        let start = self.rendered.ranges[block].start;
        let rest = &self.markdown()[start..];
        start + rest.char_indices().nth(offset.saturating_sub(self.offsets[block])).map_or(rest.len(), |(at, _)| at)
    }
}

/// A section, a post or a term: something with a title, which can be named and linked to.
pub fn is_entry(block: &Block) -> bool {
    matches!(block.kind, Kind::Section { .. } | Kind::Post { .. } | Kind::Term) && !block.text.is_empty()
}

pub fn is_table_without_header(block: &Block) -> bool {
    matches!(block.kind, Kind::Table { .. }) && block.text.as_str().chars().all(|sign| matches!(sign, '|' | ' '))
}

/// Ends a text that was cut anywhere after a line, else a sentence, else a word. It keeps at least half.
pub fn cut_short(text: &str) -> &str {
    let marks: [&[&str]; 3] = [&["\n"], &[". ", "? ", "! ", "。", "？", "！"], &[" ", "，", ","]];
    let after_last = |marks: &[&str]| marks.iter().filter_map(|mark| Some(text.rfind(mark)? + mark.len())).max();
    marks.into_iter().filter_map(after_last).find(|end| *end > text.len() / 2).map_or(text, |end| &text[..end])
}

/// At most `max_chars` of the text's start, ending at a good place.
pub fn start_of(text: &str, max_chars: usize) -> &str {
    text.char_indices().nth(max_chars).map_or(text, |(end, _)| cut_short(&text[..end]))
}

pub fn digest(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::read::document::Builder;

    pub fn of_markdown(text: &str) -> Snapshot {
        let mut builder = Builder::default();
        builder.markdown(text, &"http://example.org/".parse().unwrap());
        Snapshot::new(builder.finish())
    }

    pub fn random_page(random: &mut fastrand::Rng) -> Snapshot {
        let scraps = [
            "tea ",
            "绿茶。",
            "other words ",
            "[a link](/tea) ",
            "😀",
            "\n",
            "\n\n",
            "\n# Tea\n",
            "\n## Pots\n",
            "\n```\n",
            "\n\n| a |\n|---|\n| tea |\n",
            "\n- ",
            "\n  - ",
            "\n> > ",
            "\n\n[^tea]: ",
        ];
        let text: String = (0..random.usize(1..300)).map(|_| scraps[random.usize(..scraps.len())]).collect();
        if random.usize(..4) > 0 {
            return of_markdown(&format!("Start {text}"));
        }
        let mut builder = Builder::default();
        builder.plain(&format!("Start {text}"));
        Snapshot::new(builder.finish())
    }

    #[test]
    fn parts_cover_any_page_with_no_gap_or_overlap() {
        let mut random = fastrand::Rng::with_seed(14);
        for _ in 0..200 {
            let page = random_page(&mut random);
            let budget = random.usize(1..100);
            let mut joined = String::new();
            let mut start = 0;
            while start < page.total_chars {
                let end = page.end_of_part(start, budget);
                assert!((1..=budget).contains(&page.text(start..end).chars().count()));
                joined += page.text(start..end);
                start = end;
            }
            assert_eq!(joined, page.markdown());
        }
    }

    #[test]
    fn a_part_ends_before_a_heading_or_a_code_block_that_does_not_fit() {
        let page = of_markdown("The first paragraph.\n\n## Use\n\n```\none\n\ntwo\nthree\n```\n\nThe end.");
        let first_part = |budget| page.text(0..page.end_of_part(0, budget));
        assert_eq!(first_part(45), "The first paragraph.\n\n");
        assert_eq!(first_part(58), page.markdown().strip_suffix("The end.").unwrap());
    }
}
