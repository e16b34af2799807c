//! Where everything lives under the home. docs/storage.md describes the files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::error::{Code, Error, IoContext, Result};
use crate::sys::environment::Environment;

pub const DEFAULT_PROFILE: &str = "default";
const MAX_PROFILE_NAME: usize = 64;

#[derive(Clone, Debug)]
pub struct Layout {
    home: PathBuf,
    profile: String,
}

/// Each row `method: folder / "name"` becomes a method that gives that path.
macro_rules! paths {
    ($($method:ident: $folder:ident / $name:literal,)*) => {
        $(pub fn $method(&self) -> PathBuf { self.$folder().join($name) })*
    };
}

impl Layout {
    paths! {
        downloads: home / "downloads",
        runtimes: home / "runtimes",
        leases: home / "leases",
        staging: home / "staging",
        trash: home / "trash",
        store_lock: home / "store.lock",
        bin: home / "bin",
        profiles: home / "profiles",

        // The user's files: only --purge removes these.
        settings: profile / "settings.yml",
        config: profile / "config.yml",
        credentials: profile / "credentials.json",
        engine_keys: profile / "engine-keys.json",
        engine_use: profile / "engine-use.json",
        direct_record: profile / "proxy.json",
        secret: profile / "secret",
        token: profile / "token.json",
        backups: profile / "backups",

        // Generated files: --clean removes these.
        manifests: profile / "manifests",
        receipt: profile / "receipt.json",
        dsh_record: profile / "dsh.json",
        state: profile / "state",
        run_record: state / "run.json",
        agents_record: state / "agents.json",
        proxy_record: state / "proxy.json",
        hold: state / "hold",
        logs: profile / "logs",
        server_log: logs / "server.log",
        request_log: logs / "requests.log",
        cache: profile / "cache",
        temp: profile / "tmp",
        change_lock: profile / "change.lock",
        run_lock: profile / "run.lock",
    }

    pub fn locate(home: Option<PathBuf>, profile: &str, env: &Environment) -> Result<Self> {
        let home = home
            .or_else(|| env.path("SEARXNG_BOOTSTRAP_HOME"))
            .or_else(usual_home)
            .ok_or_else(|| Error::new(Code::Usage, "this user has no home folder", "name a folder with --home"))?;
        // Collecting the components drops a trailing slash, so one folder has one spelling in units.
        let home: PathBuf = std::path::absolute(&home).or_cannot("resolve", &home)?.components().collect();
        if home.to_str().is_none() {
            let message = format!("the path {} is not valid Unicode", home.display());
            return Err(Error::new(Code::Usage, message, "name another folder with --home"));
        }
        check_profile_name(profile)?;
        Ok(Self { home, profile: profile.to_owned() })
    }

    pub fn sibling(&self, profile: &str) -> Self {
        Self { home: self.home.clone(), profile: profile.to_owned() }
    }

    /// The arguments that lead another run of this program to the same profile.
    pub fn arguments(&self) -> [OsString; 4] {
        ["--home".into(), self.home.clone().into(), "--profile".into(), self.profile.clone().into()]
    }

    pub fn home(&self) -> &Path {
        &self.home
    }
    pub fn download(&self, digest: &str) -> PathBuf {
        self.downloads().join(digest)
    }
    pub fn partial_download(&self, digest: &str) -> PathBuf {
        self.downloads().join(format!("{digest}.part"))
    }
    pub fn runtime(&self, id: &str) -> PathBuf {
        self.runtimes().join(id)
    }
    pub fn lease(&self, id: &str) -> PathBuf {
        self.leases().join(id)
    }
    /// The copy of this program that units and plugins point at.
    pub fn binary(&self) -> PathBuf {
        self.bin().join(format!("searxng-bootstrap{}", std::env::consts::EXE_SUFFIX))
    }

    pub fn profile_name(&self) -> &str {
        &self.profile
    }
    pub fn profile(&self) -> PathBuf {
        self.profiles().join(&self.profile)
    }
}

fn usual_home() -> Option<PathBuf> {
    let folders = directories::BaseDirs::new()?;
    let in_data_folder = folders.data_local_dir().join("searxng-bootstrap");
    Some(if cfg!(windows) { windows_home(folders.home_dir(), in_data_folder) } else { in_data_folder })
}

/// A packaged app such as Claude Desktop redirects what its children write under AppData to a place that
/// terminals and the Task Scheduler do not see. So only a home that is there already stays there.
fn windows_home(user_folder: &Path, in_app_data: PathBuf) -> PathBuf {
    let outside = user_folder.join(".searxng-bootstrap");
    let is_in_use = |home: &Path| home.join("profiles").is_dir();
    if is_in_use(&in_app_data) && !is_in_use(&outside) { in_app_data } else { outside }
}

// The name becomes part of folder, unit and task names.
fn check_profile_name(name: &str) -> Result<()> {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    if !name.is_empty() && name.len() <= MAX_PROFILE_NAME && !name.starts_with('-') && name.chars().all(plain) {
        return Ok(());
    }
    let hint = format!("use up to {MAX_PROFILE_NAME} ASCII letters, digits, - and _");
    Err(Error::new(Code::Usage, format!("{name:?} cannot be a profile's name"), hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_only_an_existing_home_lies_under_app_data() {
        let user = tempfile::tempdir().unwrap();
        let old = user.path().join("AppData/Local/searxng-bootstrap");
        let new = user.path().join(".searxng-bootstrap");
        // A clean leaves the empty folder.
        std::fs::create_dir_all(&old).unwrap();
        assert_eq!(windows_home(user.path(), old.clone()), new);
        std::fs::create_dir_all(old.join("profiles/default")).unwrap();
        assert_eq!(windows_home(user.path(), old.clone()), old);
        std::fs::create_dir_all(new.join("profiles/default")).unwrap();
        assert_eq!(windows_home(user.path(), old), new);
    }
}
