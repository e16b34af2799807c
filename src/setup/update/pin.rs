//! Makes the manifest of a revision, and stages its runtime while the files arrive.
//!
//! The files are trusted on first use, and pinned from then on.

use std::path::Path;
use std::sync::{Mutex, OnceLock};

use super::revision::{FetchedRevision, WantedRevision};
use crate::config::Config;
use crate::error::{Code, IoContext, Result};
use crate::event::WarningCode;
use crate::home::Context;
use crate::home::lock::StoreLock;
use crate::runtime::download::{DownloadSource, Fetcher, Origin, Progress, WheelOrder};
use crate::runtime::manifest::{Artifact, ArtifactKind, Manifest, Package, Pin, Python, Recipe, Target, WheelName};
use crate::runtime::python::Borrowed;
use crate::runtime::receipt::Install;
use crate::runtime::store;
use crate::runtime::unpack::Digests;
use crate::settings::proxy;
use crate::setup::build::{self, Proof, Staged};
use crate::setup::gather::{Gather, Gathering, Job};
use crate::setup::supply::{BuildFailure, Supply};
use crate::sys::sync::locked;
use crate::sys::{digest, disk, killpoint};

pub struct Pinner<'a> {
    context: &'a Context,
    config: &'a Config,
    held: &'a StoreLock,
    /// Nothing on an empty home.
    current: Option<&'a Install>,
    /// The manifest in use, or the one that would be.
    pub base: Manifest,
    wanted: WantedRevision<'a>,
    fetched: OnceLock<FetchedRevision>,
    /// The private Python proved to be out of reach.
    pub lacks_private_python: bool,
}

/// A manifest with all its files in the store.
pub struct Pinned {
    pub manifest: Manifest,
    pub borrowed: Option<Borrowed>,
    staged: Option<Staged>,
}

/// A Python that the revision could run on.
struct PythonCandidate {
    pins: Python,
    borrowed: Option<Borrowed>,
}

impl<'a> Pinner<'a> {
    pub fn new(
        context: &'a Context,
        config: &'a Config,
        held: &'a StoreLock,
        current: Option<&'a Install>,
        wanted: WantedRevision<'a>,
    ) -> Result<Self> {
        let base = match current {
            Some(install) => install.pins(&context.layout)?,
            None => Manifest::in_force(config.manifest.as_deref())?,
        };
        Ok(Self { context, config, held, current, base, wanted, fetched: OnceLock::new(), lacks_private_python: false })
    }

    /// Fetches the revision alone, for a caller that may then want nothing more.
    pub fn commit(&self) -> Result<&str> {
        let Self { context, held, .. } = *self;
        let progress = Progress::new(&context.events, [&self.wanted.estimate]);
        let fetcher =
            Fetcher { context, progress, proxy: proxy::rule(context, self.config)?, has_fallback: false, held };
        Ok(&self.revision(&fetcher)?.searxng.commit)
    }

    pub fn unchanged(&self) -> Pinned {
        let borrowed = self.current.and_then(|install| install.borrowed.clone());
        Pinned { manifest: self.base.clone(), borrowed, staged: None }
    }

    /// On the newest private Python that can be had, or else on a borrowed one.
    pub fn pin(&mut self) -> Result<Pinned> {
        for pins in self.private_pythons() {
            let failures = match self.pin_on(PythonCandidate { pins, borrowed: None }) {
                Ok(Some(pinned)) => return Ok(pinned),
                Ok(None) => continue,
                Err(failures) => failures,
            };
            let (of_python, others): (Vec<_>, Vec<_>) = failures.into_iter().partition(|it| self.can_do_without(it));
            for failed in of_python {
                self.lacks_private_python = true;
                let instead = if self.current.is_some() { "the present" } else { "this machine's" };
                self.context.events.notice(format!("Using {instead} Python instead: {}", failed.failure.error));
            }
            if let Some(failed) = others.into_iter().next() {
                return Err(failed.failure.error);
            }
        }
        let before = self.current.and_then(|install| install.borrowed.clone());
        let borrowed = match (before.filter(|before| before.named == self.config.python), &self.config.python) {
            (Some(before), _) => before,
            (None, Some(path)) => Borrowed::named(path)?,
            (None, None) => Borrowed::find(&self.context.env)?,
        };
        let pinned = self.pin_on(PythonCandidate { pins: self.base.python.clone(), borrowed: Some(borrowed) });
        Ok(pinned.map_err(|mut failures| failures.remove(0).failure.error)?.expect("a borrowed Python needs no source"))
    }

    fn private_pythons(&self) -> Vec<Python> {
        let built_in = Manifest::embedded().python;
        let is_private = self.current.is_some_and(|install| install.borrowed.is_none());
        let may_fetch = self.config.source.as_deref() != Some("index");
        let newer = (may_fetch && built_in.release > self.base.python.release).then_some(built_in);
        let present = (may_fetch || is_private).then(|| self.base.python.clone());
        newer.into_iter().chain(present).filter(|_| self.config.python.is_none()).collect()
    }

    fn can_do_without(&self, failed: &BuildFailure) -> bool {
        let is_demanded = DownloadSource::parse(self.config.source.as_deref()) == Ok(DownloadSource::Upstream);
        failed.kind == Some(ArtifactKind::Python) && failed.failure.error.code == Code::DownloadFailed && !is_demanded
    }

    /// Nothing if no source has that Python.
    fn pin_on(&self, candidate: PythonCandidate) -> Result<Option<Pinned>, Vec<BuildFailure>> {
        if self.changes_nothing(&candidate) {
            return Ok(Some(self.unchanged()));
        }
        let Self { context, held, .. } = *self;
        let PythonCandidate { pins, borrowed } = candidate;
        let known = Manifest::embedded();
        let wheel_bytes = known.packages.iter().filter_map(|package| package.wheels.first()).map(|wheel| wheel.size);
        let mut bytes = wheel_bytes.sum::<u64>() + known.searxng.size;
        let supply =
            &Supply::of(context, Manifest::new(known.searxng, pins.clone(), known.packages), self.config, false)?;

        let archive = Recipe::private(&supply.manifest, Target::host()?).ok().and_then(|recipe| recipe.python);
        let origin = archive.as_ref().and_then(|archive| supply.origin(archive));
        let mut jobs = Vec::new();
        match (&archive, &origin) {
            _ if borrowed.is_some() => {}
            (Some(archive), _) if store::kept(&context.layout, archive)?.is_some() => jobs.push(Job::Kept(archive)),
            (Some(archive), Some(Origin::Direct(location))) => {
                context.events.step("fetch", format!("Fetch Python from {location}"));
                jobs.push(Job::Download(archive, location));
            }
            _ => return Ok(None),
        }
        bytes += archive.as_ref().filter(|_| borrowed.is_none()).map_or(0, |archive| archive.size);
        build::check_space(&context.layout, bytes, 0)?;

        let wheels = OnceLock::new();
        let gather_revision = |gathering: &Gathering| self.gather_revision(gathering).map(|it| drop(wheels.set(it)));
        jobs.push(Job::Unpinned(&self.wanted.estimate, &gather_revision));
        let version = &borrowed.as_ref().map_or_else(|| pins.version.clone(), |python| python.abi.version());
        let staged = Staged::fill(context, held, borrowed.as_ref(), Digests::Listed, |python, unpack| {
            // Only SearXNG's own archive is checked against it, and by then the revision is known.
            let take = &|file| unpack(&file, self.fetched.get().map_or(&self.base.searxng, |it| &it.searxng));
            Gather { context, held, supply, python, version, take }.run(jobs)
        })?;
        let ((packages, are_staged), revision) =
            wheels.into_inner().zip(self.fetched.get()).expect("no job has failed");
        let manifest = Manifest::new(revision.searxng.clone(), pins, packages);
        Ok(Some(Pinned { manifest, borrowed, staged: are_staged.then_some(staged) }))
    }

    fn changes_nothing(&self, candidate: &PythonCandidate) -> bool {
        let Some((current, FetchedRevision { searxng, .. })) = self.current.zip(self.fetched.get()) else {
            return false;
        };
        let is_same_python =
            candidate.borrowed == current.borrowed && candidate.pins.release == self.base.python.release;
        is_same_python
            && searxng.commit == self.base.searxng.commit
            && searxng.tree_sha256 == self.base.searxng.tree_sha256
    }

    /// The revision's packages, and whether exactly those were handed on.
    fn gather_revision(&self, gathering: &Gathering) -> Result<(Vec<Package>, bool)> {
        let events = &self.context.events;
        let revision = self.revision(&gathering.fetcher)?;
        gathering.fetcher.progress.finished(&self.wanted.estimate);
        events.warn(
            WarningCode::UnpinnedRevision,
            "this revision and its packages have no built-in pins: they are trusted on first use, \
             and checked against their recorded digests from then on",
        );
        gathering.hand_on(revision.archive.clone())?;

        events.step("fetch", "Fetch its requirements from the package index");
        let packages = Mutex::new(Vec::new());
        let admit = |path: &Path| {
            let package = package_of(path)?;
            let wheel = Artifact::of(&package.wheels[0], ArtifactKind::Wheel);
            locked(&packages).push(package);
            gathering.fetcher.admit(&wheel, path, "the package index")
        };
        let order = WheelOrder::Resolved(&revision.requirements);
        let are_staged = gathering.quickly_from_index(order, &|path| gathering.hand_on(admit(path)?))?;
        if !are_staged {
            locked(&packages).clear();
            gathering.plainly_from_index(order, &|path| admit(path).map(drop))?;
        }
        let mut packages = std::mem::take(&mut *locked(&packages));
        packages.sort_by(|one, other| one.wheels[0].name.cmp(&other.wheels[0].name));
        Ok((packages, are_staged))
    }

    fn revision(&self, fetcher: &Fetcher) -> Result<&FetchedRevision> {
        if let Some(fetched) = self.fetched.get() {
            return Ok(fetched);
        }
        let fetched = self.wanted.fetch(fetcher, &self.base.searxng)?;
        killpoint::pass(&self.context.env);
        Ok(self.fetched.get_or_init(|| fetched))
    }
}

impl Pinned {
    /// Publishes what was staged. Otherwise the plan that follows builds the runtime from the store.
    pub fn publish(&mut self, context: &Context, proof: Proof) -> Result<()> {
        let Some(staged) = self.staged.take() else { return Ok(()) };
        let recipe = match &self.borrowed {
            Some(python) => Recipe::borrowed(&self.manifest, python.abi)?,
            None => Recipe::private(&self.manifest, Target::host()?)?,
        };
        let install = Install::new(&self.manifest, &recipe, self.borrowed.clone());
        let path = context.layout.runtime(&install.runtime);
        if path.is_dir() {
            return Ok(());
        }
        context.events.step("build", format!("Build the runtime {}", path.display()));
        staged.publish(context, &install, proof)
    }
}

fn package_of(wheel: &Path) -> Result<Package> {
    let name = wheel.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let pin = Pin { name, sha256: digest::of_file(wheel).or_cannot("read", wheel)?, size: disk::size(wheel) };
    let (name, version) =
        WheelName::parse(&pin.name).map(|wheel| (wheel.project.into(), wheel.version.into())).unwrap_or_default();
    Ok(Package { name, version, only: Vec::new(), wheels: vec![pin] })
}
