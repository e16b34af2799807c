//! The `search` command.

use serde_json::json;

use super::read::ReadFlags;
use super::{Console, pages};
use crate::error::{Code, Error, Result};
use crate::event::WarningCode;
use crate::home::Context;
use crate::read::ReadSources;
use crate::search::Request;
use crate::session::Session;
use crate::sys::sync::Cancel;

#[derive(clap::Args)]
pub struct SearchArgs {
    /// What to search for; put `--` before a word that begins with a dash
    #[arg(required_unless_present = "queries", value_name = "QUERY")]
    words: Vec<String>,
    /// One of up to 10 queries that are searched at once; repeat it
    #[arg(long = "query", short, value_name = "TEXT", allow_hyphen_values = true)]
    queries: Vec<String>,
    /// Ask this existing instance; repeat it to fail over to others
    #[arg(long, value_name = "URL")]
    url: Vec<String>,
    /// Ask only these engines
    #[arg(long, value_name = "A,B")]
    engines: Vec<String>,
    /// Ask the engines of these categories, such as news, it or science
    #[arg(long, value_name = "A,B")]
    categories: Vec<String>,
    /// Keep only results from this domain and its subdomains; can be repeated
    #[arg(long, value_name = "DOMAIN", value_delimiter = ',')]
    site: Vec<String>,
    /// Leave out results from this domain and its subdomains; can be repeated
    #[arg(long, value_name = "DOMAIN", value_delimiter = ',')]
    exclude_site: Vec<String>,
    /// A code such as en or zh-CN; all sends none
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
    /// day, week, month or year
    #[arg(long, value_name = "RANGE")]
    time_range: Option<String>,
    /// off, moderate or strict
    #[arg(long, value_name = "LEVEL")]
    safesearch: Option<String>,
    /// The page of results [default: 1]
    #[arg(long, value_name = "N")]
    page: Option<u32>,
    /// Show at most so many [default: the option maxResults, 20]
    #[arg(long, short = 'n', value_name = "N")]
    max_results: Option<u32>,
    /// Let SearXNG read !bang, :language and <timeout in the query
    #[arg(long)]
    raw: bool,
    /// Also read the first N sources, up to 10, with a few spares, and show their best passages
    #[arg(long, value_name = "N")]
    read: Option<usize>,
    #[command(flatten)]
    limits: ReadFlags,
}

pub fn run(args: SearchArgs, context: &Context, console: &Console) -> Result<()> {
    if args.url.iter().any(|url| url.trim().is_empty()) {
        return Err(Error::new(Code::Usage, "--url is empty", "give the address of an instance, or leave --url out"));
    }
    let query = args.words.join(" ");
    let first = (!query.is_empty()).then(|| query.clone());
    let batch = (!args.queries.is_empty()).then(|| first.into_iter().chain(args.queries).collect::<Vec<_>>());
    let request = Request {
        query,
        max_results: Some(json!(args.max_results)),
        engines: Some(json!(args.engines)),
        categories: Some(json!(args.categories)),
        language: Some(json!(args.language)),
        safesearch: Some(json!(args.safesearch)),
        time_range: args.time_range,
        page: args.page,
        sites: args.site,
        exclude_sites: args.exclude_site,
        raw: Some(args.raw),
        urls: args.url,
        ..Request::default()
    };
    let wanted = ReadSources::new(args.read, args.limits.max_chars, None)?;
    let session = Session::for_user(args.limits.allow_host);
    let outcome = session.search(context, request, batch.as_deref(), wanted, &Cancel::default());
    session.close();
    let evidence = outcome?;
    let reply = &evidence.reply;
    // With --json these are in the outcome, and the closure does not run.
    console.styled_outcome(&evidence, || {
        if !reply.failed_engines.is_empty() {
            context.events.warn(WarningCode::SomeEnginesFailed, format!("some engines failed: {}", reply.failures()));
        }
        evidence.notices().iter().for_each(|notice| context.events.notice(notice));
        pages::results(&evidence.to_text(), console)
    });
    Ok(())
}
