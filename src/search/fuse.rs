//! Merges engines' lists as SearXNG would have, so that the user's weights and priorities of hosts still hold.

use std::collections::HashMap;

use crate::provider::{Reply, Source, page_key};

/// A page scores the sum of its scores, times the number of lists that have it. Ties go to the earlier list.
pub fn fuse(lists: Vec<Reply>) -> Reply {
    let mut fused = Reply::default();
    let mut pages: Vec<(Source, f64)> = Vec::new();
    let mut place_of = HashMap::new();
    for list in lists {
        for (source, rank) in list.sources.into_iter().zip(1..) {
            let score = source.score.unwrap_or(1.0 / f64::from(rank));
            let place = *place_of.entry(page_key(&source.url)).or_insert(pages.len());
            match pages.get_mut(place) {
                Some((page, sum)) => {
                    merge(page, source);
                    *sum += score;
                }
                None => pages.push((source, score)),
            }
        }
        fused.failed_engines.extend(list.failed_engines);
        // SearXNG's plugins answer in every list.
        add_new(&mut fused.answers, list.answers);
        add_new(&mut fused.suggestions, list.suggestions);
        add_new(&mut fused.notices, list.notices);
    }
    let score = |(page, sum): &(Source, f64)| sum * page.engines.len().max(1) as f64;
    pages.sort_by(|one, other| score(other).total_cmp(&score(one)));
    fused.sources = pages.into_iter().map(|(page, _)| page).collect();
    fused.suggestions.truncate(Reply::MAX_EXTRAS);
    fused
}

fn merge(page: &mut Source, other: Source) {
    if page.url.starts_with("http:") && other.url.starts_with("https:") {
        page.url = other.url;
    }
    for (own, text) in [(&mut page.title, other.title), (&mut page.snippet, other.snippet)] {
        if text.as_ref().map(String::len) > own.as_ref().map(String::len) {
            *own = text;
        }
    }
    page.published_at = page.published_at.take().or(other.published_at);
    page.details = page.details.take().or(other.details);
    add_new(&mut page.engines, other.engines);
    page.engines.sort();
}

fn add_new<T: PartialEq>(known: &mut Vec<T>, others: Vec<T>) {
    for other in others {
        if !known.contains(&other) {
            known.push(other);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(engine: &str, rows: &[(&str, f64)]) -> Reply {
        let source = |(url, score): &(&str, f64)| Source {
            url: (*url).into(),
            engines: vec![engine.into()],
            score: Some(*score),
            ..Source::default()
        };
        Reply { sources: rows.iter().map(source).collect(), suggestions: vec!["same".into()], ..Reply::default() }
    }

    #[test]
    fn a_page_that_two_engines_give_is_one_and_rises_and_a_demoted_host_stays_last() {
        let fused = fuse(vec![
            list("one", &[("https://a.test/", 1.0), ("http://www.b.test/x/", 0.5), ("https://low.test/", 0.0)]),
            list(
                "heavy",
                &[("https://c.test/", 1.5), ("https://b.test/x?utm_source=y", 0.75), ("https://low.test/", 0.0)],
            ),
        ]);
        let urls: Vec<_> = fused.sources.iter().map(|source| source.url.as_str()).collect();
        assert_eq!(urls, ["https://b.test/x?utm_source=y", "https://c.test/", "https://a.test/", "https://low.test/"]);
        assert_eq!((&fused.sources[0].engines, fused.suggestions.len()), (&vec!["heavy".into(), "one".into()], 1));
    }
}
