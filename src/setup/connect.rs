//! `connect` and `disconnect`, as requests for the one plan.

use serde_json::json;

use super::request::{Goal, SavedOptions, SetupRequest, Wanted};
use crate::agents::clients::{CLIENTS, ClientChoice, ClientGoal, McpClient};
use crate::agents::dsh::{self, DshGoal};
use crate::config::{Config, closest, same_key};
use crate::error::{Code, Error, Result};
use crate::home::Context;

const DSH: &str = "dsh";

pub fn agent_names() -> impl Iterator<Item = &'static str> {
    CLIENTS.iter().map(|client| client.name).chain([DSH])
}

/// With no name, the agents that are found. If SearXNG is not installed yet, the same plan installs it.
pub fn connect(context: &Context, names: &[String]) -> Result<SetupRequest> {
    let (selection, names_dsh) = select(names)?;
    let mut flags = Vec::new();
    if names_dsh {
        flags.push(("dsh", None));
    }
    let config = Config::load_with(context, &flags)?;
    let with_dsh = names_dsh || names.is_empty();
    let has_dsh = with_dsh && dsh::observe(context, &config, DshGoal::Connected)?.needs_binary;
    if names_dsh && !has_dsh {
        flags.push(("dshProfiles", Some(json!(["web"]))));
    }
    if names.is_empty() && !has_dsh && !CLIENTS.iter().any(|client| client.is_installed(&context.env)) {
        let hint = format!("install one, or name it: {}", agent_names().collect::<Vec<_>>().join(", "));
        return Err(Error::new(Code::AgentFailed, "no agent was found on this machine", hint));
    }
    let must_install = config.is_managed() && !context.layout.receipt().exists();
    let base = match must_install {
        true => Wanted::everything(Goal::Prepared),
        false => Wanted { saved: SavedOptions::Flags, binary: true, ..Wanted::default() },
    };
    let dsh = with_dsh.then_some(DshGoal::Connected);
    let wanted = Wanted { dsh, clients: Some(ClientGoal::Connected(selection)), ..base };
    Ok(SetupRequest { flags, ..SetupRequest::new(Goal::Prepared, wanted) })
}

/// With no name, all that are connected.
pub fn disconnect(context: &Context, names: &[String]) -> Result<SetupRequest> {
    let (selection, names_dsh) = select(names)?;
    let with_dsh = names_dsh || (names.is_empty() && context.layout.dsh_record().exists());
    let wanted = Wanted {
        saved: SavedOptions::Flags,
        dsh: with_dsh.then_some(DshGoal::Absent),
        clients: Some(ClientGoal::Absent(selection)),
        ..Wanted::default()
    };
    // Without the saved option, the next bare command would connect DSH again.
    let flags = Vec::from_iter(with_dsh.then_some(("dsh", Some(json!(false)))));
    Ok(SetupRequest { flags, ..SetupRequest::new(Goal::Prepared, wanted) })
}

/// The clients, and whether DSH is named. Titles such as `claude-code` are understood too.
fn select(names: &[String]) -> Result<(ClientChoice, bool)> {
    if names.is_empty() {
        return Ok((ClientChoice::All, false));
    }
    let is = |typed: &str, known: &str| same_key(&typed.replace(' ', ""), &known.replace(' ', ""));
    let mut clients = Vec::<&McpClient>::new();
    let mut names_dsh = false;
    for name in names {
        match CLIENTS.iter().find(|client| is(name, client.name) || is(name, client.title)) {
            Some(client) => clients.push(client),
            None if is(name, DSH) => names_dsh = true,
            None => {
                let guess = closest(name, agent_names()).map(|guess| format!("did you mean {guess}? "));
                let known = agent_names().collect::<Vec<_>>().join(", ");
                let hint = format!("{}the agents are {known}", guess.unwrap_or_default());
                return Err(Error::new(Code::Usage, format!("there is no agent \"{name:.80}\""), hint));
            }
        }
    }
    Ok((ClientChoice::Named(clients), names_dsh))
}
