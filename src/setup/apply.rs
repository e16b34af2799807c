//! Runs the steps of a plan. Whatever ends it midway, running again finishes the work.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::thread::JoinHandle;

use tempfile::TempPath;

use super::activate::{EarlierOptions, Proposal, activate};
use super::build::Proof;
use super::facts::Runtime;
use super::fetch::Fetch;
use super::gather::{Gather, Job};
use super::step::Step;
use super::supply::{BuildFailure, Supply};
use super::{build, vetting};
use crate::agents::{clients, dsh};
use crate::config::Config;
use crate::error::{IoContext, LogError, Result};
use crate::home::lock::{self, ChangeLock, RuntimeLease, StoreLock};
use crate::home::{Context, Layout};
use crate::runtime::receipt;
use crate::runtime::store;
use crate::server::launcher::{self, Launcher};
use crate::server::service;
use crate::server::supervisor::{self, Start};
use crate::settings;
use crate::sys::{disk, killpoint, os};

pub struct Applier<'a> {
    context: &'a Context,
    config: &'a Config,
    supply: &'a Supply,
    change: &'a ChangeLock,
    /// Held only for as long as a step needs it, so that other profiles can go on.
    store: &'a mut Option<StoreLock>,
    earlier_options: Option<EarlierOptions>,
    proposal: Option<Proposal>,
    /// The copy of this program is written beside the build, so that nothing waits for the disk.
    binary_draft: Option<JoinHandle<Result<TempPath>>>,
    /// The digests of downloads that may not be on the disk yet.
    unflushed: Vec<String>,
}

impl<'a> Applier<'a> {
    pub fn new(
        context: &'a Context,
        config: &'a Config,
        supply: &'a Supply,
        change: &'a ChangeLock,
        store: &'a mut Option<StoreLock>,
    ) -> Self {
        Self {
            context,
            config,
            supply,
            change,
            store,
            earlier_options: None,
            proposal: None,
            binary_draft: None,
            unflushed: Vec::new(),
        }
    }

    pub fn run(mut self, steps: &[Step]) -> Result<(), Vec<BuildFailure>> {
        let context = self.context;
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| !step.is_follow_up()) {
            context.events.step(step.to_json()["step"].as_str().unwrap_or_default(), step.to_string());
            killpoint::pass(&context.env);
            if let Err(mut failures) = self.run_one(step, &steps[index..]) {
                drop(self.binary_draft.take().map(JoinHandle::join));
                let Some(proposal) = self.proposal.take() else { return Err(failures) };
                let error = failures.remove(0).failure.error;
                return Err(proposal.settle(context, self.change, self.lock()?, error)?.into());
            }
            if !steps[index + 1..].iter().any(Step::needs_store) {
                *self.store = None;
            }
        }
        store::flush(&context.layout, &self.unflushed);
        killpoint::pass(&context.env);
        Ok(())
    }

    fn run_one(&mut self, step: &Step, rest: &[Step]) -> Result<(), Vec<BuildFailure>> {
        let Self { context, config, change, supply, .. } = *self;
        let layout = &context.layout;
        if step.needs_store() {
            self.lock()?;
        } else if matches!(step, Step::Start | Step::Reload { .. }) {
            // A server that finds its files damaged takes the lock to mend them.
            *self.store = None;
        }
        Ok(match step {
            // A build downloads its own files, so that downloading and unpacking overlap.
            Step::Fetch { runtime, .. } if runtime.needs_build() => Ok(()),
            Step::Fetch { fetch, runtime } => return self.fetch_only(runtime, fetch),
            Step::Build { runtime, proof, .. } => {
                if rest.iter().any(|step| matches!(step, Step::CopyBinary { .. })) {
                    let path = layout.binary();
                    self.binary_draft = Some(std::thread::spawn(move || draft_binary(&path)));
                }
                return build::build(context, self.lock()?, supply, runtime, *proof);
            }
            Step::Mend { runtime, .. } => {
                self.unflushed.clone_from(&runtime.install().downloads);
                return build::build(context, self.lock()?, supply, runtime, Proof::InStaging);
            }
            Step::Remove { paths, .. } => paths.iter().try_for_each(|path| disk::remove(path)),
            Step::WriteSettings { path } => {
                settings::Locale::of_system().store(layout)?;
                disk::replace(path, settings::first_run(&context.env)?.as_bytes())
            }
            Step::Salvage(salvage) => salvage.apply(context),
            Step::UndoEdit => settings::undo_interrupted_edit(context, change),
            Step::Try { settings, runtime } => Launcher::of(context, runtime.install())?.check(settings),
            Step::TrySearch { runtime, is_automatic } => vetting::of_update(context, config, runtime, *is_automatic),
            Step::Reload { launch } => {
                supervisor::reload_to(context, (**launch).clone(), change)?;
                self.server_is_ready()
            }
            Step::Remember { changes, .. } => {
                self.earlier_options = Some(EarlierOptions::read(layout)?);
                Config::save(layout, change, changes)
            }
            Step::Activate { runtime, awaits_server, .. } => self.activate(runtime, *awaits_server),
            Step::CopyBinary { path } => {
                let begun = self.binary_draft.take().and_then(|thread| thread.join().ok());
                disk::rename(&begun.unwrap_or_else(|| draft_binary(path))?, path)
            }
            Step::LinkCommand { path } => {
                // The install works without it, and the closing hints then give the full path.
                if let Err(error) = link_command(&layout.binary(), path) {
                    context.events.warn_of(&error);
                }
                Ok(())
            }
            Step::Stop => supervisor::stop(context, false),
            Step::Start => {
                let unflushed = std::mem::take(&mut self.unflushed);
                std::thread::scope(|scope| {
                    scope.spawn(|| store::flush(layout, &unflushed));
                    supervisor::start_under(context, config, Start::BY_HAND, change)
                })?;
                self.server_is_ready()
            }
            Step::Evict { runtime, .. } if RuntimeLease::is_taken(layout, runtime) => Ok(()),
            Step::Evict { runtime, .. } => store::evict(layout, self.lock()?, runtime),
            Step::Service(step) => service::apply(context, step),
            Step::Dsh(step) => dsh::apply(context, step),
            Step::Client(step) => clients::apply(context, step),
            Step::Update | Step::BuildNewest | Step::Check => unreachable!("these take their own locks"),
        }?)
    }

    fn lock(&mut self) -> Result<&StoreLock> {
        let held = self.store.take().map_or_else(|| StoreLock::take(self.context), Ok)?;
        Ok(self.store.insert(held))
    }

    fn fetch_only(&mut self, runtime: &Runtime, fetch: &Fetch) -> Result<(), Vec<BuildFailure>> {
        let Self { context, supply, .. } = *self;
        let python = &launcher::interpreter(&runtime.path, runtime.install().borrowed.as_ref());
        let version = &runtime.recipe.abi.version();
        let gather = Gather { context, held: self.lock()?, supply, python, version, take: &|_| Ok(()) };
        gather.run(Job::list(&[], std::slice::from_ref(fetch)))
    }

    fn activate(&mut self, runtime: &Rc<Runtime>, awaits_server: bool) -> Result<()> {
        let Self { context, change, supply, .. } = *self;
        let layout = &context.layout;
        disk::replace(&receipt::manifest_copy(layout, &runtime.install().manifest), &supply.manifest.to_json())?;
        self.unflushed.clone_from(&runtime.install().downloads);
        if !awaits_server {
            return activate(context, change, self.lock()?, runtime);
        }
        self.proposal = Some(Proposal { runtime: runtime.clone(), earlier_options: self.earlier_options.take() });
        runtime.wanted_receipt.propose(layout, change)
    }

    /// The supervisor has confirmed the proposal, so what only the earlier receipt named can go.
    fn server_is_ready(&mut self) -> Result<()> {
        let Some(proposal) = self.proposal.take() else { return Ok(()) };
        activate(self.context, self.change, self.lock()?, &proposal.runtime)
    }
}

/// A flushed copy of this program beside `path`.
fn draft_binary(path: &Path) -> Result<TempPath> {
    let this = std::env::current_exe().or_cannot("find the program to copy to", path)?;
    disk::create_folder(path.parent().unwrap_or(path))?;
    let write = || {
        let mut draft = disk::draft_beside(path, b"")?;
        io::copy(&mut File::open(&this)?, draft.as_file_mut())?;
        // With the same size and time, `status` knows the two for one build without comparing them.
        draft.as_file().set_modified(this.metadata()?.modified()?).log_error();
        // Under sudo the copy stays its owner's.
        path.metadata().and_then(|existing| os::copy_owner(draft.as_file(), &existing)).log_error();
        os::make_executable(draft.path())?;
        draft.as_file().sync_all().map(|()| draft.into_temp_path())
    };
    write().or_cannot("write", path)
}

/// Removes the folders that a clean has emptied.
pub fn remove_empty_folders(layout: &Layout) {
    let mut folders = vec![layout.manifests(), layout.profile(), layout.profiles()];
    if !lock::is_held(&layout.store_lock()) {
        folders.extend([layout.downloads(), layout.runtimes(), layout.leases()]);
        folders.extend([layout.staging(), layout.trash(), layout.bin()]);
    }
    for folder in folders {
        fs::remove_dir(folder).log_error();
    }
}

fn link_command(binary: &Path, link: &Path) -> Result<()> {
    disk::create_folder(link.parent().unwrap_or(link))?;
    os::symlink(binary, link).or_cannot("create the link", link)
}
