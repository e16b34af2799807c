//! Reads a search reply of any SearXNG release. Every field is optional and may have another type.

use std::collections::{BTreeSet, HashSet};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::answer::Answer;
use super::details::Details;
use super::failure::FailedEngine;
use super::text::{self, MAX_NAME, MAX_SNIPPET, MAX_TITLE, items};

const KNOWN_FIELDS: [&str; 5] = ["query", "results", "answers", "infoboxes", "unresponsive_engines"];
const MAX_SOURCES: usize = 2000;
const MAX_FAILED_ENGINES: usize = 300;
const MAX_ENGINES: usize = 50;

/// Serialises as `search --json` prints it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Reply {
    pub sources: Vec<Source>,
    pub truncated: bool,
    pub failed_engines: Vec<FailedEngine>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// As SearXNG read it.
    #[serde(skip)]
    pub query: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Source {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_at: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub engines: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Details>,
    /// SearXNG's, which follows the rank, the engine's weight and the user's priorities of hosts.
    #[serde(skip)]
    pub score: Option<f64>,
}

impl Reply {
    /// Of answers, and of suggestions.
    pub const MAX_EXTRAS: usize = 8;

    /// Nothing when the JSON is some other program's.
    pub(super) fn read(body: &Value) -> Option<Self> {
        KNOWN_FIELDS.iter().find_map(|field| body.get(field))?;
        let mut seen = HashSet::new();
        let sources = items(&body["results"]).filter_map(Source::read).filter(|source| seen.insert(source.url.clone()));
        let answers = items(&body["answers"]).filter_map(Answer::read);
        let infoboxes = items(&body["infoboxes"]).filter_map(Answer::of_infobox);
        let suggestions = items(&body["corrections"]).chain(items(&body["suggestions"]));
        let failed_engines = items(&body["unresponsive_engines"]).filter_map(FailedEngine::read);
        let mut reply = Self {
            sources: sources.take(MAX_SOURCES).collect(),
            failed_engines: failed_engines.take(MAX_FAILED_ENGINES).collect(),
            answers: answers.chain(infoboxes).take(Self::MAX_EXTRAS).collect(),
            suggestions: suggestions.filter_map(|words| text::line(words, MAX_TITLE)).take(Self::MAX_EXTRAS).collect(),
            query: body["query"].as_str().unwrap_or_default().to_owned(),
            ..Self::default()
        };
        let unusable = items(&body["results"]).count();
        if reply.sources.is_empty() && unusable > 0 {
            reply.notices.push(format!("Results without an http or https address were left out: {unusable}."));
        }
        Some(reply)
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty() && self.answers.is_empty()
    }

    pub fn failure_of(&self, engine: &str) -> Option<&FailedEngine> {
        self.failed_engines.iter().find(|failed| failed.name == engine)
    }

    /// Such as `brave (too many requests), bing (timeout)`.
    pub fn failures(&self) -> String {
        let each = self.failed_engines.iter().map(FailedEngine::to_string);
        each.collect::<Vec<_>>().join(", ")
    }

    /// The answers and sources, for a person or a model to read.
    pub fn to_text(&self) -> String {
        let answers = self.answers.iter().map(|answer| {
            let lines = [answer.title.clone(), Some(answer.text.clone()), answer.url.clone()];
            lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
        });
        let sources = self.sources.iter().zip(1..).map(|(source, number)| {
            let url = Some(source.url.clone());
            let details = source.details.as_ref().map(Details::to_text);
            let lines = [&source.title, &url, &source.published_at, &details, &source.snippet].map(Clone::clone);
            format!("{number}. {}", lines.into_iter().flatten().collect::<Vec<_>>().join("\n   "))
        });
        let nothing = self.is_empty().then(|| "The engines answered and found nothing.".to_owned());
        let suggestions = (!self.suggestions.is_empty()).then(|| format!("Related: {}", self.suggestions.join("; ")));
        answers.chain(sources).chain(nothing).chain(suggestions).collect::<Vec<_>>().join("\n\n")
    }
}

impl Source {
    /// All that says what the page is about.
    pub fn text(&self) -> String {
        let [title, snippet] = [&self.title, &self.snippet].map(|text| text.as_deref().unwrap_or_default());
        format!("{title} {snippet} {}", percent_decode_str(&self.url).decode_utf8_lossy())
    }

    fn read(result: &Value) -> Option<Self> {
        let listed = items(&result["engines"]).take(MAX_ENGINES).chain([&result["engine"]]);
        let engines: BTreeSet<_> = listed.filter_map(|name| text::line(name, MAX_NAME)).collect();
        Some(Self {
            engines: engines.into_iter().collect(),
            details: Details::read(result),
            score: result["score"].as_f64(),
            url: text::web_address(&result["url"])?,
            title: text::line(&result["title"], MAX_TITLE),
            snippet: text::line(&result["content"], MAX_SNIPPET),
            published_at: text::date(&result["publishedDate"]).or_else(|| text::date(&result["pubdate"])),
        })
    }
}

/// The same for each address that engines give for one page: they differ in the scheme, `www.`, a last slash, escapes
/// and tracking parameters.
pub fn page_key(address: &str) -> String {
    let Ok(url) = Url::parse(address) else { return address.to_owned() };
    let is_tracking =
        |name: &str| name.starts_with("utm_") || matches!(name, "msockid" | "srsltid" | "gclid" | "fbclid");
    let parameters: Vec<_> = url.query_pairs().filter(|(name, _)| !is_tracking(name)).collect();
    let path = percent_decode_str(url.path().trim_end_matches('/')).decode_utf8_lossy();
    let fragment = url.fragment().filter(|fragment| !fragment.starts_with(":~:")).unwrap_or_default();
    format!("{}{path}{parameters:?}{fragment}", url.authority().trim_start_matches("www."))
}
