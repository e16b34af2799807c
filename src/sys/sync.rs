//! Waiting on other threads, always with a deadline and never by polling.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Instant;

use crate::error::{Code, Error, Result};

/// Ignores poisoning: nothing that this program does under a mutex can be left half done.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A value that one thread sets and any number wait for.
pub struct Slot<T> {
    value: Mutex<Option<T>>,
    filled: Condvar,
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self { value: Mutex::new(None), filled: Condvar::new() }
    }
}

impl<T: Clone> Slot<T> {
    fn fill(&self, value: T) {
        *locked(&self.value) = Some(value);
        self.filled.notify_all();
    }

    pub fn wait(&self, deadline: Instant) -> Option<T> {
        let left = deadline.saturating_duration_since(Instant::now());
        let waited = self.filled.wait_timeout_while(locked(&self.value), left, |value| value.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }
}

/// Work in progress by name, so that those who want the same thing share one attempt.
pub struct SingleFlight<T>(Mutex<HashMap<String, Arc<Slot<T>>>>);

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> SingleFlight<T> {
    /// The first to join leads: it must do the work and `finish` it.
    pub fn join(&self, name: &str) -> (Arc<Slot<T>>, bool) {
        let mut flights = locked(&self.0);
        let leads = !flights.contains_key(name);
        (flights.entry(name.to_owned()).or_default().clone(), leads)
    }

    pub fn finish(&self, name: &str, outcome: T) {
        if let Some(flight) = locked(&self.0).remove(name) {
            flight.fill(outcome);
        }
    }
}

/// Lets only so many threads do something at once, or use only so much of something.
#[derive(Clone)]
pub struct Semaphore(Arc<Permits>);

struct Permits {
    free: Mutex<usize>,
    changed: Condvar,
}

pub struct Permit {
    permits: Arc<Permits>,
    count: usize,
}

impl Semaphore {
    pub fn new(permits: usize) -> Self {
        Self(Arc::new(Permits { free: Mutex::new(permits), changed: Condvar::new() }))
    }

    /// Whether anyone else holds this semaphore, or a permit of it.
    pub fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// Nothing if the deadline comes first.
    pub fn acquire_unless(&self, deadline: Instant, cancel: &Cancel) -> Result<Option<Permit>> {
        self.acquire_many(1, deadline, cancel)
    }

    pub fn acquire_many(&self, count: usize, deadline: Instant, cancel: &Cancel) -> Result<Option<Permit>> {
        let permits = self.0.clone();
        let _watch = cancel.watch(move || {
            // With the lock held, the waiter cannot be between its check and its wait.
            let _free = locked(&permits.free);
            permits.changed.notify_all();
        });
        let left = deadline.saturating_duration_since(Instant::now());
        let must_wait = |free: &mut usize| *free < count && cancel.check().is_ok();
        let waited = self.0.changed.wait_timeout_while(locked(&self.0.free), left, must_wait);
        let mut free = waited.unwrap_or_else(PoisonError::into_inner).0;
        cancel.check()?;
        if *free < count {
            return Ok(None);
        }
        *free -= count;
        Ok(Some(Permit { permits: self.0.clone(), count }))
    }
}

impl Permit {
    /// Gives back all but `count`.
    pub fn shrink_to(&mut self, count: usize) {
        let returned = self.count.saturating_sub(count);
        self.count -= returned;
        *locked(&self.permits.free) += returned;
        // Not just one, since that one may have been cancelled.
        self.permits.changed.notify_all();
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

#[derive(Clone, Default)]
pub struct Cancel {
    signal: Arc<Signal>,
    _parent: Option<Arc<Watch>>,
}

#[derive(Default)]
struct Signal {
    raised: Slot<()>,
    watchers: Mutex<Watchers>,
}

#[derive(Default)]
struct Watchers {
    last_id: u64,
    actions: HashMap<u64, Box<dyn FnOnce() + Send>>,
}

/// Once this is dropped, its action is not running and never will.
pub struct Watch {
    cancel: Cancel,
    id: u64,
}

impl Cancel {
    pub fn cancel(&self) {
        self.signal.raise();
    }

    pub fn check(&self) -> Result<()> {
        locked(&self.signal.raised.value).map_or(Ok(()), |()| Err(Self::error()))
    }

    pub fn sleep_until(&self, time: Instant) -> Result<()> {
        self.signal.raised.wait(time);
        self.check()
    }

    /// One that is cancelled with this one, and can also be cancelled alone.
    pub fn child(&self) -> Self {
        let signal = Arc::<Signal>::default();
        let passed_on = signal.clone();
        Self { signal, _parent: Some(Arc::new(self.watch(move || passed_on.raise()))) }
    }

    /// Runs `action`, which must be quick, at the cancel; or at once, if that is past.
    pub fn watch(&self, action: impl FnOnce() + Send + 'static) -> Watch {
        let mut watchers = locked(&self.signal.watchers);
        watchers.last_id += 1;
        let id = watchers.last_id;
        if self.check().is_ok() {
            watchers.actions.insert(id, Box::new(action));
        } else {
            action();
        }
        Watch { cancel: self.clone(), id }
    }

    /// For work that cannot be interrupted, such as looking up a name. It runs on a thread of its own, which is
    /// left behind at a cancel or at the deadline. The latter gives nothing.
    pub fn race<T: Send + 'static>(
        &self,
        deadline: Instant,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Option<Result<T>> {
        let (sender, receiver) = mpsc::channel();
        let interrupt = sender.clone();
        let _watch = self.watch(move || drop(interrupt.send(Err(Self::error()))));
        if self.check().is_ok() {
            std::thread::spawn(move || drop(sender.send(work())));
        }
        receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
    }

    pub fn error() -> Error {
        Error::new(Code::Cancelled, "the request was cancelled", "send it again if it is still wanted")
    }
}

impl Signal {
    fn raise(&self) {
        self.raised.fill(());
        locked(&self.watchers).actions.drain().for_each(|(_, action)| action());
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        locked(&self.cancel.signal.watchers).actions.remove(&self.id);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn much_later() -> Instant {
        Instant::now() + Duration::from_secs(120)
    }

    #[test]
    fn a_cancel_ends_the_waits_of_its_children_and_not_its_parents() {
        let parent = Cancel::default();
        parent.child().cancel();
        assert!(parent.check().is_ok());

        let child = parent.child();
        let waiter = std::thread::spawn(move || Semaphore::new(0).acquire_unless(much_later(), &child).is_err());
        parent.cancel();
        assert!(waiter.join().unwrap());
        assert!(parent.child().check().is_err());
    }

    #[test]
    fn work_is_left_behind_at_a_cancel() {
        let cancel = Cancel::default();
        let inner = cancel.clone();
        let endless = move || {
            inner.cancel();
            Cancel::default().sleep_until(much_later())
        };
        assert_eq!(cancel.race(much_later(), endless), Some(Err(Cancel::error())));
    }
}
