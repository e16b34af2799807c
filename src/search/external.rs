//! Searches through existing instances: fails over among them, and restarts one if told how.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::ask::ask;
use super::command::OwnedCommand;
use super::recovery::{self, Recovery};
use super::{Job, locked};
use crate::config::{Config, Endpoint, Ensure};
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::provider::{Access, Instance, Reply, neighbour_of};
use crate::service::{Named, restart_named};

#[derive(Default)]
pub struct External {
    nodes: Mutex<HashMap<String, Arc<Node>>>,
    recovery: Recovery,
    command: OwnedCommand,
}

struct Node {
    instance: Instance,
    failed_at: Mutex<Option<Instant>>,
}

/// All that makes two requests the same request, for the cache.
pub fn identity(job: &Job) -> Result<String> {
    let describe = |endpoint: &Endpoint| {
        let credential = Access::to(job.context, job.config, endpoint)?.credential;
        Ok(format!("{} {:?}\n", endpoint.name(), credential.map(|sent| (sent.header, sent.value))))
    };
    let endpoints: String = job.config.endpoints()?.iter().map(describe).collect::<Result<_>>()?;
    Ok(format!("{endpoints}{} {}", job.config.follow_redirects, job.config.forwarded_for))
}

impl External {
    pub(super) fn search(self: &Arc<Self>, job: &Job) -> Result<Reply> {
        let nodes = self.nodes(job)?;
        let ensure = &job.config.ensure;
        let can_restart = ensure.enabled && (ensure.command.is_some() || !services(ensure).is_empty());
        let outcome = match fail_over(job, &nodes) {
            Err(down) if can_restart && matches!(down.code, Code::Unreachable | Code::InstanceError) => {
                let (external, first) = (self.clone(), nodes[0].clone());
                let restarted =
                    self.recovery.share(job, move |context, config| external.revive(context, config, &first.instance));
                let both = |error: Error| Error { message: format!("{down}; {error}"), ..error };
                restarted.map_err(both).and_then(|()| fail_over(job, &nodes[..1]))
            }
            outcome => outcome,
        };
        outcome.map_err(|error| with_neighbour(job, &nodes, error))
    }

    pub fn close(&self) {
        self.command.end();
    }

    fn nodes(&self, job: &Job) -> Result<Vec<Arc<Node>>> {
        let mut known = locked(&self.nodes);
        let node = |endpoint: Endpoint| match known
            .get(&endpoint.name())
            .filter(|node| *node.instance.endpoint() == endpoint)
        {
            Some(node) => Ok(node.clone()),
            None => {
                Ok(Arc::new(Node { instance: Instance::new(endpoint, &job.context.env)?, failed_at: Mutex::default() }))
            }
        };
        let nodes: Vec<_> = job.config.endpoints()?.into_iter().map(node).collect::<Result<_>>()?;
        *known = nodes.iter().map(|node| (node.instance.endpoint().name(), node.clone())).collect();
        Ok(nodes)
    }

    fn revive(&self, context: &Context, config: &Config, instance: &Instance) -> Result<()> {
        let (ensure, access) = (&config.ensure, Access::to(context, config, instance.endpoint())?);
        let is_up = || instance.is_up(&ensure.health_path, &access, Duration::from_millis(ensure.probe_timeout_ms));
        if is_up() {
            return Ok(());
        }
        recovery::unless_cooling_down(context, config, || {
            let is_owned = self.restart(context, config)?;
            let deadline = Instant::now() + Duration::from_millis(ensure.startup_timeout_ms);
            while !is_up() {
                if let Some(status) = self.command.failure().filter(|_| is_owned) {
                    return Err(restart_failed(format!("ensure.command ended with {status}")));
                }
                if Instant::now() >= deadline {
                    let (path, limit) = (&ensure.health_path, ensure.startup_timeout_ms);
                    return Err(restart_failed(format!(
                        "it was restarted, but {path} did not answer within {limit} ms"
                    )));
                }
                std::thread::sleep(Duration::from_millis(ensure.probe_interval_ms));
            }
            Ok(())
        })
    }

    /// Gives the order to the first service manager that takes it, else runs the command and says so.
    fn restart(&self, context: &Context, config: &Config) -> Result<bool> {
        let mut refusals = Vec::new();
        for service in services(&config.ensure) {
            match restart_named(context, service) {
                Ok(()) => return Ok(false),
                Err(error) => refusals.push(error.message),
            }
        }
        match config.ensure.command.as_deref().map(|program| self.command.start(program, config)) {
            Some(Ok(())) => return Ok(true),
            outcome => refusals.extend(outcome.and_then(Result::err).map(|error| error.message)),
        }
        Err(restart_failed(format!("the restart failed: {}", refusals.join("; "))))
    }
}

/// Asks in order, except that one which failed within the cooldown comes last.
fn fail_over(job: &Job, nodes: &[Arc<Node>]) -> Result<Reply> {
    let cooldown = Duration::from_millis(job.config.ensure.retry_cooldown_ms);
    let mut order: Vec<_> = nodes.iter().collect();
    order.sort_by_cached_key(|node| locked(&node.failed_at).is_some_and(|time| time.elapsed() < cooldown));
    let mut failures: Vec<Error> = Vec::new();
    for (node, still_to_ask) in order.into_iter().zip((1..=nodes.len() as u32).rev()) {
        // One that hangs must leave time for the others.
        let share = Job { deadline: Instant::now() + job.time_left() / still_to_ask.min(2), ..*job };
        match ask(&share, &node.instance, &Access::to(job.context, job.config, node.instance.endpoint())?) {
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
    // An endpoint that answered has more to say than one that did not.
    let telling = failures.iter().find(|failure| failure.code != Code::Unreachable).unwrap_or(&failures[0]);
    let messages: Vec<_> = failures.iter().map(|failure| failure.message.as_str()).collect();
    Err(Error { message: messages.join("; "), ..telling.clone() })
}

fn services(ensure: &Ensure) -> Vec<Named> {
    let named = [
        ensure.systemd_unit.clone().map(Named::SystemdUnit),
        ensure.launch_agent.clone().map(Named::LaunchAgent),
        ensure.windows_task.clone().map(Named::WindowsTask),
        ensure.windows_service.clone().map(Named::WindowsService),
    ];
    named.into_iter().flatten().collect()
}

fn restart_failed(message: String) -> Error {
    Error::new(
        Code::StartFailed,
        message,
        "check the `ensure` options in `searxng-bootstrap config list`, or start the instance yourself",
    )
}

fn with_neighbour(job: &Job, nodes: &[Arc<Node>], error: Error) -> Error {
    if !matches!(error.code, Code::Unreachable | Code::StartFailed) {
        return error;
    }
    let patience = Duration::from_millis(job.config.ensure.probe_timeout_ms).min(job.time_left());
    match neighbour_of(nodes[0].instance.endpoint(), &job.config.scan_ports(), patience, &job.context.env) {
        Some(found) => Error {
            message: format!("{error}; a SearXNG answers at {found}"),
            hint: format!("if that is the one, run `searxng-bootstrap config set baseURL {found}`"),
            ..error
        },
        None => error,
    }
}
