//! Tells a forum's thread, whose comments are its content, from an article with comments below it.

use url::Url;

use super::head::Head;
use super::names::lists;
use super::schema::item_type;
use super::tree::FlatTree;

const SCHEMA_TYPES: [&str; 2] = ["DiscussionForumPosting", "QAPage"];
const ADDRESS_WORDS: &str = "forum forums bbs discuss discussion discussions thread threads viewtopic showthread \
    question questions comments issues";
const CLASS_WORDS: &str = "forum thread topic bbs postbody postbit replies";
const BLOG_TYPES: [&str; 2] = ["BlogPosting", "NewsArticle"];
const BLOG_CLASSES: [&str; 3] = ["wp-block-post-content", "entry-content", "thread-even"];
const MIN_MENTIONS: usize = 3;

pub fn is_thread(tree: &FlatTree, head: &Head, url: &Url) -> bool {
    let nodes = || tree.nodes.iter().filter(|node| !node.tag().is_empty());
    let is_declared = || {
        let in_microdata = |at| item_type(tree, at).is_some_and(|kind| SCHEMA_TYPES.contains(&&*kind));
        head.linked_data.typed(&SCHEMA_TYPES).next().is_some() || tree.span(0).any(in_microdata)
    };
    let is_in_address = || url.as_str().split(['/', '.', '?']).any(|part| lists(ADDRESS_WORDS, part));
    let is_in_classes =
        || nodes().filter(|it| !it.in_link && !it.in_code && it.is_named(CLASS_WORDS)).nth(MIN_MENTIONS - 1).is_some();
    let has_only_comments = || {
        !nodes().any(|node| matches!(node.tag(), "h1" | "h2" | "article"))
            && tree.span(0).any(|at| tree.is_comments(at))
    };
    let is_blog = || {
        head.linked_data.typed(&BLOG_TYPES).next().is_some()
            || head.tagged("generator").any(|name| name.starts_with("WordPress"))
            || nodes().any(|node| BLOG_CLASSES.iter().any(|class| node.lists("class", class)))
    };
    is_in_address() || is_declared() || ((is_in_classes() || has_only_comments()) && !is_blog())
}
