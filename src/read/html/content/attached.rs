//! Adds what belongs to the root wherever the page puts it: a warning above it, and the notes that it refers to.

use std::collections::HashSet;

use super::{ContentChooser, Reason, Root};

/// Such as `[12]`.
const MAX_MARK_SIZE: f32 = 6.0;
const MAX_NOTE_SIZE: f32 = 2000.0;
const MIN_ALERT_SIZE: f32 = 15.0;

impl ContentChooser<'_> {
    pub fn attach(&mut self, root: &Root) {
        let tree = self.tree;
        let in_hidden = tree.inside(|at| self.is_hidden_for_good(at) || tree.tag(at) == "form");
        let is_alert = |at: &usize| {
            let node = &tree.nodes[*at];
            let is_for_all = || !in_hidden[*at] && !tree.text(*at).to_lowercase().contains("cookie");
            (MIN_ALERT_SIZE..MAX_NOTE_SIZE).contains(&node.total) && &*node.attribute("role") == "alert" && is_for_all()
        };
        let attached: Vec<_> = (0..root.nodes.start).filter(is_alert).chain(self.notes(root)).collect();
        for at in attached {
            let is_control =
                |node: usize| tree.nodes[node].is_button() || (node > at && tree.nodes[node].is_invisible());
            let inside = tree.descendants_until(at, is_control).filter(|&node| !is_control(node));
            inside.chain([at]).chain(tree.ancestors(at)).for_each(|node| self.left_out[node] = None);
        }
    }

    /// Those that the marks in the text link to. For raised numbers with no link, the first list that has as many.
    fn notes(&self, root: &Root) -> Vec<usize> {
        let tree = self.tree;
        let is_mark = |at: &usize| {
            let is_short =
                matches!(tree.tag(*at), "a" | "sup") && (1.0..=MAX_MARK_SIZE).contains(&tree.nodes[*at].total);
            is_short && self.keeps(*at) && tree.text(*at).contains(|it: char| it.is_numeric() || "*†‡".contains(it))
        };
        let marks: Vec<_> = root.nodes.clone().filter(is_mark).collect();
        let target = |at: &usize| Some(tree.nodes[*at].attribute("href").split_once('#')?.1.to_owned());
        let targets: HashSet<_> = marks.iter().filter_map(target).collect();
        let after = (root.nodes.start..self.left_out.len()).filter(|_| !marks.is_empty());
        if targets.is_empty() {
            let numbers: HashSet<usize> =
                marks.iter().filter_map(|&at| tree.text(at).trim_matches(['[', ']']).parse().ok()).collect();
            let is_list_of_notes = |&at: &usize| {
                let count = tree.children(at).filter(|&item| tree.tag(item) == "li").count();
                let is_beside = matches!(self.left_out[at], Some(Reason::Beside | Reason::Furniture));
                is_beside && count == numbers.len() && (1..=count).all(|number| numbers.contains(&number))
            };
            return after.filter(|&at| tree.tag(at) == "ol").filter(is_list_of_notes).take(1).collect();
        }
        let is_target = |&at: &usize| tree.nodes[at].anchors().any(|name| targets.contains(&name));
        let is_note = |&at: &usize| !self.keeps(at) && tree.nodes[at].total <= MAX_NOTE_SIZE && !tree.is_heading(at);
        after.filter(is_target).map(|at| tree.nodes[at].block).filter(is_note).collect()
    }
}
