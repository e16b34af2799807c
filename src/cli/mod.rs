//! The command line.

mod config;
mod console;
mod doctor;
mod engines;
mod mcp;
mod proxy;
mod rpc;
mod search;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::console::Console;
use crate::context::Context;
use crate::environment::Environment;
use crate::error::{Code, Result};
use crate::layout::{DEFAULT_PROFILE, Layout};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[arg(long, global = true)]
    home: Option<PathBuf>,
    #[arg(long, global = true, default_value = DEFAULT_PROFILE)]
    profile: String,
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Search(search::Args),
    Engines(engines::Args),
    Proxy(proxy::Args),
    Config(config::Args),
    Doctor(doctor::Args),
    Rpc(rpc::Args),
    Mcp(mcp::Args),
}

/// Runs the program with this process's arguments and environment.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.json);
    match dispatch(cli, &console) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console.failure(&error);
            ExitCode::from(if error.code == Code::Usage { 2 } else { 1 })
        }
    }
}

fn dispatch(cli: Cli, console: &Console) -> Result<()> {
    let env = Environment::capture();
    let layout = Layout::locate(cli.home, &cli.profile, &env)?;
    let context = &Context { layout, env, events: console.events() };
    match cli.command {
        Command::Search(args) => search::run(args, context, console),
        Command::Engines(args) => engines::run(args, context, console),
        Command::Proxy(args) => proxy::run(args, context, console),
        Command::Config(args) => config::run(args, context, console),
        Command::Doctor(args) => doctor::run(args, context, console),
        Command::Rpc(args) => rpc::run(args, context, console),
        Command::Mcp(args) => mcp::run(args, context, console),
    }
}
