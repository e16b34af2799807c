//! Chooses a page's main content.
//!
//! One root is chosen, which includes the title and its lead. Inside it, text is left out only for its structure: a
//! tag or role, a high share of links, or being hidden for good. Class names help to choose the root and demote
//! passages, and never delete. Whatever is left out keeps its reason, so that it can be counted.
//!
//! Sizes are in characters. The numbers in this folder were tuned with benches/reading.py.

mod attached;
mod hints;
mod links;
mod root;
mod structure;
mod teasers;
mod titles;

use std::ops::Range;

use url::Url;

use self::titles::Title;
use super::head::Head;
use super::panels::Panels;
use super::posts::Post;
use super::table;
use super::tree::{FlatTree, Node, prose};

/// The first page of a book has at most this much prose, and its table of contents is what it is for.
const MAX_PROSE_BESIDE_CONTENTS: f32 = 2500.0;
/// Signed posts are comments if the root has this much prose besides.
const MIN_PROSE_IN_ARTICLE: f32 = 100.0;

/// What is known of a page before its content is chosen.
#[derive(Clone, Copy)]
pub struct Signals<'a> {
    pub tree: &'a FlatTree<'a>,
    pub head: &'a Head<'a>,
    pub panels: &'a Panels,
    pub posts: &'a [Post],
    /// A forum's thread or a question with answers, whose comments are content.
    pub is_thread: bool,
    pub url: &'a Url,
}

/// Why a node is not written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// By its tag or role: a menu, a footer, a dialog or a control.
    Furniture,
    Hidden,
    Links,
    Teasers,
    Comments,
    /// It stands beside the root, or beside the body of a post.
    Beside,
    /// It is written in another place, such as a post's heading.
    Moved,
}

/// Each list has an entry for each node.
pub struct ChosenContent {
    pub root: Root,
    pub left_out: Vec<Option<Reason>>,
    /// It is named like furniture.
    pub is_demoted: Vec<bool>,
    /// It is kept although no visitor may see it.
    pub is_hidden: Vec<bool>,
    /// Teasers follow a text that is too short to be sure of, so they are kept.
    pub ends_in_teasers: bool,
}

#[derive(Clone, Default)]
pub struct Root {
    /// The smallest element that holds the title and the body.
    pub element: usize,
    /// Its nodes, without the sidebars and the like at its ends.
    pub nodes: Range<usize>,
    pub title: Option<usize>,
}

impl ChosenContent {
    pub fn choose(signals: Signals) -> Self {
        let mut choice = ContentChooser::of(signals);
        choice.leave_out_by_structure();
        choice.trim_posts();
        choice.measure();
        let in_teasers = choice.in_teasers();
        let in_comments = choice.in_comments();
        let root =
            choice.root(&in_teasers.iter().zip(&in_comments).map(|(one, other)| one | other).collect::<Vec<_>>());
        choice.keep_only(&root);
        choice.leave_out_comments(&root, &in_comments);
        choice.leave_out_teasers(&root, &in_teasers);
        choice.leave_out_link_lists(&root);
        choice.leave_out_emptied(&root);
        choice.attach(&root);
        let ends_in_teasers = choice.after_text(&root, &in_teasers, MIN_PROSE_IN_ARTICLE).any(|at| choice.keeps(at));
        ChosenContent { ends_in_teasers, ..choice.finish(root) }
    }

    /// All that a visitor could see or unfold.
    pub fn whole(signals: Signals) -> Self {
        let choice = ContentChooser::of(signals);
        choice.finish(Root { nodes: signals.tree.span(0), ..Root::default() })
    }

    pub fn keeps(&self, at: usize) -> bool {
        self.left_out[at].is_none()
    }
}

struct ContentChooser<'a> {
    signals: Signals<'a>,
    tree: &'a FlatTree<'a>,
    left_out: Vec<Option<Reason>>,
    titles: Vec<Title>,
    /// It is or holds the title, the main element or a thread's post, and so is content whatever else it says.
    holds_landmark: Vec<bool>,
    is_hinted: Vec<bool>,
    /// In a code block, a table of data or a book's contents, where short lines and links are normal.
    in_data: Vec<bool>,
    /// Of each block, the text that stands directly in it and is kept so far.
    lines: Vec<Line>,
    /// How much running text each node holds.
    prose: Vec<f32>,
}

#[derive(Clone, Copy, Default)]
struct Line {
    size: f32,
    linked: f32,
}

impl<'a> ContentChooser<'a> {
    fn of(signals: Signals<'a>) -> Self {
        let tree = signals.tree;
        let titles = titles::find(tree, signals.head);
        let declared = titles.iter().filter(|title| title.is_declared).map(|title| title.node);
        let mains = tree.span(0).filter(|&at| tree.nodes[at].is_main());
        let thread = signals.posts.iter().filter(|_| signals.is_thread).map(|post| post.body.unwrap_or(post.node));
        let holds_landmark =
            tree.holding(declared.clone().filter(|&at| tree.tag(at) == "h1").chain(mains).chain(thread));
        let is_data = |at| tree.tag(at) == "pre" || (tree.tag(at) == "table" && table::holds_data(tree, at));
        let is_short = tree.span(0).map(|at| tree.prose_in_line(at)).sum::<f32>() < MAX_PROSE_BESIDE_CONTENTS;
        let leads_on = |node: &Node| node.dom.attr("href").is_some_and(|href| !href.contains('#'));
        let is_contents = |at: usize| {
            is_short && tree.nodes[at].is_named("toc toctree") && tree.nodes[tree.span(at)].iter().any(leads_on)
        };
        let in_data = tree.inside(|at| is_data(at) || is_contents(at));
        let title = declared.chain(titles.first().map(|title| title.node)).next();
        let is_hinted = hints::find(signals, title, |at| holds_landmark[at] || in_data[tree.nodes[at].parent]);
        let left_out = vec![None; tree.nodes.len()];
        Self {
            signals,
            tree,
            left_out,
            titles,
            holds_landmark,
            is_hinted,
            in_data,
            lines: Vec::new(),
            prose: Vec::new(),
        }
    }

    fn keeps(&self, at: usize) -> bool {
        self.left_out[at].is_none()
    }

    /// What was left out before keeps its first reason.
    fn leave_out(&mut self, nodes: Range<usize>, reason: Reason) {
        self.left_out[nodes].iter_mut().for_each(|entry| *entry = entry.or(Some(reason)));
    }

    fn measure(&mut self) {
        self.lines = vec![Line::default(); self.left_out.len()];
        for (node, _) in self.tree.nodes.iter().zip(&self.left_out).filter(|(_, reason)| reason.is_none()) {
            self.lines[node.block].size += node.size;
            self.lines[node.block].linked += node.linked_size();
        }
        self.prose = self.total(Line::prose);
    }

    fn total(&self, part: impl Fn(Line) -> f32) -> Vec<f32> {
        self.tree.totals(|at| part(self.lines[at]))
    }

    fn keep_only(&mut self, root: &Root) {
        self.leave_out(0..root.nodes.start, Reason::Beside);
        self.leave_out(root.nodes.end..self.left_out.len(), Reason::Beside);
        self.tree.ancestors(root.nodes.start).for_each(|above| self.left_out[above] = None);
        self.measure();
    }

    /// Of a post, its body and its replies stay. The rest is in its heading, or is buttons and badges.
    fn trim_posts(&mut self) {
        let Signals { tree, posts, .. } = self.signals;
        let starts_post = |at: usize| posts.binary_search_by_key(&at, |post| post.node).is_ok();
        let titles = tree.span(0).filter(|&at| tree.tag(at) == "h1");
        let is_needed = tree.holding(posts.iter().map(|post| post.body.unwrap_or(post.node)).chain(titles));
        for post in posts {
            let in_byline = post.byline_nodes(tree).filter(|&at| !is_needed[at]);
            in_byline.for_each(|at| self.leave_out(tree.span(at), Reason::Moved));
            if post.body.is_some_and(|body| body != post.node) {
                let is_whole = |at| starts_post(at) || Some(at) == post.body || tree.tag(at) == "h1";
                let parts = tree.descendants_until(post.node, |at| is_whole(at) || !is_needed[at]);
                parts.filter(|&at| !is_needed[at]).for_each(|at| self.leave_out(tree.span(at), Reason::Beside));
            }
        }
    }

    /// For each node, whether it is in a signed post under an article.
    fn in_comments(&self) -> Vec<bool> {
        let Signals { tree, posts, is_thread, .. } = self.signals;
        let is_signed = |at: usize| posts.binary_search_by_key(&at, |post| post.node).is_ok();
        tree.inside(|at| !is_thread && is_signed(at))
    }

    fn leave_out_comments(&mut self, root: &Root, in_comments: &[bool]) {
        let article = root.nodes.clone().filter(|&at| !in_comments[at]).map(|at| self.lines[at].prose());
        if article.sum::<f32>() > MIN_PROSE_IN_ARTICLE {
            self.tree.span(0).filter(|&at| in_comments[at]).for_each(|at| self.leave_out(at..at + 1, Reason::Comments));
            self.measure();
        }
    }

    fn finish(self, root: Root) -> ChosenContent {
        let is_hidden = self.tree.inside(|at| self.is_hidden_for_good(at) && self.tree.nodes[at].is_invisible());
        ChosenContent { root, is_hidden, ends_in_teasers: false, left_out: self.left_out, is_demoted: self.is_hinted }
    }
}

impl Line {
    fn prose(self) -> f32 {
        prose(self.size, self.linked)
    }
}
