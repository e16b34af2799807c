//! Tells a paid article's first lines from a whole article.

use crate::read::html::head::Head;
use crate::read::html::source::ParsedPage;
use crate::read::html::tree::is_block;

const NOTICE: &str = "The page asks to subscribe or sign in to read on, so this may be only the article's start.";
/// A box that stops the reader has words of both lists.
const OFFERS: [&str; 12] =
    ["subscri", "sign in", "log in", "sign up", "member", "account", "abo", "suscr", "订阅", "付费", "会员", "登录"];
const STOPS: [&str; 21] = [
    "continue reading",
    "keep reading",
    "to continue",
    "read the rest",
    "read the full",
    "read on",
    "to read this",
    "full article",
    "full story",
    "unlock this",
    "subscribers only",
    "members only",
    "is for pa",
    "is for subscribers",
    "already a subscriber",
    "weiterlesen",
    "weiterzulesen",
    "réservé",
    "seguir leyendo",
    "继续阅读",
    "全文",
];
/// The box stands at most so much text from the end of the content, on either side.
const MAX_DISTANCE: f32 = 700.0;
const MAX_BOX_SIZE: f32 = 500.0;
/// With more prose than this, an article that is declared paid has come whole.
const MAX_EXCERPT_SIZE: f32 = 1200.0;

pub fn notice(ParsedPage { tree, content, .. }: ParsedPage, head: &Head) -> Option<String> {
    let last = content.root.nodes.clone().rfind(|&at| content.keeps(at) && tree.nodes[at].size > 0.0)?;
    let near_end = tree.around_node(last, MAX_DISTANCE, MAX_DISTANCE);
    let in_menu = tree.inside(|at| matches!(tree.tag(at), "nav" | "footer") || tree.is_comments(at));
    let is_box = |at: &usize| is_block(tree.tag(*at)) && tree.nodes[*at].total <= MAX_BOX_SIZE && !in_menu[*at];
    let boxes = near_end.filter(is_box).filter(|at| !is_box(&tree.nodes[*at].parent) || tree.nodes[*at].parent == 0);
    let boxes: Vec<_> = boxes.map(|at| (at, tree.text(at).to_lowercase().replace("about", ""))).collect();
    let says = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));

    let is_false =
        |value: &serde_json::Value| value == false || value.as_str().is_some_and(|it| it.eq_ignore_ascii_case("false"));
    let is_paid = head.linked_data.typed(&[""]).any(|item| is_false(&item["isAccessibleForFree"]));
    let is_short =
        tree.span(0).filter(|&at| content.keeps(at)).map(|at| tree.prose_in_line(at)).sum::<f32>() <= MAX_EXCERPT_SIZE;
    let stops = |(at, text): &(usize, String)| {
        // An article may speak of subscriptions, but has no control for one.
        let has_control = || tree.nodes[tree.span(*at)].iter().any(|node| node.in_link || node.is_button());
        let is_wall = || tree.span(*at).any(|inner| tree.is_called(inner, "paywall regwall"));
        let is_likely = is_short && (is_wall() || (is_paid && !text.contains("newsletter")));
        says(text, &OFFERS) && (is_likely || (says(text, &STOPS) && (is_short || is_paid || has_control())))
    };
    boxes.iter().any(stops).then(|| NOTICE.to_owned())
}
