//! Finds the place that an address's `#fragment` points to.

use percent_encoding::percent_decode_str;

use super::document::{Block, Kind, Via};
use super::snapshot::{Snapshot, is_entry};
use super::{address, outline};
use crate::sys::text::single_spaced;
use crate::words::fold;

const TEXT_DIRECTIVE: &str = ":~:";
const OFFSET_DIRECTIVE: &str = ":~:offset=";
/// Forges put this before the ids in a rendered file, and a script takes it off.
const FORGE_PREFIX: &str = "user-content-";

pub struct FragmentTarget {
    pub block: usize,
    pub offset: usize,
    /// Of a range of lines, the offset after its last.
    pub end: Option<usize>,
    /// The place itself is in a part of the page that was left out, and this is what follows it.
    pub is_left_out: bool,
}

/// Where the address points, or else the redirect that it led to, and what must be said about that.
pub fn target_of(snapshot: &Snapshot, address: &str) -> (Option<FragmentTarget>, Option<String>) {
    let fragments = [address, &snapshot.document.url].map(|address| Some(address.trim().split_once('#')?.1));
    let Some(name) = fragments.into_iter().flatten().find(|name| !name.is_empty()) else { return (None, None) };
    if snapshot.document.via == Some(Via::Browser) && address::is_route(name) {
        return (None, None);
    }
    let target = find(snapshot, name);
    let name = format!("#{:.100}", single_spaced(name));
    let notice = match &target {
        None => Some(format!("{name} was not found in the page, so it is ignored.")),
        Some(target) if target.is_left_out => {
            Some(format!("{name} is in a part that was left out, such as a menu. This is the nearest text."))
        }
        Some(_) => None,
    };
    (target, notice)
}

/// `fragment` is as the address has it, without its `#`.
pub fn find(page: &Snapshot, fragment: &str) -> Option<FragmentTarget> {
    let (name, directives) = fragment.split_once(TEXT_DIRECTIVE).unwrap_or((fragment, ""));
    let mut texts = directives.split('&').filter_map(|directive| directive.strip_prefix("text="));
    texts.find_map(|text| quoted_text(page, text)).or_else(|| named(page, name))
}

/// Takes `:~:offset=N` off the end of an address. A caller that can give nothing but an address reads on with that,
/// and what the fragment held before stays, since it may choose an app's route or a PDF's pages.
pub fn without_offset(address: &str) -> (&str, usize) {
    let split = address.trim().rsplit_once(OFFSET_DIRECTIVE).filter(|(before, _)| before.contains('#'));
    let parsed = split.and_then(|(before, offset)| Some((before.trim_end_matches('#'), offset.parse().ok()?)));
    parsed.unwrap_or((address, 0))
}

/// The fragment that leads to a heading of a Markdown file, as forges make it.
pub fn slug(heading: &str) -> String {
    let kept = heading.chars().filter(|letter| letter.is_alphanumeric() || "-_ ".contains(*letter));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// The block that a slug leads to.
pub fn find_slug(page: &Snapshot, name: &str) -> Option<usize> {
    let sections = || page.blocks().iter().enumerate().filter(|(_, block)| matches!(block.kind, Kind::Section { .. }));
    let nth_with = |name: &str, spell: fn(&str) -> String, nth: usize| {
        let wanted = Some(spell(name)).filter(|wanted| !wanted.is_empty())?;
        sections().filter(|(_, block)| spell(block.text.as_str()) == wanted).nth(nth).map(|(at, _)| at)
    };
    // The second heading with a slug gets `-1` after it.
    let repeated = || name.rsplit_once('-').and_then(|(name, nth)| nth_with(name, slug, nth.parse().ok()?));
    nth_with(name, slug, 0).or_else(repeated).or_else(|| nth_with(name, letters, 0))
}

fn named(page: &Snapshot, written: &str) -> Option<FragmentTarget> {
    let document = &page.document;
    let name = &*percent_decode_str(written).decode_utf8_lossy();
    let spellings = [written.to_owned(), name.to_owned(), format!("{FORGE_PREFIX}{name}")];
    if let Some((block, anchor)) = spellings.iter().find_map(|it| Some((document.find_anchor(it)?, it))) {
        let line = document.lines_of_anchors.get(anchor).copied().unwrap_or(0);
        let text = page.blocks()[block].text.as_str();
        let byte = text.split_inclusive('\n').take(line).map(str::len).sum();
        return Some(start_of(page, block, if byte < text.len() { byte } else { 0 }));
    }
    let in_other_case = |block: &Block| block.anchors.iter().any(|anchor| anchor.eq_ignore_ascii_case(name));
    let block = pdf_place(page, name)
        .or_else(|| page.blocks().iter().position(in_other_case))
        .or_else(|| find_slug(page, name.trim_start_matches(FORGE_PREFIX)))
        .or_else(|| find_title(page, name))
        .or_else(|| name.eq_ignore_ascii_case("top").then_some(0));
    let left_out = || {
        let next = *spellings.iter().find_map(|spelling| document.left_out.get(spelling))?;
        Some(FragmentTarget { is_left_out: true, ..start_of(page, next, 0) })
    };
    lines(page, name).or(block.map(|block| start_of(page, block, 0))).or_else(left_out)
}

/// The entry that an outline lists under this title. A caller that cannot give an offset can give that.
fn find_title(page: &Snapshot, name: &str) -> Option<usize> {
    let wanted = Some(letters(name)).filter(|wanted| !wanted.is_empty())?;
    page.blocks().iter().position(|block| is_entry(block) && letters(&outline::title(block)) == wanted)
}

/// `page=40` or `nameddest=intro`, beside any other orders to a PDF viewer.
fn pdf_place(page: &Snapshot, orders: &str) -> Option<usize> {
    orders.split('&').find_map(|order| match order.split_once('=')? {
        ("page", number) => {
            let wanted = Kind::Page { number: number.parse().ok()? };
            page.blocks().iter().position(|block| block.kind == wanted)
        }
        ("nameddest", name) => page.document.find_anchor(name),
        _ => None,
    })
}

/// `L10`, `L10-L20`, `L10-20` or `L10C5-L20C8`.
fn lines(page: &Snapshot, name: &str) -> Option<FragmentTarget> {
    let number = |text: &str| text.trim_start_matches('L').split('C').next()?.parse::<usize>().ok();
    let range = name.strip_prefix('L')?;
    let (first, last) = match range.split_once('-') {
        Some((first, last)) => (number(first)?, Some(number(last)?)),
        None => (number(range)?, None),
    };
    let start_of_line = |line| page.document.find_line(line).map(|(block, byte)| start_of(page, block, byte));
    let target = start_of_line(first)?;
    // Markdown's lines are known only by the block, so a range of them has no exact end.
    let is_exact = page.blocks()[target.block].kind == Kind::Lines;
    let after_last =
        last.filter(|last| is_exact && *last >= first).and_then(|last| start_of_line(last.checked_add(1)?));
    Some(FragmentTarget { end: after_last.map(|after| after.offset), ..target })
}

/// `[prefix-,]start[,end][,-suffix]`. The prefix and the suffix tell equal texts apart, but may be in other blocks.
fn quoted_text(page: &Snapshot, directive: &str) -> Option<FragmentTarget> {
    let decoded = |text: &str| letters(&percent_decode_str(text).decode_utf8_lossy());
    let mut fields: Vec<_> = directive.split(',').collect();
    let suffix = fields.pop_if(|last| last.starts_with('-')).map(decoded).unwrap_or_default();
    let prefix = if fields.first()?.ends_with('-') { decoded(fields.remove(0)) } else { String::new() };
    let start = Some(decoded(fields.first()?)).filter(|start| !start.is_empty())?;
    let suffix = if fields.len() == 1 { suffix } else { String::new() };

    let mut text = String::new();
    let mut block_starts = Vec::new();
    for block in page.blocks() {
        block_starts.push(text.len());
        text.push_str(&letters(block.text.as_str()));
    }
    let in_context = text.find(&format!("{prefix}{start}{suffix}")).map(|at| at + prefix.len());
    let found = in_context.or_else(|| text.find(&start))?;
    let block = block_starts.partition_point(|start| *start <= found) - 1;
    let byte = sentence_with(page.blocks()[block].text.as_str(), found - block_starts[block]);
    Some(start_of(page, block, byte))
}

/// In a long text, the byte at which the line or sentence starts that has this byte of its `letters`.
fn sentence_with(text: &str, mut letter: usize) -> usize {
    const MAX_SHORT_BYTES: usize = 1000;
    if text.len() <= MAX_SHORT_BYTES {
        return 0;
    }
    let mut start = 0;
    for sentence in text.split_inclusive(['\n', '.', '。']) {
        let Some(further) = letter.checked_sub(letters(sentence).len()) else { break };
        letter = further;
        start += sentence.len();
    }
    start
}

/// What stays the same between a page as it is shown and its Markdown.
fn letters(text: &str) -> String {
    fold(text).replace(|letter: char| !letter.is_alphanumeric(), "")
}

fn start_of(page: &Snapshot, block: usize, byte: usize) -> FragmentTarget {
    FragmentTarget { block, offset: page.offset(block, byte), end: None, is_left_out: false }
}
