//! A page's headings, posts and terms with their offsets, from which a model can pick what a query missed.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::json;

use super::document::{Block, Kind};
use super::snapshot::{Snapshot, is_entry, start_of};
use crate::words::Terms;

pub const HEADING: &str = "Outline (title @offset):";
const MAX_TITLE_CHARS: usize = 60;
/// A title that more entries have, such as "Examples", tells nothing about any of them.
const MAX_NAMESAKES: usize = 2;

#[derive(Clone, Serialize)]
pub struct OutlineEntry {
    pub title: String,
    pub level: usize,
    pub offset: usize,
    #[serde(skip)]
    block: usize,
}

impl OutlineEntry {
    /// With the line end before it.
    pub fn line(&self) -> String {
        format!("\n{}{} @{}", " ".repeat(self.level - 1), self.title, self.offset)
    }
}

/// In page order, from the offset `start`. A query keeps the entries whose titles have a word of it.
pub fn all(page: &Snapshot, start: usize, query: Option<&Terms>) -> Vec<OutlineEntry> {
    let mut entries = entries(page);
    let common = common_titles(&entries);
    let is_wanted = |entry: &OutlineEntry| {
        let block = &page.blocks()[entry.block];
        let is_field = block.kind == Kind::Term && common.contains(&entry.title);
        !is_field && query.is_none_or(|terms| terms.count_in(block.text.as_str()).has_any())
    };
    entries.retain(|entry| entry.offset >= start && is_wanted(entry));
    entries
}

/// What fits the budget, in page order: the entries around the blocks of `best`, then the highest levels.
pub fn short(page: &Snapshot, start: usize, best: &[usize], budget: usize) -> Vec<OutlineEntry> {
    if budget <= HEADING.len() {
        return Vec::new();
    }
    let mut entries = entries(page);
    let common = common_titles(&entries);
    // The page's own title leads nowhere new.
    entries.retain(|entry| entry.offset >= start.max(1) && !common.contains(&entry.title));

    let listed: HashSet<_> = entries.iter().map(|entry| entry.block).collect();
    let mut ranks = HashMap::new();
    for (rank, &block) in best.iter().enumerate() {
        if let Some(entry) = std::iter::once(block).chain(page.document.ancestors(block)).find(|at| listed.contains(at))
        {
            ranks.entry(entry).or_insert(rank);
        }
    }
    entries.sort_by_key(|entry| (ranks.get(&entry.block).copied().unwrap_or(usize::MAX), entry.level));
    entries.truncate(fitting(&entries, budget));
    entries.sort_by_key(|entry| entry.offset);
    entries
}

/// How many of the first entries fit the budget, with the heading.
fn fitting(entries: &[OutlineEntry], budget: usize) -> usize {
    let mut used = HEADING.len();
    let fits = |entry: &&OutlineEntry| {
        used += entry.line().chars().count();
        used <= budget
    };
    entries.iter().take_while(fits).count()
}

/// Of the longer of its two forms.
pub fn json_chars(entries: &[OutlineEntry]) -> usize {
    entries.iter().map(|entry| json!(entry).to_string().chars().count() + 1).sum()
}

/// A block's first line, short and without marks. Of a function's signature, only the name.
pub fn title(block: &Block) -> String {
    let line = block.text.as_str().lines().next().unwrap_or_default().replace("**", "").replace('`', "");
    let name = function_name(&line).unwrap_or(&line);
    let short = start_of(name, MAX_TITLE_CHARS).trim_end();
    if short.len() < name.trim_end().len() { format!("{short}…") } else { short.to_owned() }
}

/// `retain` of `pub fn retain<F>(&mut self, f: F)`. Only keywords, which are lower-case words, may stand before it.
pub fn function_name(line: &str) -> Option<&str> {
    let (before, _) = line.split_once('(')?;
    let before = if before.ends_with('>') { before.split('<').next()? } else { before };
    let (keywords, name) = before.rsplit_once(' ').unwrap_or(("", before));
    let is_name = name.ends_with(|letter: char| letter.is_alphanumeric() || letter == '_');
    (is_name && keywords.chars().all(|letter| letter.is_ascii_lowercase() || letter == ' ')).then_some(name)
}

/// A PDF with no headings has its pages.
fn entries(page: &Snapshot) -> Vec<OutlineEntry> {
    let blocks = page.blocks();
    let has_titles = blocks.iter().any(is_entry);
    let is_listed = |block: &Block| if has_titles { is_entry(block) } else { matches!(block.kind, Kind::Page { .. }) };
    let entry = |block: usize| OutlineEntry {
        title: title(&blocks[block]),
        level: level(page, block),
        offset: page.offset(block, 0),
        block,
    };
    (0..blocks.len()).filter(|&at| is_listed(&blocks[at])).map(entry).collect()
}

/// A term is one level below what it stands in.
fn level(page: &Snapshot, at: usize) -> usize {
    let mut terms = 0;
    for above in std::iter::once(at).chain(page.document.ancestors(at)) {
        match page.blocks()[above].kind {
            Kind::Section { level } | Kind::Post { level } => return level + terms,
            Kind::Term => terms += 1,
            _ => {}
        }
    }
    terms.max(1)
}

fn common_titles(entries: &[OutlineEntry]) -> HashSet<String> {
    let mut counts = HashMap::<&str, usize>::new();
    entries.iter().for_each(|entry| *counts.entry(&entry.title).or_default() += 1);
    counts.into_iter().filter(|(_, count)| *count > MAX_NAMESAKES).map(|(title, _)| title.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_signature_is_cut_to_its_name() {
        for (line, name) in [
            ("pub fn retain<F>(&mut self, f: F)", Some("retain")),
            ("class subprocess.Popen(args, bufsize=-1)", Some("subprocess.Popen")),
            ("work_mem (integer)", None),
            ("Using select() with pipes", None),
            ("impl<T, F: Fn(T)> Filter", None),
        ] {
            assert_eq!(super::function_name(line), name);
        }
    }
}
