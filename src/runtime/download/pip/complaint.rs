//! Turns what a failed pip printed into an error with its fix.

use std::io::ErrorKind;
use std::path::Path;

use crate::error::{Code, Error, Remedy};
use crate::runtime::download::failure;
use crate::sys::http::ProxyRule;

/// pip's stderr.
pub struct Complaint(pub String);

impl Complaint {
    pub fn is_of_certificate(&self) -> bool {
        self.0.contains("CERTIFICATE_VERIFY_FAILED")
    }

    /// The index answered, and nothing on it satisfies a revision's `requirements`.
    pub fn unmet(&self, requirements: &str, python_version: &str) -> Option<Error> {
        let hint = "nothing was switched. The index, or your mirror of it, may get it later; \
                    until then, choose an earlier revision with --ref";
        let error = |message: String| Error::new(Code::InvalidManifest, message, hint).with_remedy(Remedy::Retry);
        if self.line_with("Retrying").is_some() {
            return None;
        }
        if let Some(line) = self.line_with("conflicting dependencies") {
            return Some(error(format!(
                "this revision's requirements conflict: {}",
                line.trim_start_matches("ERROR: ")
            )));
        }
        let wanted = self.line_with("No matching distribution found for ")?.rsplit_once("found for ")?.1;
        // An index that refuses us has no version of anything, so pip stops at the first line.
        if self.line_with("from versions: none").is_some() && requirements.starts_with(wanted) {
            return None;
        }
        let message = format!(
            "this revision requires {wanted}, and the package index has no such wheel for Python {python_version}"
        );
        Some(error(message).with_given(wanted, None))
    }

    pub fn explain(&self, python: &Path, scratch: &Path, proxy: &ProxyRule) -> Error {
        if self.line_with("No module named pip").is_some() {
            return no_pip(python);
        }
        if failure::tells_of_full_disk(&self.0) {
            return Error::io(format_args!("write in {}", scratch.display()), &ErrorKind::StorageFull.into());
        }
        if self.line_with("DO NOT MATCH THE HASHES").is_some() {
            let package = self.line_with(" from ").and_then(|line| line.split(' ').next()).unwrap_or("a wheel");
            return failure::mismatch(package, "the package index", "its SHA-256 is another");
        }
        // With the index out of reach pip ends on "no matching distribution"; the cause is in its retries.
        let last = self.line_with("ERROR: ").or(self.0.lines().last()).unwrap_or("pip was ended");
        let last = last.trim_start_matches("ERROR: ");
        let cause = self.line_with("Retrying").and_then(|line| line.split_once("broken by "));
        let cause = cause.map(|(_, cause)| format!(" (after {cause})")).unwrap_or_default();
        let message = format!("cannot download from the package index: {last}{cause}");
        let hint = "pip's own settings apply: set PIP_INDEX_URL to a mirror near you, or HTTPS_PROXY; \
                    or use a bundle with --from DIR";
        blame_socks(Error::new(Code::DownloadFailed, message, hint), proxy)
    }

    fn line_with(&self, text: &str) -> Option<&str> {
        self.0.lines().rev().find(|line| line.contains(text)).map(str::trim)
    }
}

/// pip cannot use a SOCKS proxy unless PySocks is installed, and says so only in a traceback.
fn blame_socks(error: Error, rule: &ProxyRule) -> Error {
    let Some(proxy) = rule.general().filter(|proxy| proxy.address.to_ascii_lowercase().starts_with("socks")) else {
        return error;
    };
    let message = format!("{} names a SOCKS proxy, which pip by itself cannot use; {error}", proxy.named_by);
    let change = match proxy.is_chosen() {
        true => "run `searxng-bootstrap proxy set http://HOST:PORT`",
        false => "set HTTPS_PROXY and HTTP_PROXY to http://HOST:PORT",
    };
    let hint = format!(
        "pip needs the proxy's HTTP port: {change}, or use a mirror or a bundle, which needs no pip: --from DIR|URL"
    );
    Error::new(Code::DownloadFailed, message, hint)
}

fn no_pip(python: &Path) -> Error {
    let install = if cfg!(target_os = "linux") {
        "install your system's pip package (python3-pip; py3-pip on Alpine)"
    } else {
        "add it with `python -m ensurepip`"
    };
    let message = format!("{} has no pip to reach the package index with", python.display());
    let hint = format!("{install}, or use a mirror or a bundle, which needs none: --from DIR|URL");
    Error::new(Code::NoPip, message, hint)
}
