//! A forge with revisions that differ from the pinned one.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/revisions");

/// Each revision is named by a kind that tests/revisions/derive.py makes.
pub struct Forge {
    pub server: Mock,
    head: Arc<Mutex<&'static str>>,
}

impl Forge {
    /// Points the updates of `sandbox` at it. It has no `HEAD` yet.
    pub fn of(sandbox: &mut Sandbox) -> Self {
        let head = Arc::new(Mutex::new("none"));
        let served_head = head.clone();
        let server = Mock::new(move |request| {
            let asked = request.path().rsplit('/').next().unwrap().trim_end_matches(".tar.gz");
            let kind = if asked == "HEAD" { *served_head.lock().unwrap() } else { asked };
            if kind == "none" { Reply::new(404, "") } else { Reply::new(200, archive(kind)) }
        });
        sandbox.set_env("SEARXNG_REPO", &server.url);
        sandbox.use_as_index(&fixtures::mirror());
        Self { server, head }
    }

    pub fn publish(&self, kind: &'static str) {
        // Made now, so that the download does not wait for it.
        archive(kind);
        *self.head.lock().unwrap() = kind;
    }
}

/// Has pip find the requirements of the kinds `curl` and `curl_next`.
pub fn add_newer_wheels(sandbox: &mut Sandbox) {
    let requirements = format!("{FOLDER}/november.txt");
    let version = sha256(&fs::read(&requirements).unwrap());
    let wheels = fixtures::cached(&format!("november-{version:.8}"), |folder| {
        for wanted in [&["--requirement", &requirements][..], &["curl_cffi==0.18.0"]] {
            let mut pip = Command::new(fixtures::python());
            let run =
                Run::of(pip.args(["-m", "pip", "download", "--only-binary=:all:", "--dest"]).arg(folder).args(wanted));
            assert_eq!(run.status, Some(0), "{run:#?}");
        }
    });
    let link = |folder: PathBuf| url::Url::from_file_path(folder).unwrap().to_string();
    sandbox.set_env("PIP_FIND_LINKS", [fixtures::mirror(), wheels].map(link).join(" "));
}

pub fn commit(sandbox: &Sandbox) -> Value {
    sandbox.status()["revision"]["commit"].take()
}

fn archive(kind: &str) -> Vec<u8> {
    let version = sha256(format!("{:?}", snapshot(FOLDER.as_ref())).as_bytes());
    let made = fixtures::cached(&format!("revision-{kind}-{version:.8}"), |made| {
        let mut derive = Command::new(fixtures::python());
        derive.args(["-B", &format!("{FOLDER}/derive.py"), kind]).arg(fixtures::mirror()).arg(made.join("archive"));
        let run = Run::of(&mut derive);
        assert_eq!(run.status, Some(0), "{run:#?}");
    });
    fs::read(made.join("archive")).unwrap()
}
