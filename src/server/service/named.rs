//! Restarts a service that the user set up, given its name.

use std::time::{Duration, Instant};

use super::launchd;
use super::tool::ManagerTool;
use crate::error::{Code, Error, Result};
use crate::home::Context;

const HINT: &str = "check that name in the `ensure` options, or start the instance yourself";
const STOP_TIMEOUT: Duration = Duration::from_secs(15);
/// ERROR_SERVICE_ALREADY_RUNNING, which `sc start` also gives while the service is stopping.
const STILL_RUNNING: i32 = 1056;

#[derive(Clone, Debug)]
pub enum NamedService {
    SystemdUnit(String),
    LaunchAgent(String),
    WindowsTask(String),
    WindowsService(String),
}

impl NamedService {
    pub fn is_native(&self) -> bool {
        match self {
            Self::SystemdUnit(_) => cfg!(target_os = "linux"),
            Self::LaunchAgent(_) => cfg!(target_os = "macos"),
            Self::WindowsTask(_) | Self::WindowsService(_) => cfg!(windows),
        }
    }
}

/// Returns once the manager has taken the order; the server may not answer yet.
pub fn restart_named(context: &Context, named: NamedService) -> Result<()> {
    let tool = |program| ManagerTool::new(context, program, HINT);
    match &named {
        NamedService::SystemdUnit(name) => {
            let systemctl = tool("systemctl");
            let name = checked(name)?;
            let as_system = || systemctl.run(&["--no-ask-password", "restart", name]);
            either(systemctl.run(&["--user", "restart", name]), as_system)
        }
        NamedService::LaunchAgent(label) => {
            let label = checked(label)?;
            let kick = |domain| tool("launchctl").run(&["kickstart", "-k", &launchd::target(domain, label)?]);
            either(kick("gui"), || kick("user"))
        }
        NamedService::WindowsTask(name) => {
            tool("schtasks").ask(&["/end", "/tn", checked(name)?])?;
            tool("schtasks").run(&["/run", "/tn", name]).map(drop)
        }
        NamedService::WindowsService(name) => {
            let stopping = tool("sc").ask(&["stop", checked(name)?])?.succeeded();
            let deadline = Instant::now() + STOP_TIMEOUT;
            loop {
                let answer = tool("sc").ask(&["start", name])?;
                if !stopping || answer.status != Some(STILL_RUNNING) || Instant::now() > deadline {
                    return answer.require().map(drop);
                }
                std::thread::sleep(Duration::from_millis(250));
            }
        }
    }
}

fn either(first: Result<String>, second: impl FnOnce() -> Result<String>) -> Result<()> {
    let both = |first: Error, second: Error| Error { message: format!("{first}; {second}"), ..first };
    first.or_else(|first| second().map_err(|second| both(first, second))).map(drop)
}

// A manager would take such a name for an option, or for a pattern that matches other services.
fn checked(name: &str) -> Result<&str> {
    if name.is_empty() || name.starts_with(['-', '/']) || name.contains(['*', '?', '[']) {
        return Err(Error::new(Code::InvalidConfig, format!("{name:?} is not the name of one service"), HINT));
    }
    Ok(name)
}
