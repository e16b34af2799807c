//! The runtime that is wanted, and how much of it is there.

use std::path::PathBuf;

use super::removable::Removable;
use crate::config::Config;
use crate::error::{Code, Error, Remedy, Result};
use crate::home::{Context, Layout};
use crate::runtime::download::Origin;
use crate::runtime::manifest::{Artifact, Recipe};
use crate::runtime::receipt::{self, Install, Receipt};
use crate::runtime::store::{self, Damage};
use crate::settings;
use crate::setup::choose::choose;
use crate::setup::request::{Goal, SetupRequest};
use crate::setup::supply::Supply;
use crate::setup::user_files::Salvage;
use crate::sys::disk::user_file;
use crate::sys::{digest, parallel};

pub struct Runtime {
    pub recipe: Recipe,
    pub path: PathBuf,
    pub is_present: bool,
    pub damage: Vec<Damage>,
    pub downloads: Downloads,
    pub receipt: Option<Receipt>,
    /// There is no receipt, not even a damaged one.
    pub is_first: bool,
    pub wanted_receipt: Receipt,
    pub has_manifest_copy: bool,
    pub settings: PathBuf,
    pub has_settings: bool,
    pub has_interrupted_edit: bool,
}

/// Looked at only for a build or a repair.
#[derive(Default)]
pub struct Downloads {
    pub sound: Vec<Artifact>,
    /// Those that have lost their digest.
    pub corrupt: Removable,
    pub missing: Vec<(Artifact, Origin)>,
}

impl Runtime {
    pub fn observe(
        context: &Context,
        request: &SetupRequest,
        config: &Config,
        supply: &Supply,
        salvages: &[Salvage],
    ) -> Result<Self> {
        let layout = &context.layout;
        let settings = config.settings_file(layout);
        user_file::refuse_broken_link(&settings)?;
        let has_settings = settings.exists() || salvages.iter().any(|salvage| salvage.path == settings);
        if !has_settings && settings != layout.settings() {
            let hint = "create it, name another with --settings, \
                        or return to the profile's own with `searxng-bootstrap config unset settings`";
            let message = format!("the settings file {} does not exist", settings.display());
            return Err(Error::new(Code::InvalidSettings, message, hint).with_remedy(Remedy::ChangeOption));
        }

        let receipt = Receipt::read(layout)?.intact();
        let current = receipt.as_ref().map(|receipt| &receipt.current);
        let (recipe, borrowed) = choose(context, config, supply, request.wanted.runtime.as_ref(), current)?;
        let install = Install::new(&supply.manifest, &recipe, borrowed);
        let path = layout.runtime(&install.runtime);
        let is_present = path.is_dir();
        let is_deep = request.goal == Goal::Repaired;
        // The earlier runtime has lain unused, and its trial would fail on any damage.
        let is_return = current.is_some_and(|current| current.runtime != install.runtime);
        let manifest_copy = digest::of_file(&receipt::manifest_copy(layout, &install.manifest));
        let mut runtime = Self {
            damage: if is_present && (is_deep || is_return) { store::inspect(&path)? } else { Vec::new() },
            downloads: Downloads::default(),
            is_first: !layout.receipt().exists(),
            has_manifest_copy: manifest_copy.is_ok_and(|digest| digest.starts_with(&install.manifest)),
            has_interrupted_edit: settings::interrupted_edit(layout),
            wanted_receipt: Receipt::after(receipt.as_ref(), install),
            recipe,
            path,
            is_present,
            receipt,
            settings,
            has_settings,
        };
        if runtime.needs_build() || is_deep {
            runtime.downloads = Downloads::observe(layout, supply, &runtime.recipe, runtime.needs_build())?;
        }
        Ok(runtime)
    }

    pub fn install(&self) -> &Install {
        &self.wanted_receipt.current
    }

    pub fn needs_build(&self) -> bool {
        !self.is_present || !self.damage.iter().all(Damage::is_addition)
    }

    /// The install in use, if its runtime is another.
    pub fn replaced(&self) -> Option<&Install> {
        let current = self.receipt.as_ref().map(|receipt| &receipt.current);
        current.filter(|current| current.runtime != self.install().runtime)
    }
}

impl Downloads {
    /// Unless all are needed, only a corrupt one counts as missing, and only if it can be had.
    fn observe(layout: &Layout, supply: &Supply, recipe: &Recipe, are_all_needed: bool) -> Result<Self> {
        let mut found = recipe.inputs().concat();
        found.retain(|file| layout.download(&file.digest).exists());
        let is_sound = |file: &Artifact| matches!(store::kept(layout, file), Ok(Some(_)));
        let verdicts = parallel::map(&found, parallel::cores(), is_sound);
        let (sound, corrupt): (Vec<_>, Vec<_>) = found.iter().zip(verdicts).partition(|(_, is_sound)| *is_sound);

        let paths = corrupt.iter().map(|(file, _)| layout.download(&file.digest)).collect();
        let mut downloads = Self { corrupt: Removable::at(paths), ..Self::default() };
        for forms in recipe.inputs() {
            let has_corrupt_form = corrupt.iter().any(|(file, _)| forms.contains(file));
            match sound.iter().find(|(file, _)| forms.contains(file)) {
                Some((file, _)) => downloads.sound.push((*file).clone()),
                None if are_all_needed => downloads.missing.push(supply.first_of(&forms)?),
                None if has_corrupt_form => downloads.missing.extend(supply.first_of(&forms).ok()),
                None => {}
            }
        }
        Ok(downloads)
    }
}
