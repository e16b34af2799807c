//! Has the user's own Chrome, Edge or Chromium draw a page that needs scripts.
//!
//! The browser has no network. It hands each request to us, and the reader's client makes it, by the same address
//! rules and proxy as any read. WebSockets cannot be handed over, so they come through a SOCKS port of ours, and go on
//! by the same client. Anything else that the browser tries finds no host and no proxy.

mod devtools;
mod locate;
mod memory;
mod process;
mod profile;
mod requests;
mod sight;
mod sockets;
mod tab;

use std::sync::Arc;

use url::Url;

use self::devtools::DevTools;
use self::process::Browser;
use self::profile::Profile;
pub use self::profile::remove_leftovers;
use self::sockets::Gate;
use crate::config::{BrowserChoice, Config};
use crate::error::{Error, Remedy, Result};
use crate::event::finding::Finding;
use crate::home::Context;
use crate::read::download::Download;
use crate::read::fetch::PageFetcher;

const CHECK: &str = "browser";

/// The page as its scripts left it, or the file that they led to.
pub struct Drawn {
    pub download: Download,
    pub notices: Vec<String>,
}

pub fn draw(fetcher: &PageFetcher, url: &Url, cookies: &[(&str, &str)]) -> Result<Drawn> {
    let program = locate::program(&fetcher.browser, &fetcher.context.env)?;
    // These end in the opposite order, so the profile is deleted when nothing writes to it any more.
    let profile = Profile::take(fetcher)?;
    let client = Arc::new(fetcher.client.for_scripts_of(url));
    let gate = Gate::open(client.clone()).map_err(|cause| Error::io("listen on a loopback port", &cause))?;
    let (browser, pipes) = Browser::start(&program, &profile, gate.port(), &fetcher.context.env)?;
    let mut devtools = DevTools::over(pipes, fetcher);
    let drawn = tab::draw(&mut devtools, client, url, cookies);
    drawn.map_err(|error| if devtools.has_ended() { browser.why_it_ended() } else { error })
}

/// Which browser would be used, for `doctor`.
pub fn finding(context: &Context, config: &Config) -> Finding {
    let found = locate::program(&config.browser, &context.env);
    match (&config.browser, found) {
        (BrowserChoice::Off, Ok(program)) => {
            let offer = format!("`searxng-bootstrap config set browser auto` would use {}", program.display());
            Finding::ok(CHECK, format!("off: pages that need scripts are not read; {offer}"))
        }
        (BrowserChoice::Off, Err(_)) => Finding::ok(CHECK, "off: pages that need scripts are not read"),
        (_, Ok(program)) => Finding::ok(CHECK, format!("{} draws the pages that need scripts", program.display())),
        (_, Err(error)) => Finding::warning(CHECK, error.message, error.hint).with_remedy(Remedy::ChangeOption),
    }
}
