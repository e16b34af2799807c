//! The command line.

mod config;
mod connect;
mod console;
mod doctor;
mod engines;
mod live;
mod mcp;
mod pages;
mod prompt;
mod proxy;
mod read;
mod revisions;
mod rpc;
mod search;
mod server;
mod setup;
mod skill;
mod summary;
mod text;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::console::Console;
use crate::error::{Code, Error, Result};
use crate::home::command::NAME;
use crate::home::{Context, DEFAULT_PROFILE, Layout};
use crate::instance::roster;
use crate::read::worker;
use crate::sys::environment::Environment;
use crate::sys::logging;

const ABOUT: &str = "\
Private web search and page reading for AI agents, with no API key.

  searxng-bootstrap                         Install SearXNG and start it; safe to run again
  searxng-bootstrap connect                 Give your agents the search and read tools
  searxng-bootstrap search QUERY --read 3   Search, and get the best passages of the results
  searxng-bootstrap status                  See whether search works, and what to do if not";
const AFTER_HELP: &str = "With no command it also registers a service and connects DeepSeek Harness. \
    It remembers its flags; `config unset` forgets them.";

#[derive(Parser)]
#[command(name = NAME, version, about = ABOUT, after_help = AFTER_HELP, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    setup: setup::SetupArgs,
    /// Where everything is kept [default: SEARXNG_BOOTSTRAP_HOME, else the user's local data folder]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Everywhere")]
    home: Option<PathBuf>,
    /// One server with its own settings and port
    #[arg(long, global = true, value_name = "NAME", default_value = DEFAULT_PROFILE, help_heading = "Everywhere")]
    profile: String,
    /// One JSON object a line on stdout; the last is the outcome
    #[arg(long, global = true, help_heading = "Everywhere")]
    json: bool,
    /// Show requests, programs, locks and ignored errors on stderr [env: SEARXNG_BOOTSTRAP_LOG=1]
    #[arg(long, short, global = true, help_heading = "Everywhere")]
    verbose: bool,
    /// Exit when stdin closes, so that the work ends with the program that asked for it
    #[arg(long, global = true, hide = true)]
    tied: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Search the web, starting the server if need be
    Search(search::SearchArgs),
    /// Show web pages, PDFs and office files as Markdown
    Read(read::ReadArgs),
    /// Give agents such as Claude Code, Codex and Cursor the search tools
    Connect(connect::ConnectArgs),
    /// Take the tools away again, and restore the agents' files
    Disconnect(connect::ConnectArgs),
    /// Print a SKILL.md that teaches an agent with only a shell to search and read
    Skill,
    /// Start the prepared server; downloads nothing
    Start,
    /// Stop the server
    Stop(server::Stop),
    /// Replace the server with one that has the present settings
    Restart,
    /// Show the server's state, its engines and proxy, and the connected agents
    Status,
    /// Show the server's log
    Logs(server::Logs),
    /// Check everything and say how to mend what is wrong; changes nothing
    Doctor,
    /// List the search engines, find those that work on this network, and switch them
    Engines(engines::EnginesArgs),
    /// Show or set the proxy for downloads, engines and pages
    Proxy(proxy::ProxyArgs),
    /// Read and change this program's options
    Config(config::ConfigArgs),
    /// Fill a folder from which --from installs without the internet
    Bundle(revisions::Bundle),
    /// Move to another revision of SearXNG, by default upstream's newest
    Update(revisions::Update),
    /// Return to the revision before the last switch, without the network
    Rollback,
    /// Serve the Model Context Protocol on stdio, or over HTTP
    Mcp(mcp::McpArgs),
    /// Serve JSON-RPC on stdio, for the DSH plugin
    Rpc(rpc::RpcArgs),
    /// Print a completion script
    Completions {
        /// The shell that is to read it
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    Supervise(server::Supervise),
    #[command(hide = true)]
    RetryEngines { names: Vec<String> },
}

impl Command {
    /// For a command that may take over a second before it says anything.
    fn waiting_label(&self) -> Option<&'static str> {
        Some(match self {
            Self::Search(_) => "Searching",
            Self::Read(_) => "Reading",
            Self::Start | Self::Restart => "Starting SearXNG",
            Self::Stop(_) => "Stopping SearXNG",
            Self::Doctor => "Checking",
            Self::Engines(_) | Self::Bundle(_) | Self::Update(_) | Self::Rollback => "Working",
            _ => return None,
        })
    }
}

/// Runs the program with this process's arguments and environment.
pub fn run() -> ExitCode {
    // A worker starts for every page, and setting up the parser would take longer than converting a short one.
    if std::env::args_os().nth(1).is_some_and(|command| command == worker::COMMAND) {
        return worker::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    worker::hold_program();
    let parsed = parse();
    let wants_json = || std::env::args_os().any(|argument| argument == "--json");
    let console = Console::new(parsed.as_ref().map_or_else(|_| wants_json(), |cli| cli.json));
    match parsed.and_then(|cli| dispatch(cli, &console)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console.failure(&error);
            ExitCode::from(if error.code == Code::Usage { 2 } else { 1 })
        }
    }
}

fn parse() -> Result<Cli> {
    let mut command = Cli::command();
    let matches = command.try_get_matches_from_mut(std::env::args_os()).map_err(usage)?;
    // `--clean status` must not look as if it had cleaned.
    let is_given =
        |id: &str| matches.ids().any(|known| known == id) && matches.value_source(id) == Some(ValueSource::CommandLine);
    let stray = command.get_arguments().find(|flag| !flag.is_global_set() && is_given(flag.get_id().as_str()));
    if let (Some(flag), Some(name)) = (stray, matches.subcommand_name()) {
        let message = format!("--{} does not go before `{name}`", flag.get_long().unwrap_or_default());
        let hint = format!("see `{NAME} {name} --help` for what that command takes");
        return Err(Error::new(Code::Usage, message, hint));
    }
    Cli::from_arg_matches(&matches).map_err(usage)
}

fn usage(error: clap::Error) -> Error {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.to_string();
    let mut paragraphs = text.split("\n\n").map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "));
    let message = paragraphs.next().unwrap_or_default().trim_start_matches("error: ").to_owned();
    let word = [ContextKind::InvalidSubcommand, ContextKind::InvalidArg].into_iter().find_map(|kind| error.get(kind));
    let after_name = text.split_once("Usage:").and_then(|(_, usage)| usage.split_whitespace().nth(1));
    let is_top_level = after_name.is_some_and(|word| word.starts_with(['[', '-']));
    if let Some(hint) = word.filter(|_| is_top_level).and_then(|word| way_to(word.to_string().trim_start_matches('-')))
    {
        return Error::new(Code::Usage, message, hint);
    }
    let tip = paragraphs.find_map(|paragraph| Some(format!("{}; ", paragraph.strip_prefix("tip: ")?)));
    Error::new(Code::Usage, message, format!("{}--help lists what can be given", tip.unwrap_or_default()))
}

/// For a command that other installers have.
fn way_to(command: &str) -> Option<&'static str> {
    Some(match command {
        "install" | "setup" | "init" | "prepare" | "bootstrap" => "run `searxng-bootstrap` with no command",
        "uninstall" | "remove" | "clean" | "purge" => {
            "run `searxng-bootstrap --clean`; add `--purge --yes` to remove your settings too"
        }
        "repair" | "fix" | "reinstall" => "run `searxng-bootstrap --repair`",
        "upgrade" => "run `searxng-bootstrap update`",
        "run" | "serve" | "up" => "run `searxng-bootstrap start`, or `searxng-bootstrap --foreground`",
        "version" => "run `searxng-bootstrap --version`",
        _ => return None,
    })
}

fn dispatch(cli: Cli, console: &Console) -> Result<()> {
    if cli.tied {
        std::thread::spawn(|| {
            let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            std::process::exit(1);
        });
    }
    let env = Environment::capture();
    if cli.verbose || env.get("SEARXNG_BOOTSTRAP_LOG").is_some_and(|value| !["0", "false", "off"].contains(&value)) {
        logging::enable();
    }
    let layout = Layout::locate(cli.home, &cli.profile, &env)?;
    let context = &Context { layout, env, events: console.events() };
    console.spell_commands_for(context);
    let Some(command) = cli.command else { return setup::run(cli.setup, context, console) };
    if let Some(label) = command.waiting_label() {
        console.working(label);
    }
    match command {
        Command::Search(args) => search::run(args, context, console),
        Command::Read(args) => read::run(args, context, console),
        Command::Connect(args) => connect::connect(&args, context, console),
        Command::Disconnect(args) => connect::disconnect(&args, context, console),
        Command::Skill => {
            skill::run(context, console);
            Ok(())
        }
        Command::Start => server::start(context, console),
        Command::Stop(args) => server::stop(&args, context, console),
        Command::Restart => server::restart(context, console),
        Command::Status => server::status(context, console),
        Command::Logs(args) => server::logs(&args, context, console),
        Command::Doctor => doctor::run(context, console),
        Command::Engines(args) => engines::run(args, context, console),
        Command::Proxy(args) => proxy::run(args, context, console),
        Command::Config(args) => config::run(args, context, console),
        Command::Bundle(args) => revisions::bundle(&args, context, console),
        Command::Update(args) => revisions::update(&args, context, console),
        Command::Rollback => revisions::rollback(context, console),
        Command::Mcp(args) => mcp::run(&args, context, console),
        Command::Rpc(args) => rpc::run(&args, context),
        Command::Supervise(args) => server::supervise(args, context, console),
        Command::RetryEngines { names } => roster::test_due(context, names),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), NAME, &mut script);
            let _ = std::io::stdout().write_all(&script);
            Ok(())
        }
    }
}
