//! Runs `web_search` and `web_read`. A failure is a result with `isError`, so that the model reads it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::{self, Arguments, OneOrMany};
use super::clients::Needs;
use super::{advice, definitions};
use crate::config::{Config, Values};
use crate::error::Result;
use crate::home::Context;
use crate::instance::Instance;
use crate::provider::Reply;
use crate::read::{self, BatchEntry, Evidence, Page, ReadError, ReadRequest, ReadSources};
use crate::search::Request;
use crate::session::Session;
use crate::sys::sync::Cancel;

/// Beside pages that were read, more snippets mostly cost tokens.
const MAX_UNREAD: usize = 5;
const MAX_COUNT: usize = 1000;
const USUAL_READ: usize = 3;
const QUERY_NAMES: [&str; 6] = ["query", "q", "search_query", "search_term", "keywords", "input"];
const QUERIES_NAMES: [&str; 2] = ["queries", "search_queries"];
const URL_NAMES: [&str; 6] = ["url", "uri", "link", "href", "address", "input"];
/// Kept free for what a search's text says after its sources.
const ENDING_BYTES: usize = 400;
const MAX_CHARS_NAMES: [&str; 4] = ["max_chars", "max_characters", "max_length", "max_content_length"];

pub struct Tools {
    context: Context,
    session: Session,
}

#[derive(Clone, Copy)]
pub enum Tool {
    Search,
    Read,
}

/// Clients give their model one or the other, so each holds all that the model must know.
struct Output {
    text: String,
    structured: Value,
    /// No page of a batch could be read.
    is_error: bool,
}

impl Output {
    fn new(text: String, structured: impl Serialize) -> Self {
        Self { text, structured: json!(structured), is_error: false }
    }
}

impl Tool {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            definitions::SEARCH => Some(Self::Search),
            definitions::READ => Some(Self::Read),
            _ => None,
        }
    }
}

impl Tools {
    pub fn new(context: Context) -> Self {
        Self { context, session: Session::for_agent(Values::new()) }
    }

    pub fn close(&self) {
        self.session.close();
    }

    pub fn config(&self) -> Result<Config> {
        self.session.config(&self.context)
    }

    /// Options that cannot be read hide nothing here: the first call will say what is wrong with them.
    pub fn can_read(&self) -> bool {
        self.config().map_or(true, |config| config.read)
    }

    pub fn call(&self, tool: Tool, arguments: Value, needs: Needs, cancel: &Cancel) -> Value {
        let (what, outcome) = match tool {
            Tool::Search => ("The search", self.search(Arguments::new(arguments), needs.max_reply_bytes, cancel)),
            Tool::Read => ("Reading", self.read(Arguments::new(arguments), needs.max_reply_bytes, cancel)),
        };
        let content = |text: String| json!([{"type": "text", "text": text}]);
        let Output { text, structured, is_error } = match outcome {
            Ok(output) => output,
            Err(error) => {
                return json!({"content": content(advice::failure(what, &error, self.can_read())), "isError": true});
            }
        };
        let mut result = json!({"content": content(text)});
        if !needs.text_only {
            result["structuredContent"] = structured;
        }
        if is_error {
            result["isError"] = true.into();
        }
        result
    }

    fn search(&self, mut given: Arguments, max_bytes: usize, cancel: &Cancel) -> Result<Output> {
        let config = self.config()?;
        let engines = given.list(&["engines", "engine"]);
        let categories = given.list(&["categories", "category", "topic"]);
        if engines == ["?"] {
            let notices = self.engine_names(&config, &categories)?;
            return Ok(Output::new(notices.join("\n"), Reply { notices, ..Reply::default() }));
        }
        let mut wanted = if config.read { sources_to_read(&mut given, max_bytes)? } else { None };
        if let Some(wanted) = wanted.as_mut().filter(|_| given.has(&QUERY_NAMES) || given.has(&QUERIES_NAMES)) {
            wanted.question = given.text(&["question"])?;
        }
        let (query, batch) = match given.one_or_many(&[&QUERY_NAMES[..], &["question"]].concat(), &QUERIES_NAMES)? {
            OneOrMany::One(query) => (query, None),
            OneOrMany::Many(queries) => (String::new(), Some(queries)),
        };
        let request = Request { query, ..search_request(&mut given, engines, categories)? };
        let queries = batch.as_ref().map_or(1, Vec::len);
        let read = wanted
            .as_ref()
            .filter(|_| request.max_results.is_none())
            .map(|wanted| queries * wanted.count_for_each(queries));
        let mut evidence = self.session.search(&self.context, request, batch.as_deref(), wanted, cancel)?;
        evidence.reply.notices.extend(given.ignored());
        if let Some(read) = read {
            evidence.keep_at_most(read + MAX_UNREAD);
        }
        if evidence.shorten_to(max_bytes - ENDING_BYTES) {
            evidence.reply.notices.push("The last sources were left out, because clients cut a longer reply.".into());
        }
        Ok(Output::new(search_text(&evidence), evidence))
    }

    /// A line for each category, or for each of those that are named.
    fn engine_names(&self, config: &Config, categories: &[String]) -> Result<Vec<String>> {
        let catalogue = Instance::new(&self.context, config).catalogue()?;
        let mut names = BTreeMap::<&str, Vec<&str>>::new();
        for engine in catalogue.engines.iter().filter(|engine| engine.is_loaded()) {
            let is_named = |category: &&String| categories.iter().any(|named| named.eq_ignore_ascii_case(category));
            // The last category is the narrowest, as in "it, packages".
            let category = engine.categories.iter().find(is_named).or(engine.categories.last());
            names.entry(category.map_or("other", String::as_str)).or_default().push(&engine.name);
        }
        let is_wanted = |category: &str| categories.iter().any(|named| named.eq_ignore_ascii_case(category));
        if names.keys().any(|category| is_wanted(category)) {
            names.retain(|category, _| is_wanted(category));
        }
        let lines = names.iter().map(|(category, names)| format!("{category}: {}", names.join(", ")));
        Ok(["Nothing was searched. These are the engines, by category.".to_owned()].into_iter().chain(lines).collect())
    }

    fn read(&self, mut given: Arguments, max_bytes: usize, cancel: &Cancel) -> Result<Output> {
        let find = given.exact_text(&["find", "pattern", "grep"])?;
        let urls = given.one_or_many(&URL_NAMES, &["urls"])?;
        let asked = [given.text(&["query", "q"])?, given.text(&["question", "prompt"])?];
        let mut request = ReadRequest {
            url: String::new(),
            find,
            query: Some(asked.into_iter().flatten().collect::<Vec<_>>().join(" ")),
            max_chars: max_chars(&mut given)?,
            offset: given.number(&["offset", "next_offset", "start_index", "start_char", "start"], None)?,
            outline: given.flag(&["outline", "headings", "read_headings", "toc"])?,
            links: given.flag(&["links", "include_links", "with_links"])?,
            raw: given.flag(&["raw"])?,
            max_bytes: Some(max_bytes),
        };
        match urls {
            OneOrMany::One(url) => {
                request.url = url;
                let mut page = self.session.read(&self.context, &request, cancel)?;
                page.notices.extend(given.ignored());
                Ok(Output::new(page.to_text(&page.notices, way_on(&page)), page))
            }
            OneOrMany::Many(urls) => {
                let mut batch = self.session.read_all(&self.context, &request, &urls, cancel)?;
                if let Some(BatchEntry::Read(page)) =
                    batch.pages.iter_mut().find(|entry| matches!(entry, BatchEntry::Read(_)))
                {
                    page.notices.extend(given.ignored());
                }
                let text = batch.to_text(way_on, |ReadError(error)| advice::failure("Reading", error, true));
                Ok(Output { is_error: batch.failure().is_some(), ..Output::new(text, &batch) })
            }
        }
    }
}

fn way_on(page: &Page) -> Option<String> {
    page.next_offset.map(|next| format!("[To go on, use offset={next}; the page has {} characters.]", page.total_chars))
}

fn search_request(given: &mut Arguments, engines: Vec<String>, categories: Vec<String>) -> Result<Request> {
    let count = given.number(&["count", "max_results", "num_results", "num", "limit", "top_k", "k", "n"], None)?;
    let page = given.number(&["page", "pageno", "page_number"], None)?;
    let period = given.text(&["time_range", "freshness", "recency", "search_recency_filter", "timelimit", "tbs"])?;
    Ok(Request {
        engines: Some(json!(engines)),
        categories: Some(json!(categories)),
        sites: given.list(&["sites", "site", "include_domains", "allowed_domains", "domains", "domain"]),
        exclude_sites: given.list(&["exclude_sites", "exclude_site", "exclude_domains", "blocked_domains"]),
        language: given.text(&["language", "lang", "search_lang", "locale", "hl"])?.map(Value::from),
        time_range: period.as_deref().and_then(arguments::time_range),
        page: page.map(|page| u32::try_from(page).unwrap_or(u32::MAX)),
        max_results: count.map(|count| json!(count.min(MAX_COUNT))),
        ..Request::default()
    })
}

fn sources_to_read(given: &mut Arguments, max_bytes: usize) -> Result<Option<ReadSources>> {
    let count = given.number(&["read", "include_raw_content"], Some(USUAL_READ))?;
    ReadSources::new(count.map(|count| count.min(ReadSources::MAX)), max_chars(given)?, Some(max_bytes - ENDING_BYTES))
}

fn max_chars(given: &mut Arguments) -> Result<Option<usize>> {
    Ok(given.number(&MAX_CHARS_NAMES, None)?.map(|chars| chars.min(read::MAX_CHARS)))
}

fn search_text(evidence: &Evidence) -> String {
    let reply = &evidence.reply;
    let failed = (!reply.failed_engines.is_empty())
        .then(|| format!("Some engines failed, so this may be incomplete: {}.", reply.failures()));
    let more = reply.truncated.then(|| "There are more sources; a higher count returns them.".to_owned());
    let paragraphs = [evidence.to_text()].into_iter().chain(failed).chain(more).chain(evidence.notices());
    paragraphs.collect::<Vec<_>>().join("\n\n")
}
