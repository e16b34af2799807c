//! Pictures, drawings and frames, whose content is elsewhere. Each leaves its label and its address.

use url::Url;

use super::icons;
use super::tree::{FlatTree, Node};
use crate::read::document::{Text, is_worth_giving};
use crate::sys::text::single_spaced;

/// In pixels. A smaller picture is an icon or a portrait, and a smaller frame is a counter or a button.
const MIN_SIDE: u32 = 101;
const MAX_LABEL_CHARS: usize = 300;
/// A drawing with fewer words is a logo or an icon.
const MIN_TEXTS_IN_DRAWING: usize = 2;
/// Pages that load late keep the address in one of the first.
const ADDRESSES: [&str; 5] = ["data-src", "data-lazy-src", "data-original", "src", "data"];

/// `![label](address)`, `[Drawing: its words]` or `Embedded: label address`.
pub fn describe(tree: &FlatTree, at: usize, base: &Url) -> Option<Text> {
    let node = &tree.nodes[at];
    let pixels = |name| node.attribute(name).trim_end_matches("px").parse::<u32>().ok();
    let is_small = ["width", "height"].into_iter().filter_map(pixels).max().is_some_and(|side| side < MIN_SIDE);
    if !node.is_media() || is_small || node.in_code || &*node.attribute("aria-hidden") == "true" {
        return None;
    }
    let label = icons::label(node.dom).map(|label| shortened(&label));
    match node.tag() {
        "svg" | "canvas" => drawing(node, label),
        "img" => {
            let is_figure = || tree.ancestors(at).take(3).any(|above| tree.tag(above) == "figure");
            let label =
                label.or_else(|| is_figure().then(|| "Figure".to_owned())).filter(|_| !leads_to_page(tree, at))?;
            Some(linked("!", &label.replace(['[', ']'], ""), &address(node, base)?))
        }
        _ => {
            let url = address(node, base)?;
            Some(linked(&label.map_or("Embedded: ".to_owned(), |it| format!("Embedded, {it}: ")), url.as_str(), &url))
        }
    }
}

pub fn linked(before: &str, label: &str, url: &Url) -> Text {
    let mut text = Text::from(before);
    let start = text.len();
    text.push(label);
    text.link(start, url);
    text
}

fn drawing(node: &Node, label: Option<String>) -> Option<Text> {
    let texts = node.dom.descendants_it().filter(|inner| inner.has_name("text") || inner.has_name("foreignObject"));
    let mut words: Vec<_> = texts.map(|text| single_spaced(&text.text())).filter(|text| !text.is_empty()).collect();
    let is_described = label.as_ref().is_some_and(|label| label.split(' ').count() > 2) && !node.in_link;
    if words.len() < MIN_TEXTS_IN_DRAWING && !is_described {
        return None;
    }
    words.splice(..0, label);
    Some(Text::from(&*format!("[Drawing: {}]", shortened(&words.join(" · ")))))
}

fn address(node: &Node, base: &Url) -> Option<Url> {
    let given = ADDRESSES.iter().filter_map(|name| node.dom.attr(name)).filter(|it| !it.trim().is_empty());
    given.filter_map(|address| base.join(&address).ok()).find(is_worth_giving)
}

/// Such a picture is a teaser's or a logo. A link to a larger copy of it is none.
fn leads_to_page(tree: &FlatTree, at: usize) -> bool {
    let mut targets =
        tree.ancestors(at).take_while(|&above| tree.nodes[above].in_link).map(|it| tree.nodes[it].attribute("href"));
    tree.nodes[at].in_link && !targets.any(|href| href.contains('.') && icons::is_placeholder(&href))
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_LABEL_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
