//! One caller's connection, and how long it has gone without a call.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, timeout};

use crate::sys::sync::locked;

pub struct CallerConnection {
    pub peer: SocketAddr,
    pub local: SocketAddr,
    /// None during a call. Sending a request or reading a reply counts as idle, so doing it slowly gains nothing.
    idle_since: Mutex<Option<Instant>>,
}

pub struct Busy<'a>(&'a CallerConnection);

impl CallerConnection {
    pub fn new(peer: SocketAddr, local: SocketAddr) -> Arc<Self> {
        Arc::new(Self { peer, local, idle_since: Mutex::new(Some(Instant::now())) })
    }

    pub fn begin_call(&self) -> Busy<'_> {
        *locked(&self.idle_since) = None;
        Busy(self)
    }

    pub fn idle_since(&self) -> Option<Instant> {
        *locked(&self.idle_since)
    }

    /// Runs `http` until it ends, or until this connection has been idle for `limit`.
    pub async fn until_idle(&self, limit: Duration, mut http: impl Future + Unpin) {
        loop {
            let left = limit.saturating_sub(self.idle_since().map_or(Duration::ZERO, |since| since.elapsed()));
            if left.is_zero() || timeout(left, &mut http).await.is_ok() {
                return;
            }
        }
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        *locked(&self.0.idle_since) = Some(Instant::now());
    }
}
