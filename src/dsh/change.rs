//! What connecting or restoring one DSH profile comes to, in an order that DSH can start after
//! at every point.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::layers::{self, Rows, SEARCH_KEY, WEB};
use super::manifest::{self, Manifest};
use super::patch::{Edit, Patch};
use super::plugin::{self, PACKAGE};
use super::profile::{DshProfile, HostLock, PATCH_FILE};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::layout::Layout;
use crate::{digest, disk, killpoint, os};

const UNDO_FORMAT: u64 = 1;
const WORKSPACE: &str = "packages:\n  - .\nnodeLinker: hoisted\nautoInstallPeers: false\n";

#[derive(Default)]
pub struct Change {
    pub summary: Vec<String>,
    /// What will still be in the way, and is not this program's to change.
    pub obstacles: Vec<Error>,
    actions: Vec<Action>,
}

enum Action {
    Remember(Undo),
    Write(PathBuf, String),
    /// One of the user's files, of which a copy is kept.
    Rewrite(PathBuf, String),
    Move(PathBuf, PathBuf),
    Link,
    Remove(PathBuf),
    RemoveIfEmpty(PathBuf),
}

/// Kept in the DSH profile, so that any installation can restore it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Undo {
    manifest: Option<String>,
    /// The dependency that `dsh plugin add` had made.
    replaced: Option<String>,
    edits: Vec<Edit>,
    /// The patch without and with the edits: while nobody else changes it, every byte can come back.
    patch: Option<(String, String)>,
}

impl Change {
    pub fn connect(layout: &Layout, profile: &DshProfile, keep_route: bool) -> Result<Self> {
        plugin::refuse_newer(profile)?;
        let (mut manifest, mut patch) = (Manifest::read(profile)?, Patch::read(&profile.patch())?);
        let (mut change, mut undo) = (Self::default(), Undo::read(profile)?);
        change.say_if(!profile.exists(), "create it");
        change.say_if(profile.has_stale_lock(), "remove a stale package.json.lock");
        if keep_route && !undo.edits.is_empty() {
            undo.restore(profile, &mut patch)?;
            change.summary.push(format!("undo the edits to {PATCH_FILE}"));
        }

        let bundles = manifest.bundles();
        let others = Rows::of_bundles(profile, bundles.iter().copied().filter(|name| *name != PACKAGE));
        let bundle = plugin::bundle(profile, &others, &patch, keep_route)?;
        let below = others.with(&plugin::layer(), bundle.entries());
        // The place in the list matters only if a later bundle undoes something.
        let is_placed = bundles.iter().position(|name| *name == PACKAGE).is_some_and(|place| {
            let later = bundles[place + 1..].iter().filter_map(|name| layers::bundle_entries(profile, name));
            let later: Vec<_> = later.collect();
            let is_rival = |entries| Rows::default().with(&plugin::layer(), entries).rivals().next().is_some();
            let routes =
                |entries: &serde_json::Value| entries.as_array().into_iter().flatten().any(|row| row["id"] == WEB);
            keep_route || !later.iter().any(|entries| is_rival(entries) || routes(entries))
        });

        let packed = manifest.dependency().filter(|spec| *spec != manifest::link_spec()).map(str::to_owned);
        let is_linked = fs::canonicalize(profile.module())
            .is_ok_and(|to| fs::canonicalize(profile.vendor()).is_ok_and(|vendor| to == vendor));
        let mut installs = stale_files(profile, plugin::files(layout, profile, &bundle));
        if !is_linked && packed.is_some() && profile.module().exists() {
            change.summary.push("set aside the copy that `dsh plugin add` installed".into());
            installs.extend([Action::Remove(profile.set_aside()), Action::Move(profile.module(), profile.set_aside())]);
        }
        installs.extend((!is_linked).then_some(Action::Link));
        if manifest.dependency().is_none() || packed.is_some() {
            (undo.manifest, undo.replaced) = (Some(manifest.source.clone()), packed);
        }
        manifest.set_dependency(Some(&manifest::link_spec()));
        if !is_placed {
            manifest.set_listed(true);
        }
        installs.extend(rewrite(profile.manifest(), manifest.text(None)));

        change.say_if(plugin::owner(layout, profile) == Some(false), "take it over from another home or profile");
        change.say_if(
            !installs.is_empty(),
            if keep_route { "install the plugin" } else { "install the plugin and route web_search to it" },
        );
        if !keep_route {
            for rival in others.rivals().filter(|rival| !rival.is_disabled && !installs.is_empty()) {
                change.summary.push(format!("switch off {}", rival.name));
            }
            change.steer(profile, &below, &mut patch, &mut undo, &[])?;
        }
        change.obstacles = patch.over(&below).with_home(profile).obstacles(profile, !keep_route);

        // Edits are forgotten after they are undone, and remembered before they are made.
        if keep_route {
            change.write_patch(profile, &patch);
        }
        change.remember(profile, undo)?;
        if !profile.exists() {
            let fresh = [(profile.folder.join("pnpm-workspace.yaml"), WORKSPACE), (profile.patch(), patch.text())];
            let missing = fresh.into_iter().filter(|(path, _)| !path.exists());
            change.actions.extend(missing.map(|(path, text)| Action::Write(path, text.into())));
        }
        change.actions.extend(installs);
        if !keep_route {
            change.write_patch(profile, &patch);
        }
        Ok(change)
    }

    /// Only the routes, however the plugin was installed.
    pub fn reroute(profile: &DshProfile, also: &[(&str, &str)]) -> Result<Self> {
        let (mut change, mut undo) = (Self::default(), Undo::read(profile)?);
        let mut patch = Patch::read(&profile.patch())?;
        let below = Rows::of_bundles(profile, Manifest::read(profile)?.bundles());
        change.steer(profile, &below, &mut patch, &mut undo, also)?;
        change.remember(profile, undo)?;
        change.write_patch(profile, &patch);
        Ok(change)
    }

    pub fn disconnect(layout: &Layout, profile: &DshProfile) -> Result<Self> {
        let mut change = Self::default();
        if !profile.exists() || plugin::owner(layout, profile) == Some(false) {
            return Ok(change);
        }
        plugin::refuse_newer(profile)?;
        let (mut manifest, mut undo) = (Manifest::read(profile)?, Undo::read(profile)?);
        let is_ours = manifest.dependency().is_none_or(|spec| spec == manifest::link_spec());
        let has_copy = profile.set_aside().exists() || (profile.module().exists() && !profile.module().is_symlink());
        let comes_back = undo.replaced.clone().filter(|_| manifest.dependency().is_some() && has_copy);

        let mut patch = Patch::read(&profile.patch())?;
        change.say_if(!undo.edits.is_empty(), &format!("undo the edits to {PATCH_FILE}"));
        undo.restore(profile, &mut patch)?;
        let has_rows = is_ours && comes_back.is_none() && patch.remove_plugin_rows()?;
        change.say_if(has_rows, &format!("remove the plugin's rows from {PATCH_FILE}"));
        change.write_patch(profile, &patch);

        if is_ours {
            manifest.set_dependency(comes_back.as_deref());
            if comes_back.is_none() {
                change.summary.push("remove the plugin".into());
                manifest.set_listed(false);
            } else {
                change.summary.push("bring back the copy that `dsh plugin add` installed".into());
            }
            let unlist = rewrite(profile.manifest(), manifest.text(undo.manifest.as_deref()));
            if comes_back.is_none() {
                change.actions.extend(unlist.into_iter().chain([Action::Remove(profile.module())]));
            } else {
                let back = [Action::Remove(profile.module()), Action::Move(profile.set_aside(), profile.module())];
                change.actions.extend(back.into_iter().filter(|_| profile.set_aside().exists()).chain(unlist));
            }
        }
        change.actions.extend([profile.set_aside(), profile.undo(), profile.vendor()].map(Action::Remove));
        change.actions.extend(["vendor", "node_modules"].map(|name| Action::RemoveIfEmpty(profile.folder.join(name))));
        Ok(change)
    }

    pub fn is_empty(&self) -> bool {
        self.summary.is_empty() && self.actions.is_empty()
    }

    pub fn apply(&self, context: &Context, held: &HostLock) -> Result<()> {
        let profile = &held.profile;
        for action in &self.actions {
            if !matches!(action, Action::Write(..)) {
                killpoint::pass(&context.env);
            }
            match action {
                Action::Remember(undo) => disk::write_record(&profile.undo(), UNDO_FORMAT, undo)?,
                Action::Write(path, text) => disk::replace(path, text.as_bytes())?,
                Action::Rewrite(path, text) => {
                    back_up(&context.layout, profile, path)?;
                    disk::replace(path, text.as_bytes())?;
                }
                Action::Move(from, to) => disk::rename(from, to)?,
                Action::Link => {
                    disk::create_folder(&profile.folder.join("node_modules"))?;
                    disk::remove(&profile.module())?;
                    let target = Path::new("..").join("vendor").join(PACKAGE);
                    os::symlink(&target, &profile.module()).or_cannot("link", &profile.module())?;
                }
                Action::Remove(path) => disk::remove(path)?,
                Action::RemoveIfEmpty(path) => drop(fs::remove_dir(path)),
            }
        }
        Ok(())
    }

    /// Edits the user's patch where it stands between web_search and the plugin.
    fn steer(
        &mut self,
        profile: &DshProfile,
        below: &Rows,
        patch: &mut Patch,
        undo: &mut Undo,
        also: &[(&str, &str)],
    ) -> Result<()> {
        let rows = patch.over(below);
        let all = rows.with_home(profile);
        if all.plugin().is_none_or(|row| row.is_disabled) {
            return Ok(());
        }
        let (mut pristine, mut edits) = (patch.clone(), Vec::new());
        for rival in rows.rivals().filter(|rival| !rival.is_disabled) {
            edits.push(patch.append(json!({"id": rival.id, "disabled": true}))?);
            self.summary.push(format!("switch off {} in {PATCH_FILE}", rival.name));
        }
        for (key, provider) in [(SEARCH_KEY, all.provider_id())].iter().chain(also) {
            let routed = patch.route(below, key, provider)?;
            if let Some(Edit::Routed { before, .. }) = routed.last() {
                let before = layers::shown(before.as_ref());
                self.summary.push(format!("change {key} in {PATCH_FILE} from {before} to {provider}"));
            }
            edits.extend(routed);
        }
        if !edits.is_empty() {
            undo.clone().restore(profile, &mut pristine)?;
            undo.patch = Some((pristine.text().into(), patch.text().into()));
            undo.edits.extend(edits);
        }
        Ok(())
    }

    fn remember(&mut self, profile: &DshProfile, undo: Undo) -> Result<()> {
        self.actions.extend((undo != Undo::read(profile)?).then_some(Action::Remember(undo)));
        Ok(())
    }

    fn write_patch(&mut self, profile: &DshProfile, patch: &Patch) {
        if let Ok(Patch { flaw: Some(flaw), .. }) = Patch::read(&profile.patch()) {
            self.summary.push(format!("mend {PATCH_FILE}, which {flaw} and keeps DSH from starting"));
        }
        if profile.patch().exists() || *patch.entries() != json!([]) {
            self.actions.extend(rewrite(profile.patch(), patch.text().into()));
        }
    }

    fn say_if(&mut self, holds: bool, what: &str) {
        self.summary.extend(holds.then(|| what.to_owned()));
    }
}

impl Undo {
    fn read(profile: &DshProfile) -> Result<Self> {
        Ok(disk::read_record(&profile.undo(), UNDO_FORMAT)?.intact().unwrap_or_default())
    }

    fn restore(&mut self, profile: &DshProfile, patch: &mut Patch) -> Result<()> {
        let edits = std::mem::take(&mut self.edits);
        match self.patch.take() {
            Some((before, after)) if after == patch.text() => {
                *patch = Patch::parse(&profile.patch(), before.as_bytes())?
            }
            _ => patch.undo(&edits)?,
        }
        Ok(())
    }
}

fn stale_files(profile: &DshProfile, files: Vec<(PathBuf, String)>) -> Vec<Action> {
    let present =
        walkdir::WalkDir::new(profile.vendor()).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let strays: Vec<_> =
        present.map(walkdir::DirEntry::into_path).filter(|path| files.iter().all(|(own, _)| own != path)).collect();
    let writes =
        files.into_iter().filter(|(path, text)| !holds(path, text)).map(|(path, text)| Action::Write(path, text));
    writes.chain(strays.into_iter().map(Action::Remove)).collect()
}

fn rewrite(path: PathBuf, text: String) -> Option<Action> {
    (!holds(&path, &text)).then_some(Action::Rewrite(path, text))
}

fn holds(path: &Path, text: &str) -> bool {
    disk::read(path).is_ok_and(|found| found.as_deref() == Some(text.as_bytes()))
}

fn back_up(layout: &Layout, profile: &DshProfile, path: &Path) -> Result<()> {
    let folder = layout.backups().join("dsh").join(profile.name());
    disk::create_folder(&folder)?;
    let Some(bytes) = disk::read(path)? else { return Ok(()) };
    let name = format!("{}-{}", digest::id_of(&bytes), path.file_name().unwrap_or_default().display());
    disk::replace(&folder.join(name), &bytes)
}
