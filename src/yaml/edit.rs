//! The smallest change of text that gives a document the value that was meant.
//!
//! The lines around a `|` or `>` text can change its value, so an edit offers several drafts, the best first.

use std::ops::Range;

use serde_json::Value;

use super::tree::{Child, Form, Node};
use super::{Document, PathStep, render};

pub fn set(document: &Document, path: &[PathStep], meant: &Value) -> Vec<String> {
    let place = LocatedNode::find(document, path);
    let (reached, missing) = path.split_at(place.entries.len());
    let value = within(meant, reached);
    match missing.first() {
        None if document.get(path) == Some(value) => vec![document.text.clone()],
        Some(part) if place.takes_entries(value) => {
            let key = if let PathStep::Key(key) = *part { Some(key) } else { None };
            place.insert(key, within(value, &[*part]))
        }
        _ => vec![place.replace(value)],
    }
}

pub fn remove(document: &Document, path: &[PathStep], meant: &Value) -> Vec<String> {
    let parent = LocatedNode::find(document, &path[..path.len() - 1]);
    let (entries, _) = document.tree.follow(path);
    let siblings = &parent.node.entries;
    let found = entries.get(path.len() - 1).and_then(|entry| siblings.iter().position(|one| one.start == entry.start));
    let keeps_a_form = siblings.len() > 1 || parent.node.form == Form::Flow || matches!(path, [PathStep::Key(_)]);
    match found {
        Some(index) if keeps_a_form => parent.delete(index),
        // The last entry goes, or one that an alias brought.
        _ => vec![parent.replace(within(meant, &path[..parent.entries.len()]))],
    }
}

fn within<'a>(value: &'a Value, path: &[PathStep]) -> &'a Value {
    path.iter().fold(value, |value, part| match *part {
        PathStep::Key(key) => &value[key],
        PathStep::Index(index) => &value[index],
    })
}

/// A node, with the entries that lead to it.
struct LocatedNode<'a> {
    document: &'a Document,
    text: &'a str,
    entries: Vec<&'a Child>,
    node: &'a Node,
}

impl<'a> LocatedNode<'a> {
    fn find(document: &'a Document, path: &[PathStep]) -> Self {
        let (entries, node) = document.tree.follow(path);
        Self { document, text: &document.text, entries, node }
    }

    /// A bare `[]` gives way to a block list instead.
    fn takes_entries(&self, value: &Value) -> bool {
        let Node { form, span, entries, .. } = self.node;
        !entries.is_empty() || (*form == Form::Flow && (value.is_object() || &self.text[span.clone()] != "[]"))
    }

    fn replace(&self, value: &Value) -> String {
        let Node { form, span, tagged, entries, .. } = self.node;
        let in_flow = self.document.tree.root.form == Form::Flow && !self.entries.is_empty()
            || self.entries.iter().rev().skip(1).any(|entry| entry.node.form == Form::Flow);
        let inline = in_flow || !render::has_lines(value) || (*form == Form::Flow && !entries.is_empty());
        let lines = if inline { vec![render::inline(value)] } else { render::block(value) };
        let Some(entry) = self.entries.last() else {
            return match form {
                Form::Blank => self.add_lines(self.text.len(), 0, &lines),
                _ => self.splice(span.clone(), &self.join(self.column(span.start), &lines)),
            };
        };
        let indent = self.column(entry.start) + 2;
        let whole = entry.opened..span.end;
        match (inline, form, &entry.key) {
            (true, Form::Leaf | Form::Flow, _) if !tagged => self.splice(span.clone(), &lines[0]),
            (true, ..) | (false, _, None) => self.splice(whole, &format!(" {}", self.join(indent, &lines))),
            (false, Form::Blank, _) if !tagged => self.add_lines(self.line_end(span.end), indent, &lines),
            (false, ..) => self.splice(whole, &self.join(indent, &[&[String::new()], &lines[..]].concat())),
        }
    }

    fn insert(&self, key: Option<&str>, value: &Value) -> Vec<String> {
        let Node { form, span, entries, .. } = self.node;
        if *form == Form::Flow {
            let (at, comma) = entries.last().map_or((span.start + 1, ""), |last| (last.node.span.end, ", "));
            return vec![self.splice(at..at, &format!("{comma}{}", render::inline_entry(key, value)))];
        }
        let indent = self.column(span.start);
        let lines = render::block_entry(key, value);
        let at_end = self.add_lines(self.after(span.end, indent), indent, &lines);
        let otherwise = match (key, &entries[..]) {
            (Some(_), [.., before, _]) => self.add_lines(self.line_end(before.node.span.end), indent, &lines),
            (Some(_), _) => {
                self.splice(span.start..span.start, &self.join(indent, &[&lines[..], &[String::new()]].concat()))
            }
            // A list's order counts, so the last text is told to drop the line break that it gains.
            (None, _) => {
                let last = std::iter::successors(Some(self.node), |node| node.entries.last().map(|entry| &entry.node));
                let (head, rest) = at_end.split_at(last.last().unwrap_or(self.node).span.start);
                match rest.split_at_checked(1) {
                    Some((sign @ ("|" | ">"), rest)) => format!("{head}{sign}-{}", rest.trim_start_matches('+')),
                    _ => return vec![at_end],
                }
            }
        };
        vec![at_end, otherwise]
    }

    /// Where a new entry goes when the last one ends at `end`.
    fn after(&self, end: usize, indent: usize) -> usize {
        // Comments that close the file, or that are indented under the last entry, belong to what is above.
        let belongs_above = |line: &&str| match line.trim_ascii_start() {
            "" => self.entries.is_empty(),
            rest => rest.starts_with('#') && (self.entries.is_empty() || line.len() - rest.len() > indent),
        };
        let end = self.line_end(end);
        let skipped: usize =
            self.text[end..].split_inclusive(self.line_break()).take_while(belongs_above).map(str::len).sum();
        end + skipped
    }

    fn delete(&self, index: usize) -> Vec<String> {
        let Node { form, span, entries, .. } = self.node;
        let start = entries[index].start;
        let end = entries[index].node.span.end;
        let line = self.line_start(start);
        if *form == Form::Block && self.text[line..start].trim_ascii().is_empty() {
            return self.delete_lines(line..self.line_end(end), start - line);
        }
        let range = match (entries.get(index + 1), index.checked_sub(1)) {
            (Some(next), _) => start..next.start,
            (None, Some(previous)) => entries[previous].node.span.end..end,
            (None, None) if self.text[end..span.end].trim_ascii_start().starts_with(',') => start..span.end - 1,
            (None, None) => start..end,
        };
        vec![self.splice(range, "")]
    }

    fn delete_lines(&self, lines: Range<usize>, indent: usize) -> Vec<String> {
        let head = [&self.text[..lines.start], &self.comments(&lines, indent)].concat();
        let tail = &self.text[lines.end..];
        let had_break = self.text[..lines.end].ends_with(self.line_break());
        let like_before = head.strip_suffix(self.newline()).filter(|_| !had_break).unwrap_or(&head);
        let blank_lines = tail.split_inclusive(self.line_break()).take_while(|line| line.trim_ascii().is_empty());
        let without_blank_lines = &tail[blank_lines.map(str::len).sum()..];
        vec![[like_before, tail].concat(), [&head, without_blank_lines].concat()]
    }

    /// `at` is the start of a line or the end of the text. A text with no final line break gets none.
    fn add_lines(&self, at: usize, indent: usize, lines: &[String]) -> String {
        let newline = self.newline();
        let lines = " ".repeat(indent) + &self.join(indent, lines);
        let added = if self.line_start(at) == at { lines + newline } else { newline.to_owned() + &lines };
        self.splice(at..at, &added)
    }

    /// Comments inside `range` move above its first line.
    fn splice(&self, range: Range<usize>, new: &str) -> String {
        let line = self.line_start(range.start);
        let head = &self.text[line..range.start];
        let comments = self.comments(&range, head.len() - head.trim_ascii_start().len());
        [&self.text[..line], &comments, head, new, &self.text[range.end..]].concat()
    }

    fn comments(&self, range: &Range<usize>, indent: usize) -> String {
        let inside = self.document.tree.comments.iter().filter(|comment| range.contains(&comment.start));
        inside.map(|comment| format!("{:indent$}{}{}", "", &self.text[comment.clone()], self.newline())).collect()
    }

    fn join(&self, indent: usize, lines: &[String]) -> String {
        lines.join(&format!("{}{:indent$}", self.newline(), ""))
    }

    fn newline(&self) -> &'static str {
        ["\r\n", "\n", "\r"].into_iter().find(|newline| self.text.contains(newline)).unwrap_or("\n")
    }

    fn line_break(&self) -> char {
        if self.newline() == "\r" { '\r' } else { '\n' }
    }

    fn line_start(&self, at: usize) -> usize {
        let first = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        self.text[..at].rfind(self.line_break()).map_or(first.min(at), |end| end + 1)
    }

    /// Just past the line's break.
    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find(self.line_break()).map_or(self.text.len(), |end| at + end + 1)
    }

    fn column(&self, at: usize) -> usize {
        at - self.line_start(at)
    }
}
