//! A git repository of SearXNG revisions to update to.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::file_starting;
use crate::support::*;

/// Its branches, each with the line that it adds to `searx/webapp.py`, or to the requirements.
const BRANCHES: [(&str, &str, &str); 4] = [
    ("good", "searx/webapp.py", "app.add_url_rule('/revision', 'revision', lambda: 'good')"),
    ("broken", "searx/webapp.py", "raise RuntimeError('this revision cannot start')"),
    ("picky", "searx/webapp.py", "assert 'mock' not in searx.engines.engines, 'this revision dislikes the settings'"),
    ("redirecting", "requirements.txt", "--index-url http://127.0.0.1:9/simple"),
];

pub fn checkout() -> PathBuf {
    let mirror = fixtures::private_mirror();
    fixtures::cached(&format!("checkout-{}", mirror.file_name().unwrap().display()), |folder| {
        let archive = file_starting("searxng-", &mirror);
        assert!(
            Command::new("tar")
                .args(["--strip-components=1", "-xf"])
                .arg(archive)
                .current_dir(folder)
                .status()
                .unwrap()
                .success()
        );
        git(folder, &["init", "--initial-branch=pinned"]);
        git(folder, &["add", "--force", "."]);
        git(folder, &["commit", "--message=pinned"]);
        for (branch, file, line) in BRANCHES {
            git(folder, &["checkout", "-b", branch, "pinned"]);
            fs::write(folder.join(file), format!("{}\n{line}\n", fs::read_to_string(folder.join(file)).unwrap()))
                .unwrap();
            git(folder, &["commit", "--all", "--message", branch]);
        }
        git(folder, &["checkout", "good"]);
    })
}

pub fn git(folder: &Path, args: &[&str]) -> Vec<u8> {
    let mut git = Command::new("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").args(["-c", "user.name=test", "-c", "user.email=test@example.org"]);
    let output = git.current_dir(folder).args(args).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

/// Points `update` at the checkout, and pip at the pinned wheels.
pub fn follow(sandbox: &mut Sandbox) {
    sandbox.set_env("SEARXNG_REPO", checkout());
    sandbox.use_as_index(&fixtures::mirror());
}

pub fn serves_the_good_revision(url: &str) -> bool {
    assert_searches(url);
    get(&format!("{url}/revision"), &[]) == (200, "good".to_owned())
}
