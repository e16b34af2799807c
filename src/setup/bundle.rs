//! `bundle`: a flat folder of the pinned files, which --from turns into an install without the internet.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::fetch::Fetch;
use super::gather::{Gather, Job};
use super::supply::{BuildFailure, Supply};
use crate::config::Config;
use crate::error::{IoContext, Result};
use crate::home::Context;
use crate::home::lock::StoreLock;
use crate::runtime::download::{DownloadSource, Origin};
use crate::runtime::manifest::{Abi, Artifact, ArtifactKind, MINORS, Recipe, Target};
use crate::runtime::python::Borrowed;
use crate::runtime::receipt::Install;
use crate::runtime::store;
use crate::runtime::unpack::Verified;
use crate::server::launcher;
use crate::sys::disk;

const MANIFEST: &str = "manifest.json";

#[derive(Serialize)]
#[serde(tag = "event", rename = "bundled", rename_all = "camelCase")]
pub struct Bundle {
    pub path: PathBuf,
    pub target: Target,
    pub files: Vec<String>,
    pub bytes: u64,
    pub python: bool,
    /// Present when the pins are not the built-in ones, so that the install needs --manifest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest: Option<PathBuf>,
}

pub fn bundle(context: &Context, config: &Config, folder: &Path, target: Target, offline: bool) -> Result<Bundle> {
    let mut supply = Supply::new(context, config, offline)?;
    let held = StoreLock::take(context)?;
    fs::create_dir_all(folder).or_cannot("create", folder)?;
    let files = loop {
        match fill(context, config, &supply, &held, folder, target) {
            Ok(files) => break files,
            Err(failures) => supply.work_around(context, failures)?,
        }
    };
    let python = files.iter().any(|file| file.kind == ArtifactKind::Python);
    if !python {
        let oldest = MINORS.start();
        let newest = MINORS.end();
        context.events.notice(format!(
            "This bundle holds no Python: the machine that uses it needs a CPython from 3.{oldest} to 3.{newest}"
        ));
    }
    let manifest = config.manifest.as_ref().map(|_| folder.join(MANIFEST));
    if let Some(path) = &manifest {
        fs::write(path, supply.manifest.to_json()).or_cannot("write", path)?;
    }
    let bytes = files.iter().map(|file| disk::size(&folder.join(&file.name))).sum();
    let files = files.into_iter().map(|file| file.name).collect();
    Ok(Bundle { path: folder.to_owned(), target, files, bytes, python, manifest })
}

fn fill(
    context: &Context,
    config: &Config,
    supply: &Supply,
    held: &StoreLock,
    folder: &Path,
    target: Target,
) -> Result<Vec<Artifact>, Vec<BuildFailure>> {
    let is_kept = |file: &Artifact| matches!(store::kept(&context.layout, file), Ok(Some(_)));
    let mut files: Vec<Artifact> = Vec::new();
    for recipe in recipes(supply, target, is_kept)? {
        let mut kept = Vec::new();
        let mut missing = Vec::new();
        for forms in recipe.inputs() {
            match forms.iter().find(|file| files.contains(file) || is_kept(file)) {
                Some(file) if files.contains(file) => {}
                Some(file) => kept.push(file.clone()),
                None => missing.push(supply.first_of(&forms)?),
            }
        }
        let fetches = Fetch::grouped(&missing);
        fetches.iter().for_each(|fetch| context.events.step("fetch", fetch.to_string()));
        let needs_pip = missing.iter().any(|(_, origin)| *origin == Origin::Index);
        let python = &if needs_pip { python_with_pip(context, config)? } else { PathBuf::new() };
        let take = &|file| deliver(&file, folder);
        Gather { context, held, supply, python, version: &recipe.abi.version(), take }
            .run(Job::list(&kept, &fetches))?;
        files.extend(kept.into_iter().chain(missing.into_iter().map(|(file, _)| file)));
    }
    Ok(files)
}

/// With no Python in the bundle, the wheels of every version go in: the other machine's is not known.
fn recipes(supply: &Supply, target: Target, is_kept: impl Fn(&Artifact) -> bool) -> Result<Vec<Recipe>> {
    let can_have = |python: &Artifact| {
        supply.source != DownloadSource::Index && (supply.origin(python).is_some() || is_kept(python))
    };
    match Recipe::private(&supply.manifest, target) {
        Ok(recipe) if recipe.python.as_ref().is_some_and(can_have) => Ok(vec![recipe]),
        private => {
            let recipes: Vec<_> =
                MINORS.filter_map(|minor| Recipe::borrowed(&supply.manifest, Abi { target, minor }).ok()).collect();
            if recipes.is_empty() { private.map(|recipe| vec![recipe]) } else { Ok(recipes) }
        }
    }
}

fn python_with_pip(context: &Context, config: &Config) -> Result<PathBuf> {
    match (&config.python, Install::current(&context.layout)) {
        (Some(path), _) => Ok(Borrowed::named(path)?.path),
        (None, Ok(install)) => {
            Ok(launcher::interpreter(&context.layout.runtime(&install.runtime), install.borrowed.as_ref()))
        }
        (None, Err(_)) => Ok(Borrowed::find(&context.env)?.path),
    }
}

// A web server may already be serving the folder, so no file has its name before it is whole.
fn deliver(file: &Verified, folder: &Path) -> Result<()> {
    let name = &file.artifact().name;
    let draft = folder.join(format!("{}{name}", disk::DRAFT_PREFIX));
    fs::copy(file.path(), &draft).or_cannot("write", &draft)?;
    disk::rename(&draft, &folder.join(name))
}
