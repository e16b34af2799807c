//! Limits a search to some sites. Many engines ignore `site:`, so the results are filtered too.

use url::Url;

use crate::error::{Code, Error, Result};
use crate::provider::Reply;
use crate::sys::http;

const MAX_SITES: usize = 50;

#[derive(Default)]
pub struct Sites {
    only: Vec<Site>,
    excluded: Vec<Site>,
}

/// A domain with its subdomains, or one path there.
#[derive(PartialEq)]
struct Site {
    domain: String,
    path: String,
}

impl Sites {
    /// Reads the operators in `query`, and adds to it those for the sites that were given beside it.
    pub fn new(query: &mut String, only: &[String], excluded: &[String]) -> Result<Self> {
        if only.len() + excluded.len() > MAX_SITES {
            return Err(Error::new(Code::TooLarge, format!("more than {MAX_SITES} sites are named"), "name fewer"));
        }
        let mut sites = Self::default();
        for word in query.split_whitespace().map(|word| word.trim_matches(['(', ')']).to_lowercase()) {
            sites.only.extend(word.strip_prefix("site:").and_then(Site::parse));
            sites.excluded.extend(word.strip_prefix("-site:").and_then(Site::parse));
        }
        let wanted = add(&mut sites.only, only, "site:")?;
        match wanted.as_slice() {
            [] => {}
            [one] => *query += &format!(" {one}"),
            several => *query += &format!(" ({})", several.join(" OR ")),
        }
        query.extend(add(&mut sites.excluded, excluded, " -site:")?);
        Ok(sites)
    }

    pub fn enforce(&self, reply: &mut Reply) {
        if self.only.is_empty() && self.excluded.is_empty() {
            return;
        }
        let before = reply.sources.len();
        reply.sources.retain(|source| self.allow(&source.url));
        reply.answers.retain(|answer| answer.url.as_ref().is_none_or(|url| self.allow(url)));
        if reply.sources.is_empty() && before > 0 {
            reply.notices.push(format!("All {before} results were from other sites, and were left out."));
        }
    }

    pub fn allow(&self, url: &str) -> bool {
        let is_in = |sites: &[Site]| Url::parse(url).is_ok_and(|url| sites.iter().any(|site| site.holds(&url)));
        (self.only.is_empty() || is_in(&self.only)) && !is_in(&self.excluded)
    }
}

/// Returns the operators for the sites that were new.
fn add(sites: &mut Vec<Site>, given: &[String], operator: &str) -> Result<Vec<String>> {
    let mut operators = Vec::new();
    for text in given {
        let site = Site::parse(text.trim_start_matches("site:")).ok_or_else(|| {
            let message = format!("\"{text:.80}\" is not a site");
            Error::new(Code::InvalidQuery, message, "name a domain, such as example.org")
        })?;
        if !sites.contains(&site) {
            operators.push(format!("{operator}{}{}", site.domain, site.path));
            sites.push(site);
        }
    }
    Ok(operators)
}

impl Site {
    fn parse(text: &str) -> Option<Self> {
        let bare = text.split_once("://").map_or(text, |(_, rest)| rest).trim_start_matches(['*', '.', '"']);
        let url = Url::parse(&format!("https://{}", bare.trim_end_matches(['*', '"', ',']))).ok()?;
        let domain = url.host_str()?.trim_start_matches("www.").trim_end_matches('.').to_owned();
        Some(Self { domain, path: url.path().trim_end_matches('/').to_lowercase() })
    }

    fn holds(&self, url: &Url) -> bool {
        let path = url.path().to_lowercase();
        url.host_str().is_some_and(|host| http::is_in_domain(host, &self.domain))
            && path.strip_prefix(&self.path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_covers_its_subdomains_and_no_lookalike() {
        for (site, url, is_allowed) in [
            ("example.org", "https://docs.example.org/a", true),
            ("https://WWW.Example.org/", "http://example.org", true),
            ("*.example.org", "https://a.example.org/", true),
            (".org", "https://example.org/", true),
            ("例子.example", "https://xn--fsqu00a.example/", true),
            ("example.org/Tokio", "https://example.org/tokio/issues", true),
            ("example.org/tokio", "https://example.org/tokio-util", false),
            ("example.org", "https://notexample.org/", false),
            ("example.org", "https://example.org.test/example.org", false),
        ] {
            let by_flag = Sites::new(&mut "tea".into(), &[site.into()], &[]).unwrap();
            let in_query = Sites::new(&mut format!("tea site:{site}"), &[], &[]).unwrap();
            let excluded = Sites::new(&mut format!("tea -site:{site}"), &[], &[]).unwrap();
            assert_eq!(
                [by_flag.allow(url), in_query.allow(url), !excluded.allow(url)],
                [is_allowed; 3],
                "{site} {url}"
            );
        }
    }

    #[test]
    fn the_engines_are_told_each_site_once() {
        let mut query = "tea -site:c.test".to_owned();
        Sites::new(&mut query, &["a.test".into(), "b.test/x".into()], &["c.test".into(), "d.test".into()]).unwrap();
        assert_eq!(query, "tea -site:c.test (site:a.test OR site:b.test/x) -site:d.test");
        assert!(Sites::new(&mut query, &["two words".into()], &[]).is_err());
    }
}
