//! Looks at the machine. It changes nothing, and decides nothing.

mod removable;
mod runtime;
mod server;

use std::net::IpAddr;
use std::path::PathBuf;
use std::rc::Rc;

pub use self::removable::{Installed, Locking, Removable};
pub use self::runtime::Runtime;
pub use self::server::RunningServer;
use super::check;
use super::request::{Goal, SetupRequest};
use super::supply::Supply;
use super::user_files::{self, Salvage};
use crate::agents::{clients, dsh};
use crate::config::{Config, OptionChange, ServiceChoice};
use crate::error::Result;
use crate::home::{Context, Layout, command};
use crate::instance::Instance;
use crate::server::service;
use crate::server::supervisor::{self, RunRecord};
use crate::sys::{disk, os};

/// A part that is not wanted is not looked at.
#[derive(Default)]
pub struct Facts {
    /// What an interrupted run left.
    pub leftovers: Removable,
    pub damaged_run_record: Removable,
    pub salvages: Vec<Salvage>,
    pub runtime: Option<Rc<Runtime>>,
    pub server: RunningServer,
    /// The server's address, if other machines can reach it.
    pub public_address: Option<IpAddr>,
    /// The flags that differ from the saved options.
    pub unsaved: Vec<OptionChange>,
    pub stale_binary: Option<PathBuf>,
    pub missing_link: Option<PathBuf>,
    pub service: Option<service::ServiceFacts>,
    pub dsh: Option<dsh::DshFacts>,
    pub clients: clients::ClientFacts,
    /// The settings are first-run ones, or soon will be, and no search has tried them through this proxy.
    pub is_unchecked: bool,
    /// For a clean.
    pub installed: Option<Installed>,
}

impl Facts {
    pub fn observe(
        context: &Context,
        request: &SetupRequest,
        config: &Config,
        supply: &Supply,
        locking: Locking,
    ) -> Result<Self> {
        let layout = &context.layout;
        let SetupRequest { goal, wanted, .. } = request;
        let mut facts = Self::default();
        if *goal == Goal::Repaired {
            facts.salvages = user_files::observe(context, config)?;
        }
        if wanted.runtime.is_some() && !goal.is_absent() {
            facts.runtime = Some(Runtime::observe(context, request, config, supply, &facts.salvages)?.into());
            facts.public_address = Some(config.bind_address()).filter(|address| !address.is_loopback());
        }
        facts.server = RunningServer::observe(context, wanted.server, config, facts.runtime.as_deref())?;
        if wanted.service {
            let choice = if goal.is_absent() { ServiceChoice::None } else { config.service };
            let deep = *goal != Goal::Prepared;
            let print = locking == Locking::Print;
            facts.service = Some(service::observe(context, &service::ServiceRequest { choice, deep, print })?);
        }
        if let Some(goal) = wanted.dsh {
            facts.dsh = Some(dsh::observe(context, config, goal)?);
        }
        if let Some(goal) = &wanted.clients {
            facts.clients = clients::observe(context, goal)?;
        }
        // The program that runs now may lie in the cache of uvx or npx, or among the user's downloads.
        let needs_binary = wanted.binary || facts.dsh.as_ref().is_some_and(|dsh| dsh.needs_binary);
        if needs_binary && !goal.is_absent() {
            facts.stale_binary = (!binary_is_current(layout)).then(|| layout.binary());
            facts.missing_link = command::missing_link(context);
        }
        facts.leftovers = removable::leftovers(layout, locking)?;
        if let Goal::Absent { purge } = *goal {
            let report = supervisor::report(context)?;
            facts.installed = Some(Installed::observe(context, config, wanted, purge, report.as_ref())?);
        }
        if *goal == Goal::Repaired && facts.server.is_down() && RunRecord::is_damaged(layout)? {
            facts.damaged_run_record = Removable::at(vec![layout.run_record()]);
        }
        let instance = Instance::new(context, config);
        let is_due = || check::is_due(instance) || (request.has_new_proxy && check::chooses_by_test(instance));
        facts.is_unchecked = wanted.check && facts.runtime.is_some() && is_due();
        facts.unsaved = Config::unsaved(layout, &request.flags)?;
        Ok(facts)
    }
}

fn binary_is_current(layout: &Layout) -> bool {
    let Ok(this) = std::env::current_exe() else { return false };
    let copy = layout.binary();
    let is_same = || this == copy || disk::has_same_bytes(&this, &copy).unwrap_or(false);
    copy.metadata().is_ok_and(|found| os::is_executable(&found)) && is_same()
}
