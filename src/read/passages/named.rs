//! Finds the entries that a query names, as `subprocess.run` names a function and "what changed in 1.80" a release.

use super::pieces::Pieces;
use crate::read::outline::function_name;
use crate::read::snapshot::is_entry;
use crate::words::{Terms, fold, version_number};

/// More entries than this with one name are not what was asked for, but a pattern of the page.
const MAX_NAMESAKES: usize = 12;
/// A title over more of the page is the page's own.
const MAX_SHARE_OF_PAGE: f32 = 0.9;

pub struct Named {
    /// In page order, and none inside another.
    pub blocks: Vec<usize>,
    /// The query asks for nothing but these, or for something within them.
    pub is_all_that_is_asked: bool,
}

/// How well a title fits a query, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// The query is the title, or the name in it.
    Name,
    /// The query is the last part of a dotted name.
    LastPart,
    Version,
    /// A flag or a dotted name among the query's words is the name.
    Mention,
}

pub fn find(page: &Pieces, query: &str, terms: &Terms) -> Option<Named> {
    if let Some(target) = page.target {
        let entry = std::iter::once(target).chain(page.snapshot.document.ancestors(target));
        let entry = entry.filter(|&at| is_entry(&page.snapshot.blocks()[at])).take(1).find(|&at| is_part(page, at));
        return Some(Named { blocks: vec![entry.unwrap_or(target)], is_all_that_is_asked: false });
    }
    let query = fold(query);
    let asked = query.trim_matches(['"', '\'', '`']).trim_end_matches("()");
    let blocks = page.snapshot.blocks();
    let entries = (0..blocks.len()).filter(|&at| is_entry(&blocks[at]) && page.of_block(at).start >= page.start);
    let fitting: Vec<_> = entries
        .filter(|&at| is_part(page, at))
        .filter_map(|at| Some((fit(blocks[at].text.as_str(), asked, terms)?, at)))
        .collect();

    let best = fitting.iter().map(|(fit, _)| *fit).min()?;
    let mut named: Vec<usize> = Vec::new();
    for (_, at) in fitting.into_iter().filter(|(fit, _)| *fit == best) {
        if named.last().is_none_or(|&last| blocks[last].end <= at) {
            named.push(at);
        }
    }
    (named.len() <= MAX_NAMESAKES).then_some(Named { blocks: named, is_all_that_is_asked: best != Fit::Mention })
}

fn is_part(page: &Pieces, block: usize) -> bool {
    page.chars(page.of_block(block)) as f32 <= MAX_SHARE_OF_PAGE * page.chars(0..page.all.len()) as f32
}

fn fit(title: &str, asked: &str, terms: &Terms) -> Option<Fit> {
    let counts = terms.count_in(title);
    if !counts.has_any() && !terms.all().is_empty() {
        return None;
    }
    let literals = || counts.found().map(|at| &terms.all()[at]).filter(|term| term.is_written_name());
    let titles: Vec<_> = title.lines().map(|line| fold(line).replace("**", "").replace('`', "")).collect();
    let names: Vec<_> = titles.iter().flat_map(|title| names(title)).collect();
    if names.contains(&asked) {
        Some(Fit::Name)
    } else if names.iter().any(|name| last_part(name) == asked || *name == last_part(asked)) {
        Some(Fit::LastPart)
    } else if literals().any(|term| version_number(&term.text).is_some()) && !is_numbered(title, terms) {
        Some(Fit::Version)
    } else {
        literals().any(|term| names.contains(&term.text.as_str())).then_some(Fit::Mention)
    }
}

/// The title, and what else it is called: without its number or its remark, a function's name, or each of its flags.
fn names(title: &str) -> Vec<&str> {
    let unnumbered = title.split_once(' ').filter(|(number, _)| is_section_number(number)).map(|(_, rest)| rest);
    let without_remark = title.split_once(" (").map(|(name, _)| name);
    let flags = title.split([' ', ',', '=', '[']).filter(|word| title.starts_with('-') && word.starts_with('-'));
    [Some(title), unnumbered, without_remark, function_name(title)].into_iter().flatten().chain(flags).collect()
}

fn last_part(name: &str) -> &str {
    if name.contains(' ') || name.ends_with(char::is_numeric) {
        return name;
    }
    name.rsplit(['.', ':']).next().unwrap_or(name)
}

/// Whether the title is like "3.11 Filters", and the query asks for more than its number: then that is a version.
fn is_numbered(title: &str, terms: &Terms) -> bool {
    let Some((number, rest)) = title.split_once(' ') else { return false };
    is_section_number(number) && rest.trim_start().starts_with(char::is_alphabetic) && terms.all().len() > 1
}

fn is_section_number(word: &str) -> bool {
    word.starts_with(char::is_numeric) && word.chars().all(|letter| letter.is_numeric() || letter == '.')
}
