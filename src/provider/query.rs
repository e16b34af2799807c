//! What is asked, and how it is put to SearXNG.

use std::time::Duration;

use url::Url;

use super::text;
use crate::error::{Code, Error, Result};

pub const TIME_RANGES: [&str; 4] = ["day", "week", "month", "year"];
const MAX_CHARACTERS: usize = 2000;
const MAX_PAGE: u32 = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    pub text: String,
    /// Lets SearXNG read `!bang`, `:language` and `<timeout` in the text.
    pub raw: bool,
    pub engines: Vec<String>,
    /// The search itself named `engines`, rather than the options.
    pub names_engines: bool,
    pub categories: Vec<String>,
    pub language: Option<String>,
    pub time_range: Option<String>,
    pub safesearch: Option<u8>,
    pub page: Option<u32>,
    /// How long SearXNG is to wait for its engines, at the most.
    pub engine_timeout: Option<Duration>,
    /// Names the reply at the managed server, which keeps it for a moment.
    pub ticket: Option<String>,
}

impl Query {
    /// Refuses here what SearXNG would answer with 400, and tidies the text.
    pub fn checked(self) -> Result<Self> {
        let invalid = |message: String, hint: String| Err(Error::new(Code::InvalidQuery, message, hint));
        if self.text.chars().nth(MAX_CHARACTERS).is_some() {
            let message = format!("the query is longer than {MAX_CHARACTERS} characters");
            let error = Error::new(Code::TooLarge, message, "search for a few key words");
            return Err(error.with_option("query").with_range(1, MAX_CHARACTERS as u64));
        }
        let text = text::single_spaced(&self.text);
        if text.is_empty() {
            return invalid("the query is empty".into(), "give a few words to search for".into());
        }
        let time_range = self.time_range.map(|range| range.trim().to_lowercase()).filter(|range| !range.is_empty());
        if let Some(range) = time_range.as_deref().filter(|range| !TIME_RANGES.contains(range)) {
            return invalid(
                format!("\"{range:.40}\" is not a time range"),
                format!("use one of {}", TIME_RANGES.join(", ")),
            );
        }
        if let Some(page) = self.page.filter(|page| !(1..=MAX_PAGE).contains(page)) {
            return invalid(format!("there is no page {page}"), format!("use a page from 1 to {MAX_PAGE}"));
        }
        Ok(Self { text, time_range, page: self.page.filter(|page| *page > 1), ..self })
    }

    /// SearXNG then chooses the engines from the text.
    pub fn has_bang(&self) -> bool {
        self.raw && self.text.split(' ').any(|word| word.starts_with('!'))
    }

    pub(super) fn write_into(&self, url: &mut Url) {
        let list = |names: &[String]| (!names.is_empty()).then(|| names.join(","));
        let parameters = [
            ("q", Some(if self.raw { self.text.clone() } else { as_plain_text(&self.text) })),
            ("format", Some("json".into())),
            // The reasons of failed engines are translated, and a retry depends on reading them.
            ("locale", Some("en".into())),
            ("engines", list(&self.engines)),
            ("categories", list(&self.categories)),
            ("language", self.language.clone()),
            ("time_range", self.time_range.clone()),
            ("safesearch", self.safesearch.map(|level| level.to_string())),
            ("pageno", self.page.map(|page| page.to_string())),
            ("ticket", self.ticket.clone()),
            ("timeout_limit", self.engine_timeout.map(|timeout| format!("{:.2}", timeout.as_secs_f32()))),
        ];
        url.query_pairs_mut().extend_pairs(parameters.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))));
    }

    /// SearXNG takes `auto`, which is also its default, from this header. `*` leaves the language open.
    pub(super) fn accept_language(&self) -> String {
        let is_tag = |tag: &String| tag.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'-');
        let system = (self.language.as_deref() == Some("auto")).then(sys_locale::get_locale).flatten();
        system.filter(is_tag).unwrap_or_else(|| "*".into())
    }
}

/// SearXNG has no escape, but it reads a command only at the start of a word.
fn as_plain_text(text: &str) -> String {
    let mut in_phrase = false;
    let words = text.split(' ').map(|word| {
        let plain = match (could_be_command(word), in_phrase) {
            (false, _) => word.to_owned(),
            (true, false) => format!("\"{word}\""),
            // Another quote would end the phrase; engines ignore a backslash.
            (true, true) => format!("\\{word}"),
        };
        in_phrase ^= word.matches('"').count() % 2 == 1;
        plain
    });
    words.collect::<Vec<_>>().join(" ")
}

fn could_be_command(word: &str) -> bool {
    match word.split_at_checked(1) {
        Some(("<", rest)) => !rest.is_empty() && rest.chars().all(char::is_numeric),
        Some(("!", rest)) => rest.starts_with('!') || rest.contains(char::is_alphanumeric),
        Some((":", rest)) => rest.starts_with(char::is_alphabetic),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asking(text: &str) -> Query {
        Query { text: text.into(), ..Query::default() }
    }

    /// What SearXNG is sent under `name`.
    fn sent(query: Query, name: &str) -> Option<String> {
        let mut url = Url::parse("http://localhost/search").unwrap();
        query.checked().unwrap().write_into(&mut url);
        url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    #[test]
    fn words_that_searxng_would_obey_stay_text() {
        for (typed, meant) in [
            (" two \t words\n", "two words"),
            ("a&format=html #b 文", "a&format=html #b 文"),
            ("css !important", r#"css "!important""#),
            ("!! :de <3", r#""!!" ":de" "<3""#),
            ("a != b :) <br> ::1 !", "a != b :) <br> ::1 !"),
            (r#""not !this one" !that"#, r#""not \!this one" "!that""#),
        ] {
            assert_eq!(sent(asking(typed), "q").unwrap(), meant);
        }
        assert_eq!(sent(Query { raw: true, ..asking("!wp :de tea") }, "q").unwrap(), "!wp :de tea");
    }

    #[test]
    fn a_filter_is_sent_only_when_it_narrows_the_search() {
        let tea = || asking("tea");
        for (query, name, value) in [
            (Query { page: Some(1), ..tea() }, "pageno", None),
            (Query { page: Some(100), ..tea() }, "pageno", Some("100")),
            (Query { time_range: Some(" Week ".into()), ..tea() }, "time_range", Some("week")),
            (Query { time_range: Some(String::new()), ..tea() }, "time_range", None),
            (
                Query { engines: vec!["bing".into(), "google news".into()], ..tea() },
                "engines",
                Some("bing,google news"),
            ),
            (Query { safesearch: Some(0), ..tea() }, "safesearch", Some("0")),
            (tea(), "categories", None),
        ] {
            assert_eq!(sent(query, name).as_deref(), value, "{name}");
        }
    }

    #[test]
    fn what_searxng_would_refuse_is_refused_first() {
        for (query, code) in [
            (asking(" \n"), Some(Code::InvalidQuery)),
            (asking(&"文".repeat(2000)), None),
            (asking(&"a".repeat(2001)), Some(Code::TooLarge)),
            (Query { page: Some(101), ..asking("tea") }, Some(Code::InvalidQuery)),
            (Query { time_range: Some("hour".into()), ..asking("tea") }, Some(Code::InvalidQuery)),
        ] {
            assert_eq!(query.clone().checked().err().map(|error| error.code), code, "{query:?}");
        }
    }
}
