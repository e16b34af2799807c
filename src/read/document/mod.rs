//! A page as a tree of blocks, whatever its format was. Markdown is rendered from it, and never parsed again.

mod builder;
mod date;
mod markdown;
mod plain;
mod render;
#[cfg(any(test, fuzzing))]
mod soundness;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

pub use self::builder::{Builder, Open};
pub use self::date::date;
pub use self::render::{Links, Part, Rendered};
pub use self::text::{Text, code_span, is_worth_giving, subscript, superscript};

/// The fragment of an address that asks for all of a page's text, with no choice of content.
pub const WHOLE_PAGE: &str = "whole-page";

#[derive(Default, Serialize, Deserialize)]
pub struct Document {
    pub url: String,
    pub title: String,
    pub content_type: String,
    pub notices: Vec<String>,
    /// ISO 8601, as exact as the page gives it.
    pub published_at: Option<String>,
    /// The last change, in the same form.
    pub updated_at: Option<String>,
    pub author: Option<String>,
    /// The address of the article's next page.
    pub next: Option<String>,
    pub via: Option<Via>,
    /// In page order. Each block is followed by its descendants.
    pub blocks: Vec<Block>,
    /// The anchors in parts of the page that were left out, each with the block that comes next.
    pub left_out: HashMap<String, usize>,
    /// The anchors inside code blocks, each with its line in the block, from 0.
    pub lines_of_anchors: HashMap<String, usize>,
    /// The links in the parts that were left out, such as menus.
    pub other_links: Vec<Link>,
}

/// Where the text comes from, when that is not the page's own HTML.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Alternate,
    Data,
    Raw,
    Browser,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Block {
    pub kind: Kind,
    /// Its own text, without its descendants'. That of its ancestors says what it is about.
    pub text: Text,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
    /// One past its last descendant.
    pub end: usize,
    /// The ids and names that lead here, in page order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<String>,
    /// In a text or Markdown file, the line on which it starts, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The page's class names suggest that it is not content, so it ranks lower among the passages.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_demoted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// The text is its heading.
    Section {
        level: usize,
    },
    /// The text is its author, date, votes and accepted mark. Replies may be nested in it.
    Post {
        level: usize,
    },
    /// The text is the term, or several, one a line. The children describe it.
    Term,
    Paragraph,
    /// It has no text, and holds items.
    List,
    /// The text is its first paragraph, if it begins with one.
    Item {
        /// Such as `4`, `d` or `iv`.
        number: Option<String>,
    },
    /// A quotation, a note or a sidebar. It has no text of its own.
    Quote,
    /// The text is the code, without fences.
    Code {
        language: String,
    },
    /// The text is its header row, and the children are its other rows.
    Table {
        columns: usize,
    },
    Row,
    /// Marks the start of a PDF's page. It holds nothing, because sections run across pages.
    Page {
        number: usize,
    },
    /// Lines of a text file exactly as they are, with their line ends.
    Lines,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub text: String,
    pub url: String,
}

impl Document {
    /// The nearest first.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.blocks[at].parent, |&above| self.blocks[above].parent)
    }

    /// The block with this id or name.
    pub fn find_anchor(&self, name: &str) -> Option<usize> {
        self.blocks.iter().position(|block| block.anchors.iter().any(|anchor| anchor == name))
    }

    /// The block that holds this line of a text or Markdown file, and the byte of its text where the line starts.
    /// In Markdown that is the block's start.
    pub fn find_line(&self, line: usize) -> Option<(usize, usize)> {
        let at = self.blocks.iter().rposition(|block| block.line.is_some_and(|first| first <= line))?;
        let block = &self.blocks[at];
        if block.kind != Kind::Lines {
            return Some((at, 0));
        }
        let lines = block.text.as_str().split_inclusive('\n');
        let start = lines.take(line - block.line?).map(str::len).sum();
        (start < block.text.len()).then_some((at, start))
    }

    /// Each address once: those in the content, then those around it.
    pub fn links(&self) -> Vec<Link> {
        let in_content = self.blocks.iter().flat_map(|block| block.text.links());
        let mut seen = HashSet::new();
        in_content.chain(self.other_links.iter().cloned()).filter(|link| seen.insert(link.url.clone())).collect()
    }
}
