//! The `mcp` command.

use std::net::SocketAddr;

use serde_json::json;

use super::{Console, summary};
use crate::config::Config;
use crate::error::{Code, Result};
use crate::event::WarningCode;
use crate::home::Context;
use crate::mcp::http::{Listener, PATH, TOKEN_VARIABLE, Token};

#[derive(clap::Args)]
pub struct McpArgs {
    /// Serve Streamable HTTP at HOST:PORT, or at a port of 127.0.0.1
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// Print the bearer token that --listen asks for [env: SEARXNG_BOOTSTRAP_TOKEN]
    #[arg(long, conflicts_with = "listen")]
    print_token: bool,
}

pub fn run(args: &McpArgs, context: &Context, console: &Console) -> Result<()> {
    if let Some(address) = &args.listen {
        return listen(address, context, console);
    }
    if args.print_token {
        let token = Token::load(context)?;
        console.styled_outcome(&json!({"token": token.reveal()}), || token.reveal().to_owned());
    } else {
        crate::mcp::serve_stdio(context);
    }
    Ok(())
}

fn listen(address: &str, context: &Context, console: &Console) -> Result<()> {
    let config = Config::load(context)?;
    let listener = Listener::bind(address)?;
    let token = Token::load(context)?;
    announce(listener.address, console);
    warn_of_risks(listener.address, &token, &config, context);
    listener.serve(context, &token)
}

fn announce(address: SocketAddr, console: &Console) {
    let local = crate::server::supervisor::url_of(address);
    let url = format!("{local}{PATH}");
    let shared: Vec<_> = summary::shared_urls(address.ip(), &local).iter().map(|url| format!("{url}{PATH}")).collect();
    let mut listening = json!({"event": "listening", "url": url});
    if !shared.is_empty() {
        listening["sharedUrls"] = json!(shared);
    }
    console.outcome(&listening, || {
        let theirs = shared.first().unwrap_or(&url);
        let others = shared.iter().filter(|other| **other != url).map(|other| format!(" and {other}"));
        // A shell would take the brackets of an IPv6 address for a pattern.
        let theirs = if theirs.contains('[') { format!("'{theirs}'") } else { theirs.clone() };
        let header = format!("'Authorization: Bearer ${{{TOKEN_VARIABLE}}}'");
        [
            format!("MCP is served at {url}{}", others.collect::<String>()),
            format!("`searxng-bootstrap mcp --print-token` shows the token. Teammates put it in {TOKEN_VARIABLE}, and run one of:"),
            format!("  claude mcp add --scope user --transport http searxng {theirs} --header {header}"),
            format!("  codex mcp add searxng --url {theirs} --bearer-token-env-var {TOKEN_VARIABLE}"),
        ]
        .join("\n")
    });
}

fn warn_of_risks(address: SocketAddr, token: &Token, config: &Config, context: &Context) {
    let events = &context.events;
    let warn_of_opening = |message: &str| events.warn(WarningCode::OpenToNetwork, message);
    if config.is_managed() && !context.layout.receipt().exists() {
        let message = "SearXNG is not installed yet, so searches fail until you run `searxng-bootstrap`";
        events.warn(WarningCode::Error(Code::NotPrepared), message);
    }
    if !address.ip().is_loopback() {
        warn_of_opening("plain HTTP shows the token to the network; past one that you trust, put TLS in front");
    }
    if token.is_guessable() {
        warn_of_opening(&format!("{TOKEN_VARIABLE} is short enough to be guessed; unset it to have a token made"));
    }
    if config.read && !config.allow_hosts.is_empty() {
        warn_of_opening(&format!("allowHosts lets every caller read {}", config.allow_hosts.join(", ")));
    }
}
