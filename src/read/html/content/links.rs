//! Leaves out the boxes in the root that are mostly links.

use std::collections::HashSet;

use super::{ContentChooser, Reason, Root};
use crate::read::html::tree::is_block;

/// A page with a larger share of links is an index, and its links are its content.
const INDEX_SHARE: f32 = 0.28;
const MIN_LINKED_SHARE: f32 = 0.5;
const MAX_PROSE_IN_LIST: f32 = 100.0;
/// A longer link is more than a label.
const MIN_CARD_SIZE: f32 = 120.0;
/// Such as the brackets around a link.
const MAX_SIGNS: f32 = 4.0;
/// A box is its heading if that is this share of it, as a function's signature is beside a link to its source.
const MIN_SHARE_OF_HEADING: f32 = 0.6;

impl ContentChooser<'_> {
    pub fn leave_out_link_lists(&mut self, root: &Root) {
        let tree = self.tree;
        let size = self.total(|line| line.size);
        let linked = self.total(|line| line.linked);
        let hinted: f32 = tree.span(0).filter(|&at| self.is_hinted[at]).map(|at| self.lines[at].linked).sum();
        let is_index = linked[0] - hinted > INDEX_SHARE * (size[0] - hinted);
        let bodies: HashSet<_> = self.signals.posts.iter().filter_map(|post| post.body).collect();
        let is_written = |at: usize| self.in_data[at] || tree.tag(at) == "dd" || bodies.contains(&at);
        let in_written = tree.inside(is_written);
        let needed = root.nodes.clone().filter(|&at| self.keeps(at) && is_written(at));
        let is_needed = tree.holding(needed.chain(root.title));
        let links = tree.totals(|at| f32::from(self.keeps(at) && tree.tag(at) == "a" && tree.nodes[at].total > 0.0));
        let has_price =
            |at: usize| tree.nodes[at].size > 0.0 && tree.nodes[at].dom.text().contains(['$', '€', '£', '¥', '₹']);
        let prices = tree.totals(|at| f32::from(self.keeps(at) && has_price(at)));
        // An offer, a card with a text of its own, or a line with one link among its words.
        let says_more = |at: usize| {
            prices[at] > 0.0
                || linked[at] > MIN_CARD_SIZE * links[at]
                || (links[at] == 1.0 && size[at] > linked[at] + MAX_SIGNS)
        };
        for at in root.nodes.clone() {
            let tag = tree.tag(at);
            let is_line = matches!(tag, "li" | "p" | "dt" | "figcaption" | "summary") || tree.is_heading(at);
            let is_box = self.keeps(at) && is_block(tag) && !is_line && !in_written[at] && !is_needed[at];
            let is_links = linked[at] > MIN_LINKED_SHARE * size[at] && self.prose[at] < MAX_PROSE_IN_LIST;
            if is_box
                && is_links
                && (self.is_hinted[at] || !(is_index || says_more(at) || self.is_part_of_text(at, &size)))
            {
                self.leave_out(tree.span(at), Reason::Links);
            }
        }
    }

    /// Links that the author wrote: a heading, a manual's section, or a list that the text leads up to.
    fn is_part_of_text(&self, at: usize, size: &[f32]) -> bool {
        let tree = self.tree;
        let heading = tree.leading_heading(at);
        let is_heading = heading.is_some_and(|heading| size[heading] > MIN_SHARE_OF_HEADING * size[at]);
        let is_section = heading.is_some() && tree.tag(at) == "section";
        let leads_up = |before: usize| {
            let is_list = matches!(tree.tag(at), "ul" | "ol" | "dl" | "blockquote");
            let is_text = self.lines[before].size > self.lines[before].linked;
            tree.is_heading(before) || (is_text && (is_list || tree.text(before).ends_with([':', '：'])))
        };
        let is_announced = || tree.previous_with_text(at).is_some_and(|before| self.keeps(before) && leads_up(before));
        // A table of contents only repeats the headings.
        let is_contents =
            || tree.span(at).filter_map(|it| tree.nodes[it].dom.attr("href")).all(|to| to.starts_with('#'));
        is_heading || ((is_section || is_announced()) && !is_contents())
    }

    /// A box goes with its content, and so does a heading that is left alone above a list of links.
    pub fn leave_out_emptied(&mut self, root: &Root) {
        let tree = self.tree;
        let is_gone = |at: usize| self.left_out[at].is_some_and(|reason| reason != Reason::Moved);
        let gone = tree.totals(|at| f32::from(is_gone(at)));
        let lists = tree.totals(|at| f32::from(matches!(self.left_out[at], Some(Reason::Links | Reason::Teasers))));
        let rest = tree
            .totals(|at| if is_gone(at) { 0.0 } else { tree.nodes[at].size + f32::from(tree.nodes[at].is_media()) });
        for at in root.nodes.clone().filter(|&at| gone[at] > 0.0) {
            let is_alone = |heading: usize| heading != at && rest[heading] == rest[at] && Some(heading) != root.title;
            let is_emptied = rest[at] == 0.0 || (lists[at] > 0.0 && tree.leading_heading(at).is_some_and(is_alone));
            if is_emptied && is_block(tree.tag(at)) && !self.in_data[at] {
                self.leave_out(tree.span(at), Reason::Links);
            }
        }
        let last = root.nodes.clone().rfind(|&at| self.keeps(at) && tree.nodes[at].size > 0.0);
        let after = last.and_then(|last| self.left_out[tree.next_text(last)?]);
        let heading =
            last.map(|last| tree.nodes[last].block).filter(|&it| tree.is_heading(it) && Some(it) != root.title);
        if let (Some(heading), Some(reason @ (Reason::Teasers | Reason::Comments))) = (heading, after) {
            self.leave_out(tree.span(heading), reason);
        }
    }
}
