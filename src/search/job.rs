//! A search as it is carried out.

use super::sites::Sites;
use crate::config::Config;
use crate::error::{Code, Result};
use crate::instance::Call;
use crate::instance::roster::ServerLine;
use crate::provider::{Query, Reply, Source};

pub struct SearchJob<'a> {
    pub query: Query,
    pub sites: Sites,
    pub is_fresh: bool,
    pub on_sources: &'a dyn Fn(&[Source]),
}

impl SearchJob<'_> {
    /// Leaves what this caller asked for.
    pub fn narrow(&self, reply: &mut Reply, config: &Config) {
        self.sites.enforce(reply);
        reply.truncated = reply.sources.len() > config.max_results;
        reply.sources.truncate(config.max_results);
    }
}

/// The query with names that the instance knows, or else a notice that they could not be checked.
pub fn spelled(call: &Call, line: &ServerLine, query: &Query) -> Result<(Query, Option<String>)> {
    if query.engines.is_empty() && query.categories.is_empty() {
        return Ok((query.clone(), None));
    }
    if let Some(Ok(query)) = line.client.recent_catalogue().map(|catalogue| catalogue.spell(query)) {
        return Ok((query, None));
    }
    let unchecked =
        "This instance does not list its engines, so the names were not checked. SearXNG ignores unknown ones.";
    match line.client.catalogue(&line.access, call.deadline) {
        Ok(catalogue) => Ok((catalogue.spell(query)?, None)),
        Err(error) if matches!(error.code, Code::Unreachable | Code::Timeout) => Err(error),
        Err(_) => Ok((query.clone(), Some(unchecked.into()))),
    }
}
