//! Lists, and terms with their descriptions.

use super::content::Reason;
use super::icons;
use super::tree::{Node, is_block};
use super::writer::BlockWriter;
use crate::read::document::{Kind, Open, Text};

impl BlockWriter<'_> {
    pub fn list(&mut self, at: usize) {
        let tree = self.tree;
        let node = &tree.nodes[at];
        let items: Vec<_> = tree.children(at).filter(|&child| tree.tag(child) == "li").collect();
        let count = items.len();
        let mut marks = icons::before_items(self.source, &items).into_iter();
        let is_reversed = node.dom.has_attr("reversed");
        let mut next: u64 = node.attribute("start").parse().unwrap_or(if is_reversed { count as u64 } else { 1 });
        let mut list = None;
        let mut item = None;
        for child in tree.children(at) {
            if tree.tag(child) != "li" {
                // Pages put a nested list beside its item as often as inside it.
                self.node(child);
                continue;
            }
            self.close_any(item.take());
            let number = tree.nodes[child].attribute("value").parse().unwrap_or(next);
            next = number.saturating_add_signed(if is_reversed { -1 } else { 1 });
            if self.is_section(child) {
                self.close_any(list.take());
            } else {
                list = list.or_else(|| Some(self.open(Kind::List, Text::default())));
                let number = (node.tag() == "ol").then(|| numeral(node, number));
                item = Some(self.open(Kind::Item { number }, Text::default()));
            }
            self.item_mark = marks.next().flatten();
            self.node(child);
            self.item_mark = None;
        }
        self.close_any(list);
    }

    /// An item with a heading is a section, as are the posts of many forums.
    fn is_section(&self, item: usize) -> bool {
        let mut kept = self.tree.span(item).filter(|&node| self.source.content.keeps(node));
        kept.any(|node| (self.tree.is_heading(node) && self.tree.nodes[node].total > 0.0) || self.is_post(node))
    }

    pub fn definitions(&mut self, at: usize) {
        let tree = self.tree;
        // A `div` may wrap each term with its description.
        let is_wrapper = |node: usize| {
            let holds_term = || tree.children(node).any(|child| matches!(tree.tag(child), "dt" | "dd"));
            tree.tag(node) == "div" && self.source.content.keeps(node) && holds_term()
        };
        let (wrappers, entries): (Vec<_>, Vec<_>) =
            tree.descendants_until(at, |node| !is_wrapper(node)).partition(|&node| is_wrapper(node));
        if self.is_list_of_links(&entries) {
            return self.linked_terms(&entries);
        }
        let mut wrappers = wrappers.into_iter().peekable();
        let mut terms = Text::default();
        let mut open = None;
        for entry in entries {
            let is_term = tree.tag(entry) == "dt";
            if is_term {
                self.close_any(open.take());
            }
            while let Some(wrapper) = wrappers.next_if(|wrapper| *wrapper < entry) {
                self.note_anchors(wrapper);
            }
            if is_term && self.source.content.keeps(entry) {
                let term = self.one_line(entry);
                terms.push(if terms.is_empty() || term.is_empty() { "" } else { "\n" });
                terms.append(term);
                continue;
            }
            let is_content = tree.nodes[entry].total > 0.0 || is_block(tree.tag(entry));
            if is_content && !is_term && !terms.is_empty() {
                open = Some(self.open(Kind::Term, std::mem::take(&mut terms)));
            }
            self.node(entry);
        }
        self.close_any(open);
        let undescribed = self.open(Kind::Term, terms);
        self.close(undescribed);
    }

    /// Older tables of contents are terms that are links, with nothing under them but more of the same.
    fn is_list_of_links(&self, entries: &[usize]) -> bool {
        let tree = self.tree;
        let is_link = |entry: &usize| tree.span(*entry).any(|node| tree.nodes[node].in_link);
        let is_nested_list = |entry: &usize| tree.children(*entry).any(|child| tree.tag(child) == "dl");
        let all = |tag, test: &dyn Fn(&usize) -> bool| entries.iter().filter(|it| tree.tag(**it) == tag).all(test);
        let has_anchor = |entry: &usize| tree.nodes[*entry].dom.has_attr("id");
        all("dt", &|entry| is_link(entry) && !has_anchor(entry)) && all("dd", &is_nested_list)
    }

    fn linked_terms(&mut self, entries: &[usize]) {
        self.within(Kind::List, |writer| {
            let mut item = None;
            for &entry in entries {
                if writer.tree.tag(entry) == "dt" {
                    writer.close_any(item.take());
                    item = Some(writer.open(Kind::Item { number: None }, Text::default()));
                }
                writer.node(entry);
            }
        });
    }

    /// The summary is a term, as a question is to its answer, unless headings give the structure.
    pub fn details(&mut self, at: usize) {
        let tree = self.tree;
        let summary = tree.children(at).find(|&child| tree.tag(child) == "summary" && self.source.content.keeps(child));
        let Some(summary) = summary.filter(|&summary| tree.nodes[summary].total > 0.0 && !self.is_section(at)) else {
            return self.children(at);
        };
        let text = self.one_line(summary);
        let term = (!text.is_empty()).then(|| self.open(Kind::Term, text));
        tree.children(at).filter(|&child| child != summary).for_each(|child| self.node(child));
        self.close_any(term);
    }

    /// The label of a tab or a button is a term too.
    pub fn panel(&mut self, at: usize, label: usize) {
        let tree = self.tree;
        let has_text = tree.span(at).any(|node| self.source.content.keeps(node) && tree.nodes[node].size > 0.0);
        let is_whole_page = tree.span(at).any(|node| tree.tag(node) == "h1" || self.is_post(node));
        let is_moved = self.source.content.left_out[label] == Some(Reason::Moved);
        if !has_text || is_whole_page || !is_moved {
            return self.container(at);
        }
        let term = self.open(Kind::Term, tree.text(label).as_str().into());
        self.container(at);
        self.close(term);
    }

    fn close_any(&mut self, block: Option<Open>) {
        match block {
            Some(block) => self.close(block),
            None => self.end_paragraph(),
        }
    }
}

/// As the page shows it, since its text may refer to "item b" or "clause iv".
fn numeral(list: &Node, number: u64) -> String {
    let is_styled =
        |name: &str| ["list-style-type", "list-style"].iter().any(|property| list.has_style(property, name));
    let is = |letter: &str, names: &[&str]| &*list.attribute("type") == letter || names.iter().any(|it| is_styled(it));
    let numeral = match () {
        _ if is("a", &["lower-alpha", "lower-latin"]) => alphabetic(number),
        _ if is("A", &["upper-alpha", "upper-latin"]) => alphabetic(number).to_uppercase(),
        _ if is("i", &["lower-roman"]) => roman(number),
        _ if is("I", &["upper-roman"]) => roman(number).to_uppercase(),
        _ => String::new(),
    };
    if numeral.is_empty() { number.to_string() } else { numeral }
}

/// After z come aa, ab and so on.
pub fn alphabetic(number: u64) -> String {
    let Some(from_zero) = number.checked_sub(1) else { return String::new() };
    format!("{}{}", alphabetic(from_zero / 26), char::from(b'a' + (from_zero % 26) as u8))
}

/// Empty for a number that has no such form.
pub fn roman(number: u64) -> String {
    const DIGITS: [&str; 13] = ["m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"];
    const VALUES: [u64; 13] = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut left = if number < 4000 { number } else { 0 };
    let mut numeral = String::new();
    for (digit, value) in DIGITS.iter().zip(VALUES) {
        numeral += &digit.repeat((left / value) as usize);
        left %= value;
    }
    numeral
}
