//! Runs the steps of a plan. Whatever ends it midway, running again finishes the work.

use super::facts::{Facts, Runtime};
use super::gather::{Gather, Setback};
use super::step::Fetch;
use super::{Step, Supply, build};
use crate::config::Config;
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::launcher::{self, Launcher};
use crate::lock::{ChangeLock, RuntimeLease, StoreLock};
use crate::profile::{self, Receipt};
use crate::supervise::{self, Launch, Start};
use crate::{disk, dsh, killpoint, os, service, settings, store};

pub struct Applier<'a> {
    pub context: &'a Context,
    pub config: &'a Config,
    pub facts: &'a Facts,
    pub supply: &'a Supply,
    pub change: &'a ChangeLock,
}

impl Applier<'_> {
    /// Lets go of the store as soon as no step needs it, so that other profiles can go on.
    pub fn run(&self, steps: &[Step], store: &mut Option<StoreLock>) -> Result<(), Vec<Setback>> {
        let mut fetches = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let later = &steps[index + 1..];
            self.context.events.step(step.to_json()["step"].as_str().unwrap_or_default(), step.to_string());
            killpoint::pass(&self.context.env);
            match step {
                // The downloads run inside the build that follows them, so the two overlap.
                Step::Fetch(fetch) => {
                    fetches.push(fetch.clone());
                    if !matches!(later.first(), Some(Step::Fetch(_) | Step::Build { .. } | Step::Mend { .. })) {
                        self.fetch_only(held(store), &fetches)?;
                    }
                }
                Step::Build { .. } | Step::Mend { .. } => {
                    build::build(self.context, held(store), self.supply, self.runtime(), &fetches)?
                }
                _ => self.run_one(step, store)?,
            }
            if !later.iter().any(Step::needs_store) {
                *store = None;
            }
        }
        killpoint::pass(&self.context.env);
        Ok(())
    }

    fn run_one(&self, step: &Step, store: &Option<StoreLock>) -> Result<()> {
        let Self { context, config, change, .. } = *self;
        let layout = &context.layout;
        let install = || &self.runtime().wanted_receipt.current;
        match step {
            Step::Fetch(_) | Step::Build { .. } | Step::Mend { .. } => unreachable!("these go together"),
            Step::Remove { paths, .. } => paths.iter().try_for_each(|path| disk::remove(path)),
            Step::WriteSettings { path } => disk::replace(path, settings::first_run(&context.env)?.as_bytes()),
            Step::UndoEdit => settings::undo_interrupted_edit(context, change),
            Step::Try { settings } => Launcher::of(context, install())?.check(settings),
            Step::Reload => {
                supervise::reload_to(context, Launch::new(layout, config, install().clone()), change).map(drop)
            }
            Step::Remember { changes, .. } => Config::save(layout, change, changes),
            Step::Activate { .. } => self.activate(held(store)),
            Step::CopyBinary { path } => {
                let this = std::env::current_exe().or_cannot("find the program to copy to", path)?;
                disk::replace(path, &std::fs::read(&this).or_cannot("read", &this)?)?;
                os::make_executable(path).or_cannot("set the mode of", path)
            }
            Step::Stop => supervise::stop(context, false),
            Step::Start => supervise::start_under(context, config, Start::BY_HAND, change).map(drop),
            Step::Evict { runtime, .. } if RuntimeLease::is_taken(layout, runtime) => Ok(()),
            Step::Evict { runtime, .. } => store::evict(layout, held(store), runtime),
            Step::Service(step) => service::apply(context, step),
            Step::Dsh(step) => dsh::apply(context, step),
        }
    }

    fn fetch_only(&self, held: &StoreLock, fetches: &[Fetch]) -> Result<(), Vec<Setback>> {
        let runtime = self.runtime();
        let python = &launcher::interpreter(&runtime.path, runtime.wanted_receipt.current.borrowed.as_ref());
        Gather { context: self.context, held, supply: self.supply, python, minor: runtime.recipe.abi.minor }.run(
            &[],
            fetches,
            &|_| Ok(()),
        )
    }

    /// Writes the receipt, then drops what no profile can return to.
    fn activate(&self, held: &StoreLock) -> Result<()> {
        let (layout, runtime) = (&self.context.layout, self.runtime());
        let receipt = &runtime.wanted_receipt;
        disk::replace(&profile::manifest_copy(layout, &receipt.current.manifest), &self.supply.manifest.to_json())?;
        receipt.write(layout, self.change)?;
        let Some(others) = profile::references_of_others(layout)? else { return Ok(()) };
        let needed = &others | &receipt.references();
        for id in store::runtimes(layout)? {
            if !needed.contains(&id) && !RuntimeLease::is_taken(layout, &id) {
                store::evict(layout, held, &id)?;
            }
        }
        // Other downloads may be a bundle's, or belong to a prepare that is still to be finished.
        let before = runtime.receipt.as_ref().map(Receipt::references).unwrap_or_default();
        let released = |name: &&String| before.contains(*name) && !needed.contains(*name);
        store::downloads(layout)?.iter().filter(released).try_for_each(|name| disk::remove(&layout.download(name)))
    }

    fn runtime(&self) -> &Runtime {
        self.facts.runtime.as_ref().expect("only a plan for a runtime has this step")
    }
}

fn held(store: &Option<StoreLock>) -> &StoreLock {
    store.as_ref().expect("the store is locked while a step needs it")
}
