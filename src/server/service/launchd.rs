//! The macOS LaunchAgent.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::tool::ManagerTool;
use super::unit::{ServiceKind, ServiceManager, Unit, UnitView};
use super::{names, template};
use crate::error::{Code, Error, LogError, Result};
use crate::home::Context;
use crate::sys::{disk, os};

const TEMPLATE: &str = include_str!("../../../platform/launchd/agent.plist");
/// The domain of a graphical login, and the one that a user has without it.
const DOMAINS: [&str; 2] = ["gui", "user"];
/// launchctl's catch-all status. Among much else it means that the job is still being unloaded.
const BUSY: i32 = 5;
const UNLOAD_TIMEOUT: Duration = Duration::from_secs(25);
const RETRY: Duration = Duration::from_millis(250);

pub struct Launchd;

impl ServiceManager for Launchd {
    fn unit(&self, context: &Context, known: Option<&Unit>) -> Result<Unit> {
        let name = match (names::chosen(context, "SEARXNG_LABEL")?, known) {
            (Some(label), _) => label.to_owned(),
            (None, Some(known)) => return Ok(known.clone()),
            (None, None) => names::for_profile(context, "com.searxng.server", '.'),
        };
        let session = known.and_then(|known| known.session.clone());
        Ok(Unit { kind: ServiceKind::Launchd, path: folder(context)?.join(format!("{name}.plist")), name, session })
    }

    fn present(&self, context: &Context) -> Vec<Unit> {
        let Ok(folder) = folder(context) else { return Vec::new() };
        let unit = |(name, path)| Unit { kind: ServiceKind::Launchd, name, path, session: None };
        names::stems(&folder, "plist").map(unit).collect()
    }

    fn reach(&self, context: &Context, unit: &mut Unit) -> Result<()> {
        let answers = |kind| launchctl(context).run(&["print", &domain(kind)?]).map(|_| kind);
        let kind = answers("gui").or_else(|_| answers("user")).map_err(|cause| Error {
            message: format!("launchd has no session for this user: {cause}"),
            hint: "log in to the Mac as this user, not through su or sudo".into(),
            ..cause
        })?;
        unit.session = Some(kind.into());
        Ok(())
    }

    fn render(&self, context: &Context, unit: &Unit) -> Result<String> {
        let layout = &context.layout;
        let [program, home] = [&layout.binary(), layout.home()].map(|path| template::xml(&path.to_string_lossy()));
        let session = if session(unit) == "gui" { "Aqua" } else { "Background" };
        let name = template::xml(&unit.name);
        let values = [("name", &*name), ("program", &program), ("home", &home), ("session", session)];
        Ok(template::fill(TEMPLATE, layout, &values))
    }

    fn register(&self, context: &Context, unit: &Unit) -> Result<()> {
        unload(context, unit)?;
        // Being disabled is remembered outside the file, and makes loading fail.
        launchctl(context).run(&["enable", &target(session(unit), &unit.name)?])?;
        load(context, unit)?;
        if session(unit) != "gui" {
            context.events.notice(
                "There is no graphical login, so the agent runs in your background session. \
                 After a reboot, log in or run `searxng-bootstrap start`",
            );
        }
        Ok(())
    }

    fn remove(&self, context: &Context, unit: &Unit) -> Result<()> {
        unload(context, unit).log_error();
        disk::remove(&unit.path)
    }

    fn start(&self, context: &Context, unit: &Unit) -> Result<()> {
        if launchctl(context).ask(&["kickstart", &target(session(unit), &unit.name)?])?.succeeded() {
            return Ok(());
        }
        load(context, unit)
    }

    // The job stays loaded, because other programs restart it with `kickstart`.
    fn stop(&self, context: &Context, unit: &Unit) -> Result<()> {
        launchctl(context).ask(&["kill", "SIGTERM", &target(session(unit), &unit.name)?]).map(drop)
    }

    fn view(&self, context: &Context, unit: &Unit) -> Result<UnitView> {
        let answer = launchctl(context).ask(&["print", &target(session(unit), &unit.name)?])?;
        let state = answer.stdout.lines().find_map(|line| line.trim().strip_prefix("state = "));
        Ok(UnitView { enabled: answer.succeeded(), state: state.map(str::to_owned) })
    }
}

pub fn target(kind: &str, label: &str) -> Result<String> {
    Ok(format!("{}/{label}", domain(kind)?))
}

fn domain(kind: &str) -> Result<String> {
    Ok(format!("{kind}/{}", os::user_id().map_err(|cause| Error::io("find this user's id", &cause))?))
}

fn session(unit: &Unit) -> &str {
    unit.session.as_deref().unwrap_or("gui")
}

fn load(context: &Context, unit: &Unit) -> Result<()> {
    let deadline = Instant::now() + UNLOAD_TIMEOUT / 2;
    loop {
        let answer = launchctl(context).ask(&["bootstrap", &domain(session(unit))?, &unit.path.to_string_lossy()])?;
        if answer.status != Some(BUSY) || Instant::now() >= deadline {
            return answer.require().map(drop);
        }
        std::thread::sleep(RETRY);
    }
}

// `bootout` returns before the job has ended, and until then the job holds its port.
fn unload(context: &Context, unit: &Unit) -> Result<()> {
    let launchctl = launchctl(context);
    let deadline = Instant::now() + UNLOAD_TIMEOUT;
    for kind in DOMAINS {
        let target = target(kind, &unit.name)?;
        launchctl.ask(&["bootout", &target])?;
        while launchctl.ask(&["print", &target])?.succeeded() {
            if Instant::now() >= deadline {
                let message = format!("launchd does not unload {target}");
                return Err(Error::new(Code::ServiceFailed, message, launchctl.hint));
            }
            std::thread::sleep(RETRY);
        }
    }
    Ok(())
}

fn launchctl(context: &Context) -> ManagerTool<'_> {
    let hint = "check that searxng-bootstrap is allowed under Login Items in System Settings; \
                `--service none` runs SearXNG without a service";
    ManagerTool::new(context, "launchctl", hint)
}

fn folder(context: &Context) -> Result<PathBuf> {
    Ok(names::user_home(context)?.join("Library").join("LaunchAgents"))
}
