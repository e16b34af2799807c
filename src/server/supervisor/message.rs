//! What the supervisor's threads send to its event loop.

use std::sync::mpsc::Sender;

use super::control::{OrderResult, SupervisorOrder};
use crate::server::launcher::LauncherEvent;

pub enum LoopMessage {
    Order(SupervisorOrder, Sender<OrderResult>),
    /// From the Python with this pid; nothing means that it has ended.
    Python(u32, Option<LauncherEvent>),
    /// The result of a health check, and the client that waits for it.
    Checked {
        pid: u32,
        fault: Option<String>,
        client: Option<Sender<OrderResult>>,
    },
    ConnectionWaiting,
    ClientLeft,
    MendingEnded,
    /// The run lock may have been deleted or moved.
    HomeChanged,
    Signal,
}
