//! The connections that the searches of one process share, and that come back by themselves.

use std::sync::Arc;

use super::call::{Ask, Call};
use super::external::{self, External};
use super::managed::Managed;
use super::{Instance, InstanceKind};
use crate::error::Result;
use crate::provider::Reply;
use crate::runtime::updates::UpdateRecord;

pub struct Pool {
    pub managed: Arc<Managed>,
    external: Arc<External>,
}

impl Pool {
    /// With `leases`, a server that it starts ends with its last client. Otherwise it stays.
    pub fn new(leases: bool) -> Self {
        Self { managed: Arc::new(Managed::new(leases)), external: Arc::default() }
    }

    /// Changes whenever the same query could get another reply.
    pub fn identity(&self, call: &Call) -> Result<String> {
        match call.instance().kind {
            InstanceKind::Managed => self.managed.identity(call),
            InstanceKind::External => external::identity(call),
        }
    }

    /// Starts, restarts or fails over until `ask` has reached a server.
    pub fn request(&self, call: &Call, ask: Ask) -> Result<Reply> {
        match call.instance().kind {
            InstanceKind::Managed => {
                let blame = |error| UpdateRecord::blame_recent_switch(&call.context.layout, error);
                self.managed.request(call, ask).map_err(blame)
            }
            InstanceKind::External => self.external.request(call, ask),
        }
    }

    /// The address of the instance in use. The managed server is started and held on to.
    pub fn start(&self, instance: Instance) -> Result<String> {
        match instance.endpoint()? {
            Some(endpoint) => Ok(endpoint.name()),
            None => self.managed.start(instance.context, instance.config, false),
        }
    }

    /// Ends the command that `ensure.command` started.
    pub fn close(&self) {
        self.external.close();
    }
}
