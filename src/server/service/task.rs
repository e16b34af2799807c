//! The Windows logon task. schtasks speaks the user's language, so only its status and XML are read.

use super::tool::ManagerTool;
use super::unit::{ServiceKind, ServiceManager, Unit, UnitView};
use super::{names, template, windowless};
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::sys::{disk, os};

const TEMPLATE: &str = include_str!("../../../platform/windows/task.xml");

pub struct Scheduler;

impl ServiceManager for Scheduler {
    // All users of a machine share one set of task names.
    fn unit(&self, context: &Context, known: Option<&Unit>) -> Result<Unit> {
        let name = format!("{}@{}", names::for_profile(context, "searxng", '-'), user_name(context));
        let path = context.layout.state().join("task.xml");
        Ok(known.cloned().unwrap_or(Unit { kind: ServiceKind::Task, name, path, session: None }))
    }

    // Asking takes a process, so it waits for a sign that a task was once installed from this home.
    fn present(&self, context: &Context) -> Vec<Unit> {
        self.unit(context, None).into_iter().filter(|_| windowless::path(&context.layout).exists()).collect()
    }

    fn reach(&self, context: &Context, unit: &mut Unit) -> Result<()> {
        schtasks(context).ask(&["/query", "/tn", &unit.name, "/xml"]).map(drop)
    }

    fn render(&self, context: &Context, _unit: &Unit) -> Result<String> {
        let layout = &context.layout;
        let home = layout.home().to_string_lossy();
        let program = windowless::path(layout).to_string_lossy().into_owned();
        // Task Scheduler expands %NAME%, and has no way to escape it.
        let mut enclosed = program.split('%').skip(1).take(program.matches('%').count().saturating_sub(1));
        if let Some(name) = enclosed.find(|name| context.env.raw(name).is_some()) {
            let message = format!("Task Scheduler would read %{name}% in {home} as a variable");
            return Err(Error::new(Code::ServiceFailed, message, "choose another --home, or use --service none"));
        }
        // The root of a drive ends in a backslash, which would escape the closing quote.
        let home = if home.ends_with('\\') { format!("{home}\\") } else { home.into_owned() };
        let [program, home, user] = [program, home, account(context)].map(|text| template::xml(&text));
        Ok(template::fill(TEMPLATE, layout, &[("program", &program), ("home", &home), ("user", &user)]))
    }

    fn namesake(&self, context: &Context, unit: &Unit) -> Option<String> {
        registered(context, unit).ok().flatten()
    }

    fn register(&self, context: &Context, unit: &Unit) -> Result<()> {
        schtasks(context).run(&["/create", "/tn", &unit.name, "/xml", &unit.path.to_string_lossy(), "/f"]).map(drop)
    }

    fn remove(&self, context: &Context, unit: &Unit) -> Result<()> {
        let signature = template::signature(&context.layout);
        if self.namesake(context, unit).is_some_and(|text| text.contains(&signature)) {
            self.stop(context, unit)?;
            schtasks(context).run(&["/delete", "/tn", &unit.name, "/f"])?;
        }
        disk::remove(&unit.path)
    }

    fn start(&self, context: &Context, unit: &Unit) -> Result<()> {
        // The task needs a desktop logon. Without one, `/run` reports success and nothing runs.
        if context.env.raw("SSH_CONNECTION").is_some() {
            let hint = "it starts at the next logon to the desktop";
            return Err(Error::new(Code::ServiceFailed, format!("{unit} cannot be started over SSH"), hint));
        }
        // A run is ignored while the last one is still exiting.
        self.stop(context, unit)?;
        schtasks(context).run(&["/run", "/tn", &unit.name]).map(drop)
    }

    fn stop(&self, context: &Context, unit: &Unit) -> Result<()> {
        schtasks(context).ask(&["/end", "/tn", &unit.name]).map(drop)
    }

    fn view(&self, context: &Context, unit: &Unit) -> Result<UnitView> {
        let enabled = registered(context, unit)?.is_some_and(|text| !text.contains("<Enabled>false</Enabled>"));
        Ok(UnitView { enabled, state: None })
    }
}

fn registered(context: &Context, unit: &Unit) -> Result<Option<String>> {
    let answer = schtasks(context).ask(&["/query", "/tn", &unit.name, "/xml"])?;
    Ok(answer.require().ok().filter(|text| text.contains("<Task")))
}

// A SID, unlike DOMAIN\name, is right for every kind of account. Other systems only print the task.
fn account(context: &Context) -> String {
    os::user_id().ok().filter(|id| id.starts_with("S-")).unwrap_or_else(|| user_name(context).to_owned())
}

fn user_name(context: &Context) -> &str {
    context.env.get("USERNAME").or_else(|| context.env.get("USER")).unwrap_or("user")
}

fn schtasks(context: &Context) -> ManagerTool<'_> {
    let hint = "a policy may forbid scheduled tasks on this machine; `--service none` runs SearXNG without one";
    ManagerTool::new(context, "schtasks", hint)
}
