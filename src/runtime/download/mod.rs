//! Brings pinned files into the store's downloads. None gets its final name before it is verified.

mod failure;
pub mod git;
mod pip;
mod progress;
mod source;
mod web;

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use url::Url;

pub use self::failure::{DownloadFailure, OTHER_WAYS};
use self::failure::{mismatch, too_large};
pub use self::pip::{Delivery, Pip, WheelOrder};
pub use self::progress::Progress;
pub use self::source::{DownloadSource, FileLocation, Location, Origin};
use self::web::{FileDownload, Timeouts};
use crate::error::{Code, Error, IoContext, Result};
use crate::home::Context;
use crate::home::lock::StoreLock;
use crate::runtime::manifest::{Artifact, ArtifactKind};
use crate::runtime::python::Borrowed;
use crate::runtime::unpack::Verified;
use crate::sys::{disk, http};

pub struct Fetcher<'a> {
    pub context: &'a Context,
    pub progress: Progress,
    pub proxy: http::ProxyRule,
    /// The index and the machine's Python may stand in for upstream, so upstream gets little time.
    pub has_fallback: bool,
    pub held: &'a StoreLock,
}

impl Fetcher<'_> {
    pub fn fetch(&self, file: &Artifact, origin: &Location) -> Result<Verified, DownloadFailure> {
        let partial = &self.context.layout.partial_download(&file.digest);
        disk::create_folder(&self.context.layout.downloads())?;
        match origin {
            Location::Mirror(folder) => match folder.join(&file.name) {
                FileLocation::Web(url) => self.download(file, &url, Timeouts::full(&self.context.env)),
                FileLocation::Disk(path) => {
                    copy(file, &path, partial)?;
                    Ok(self.admit(file, partial, &folder.to_string())?)
                }
            },
            Location::Upstream(urls) => self.download_from_upstream(file, urls),
            Location::Checkout { folder, commit } => {
                git::archive(folder, commit, partial)?;
                Ok(self.admit(file, partial, &origin.to_string())?)
            }
        }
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
    pub fn fetch_unpinned(
        &self,
        file: &Artifact,
        url: &Url,
        path: &Path,
        is_brief: bool,
    ) -> Result<(), DownloadFailure> {
        let timeouts = if is_brief { Timeouts::BRIEF } else { Timeouts::full(&self.context.env) };
        self.transfer(file, url, path, timeouts)
    }

    /// Each address gets a short try, and then all the time that it needs if nothing can stand in for the file.
    fn download_from_upstream(&self, file: &Artifact, urls: &[Url]) -> Result<Verified, DownloadFailure> {
        let has_python = || Borrowed::find(&self.context.env).is_ok_and(|python| python.has_pip());
        let can_do_without = || self.has_fallback && (file.kind != ArtifactKind::Python || has_python());
        if self.has_fallback || urls.len() > 1 {
            match self.download_from_first(file, urls, Timeouts::BRIEF) {
                Err(failure) if failure.error.code == Code::DownloadFailed && !can_do_without() => {}
                outcome => return outcome,
            }
        }
        self.download_from_first(file, urls, Timeouts::full(&self.context.env))
    }

    fn download_from_first(
        &self,
        file: &Artifact,
        urls: &[Url],
        timeouts: Timeouts,
    ) -> Result<Verified, DownloadFailure> {
        let mut causes = Vec::new();
        for url in urls {
            match self.download(file, url, timeouts) {
                Err(DownloadFailure { error, cause: Some(cause), .. }) => {
                    causes.push(Error { message: cause, ..error })
                }
                outcome => return outcome,
            }
        }
        let causes_text = causes.iter().map(|cause| cause.message.as_str()).collect::<Vec<_>>().join("; nor ");
        let message = format!("cannot download {} {causes_text}", file.name);
        Err(Error::new(Code::DownloadFailed, message, causes.pop().map_or(OTHER_WAYS.into(), |last| last.hint)).into())
    }

    fn download(&self, file: &Artifact, url: &Url, timeouts: Timeouts) -> Result<Verified, DownloadFailure> {
        let partial = &self.context.layout.partial_download(&file.digest);
        let inherited = partial.exists();
        // An earlier run may have been ended after the last byte.
        if inherited && matches!(Verified::check(partial, file), Ok(Ok(_))) {
            return Ok(self.admit(file, partial, &http::shown(url))?);
        }
        self.transfer(file, url, partial, timeouts)?;
        match self.admit(file, partial, &http::shown(url)) {
            // The fault may lie in the inherited bytes, which are gone now.
            Err(error) if error.code == Code::DigestMismatch && inherited => self.download(file, url, timeouts),
            outcome => Ok(outcome?),
        }
    }

    fn transfer(&self, file: &Artifact, url: &Url, path: &Path, timeouts: Timeouts) -> Result<(), DownloadFailure> {
        let exact_size = file.exact_size();
        let max_size = file.max_size();
        let client = &http::HttpClient::new(self.proxy.clone(), &self.context.env, None);
        let on_progress = &|bytes| self.progress.reach(file, bytes);
        FileDownload { url, name: &file.name, path, exact_size, max_size, timeouts, client, on_progress }.run()
    }
}

fn copy(file: &Artifact, from: &Path, to: &Path) -> Result<(), DownloadFailure> {
    let source = File::open(from).map_err(|cause| DownloadFailure {
        error: Error::new(
            Code::DownloadFailed,
            format!("cannot read {}: {cause}", from.display()),
            "make the folder with `searxng-bootstrap bundle DIR --target TRIPLE`, using this same release",
        )
        .with_remedy(None),
        absent: cause.kind() == ErrorKind::NotFound,
        cause: None,
    })?;
    let copied = File::create(to).and_then(|mut copy| io::copy(&mut source.take(file.max_size() + 1), &mut copy));
    if copied.or_cannot("write", to)? > file.max_size() {
        disk::remove(to)?;
        return Err(too_large(&file.name, &from.display().to_string(), file.max_size()).into());
    }
    Ok(())
}
