//! Other pages' headlines and first words. After an article, they would read as its last sections.

use std::collections::HashMap;

use url::Url;

use super::{ContentChooser, MIN_PROSE_IN_ARTICLE, Reason, Root};

const MAX_PROSE_IN_TEASER: f32 = 400.0;
/// Besides its headline, one may have a rubric, or two blocks if it has no box.
const MAX_HEADINGS: f32 = 2.0;
const MAX_LOOSE_BLOCKS: usize = 2;
/// Teasers follow an article if so much prose stands before them, and this share of all that is not theirs.
const MIN_PROSE_BEFORE: f32 = 500.0;
const MIN_SHARE_BEFORE: f32 = 0.8;

impl ContentChooser<'_> {
    /// For each node, whether it is in one of several small boxes whose headlines lead to other pages of the site.
    pub fn in_teasers(&self) -> Vec<bool> {
        let tree = self.tree;
        let own_address = self.signals.head.address();
        let headings = tree.totals(|at| f32::from(self.keeps(at) && tree.is_heading(at) && tree.nodes[at].total > 0.0));
        let headlines = tree.totals(|at| f32::from(self.keeps(at) && self.is_headline(at, own_address.as_ref())));
        let is_card = |at: usize| {
            let is_small = headings[at] <= MAX_HEADINGS && self.prose[at] < MAX_PROSE_IN_TEASER;
            headlines[at] == 1.0 && is_small && !self.holds_landmark[at]
        };
        let mut rows: HashMap<usize, Vec<usize>> = HashMap::new();
        for card in tree.descendants_until(0, is_card).filter(|&at| is_card(at)) {
            rows.entry(tree.nodes[card].parent).or_default().push(card);
        }
        let mut in_teasers = vec![false; tree.nodes.len()];
        for card in rows.into_values().filter(|cards| cards.len() > 1).flatten() {
            // With no box of its own, a teaser runs to the next heading.
            let first = tree.next_with_text(card).filter(|_| tree.is_heading(card));
            let rest = std::iter::successors(first, |&it| tree.next_with_text(it));
            let rest: Vec<_> = rest.take_while(|&next| headings[next] == 0.0).collect();
            let is_short = rest.iter().map(|&it| self.prose[it]).sum::<f32>() < MAX_PROSE_IN_TEASER;
            if is_short && rest.len() <= MAX_LOOSE_BLOCKS && !rest.iter().any(|&it| self.in_data[it]) {
                in_teasers[card..tree.nodes[*rest.last().unwrap_or(&card)].end].fill(true);
            }
        }
        in_teasers
    }

    /// A heading that is all one link to another page of the site.
    fn is_headline(&self, at: usize, own_address: Option<&Url>) -> bool {
        let (tree, url) = (self.tree, self.signals.url);
        let texts = || tree.span(at).filter(|&node| tree.nodes[node].size > 0.0);
        if !tree.is_heading(at) || texts().any(|text| tree.nodes[text].linked_size() == 0.0) {
            return false;
        }
        let link = texts().next().and_then(|text| tree.ancestors(text).find(|&above| tree.tag(above) == "a"));
        link.and_then(|link| url.join(&tree.nodes[link].attribute("href")).ok()).is_some_and(|to| {
            let is_of_site = [url].into_iter().chain(own_address).any(|own| own.host() == to.host());
            is_of_site && to.fragment().is_none() && (to.path(), to.query()) != (url.path(), url.query())
        })
    }

    /// On a page of little else they stay, since they are its content.
    pub fn leave_out_teasers(&mut self, root: &Root, in_teasers: &[bool]) {
        let tree = self.tree;
        let article = root.title.and_then(|title| tree.ancestors(title).find(|&it| tree.tag(it) == "article"));
        let is_outside = |at: &usize| article.is_some_and(|article| !tree.holds(article, *at) && !in_teasers[article]);
        let outside = self.after_text(root, in_teasers, MIN_PROSE_IN_ARTICLE).filter(is_outside);
        let past_root = (root.nodes.end..in_teasers.len())
            .filter(|&at| in_teasers[at] && self.left_out[at] == Some(Reason::Beside));
        let unwanted: Vec<_> =
            outside.chain(self.after_text(root, in_teasers, MIN_PROSE_BEFORE)).chain(past_root).collect();
        unwanted.into_iter().for_each(|at| self.left_out[at] = Some(Reason::Teasers));
        self.measure();
    }

    /// The nodes of the teasers that follow most of the root's own prose, and at least so much.
    pub fn after_text(&self, root: &Root, in_teasers: &[bool], least: f32) -> impl Iterator<Item = usize> {
        let own_prose = |at: usize| if in_teasers[at] { 0.0 } else { self.lines[at].prose() };
        let mut left = least.max(MIN_SHARE_BEFORE * root.nodes.clone().map(own_prose).sum::<f32>());
        let end_of_text = root.nodes.clone().find(|&at| {
            left -= own_prose(at);
            left <= 0.0
        });
        (end_of_text.unwrap_or(usize::MAX)..root.nodes.end).filter(move |&at| in_teasers[at])
    }
}
