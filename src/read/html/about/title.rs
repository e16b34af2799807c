//! A page's own name, without its site's.

use crate::read::document::{Document, Kind};
use crate::read::html::head::{Head, SEPARATORS, is_same};
use crate::read::html::source::ParsedPage;

const MAX_BLOCKS_BEFORE_HEADING: usize = 4;
const MAX_SITE_WORDS: usize = 4;

pub fn of(source: ParsedPage, head: &Head, document: &Document) -> String {
    let in_tab = &*head.title;
    let is_site = |text: &str| head.is_site_name(text);
    let chosen = source.content.root.title.map(|title| source.tree.text(title));
    let heading = first_heading(document).filter(|heading| !is_site(heading));
    let heading = heading.as_deref();
    let declared = head.tagged("og:title").next().filter(|title| !is_site(title));

    let begins_tab = |name: &&str| without_last_parts(in_tab).any(|start| is_same(start, name));
    if let Some(name) = [heading, chosen.as_deref(), declared].into_iter().flatten().find(begins_tab) {
        let is_only_site = is_same(name, in_tab) && Some(name) != heading;
        if !is_only_site || heading.is_none() {
            return without_site(head, name).to_owned();
        }
    }
    let says_nothing = in_tab.is_empty() || is_site(in_tab);
    let heading = heading.filter(|heading| says_nothing || is_only_a_name(source, in_tab, heading));
    let fallback = declared.or(chosen.as_deref()).filter(|_| says_nothing);
    without_site(head, heading.or(fallback).unwrap_or(in_tab)).to_owned()
}

/// The heading with which the text begins, or nearly so, without its marks.
fn first_heading(document: &Document) -> Option<String> {
    let mut start = document.blocks.iter().take(MAX_BLOCKS_BEFORE_HEADING + 1).enumerate();
    let is_title = |at, level| at == 0 || level == 1;
    let (_, heading) =
        start.find(|(at, block)| matches!(block.kind, Kind::Section { level } if is_title(*at, level)))?;
    Some(heading.text.as_str().replace('`', ""))
}

/// A title of a few words that the only `h1` does not share is the site's name.
fn is_only_a_name(ParsedPage { tree, content, .. }: ParsedPage, title: &str, heading: &str) -> bool {
    let is_one_part = without_last_parts(title).count() == 1;
    let is_under_h1 = tree.span(0).filter(|&at| content.keeps(at) && tree.tag(at) == "h1").count() == 1;
    let ends_with_heading =
        SEPARATORS.iter().filter_map(|it| title.rsplit_once(it)).any(|(_, end)| is_same(end, heading));
    let is_short = title.split(' ').count() <= MAX_SITE_WORDS && title.len() < 2 * heading.len().max(15);
    // A heading that says less than the title replaces it only if the page shows that as its logo too.
    let says_more = heading.split(' ').count() >= title.split(' ').count();
    let is_logo = || tree.nodes.iter().any(|node| node.in_link && node.size > 0.0 && node.dom.text().trim() == title);
    let is_name = is_one_part && is_short && (says_more || is_logo());
    is_under_h1 && (is_name || (ends_with_heading && 2 * heading.len() > title.len()))
}

fn without_site<'a>(head: &Head, title: &'a str) -> &'a str {
    let mut splits =
        SEPARATORS.iter().flat_map(|it| [title.rsplit_once(it), title.split_once(it).map(|(a, b)| (b, a))]);
    splits.find_map(|split| split.filter(|(_, part)| head.is_site_name(part))).map_or(title, |(rest, _)| rest)
}

/// The title, and each start of it that ends before a separator.
fn without_last_parts(title: &str) -> impl Iterator<Item = &str> {
    let ends = SEPARATORS.iter().flat_map(|separator| title.match_indices(separator));
    ends.map(|(at, _)| &title[..at]).chain([title])
}
