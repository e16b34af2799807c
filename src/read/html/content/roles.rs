//! Drops what is named as no content. Names mislead, so each is weighed against what the element holds.

use super::Choice;
use crate::read::html::names::Role;
use crate::read::html::outline::is_block;

/// When the elements of a role are dropped.
struct Rule {
    role: Role,
    /// One that holds more than this share of the page's prose stays.
    max_share: f32,
    /// They all stay if what would be left is less than both this share of the prose
    min_share_left: f32,
    /// and this size.
    min_size_left: f32,
}

const USUAL: Rule = Rule { role: Role::Furniture, max_share: 0.35, min_share_left: 0.1, min_size_left: 300.0 };
/// In this order.
const RULES: [Rule; 9] = [
    Rule { role: Role::Overlay, max_share: 1.0, min_share_left: 1.0, min_size_left: 1.0 },
    Rule { role: Role::Aid, ..USUAL },
    USUAL,
    Rule { role: Role::Signature, ..USUAL },
    Rule { role: Role::Hidden, max_share: 0.9, ..USUAL },
    Rule { role: Role::Aside, ..USUAL },
    Rule { role: Role::Comments, max_share: 1.0, min_share_left: 0.3, min_size_left: 550.0 },
    Rule { role: Role::Doubtful, max_share: 0.3, ..USUAL },
    Rule { role: Role::Contents, ..USUAL },
];
const SMALL_PRINT: Rule = Rule { role: Role::SmallPrint, max_share: 0.3, ..USUAL };
/// In place of `max_share`, for an element that holds the title or the main element.
const MAX_SHARE_WITH_LANDMARK: f32 = 0.1;
/// Hidden prose of this size is meant to be unfolded.
const FOLDED_SIZE: f32 = 400.0;
/// An aside is a note if at least this share of it is prose,
const MIN_PROSE_IN_NOTE: f32 = 0.3;
/// and the paragraphs beside it have this much.
const MIN_PROSE_BESIDE_NOTE: f32 = 60.0;
/// Words are part of a sentence if it has this much besides them.
const MIN_SENTENCE_SIZE: f32 = 25.0;

impl Choice<'_> {
    pub fn drop_surroundings(&mut self) {
        let holds_landmark = self.holds_landmark();
        for rule in &RULES {
            let is_content = match rule.role {
                Role::Comments => self.signals.is_thread,
                Role::Signature => !self.signals.is_thread,
                _ => false,
            };
            if !is_content && self.signals.roles.contains(&rule.role) {
                self.apply(rule, &holds_landmark);
            }
        }
    }

    pub fn drop_small_print(&mut self) {
        self.apply(&SMALL_PRINT, &self.holds_landmark());
    }

    fn holds_landmark(&self) -> Vec<bool> {
        let is_landmark = |&at: &usize| self.signals.roles[at] == Role::Main || self.outline.tag(at) == "h1";
        self.outline.holding((0..self.kept.len()).filter(is_landmark))
    }

    fn apply(&mut self, rule: &Rule, holds_landmark: &[bool]) {
        let all = self.prose[0];
        let beside = if rule.role == Role::Aside { self.prose_in_child_paragraphs() } else { Vec::new() };
        let is_small = |at: usize| {
            let max_share = if holds_landmark[at] { MAX_SHARE_WITH_LANDMARK } else { rule.max_share };
            self.prose[at] <= max_share * all
        };
        let is_content = |at: usize| match rule.role {
            Role::Aid => false,
            Role::Hidden => self.prose[at] > FOLDED_SIZE,
            _ if self.holds_post[at] || self.is_cell_text(at) || self.is_in_sentence(at) => true,
            Role::Aside => self.in_post_body[at] || self.is_note(at, &beside),
            Role::Contents => self.lists_other_pages(at),
            _ => false,
        };
        let kept = self.without(0, |at| self.signals.roles[at] == rule.role && is_small(at) && !is_content(at));
        let before = std::mem::replace(&mut self.kept, kept);
        self.measure();
        if self.prose[0] < (rule.min_share_left * all).min(rule.min_size_left) {
            self.kept = before;
            self.measure();
        }
    }

    /// A column may well be named "author" or "comment".
    fn is_cell_text(&self, at: usize) -> bool {
        let node = &self.outline.nodes[at];
        self.in_data[node.parent] && !node.in_code
    }

    /// Such as the name of a menu in a manual. Without it the sentence would say something else.
    fn is_in_sentence(&self, at: usize) -> bool {
        let outline = self.outline;
        let node = &outline.nodes[at];
        let has_text = |other: usize| other != at && outline.nodes[other].size > 1.0;
        let touches_text = || [at - 1, node.end].into_iter().any(|it| outline.holds(node.block, it) && has_text(it));
        let paragraph = self.paragraphs[node.block];
        let is_sentence = paragraph.size - paragraph.linked - node.total >= MIN_SENTENCE_SIZE;
        let is_inline = || outline.span(at).all(|inner| !is_block(outline.tag(inner)));
        !node.in_code && is_sentence && touches_text() && is_inline()
    }

    fn prose_in_child_paragraphs(&self) -> Vec<f32> {
        let mut sums = vec![0.0; self.kept.len()];
        for (at, node) in self.outline.nodes.iter().enumerate().filter(|(_, node)| node.tag() == "p") {
            sums[node.parent] += self.prose[at];
        }
        sums
    }

    fn is_note(&self, at: usize, prose_in_child_paragraphs: &[f32]) -> bool {
        let node = &self.outline.nodes[at];
        let is_prose = self.prose[at] > MIN_PROSE_IN_NOTE * node.total;
        is_prose && prose_in_child_paragraphs[node.parent] >= MIN_PROSE_BESIDE_NOTE
    }

    /// The contents of this page only repeat its headings. Those of a book are what its first page is for.
    fn lists_other_pages(&self, at: usize) -> bool {
        let links: Vec<_> = self.outline.span(at).filter(|&node| self.outline.tag(node) == "a").collect();
        2 * links.iter().filter(|&&link| self.other_page(link).is_some()).count() > links.len()
    }
}
