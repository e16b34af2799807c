//! Finds what may be removed: the remains of interrupted runs, and for --clean a whole profile.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::{Config, Layers, Values};
use crate::error::Result;
use crate::home::lock::{self, RuntimeLease};
use crate::home::{Context, Layout, command};
use crate::runtime::receipt::{self, Receipt};
use crate::runtime::store;
use crate::server::supervisor::{Report, RunRecord};
use crate::setup::pins;
use crate::setup::request::Wanted;
use crate::sys::disk;

/// Which locks the observer holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Locking {
    Print,
    Unlocked,
    /// The change lock is ours, and perhaps the store lock.
    Locked {
        store: bool,
    },
}

#[derive(Clone, Default)]
pub struct Removable {
    pub paths: Vec<PathBuf>,
    pub bytes: u64,
}

/// What a profile has on disk, less any file that the user named in an option.
#[derive(Default)]
pub struct Installed {
    pub generated: Removable,
    /// None when another profile's receipt cannot be read.
    pub unshared: Option<Unshared>,
    /// These two only when no other profile needs them.
    pub links: Removable,
    pub binary: Removable,
    /// Settings, options and credentials.
    pub users_own: Removable,
    /// The folder of backups, if there is none yet.
    pub future_backups: Option<PathBuf>,
    pub has_dsh: bool,
    /// Whether they exist or not.
    pub locks: Removable,
    pub has_locks: bool,
}

/// What no other profile needs from the store.
pub struct Unshared {
    /// Ids and sizes.
    pub runtimes: Vec<(String, u64)>,
    pub downloads: Removable,
}

impl Removable {
    pub fn at(paths: Vec<PathBuf>) -> Self {
        Self { bytes: paths.iter().map(|path| disk::size(path)).sum(), paths }
    }

    /// Those of `paths` that exist, less the `named` files.
    fn except(named: &[PathBuf], paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self::at(paths.into_iter().flat_map(|path| except(named, path)).collect())
    }
}

/// What an interrupted run left. While another process holds the lock, those files are still in use.
pub fn leftovers(layout: &Layout, locking: Locking) -> Result<Removable> {
    let mut found = Vec::new();
    if locking == (Locking::Locked { store: true }) || !lock::is_held(&layout.store_lock()) {
        found.extend(store::leftovers(layout)?);
        found.extend(starting_with(disk::DRAFT_PREFIX, &layout.bin())?);
    }
    if matches!(locking, Locking::Locked { .. }) || !lock::is_held(&layout.change_lock()) {
        found.extend(starting_with(disk::DRAFT_PREFIX, &layout.profile())?);
        found.extend(starting_with(disk::DRAFT_PREFIX, &layout.manifests())?);
    }
    Ok(Removable::at(found))
}

impl Installed {
    pub fn observe(
        context: &Context,
        config: &Config,
        wanted: &Wanted,
        purge: bool,
        running: Option<&Report>,
    ) -> Result<Self> {
        let layout = &context.layout;
        // The records of a newer release are refused here, before anything is touched.
        Receipt::read(layout)?;
        RunRecord::read(layout)?;
        let siblings = receipt::siblings(layout)?;
        let is_alone = !siblings.iter().any(is_in_use);
        let named = named_files(context, config, &siblings, purge);

        // The records of a service and of agents stay as long as they do.
        let state =
            if wanted.service { vec![layout.state()] } else { vec![layout.run_record(), receipt::proposal(layout)] };
        let generated = [layout.receipt(), layout.logs(), layout.temp(), layout.manifests(), layout.cache()];
        let secrets = [layout.credentials(), layout.engine_keys(), layout.secret(), layout.token()];
        let users_own =
            [layout.settings(), layout.backups(), layout.config(), layout.direct_record(), layout.engine_use()];
        let users_own = users_own.into_iter().chain(secrets);
        let locks = [Some(layout.run_lock()), is_alone.then(|| layout.store_lock()), Some(layout.change_lock())];
        let locks: Vec<_> = locks.into_iter().flatten().flat_map(|lock| [lock::signature_path(&lock), lock]).collect();
        let mut installed = Self {
            generated: Removable::except(&named, generated.into_iter().chain(state)),
            unshared: Unshared::observe(layout, &named, running)?,
            users_own: Removable::except(&named, users_own),
            future_backups: Some(layout.backups()).filter(|folder| !folder.exists()),
            has_dsh: layout.dsh_record().exists(),
            has_locks: locks.iter().any(|lock| lock.exists()),
            locks: Removable::at(locks),
            ..Self::default()
        };
        if wanted.binary && is_alone {
            installed.links = Removable { paths: command::links(context), bytes: 0 };
            installed.binary = Removable::except(&named, starting_with("searxng-bootstrap", &layout.bin())?);
        }
        Ok(installed)
    }
}

impl Unshared {
    fn observe(layout: &Layout, named: &[PathBuf], running: Option<&Report>) -> Result<Option<Self>> {
        let Some(needed) = receipt::references_of_others(layout)? else { return Ok(None) };
        // A supervisor that does not answer may hold any lease. The step looks again once it has been stopped.
        let is_silent = lock::is_held(&layout.run_lock());
        let is_ours = |id: &str| running.map_or(is_silent, |report| report.launch.install.runtime == id);
        let is_free = |id: &String| !needed.contains(id) && (is_ours(id) || !RuntimeLease::is_taken(layout, id));
        let with_size = |id: String| (id.clone(), disk::size(&layout.runtime(&id)));
        let downloads = store::downloads(layout)?.into_iter().filter(|name| !needed.contains(name));
        Ok(Some(Self {
            runtimes: store::runtimes(layout)?.into_iter().filter(is_free).map(with_size).collect(),
            downloads: Removable::except(named, downloads.map(|name| layout.download(&name))),
        }))
    }
}

fn is_in_use(profile: &Layout) -> bool {
    [profile.receipt(), profile.state(), profile.dsh_record()].iter().any(|path| path.exists())
}

/// Every profile's settings file, and this one's manifest for as long as its options stay.
fn named_files(context: &Context, config: &Config, siblings: &[Layout], purge: bool) -> Vec<PathBuf> {
    let settings_of = |sibling: &Layout| {
        let context = Context { layout: sibling.clone(), ..context.clone() };
        Layers::salvaged(&context, &Values::new(), &[]).ok()?.0.config(&[]).ok()?.settings
    };
    let mut named: Vec<_> = siblings.iter().filter_map(settings_of).chain(config.settings.clone()).collect();
    if !purge {
        named.extend(config.manifest.clone());
        named.extend(pins::own_copy(&context.layout, config));
    }
    named
}

/// `path` if it exists, less any file that the user named.
fn except(named: &[PathBuf], path: PathBuf) -> Vec<PathBuf> {
    let Ok(real) = fs::canonicalize(&path) else { return Vec::from_iter(path.is_symlink().then_some(path)) };
    match named.iter().filter_map(|file| fs::canonicalize(file).ok()).find(|file| file.starts_with(&real)) {
        None => vec![path],
        Some(file) if file == real => Vec::new(),
        Some(_) => disk::list(&path).unwrap_or_default().into_iter().flat_map(|entry| except(named, entry)).collect(),
    }
}

fn starting_with(prefix: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = disk::list(folder)?;
    paths.retain(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(|name| name.starts_with(prefix)));
    Ok(paths)
}
