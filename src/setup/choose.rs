//! Decides between the private Python and one of the machine's.

use super::request::RuntimeGoal;
use super::supply::Supply;
use crate::config::Config;
use crate::error::Result;
use crate::home::Context;
use crate::runtime::download::DownloadSource;
use crate::runtime::manifest::{ArtifactKind, Recipe, Target};
use crate::runtime::python::Borrowed;
use crate::runtime::receipt::Install;

/// The recipe to have, and the Python that it borrows, if any.
pub fn choose(
    context: &Context,
    config: &Config,
    supply: &Supply,
    goal: Option<&RuntimeGoal>,
    current: Option<&Install>,
) -> Result<(Recipe, Option<Borrowed>)> {
    let borrow = |python: Borrowed| Ok((Recipe::borrowed(&supply.manifest, python.abi)?, Some(python)));
    let private = || Ok((Recipe::private(&supply.manifest, Target::host()?)?, None));
    let before = current.and_then(|install| install.borrowed.as_ref()).filter(|python| python.named == config.python);
    if let Some(RuntimeGoal::Update { python, .. } | RuntimeGoal::Exact { python }) = goal {
        return python.clone().map_or_else(private, borrow);
    }
    if let Some(path) = &config.python {
        return borrow(before.and_then(Borrowed::still_usable).map_or_else(|| Borrowed::named(path), Ok)?);
    }
    if supply.source == DownloadSource::Upstream {
        return private();
    }
    // When the borrowed one is gone, another of the same version needs no new download.
    if let Some(python) = before.and_then(|python| python.still_usable().or_else(|| Borrowed::find(&context.env).ok()))
    {
        return borrow(python);
    }
    let was_private = current.is_some_and(|install| install.borrowed.is_none());
    let is_obtainable = |recipe: &Recipe| {
        let Some(archive) = &recipe.python else { return false };
        let is_kept =
            context.layout.runtime(&recipe.id()).is_dir() || context.layout.download(&archive.digest).is_file();
        let may_reuse =
            !supply.has_given_up_on(ArtifactKind::Python) && (was_private || supply.source != DownloadSource::Index);
        supply.origin(archive).is_some() || (is_kept && may_reuse)
    };
    match private() {
        Ok((recipe, _)) if is_obtainable(&recipe) => Ok((recipe, None)),
        _ => borrow(Borrowed::find(&context.env)?),
    }
}
