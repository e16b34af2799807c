//! Replaces each formula with its TeX between dollar signs, before the content is chosen.
//!
//! A formula is drawn by position, so its text alone is wrong: a half reads 12.

mod mathml;
mod symbols;

use dom_query::{Document as Dom, NodeRef};
use percent_encoding::percent_decode_str;

use super::names::{shares, words};
use crate::sys::text::single_spaced;

/// Stands for a formula of which the page has only the drawing.
pub const UNREADABLE: &str = "[formula]";
/// These wrap one formula in several forms, such as MathML for screen readers beside its drawing.
const WRAPPER_CLASSES: [&str; 3] = ["katex", "katex-display", "mwe-math-element"];
const SOURCE_ATTRIBUTES: [&str; 4] = ["alttext", "data-math", "data-latex", "data-tex"];
const IMAGE_WORDS: &str = "latex tex math equation formula";

pub fn write_as_tex(dom: &Dom) {
    let mut waiting: Vec<_> = dom.body().into_iter().collect();
    while let Some(node) = waiting.pop() {
        match formula(&node) {
            Some(text) => replace(&node, &text),
            None => waiting.extend(node.children_it(true).filter(NodeRef::is_element)),
        }
    }
}

fn formula(node: &NodeRef) -> Option<String> {
    let tag = node.node_name()?;
    let is_wrapper = || matches!(&*tag, "span" | "div") && WRAPPER_CLASSES.iter().any(|class| node.has_class(class));
    let has_source = || matches!(&*tag, "span" | "div") && node.has_attr("data-math");
    let tex = match &*tag {
        "script" if node.attr("type")?.starts_with("math/tex") => Some(node.text().to_string()),
        "img" => Some(in_image(node)?),
        "math" | "mjx-container" => in_markup(node),
        _ if is_wrapper() || has_source() => in_markup(node),
        _ => return None,
    };
    let Some(tex) = tex else { return Some(UNREADABLE.to_owned()) };
    let tex = single_spaced(&without_comments(&tex));
    let styled = tex.strip_prefix("{\\displaystyle ").and_then(|rest| rest.strip_suffix('}'));
    let tex = styled.unwrap_or(&tex).trim_matches(['$', ' ']);
    Some(match () {
        _ if tex.is_empty() => String::new(),
        _ if is_displayed(node) => format!(" $${tex}$$ "),
        _ => format!("${tex}$"),
    })
}

/// On one line, a comment would swallow the lines after it.
fn without_comments(tex: &str) -> String {
    if !tex.trim().contains('\n') {
        return tex.to_owned();
    }
    let code_of = |line: &str| {
        let comment = line.match_indices('%').find(|(at, _)| !line[..*at].ends_with('\\'));
        line[..comment.map_or(line.len(), |(at, _)| at)].to_owned()
    };
    tex.lines().map(code_of).collect::<Vec<_>>().join(" ")
}

fn in_markup(root: &NodeRef) -> Option<String> {
    let nodes = || std::iter::once(*root).chain(root.descendants_it());
    let find = |tag| nodes().find(|node| node.has_name(tag));
    let is_tex = |node: &NodeRef| node.attr("encoding").is_none_or(|name| name.to_lowercase().contains("tex"));
    let in_attribute = |node: NodeRef| SOURCE_ATTRIBUTES.iter().find_map(|name| node.attr(name));
    let source = in_attribute(*root)
        .or_else(|| in_attribute(find("math")?))
        .or_else(|| Some(nodes().find(|node| node.has_name("annotation") && is_tex(node))?.text()))
        .or_else(|| find("img")?.attr("alt"));
    // KaTeX's drawing reads rightly as long as nothing in it is stacked.
    let flat_text = || (!nodes().any(|node| node.has_class("vlist"))).then(|| root.text().to_string());
    source
        .map(String::from)
        .filter(|tex| !tex.trim().is_empty())
        .or_else(|| Some(mathml::to_tex(&find("math").or_else(|| find("mjx-math"))?)))
        .or_else(flat_text)
        .filter(|tex| !tex.trim().is_empty() || root.has_name("math"))
}

/// The TeX is in `alt`, or in the address of the service that draws it.
fn in_image(image: &NodeRef) -> Option<String> {
    let alt = image.attr_or("alt", "");
    let is_named = |node: NodeRef| shares(IMAGE_WORDS, &words(&node.attr_or("class", "")));
    let is_formula = || is_named(*image) || image.ancestors_it(Some(2)).any(|above| above.has_class("math"));
    if looks_like_tex(&alt) || (!alt.trim().is_empty() && is_formula()) {
        return Some(alt.into());
    }
    let source = image.attr("src").filter(|source| source.contains('\\') || source.contains("%5C"))?;
    let pieces = source.split(['/', '?', '&']).map(|piece| match piece.split_once('=') {
        Some((name, value)) if name.chars().all(char::is_alphabetic) && name.len() > 1 => value,
        _ => piece,
    });
    pieces.map(|piece| percent_decode_str(piece).decode_utf8_lossy().into_owned()).find(|piece| looks_like_tex(piece))
}

fn looks_like_tex(text: &str) -> bool {
    let has_command = text.split('\\').skip(1).any(|rest| rest.starts_with(|first: char| first.is_ascii_lowercase()));
    let is_file = [".png", ".jpg", ".jpeg", ".gif", ".svg"].iter().any(|end| text.to_lowercase().ends_with(end));
    let is_delimited = text.len() > 2 && text.starts_with('$') && text.ends_with('$');
    (has_command && !is_file && !text.contains(":\\")) || text.contains("^{") || text.contains("_{") || is_delimited
}

fn is_displayed(node: &NodeRef) -> bool {
    let is_block = |node: NodeRef| node.attr("display").is_some_and(|value| matches!(&*value, "block" | "true"));
    let is_display_script = node.attr("type").is_some_and(|kind| kind.contains("mode=display"));
    is_display_script || node.has_class("katex-display") || is_block(*node) || node.descendants_it().any(is_block)
}

fn replace(node: &NodeRef, text: &str) {
    // MathJax 2 leaves the source in its script, and draws before it.
    let is_drawing = |before: &NodeRef| before.class().is_some_and(|class| class.starts_with("MathJax"));
    while let Some(drawing) = node.prev_sibling().filter(|before| node.has_name("script") && is_drawing(before)) {
        drawing.remove_from_parent();
    }
    if !node.has_name("div") {
        node.rename("span");
    }
    node.retain_attrs(&["id"]);
    node.set_text(text);
}
