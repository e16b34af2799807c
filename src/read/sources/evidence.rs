//! A search's reply with what was read of its sources, as JSON and as text.

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::provider::{Reply, Source};
use crate::read::page::{Credits, ReadError};
use crate::sys::text::single_spaced;

const MAX_QUERY_LABEL_CHARS: usize = 60;

/// Serialises as `search --json` prints it.
#[derive(Clone)]
pub struct Evidence {
    /// Without its sources, and without the notices about them.
    pub reply: Reply,
    pub(super) sources: Vec<ListedSource>,
    pub(super) queries: Vec<String>,
    pub(super) is_batch: bool,
}

#[derive(Clone)]
pub(super) struct ListedSource {
    pub source: Source,
    /// The indexes of those that found it.
    pub queries: Vec<usize>,
    pub text: Option<Result<SourceText, ReadError>>,
    pub summary: Option<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct SourceText {
    #[serde(flatten)]
    pub credits: Credits,
    /// Empty if the page has nothing to add.
    pub markdown: String,
    #[serde(skip)]
    pub notices: Vec<String>,
}

impl Evidence {
    /// The reply's own text, with each page's passages in the place of its snippet.
    pub fn to_text(&self) -> String {
        let shown = |listed: &ListedSource| {
            let mut source = listed.source.clone();
            let snippet = source.snippet.take();
            let labels: Vec<_> = listed.queries.iter().map(|&query| self.label(query)).collect();
            let mut lines = vec![(self.queries.len() > 1).then(|| format!("for {}", labels.join(", ")))];
            match &listed.text {
                Some(Ok(SourceText { credits, markdown, .. })) => {
                    source.published_at.take_if(|_| credits.published_at.is_some());
                    lines.push(credits.line());
                    match markdown.is_empty() {
                        true => lines.extend([snippet, Some("Read, but no passage of it adds anything.".into())]),
                        false => lines.push(Some(markdown.clone())),
                    }
                }
                Some(Err(error)) => lines.extend([snippet, Some(format!("Not read: {error}"))]),
                None => lines.push(snippet),
            }
            let text = lines.into_iter().flatten().collect::<Vec<_>>().join("\n");
            source.snippet =
                Some(text.replace('\n', "\n   ").replace("\n   \n", "\n\n")).filter(|text| !text.is_empty());
            source
        };
        Reply { sources: self.sources.iter().map(shown).collect(), ..self.reply.clone() }.to_text()
    }

    /// The reply's, then those about its sources. One that several sources have comes once.
    pub fn notices(&self) -> Vec<String> {
        let mut of_sources: Vec<(&String, Vec<String>)> = Vec::new();
        for (listed, number) in self.sources.iter().zip(1..) {
            for notice in listed.text.iter().flatten().flat_map(|text| &text.notices) {
                match of_sources.iter_mut().find(|(known, _)| *known == notice) {
                    Some((_, numbers)) => numbers.push(format!("{number}")),
                    None => of_sources.push((notice, vec![format!("{number}")])),
                }
            }
        }
        let worded = |(notice, numbers): (&String, Vec<String>)| {
            format!("Source{} {}: {notice}", if numbers.len() > 1 { "s" } else { "" }, numbers.join(", "))
        };
        self.reply.notices.iter().cloned().chain(of_sources.into_iter().map(worded)).collect()
    }

    /// Leaves out the last sources without passages, until at most `count` remain.
    pub fn keep_at_most(&mut self, count: usize) {
        let mut others = count.saturating_sub(self.sources.iter().filter(|listed| listed.has_passages()).count());
        let before = self.sources.len();
        self.sources
            .retain(|listed| listed.has_passages() || others.checked_sub(1).map(|left| others = left).is_some());
        self.reply.truncated |= self.sources.len() < before;
    }

    /// The same, until the rest fit. Says whether that was needed.
    pub fn shorten_to(&mut self, max_bytes: usize) -> bool {
        let before = self.sources.len();
        let mut count = before;
        while count > 1 && self.bytes() > max_bytes {
            // A tenth at a time, since there may be a thousand.
            count = count * 9 / 10;
            self.keep_at_most(count);
        }
        self.sources.len() < before
    }

    /// Its size with only the sources that have passages.
    pub(super) fn least_bytes(&self) -> usize {
        let mut least = self.clone();
        least.keep_at_most(0);
        least.bytes()
    }

    /// Adds a notice about one query.
    pub(super) fn note(&mut self, query: usize, notice: &str) {
        let label = if self.queries.len() > 1 { format!("For {}: ", self.label(query)) } else { String::new() };
        self.reply.notices.push(format!("{label}{notice}"));
    }

    /// Of the larger of its two forms.
    fn bytes(&self) -> usize {
        let notices: usize = self.notices().iter().map(String::len).sum();
        json!(self).to_string().len().max(self.to_text().len() + notices)
    }

    fn label(&self, query: usize) -> String {
        format!("\"{:.MAX_QUERY_LABEL_CHARS$}\"", single_spaced(&self.queries[query]))
    }
}

impl ListedSource {
    pub fn new(source: Source, query: usize) -> Self {
        Self { source, queries: vec![query], text: None, summary: None }
    }

    fn has_passages(&self) -> bool {
        self.text.iter().flatten().any(|text| !text.markdown.is_empty())
    }
}

impl Serialize for Evidence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let source = |listed: &ListedSource| {
            let mut source = json!(listed.source);
            let added = [
                self.is_batch.then(|| json!({"queries": listed.queries})),
                listed.summary.as_ref().map(|summary| json!({"summary": summary})),
                listed
                    .text
                    .as_ref()
                    .map(|text| text.as_ref().map_or_else(|error| json!({"readError": error}), |text| json!(text))),
            ];
            for (name, value) in added.iter().flatten().filter_map(|fields| fields.as_object()).flatten() {
                source[name] = value.clone();
            }
            source
        };
        let mut reply = json!(Reply { notices: self.notices(), ..self.reply.clone() });
        reply["sources"] = self.sources.iter().map(source).collect();
        reply.serialize(serializer)
    }
}
