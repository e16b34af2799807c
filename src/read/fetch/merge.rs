//! Lets identical reads share one attempt, which ends early only when all who wait for it have been cancelled.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use crate::error::{Code, Result};
use crate::sys::sync::{Cancel, locked};

pub struct MergedReads<T>(Mutex<HashMap<String, MergedRead<T>>>);

struct MergedRead<T> {
    cancel: Cancel,
    callers: Arc<AtomicUsize>,
    followers: Vec<mpsc::Sender<Result<T>>>,
}

impl<T> Default for MergedReads<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + Send + 'static> MergedReads<T> {
    /// The first caller with this key does the work, on its own thread.
    pub fn run(&self, key: &str, cancel: &Cancel, work: impl FnOnce(&Cancel) -> Result<T>) -> Result<T> {
        loop {
            cancel.check()?;
            let (sender, receiver) = mpsc::channel();
            let mut attempts = locked(&self.0);
            let leads = !attempts.contains_key(key);
            let new = || MergedRead { cancel: Cancel::default(), callers: Arc::default(), followers: Vec::new() };
            let attempt = attempts.entry(key.to_owned()).or_insert_with(new);
            attempt.callers.fetch_add(1, Ordering::SeqCst);
            attempt.followers.extend((!leads).then(|| sender.clone()));
            let (shared, callers) = (attempt.cancel.clone(), attempt.callers.clone());
            drop(attempts);

            let abandoned = shared.clone();
            let _watch = cancel.watch(move || {
                drop(sender.send(Err(Cancel::error())));
                if callers.fetch_sub(1, Ordering::SeqCst) == 1 {
                    abandoned.cancel();
                }
            });
            if leads {
                let outcome = work(&shared);
                let followers = locked(&self.0).remove(key).into_iter().flat_map(|attempt| attempt.followers);
                followers.for_each(|follower| drop(follower.send(outcome.clone())));
                return cancel.check().and(outcome);
            }
            match receiver.recv() {
                Ok(outcome) if outcome.as_ref().err().is_none_or(|error| error.code != Code::Cancelled) => {
                    return outcome;
                }
                // Either this caller was cancelled, or it joined an attempt that all the others had left.
                _ => {}
            }
        }
    }
}
