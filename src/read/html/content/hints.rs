//! What class names and ids suggest is no content. They mislead too often to delete anything.

use super::Signals;

const FURNITURE_WORDS: &str = "nav navbar navigation menu footer sidebar breadcrumb breadcrumbs share sharing social \
    related recommend recommended recommendations popular latest newsletter subscribe pagination pager advertisement \
    ad ads login respond feedback copyright disclaimer author tags";
/// On a larger share of a page's prose, such a name only describes the layout, as `text-beside-sidebar` does.
const MAX_SHARE: f32 = 0.4;
/// These, and comments, can hold more prose than the content does.
const OVERLAY_WORDS: &str = "cookie cookies consent gdpr onetrust modal popup";
/// With less prose than this beside them, they are all that the page has.
const MIN_PROSE_BESIDE: f32 = 50.0;

/// For each node, whether it or an ancestor is named like furniture.
pub fn find(signals: Signals, title: Option<usize>, is_exempt: impl Fn(usize) -> bool) -> Vec<bool> {
    let tree = signals.tree;
    let is_apart = |at: usize| tree.is_called(at, OVERLAY_WORDS) || (!signals.is_thread && tree.is_comments(at));
    let in_apart = tree.inside(|at| !is_exempt(at) && is_apart(at));
    let in_menu = tree.inside(|at| matches!(tree.tag(at), "nav" | "footer" | "dialog"));
    let prose = tree.totals(|at| if in_apart[at] || in_menu[at] { 0.0 } else { tree.prose_in_line(at) });
    // The box in which text follows the title is a post, however short, and a sidebar is what stands beside that.
    let has_paragraph = |at: &usize| tree.span(*at).any(|inner| tree.tag(inner) == "p");
    let post = title.and_then(|title| tree.ancestors(title).find(has_paragraph));
    let is_sidebar = |at: usize| {
        let node = &tree.nodes[at];
        let is_just_that = node.lists("class", "sidebar") || node.lists("id", "sidebar");
        is_just_that && post.is_some_and(|post| !tree.holds(post, at))
    };
    let is_furniture =
        |at: usize| tree.is_called(at, FURNITURE_WORDS) && (prose[at] <= MAX_SHARE * prose[0] || is_sidebar(at));
    tree.inside(|at| (in_apart[at] && prose[0] >= MIN_PROSE_BESIDE) || (!is_exempt(at) && is_furniture(at)))
}
