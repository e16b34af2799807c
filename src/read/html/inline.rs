//! Writes what stands within a line: words, marks, code and links.

use std::mem::{replace, take};

use url::Url;

use super::tree::{FlatTree, Node};
use super::writer::BlockWriter;
use crate::read::document::{Text, code_span, is_worth_giving};

/// More than this in a `sup` or a `sub` is small print.
const MAX_RAISED_SIZE: f32 = 30.0;

#[derive(PartialEq)]
pub enum Mark {
    Bold,
    Struck,
    Link(Url),
    /// It was around several blocks, and went on the first at most.
    Spent,
}

impl BlockWriter<'_> {
    pub fn inline_code(&mut self, code: &str) {
        let text = code.trim();
        self.text(&code[..code.len() - code.trim_start().len()]);
        if text.is_empty() {
            return;
        }
        if text.contains('`') {
            self.text(&code_span(text));
        } else {
            self.write_item_mark();
            let start = self.line.len();
            self.text(text);
            self.mark(start, "`");
        }
        self.text(&code[code.trim_end().len()..]);
    }

    pub fn bold(&mut self, at: usize) {
        if self.marks.iter().any(|(mark, _)| *mark == Mark::Bold) {
            return self.children(at);
        }
        self.marked(Mark::Bold, |writer| writer.children(at));
    }

    /// Editors often split one marked run into several, which are joined again here.
    fn mark(&mut self, start: usize, mark: &str) {
        let begins_outer_mark = self.marks.last().is_some_and(|(_, outer)| *outer >= start);
        self.line.mark(start, mark);
        if !begins_outer_mark {
            self.line.join_marks(start, mark);
        }
    }

    pub fn raised(&mut self, at: usize, mark: fn(&str) -> String) {
        let tree = self.tree;
        if tree.nodes[at].total > MAX_RAISED_SIZE {
            return self.children(at);
        }
        let is_reference = tree.span(at).any(|node| tree.nodes[node].in_link);
        let text = self.apart(|writer| writer.children(at));
        let label = text.as_str().trim();
        // A note's number is no exponent.
        if is_reference && label.starts_with(char::is_alphanumeric) {
            self.text(&format!("[{label}]"));
        } else if is_reference {
            self.text(label);
        } else {
            self.text(&mark(label));
        }
        if tree.nodes[at].dom.text().ends_with(char::is_whitespace) {
            self.text(" ");
        }
    }

    pub fn link(&mut self, at: usize) {
        let node = &self.tree.nodes[at];
        if is_permalink_sign(self.tree, at) {
            return;
        }
        if node.dom.prev_sibling().is_some_and(|before| before.has_name("a")) && node.total > 1.0 {
            self.text(" ");
        }
        match self.target(at) {
            Some(url) => self.marked(Mark::Link(url), |writer| writer.children(at)),
            None => self.children(at),
        }
    }

    /// Nothing for a link that stays on this page, or that cannot be read.
    pub fn target(&self, at: usize) -> Option<Url> {
        let href = self.tree.nodes[at].attribute("href");
        let is_here = href.trim().is_empty() || href.trim().starts_with('#');
        if is_here { None } else { self.source.base.join(&href).ok().filter(is_worth_giving) }
    }

    /// A node's content as a heading, a term or a cell needs it.
    pub fn one_line(&mut self, at: usize) -> Text {
        self.note_anchors(at);
        let mut text = self.apart(|writer| writer.children(at));
        self.apply_open_marks(&mut text);
        text
    }

    /// What `write` writes, on one line, with the current paragraph left as it is.
    fn apart(&mut self, write: impl FnOnce(&mut Self)) -> Text {
        let line = take(&mut self.line);
        let marks = take(&mut self.marks);
        let was_one_line = replace(&mut self.is_one_line, true);
        write(self);
        self.is_one_line = was_one_line;
        self.marks = marks;
        replace(&mut self.line, line).trimmed()
    }

    pub fn marked(&mut self, mark: Mark, write: impl FnOnce(&mut Self)) {
        if mark == Mark::Struck && self.marks.iter().any(|(open, _)| *open == mark) {
            return write(self);
        }
        self.marks.push((mark, self.line.len()));
        write(self);
        match self.marks.pop() {
            Some((Mark::Bold, start)) => self.mark(start, "**"),
            Some((mark, start)) => mark.apply(&mut self.line, start),
            None => {}
        }
    }

    /// A block ends inside them. Each block that is struck out says so.
    pub fn apply_open_marks(&mut self, text: &mut Text) {
        for (mark, start) in self.marks.iter_mut().rev() {
            let start = take(start);
            let has_text = text.as_str().get(start..).is_some_and(|tail| !tail.trim().is_empty());
            if has_text && *mark != Mark::Bold {
                mark.apply(text, start);
            }
            if has_text && *mark != Mark::Struck {
                *mark = Mark::Spent;
            }
        }
    }

    pub fn between(&mut self, before: &str, at: usize, after: &str) {
        self.text(before);
        self.children(at);
        self.text(after);
    }

    /// Style sheets set apart elements that touch, such as the dollars and the cents of a price.
    pub fn text_node(&mut self, at: usize) {
        let nodes = &self.tree.nodes;
        let text = nodes[at].dom.text();
        let meets = |(last, first): (char, char)| {
            (last.is_numeric() && first.is_numeric())
                || ((last.is_lowercase() || last.is_numeric()) && first.is_uppercase())
        };
        let is_styled_apart = |before: usize| {
            let [one, other] = [before, at].map(|text| nodes[nodes[text].parent].attribute("class"));
            one != other && !nodes[at].in_code
        };
        if self.line.as_str().chars().next_back().zip(text.chars().next()).is_some_and(meets)
            && self.last_text.is_some_and(is_styled_apart)
        {
            self.text(" ");
        }
        self.last_text = Some(at);
        self.text(&text);
    }

    pub fn text(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.anchors_before_text = self.anchors.len();
            self.write_item_mark();
        }
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            if index > 0 && !self.line.is_empty() && !self.line.as_str().ends_with([' ', '\n']) {
                self.line.push(" ");
            }
            self.line.push(word);
        }
    }

    fn write_item_mark(&mut self) {
        if let Some(mark) = self.item_mark.take() {
            self.line.push(&format!("{mark} "));
        }
    }

    pub fn line_break(&mut self) {
        if self.line.as_str().ends_with('\n') {
            self.end_paragraph();
        } else if !self.line.is_empty() {
            self.line.truncate(self.line.as_str().trim_end_matches(' ').len());
            self.line.push("\n");
        }
    }
}

impl Mark {
    fn apply(&self, text: &mut Text, start: usize) {
        match self {
            Self::Bold => text.mark(start, "**"),
            Self::Struck => text.mark(start, "~~"),
            Self::Link(url) => text.link(start, url),
            Self::Spent => {}
        }
    }
}

pub fn is_raised(node: &Node) -> bool {
    let is_classed = || ["sup", "superscript", "align-super"].iter().any(|class| node.lists("class", class));
    node.has_style("vertical-align", "super") || is_classed()
}

/// The class `sub` is more often a subtitle's.
pub fn is_lowered(node: &Node) -> bool {
    let is_classed = || ["subscript", "align-sub"].iter().any(|class| node.lists("class", class));
    node.has_style("vertical-align", "sub") || is_classed()
}

pub fn is_struck(tree: &FlatTree, at: usize) -> bool {
    let node = &tree.nodes[at];
    let is_styled = || ["text-decoration", "text-decoration-line"].iter().any(|it| node.has_style(it, "line-through"));
    let is_old_price = || !node.in_code && node.is_named("price") && node.is_named("old");
    let is_named_so = || node.tag() == "span" && (node.is_named("strikethrough") || is_old_price());
    let is_classed = || node.lists("class", "line-through") || is_named_so();
    matches!(node.tag(), "del" | "s" | "strike") || is_styled() || is_classed()
}

/// The sign, or the letter of an icon font, that links a heading to itself.
fn is_permalink_sign(tree: &FlatTree, at: usize) -> bool {
    let node = &tree.nodes[at];
    let is_sign = |letter| matches!(letter, '#' | '¶' | '§' | '🔗' | '\u{e000}'..='\u{f8ff}');
    let is_short = node.total > 0.0 && node.total <= 3.0;
    is_short && node.attribute("href").contains('#') && tree.text(at).chars().all(is_sign)
}
