//! Asks Python whether it is well, and replaces one that is not or whose runtime or proxy has changed.

use std::sync::mpsc::Sender;
use std::time::SystemTime;

use super::starts::ended_for;
use super::{Exit, ServerState, Supervisor};
use crate::config::Config;
use crate::error::LogError;
use crate::event::Events;
use crate::home::{Context, lock};
use crate::runtime::store::Inventory;
use crate::server::supervisor::control::{Launch, OrderResult, Report, RunState};
use crate::server::supervisor::message::LoopMessage;
use crate::settings::{self, proxy};
use crate::sys::disk;
use crate::yaml::Document;

impl Supervisor<'_> {
    pub(super) fn answer_status(&self, check: bool, answer: Sender<OrderResult>) {
        let report = self.report();
        let (ServerState::Awake(process), true) = (&self.server, check) else { return drop(answer.send(Ok(report))) };
        let health = process.health.clone();
        let log = self.log.clone();
        std::thread::spawn(move || {
            let fault = health.fault().map(|fault| log.write(&fault));
            let state = if fault.is_some() { RunState::Failed } else { report.state };
            let _ = answer.send(Ok(Report { state, fault, ..report }));
        });
    }

    /// Python is asked on another thread, because the verdict can take seconds.
    pub(super) fn check(&self, client: Option<Sender<OrderResult>>) {
        match (&self.server, client) {
            (ServerState::Awake(process), client) => {
                let pid = process.pid();
                let health = process.health.clone();
                let inbox = self.sender.clone();
                let follow_proxy = client.is_none().then(|| self.proxy_follower());
                std::thread::spawn(move || {
                    follow_proxy.into_iter().for_each(|follow| follow());
                    drop(inbox.send(LoopMessage::Checked { pid, fault: health.fault(), client }));
                });
            }
            (_, Some(client)) => drop(client.send(Ok(self.report()))),
            (_, None) => {}
        }
    }

    /// A client of the plain address cannot notice that the proxy is gone, so with no other client the supervisor does.
    pub(super) fn proxy_follower(&self) -> impl FnOnce() + use<> {
        let context = Context { events: Events::new(drop), ..self.context.clone() };
        let has_clients = self.clients > 0;
        move || {
            if !has_clients {
                Config::load(&context).and_then(|config| proxy::follow_as_server(&context, &config)).log_error();
            }
        }
    }

    pub(super) fn on_checked(&mut self, fault: Option<String>) -> Result<(), Exit> {
        if let Some(fault) = fault {
            if let ServerState::Awake(process) = std::mem::replace(&mut self.server, ServerState::Absent) {
                process.kill();
            }
            self.back_off(ended_for(&fault))?;
            return self.revive();
        }
        if self.has_another_proxy() {
            self.log.write("the proxy has changed, so SearXNG is loaded again");
            // Connections wait for the new server, since the old one would take them past the proxy.
            if let ServerState::Awake(process) = std::mem::replace(&mut self.server, ServerState::Absent) {
                process.retire(self.log);
            }
            return self.revive();
        }
        if self.is_stale() {
            self.log.write("the runtime was mended, so it is loaded again");
            // It stays stale meanwhile, so that searches wait for the new server.
            match self.replace(self.launch.clone()) {
                Ok(()) => {}
                Err(Exit::Stopped) => return Err(Exit::Stopped),
                // The present server goes on, and the load is not tried at every search.
                Err(_) => self.runtime_time = self.time_of_runtime(&self.launch),
            }
        }
        Ok(())
    }

    pub(super) fn time_of_runtime(&self, launch: &Launch) -> Option<SystemTime> {
        Inventory::built_at(&self.context.layout.runtime(&launch.install.runtime))
    }

    pub(super) fn is_stale(&self) -> bool {
        let now = self.time_of_runtime(&self.launch);
        (self.server_pid().is_some() && now.is_some() && now != self.runtime_time) || self.has_another_proxy()
    }

    fn has_another_proxy(&self) -> bool {
        let layout = &self.context.layout;
        // An edit by this program restarts the server itself, or is undone.
        let is_by_hand = || !lock::is_held(&layout.change_lock()) && !settings::interrupted_edit(layout);
        self.server_pid().is_some()
            && (proxy::picked_up(layout) != self.proxy || (self.file_names_a_new_proxy() && is_by_hand()))
    }

    /// Other edits wait for a restart, but a proxy that the user has written down is never bypassed.
    pub(super) fn file_names_a_new_proxy(&self) -> bool {
        let routes = |text: &[u8]| Document::parse(text).map(|document| proxy::routes(&document)).unwrap_or_default();
        let edited = disk::read(&self.launch.settings).ok().flatten().filter(|text| *text != self.settings);
        edited.map(|text| routes(&text)).is_some_and(|named| !named.is_empty() && named != routes(&self.settings))
    }
}
