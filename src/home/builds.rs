//! Finds what runs another build of this program than the present one, as after an upgrade.
//! Files are compared, because two builds can have one version.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::lock::RunLock;
use super::running::{self, Running};
use super::{Context, Layout, command};
use crate::event::finding::Finding;
use crate::sys::{disk, process};

/// A start time is known to the second only.
const CLOCK_STEP: Duration = Duration::from_secs(1);

#[derive(Serialize)]
pub struct OtherBuild {
    pub message: String,
    pub fix: String,
}

pub fn others(context: &Context) -> Vec<OtherBuild> {
    let layout = &context.layout;
    let Ok(this) = std::env::current_exe() else { return Vec::new() };
    let copy = layout.binary();
    if differ(&copy, &this) {
        // Whatever is started from the copy gets that build again, so restarting comes later.
        return vec![OtherBuild {
            message: format!("agents and the service run {}, which is another build than this one", copy.display()),
            fix: format!("to move them to this one, run `{}`", command::invocation_of_this_file(context)),
        }];
    }

    let supervisor = RunLock::holder(layout).map(|holder| holder.pid);
    let mut processes = running::with_pids(running::pids_of(&copy).into_iter().chain(supervisor));
    processes.retain(|process| Some(process.pid) == supervisor || serves_an_agent(process, layout));
    processes.retain(|process| runs_another_build(process, &this));
    processes.sort_by_key(|process| process.pid);
    let describe = |process: &Running| {
        let pid = process.pid;
        if Some(pid) == supervisor {
            let message = format!("the server (pid {pid}) still runs another build than this one");
            return OtherBuild { message, fix: "run `searxng-bootstrap stop`, then `searxng-bootstrap start`".into() };
        }
        let agent = process.parent.and_then(process::info).map_or("an agent".into(), |parent| parent.name);
        let message = format!("the tools of {agent} (pid {pid}) still run another build than this one");
        OtherBuild { message, fix: format!("restart {agent}") }
    };
    processes.iter().map(describe).collect()
}

/// Whether running this file would give the build of this process.
pub fn is_this_build(program: &Path) -> bool {
    running::with_pids([std::process::id()]).iter().any(|this| !runs_another_build(this, program))
}

pub fn findings(context: &Context) -> Vec<Finding> {
    others(context).into_iter().map(|other| Finding::warning("build", other.message, other.fix)).collect()
}

fn serves_an_agent(process: &Running, layout: &Layout) -> bool {
    let [program, arguments @ ..] = &process.arguments[..] else { return false };
    let has_other_profile = arguments.windows(2).any(|pair| pair[0] == "--profile" && pair[1] != layout.profile_name());
    layout.binary() == *program && !has_other_profile && arguments.iter().any(|word| word == "mcp" || word == "rpc")
}

fn runs_another_build(process: &Running, this: &Path) -> bool {
    // Linux keeps a running program readable after its file was replaced.
    if cfg!(target_os = "linux") {
        return differ(format!("/proc/{}/exe", process.pid).as_ref(), this);
    }
    let was_replaced = disk::modified(&process.program).is_none_or(|written| written > process.started + CLOCK_STEP);
    was_replaced || differ(&process.program, this)
}

/// The home's copy keeps its source's time, so the bytes seldom have to be read.
fn differ(one: &Path, other: &Path) -> bool {
    let stamp = |file: &Path| file.metadata().and_then(|found| Ok((found.len(), found.modified()?))).ok();
    stamp(one) != stamp(other) && disk::has_same_bytes(one, other).is_ok_and(|is_same| !is_same)
}
