//! The instance that searches go to, asked directly: no cache, no pacing and no retry.

use std::time::{Duration, Instant};

use super::Catalogue;
use crate::config::{Config, Endpoint};
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::provider::{Access, Instance, Query, Reply};
use crate::supervise::{self, Lease, Start};

/// Covers a server that has to wake first.
const CONFIG_PATIENCE: Duration = Duration::from_secs(60);

pub struct Server {
    instance: Instance,
    access: Access,
    _lease: Option<Lease>,
}

impl Server {
    /// A managed server that was stopped runs until this is dropped.
    pub fn reach(context: &Context, config: &Config) -> Result<Self> {
        if config.is_external() {
            return Self::external(context, config);
        }
        let server = supervise::start(context, config, Start { explicit: false, leased: true, ..Start::BY_HAND })?;
        Ok(Self { _lease: server.lease, ..Self::managed(context, &server.url)? })
    }

    pub fn managed(context: &Context, url: &str) -> Result<Self> {
        let instance = Instance::new(Endpoint::parse(url)?, &context.env)?;
        Ok(Self { instance, access: Access::default(), _lease: None })
    }

    pub fn external(context: &Context, config: &Config) -> Result<Self> {
        Self::at(context, config, first_endpoint(config)?)
    }

    pub fn at(context: &Context, config: &Config, endpoint: Endpoint) -> Result<Self> {
        let access = Access::to(context, config, &endpoint)?;
        Ok(Self { instance: Instance::new(endpoint, &context.env)?, access, _lease: None })
    }

    pub fn name(&self) -> String {
        self.instance.endpoint().name()
    }

    pub fn catalogue(&self) -> Result<Catalogue> {
        self.catalogue_within(CONFIG_PATIENCE)
    }

    pub fn catalogue_within(&self, patience: Duration) -> Result<Catalogue> {
        Catalogue::of_instance(&self.instance.config(&self.access, Instant::now() + patience)?).ok_or_else(|| {
            let message = format!("{} does not list its engines at /config", self.name());
            Error::new(Code::NotJson, message, "check that this address is a SearXNG's")
        })
    }

    pub fn search(&self, query: &Query, patience: Duration) -> Result<Reply> {
        self.instance.search(query, &self.access, Instant::now() + patience)
    }
}

pub fn first_endpoint(config: &Config) -> Result<Endpoint> {
    config.endpoints()?.into_iter().next().ok_or_else(|| {
        Error::new(Code::InvalidConfig, "no instance is named", "run `searxng-bootstrap config set baseURL URL`")
    })
}
