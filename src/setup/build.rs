//! Builds a runtime in staging: downloading, unpacking and compiling at once.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;

use super::facts::Runtime;
use super::fetch::Fetch;
use super::gather::{Gather, Job};
use super::supply::{BuildFailure, Supply};
use crate::error::Result;
use crate::home::lock::StoreLock;
use crate::home::{Context, Layout};
use crate::runtime::manifest::{ArtifactKind, Manifest, Searxng};
use crate::runtime::python::Borrowed;
use crate::runtime::receipt::Install;
use crate::runtime::store::{self, Inventory};
use crate::runtime::unpack::{self, Digests, UnpackedFiles, Verified};
use crate::server::launcher::{self, Compiler, Launcher};
use crate::sys::sync::locked;
use crate::sys::{disk, killpoint};

/// Unpacked and compiled, the pinned files take a little under four times their size.
const GROWTH: u64 = 4;

/// What shows that a fresh runtime works.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    /// It is loaded once, before it is published.
    InStaging,
    /// The server's real start, later in the same plan.
    FirstStart,
}

/// A runtime's files, unpacked and compiled but not yet published.
pub struct Staged {
    built: TempDir,
    scratch: TempDir,
    files: UnpackedFiles,
}

/// Unpacks one file into the staged runtime.
pub type Unpack<'a> = dyn Fn(&Verified, &Searxng) -> Result<()> + Sync + 'a;

/// Publishes the runtime, or mends the one that is there.
pub fn build(
    context: &Context,
    held: &StoreLock,
    supply: &Supply,
    runtime: &Runtime,
    proof: Proof,
) -> Result<(), Vec<BuildFailure>> {
    let Runtime { recipe, downloads, .. } = runtime;
    let install = runtime.install();
    let fetches = Fetch::grouped(&downloads.missing);
    let kept = downloads.sound.iter().map(|file| file.size).sum();
    check_space(&context.layout, fetches.iter().map(|fetch| fetch.bytes).sum(), kept)?;

    let digests = if runtime.is_present { Digests::Computed } else { Digests::Listed };
    let staged = Staged::fill(context, held, install.borrowed.as_ref(), digests, |python, unpack| {
        let take = &|file| unpack(&file, &recipe.searxng);
        let gather = Gather { context, held, supply, python, version: &recipe.abi.version(), take };
        gather.run(Job::list(&downloads.sound, &fetches))
    })?;
    // Only a load shows what a revision other than the pinned one imports, and so what else to compile.
    let are_imports_known = install.commit == Manifest::embedded().searxng.commit;
    Ok(staged.publish(context, install, if are_imports_known { proof } else { Proof::InStaging })?)
}

/// For a build from files of these sizes.
pub fn check_space(layout: &Layout, downloading: u64, kept: u64) -> Result<()> {
    store::check_space(layout, downloading + GROWTH * (downloading + kept))
}

impl Staged {
    /// `gather` gets the path that the runtime's Python has or will have, and the way to add a file.
    pub fn fill(
        context: &Context,
        held: &StoreLock,
        borrowed: Option<&Borrowed>,
        digests: Digests,
        gather: impl FnOnce(&Path, &Unpack) -> Result<(), Vec<BuildFailure>>,
    ) -> Result<Self, Vec<BuildFailure>> {
        let built = store::staging(&context.layout, held)?;
        let scratch = store::staging(&context.layout, held)?;
        let root = built.path();
        // Compiling needs only the Python, and the revision may not be known yet.
        let install = Install { borrowed: borrowed.cloned(), ..Install::default() };
        let launcher = Launcher::at(context, &install, root.to_owned(), scratch.path().to_owned())?;
        let files = Mutex::new(UnpackedFiles::new());
        Compiler::during(&launcher, |compiler| {
            if borrowed.is_some() {
                compiler.python_is_in_place();
            }
            let gathered = gather(&launcher::interpreter(root, borrowed), &|file, searxng| {
                let unpacked = unpack::unpack(file, searxng, root, digests)?;
                if file.artifact().kind == ArtifactKind::Python {
                    compiler.python_is_in_place();
                }
                compiler.add(&unpacked);
                locked(&files).extend(unpacked);
                Ok(())
            });
            gathered.inspect(|()| compiler.all_is_in_place())
        })?;
        killpoint::pass(&context.env);
        Ok(Self { built, scratch, files: files.into_inner().unwrap_or_else(PoisonError::into_inner) })
    }

    /// If the runtime exists already, only its wrong files are replaced.
    pub fn publish(self, context: &Context, install: &Install, proof: Proof) -> Result<()> {
        let layout = &context.layout;
        let root = self.built.path();
        if proof == Proof::InStaging {
            Launcher::at(context, install, root.to_owned(), self.scratch.path().to_owned())?.prove()?;
        }
        let inventory = Inventory::complete(root, self.files)?;
        killpoint::pass(&context.env);
        let place = layout.runtime(&install.runtime);
        if place.is_dir() {
            return store::mend(layout, root, &inventory, &install.runtime);
        }
        // A plain file may have its name.
        disk::remove(&place)?;
        store::publish(layout, root, &inventory, &install.runtime)
    }
}
