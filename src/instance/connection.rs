//! One endpoint, asked directly: no cache, no pacing and no retry.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::config::{Config, Endpoint};
use crate::error::Result;
use crate::home::Context;
use crate::provider::{Access, Catalogue, Query, Reply, SearxngClient};
use crate::server::supervisor::{Attached, Lease, Report};
use crate::settings::proxy;

/// Covers a server that has to wake first.
const CONFIG_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Connection {
    pub client: Arc<SearxngClient>,
    pub access: Access,
    /// What the managed server said of itself when it was attached to.
    pub(super) serving: Option<Report>,
    _lease: Option<Lease>,
}

impl Connection {
    pub fn managed(url: &str, lease: Option<Lease>) -> Result<Self> {
        Ok(Self { client: SearxngClient::local(url)?.into(), access: Access::default(), serving: None, _lease: lease })
    }

    pub(super) fn attached(server: Attached) -> Result<Self> {
        Ok(Self { serving: Some(server.report), ..Self::managed(&server.url, server.lease)? })
    }

    /// To a managed server that is not held on to.
    pub(super) fn reported(report: Report) -> Result<Self> {
        let connection = Self::managed(&report.url(), None)?;
        Ok(Self { serving: Some(report), ..connection })
    }

    pub fn external(context: &Context, config: &Config, endpoint: Endpoint) -> Result<Self> {
        Self::through(
            context,
            config,
            SearxngClient::through(endpoint, proxy::rule(context, config)?, &context.env)?.into(),
        )
    }

    /// To an existing instance, over the open connections of `client`.
    pub(super) fn through(context: &Context, config: &Config, client: Arc<SearxngClient>) -> Result<Self> {
        Ok(Self { access: Access::to(context, config, client.endpoint())?, client, serving: None, _lease: None })
    }

    pub fn name(&self) -> String {
        self.client.endpoint().name()
    }

    pub fn catalogue(&self) -> Result<Catalogue> {
        self.catalogue_within(CONFIG_TIMEOUT)
    }

    pub fn catalogue_within(&self, timeout: Duration) -> Result<Catalogue> {
        self.client.catalogue(&self.access, Instant::now() + timeout).map(Arc::unwrap_or_clone)
    }

    pub fn search(&self, query: &Query, timeout: Duration) -> Result<Reply> {
        self.client.search(query, &self.access, Instant::now() + timeout)
    }
}
