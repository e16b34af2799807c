//! Builds a runtime in staging: downloading, unpacking and compiling at once.

use std::sync::{Mutex, PoisonError};

use super::Supply;
use super::facts::Runtime;
use super::gather::{BuildFailure, Gather};
use super::step::Fetch;
use crate::home::Context;
use crate::home::lock::StoreLock;
use crate::runtime::manifest::{ArtifactKind, Manifest};
use crate::runtime::store::{self, Inventory};
use crate::runtime::unpack::{self, Digests, Files};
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

/// Publishes the runtime, or mends the one that is there.
pub fn build(
    context: &Context,
    held: &StoreLock,
    supply: &Supply,
    runtime: &Runtime,
    proof: Proof,
) -> Result<(), Vec<BuildFailure>> {
    let layout = &context.layout;
    let install = runtime.install();
    let recipe = &runtime.recipe;
    let fetches = &Fetch::grouped(&runtime.downloads.missing);
    let downloading: u64 = fetches.iter().map(|fetch| fetch.bytes).sum();
    let kept: u64 = runtime.downloads.sound.iter().map(|file| file.size).sum();
    store::check_space(layout, downloading + GROWTH * (downloading + kept))?;

    let built = store::staging(layout, held)?;
    let scratch = store::staging(layout, held)?;
    let root = built.path();
    let launcher = Launcher::at(context, install, root.to_owned(), scratch.path().to_owned())?;
    let python = &launcher::interpreter(root, install.borrowed.as_ref());
    let digests = if runtime.is_present { Digests::Computed } else { Digests::Listed };
    let files = Mutex::new(Files::new());
    Compiler::during(&launcher, |compiler| {
        if install.borrowed.is_some() {
            compiler.python_is_in_place();
        }
        let gather = Gather { context, held, supply, python, minor: recipe.abi.minor };
        let gathered = gather.run(&runtime.downloads.sound, fetches, &|file| {
            let unpacked = unpack::unpack(&file, &recipe.searxng, root, digests)?;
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

    let files = files.into_inner().unwrap_or_else(PoisonError::into_inner);
    // Only a load shows what a revision other than the pinned one imports, and so what else to compile.
    let are_imports_known = install.commit == Manifest::embedded().searxng.commit;
    if proof == Proof::InStaging || !are_imports_known {
        launcher.prove()?;
    }
    let inventory = Inventory::complete(root, files)?;
    killpoint::pass(&context.env);
    if runtime.is_present {
        return Ok(store::mend(layout, root, &inventory, &install.runtime)?);
    }
    // The runtime is absent, but a plain file may have its name.
    disk::remove(&runtime.path)?;
    Ok(store::publish(layout, root, &inventory, &install.runtime)?)
}
