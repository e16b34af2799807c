//! Makes a forge-shaped archive from a local checkout.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::failure;
use crate::error::{Code, Error, Result};
use crate::sys::process;

pub fn archive(checkout: &Path, revision: &str, into: &Path) -> Result<()> {
    let mut git = Command::new("git");
    git.arg("-C").arg(checkout).args(["-c", "core.autocrlf=false", "archive", "--format=tar.gz", "--prefix=searxng/"]);
    git.env("LC_ALL", "C").arg("--output").arg(into).args(["--end-of-options", revision]);
    let cause = match process::run(&mut git, "", Duration::MAX) {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) if failure::tells_of_full_disk(&output.stderr) => {
            return Err(Error::io(format_args!("write {}", into.display()), &ErrorKind::StorageFull.into()));
        }
        Ok(output) => output.stderr.lines().next().unwrap_or_default().to_owned(),
        Err(cause) => format!("cannot run git: {cause}"),
    };
    let message = format!("cannot read {revision} from the checkout {}: {cause}", checkout.display());
    let hint = "check that git is installed and that the checkout has that revision";
    Err(Error::new(Code::DownloadFailed, message, hint).with_remedy(None))
}
