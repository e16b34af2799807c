//! Makes a forge-shaped archive from a local checkout.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::{Code, Error, Result};
use crate::os;

pub fn archive(checkout: &Path, revision: &str, into: &Path) -> Result<()> {
    let mut git = Command::new("git");
    git.arg("-C").arg(checkout).args(["-c", "core.autocrlf=false", "archive", "--format=tar.gz", "--prefix=searxng/"]);
    git.arg("--output").arg(into).args(["--end-of-options", revision]);
    git.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let cause = match os::spawn_tied(&mut git).and_then(|git| git.wait_with_output()) {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned(),
        Err(cause) => format!("cannot run git: {cause}"),
    };
    let message = format!("cannot read {revision} from the checkout {}: {cause}", checkout.display());
    Err(Error::new(
        Code::DownloadFailed,
        message,
        "check that git is installed and that the checkout has that revision",
    ))
}
