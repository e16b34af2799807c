//! Finds what a click reveals, and pairs it with the label of its tab or button. Without that, a command would not
//! say which system it is for, nor an answer what was asked.

use std::collections::{HashMap, HashSet};

use super::tree::{FlatTree, Node, is_block};

const MAX_LABEL_SIZE: f32 = 250.0;
/// Of the documentation generators whose tabs have no roles.
const PANEL_CLASSES: [&str; 2] = ["tabbed-block", "sd-tab-content"];
const TAB_WORDS: &str = "tab tabbed";
const FOLDED_WORDS: &str = "accordion faq answer tab tabs panel collapse spoiler";
/// Of a control after the rest of a text, such as "Show more".
const MORE_WORDS: [&str; 4] = ["more", "mehr", "展开", "更多"];
const MAX_OFFER_SIZE: f32 = 12.0;
/// In these, a control names what it shows.
const POINTERS: [&str; 6] = ["aria-controls", "data-target", "data-bs-target", "onclick", "href", "for"];

pub struct Panels {
    /// The node of each panel's label, by the panel's node.
    pub labels: HashMap<usize, usize>,
    controlled_ids: HashSet<String>,
}

/// A row of tabs, and the panels that follow it.
struct Group {
    tabs: Vec<usize>,
    panels: Vec<usize>,
}

impl Panels {
    pub fn of(tree: &FlatTree) -> Self {
        let buttons = (0..tree.nodes.len()).filter_map(|at| Some((panel_after_button(tree, at)?, at)));
        let mut labels: HashMap<_, _> = buttons.chain(groups(tree).iter().flat_map(|it| it.pairs(tree))).collect();
        labels.retain(|&panel, &mut label| {
            let is_said = tree.leading_heading(panel).is_some_and(|heading| tree.text(heading) == tree.text(label));
            (1.0..=MAX_LABEL_SIZE).contains(&tree.nodes[label].total) && !is_said
        });
        let mut controlled_ids = HashSet::new();
        for node in tree.nodes.iter().filter(|node| !node.tag().is_empty()) {
            let values = POINTERS.iter().filter_map(|name| node.dom.attr(name));
            for value in values.filter(|value| !value.contains('/')) {
                controlled_ids.extend(value.split([' ', '#', '\'', '"']).filter(|id| !id.is_empty()).map(String::from));
            }
        }
        Self { labels, controlled_ids }
    }

    /// Of a hidden element: whether the page has a way to show it.
    pub fn can_reveal(&self, tree: &FlatTree, at: usize) -> bool {
        let node = &tree.nodes[at];
        let is_toggle = |before: usize| {
            let is_control = |node: &Node| node.is_button() || node.dom.has_attr("onclick") || node.tag() == "dt";
            let may_be_label = tree.nodes[before].total <= MAX_LABEL_SIZE;
            may_be_label && (tree.nodes[tree.span(before)].iter().any(is_control) || asks(&tree.text(before)))
        };
        let offers_more = |after: usize| {
            let is_label = tree.nodes[after].total <= MAX_OFFER_SIZE;
            is_label && MORE_WORDS.iter().any(|word| tree.text(after).to_lowercase().contains(word))
        };
        self.labels.contains_key(&at)
            || matches!(&*node.attribute("role"), "tabpanel" | "region")
            || node.dom.id_attr().is_some_and(|id| self.controlled_ids.contains(&*id))
            || node.is_named(FOLDED_WORDS)
            || tree.previous_with_text(at).is_some_and(is_toggle)
            || [at, node.parent].into_iter().filter_map(|it| tree.next_with_text(it)).any(offers_more)
    }
}

/// A button stands for the block after it if it asks a question, says that it unfolds, or the block is folded.
fn panel_after_button(tree: &FlatTree, at: usize) -> Option<usize> {
    let button = &tree.nodes[at];
    let is_in_label = tree.is_heading(button.block) || matches!(tree.tag(button.block), "dt" | "summary" | "td" | "th");
    let holds_heading = || tree.span(at).any(|inner| tree.is_heading(inner));
    if button.total == 0.0 || !button.is_button() || is_in_label || button.in_code || holds_heading() {
        return None;
    }
    let wrapper = tree.ancestors(at).take_while(|&above| tree.nodes[above].total == button.total).last().unwrap_or(at);
    let panel = tree.next_with_text(wrapper).filter(|&next| is_block(tree.tag(next)))?;
    let is_folded = || tree.nodes[panel].is_invisible() || tree.nodes[panel].is_named(FOLDED_WORDS);
    let opens_pair = || tree.previous_with_text(wrapper).is_none() && tree.next_with_text(panel).is_none();
    let is_before_code =
        || tree.span(panel).find(|&it| tree.nodes[it].size > 0.0).is_some_and(|it| tree.nodes[it].in_code);
    let unfolds = button.dom.has_attr("aria-expanded") || is_folded() || (opens_pair() && !is_before_code());
    (unfolds || asks(&tree.text(at))).then_some(panel)
}

fn asks(text: &str) -> bool {
    text.contains(['?', '？'])
}

impl Group {
    /// Each panel with its tab.
    fn pairs(&self, tree: &FlatTree) -> impl Iterator<Item = (usize, usize)> {
        self.panels.iter().enumerate().filter_map(|(order, &panel)| {
            let linked = self.tabs.iter().find(|&&tab| are_linked(&tree.nodes[tab], &tree.nodes[panel]));
            // An app may send only the open panel, which need not be the first.
            let in_order = || self.tabs.get(order).filter(|_| self.tabs.len() == self.panels.len());
            Some((panel, *linked.or_else(in_order)?))
        })
    }
}

fn groups(tree: &FlatTree) -> Vec<Group> {
    let mut groups = Vec::new();
    let mut group_in = HashMap::new();
    let mut tabs = Vec::new();
    for (at, node) in tree.nodes.iter().enumerate().filter(|(_, node)| !node.tag().is_empty()) {
        if is_tab(tree, node) {
            tabs.push(at);
        } else if (!groups.is_empty() || !tabs.is_empty()) && is_panel(node) {
            if !tabs.is_empty() {
                group_in.insert(node.parent, groups.len());
                groups.push(Group { tabs: std::mem::take(&mut tabs), panels: Vec::new() });
            }
            // Panels that each have a wrapper share no parent.
            let group = group_in.get(&node.parent).copied().unwrap_or(groups.len() - 1);
            groups[group].panels.push(at);
        }
    }
    groups
}

fn is_tab(tree: &FlatTree, node: &Node) -> bool {
    let is_named_so = || node.is_named(TAB_WORDS) || tree.nodes[node.parent].is_named(TAB_WORDS);
    &*node.attribute("role") == "tab" || (node.tag() == "label" && is_named_so())
}

fn is_panel(node: &Node) -> bool {
    &*node.attribute("role") == "tabpanel" || PANEL_CLASSES.iter().any(|class| node.lists("class", class))
}

fn are_linked(tab: &Node, panel: &Node) -> bool {
    let refers = |from: &Node, attribute, to: &Node| to.dom.id_attr().is_some_and(|id| from.lists(attribute, &id));
    refers(tab, "aria-controls", panel) || refers(panel, "aria-labelledby", tab)
}
