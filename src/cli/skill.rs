//! The `skill` command.

use serde_json::json;

use super::Console;
use crate::home::Context;
use crate::home::command::{self, NAME};

const SKILL: &str = include_str!("../../platform/SKILL.md");

/// The commands are spelled so that they reach this program and profile from any shell.
pub fn run(context: &Context, console: &Console) {
    let skill = SKILL.replace("\r\n", "\n").replace(NAME, &command::invocation(context, ""));
    console.styled_outcome(&json!({"markdown": skill}), || skill.clone());
}
