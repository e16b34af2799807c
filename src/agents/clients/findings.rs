//! What the doctor says about the connected clients.

use std::path::Path;

use super::edit;
use super::entry::{self, AgentEntry, NAME, NETWORK_VARIABLES};
use super::file::ClientFile;
use super::record::EntryRecords;
use super::table::{CLIENTS, McpClient};
use crate::error::{Remedy, Result};
use crate::event::finding::Finding;
use crate::home::Context;
use crate::sys::disk::user_file;

const CHECK: &str = "agents";
const REPAIR: &str = "run `searxng-bootstrap --repair`";

pub fn findings(context: &Context) -> Vec<Finding> {
    let record = match EntryRecords::read(&context.layout) {
        Ok(record) => record,
        Err(error) => return vec![Finding::of_error(CHECK, error)],
    };
    let files = CLIENTS.iter().flat_map(|client| record.files_of(client).into_iter().map(move |path| (client, path)));
    let examined = files.map(|(client, path)| examine(context, client, &path));
    examined.map(|finding| finding.unwrap_or_else(|error| Finding::of_error(CHECK, error))).collect()
}

fn examine(context: &Context, client: &'static McpClient, path: &Path) -> Result<Finding> {
    let layout = &context.layout;
    let file = ClientFile::read(client, path)?;
    let binary = layout.binary();
    let server = format!("the server {NAME} in {}", path.display());
    let disconnect = format!("`searxng-bootstrap disconnect {}`", client.name);
    let to_repair = |message: String, fix: &str| {
        if user_file::is_read_only(path) {
            return Finding::warning(CHECK, message, edit::advice_to_paste(layout, &file));
        }
        Finding::warning(CHECK, message, fix).with_remedy(Remedy::Repair)
    };
    let has_network_variable = NETWORK_VARIABLES.iter().any(|name| context.env.raw(name).is_some());
    Ok(match AgentEntry::of(file.entry(), layout) {
        AgentEntry::Absent => {
            let message = format!("the server {NAME} is gone from {}", path.display());
            to_repair(message, &format!("{REPAIR}, or {disconnect} if you removed it"))
        }
        AgentEntry::Foreign(other) => {
            Finding::warning(CHECK, edit::taken(&file, &other).message, format!("to keep that one, run {disconnect}"))
        }
        AgentEntry::Faulty(_) => to_repair(format!("{server} does not run {} mcp", binary.display()), REPAIR),
        AgentEntry::Current if !binary.is_file() => {
            let message = format!("{client} runs {}, which is missing", binary.display());
            Finding::error(CHECK, message, REPAIR).with_remedy(Remedy::Repair)
        }
        AgentEntry::Stale(stale) => to_repair(format!("{server} runs {}, which is missing", stale.program), REPAIR),
        _ if file.entry().is_some_and(entry::is_switched_off) => {
            Finding::warning(CHECK, format!("{server} is switched off"), format!("switch it on in {client}"))
        }
        AgentEntry::Current if has_network_variable && file.with_variables().is_some() => {
            to_repair(format!("{client} does not hand your proxy and certificate variables to {server}"), REPAIR)
        }
        AgentEntry::Current | AgentEntry::HandWritten(_) => {
            Finding::ok(CHECK, format!("{client} is connected in {}", path.display()))
        }
    })
}
