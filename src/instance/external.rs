//! Searches through existing instances: fails over among them, and restarts one if told how.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Connection;
use super::call::{Ask, Call};
use super::command::OwnedCommand;
use super::recovery::{self, Recovery};
use super::restart::Restart;
use crate::config::{Config, Endpoint};
use crate::error::{Code, Error, Remedy, Result};
use crate::home::Context;
use crate::provider::{Access, Reply, SearxngClient, neighbour_of};
use crate::settings::proxy;
use crate::sys::http::ProxyRule;
use crate::sys::sync::locked;

#[derive(Default)]
pub struct External {
    nodes: Mutex<Vec<Arc<EndpointState>>>,
    recovery: Recovery,
    command: OwnedCommand,
}

struct EndpointState {
    client: Arc<SearxngClient>,
    proxies: ProxyRule,
    failed_at: Mutex<Option<Instant>>,
}

/// All that makes two requests the same request, for the cache.
pub fn identity(call: &Call) -> Result<String> {
    let describe = |endpoint: &Endpoint| {
        let credential = Access::to(call.context, call.config, endpoint)?.credential;
        Ok(format!("{} {:?}\n", endpoint.name(), credential.map(|sent| (sent.header, sent.value))))
    };
    let endpoints: String = call.config.endpoints()?.iter().map(describe).collect::<Result<_>>()?;
    Ok(format!("{endpoints}{} {}", call.config.follow_redirects, call.config.forwarded_for))
}

impl External {
    pub fn request(self: &Arc<Self>, call: &Call, ask: Ask) -> Result<Reply> {
        let nodes = self.nodes(call)?;
        let can_restart = Restart::for_search(call.context, call.config, &self.command).is_some();
        let outcome = match fail_over(call, &nodes, ask) {
            Err(down) if can_restart && matches!(down.code, Code::Unreachable | Code::InstanceError) => {
                let external = self.clone();
                let first = nodes[0].clone();
                let restarted = self
                    .recovery
                    .share(call, move |context, config| external.revive(context, config, first.client.clone()));
                let both = |error: Error| Error { message: format!("{down}; {error}"), ..error };
                restarted.map_err(both).and_then(|()| fail_over(call, &nodes[..1], ask))
            }
            outcome => outcome,
        };
        outcome.map_err(|error| with_neighbour(call, &nodes, error))
    }

    pub fn close(&self) {
        self.command.end();
    }

    fn nodes(&self, call: &Call) -> Result<Vec<Arc<EndpointState>>> {
        let proxies = proxy::rule(call.context, call.config)?;
        let mut known = locked(&self.nodes);
        known.retain(|node| node.proxies == proxies);
        let node = |endpoint: Endpoint| match known.iter().find(|node| *node.client.endpoint() == endpoint) {
            Some(node) => Ok(node.clone()),
            None => SearxngClient::through(endpoint, proxies.clone(), &call.context.env).map(|client| {
                Arc::new(EndpointState { client: client.into(), proxies: proxies.clone(), failed_at: Mutex::default() })
            }),
        };
        let nodes: Vec<_> = call.config.endpoints()?.into_iter().map(node).collect::<Result<_>>()?;
        known.clone_from(&nodes);
        Ok(nodes)
    }

    fn revive(&self, context: &Context, config: &Config, client: Arc<SearxngClient>) -> Result<()> {
        let connection = Connection::through(context, config, client)?;
        match Restart::for_search(context, config, &self.command).filter(|restart| !restart.is_up(&connection)) {
            Some(restart) => recovery::unless_cooling_down(context, config, || restart.run(&connection)),
            None => Ok(()),
        }
    }
}

/// Asks in order, except that one which failed within the cooldown comes last.
fn fail_over(call: &Call, nodes: &[Arc<EndpointState>], ask: Ask) -> Result<Reply> {
    let cooldown = Duration::from_millis(call.config.ensure.retry_cooldown_ms);
    let mut order: Vec<_> = nodes.iter().collect();
    order.sort_by_cached_key(|node| locked(&node.failed_at).is_some_and(|time| time.elapsed() < cooldown));
    let mut failures: Vec<Error> = Vec::new();
    for (node, still_to_ask) in order.into_iter().zip((1..=nodes.len() as u32).rev()) {
        // One that hangs must leave time for the others.
        let share = Call { deadline: Instant::now() + call.time_left() / still_to_ask.min(2), ..*call };
        match ask(&share, &Connection::through(call.context, call.config, node.client.clone())?) {
            Ok(mut reply) => {
                *locked(&node.failed_at) = None;
                reply.notices.extend(failures.iter().map(|failure| format!("Another endpoint was used: {failure}.")));
                return Ok(reply);
            }
            Err(error) if matches!(error.code, Code::Cancelled | Code::InvalidQuery) => return Err(error),
            Err(error) => {
                *locked(&node.failed_at) = (error.code != Code::UnknownEngine).then(Instant::now);
                failures.push(error);
            }
        }
    }
    // The error of an endpoint that answered explains more than "unreachable".
    let clearest = failures.iter().find(|failure| failure.code != Code::Unreachable).unwrap_or(&failures[0]);
    let messages: Vec<_> = failures.iter().map(|failure| failure.message.as_str()).collect();
    Err(Error { message: messages.join("; "), ..clearest.clone() })
}

fn with_neighbour(call: &Call, nodes: &[Arc<EndpointState>], error: Error) -> Error {
    if !matches!(error.code, Code::Unreachable | Code::StartFailed) {
        return error;
    }
    let timeout = Duration::from_millis(call.config.ensure.probe_timeout_ms).min(call.time_left());
    match neighbour_of(nodes[0].client.endpoint(), &call.config.scan_ports(), timeout, &call.context.env) {
        Some(found) => Error {
            message: format!("{error}; a SearXNG answers at {found}"),
            hint: format!("if that is the one, run `searxng-bootstrap config set baseURL {found}`"),
            remedy: Some(Remedy::ChangeOption),
            ..error
        },
        None => error,
    }
}
