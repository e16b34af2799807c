//! The `mcp` command.

use super::Console;
use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, context: &Context, _console: &Console) -> Result<()> {
    crate::mcp::serve(context);
    Ok(())
}
