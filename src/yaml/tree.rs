//! A document's value, and the place where each part of it is written.

use std::ops::Range;

use serde_json::Value;

use super::PathStep;

#[derive(Clone)]
pub struct Tree {
    pub root: Node,
    pub value: Value,
    pub comments: Vec<Range<usize>>,
    pub repeated: Vec<(String, usize)>,
}

#[derive(Clone)]
pub struct Node {
    pub form: Form,
    /// Without its anchor and tag.
    pub span: Range<usize>,
    pub tagged: bool,
    pub entries: Vec<Child>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Nothing is written, as after `key:`.
    Blank,
    /// A scalar or an alias.
    Leaf,
    Flow,
    Block,
}

/// A key with its value, or a list's item.
#[derive(Clone)]
pub struct Child {
    pub key: Option<String>,
    pub start: usize,
    /// Just past the colon or dash.
    pub opened: usize,
    pub node: Node,
}

impl Tree {
    /// The entries along `path` as far as they are written out, and the node where that ends.
    pub fn follow(&self, path: &[PathStep]) -> (Vec<&Child>, &Node) {
        let mut entries = Vec::new();
        let mut node = &self.root;
        for part in path {
            let found = match *part {
                PathStep::Key(key) => node.entries.iter().rfind(|entry| entry.key.as_deref() == Some(key)),
                PathStep::Index(index) => node.entries.get(index).filter(|entry| entry.key.is_none()),
            };
            let Some(entry) = found else { break };
            entries.push(entry);
            node = &entry.node;
        }
        (entries, node)
    }
}
