//! The bare command: prepare, repair or clean.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use indicatif::DecimalBytes;
use serde_json::json;

use super::server::announce;
use super::{Console, prompt, summary};
use crate::config::{Config, OptionChange, ServiceChoice};
use crate::error::{Code, Error, IoContext, Result};
use crate::home::Context;
use crate::instance::Instance;
use crate::runtime::download::DownloadSource;
use crate::runtime::receipt::Install;
use crate::server::supervisor;
use crate::setup::update::follow;
use crate::setup::{self, Goal, SetupOutcome, SetupRequest, Step, Wanted};
use crate::sys::disk;

const UPDATE_QUESTION: &str = "Newer files have no built-in hashes, so they are trusted on first use.\n\
                               Update to the newest SearXNG, and keep it updated?";

#[derive(clap::Args)]
#[command(next_help_heading = "What to do")]
pub struct SetupArgs {
    /// Show the plan; write nothing and use no network
    #[arg(long)]
    print: bool,
    /// Check every file, unit and link, and mend only what is wrong
    #[arg(long)]
    repair: bool,
    /// Stop the server and remove what was generated; settings, options and credentials stay
    #[arg(long, conflicts_with_all = ["repair", "foreground", "url"])]
    clean: bool,
    /// With --clean and --yes: remove settings, options and credentials too
    #[arg(long, requires = "clean")]
    purge: bool,
    /// Confirm --purge
    #[arg(long, short)]
    yes: bool,
    /// Only the runtime and first-run settings: no start, no unit, no DSH file, and no flag remembered
    #[arg(long, conflicts_with_all = ["foreground", "url"])]
    prepare_only: bool,
    /// Move to upstream's newest revision, and follow it from now on; its files are trusted on first use
    #[arg(long, conflicts_with_all = ["clean", "url", "offline", "manifest"])]
    latest: bool,
    /// Skip the first install's test search
    #[arg(long)]
    no_check: bool,
    /// Check this runtime's files and mend them from the kept downloads, for a server that suspects them
    #[arg(long, hide = true, value_name = "RUNTIME")]
    mend: Option<String>,

    #[command(flatten)]
    inputs: Inputs,

    /// The port; 0 takes a free one [default: the last one used, else 8888, else a free one]
    #[arg(long, value_name = "N", help_heading = "The server")]
    port: Option<u16>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long, value_name = "ADDR", help_heading = "The server")]
    bind: Option<IpAddr>,
    /// Use this SearXNG settings file instead of the profile's own
    #[arg(long, value_name = "FILE", help_heading = "The server")]
    settings: Option<PathBuf>,
    /// What keeps it running; none leaves a detached supervisor [default: auto]
    #[arg(long, value_name = "KIND", help_heading = "The server")]
    service: Option<ServiceChoice>,
    /// Supervise in this terminal until Ctrl-C; installs no service
    #[arg(long, help_heading = "The server")]
    foreground: bool,
    /// Use an existing instance: no runtime and no unit. Repeat it to fail over to others
    #[arg(long, value_name = "URL", help_heading = "The server")]
    url: Vec<String>,

    /// Connect this DSH profile; can be repeated [default: web, if it exists]
    #[arg(long, value_name = "NAME", help_heading = "DeepSeek Harness")]
    dsh_profile: Vec<String>,
    /// Connect no DSH profile
    #[arg(long, conflicts_with_all = ["dsh_profile", "keep_route"], help_heading = "DeepSeek Harness")]
    no_dsh: bool,
    /// Connect DSH, but leave its choice of search provider alone
    #[arg(long, help_heading = "DeepSeek Harness")]
    keep_route: bool,
}

/// The flags that `bundle` shares.
#[derive(clap::Args)]
#[command(next_help_heading = "Where the files come from")]
pub struct Inputs {
    /// upstream, index, or a mirror's folder or URL [default: upstream, then index for what is unreachable]
    #[arg(long, value_name = "SOURCE")]
    from: Option<String>,
    /// Use only kept downloads and local folders
    #[arg(long)]
    pub offline: bool,
    /// Use this CPython (3.10 to 3.14) instead of a private one
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// Use these pins instead of the built-in ones
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
}

pub fn run(args: SetupArgs, context: &Context, console: &Console) -> Result<()> {
    if args.purge && !args.yes && !args.print {
        let hint = "add --yes to confirm, or --print to see what would go";
        return Err(Error::new(Code::Usage, "--purge removes this profile's settings and credentials for good", hint));
    }
    if let Some(runtime) = &args.mend {
        let message = setup::mend(context, runtime)?;
        let verdict = json!({"event": if message.is_some() { "mended" } else { "whole" }, "message": message});
        console.outcome(&verdict, || message.unwrap_or_else(|| "Nothing is wrong".into()));
        return Ok(());
    }
    let request = args.request(context)?;
    if args.print {
        show_plan(&setup::print(context, request)?, console);
        return Ok(());
    }
    let outcome = setup::run(context, request)?;
    if outcome.may_offer_update && prompt::confirm(console, UPDATE_QUESTION) {
        follow::begin(context)?;
    }
    if args.repair && outcome.applied.iter().all(Step::is_follow_up) {
        context.events.notice("Nothing is wrong");
    }
    if args.clean {
        announce_cleaned(&outcome.applied, console);
        Ok(())
    } else if args.prepare_only {
        announce_prepared(context, &outcome.config, console)
    } else if args.foreground {
        disk::remove(&context.layout.hold())?;
        supervisor::run_here(context, Ok(outcome.config), false, |url| announce(&url, console))
    } else {
        announce_ready(context, &outcome, console)
    }
}

impl SetupArgs {
    fn request(&self, context: &Context) -> Result<SetupRequest> {
        let mut flags = self.inputs.flags(context)?;
        if !self.url.is_empty() {
            // A saved `mode: local` would cancel --url.
            flags.extend([("baseURL", Some(json!(self.url))), ("mode", None)]);
        }
        if !self.dsh_profile.is_empty() || self.keep_route {
            // So would a saved --no-dsh cancel these.
            flags.push(("dsh", None));
        }
        let values = [
            ("port", self.port.map(|port| json!(port))),
            ("bind", self.bind.map(|address| json!(address))),
            ("settings", self.settings.as_deref().map(absolute).transpose()?),
            ("service", self.service.map(|kind| json!(kind))),
            ("dsh", self.no_dsh.then_some(json!(false))),
            ("dshProfiles", (!self.dsh_profile.is_empty()).then(|| json!(self.dsh_profile))),
            ("keepRoute", self.keep_route.then_some(json!(true))),
            ("autoUpdate", self.latest.then_some(json!(true))),
        ];
        flags.extend(values.into_iter().filter(|(_, value)| value.is_some()));
        let goal = match (self.clean, self.repair) {
            (true, _) => Goal::Absent { purge: self.purge },
            (_, true) => Goal::Repaired,
            _ => Goal::Prepared,
        };
        let mut wanted = match (self.prepare_only, self.foreground) {
            (true, _) => Wanted::runtime_only(),
            (_, true) => Wanted::foreground(goal),
            _ => Wanted::everything(goal),
        };
        wanted.update = self.latest;
        wanted.check &= !self.no_check && !self.inputs.offline;
        Ok(SetupRequest { flags, offline: self.inputs.offline, ..SetupRequest::new(goal, wanted) })
    }
}

impl Inputs {
    pub fn flags(&self, context: &Context) -> Result<Vec<OptionChange>> {
        let on_path =
            |name: &PathBuf| which::which_in(name, context.env.raw("PATH"), ".").unwrap_or_else(|_| name.clone());
        let values = [
            ("source", DownloadSource::parse(self.from.as_deref())?.saved().map(Into::into)),
            ("python", self.python.as_ref().map(|python| absolute(&on_path(python))).transpose()?),
            ("manifest", self.manifest.as_deref().map(absolute).transpose()?),
        ];
        Ok(values.into_iter().filter(|(_, value)| value.is_some()).collect())
    }
}

fn absolute(path: &Path) -> Result<serde_json::Value> {
    let path = std::path::absolute(path).or_cannot("resolve", path)?;
    let not_text = || Error::new(Code::Usage, format!("the path {} is not valid Unicode", path.display()), "rename it");
    path.to_str().map(Into::into).ok_or_else(not_text)
}

pub fn show_plan(steps: &[Step], console: &Console) {
    let bytes: u64 = steps.iter().map(Step::download_bytes).sum();
    let shown: Vec<_> = steps.iter().map(Step::to_json).collect();
    console.outcome(&json!({"event": "plan", "steps": shown, "downloadBytes": bytes}), || {
        let mut text = if steps.is_empty() { "Nothing to do".to_owned() } else { String::new() };
        for (index, (step, fields)) in steps.iter().zip(&shown).enumerate() {
            text += &format!("{:2}. {step}\n", index + 1);
            text.extend(fields["content"].as_str().unwrap_or_default().lines().map(|line| format!("      {line}\n")));
        }
        if bytes > 0 { format!("{text}To download: {:.1}", DecimalBytes(bytes)) } else { text }
    });
}

fn announce_cleaned(applied: &[Step], console: &Console) {
    let freed: u64 = applied.iter().map(Step::freed_bytes).sum();
    console.outcome(&json!({"event": "cleaned", "freedBytes": freed}), || format!("Freed {:.1}", DecimalBytes(freed)));
}

fn announce_prepared(context: &Context, config: &Config, console: &Console) -> Result<()> {
    let layout = &context.layout;
    let runtime = layout.runtime(&Install::current(layout)?.runtime);
    let outcome = json!({"event": "prepared", "runtime": runtime, "settings": config.settings_file(layout)});
    console.outcome(&outcome, || "SearXNG is prepared; `searxng-bootstrap start` starts it".into());
    Ok(())
}

fn announce_ready(context: &Context, outcome: &SetupOutcome, console: &Console) -> Result<()> {
    let instance = Instance::new(context, &outcome.config);
    if let Some(url) = &outcome.url {
        summary::announce(url, &outcome.config, console);
    } else if let Some(endpoint) = instance.endpoint()? {
        announce_external(&endpoint.name(), console);
    }
    // In a script, a run that changes nothing says nothing more.
    let is_worth_saying = console.is_watched() || !outcome.applied.is_empty();
    if is_worth_saying && !console.is_json() {
        summary::show(instance, console)?;
    }
    Ok(())
}

fn announce_external(url: &str, console: &Console) {
    console.outcome(&json!({"event": "ready", "url": url}), || {
        format!("Searches go to the existing instance at {url}\n(for a local one: `searxng-bootstrap config set mode local`, then run this again)")
    });
}
