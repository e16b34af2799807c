//! Finds the posts of a thread, each with its author, date, votes and accepted mark.
//!
//! What the page declares with schema.org comes first. Other posts are known by repeating: elements that share a
//! class, and each have an author or a date.

mod declared;
mod repeated;

use std::collections::HashSet;

use super::byline::{self, Statement};
use super::schema::LinkedData;
use super::tree::FlatTree;

const AUTHOR_ATTRIBUTES: [&str; 3] = ["data-author", "author", "data-author-name"];
const VOTE_ATTRIBUTES: [&str; 2] = ["data-score", "score"];
const VOTE_WORDS: &str = "score votes upvotes";
const ACCEPTED_WORDS: &str = "accepted solution";
const MAX_VOTES_SIZE: f32 = 15.0;
const MAX_BYLINE_PART_SIZE: f32 = 30.0;
const DAY_BYTES: usize = "2024-03-14".len();

#[derive(Default)]
pub struct Post {
    pub node: usize,
    /// What its author wrote, if that can be told from the rest.
    pub body: Option<usize>,
    pub author: Option<Statement>,
    pub date: Option<Statement>,
    pub votes: Option<Statement>,
    pub is_accepted: bool,
}

/// In page order. On a page that is no thread, only comments are posts.
pub fn find(tree: &FlatTree, linked_data: &LinkedData, is_thread: bool) -> Vec<Post> {
    let mut posts = declared::posts(tree);
    let may_be_post = tree.inside(|node| is_thread || tree.is_comments(node));
    if may_be_post.contains(&true) {
        let starts: HashSet<_> = posts.iter().map(|post| post.node).collect();
        let in_declared = tree.inside(|node| starts.contains(&node));
        let declared_within = tree.totals(|node| f32::from(starts.contains(&node)));
        let is_new = |node: &usize| !in_declared[*node] && declared_within[*node] == 0.0;
        posts.extend(
            repeated::posts(tree, &may_be_post).into_iter().filter(is_new).map(|node| Post { node, ..Post::default() }),
        );
        posts.sort_by_key(|post| post.node);
    }
    let starts: HashSet<_> = posts.iter().map(|post| post.node).collect();
    for post in &mut posts {
        post.read_byline(tree, &starts);
    }
    repeated::find_bodies(tree, &mut posts, &starts);
    declared::mark_accepted(tree, linked_data, &mut posts);
    posts
}

impl Post {
    /// Such as `ann · 2024-03-14 · 12 votes · accepted answer`.
    pub fn byline(&self) -> String {
        let author = self.author.as_ref().map_or("Post", |author| &author.text).to_owned();
        let day = self.date.as_ref().map(|date| date.text[..DAY_BYTES].to_owned());
        let votes = self.votes.as_ref().map(|votes| match votes.text.as_str() {
            "1" => "1 vote".to_owned(),
            count => format!("{count} votes"),
        });
        let accepted = self.is_accepted.then(|| "accepted answer".to_owned());
        [Some(author), day, votes, accepted].into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    /// The nodes that say nothing but what its heading does.
    pub fn byline_nodes(&self, tree: &FlatTree) -> impl Iterator<Item = usize> {
        let nodes = [&self.author, &self.date, &self.votes].into_iter().flatten().map(|found| found.node);
        nodes.filter(|&at| tree.nodes[at].total <= MAX_BYLINE_PART_SIZE)
    }

    /// Fills in what was not declared.
    fn read_byline(&mut self, tree: &FlatTree, posts: &HashSet<usize>) {
        let post = self.node;
        let body = self.body;
        let is_foreign = |node| posts.contains(&node) || Some(node) == body || is_quotation(tree, node);
        let own = || tree.descendants_until(post, is_foreign).filter(|&node| !is_foreign(node));
        let in_attribute = |names: &[&str], read: fn(&str) -> Option<String>| {
            let text = names.iter().find_map(|name| read(&tree.nodes[post].dom.attr(name)?))?;
            Some(Statement { node: post, text })
        };
        self.author = self.author.take().or_else(|| in_attribute(&AUTHOR_ATTRIBUTES, byline::name));
        self.author = self.author.take().or_else(|| byline::author(tree, own()));
        self.date = self.date.take().or_else(|| byline::written_at(tree, own()));
        self.votes = self.votes.take().or_else(|| in_attribute(&VOTE_ATTRIBUTES, count));
        self.votes = self.votes.take().or_else(|| votes(tree, own()));
        self.is_accepted |= tree.nodes[post].is_named(ACCEPTED_WORDS);
    }
}

/// The names and dates in one are those of the post that it quotes.
fn is_quotation(tree: &FlatTree, at: usize) -> bool {
    let node = &tree.nodes[at];
    node.tag() == "blockquote" || node.lists("class", "quote")
}

fn votes(tree: &FlatTree, nodes: impl Iterator<Item = usize>) -> Option<Statement> {
    let is_score = |node: &usize| {
        let node = &tree.nodes[*node];
        node.total <= MAX_VOTES_SIZE && node.is_named(VOTE_WORDS) && !node.is_named("reputation karma")
    };
    let found = |node| Some(Statement { node, text: count(&tree.text(node))? });
    let scores: Vec<_> = nodes.filter(is_score).filter_map(found).collect();
    // A page may also hold the score that a vote down or up would make, on either side of the true one.
    scores.get(scores.len() / 2).cloned()
}

/// The number with which a text begins, such as `-2` or `1.2k`.
fn count(text: &str) -> Option<String> {
    let word = text.split_whitespace().next()?.trim_start_matches('+');
    let is_number = word.trim_end_matches(['k', 'K']).replace([',', '.'], "").parse::<i32>().is_ok();
    is_number.then(|| word.to_owned())
}
