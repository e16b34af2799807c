//! The headings that may be a page's title.

use crate::read::html::head::Head;
use crate::read::html::tree::{FlatTree, Node, heading_level, is_block};

const MAX_SIZE: f32 = 300.0;
/// Only the first headings of a page are compared with its declared titles.
const MAX_HEADINGS: usize = 200;

#[derive(Clone, Copy)]
pub struct Title {
    pub node: usize,
    /// The page's `title` or metadata has the same words. If not, it is an `h1`.
    pub is_declared: bool,
}

pub fn find(tree: &FlatTree, head: &Head) -> Vec<Title> {
    let is_heading = |at: &usize| {
        let node = &tree.nodes[*at];
        let is_set_as_one = || is_block(node.tag()) && node.line == node.total && node.is_named("title headline");
        let is_high = heading_level(node.tag()).is_some_and(|level| level <= 3);
        (1.0..MAX_SIZE).contains(&node.total) && (is_high || is_set_as_one())
    };
    let title = |node: usize| {
        let is_logo = tree.span(node).chain(tree.ancestors(node).take(2)).any(|near| leads_home(&tree.nodes[near]));
        let text = tree.text(node);
        let is_declared = head.is_title(&text);
        let may_be = is_declared || (tree.tag(node) == "h1" && !head.is_site_name(&text));
        (may_be && !is_logo).then_some(Title { node, is_declared })
    };
    tree.span(0).filter(is_heading).take(MAX_HEADINGS).filter_map(title).collect()
}

fn leads_home(node: &Node) -> bool {
    let href = node.attribute("href");
    &*href == "/" || href.split_once("//").is_some_and(|(_, rest)| !rest.trim_end_matches('/').contains('/'))
}
