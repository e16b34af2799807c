//! The `doctor` command.

use super::Console;
use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context, _console: &Console) -> Result<()> {
    todo!()
}
