//! Brings pinned files into the store's downloads. None gets its final name before it is verified.

mod git;
mod pip;
mod progress;
mod source;
mod web;

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use url::Url;

pub use self::pip::Pip;
pub use self::progress::Progress;
pub use self::source::{Origin, Place, Source};
use self::web::{Download, Patience};
use crate::context::Context;
use crate::error::{Code, Error, IoContext, Result};
use crate::lock::StoreLock;
use crate::manifest::Artifact;
use crate::unpack::Verified;
use crate::{disk, http};

pub const OTHER_WAYS: &str = "check the network or set HTTPS_PROXY, then run the command again; or choose another source with --from index|DIR|URL";

#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    /// The source answered that it has no such file.
    pub absent: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, absent: false }
    }
}

pub struct Fetcher<'a> {
    pub context: &'a Context,
    pub progress: Progress,
    /// The index can stand in for upstream, so upstream gets little time.
    pub has_fallback: bool,
    pub _held: &'a StoreLock,
}

impl Fetcher<'_> {
    /// Any origin but the index, whose files come in batches through `by_pip`.
    pub fn fetch(&self, file: &Artifact, origin: &Origin) -> Result<Verified, Failure> {
        let partial = &self.context.layout.partial_download(&file.digest);
        disk::create_folder(&self.context.layout.downloads())?;
        match origin {
            Origin::Mirror(folder) => match folder.join(&file.name) {
                Place::Web(url) => self.download(file, &url, Patience::full(&self.context.env)),
                Place::Disk(path) => {
                    copy(file, &path, partial)?;
                    Ok(self.admit(file, partial, &folder.to_string())?)
                }
            },
            Origin::Upstream(urls) => self.download_from_first(file, urls),
            Origin::Checkout { folder, commit } => {
                git::archive(folder, commit, partial)?;
                Ok(self.admit(file, partial, &origin.to_string())?)
            }
            Origin::Index => unreachable!("pip fetches from the index"),
        }
    }

    pub fn by_pip(&self, pip: &Pip, wheels: &[Artifact], minor: u8) -> Result<Vec<Verified>> {
        let folder = pip.download_pinned(wheels, minor)?;
        wheels.iter().map(|wheel| self.admit(wheel, &folder.join(&wheel.name), "the package index")).collect()
    }

    /// Verifies the file at `path` and moves it into the downloads; a wrong one is deleted.
    pub fn admit(&self, file: &Artifact, path: &Path, source: &str) -> Result<Verified> {
        match Verified::check(path, file)? {
            Ok(verified) => {
                disk::create_folder(&self.context.layout.downloads())?;
                self.progress.finished(file);
                verified.move_to(self.context.layout.download(&file.digest))
            }
            Err(found) => {
                disk::remove(path)?;
                Err(mismatch(&file.name, source, &found))
            }
        }
    }

    /// Fetches a revision of SearXNG that has no pin yet.
    pub fn fetch_unpinned(&self, file: &Artifact, origin: &Origin, path: &Path) -> Result<()> {
        match origin {
            Origin::Checkout { folder, commit } => git::archive(folder, commit, path),
            Origin::Upstream(urls) => {
                self.transfer(file, &urls[0], path, Patience::full(&self.context.env)).map_err(|failure| failure.error)
            }
            Origin::Index | Origin::Mirror(_) => unreachable!("only a repository has revisions"),
        }
    }

    fn download_from_first(&self, file: &Artifact, urls: &[Url]) -> Result<Verified, Failure> {
        let mut causes = Vec::new();
        for (index, url) in urls.iter().enumerate() {
            let is_last = index + 1 == urls.len();
            let patience =
                if self.has_fallback || !is_last { Patience::BRIEF } else { Patience::full(&self.context.env) };
            match self.download(file, url, patience) {
                Err(Failure { error, .. }) if error.code == Code::DownloadFailed => causes.push(error),
                outcome => return outcome,
            }
        }
        let message = causes.iter().map(|cause| cause.message.as_str()).collect::<Vec<_>>().join("; ");
        let message = message.replace(&format!("; cannot download {} ", file.name), "; nor ");
        Err(Error::new(Code::DownloadFailed, message, causes.pop().map_or(OTHER_WAYS.into(), |last| last.hint)).into())
    }

    fn download(&self, file: &Artifact, url: &Url, patience: Patience) -> Result<Verified, Failure> {
        let partial = &self.context.layout.partial_download(&file.digest);
        let inherited = partial.exists();
        // An earlier run may have been ended after the last byte.
        if inherited && matches!(Verified::check(partial, file), Ok(Ok(_))) {
            return Ok(self.admit(file, partial, &http::shown(url))?);
        }
        self.transfer(file, url, partial, patience)?;
        match self.admit(file, partial, &http::shown(url)) {
            // The fault may lie in the inherited bytes, which are gone now.
            Err(error) if error.code == Code::DigestMismatch && inherited => self.download(file, url, patience),
            outcome => Ok(outcome?),
        }
    }

    fn transfer(&self, file: &Artifact, url: &Url, path: &Path, patience: Patience) -> Result<(), Failure> {
        let (exact_size, max_size) = (file.exact_size(), file.max_size());
        let on_progress = &|bytes| self.progress.reach(file, bytes);
        Download { url, name: &file.name, path, exact_size, max_size, patience, env: &self.context.env, on_progress }
            .run()
    }
}

fn copy(file: &Artifact, from: &Path, to: &Path) -> Result<(), Failure> {
    let source = File::open(from).map_err(|cause| Failure {
        error: Error::new(
            Code::DownloadFailed,
            format!("cannot read {}: {cause}", from.display()),
            "make the folder with `searxng-bootstrap bundle DIR --target TRIPLE`, using this same release",
        ),
        absent: cause.kind() == ErrorKind::NotFound,
    })?;
    let copied = File::create(to).and_then(|mut copy| io::copy(&mut source.take(file.max_size() + 1), &mut copy));
    if copied.or_cannot("write", to)? > file.max_size() {
        disk::remove(to)?;
        return Err(too_large(&file.name, &from.display().to_string(), file.max_size()).into());
    }
    Ok(())
}

const DISTRUST: &str = "the source, or something on the way, changed the file. Nothing of it was kept; \
                        try again, or choose another source with --from";

fn mismatch(name: &str, source: &str, found: &str) -> Error {
    Error::new(Code::DigestMismatch, format!("{name} from {source} is not the pinned file: {found}"), DISTRUST)
}

fn too_large(name: &str, source: &str, limit: u64) -> Error {
    Error::new(
        Code::TooLarge,
        format!("{name} from {source} is larger than the {limit} bytes allowed for it"),
        DISTRUST,
    )
}
