//! Finds the one element that holds the content.

use super::{Choice, Paragraph};
use crate::read::html::names::Role;
use crate::read::html::outline::is_block;

/// What text is worth when the best container is sought. Text that Readability keeps is worth 1.
struct Weights {
    other_text: f32,
    link: f32,
    /// The cost of each paragraph, which makes many short ones a loss.
    paragraph: f32,
}

const ARTICLE_WEIGHTS: Weights = Weights { other_text: 0.5, link: 0.8, paragraph: 10.0 };
const THREAD_WEIGHTS: Weights = Weights { other_text: 0.6, link: 1.0, paragraph: 3.0 };
/// Costs count only this much in a paragraph that Readability keeps.
const COST_IN_ARTICLE: f32 = 0.4;
/// A container inside the best one is taken if it is worth this share of it. That leaves out bylines and tags.
const NEARLY_AS_GOOD: f32 = 0.97;
/// But on a long page, that share would be whole sections.
const MAX_PROSE_LEFT_OUT: f32 = 200.0;
/// A page's own main element is believed if it holds this share of the prose.
const MIN_SHARE_IN_MAIN: f32 = 0.3;

/// Prose of this size is an article, however much else the page holds.
const ARTICLE_SIZE: f32 = 2500.0;
/// A short story has this size, and this share of the page's prose.
const MIN_STORY_SIZE: f32 = 100.0;
const MIN_STORY_SHARE: f32 = 0.6;
// The least share of the text of the page, or of its main element, that a find must have.
const MIN_SHARE_OF_ARTICLE: f32 = 0.15;
const MIN_SHARE_OF_NEWS_PAGE: f32 = 0.03;
const MIN_SHARE_OF_MAIN: f32 = 0.5;
const MIN_SHARE_OF_PAGE: f32 = 0.2;
/// With more text than this share of the find between it and the title, the find is only a later part.
const MAX_SHARE_BEFORE_FIND: f32 = 0.35;

impl Choice<'_> {
    /// Small print stays within the content, but is no sign of where that is.
    pub fn root(&mut self) -> usize {
        if !self.signals.roles.contains(&Role::SmallPrint) {
            return self.find_root();
        }
        let all = self.kept.clone();
        self.drop_small_print();
        let root = self.find_root();
        self.kept = all;
        self.measure();
        root
    }

    fn find_root(&self) -> usize {
        let found = self.widened(self.best_container());
        let root = self.with_contents(self.with_posts(found));
        self.with_term(root)
    }

    /// The page's own main element, if it holds a fair part of the prose; else the body.
    fn main_region(&self) -> usize {
        let holds_enough = |at: usize| self.prose[at] > MIN_SHARE_IN_MAIN * self.prose[0];
        (0..self.kept.len()).find(|&at| self.signals.roles[at] == Role::Main && holds_enough(at)).unwrap_or(0)
    }

    /// The node whose text is worth most, where prose counts for it, and links and short lines against it.
    fn best_container(&self) -> usize {
        let outline = self.outline;
        let main = self.main_region();
        let weights = if self.signals.is_thread { THREAD_WEIGHTS } else { ARTICLE_WEIGHTS };
        let worth = outline.totals(|at| {
            let Paragraph { size, linked, in_article } = self.paragraphs[at];
            let outside_main = if outline.holds(main, at) { 0.0 } else { size };
            let gain = in_article + weights.other_text * (size - in_article) - outside_main;
            let cost = match () {
                _ if self.in_data[at] => weights.other_text * linked,
                _ if size == 0.0 || outline.is_heading(at) => weights.link * linked,
                _ => weights.link * linked + weights.paragraph,
            };
            gain - if in_article > 0.0 { COST_IN_ARTICLE * cost } else { cost }
        });
        let containers = |at| outline.span(at).filter(|&inner| self.kept[inner] && is_block(outline.tag(inner)));
        let best = containers(0).max_by(|a, b| worth[*a].total_cmp(&worth[*b])).unwrap_or(0);
        let is_nearly_as_good = |at: &usize| {
            worth[*at] >= NEARLY_AS_GOOD * worth[best] && self.prose[best] - self.prose[*at] <= MAX_PROSE_LEFT_OUT
        };
        containers(best).rfind(is_nearly_as_good).unwrap_or(best)
    }

    /// A small find on a large page is only the introduction of a list, a shop or a home page.
    fn widened(&self, best: usize) -> usize {
        let outline = self.outline;
        let size = self.total(|paragraph| paragraph.size);
        let main = self.main_region();
        let region = if outline.holds(main, best) { main } else { 0 };
        let is_most_of_prose = self.prose[best] > (MIN_STORY_SHARE * self.prose[0]).max(MIN_STORY_SIZE);
        let is_short_story_among_links = main == 0 && is_most_of_prose;
        let least_share = match () {
            _ if self.prose[best] > ARTICLE_SIZE => MIN_SHARE_OF_ARTICLE,
            _ if is_short_story_among_links => MIN_SHARE_OF_NEWS_PAGE,
            _ if region > 0 => MIN_SHARE_OF_MAIN,
            _ => MIN_SHARE_OF_PAGE,
        };
        let title = (region..best).find(|&at| outline.tag(at) == "h1" && size[at] > 0.0);
        let text_after = |title: usize| self.paragraphs[title + 1..best].iter().map(|it| it.size).sum::<f32>();
        let start = title.filter(|title| text_after(*title) > MAX_SHARE_BEFORE_FIND * size[best]).unwrap_or(best);
        let is_enough = |at: &usize| *at <= start && size[*at] >= least_share * size[region] && !self.in_data[*at];
        std::iter::once(best).chain(outline.ancestors(best)).find(is_enough).unwrap_or(0)
    }

    /// All of a thread's posts, and a question that stands between its title and them, however short that is.
    fn with_posts(&self, found: usize) -> usize {
        let outline = self.outline;
        let posts = || self.signals.posts.iter().map(|post| post.node).filter(|&node| self.kept[node]);
        let Some(first) = posts().next().filter(|_| self.signals.is_thread) else { return found };
        let all_posts = posts().fold(first, |root, post| outline.around(root, post));
        let title = (0..first).rfind(|&at| self.kept[at] && outline.tag(at) == "h1");
        let is_prose = |at: &usize| outline.nodes[*at].end <= first && self.kept[*at] && self.prose[*at] > 0.0;
        let question = title.and_then(|title| (outline.nodes[title].end..first).find(is_prose));
        let is_opening = |found: &usize| *found < first && (title.is_none() || self.prose[*found] > ARTICLE_SIZE);
        let opening = Some(found).filter(is_opening).filter(|&found| !outline.holds(found, first) || title.is_none());
        question.into_iter().chain(opening).fold(all_posts, |root, start| outline.around(root, start))
    }

    /// The first page of a book is a few words and its table of contents.
    fn with_contents(&self, found: usize) -> usize {
        if self.prose[found] > ARTICLE_SIZE {
            return found;
        }
        let is_contents = |at: &usize| self.kept[*at] && self.signals.roles[*at] == Role::Contents;
        let contents = self.outline.span(self.main_region()).find(is_contents);
        contents.map_or(found, |contents| self.outline.around(found, contents))
    }

    /// A description never comes without its term.
    fn with_term(&self, found: usize) -> usize {
        let outline = self.outline;
        let description = std::iter::once(found).chain(outline.ancestors(found)).filter(|&at| outline.tag(at) == "dd");
        let list = description.last().and_then(|dd| outline.ancestors(dd).find(|&above| outline.tag(above) == "dl"));
        list.unwrap_or(found)
    }
}
