//! Leaves out what a page's own tags, roles and attributes say is not its content.

use super::{ContentChooser, Reason};
use crate::read::html::head::letters;
use crate::read::html::names::lists;
use crate::read::html::tree::{Node, is_block};

const FURNITURE_ROLES: &str =
    "navigation contentinfo banner menu menubar search toolbar tooltip dialog alertdialog listbox tab doc-toc";
/// Hidden text with a larger share of the page's prose waits for a script, so it is kept and marked.
const MAX_HIDDEN_SHARE: f32 = 0.5;
/// An aside is a note if the paragraphs beside it have this much prose.
const MIN_PROSE_BESIDE_NOTE: f32 = 60.0;
/// A form with more text than this is wrapped around content.
const MAX_FORM_SIZE: f32 = 700.0;
/// A button or a tab with more text than this is a card or a question.
const MAX_BUTTON_SIZE: f32 = 30.0;

impl ContentChooser<'_> {
    pub fn leave_out_by_structure(&mut self) {
        let tree = self.tree;
        let prose = tree.totals(|at| tree.prose_in_line(at));
        let mut in_paragraphs = vec![0.0; prose.len()];
        tree.span(0).filter(|&at| tree.tag(at) == "p").for_each(|at| in_paragraphs[tree.nodes[at].parent] += prose[at]);
        let in_article = tree.inside(|at| matches!(tree.tag(at), "article" | "blockquote" | "figure"));
        let in_section = tree.inside(|at| in_article[at] || tree.tag(at) == "section" || tree.nodes[at].is_main());
        let holds_title = tree.holding(self.titles.iter().map(|title| title.node));
        self.signals.panels.labels.values().for_each(|&label| self.leave_out(tree.span(label), Reason::Moved));

        let mut at = 1;
        while let Some(node) = tree.nodes.get(at) {
            let is_among_paragraphs = in_paragraphs[node.parent] >= MIN_PROSE_BESIDE_NOTE;
            let is_note = || is_among_paragraphs || (in_section[at] && tree.is_note(at));
            let is_whole_page = prose[at] > MAX_HIDDEN_SHARE * prose[0] && !self.is_hinted[at];
            let reason = match node.tag() {
                "" => None,
                _ if self.holds_landmark[at] => None,
                _ if self.is_furniture(at) => Some(Reason::Furniture),
                "footer" if !(in_article[at] || (in_section[at] && is_note())) => Some(Reason::Furniture),
                "header" if !in_section[at] && !holds_title[at] && prose[at] == 0.0 => Some(Reason::Furniture),
                _ if self.is_hidden_for_good(at) && !is_whole_page => Some(Reason::Hidden),
                _ if is_aside(node) && !holds_title[at] && !is_note() => Some(Reason::Beside),
                _ => None,
            };
            reason.into_iter().for_each(|reason| self.leave_out(tree.span(at), reason));
            at = if reason.is_some() { node.end } else { at + 1 };
        }
    }

    fn is_furniture(&self, at: usize) -> bool {
        let tree = self.tree;
        let node = &tree.nodes[at];
        let is_short = node.total <= MAX_BUTTON_SIZE;
        match (node.tag(), &*node.attribute("role")) {
            ("nav" | "dialog" | "search" | "select" | "textarea", _) => true,
            ("input", _) => !node.is_tick_box(),
            ("form", _) => node.total < MAX_FORM_SIZE && tree.nodes[tree.span(at)].iter().any(takes_words),
            ("button", _) | (_, "tab") => {
                let holds_heading = || tree.span(at).any(|inner| tree.is_heading(inner));
                node.in_code || (is_short && !holds_heading() && !self.is_words_of_line(at))
            }
            (_, role) => lists(FURNITURE_ROLES, role),
        }
    }

    /// Such as the button that is a heading's text, or one that a sentence names.
    fn is_words_of_line(&self, at: usize) -> bool {
        let tree = self.tree;
        let node = &tree.nodes[at];
        let is_label = tree.is_heading(node.block) || matches!(tree.tag(node.block), "dt" | "summary" | "th" | "td");
        if is_label { node.total > 0.9 * tree.nodes[node.block].line } else { tree.is_in_sentence(at) }
    }

    pub fn is_hidden_for_good(&self, at: usize) -> bool {
        let node = &self.tree.nodes[at];
        let is_hidden = || node.tag() == "noscript" || node.is_invisible() || self.is_unspoken(at);
        let may_be = !node.tag().is_empty() && !self.holds_landmark[at];
        may_be && is_hidden() && !self.signals.panels.can_reveal(self.tree, at)
    }

    /// A block that is hidden from screen readers is closed or a copy. Words in a line may be an icon's name, or be
    /// repeated beside them for those readers.
    fn is_unspoken(&self, at: usize) -> bool {
        let tree = self.tree;
        let node = &tree.nodes[at];
        let is_icon = || tree.text(at).bytes().all(|letter| letter.is_ascii_lowercase() || letter == b'_');
        let has_twin = || {
            let mut neighbours = [tree.previous_with_text(at), tree.next_with_text(at)].into_iter().flatten();
            let repeats = |other: usize| letters(&tree.text(other)).contains(&letters(&tree.text(at)));
            tree.text(at).contains(char::is_alphanumeric)
                && neighbours.any(|it| !tree.tag(it).is_empty() && repeats(it))
        };
        let is_marked = node.total > 0.0 && &*node.attribute("aria-hidden") == "true";
        is_marked && (is_block(node.tag()) || node.in_code || is_icon() || has_twin())
    }
}

fn is_aside(node: &Node) -> bool {
    match &*node.attribute("role") {
        "" => node.tag() == "aside",
        role => role == "complementary",
    }
}

/// A shop's form, which holds the price, takes only a number.
fn takes_words(node: &Node) -> bool {
    let is_for_words = || match &*node.attribute("type") {
        "" | "text" => !node.attribute("value").starts_with(char::is_numeric),
        kind => matches!(kind, "email" | "password" | "search"),
    };
    node.tag() == "textarea" || (node.tag() == "input" && is_for_words())
}
