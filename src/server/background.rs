//! Work that no search may wait for. It runs as another process of this program, which outlives a short command.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::choice::PlainChoice;
use crate::config::Config;
use crate::error::{IoContext, Result};
use crate::home::{Context, Layout};
use crate::runtime::updates::UpdateRecord;
use crate::sys::http::AmbientProxy;
use crate::sys::{os, process};

/// This program, for the same profile.
pub fn command(context: &Context) -> Command {
    let layout = &context.layout;
    let mut command = Command::new(program(layout));
    command.args(layout.arguments()).current_dir(layout.home());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

pub fn program(layout: &Layout) -> PathBuf {
    std::env::current_exe().ok().filter(|program| program.exists()).unwrap_or_else(|| layout.binary())
}

/// Tests these engines, and any other that is due.
pub fn test_engines(context: &Context, names: &[String]) -> Result<()> {
    spawn(command(context).args(["retry-engines", "--"]).args(names))
}

/// Called when the server is used, since a client of the plain address has no engine tested.
pub fn test_engines_if_due(context: &Context) -> Result<()> {
    let now = jiff::Timestamp::now().as_second();
    let next_test_at = PlainChoice::read(&context.layout)?.and_then(|choice| choice.next_test_at);
    if next_test_at.is_some_and(|time| time <= now) { test_engines(context, &[]) } else { Ok(()) }
}

/// Called when the server has started: an edit of the user's files ends the choice of engines until it is made again.
pub fn renew_choice(context: &Context) -> Result<()> {
    let has_ended = |choice: PlainChoice| choice.changes_engines() && !choice.basis.holds();
    if PlainChoice::read(&context.layout)?.is_some_and(has_ended) { test_engines(context, &[]) } else { Ok(()) }
}

/// Called when the server is used, so that nothing has to wake up for it.
pub fn update_if_due(context: &Context, config: &Config) -> Result<()> {
    if !config.auto_update || !UpdateRecord::take_turn(&context.layout)? {
        return Ok(());
    }
    let mut command = command(context);
    // A supervisor's variables may be months old. Without them the update takes the profile's proxy.
    AmbientProxy::remove_from(&mut command);
    spawn(command.args(["update", "--automatic"]))
}

fn spawn(command: &mut Command) -> Result<()> {
    process::log_start(command);
    let mut child = os::spawn_detached(command).or_cannot("run", command.get_program().as_ref())?;
    // A long-lived process would otherwise collect zombies.
    std::thread::spawn(move || child.wait());
    Ok(())
}
