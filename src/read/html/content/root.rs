//! Chooses the root: the box whose text is worth most, widened to the title and to the text that belongs with it.

use std::iter::once;
use std::ops::Range;

use super::{ContentChooser, Line, Root};

/// When the body is sought, a link costs so many times its size, and each line so much,
const LINK_COST: f32 = 2.0;
const LINE_COST: f32 = 10.0;
/// and text that is named like furniture costs this share of its size.
const HINT_COST: f32 = 0.1;
/// A box inside the best one is the body if it is worth this share of it.
const NEARLY_AS_GOOD: f32 = 0.9;
/// A page's own main element is believed if it holds this share of the prose, or the title.
const MIN_SHARE_IN_MAIN: f32 = 0.3;
/// A body has at least this share of the text of its page, or else the page is a list, a shop or a home page.
const MIN_SHARE_OF_PAGE: f32 = 0.25;
/// A story among a news site's links has less, but it has this much prose, and this share of the page's.
const MIN_STORY_SIZE: f32 = 100.0;
const MIN_STORY_SHARE: f32 = 0.6;
/// Beside teasers, less than this introduces them.
const MIN_STORY_SIZE_BESIDE_LIST: f32 = 400.0;
/// When the root's ends are sought, a link costs so many times its size.
const LINK_COST_AT_END: f32 = 1.2;
/// Outside the page's own article, each box costs this share of the body, up to this size.
const BOX_COST_SHARE: f32 = 0.02;
const MAX_BOX_COST: f32 = 40.0;

impl ContentChooser<'_> {
    /// `is_other` tells the teasers and the comments.
    pub fn root(&self, is_other: &[bool]) -> Root {
        let tree = self.tree;
        let prose = tree.totals(|at| if self.is_hinted[at] || is_other[at] { 0.0 } else { self.lines[at].prose() });
        let holds_title = |at: usize| self.titles.iter().any(|title| title.is_declared && tree.holds(at, title.node));
        let has_text = |at: usize| prose[at] > 0.0 || tree.span(at).any(|inner| tree.tag(inner) == "p");
        let is_believed = |at: usize| prose[at] >= MIN_SHARE_IN_MAIN * prose[0] || (holds_title(at) && has_text(at));
        let main = tree.span(0).find(|&at| self.keeps(at) && tree.nodes[at].is_main() && is_believed(at)).unwrap_or(0);

        let (best, core) = self.best_box(main, is_other);
        let found = self.widened(core, main, &prose, is_other);
        let posts = self.thread_posts();
        let body = posts.iter().copied().reduce(|all, post| tree.around(all, post));
        let body = body
            .map_or(found, |all| if found < all && !tree.holds(found, all) { tree.around(found, all) } else { all });
        let title = self.title_of(body);
        let parts = title.into_iter().chain(posts.is_empty().then_some(best));
        let around = parts.fold(body, |all, part| tree.around(all, part));
        let is_own = |at: &usize| tree.tag(*at) == "article" || (*at == main && main > 0);
        let element = once(around).chain(tree.ancestors(around)).find(is_own).unwrap_or(around);

        let first = title.filter(|&title| title < body).unwrap_or(body);
        let nodes = match posts.iter().map(|&post| tree.nodes[post].end).max() {
            Some(end) => title.filter(|&title| title < posts[0]).unwrap_or(first)..end,
            None => {
                let own = once(body).chain(tree.ancestors(body)).find(is_own);
                self.extended(first, body, element, own, is_other)
            }
        };
        Root { element, nodes, title }
    }

    /// The best box, and the innermost that is nearly as good. Text counts for a box, and links and short lines against it.
    fn best_box(&self, main: usize, is_other: &[bool]) -> (usize, usize) {
        let tree = self.tree;
        let worth = tree.totals(|at| match self.lines[at] {
            Line { size: 0.0, .. } => 0.0,
            Line { size, .. } if self.is_hinted[at] || is_other[at] => -HINT_COST * size,
            Line { size, linked } if self.in_data[at] || tree.is_heading(at) => size - linked,
            Line { size, linked } => size - LINK_COST * linked - LINE_COST,
        });
        let boxes = |at| tree.span(at).filter(|&it| self.keeps(it) && is_box(tree.tag(it)) && worth[it] > 0.0);
        let best = boxes(main).max_by(|one, other| worth[*one].total_cmp(&worth[*other])).unwrap_or(main);
        (best, boxes(best).rfind(|&at| worth[at] >= NEARLY_AS_GOOD * worth[best]).unwrap_or(best))
    }

    /// A small find on a large page is only an introduction. Nor is a cell, an item or a description a body.
    fn widened(&self, found: usize, main: usize, prose: &[f32], is_other: &[bool]) -> usize {
        let tree = self.tree;
        let size = tree.totals(|at| if self.is_hinted[at] { 0.0 } else { self.lines[at].size });
        let has_list = || tree.span(0).any(|at| is_other[at] && !self.is_hinted[at] && self.keeps(at));
        let in_article = || once(found).chain(tree.ancestors(found)).any(|at| tree.tag(at) == "article");
        let least = if has_list() && !in_article() { MIN_STORY_SIZE_BESIDE_LIST } else { MIN_STORY_SIZE };
        let is_story = main == 0 && prose[found] > least.max(MIN_STORY_SHARE * prose[0]);
        let in_entry = tree.inside(|at| self.in_data[at] || matches!(tree.tag(at), "dd" | "li"));
        let is_enough = |at: &usize| (is_story || size[*at] >= MIN_SHARE_OF_PAGE * size[main]) && !in_entry[*at];
        once(found).chain(tree.ancestors(found)).find(is_enough).unwrap_or(0)
    }

    /// None unless they are signed, since a list of dated entries looks the same.
    fn thread_posts(&self) -> Vec<usize> {
        let posts = || self.signals.posts.iter().filter(|post| self.keeps(post.node));
        let is_thread = self.signals.is_thread && posts().any(|post| post.author.is_some());
        posts().filter(|_| is_thread).map(|post| post.node).collect()
    }

    /// Of those in the body or before it: an `h1`, a declared one, the nearest.
    fn title_of(&self, body: usize) -> Option<usize> {
        let tree = self.tree;
        let size = |nodes: Range<usize>| self.lines[nodes].iter().map(|line| line.size - line.linked).sum::<f32>();
        let body_size = size(tree.span(body));
        let titles = self.titles.iter().filter(|title| self.keeps(title.node) && title.node < tree.nodes[body].end);
        let near = titles.filter(|title| title.is_declared || title.node >= body || size(title.node..body) < body_size);
        let best = near.min_by_key(|it| (tree.tag(it.node) != "h1", !it.is_declared, it.node.abs_diff(body)));
        best.map(|title| title.node)
    }

    /// From the title to the body's end, and outward within `element` for as long as that adds text. In the page's
    /// `own` article, no name counts against a box.
    fn extended(
        &self,
        first: usize,
        body: usize,
        element: usize,
        own: Option<usize>,
        is_other: &[bool],
    ) -> Range<usize> {
        let tree = self.tree;
        let in_own = |at: usize| own.is_some_and(|own| tree.holds(own, at));
        let gains = tree.totals(|at| {
            let node = &tree.nodes[at];
            match () {
                _ if !self.keeps(at) => 0.0,
                _ if is_other[at] => -HINT_COST * node.size,
                _ if self.is_hinted[at] && !in_own(at) => -node.size,
                _ if self.is_hinted[at] => 0.0,
                _ if self.in_data[at] => node.size,
                _ => node.size - LINK_COST_AT_END * node.linked_size(),
            }
        });
        let box_cost = MAX_BOX_COST.min(BOX_COST_SHARE * tree.nodes[body].total);
        let edge = |from: usize, is_backward: bool| {
            let (mut sum, mut most, mut edge) = (0.0, 0.0, from);
            for inner in once(from).chain(tree.ancestors(from)).take_while(|&inner| inner != element) {
                let siblings = tree.children(tree.nodes[inner].parent).filter(|&it| it != inner);
                let mut siblings: Vec<_> = siblings.filter(|&it| (it < inner) == is_backward).collect();
                siblings.sort_by_key(|it| it.abs_diff(inner));
                for sibling in siblings {
                    let costs = is_box(tree.tag(sibling)) && tree.nodes[sibling].total > 0.0 && !in_own(sibling);
                    sum += gains[sibling] - if costs { box_cost } else { 0.0 };
                    if sum >= most {
                        (most, edge) = (sum, sibling);
                    }
                }
            }
            edge
        };
        edge(first, true)..tree.nodes[edge(body, false)].end
    }
}

/// It holds paragraphs, and is not one.
fn is_box(tag: &str) -> bool {
    matches!(tag, "body" | "main" | "article" | "section" | "div" | "td" | "center" | "form" | "header" | "aside")
}
