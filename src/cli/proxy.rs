//! The `proxy` command.

use std::io::Read;

use super::Console;
use super::engines::describe_edit;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::home::Context;
use crate::instance::Instance;
use crate::proxy::{self, ProxyReport};
use crate::settings::proxy::ProxySource;

const MAX_INPUT_BYTES: u64 = 4096;

#[derive(clap::Args)]
pub struct ProxyArgs {
    #[command(subcommand)]
    action: ProxyAction,
}

#[derive(clap::Subcommand)]
enum ProxyAction {
    /// Show the proxy in force and where it came from
    Show,
    /// Send searches, pages and downloads through a proxy
    Set {
        /// Such as http://127.0.0.1:7890 or socks5h://user:password@host:1080; - reads it from stdin,
        /// and `direct` ignores the proxy of the environment and the system
        url: String,
    },
    /// Go back to the proxy of the environment or the system, if there is one
    Unset,
}

pub fn run(args: ProxyArgs, context: &Context, console: &Console) -> Result<()> {
    let config = Config::load(context)?;
    let instance = Instance::new(context, &config);
    let shown = match args.action {
        ProxyAction::Show => proxy::show(instance),
        ProxyAction::Set { url } if url == "-" => {
            let input = std::io::read_to_string(std::io::stdin().take(MAX_INPUT_BYTES));
            proxy::set(instance, &input.map_err(|cause| Error::io("read stdin", &cause))?)
        }
        ProxyAction::Set { url } => proxy::set(instance, &url),
        ProxyAction::Unset => proxy::unset(instance),
    }?;
    console.outcome(&shown, || describe(&shown));
    Ok(())
}

fn describe(shown: &ProxyReport) -> String {
    let first = match shown.in_force.source {
        ProxySource::Settings => shown.url.clone(),
        ProxySource::None => Some("No proxy".into()),
        ProxySource::Direct => Some("No proxy, whatever the environment or the system names".into()),
        ProxySource::Environment | ProxySource::System => Some(shown.in_force.describe()),
    };
    let others = shown.others.iter().map(|other| format!("{} for {}", other.url, other.pattern));
    first.into_iter().chain(others).chain(shown.outcome.as_ref().map(describe_edit)).collect::<Vec<_>>().join("\n")
}
