//! Searches through the server that this program runs, and starts it when it is down.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::ask::ask;
use super::recovery::{self, Recovery, modified};
use super::{Job, locked};
use crate::config::{Config, Endpoint};
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::layout::Layout;
use crate::lock;
use crate::provider::{Access, Instance, Reply};
use crate::supervise::{self, Lease, Start};

/// How often one search goes on after the server died under it.
const MAX_LOSSES: usize = 2;
const LOOK_AT_LOG: &str = "try again; `searxng-bootstrap logs` shows what happened";

pub struct Managed {
    leases: bool,
    attachment: Mutex<Option<Arc<Attachment>>>,
    recovery: Recovery,
}

pub struct Attachment {
    instance: Instance,
    era: Era,
    _lease: Option<Lease>,
}

/// Changes whenever the server may have become another one. It takes a few system calls and no message.
#[derive(Debug, PartialEq)]
struct Era {
    is_running: bool,
    is_changing: bool,
    run_record: Option<SystemTime>,
    last_change: Option<SystemTime>,
}

impl Managed {
    pub(super) fn new(leases: bool) -> Self {
        Self { leases, attachment: Mutex::default(), recovery: Recovery::default() }
    }

    /// Starts the server or attaches to it, holds on to it, and returns its address.
    pub fn start(&self, context: &Context, config: &Config, explicit: bool) -> Result<String> {
        // Attaching without a lease would pin a server that is meant to end with its clients.
        let leased = self.leases || is_running(&context.layout);
        let patience = Duration::from_millis(config.ensure.startup_timeout_ms);
        let server = supervise::start(context, config, Start { explicit, leased, patience })?;
        // A server bound to this machine's LAN address is not to be reached through a proxy either.
        let instance = Instance::new(Endpoint::parse(&server.url)?, &Default::default())?;
        let attachment = Attachment { instance, era: Era::now(&context.layout), _lease: server.lease };
        *locked(&self.attachment) = Some(Arc::new(attachment));
        Ok(server.url)
    }

    /// Lets go of the server, which ends if it is leased and has no other client.
    pub fn release(&self) {
        *locked(&self.attachment) = None;
    }

    pub(super) fn attached(self: &Arc<Self>, job: &Job) -> Result<Arc<Attachment>> {
        let era = Era::now(&job.context.layout);
        match locked(&self.attachment).clone() {
            Some(attachment) if attachment.era == era && era.is_running => return Ok(attachment),
            _ => {}
        }
        self.attach(job)
    }

    pub(super) fn search(self: &Arc<Self>, job: &Job) -> Result<Reply> {
        let mut attachment = self.attached(job)?;
        let mut losses = 0;
        loop {
            match ask(job, &attachment.instance, &Access::default()) {
                Err(error) if error.code == Code::Unreachable && losses < MAX_LOSSES => losses += 1,
                Err(error) if matches!(error.code, Code::Unreachable | Code::InstanceError) => {
                    return Err(Error { hint: LOOK_AT_LOG.into(), ..error });
                }
                Ok(reply) if reply.is_empty() => return check_roster(job, &attachment.instance).map(|()| reply),
                outcome => return outcome,
            }
            attachment = self.attach(job)?;
        }
    }

    fn attach(self: &Arc<Self>, job: &Job) -> Result<Arc<Attachment>> {
        let managed = self.clone();
        self.recovery.share(job, move |context, config| {
            let start = || managed.start(context, config, false).map(drop);
            match is_running(&context.layout) {
                true => start(),
                false if config.ensure.enabled => recovery::unless_cooling_down(context, config, start),
                false => {
                    let hint = "run `searxng-bootstrap start`, or let searches do it with `searxng-bootstrap config unset ensure.enabled`";
                    Err(Error::new(Code::Unreachable, "SearXNG is not running, and ensure.enabled is false", hint))
                }
            }
        })?;
        let released = || Error::new(Code::Unreachable, "the options changed while SearXNG was starting", "try again");
        locked(&self.attachment).clone().ok_or_else(released)
    }
}

impl Attachment {
    pub(super) fn identity(&self) -> String {
        format!("{:?}", self.era)
    }
}

impl Era {
    fn now(layout: &Layout) -> Self {
        Self {
            is_running: is_running(layout),
            is_changing: lock::is_held(&layout.change_lock()),
            run_record: modified(&layout.run_record()),
            last_change: modified(&lock::signature_path(&layout.change_lock())),
        }
    }
}

fn is_running(layout: &Layout) -> bool {
    lock::is_held(&layout.run_lock())
}

/// With every engine off, SearXNG finds nothing and reports no failure.
fn check_roster(job: &Job, instance: &Instance) -> Result<()> {
    let catalogue =
        || instance.recent_catalogue().or_else(|| instance.catalogue(&Access::default(), job.deadline).ok()?);
    if job.query.engines.is_empty() && catalogue().is_some_and(|catalogue| !catalogue.has_enabled_engine()) {
        let hint = "switch some on with `searxng-bootstrap engines apply`";
        return Err(Error::new(Code::EnginesFailed, "there are no results because no engine is enabled", hint));
    }
    Ok(())
}
