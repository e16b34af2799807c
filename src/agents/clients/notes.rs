//! What only the user can do, once a client has its entry.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::file::ClientFile;
use super::table::McpClient;
use crate::home::Context;

/// Nothing for a client that has no search of its own, or whose settings have switched that off.
pub fn left_to_do(context: &Context, client: &'static McpClient, path: &Path) -> Option<String> {
    let (settings, change, is_done): (_, _, fn(&Value) -> bool) = match client.name {
        "claude" => (claude_settings(context)?, r#"add "WebSearch" to permissions.deny in"#, |settings| {
            lists(&settings["permissions"]["deny"], "WebSearch")
        }),
        "codex" => (path.to_owned(), r#"put web_search = "disabled" at the top of"#, |settings| {
            settings["web_search"] == "disabled"
        }),
        "gemini" => (path.to_owned(), r#"add "google_web_search" to tools.exclude in"#, |settings| {
            lists(&settings["tools"]["exclude"], "google_web_search")
        }),
        _ => return None,
    };
    let file = ClientFile::read(client, &settings).ok()?;
    let note = format!("{client} may still use its own web search. To stop that, {change} {}", settings.display());
    (!is_done(&file.value)).then_some(note)
}

fn claude_settings(context: &Context) -> Option<PathBuf> {
    let folder = context.env.path("CLAUDE_CONFIG_DIR").or_else(|| Some(std::env::home_dir()?.join(".claude")))?;
    Some(folder.join("settings.json"))
}

fn lists(list: &Value, name: &str) -> bool {
    list.as_array().is_some_and(|items| items.iter().any(|item| item == name))
}
