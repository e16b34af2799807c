//! What the searches and reads of one process share. The command line, `rpc` and `mcp` all call this, so they
//! behave alike. Any number of threads may use one session at once.

use serde_json::json;

use crate::config::{self, Config, Layers, Values};
use crate::error::{Code, Error, Remedy, Result};
use crate::home::Context;
use crate::instance::Pool;
use crate::read::{Evidence, Listing, Page, PageBatch, ReadRequest, ReadSources, Reader, Searched};
use crate::search::{self, Searcher};
use crate::sys::parallel;
use crate::sys::sync::Cancel;

/// Queries or addresses in one call.
const MAX_BATCH: usize = 10;

pub struct Session {
    searcher: Searcher,
    reader: Reader,
    /// Options that lie under the saved ones.
    defaults: Values,
    caller: Caller,
}

enum Caller {
    /// At the command line. The option `read` does not bind them, and they may allow more hosts.
    User { allow_hosts: Vec<String> },
    /// Over `rpc` or `mcp`.
    Agent,
}

impl Session {
    /// A server that this session starts stays for the next command.
    pub fn for_user(allow_hosts: Vec<String>) -> Self {
        Self {
            searcher: Searcher::pinning(),
            reader: Reader::default(),
            defaults: Values::new(),
            caller: Caller::User { allow_hosts },
        }
    }

    /// A server that this session starts ends with its last client.
    pub fn for_agent(defaults: Values) -> Self {
        Self { searcher: Searcher::leasing(), reader: Reader::default(), defaults, caller: Caller::Agent }
    }

    /// Searches, and reads the first sources if `wanted` asks for that. The queries of a `batch` are each searched in
    /// place of the request's own, all at once, and it fails only if they all do.
    pub fn search(
        &self,
        context: &Context,
        request: search::Request,
        batch: Option<&[String]>,
        wanted: Option<ReadSources>,
        cancel: &Cancel,
    ) -> Result<Evidence> {
        batch.map(|queries| check_batch(queries, "queries")).transpose()?;
        let options = self.options(context)?;
        // Before the search, so that a refusal costs no query.
        let reading = match wanted.map(|wanted| (self.reading_config(&options), wanted)) {
            Some((Err(_), wanted)) if wanted.is_optional() => None,
            Some((config, wanted)) => Some((config?, wanted)),
            None => None,
        };
        let search = |query: &String| -> Result<Searched> {
            let request = search::Request { query: query.clone(), ..request.clone() };
            let Some((config, wanted)) = &reading else {
                return self.searcher.search(context, &options, request, cancel).map(Searched::from);
            };
            let pages = wanted.start(&self.reader, context, config, batch.map_or(1, <[_]>::len), cancel);
            let reply = self
                .searcher
                .search_with_progress(context, &options, request, cancel, &|sources| pages.offer(sources))?;
            Ok(pages.finish(reply))
        };
        let listing = match batch {
            None => Listing::of_one(request.query.clone(), search(&request.query)?),
            Some(queries) => {
                let outcomes = parallel::map(queries, queries.len(), search);
                cancel.check()?;
                if let (Err(first), true) = (&outcomes[0], outcomes.iter().all(Result::is_err)) {
                    return Err(first.clone());
                }
                let mut limit = config::canonical(&[("maxResults", request.max_results.clone())])?;
                limit.retain(|(_, value)| value.is_some());
                Listing::of_batch(queries, outcomes, options.config(&limit)?.max_results)
            }
        };
        Ok(match reading {
            Some((_, wanted)) => wanted.evidence(listing),
            None => listing.evidence,
        })
    }

    pub fn read(&self, context: &Context, request: &ReadRequest, cancel: &Cancel) -> Result<Page> {
        let config = self.reading_config(&self.options(context)?)?;
        self.reader.read(context, &config, request, cancel)
    }

    /// Reads each of `urls` in place of the request's own.
    pub fn read_all(
        &self,
        context: &Context,
        request: &ReadRequest,
        urls: &[String],
        cancel: &Cancel,
    ) -> Result<PageBatch> {
        check_batch(urls, "addresses")?;
        let config = self.reading_config(&self.options(context)?)?;
        self.reader.read_all(context, &config, request, urls, cancel)
    }

    /// The options as they are saved now, so that a change needs no restart.
    pub fn config(&self, context: &Context) -> Result<Config> {
        self.options(context)?.config(&[])
    }

    pub fn defaults(&self) -> &Values {
        &self.defaults
    }

    pub fn pool(&self) -> &Pool {
        &self.searcher.pool
    }

    /// Finishes what runs in the background, and lets go of the server.
    pub fn close(&self) {
        self.searcher.close();
    }

    fn options(&self, context: &Context) -> Result<Layers> {
        Layers::load(context, &self.defaults)
    }

    fn reading_config(&self, options: &Layers) -> Result<Config> {
        let config = options.config(&[])?;
        match &self.caller {
            Caller::Agent if config.read => Ok(config),
            Caller::Agent => {
                let hint = "turn it on with `searxng-bootstrap config set read true`";
                Err(Error::new(Code::Usage, "reading pages is turned off", hint).with_remedy(Remedy::ChangeOption))
            }
            Caller::User { allow_hosts } => {
                let hosts = json!([config.allow_hosts, allow_hosts.clone()].concat());
                let flags = config::canonical(&[("allowHosts", Some(hosts))]);
                options.config(&flags.map_err(|error| Error { code: Code::Usage, remedy: None, ..error })?)
            }
        }
    }
}

fn check_batch(items: &[String], name: &str) -> Result<()> {
    if (1..=MAX_BATCH).contains(&items.len()) {
        return Ok(());
    }
    let message = format!("a call takes from 1 to {MAX_BATCH} {name}, and this one has {}", items.len());
    let hint = if items.is_empty() { "give at least one" } else { "split them over several calls" };
    Err(Error::new(Code::InvalidQuery, message, hint).with_range(1, MAX_BATCH as u64))
}
