//! Finds the entries that a query names, as `subprocess.run` names a function and "what changed in 1.80" a release.

use super::pieces::Pieces;
use super::versions::VersionRange;
use crate::read::outline::function_name;
use crate::read::snapshot::is_entry;
use crate::words::{Terms, fold, keywords, version_number};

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
enum TitleFit {
    /// The query is the title, or the name in it.
    Name,
    /// The query is the last part of a dotted name.
    LastPart,
    /// The title has just the words that the query adds to the page's subject.
    Words,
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
    let (parts, subjects): (Vec<_>, Vec<_>) = entries.partition(|&at| is_part(page, at));
    let title = |at: usize| blocks[at].text.as_str();
    if let Some(range) = VersionRange::of(&query) {
        let is_release = |&at: &usize| !is_numbered(title(at), terms) && range.holds_title(title(at));
        let releases = outermost(page, parts.iter().copied().filter(is_release));
        if releases.len() > 1 {
            return Some(Named { blocks: releases, is_all_that_is_asked: true });
        }
    }
    // All of "What's new in 3.11" is about 3.11, so that names no part of it.
    let in_subject: Vec<_> =
        subjects.into_iter().flat_map(|at| terms.count_in(title(at)).found().collect::<Vec<_>>()).collect();
    let own: Vec<_> =
        (0..terms.all().len()).filter(|at| !in_subject.contains(at) && !terms.all()[*at].is_part).collect();
    let fitting: Vec<_> = parts.into_iter().filter_map(|at| Some((fit(title(at), asked, terms, &own)?, at))).collect();
    let best = fitting.iter().map(|(fit, _)| *fit).min()?;
    let named = outermost(page, fitting.into_iter().filter(|(fit, _)| *fit == best).map(|(_, at)| at));
    (named.len() <= MAX_NAMESAKES).then_some(Named { blocks: named, is_all_that_is_asked: best != TitleFit::Mention })
}

fn outermost(page: &Pieces, blocks: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut kept: Vec<usize> = Vec::new();
    for at in blocks {
        if kept.last().is_none_or(|&last| page.snapshot.blocks()[last].end <= at) {
            kept.push(at);
        }
    }
    kept
}

fn is_part(page: &Pieces, block: usize) -> bool {
    page.chars(page.of_block(block)) as f32 <= MAX_SHARE_OF_PAGE * page.chars(0..page.all.len()) as f32
}

/// `own` are the terms that are not in the page's subject.
fn fit(title: &str, asked: &str, terms: &Terms, own: &[usize]) -> Option<TitleFit> {
    let counts = terms.count_in(title);
    if !counts.has_any() && counts.of_related.iter().all(|count| *count == 0) && !terms.all().is_empty() {
        return None;
    }
    let literals = || {
        counts.found().filter(|at| own.contains(at)).map(|at| &terms.all()[at]).filter(|term| term.is_written_name())
    };
    let titles: Vec<_> = title.lines().map(|line| fold(line).replace("**", "").replace('`', "")).collect();
    let names: Vec<_> = titles.iter().flat_map(|title| names(title)).collect();
    let has_own_words = !own.is_empty() && own.iter().all(|&at| counts.of_term[at] > 0);
    if names.contains(&asked) {
        Some(TitleFit::Name)
    } else if names.iter().any(|name| last_part(name) == asked || *name == last_part(asked)) {
        Some(TitleFit::LastPart)
    } else if has_own_words && !terms.are_all_quoted() && keywords(unnumbered(title)).len() == own.len() {
        Some(TitleFit::Words)
    } else if literals().any(|term| version_number(&term.text).is_some()) && !is_numbered(title, terms) {
        Some(TitleFit::Version)
    } else {
        literals().any(|term| names.contains(&term.text.as_str())).then_some(TitleFit::Mention)
    }
}

/// The title, and what else it is called: without its number or its remark, a function's name, or each of its flags.
fn names(title: &str) -> Vec<&str> {
    let without_remark = title.split_once(" (").map(|(name, _)| name);
    let flags = title.split([' ', ',', '=', '[']).filter(|word| title.starts_with('-') && word.starts_with('-'));
    [Some(title), Some(unnumbered(title)), without_remark, function_name(title)]
        .into_iter()
        .flatten()
        .chain(flags)
        .collect()
}

fn unnumbered(title: &str) -> &str {
    title.split_once(' ').filter(|(number, _)| is_section_number(number)).map_or(title, |(_, rest)| rest)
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
