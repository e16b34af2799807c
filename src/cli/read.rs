//! The `read` command.

use super::{Console, pages};
use crate::error::Result;
use crate::home::Context;
use crate::read::{Page, ReadRequest};
use crate::session::Session;
use crate::sys::sync::Cancel;

#[derive(clap::Args)]
pub struct ReadArgs {
    /// The http or https address, or up to 10; a #fragment opens a page at that place
    #[arg(required = true, value_name = "URL")]
    urls: Vec<String>,
    /// Show only the passages that best match this; "quoted words" match only as written
    #[arg(long, short, value_name = "TEXT")]
    query: Option<String>,
    /// Show and count each exact hit of this, ignoring only case and spacing
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    find: Option<String>,
    /// Go on from this character
    #[arg(long, value_name = "N")]
    offset: Option<usize>,
    /// List the page's headings and terms, with their offsets
    #[arg(long)]
    outline: bool,
    /// List the page's links; --query narrows them
    #[arg(long)]
    links: bool,
    /// Show the page's source as it was sent
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    limits: ReadFlags,
}

/// The flags that `search --read` takes too.
#[derive(clap::Args)]
pub struct ReadFlags {
    /// Show at most so many characters of page text in all; more gives weaker passages too [default: 8000]
    #[arg(long, value_name = "N")]
    pub max_chars: Option<usize>,
    /// Read this host although its address is private; can be repeated
    #[arg(long, value_name = "HOST")]
    pub allow_host: Vec<String>,
}

pub fn run(args: ReadArgs, context: &Context, console: &Console) -> Result<()> {
    let request = ReadRequest {
        url: args.urls[0].clone(),
        query: args.query,
        find: args.find,
        max_chars: args.limits.max_chars,
        offset: args.offset,
        outline: Some(args.outline),
        links: Some(args.links),
        raw: Some(args.raw),
        max_bytes: None,
    };
    let session = Session::for_user(args.limits.allow_host);
    if args.urls.len() > 1 {
        let batch = session.read_all(context, &request, &args.urls, &Cancel::default())?;
        console.styled_outcome(&batch, || {
            pages::markdown(&batch.to_text(way_on, |error| format!("Not read: {error}")), console)
        });
        return batch.failure().cloned().map_or(Ok(()), Err);
    }
    let page = session.read(context, &request, &Cancel::default())?;
    console.styled_outcome(&page, || {
        page.notices.iter().for_each(|notice| context.events.notice(notice));
        pages::markdown(&page.to_text(&[], way_on(&page)), console)
    });
    Ok(())
}

fn way_on(page: &Page) -> Option<String> {
    page.next_offset.map(|next| format!("[{next} of {} characters; go on with --offset {next}]", page.total_chars))
}
