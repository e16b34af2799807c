//! The systemd user unit.

use std::fs;
use std::path::{Path, PathBuf};

use super::tool::ManagerTool;
use super::unit::{ServiceKind, ServiceManager, Unit, UnitView};
use super::{names, template};
use crate::error::{Error, LogError, Result};
use crate::home::Context;
use crate::sys::disk;

const TEMPLATE: &str = include_str!("../../../platform/systemd/searxng.service");
const RUNTIME_FOLDER: &str = "XDG_RUNTIME_DIR";
/// A unit in the user's own folder would hide a namesake in one of these.
const SHARED_FOLDERS: [&str; 3] = ["/etc/systemd/user", "/usr/local/lib/systemd/user", "/usr/lib/systemd/user"];

pub struct Systemd;

impl ServiceManager for Systemd {
    fn unit(&self, context: &Context, known: Option<&Unit>) -> Result<Unit> {
        let stem = match (names::chosen(context, "SEARXNG_UNIT")?, known) {
            (Some(name), _) => name.strip_suffix(".service").unwrap_or(name).to_owned(),
            (None, Some(known)) => return Ok(known.clone()),
            (None, None) => names::for_profile(context, "searxng", '-'),
        };
        let name = format!("{stem}.service");
        let session = known.and_then(|known| known.session.clone());
        Ok(Unit { kind: ServiceKind::Systemd, path: folder(context)?.join(&name), name, session })
    }

    fn present(&self, context: &Context) -> Vec<Unit> {
        let Ok(folder) = folder(context) else { return Vec::new() };
        let unit =
            |(stem, path)| Unit { kind: ServiceKind::Systemd, name: format!("{stem}.service"), path, session: None };
        names::stems(&folder, "service").map(unit).collect()
    }

    fn reach(&self, context: &Context, unit: &mut Unit) -> Result<()> {
        systemctl(context, unit).run(&["--user", "show", "--property=Version"]).map_err(|cause| Error {
            message: format!("no systemd user manager answers: {cause}"),
            hint: "run `loginctl enable-linger` and log in directly, not through su or sudo; \
                   in WSL, turn systemd on in /etc/wsl.conf"
                .into(),
            ..cause
        })?;
        unit.session = context.env.get(RUNTIME_FOLDER).map(str::to_owned).or(unit.session.take());
        Ok(())
    }

    fn render(&self, context: &Context, unit: &Unit) -> Result<String> {
        let layout = &context.layout;
        let program = program(&layout.binary().to_string_lossy());
        let home = argument(&layout.home().to_string_lossy());
        Ok(template::fill(TEMPLATE, layout, &[("name", &unit.name), ("program", &program), ("home", &home)]))
    }

    fn namesake(&self, context: &Context, unit: &Unit) -> Option<String> {
        let personal = names::user_home(context).ok().map(|home| home.join(".local/share/systemd/user"));
        let mut folders = personal.into_iter().chain(SHARED_FOLDERS.map(PathBuf::from));
        folders.find_map(|folder| fs::read_to_string(folder.join(&unit.name)).ok()).filter(|_| !unit.path.exists())
    }

    fn register(&self, context: &Context, unit: &Unit) -> Result<()> {
        let systemctl = systemctl(context, unit);
        systemctl.run(&["--user", "daemon-reload"])?;
        systemctl.run(&["--user", "enable", &unit.name])?;
        self.stop(context, unit)?;
        if let Some(user) = context.env.get("USER")
            && !Path::new("/var/lib/systemd/linger").join(user).exists()
        {
            context.events.notice(
                "SearXNG runs while you are logged in. `loginctl enable-linger` starts it at boot and keeps it after logout",
            );
        }
        Ok(())
    }

    // The files alone define a unit, so it can be removed from a session that has no bus.
    fn remove(&self, context: &Context, unit: &Unit) -> Result<()> {
        let systemctl = systemctl(context, unit);
        systemctl.ask(&["--user", "disable", "--now", &unit.name]).log_error();
        let link = unit.path.with_file_name("default.target.wants").join(&unit.name);
        disk::remove(&link)?;
        disk::remove(&unit.path)?;
        for folder in link.ancestors().skip(1).take(3) {
            fs::remove_dir(folder).log_error();
        }
        systemctl.ask(&["--user", "daemon-reload"]).log_error();
        systemctl.ask(&["--user", "reset-failed", &unit.name]).log_error();
        Ok(())
    }

    fn start(&self, context: &Context, unit: &Unit) -> Result<()> {
        let systemctl = systemctl(context, unit);
        // Not `start`: that does nothing while the last supervisor, its lock released, is still exiting.
        let restart = ["--user", "restart", &unit.name];
        if systemctl.ask(&restart)?.succeeded() {
            return Ok(());
        }
        // Too many starts in a row lock a unit out until this.
        systemctl.ask(&["--user", "reset-failed", &unit.name])?;
        systemctl.run(&restart).map(drop)
    }

    fn stop(&self, context: &Context, unit: &Unit) -> Result<()> {
        systemctl(context, unit).run(&["--user", "stop", &unit.name]).map(drop)
    }

    fn view(&self, context: &Context, unit: &Unit) -> Result<UnitView> {
        let shown =
            systemctl(context, unit).run(&["--user", "show", "--property=ActiveState,UnitFileState", &unit.name])?;
        let property = |prefix| shown.lines().find_map(|line| line.strip_prefix(prefix));
        let enabled = property("UnitFileState=") == Some("enabled");
        Ok(UnitView { enabled, state: property("ActiveState=").map(str::to_owned) })
    }
}

// MCP clients and cron strip the variable that leads to the user's manager.
fn systemctl<'a>(context: &'a Context, unit: &'a Unit) -> ManagerTool<'a> {
    let hint = "`journalctl --user -e` says more; `--service none` runs SearXNG without a service";
    let fallback_variable = unit.session.as_deref().map(|folder| (RUNTIME_FOLDER, folder));
    ManagerTool { fallback_variable, ..ManagerTool::new(context, "systemctl", hint) }
}

fn folder(context: &Context) -> Result<PathBuf> {
    let config = context.env.get("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let config = config.map_or_else(|| names::user_home(context).map(|home| home.join(".config")), Ok)?;
    Ok(config.join("systemd").join("user"))
}

// In the first word, systemd leaves `$` alone and refuses quotes and backslashes however they are escaped.
fn program(path: &str) -> String {
    if path.contains(['"', '\'', '\\']) {
        return format!(r#"/bin/sh -c 'exec "$$@"' sh "{}""#, argument(path));
    }
    format!("\"{}\"", path.replace('%', "%%"))
}

fn argument(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$")
}
