//! `connect` and `disconnect`.

use std::path::Path;

use serde_json::json;

use super::Console;
use super::setup::show_plan;
use super::summary::{self, Agents};
use crate::agents::clients::{self, ClientGoal, McpClient};
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::setup::{self, SetupOutcome, SetupRequest, Step};

#[derive(clap::Args)]
pub struct ConnectArgs {
    #[arg(value_name = "AGENT", value_delimiter = ',', help = names_help())]
    agents: Vec<String>,
    /// Show the plan; write nothing
    #[arg(long)]
    print: bool,
}

fn names_help() -> String {
    format!("{} [default: all that are found]", setup::agent_names().collect::<Vec<_>>().join(", "))
}

pub fn connect(args: &ConnectArgs, context: &Context, console: &Console) -> Result<()> {
    let request = setup::connect(context, &args.agents)?;
    if args.print {
        show_plan(&setup::print(context, request)?, console);
        return Ok(());
    }
    let named = named_clients(&request);
    let SetupOutcome { applied, url, .. } = setup::run(context, request)?;
    if let Some(url) = url {
        context.events.notice(format!("SearXNG is ready at {url}"));
    }
    let agents = Agents::survey(context);
    let is_done = |client: &McpClient| agents.connected_names().contains(&client.name);
    require_all(&named, is_done, "is not connected")?;
    let changed = changed_files(&applied, is_done);
    for note in changed.iter().filter_map(|(client, path)| clients::left_to_do(context, client, path)) {
        context.events.notice(note);
    }
    report("connected", &agents, &changed, console);
    Ok(())
}

pub fn disconnect(args: &ConnectArgs, context: &Context, console: &Console) -> Result<()> {
    let request = setup::disconnect(context, &args.agents)?;
    if args.print {
        show_plan(&setup::print(context, request)?, console);
        return Ok(());
    }
    let named = named_clients(&request);
    let applied = setup::run(context, request)?.applied;
    let agents = Agents::survey(context);
    let is_done = |client: &McpClient| !agents.connected_names().contains(&client.name);
    require_all(&named, is_done, "is still connected")?;
    report("disconnected", &agents, &changed_files(&applied, is_done), console);
    Ok(())
}

fn named_clients(request: &SetupRequest) -> Vec<&'static McpClient> {
    request.wanted.clients.as_ref().and_then(ClientGoal::named).unwrap_or_default().to_vec()
}

/// A client that was passed over with a warning is a failure if the user named it.
fn require_all(named: &[&McpClient], is_done: impl Fn(&McpClient) -> bool, state: &str) -> Result<()> {
    match named.iter().find(|client| !is_done(client)) {
        Some(client) => Err(Error::new(Code::AgentFailed, format!("{client} {state}"), "do as the warning above says")),
        None => Ok(()),
    }
}

/// One file for each client.
fn changed_files(applied: &[Step], is_done: impl Fn(&McpClient) -> bool) -> Vec<(&'static McpClient, &Path)> {
    let targets =
        applied.iter().filter_map(|step| if let Step::Client(step) = step { Some(step.target()) } else { None });
    let mut changed: Vec<_> = targets.filter(|(client, _)| is_done(client)).collect();
    changed.dedup_by_key(|(client, _)| client.name);
    changed
}

/// The outcome's `agents` are those that are connected now.
fn report(event: &str, agents: &Agents, changed: &[(&McpClient, &Path)], console: &Console) {
    let changed: Vec<_> = changed.iter().map(|(client, _)| client.title).collect();
    console.outcome(&json!({"event": event, "agents": agents.connected_names()}), || {
        let state = match agents.connected_titles()[..] {
            [] => "No agent is connected".to_owned(),
            [only] => format!("{only} is connected"),
            ref several => format!("{} are connected", summary::listed(several)),
        };
        let restart = format!(". Restart {} to load the change", summary::listed(&changed));
        console.wrapped(&if changed.is_empty() { state } else { state + &restart })
    });
}
