//! What a small picture says, where the words around it would say something else without it.

use dom_query::NodeRef;

use super::names::{lists, shares, words};
use super::source::ParsedPage;
use super::tree::{FlatTree, Node, ends_sentence};
use crate::sys::text::single_spaced;

const YES: &str = "✓";
const NO: &str = "✗";
const YES_WORDS: &str = "check checkmark tick yes included available";
const NO_WORDS: &str = "cross xmark times close excluded unavailable";
const NEGATIONS: &str = "not no";
/// A tick that is greyed out may mean either.
const FAINT_WORDS: &str = "disabled inactive off muted gray grey";
const PLACEHOLDER_WORDS: &str = "png jpg jpeg gif svg webp img image icon";
const MAX_SIGN_WORDS: usize = 3;
/// After one of these, `x` names a cross. Elsewhere it is an axis.
const ICON_SETS: &str = "fa bi icon lucide feather octicon tabler";
/// A longer label describes an illustration.
const MAX_LABEL_CHARS: usize = 40;
const MIN_SENTENCE_SIZE: f32 = 12.0;
/// Between a picture and the words before it, there are at most a few empty wrappers.
const MAX_NODES_BEFORE: usize = 6;

/// Of a cell with no words of its own: what the page tells a screen reader, or else what the icon's name says.
pub fn in_cell(source: ParsedPage, cell: usize) -> Option<String> {
    let nodes = || source.tree.span(cell).skip(1);
    let by_name = || nodes().find_map(|at| sign_by_name(&source.tree.nodes[at]));
    nodes().find_map(|at| label(source.tree.nodes[at].dom)).or_else(|| by_name().map(str::to_owned))
}

/// The sign before each item's words, in a list that has both, as for what a plan includes and what it does not.
pub fn before_items(source: ParsedPage, items: &[usize]) -> Vec<Option<&'static str>> {
    let tree = source.tree;
    let sign_at = |at: usize| {
        let label =
            label(tree.nodes[at].dom).map(|label| words(&label)).filter(|it| it.split(' ').count() <= MAX_SIGN_WORDS);
        label.and_then(|words| sign(&words)).or_else(|| sign_by_name(&tree.nodes[at]))
    };
    let sign_of = |&item: &usize| {
        let first_word = tree.span(item).find(|&at| source.content.keeps(at) && tree.nodes[at].size > 0.0)?;
        (item + 1..first_word).find_map(sign_at)
    };
    let signs: Vec<_> = items.iter().map(sign_of).collect();
    if signs.contains(&Some(YES)) && signs.contains(&Some(NO)) { signs } else { Vec::new() }
}

/// An emoji, or a picture that stands for a word, as in "Click the [Settings] icon".
pub fn in_sentence(tree: &FlatTree, at: usize) -> Option<String> {
    let node = &tree.nodes[at];
    let line = tree.nodes[node.block].line;
    if node.total > 0.0 || line == 0.0 || !(node.tag() == "img" || &*node.attribute("role") == "img") {
        return None;
    }
    let label = label(node.dom).filter(|label| label.chars().count() <= MAX_LABEL_CHARS)?;
    if is_sign(&label) {
        return Some(label);
    }
    let before = (node.block + 1..at).rev().take(MAX_NODES_BEFORE);
    let mut in_line = before.take_while(|&other| tree.nodes[other].block == node.block && tree.tag(other) != "br");
    let text = tree.text(in_line.find(|&other| tree.nodes[other].size > 0.0)?);
    let goes_on = line >= MIN_SENTENCE_SIZE && !ends_sentence(&text);
    (!node.in_link && (goes_on || text.ends_with([':', '：']))).then(|| format!("[{label}]"))
}

pub fn label(element: NodeRef) -> Option<String> {
    let in_drawing = element.children_it(false).find(|child| child.has_name("title")).map(|title| title.text());
    let labels = [element.attr("alt"), element.attr("aria-label"), in_drawing, element.attr("title")];
    labels.iter().flatten().map(|label| single_spaced(label)).find(|label| !is_placeholder(label))
}

/// Such as `leaf.png` or `[IMG]`.
pub fn is_placeholder(label: &str) -> bool {
    let last_part = label.rsplit('.').next().unwrap_or_default();
    label.is_empty() || lists(PLACEHOLDER_WORDS, &last_part.trim_matches(['[', ']']).to_lowercase())
}

fn sign_by_name(icon: &Node) -> Option<&'static str> {
    let name = || words(&format!("{} {}", icon.attribute("class"), icon.attribute("data-icon")));
    if icon.total > 0.0 || icon.tag() == "input" { None } else { sign(&name()) }
}

fn sign(words: &str) -> Option<&'static str> {
    let has = |list| shares(list, words);
    let is_x = words.split(' ').zip(words.split(' ').skip(1)).any(|(set, name)| lists(ICON_SETS, set) && name == "x");
    match () {
        _ if is_x || has(NO_WORDS) || (has(YES_WORDS) && has(NEGATIONS)) => Some(NO),
        _ if has(YES_WORDS) && !has(FAINT_WORDS) => Some(YES),
        _ => None,
    }
}

fn is_sign(label: &str) -> bool {
    !label.contains(char::is_alphanumeric) && (!label.is_ascii() || label.starts_with([':', ';']))
}
