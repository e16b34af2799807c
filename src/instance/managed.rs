//! Searches through the server that this program runs, and starts it when it is down.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::Connection;
use super::call::{Ask, Call};
use super::recovery::{self, Recovery};
use crate::config::Config;
use crate::error::{Code, Error, LogError, Remedy, Result};
use crate::home::lock::{self, ChangeLock};
use crate::home::{Context, Layout};
use crate::provider::Reply;
use crate::runtime::receipt::Install;
use crate::server::supervisor::{self, Start};
use crate::server::{background, mending};
use crate::settings::proxy;
use crate::sys::disk::modified;
use crate::sys::sync::locked;

/// How often one search goes on after the server died under it.
const MAX_LOSSES: usize = 2;
/// A search that takes longer has the server checked for a hang, and again after each such time.
const CHECK_AFTER: Duration = Duration::from_secs(1);
const LOOK_AT_LOG: &str = "try again; `searxng-bootstrap logs` shows what happened";

pub struct Managed {
    leases: bool,
    attachment: Mutex<Option<Arc<Attachment>>>,
    recovery: Recovery,
    /// Held during a check for a hang, so that many slow searches share one.
    checking: Mutex<()>,
}

struct Attachment {
    connection: Connection,
    install: Install,
    generation: Generation,
}

/// Changes whenever the server may have become another one. It takes a few system calls and no message.
#[derive(Debug, PartialEq)]
struct Generation {
    is_running: bool,
    is_changing: bool,
    run_record: Option<SystemTime>,
    last_change: Option<SystemTime>,
    /// The files that can name a proxy.
    proxy: [Option<SystemTime>; 2],
    /// Another profile may have mended the runtime that this one shares.
    store: (bool, Option<SystemTime>),
}

impl Managed {
    pub(super) fn new(leases: bool) -> Self {
        Self { leases, attachment: Mutex::default(), recovery: Recovery::default(), checking: Mutex::default() }
    }

    /// Starts the server or attaches to it, holds on to it, and returns its address.
    pub fn start(&self, context: &Context, config: &Config, explicit: bool) -> Result<String> {
        // Attaching without a lease would pin a server that is meant to end with its clients.
        let how = Start { explicit, leased: true, timeout: Duration::from_millis(config.ensure.startup_timeout_ms) };
        if explicit {
            proxy::pick_up(context, config)?;
        } else {
            proxy::follow_for_search(context, config)?;
        }
        let server = match supervisor::attach_or_clear(context, how)? {
            Some(server) => server,
            None => {
                supervisor::start(context, config, Start { leased: self.leases || is_running(&context.layout), ..how })?
            }
        };
        let url = server.url.clone();
        let install = server.report.launch.install.clone();
        let connection = Connection::attached(server)?;
        let attachment = Attachment { connection, install, generation: Generation::now(&context.layout, config) };
        *locked(&self.attachment) = Some(Arc::new(attachment));
        Ok(url)
    }

    /// Lets go of the server, which ends if it is leased and has no other client.
    pub fn release(&self) {
        *locked(&self.attachment) = None;
    }

    /// Neither starts nor asks the server, so that a cached reply costs nothing.
    pub(super) fn identity(&self, call: &Call) -> Result<String> {
        proxy::follow_for_search(call.context, call.config)?;
        Ok(format!("{:?}", Generation::now(&call.context.layout, call.config)))
    }

    fn attached(self: &Arc<Self>, call: &Call) -> Result<Arc<Attachment>> {
        proxy::follow_for_search(call.context, call.config)?;
        let generation = Generation::now(&call.context.layout, call.config);
        match locked(&self.attachment).clone() {
            Some(attachment) if attachment.generation == generation && generation.is_running => return Ok(attachment),
            _ => {}
        }
        self.attach(call)
    }

    pub(super) fn request(self: &Arc<Self>, call: &Call, ask: Ask) -> Result<Reply> {
        let mut attachment = self.attached(call)?;
        let mut losses = 0;
        let _watching = self.watch_for_hang(call.context);
        loop {
            let outcome = ask(call, &attachment.connection);
            background::update_if_due(call.context, call.config).log_error();
            match outcome {
                // Attaching has the mended files loaded.
                Ok(reply) if losses == 0 && mending::after_reply(call.context, &attachment.install, &reply)? => {
                    losses += 1
                }
                // A server that lost its caches fails with HTTP 500, and attaching has it replaced.
                Err(error) if error.code == Code::InstanceError && losses == 0 => losses += 1,
                Err(error) if error.code == Code::Unreachable && losses < MAX_LOSSES => losses += 1,
                Err(error) if matches!(error.code, Code::Unreachable | Code::InstanceError) => {
                    return Err(Error { hint: LOOK_AT_LOG.into(), remedy: Some(Remedy::ShowLogs), ..error });
                }
                outcome => return outcome,
            }
            attachment = self.attach(call)?;
        }
    }

    /// Until the result is dropped. Replacing a hung server cuts the request, which is then sent again.
    fn watch_for_hang(self: &Arc<Self>, context: &Context) -> Sender<()> {
        let ((watching, finished), managed, context) = (mpsc::channel(), self.clone(), context.clone());
        std::thread::spawn(move || {
            while finished.recv_timeout(CHECK_AFTER) == Err(RecvTimeoutError::Timeout) {
                if let Ok(_checking) = managed.checking.try_lock() {
                    supervisor::refresh(&context).log_error();
                    std::thread::sleep(CHECK_AFTER / 2);
                }
            }
        });
        watching
    }

    fn attach(self: &Arc<Self>, call: &Call) -> Result<Arc<Attachment>> {
        let managed = self.clone();
        let attached = self.recovery.share(call, move |context, config| {
            let start = || managed.start(context, config, false).map(drop);
            match is_running(&context.layout) {
                true => start(),
                false if config.ensure.enabled => recovery::unless_cooling_down(context, config, start),
                false => {
                    let hint = "run `searxng-bootstrap start`, or let searches do it with `searxng-bootstrap config unset ensure.enabled`";
                    Err(Error::new(Code::Unreachable, "SearXNG is not running, and ensure.enabled is false", hint).with_remedy(Remedy::Start))
                }
            }
        });
        attached.map_err(
            |error| if error.code == Code::Timeout { what_was_awaited(call).unwrap_or(error) } else { error },
        )?;
        let released = || Error::new(Code::Unreachable, "the options changed while SearXNG was starting", "try again");
        locked(&self.attachment).clone().ok_or_else(released)
    }
}

impl Generation {
    fn now(layout: &Layout, config: &Config) -> Self {
        Self {
            is_running: is_running(layout),
            is_changing: lock::is_held(&layout.change_lock()),
            run_record: modified(&layout.run_record()),
            last_change: modified(&lock::signature_path(&layout.change_lock())),
            proxy: [modified(&layout.proxy_record()), modified(&config.settings_file(layout))],
            store: (lock::is_held(&layout.store_lock()), modified(&lock::signature_path(&layout.store_lock()))),
        }
    }
}

/// A start waits for the change lock, so it may not even have begun.
fn what_was_awaited(call: &Call) -> Option<Error> {
    let layout = &call.context.layout;
    let holder = ChangeLock::holder_name(layout).filter(|_| !is_running(layout))?;
    let message = format!(
        "SearXNG was not started within {} ms: the search waited for {holder}, which is changing this profile",
        call.config.timeout_ms
    );
    Some(Error::new(Code::Timeout, message, "search again when that has finished, or end that process"))
}

fn is_running(layout: &Layout) -> bool {
    lock::is_held(&layout.run_lock())
}
