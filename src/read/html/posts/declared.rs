//! The posts that a page declares with schema.org.

use super::{Post, count};
use crate::read::html::byline::{self, Statement};
use crate::read::html::schema::{LinkedData, item_type, one_or_many, properties, property_value, without_entities};
use crate::read::html::tree::FlatTree;

/// One of these is a whole thread as well as its first post.
const THREAD_TYPES: [&str; 3] = ["Question", "DiscussionForumPosting", "SocialMediaPosting"];
const REPLY_TYPES: [&str; 2] = ["Answer", "Comment"];
/// An answer is known by so many of its first letters.
const COMPARED_LETTERS: usize = 30;

pub fn posts(tree: &FlatTree) -> Vec<Post> {
    let is_post = |kind: &String| THREAD_TYPES.contains(&kind.as_str()) || REPLY_TYPES.contains(&kind.as_str());
    let typed = |node| Some((node, item_type(tree, node).filter(is_post)?));
    let items: Vec<_> = (0..tree.nodes.len()).filter(|&node| tree.nodes[node].total > 0.0).filter_map(typed).collect();
    let post = |(index, (item, kind)): (usize, &(usize, String))| {
        let mut inner = items[index + 1..].iter().take_while(|(node, _)| tree.holds(*item, *node));
        // The comments on a question belong to it, as those on an answer do.
        let is_reply = |(_, inner_kind): &&(usize, String)| kind != "Question" || inner_kind != "Comment";
        let first_reply = THREAD_TYPES.contains(&kind.as_str()).then(|| inner.find(is_reply)).flatten();
        read(tree, *item, kind, first_reply.map(|(node, _)| *node))
    };
    let mut posts: Vec<_> = items.iter().enumerate().filter_map(post).collect();
    posts.sort_by_key(|post| post.node);
    posts.dedup_by_key(|post| post.node);
    posts
}

fn read(tree: &FlatTree, item: usize, kind: &str, first_reply: Option<usize>) -> Option<Post> {
    let property = |name| properties(tree, item, name);
    let body = property("text").chain(property("articleBody")).find(|&node| tree.nodes[node].total > 0.0);
    let author = byline::author(tree, property("author"));
    // The questions and answers of an FAQ are no one's posts.
    if author.is_none() && matches!(kind, "Question" | "Answer") {
        return None;
    }
    let node = match body {
        Some(body) if THREAD_TYPES.contains(&kind) => first_post(tree, item, body, first_reply),
        None if THREAD_TYPES.contains(&kind) => return None,
        _ => item,
    };
    let date = property("datePublished").chain(property("dateCreated")).find_map(|it| byline::date_at(tree, it));
    let likes = || {
        let says_like = |node: usize| tree.nodes[node].dom.attrs().iter().any(|it| it.value.ends_with("LikeAction"));
        let counter = property("interactionStatistic").find(|&counter| tree.span(counter).any(says_like))?;
        properties(tree, counter, "userInteractionCount").next().filter(|&it| property_value(tree, it) != "0")
    };
    let votes = property("upvoteCount").next().or_else(likes);
    let votes = votes.and_then(|node| Some(Statement { node, text: count(&property_value(tree, node))? }));
    let is_accepted = tree.nodes[item].lists("itemprop", "acceptedAnswer");
    Some(Post { node, body, author, date, votes, is_accepted })
}

/// The largest part of a thread that holds its first post's body, but neither the title nor a reply.
fn first_post(tree: &FlatTree, thread: usize, body: usize, first_reply: Option<usize>) -> usize {
    let title = (thread..body).rfind(|&node| tree.tag(node) == "h1");
    let holds_more = |node| [title, first_reply].into_iter().flatten().any(|other| tree.holds(node, other));
    tree.ancestors(body).take_while(|&above| above >= thread && !holds_more(above)).last().unwrap_or(body)
}

/// Some forums name the accepted answer only in JSON-LD.
pub fn mark_accepted(tree: &FlatTree, linked_data: &LinkedData, posts: &mut [Post]) {
    let letters = |text: &str| text.replace(|letter: char| !letter.is_alphanumeric(), "");
    let answers = linked_data.typed(&["Question"]).flat_map(|question| one_or_many(&question["acceptedAnswer"]));
    for answer in answers.take(1) {
        let Some(author) = linked_data.name_of(&answer["author"]) else { return };
        let text = without_entities(answer["text"].as_str().unwrap_or_default());
        let start: String = letters(&text).chars().take(COMPARED_LETTERS).collect();
        let is_it = |post: &&mut Post| {
            let is_by_author = post.author.as_ref().is_some_and(|found| found.text == author);
            is_by_author && !start.is_empty() && letters(&tree.text(post.node)).contains(&start)
        };
        if let Some(post) = posts.iter_mut().find(is_it) {
            post.is_accepted = true;
        }
    }
}
