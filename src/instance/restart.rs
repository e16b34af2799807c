//! Restarts an existing instance as the `ensure` options say.

use std::time::{Duration, Instant};

use super::Connection;
use super::command::OwnedCommand;
use crate::config::{Config, Ensure};
use crate::error::{Code, Error, Remedy, Result};
use crate::home::Context;
use crate::server::service::{NamedService, restart_named};

pub struct Restart<'a> {
    context: &'a Context,
    config: &'a Config,
    services: Vec<NamedService>,
    command: Option<(&'a OwnedCommand, &'a str)>,
}

impl<'a> Restart<'a> {
    /// By any way that the options name, if there is one.
    pub fn for_search(context: &'a Context, config: &'a Config, owned: &'a OwnedCommand) -> Option<Self> {
        let command = config.ensure.command.as_deref().map(|program| (owned, program));
        Self { context, config, services: services(&config.ensure), command }.if_possible()
    }

    /// Only by this system's service manager: `ensure.command` cannot end a server that it did not start.
    pub fn for_edit(context: &'a Context, config: &'a Config) -> Option<Self> {
        let services = services(&config.ensure).into_iter().filter(NamedService::is_native).collect();
        Self { context, config, services, command: None }.if_possible()
    }

    fn if_possible(self) -> Option<Self> {
        (self.config.ensure.enabled && (self.command.is_some() || !self.services.is_empty())).then_some(self)
    }

    /// Returns once the instance answers.
    pub fn run(&self, connection: &Connection) -> Result<()> {
        let Ensure { health_path, startup_timeout_ms, probe_interval_ms, .. } = &self.config.ensure;
        let started = self.give_order()?;
        let deadline = Instant::now() + Duration::from_millis(*startup_timeout_ms);
        while !self.is_up(connection) {
            if let Some(status) = started.and_then(OwnedCommand::failure) {
                return Err(failed(format!("ensure.command ended with {status}")));
            }
            if Instant::now() >= deadline {
                let cause = format!("{health_path} did not answer within {startup_timeout_ms} ms");
                return Err(failed(format!("it was restarted, but did not come back: {cause}")));
            }
            std::thread::sleep(Duration::from_millis(*probe_interval_ms));
        }
        Ok(())
    }

    pub fn is_up(&self, connection: &Connection) -> bool {
        let ensure = &self.config.ensure;
        connection.client.is_up(&ensure.health_path, &connection.access, Duration::from_millis(ensure.probe_timeout_ms))
    }

    /// Asks each service manager in turn. If none takes the order, it runs the command and returns that.
    fn give_order(&self) -> Result<Option<&OwnedCommand>> {
        let mut refusals = Vec::new();
        for service in &self.services {
            match restart_named(self.context, service.clone()) {
                Ok(()) => return Ok(None),
                Err(error) => refusals.push(error.message),
            }
        }
        if let Some((owned, program)) = self.command {
            match owned.start(program, self.config) {
                Ok(()) => return Ok(Some(owned)),
                Err(error) => refusals.push(error.message),
            }
        }
        Err(failed(format!("the restart failed: {}", refusals.join("; "))))
    }
}

fn services(ensure: &Ensure) -> Vec<NamedService> {
    let named = [
        ensure.systemd_unit.clone().map(NamedService::SystemdUnit),
        ensure.launch_agent.clone().map(NamedService::LaunchAgent),
        ensure.windows_task.clone().map(NamedService::WindowsTask),
        ensure.windows_service.clone().map(NamedService::WindowsService),
    ];
    named.into_iter().flatten().collect()
}

fn failed(message: String) -> Error {
    let hint = "check the `ensure` options in `searxng-bootstrap config list`, or start the instance yourself";
    Error::new(Code::StartFailed, message, hint).with_remedy(Remedy::ChangeOption)
}
