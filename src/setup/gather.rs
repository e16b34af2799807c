//! Runs the downloads of a plan as a list of jobs, and hands each file on as it arrives.
//!
//! Python takes the longest to unpack, and nothing can be compiled without it. So the large and the compiled wheels
//! wait until it has arrived, and keep the line busy while it is unpacked. All else starts at once.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::fetch::Fetch;
use super::supply::{BuildFailure, Supply};
use crate::error::{Code, Error, Result};
use crate::home::Context;
use crate::home::lock::StoreLock;
use crate::runtime::download::{
    Delivery, DownloadFailure, DownloadSource, Fetcher, Location, Origin, Pip, Progress, WheelOrder,
};
use crate::runtime::manifest::{Artifact, ArtifactKind, Target, WheelName};
use crate::runtime::python::Borrowed;
use crate::runtime::store;
use crate::runtime::unpack::Verified;
use crate::sys::sync::locked;
use crate::sys::{disk, killpoint, parallel};

/// Python, SearXNG and six wheels.
const JOBS_AT_ONCE: usize = 8;
const LARGE_WHEEL_BYTES: u64 = 2_000_000;

pub type Take<'a> = dyn Fn(Verified) -> Result<()> + Sync + 'a;

pub struct Gather<'a> {
    pub context: &'a Context,
    pub held: &'a StoreLock,
    pub supply: &'a Supply,
    /// The Python that the wheels are for, or any other with pip. It may be one of the files that are gathered.
    pub python: &'a Path,
    /// The version that the wheels are for, such as 3.13.
    pub version: &'a str,
    pub take: &'a Take<'a>,
}

pub enum Job<'a> {
    Kept(&'a Artifact),
    Download(&'a Artifact, &'a Location),
    FromIndex(Vec<Artifact>),
    /// Files that have no pins yet. The artifact gives the progress its estimate.
    Unpinned(&'a Artifact, &'a (dyn Fn(&Gathering) -> Result<()> + Sync)),
}

/// What the running jobs share.
pub struct Gathering<'a> {
    gather: &'a Gather<'a>,
    pub fetcher: Fetcher<'a>,
    /// Each is also set when Python's job fails, and from the start when there is none.
    python_arrived: OnceLock<()>,
    python_unpacked: OnceLock<()>,
    needs_pip: bool,
    machines_pip: OnceLock<Option<PathBuf>>,
    failures: Mutex<Vec<BuildFailure>>,
}

impl Gather<'_> {
    pub fn run(&self, mut jobs: Vec<Job>) -> Result<(), Vec<BuildFailure>> {
        jobs.sort_by_key(Job::rank);
        let Self { context, supply, .. } = *self;
        let fetcher = Fetcher {
            context,
            progress: Progress::new(&context.events, jobs.iter().flat_map(Job::downloads)),
            proxy: if jobs.iter().all(Job::is_local) { Default::default() } else { supply.proxy(context)? },
            has_fallback: supply.source == DownloadSource::Auto && supply.manifest.searxng.carrier.is_some(),
            held: self.held,
        };
        let gate = || if jobs.iter().any(Job::is_python) { OnceLock::new() } else { OnceLock::from(()) };
        let gathering = Gathering {
            gather: self,
            fetcher,
            python_arrived: gate(),
            python_unpacked: gate(),
            needs_pip: jobs.iter().any(|job| matches!(job, Job::FromIndex(_))),
            machines_pip: OnceLock::new(),
            failures: Mutex::default(),
        };
        parallel::map(&jobs, JOBS_AT_ONCE, |job| gathering.run(job));
        let failures = std::mem::take(&mut *locked(&gathering.failures));
        if failures.is_empty() { Ok(()) } else { Err(failures) }
    }
}

impl<'a> Job<'a> {
    pub fn list(kept: &'a [Artifact], fetches: &'a [Fetch]) -> Vec<Self> {
        let mut jobs: Vec<_> = kept.iter().map(Self::Kept).collect();
        let mut from_index = Vec::new();
        for Fetch { from, files, .. } in fetches {
            match from {
                Origin::Index => from_index.extend_from_slice(files),
                Origin::Direct(location) => jobs.extend(files.iter().map(|file| Self::Download(file, location))),
            }
        }
        jobs.extend((!from_index.is_empty()).then_some(Self::FromIndex(from_index)));
        jobs
    }

    /// The wheels come last, the small ones first: those hold most of the code that is to be compiled.
    fn rank(&self) -> (bool, bool, u64) {
        match self {
            Self::Kept(file) | Self::Download(file, _) if file.kind == ArtifactKind::Wheel => {
                (true, is_late(file), file.size)
            }
            _ => (false, !self.is_python(), 0),
        }
    }

    fn is_python(&self) -> bool {
        matches!(self, Self::Kept(file) | Self::Download(file, _) if file.kind == ArtifactKind::Python)
    }

    fn is_local(&self) -> bool {
        matches!(self, Self::Kept(_)) || matches!(self, Self::Download(_, location) if location.is_local())
    }

    fn downloads(&self) -> &[Artifact] {
        match self {
            Self::Kept(_) => &[],
            Self::Download(file, _) | Self::Unpinned(file, _) => std::slice::from_ref(file),
            Self::FromIndex(files) => files,
        }
    }
}

impl Gathering<'_> {
    fn run(&self, job: &Job) {
        let outcome = match job {
            Job::Download(file, _) if self.waits_for_python(file) && !self.await_python(&self.python_arrived) => Ok(()),
            Job::Kept(file) | Job::Download(file, _) if file.kind == ArtifactKind::Wheel && self.has_failed() => Ok(()),
            Job::Kept(file) => self.deliver(file, self.kept(file).map_err(Into::into)),
            Job::Download(file, location) => self.deliver(file, self.fetcher.fetch(file, location)),
            Job::FromIndex(wheels) => self.pinned_from_index(wheels),
            Job::Unpinned(_, work) => work(self),
        };
        if let Err(error) = outcome {
            locked(&self.failures).push(BuildFailure { kind: None, failure: error.into() });
        }
        if job.is_python() {
            let _ = self.python_unpacked.set(());
        }
    }

    fn waits_for_python(&self, file: &Artifact) -> bool {
        // Without a pip on the machine, SearXNG is all that can use the line while the private Python's pip starts.
        let fills_gap = || self.needs_pip && self.python_arrived.get().is_none() && self.machines_pip().is_none();
        is_late(file) || (file.kind == ArtifactKind::Searxng && fills_gap())
    }

    fn machines_pip(&self) -> Option<&Path> {
        self.machines_pip.get_or_init(|| find_pip(self.gather.context)).as_deref()
    }

    fn deliver(&self, file: &Artifact, obtained: Result<Verified, DownloadFailure>) -> Result<()> {
        let obtained =
            obtained.map_err(|failure| locked(&self.failures).push(BuildFailure { kind: Some(file.kind), failure }));
        if file.kind == ArtifactKind::Python {
            let _ = self.python_arrived.set(());
            killpoint::pass(&self.gather.context.env);
        }
        obtained.map_or(Ok(()), |file| self.hand_on(file))
    }

    /// After a failure nothing is built, and the file only stays among the downloads.
    pub fn hand_on(&self, file: Verified) -> Result<()> {
        if self.has_failed() { Ok(()) } else { (self.gather.take)(file) }
    }

    fn kept(&self, file: &Artifact) -> Result<Verified> {
        store::kept(&self.gather.context.layout, file)?.ok_or_else(|| {
            let message = format!("the kept download of {} changed just now", file.name);
            Error::new(Code::DigestMismatch, message, "run the command again")
        })
    }

    fn pinned_from_index(&self, wheels: &[Artifact]) -> Result<()> {
        let missing = Mutex::new(wheels.to_vec());
        let take = |path: &Path| {
            let found = locked(&missing).extract_if(.., |wheel| path.ends_with(&wheel.name)).next();
            found.map_or(Ok(()), |wheel| self.hand_on(self.fetcher.admit(&wheel, path, "the package index")?))
        };
        self.quickly_from_index(WheelOrder::Pinned(wheels), &take)?;
        let rest = locked(&missing).clone();
        if rest.is_empty() {
            return Ok(());
        }
        self.plainly_from_index(WheelOrder::Pinned(&rest), &take)?;
        let lacking = locked(&missing).pop().filter(|_| !self.has_failed());
        lacking.map_or(Ok(()), |wheel| {
            let message = format!("pip did not download {}", wheel.name);
            Err(Error::new(Code::DownloadFailed, message, "run the command again, or use a bundle with --from DIR"))
        })
    }

    /// Says whether that got every wheel. It does not wait for the private Python if the machine has a pip.
    pub fn quickly_from_index(&self, order: WheelOrder, take: &(dyn Fn(&Path) -> Result<()> + Sync)) -> Result<bool> {
        let Gather { context, supply, python, .. } = *self.gather;
        let is_private = python.starts_with(context.layout.staging());
        let is_on_its_way = is_private && self.python_unpacked.get().is_none();
        let python = match is_on_its_way.then(|| self.machines_pip()).flatten() {
            Some(other) => other,
            None if !is_private || self.await_python(&self.python_unpacked) => python,
            None => return Ok(false),
        };
        let pins = supply.manifest.packages.iter();
        let large = pins.filter(|package| package.wheels.iter().any(|wheel| wheel.size > LARGE_WHEEL_BYTES));
        let delivery = Delivery {
            take,
            late: large.map(|package| package.name.clone()).collect(),
            may_go_on: &|| self.await_python(&self.python_arrived),
            kept: context.layout.downloads(),
        };
        self.with_pip(python, |pip| pip.download_quickly(order, &delivery))
    }

    pub fn plainly_from_index(&self, order: WheelOrder, take: &dyn Fn(&Path) -> Result<()>) -> Result<()> {
        if !self.await_python(&self.python_unpacked) {
            return Ok(());
        }
        self.with_pip(self.gather.python, |pip| {
            disk::list(&pip.download(order)?)?.iter().try_for_each(|file| take(file))
        })
    }

    fn with_pip<T>(&self, python: &Path, work: impl FnOnce(&Pip) -> Result<T>) -> Result<T> {
        let Gather { context, held, version, .. } = *self.gather;
        let scratch = store::staging(&context.layout, held)?;
        work(&Pip { python, scratch: scratch.path(), proxy: &self.fetcher.proxy, version })
    }

    /// Says whether the work is still wanted then.
    fn await_python(&self, gate: &OnceLock<()>) -> bool {
        gate.wait();
        !self.has_failed()
    }

    fn has_failed(&self) -> bool {
        !locked(&self.failures).is_empty()
    }
}

/// Without the private Python, other compiled wheels would be wanted.
fn is_late(file: &Artifact) -> bool {
    let is_compiled = WheelName::parse(&file.name).is_some_and(|name| name.platforms().any(|tag| tag != "any"));
    file.kind == ArtifactKind::Wheel && (is_compiled || file.size > LARGE_WHEEL_BYTES)
}

fn find_pip(context: &Context) -> Option<PathBuf> {
    let python = Borrowed::find(&context.env).ok()?;
    (python.has_pip() && Target::host().is_ok_and(|host| host == python.abi.target)).then_some(python.path)
}
