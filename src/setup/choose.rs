//! Decides between the private Python and one of the machine's.

use super::Supply;
use crate::config::Config;
use crate::context::Context;
use crate::error::Result;
use crate::fetch::Source;
use crate::manifest::{Kind, Recipe, Target};
use crate::profile::Install;
use crate::python::Borrowed;

#[derive(Clone, Debug)]
pub enum PythonWish {
    /// Stay with the last choice, so that the next run plans to nothing.
    AsBefore,
    /// This borrowed one, or with none the private one.
    Exactly(Option<Borrowed>),
}

/// The recipe to have, and the Python that it borrows, if any.
pub fn choose(
    context: &Context,
    config: &Config,
    supply: &Supply,
    wish: &PythonWish,
    current: Option<&Install>,
) -> Result<(Recipe, Option<Borrowed>)> {
    let borrow = |python: Borrowed| Ok((Recipe::borrowed(&supply.manifest, python.abi)?, Some(python)));
    let private = || Ok((Recipe::private(&supply.manifest, Target::host()?)?, None));
    let before = current.and_then(|install| install.borrowed.as_ref()).filter(|python| python.named == config.python);
    match (wish, &config.python) {
        (PythonWish::Exactly(Some(python)), _) => return borrow(python.clone()),
        (PythonWish::Exactly(None), _) => return private(),
        (_, Some(path)) => {
            return borrow(before.and_then(Borrowed::still_usable).map_or_else(|| Borrowed::named(path), Ok)?);
        }
        _ if supply.source == Source::Upstream => return private(),
        _ => {}
    }
    // When the borrowed one is gone, another of the same version needs no new download.
    if let Some(python) = before.and_then(|python| python.still_usable().or_else(|| Borrowed::find(&context.env).ok()))
    {
        return borrow(python);
    }
    let was_private = current.is_some_and(|install| install.borrowed.is_none());
    let is_obtainable = |recipe: &Recipe| {
        let archive = recipe.python.as_ref().expect("a private recipe has a Python");
        let is_kept =
            context.layout.runtime(&recipe.id()).is_dir() || context.layout.download(&archive.digest).is_file();
        let may_reuse = !supply.has_given_up_on(Kind::Python) && (was_private || supply.source != Source::Index);
        supply.origin(archive).is_some() || (is_kept && may_reuse)
    };
    match private() {
        Ok((recipe, _)) if is_obtainable(&recipe) => Ok((recipe, None)),
        _ => borrow(Borrowed::find(&context.env)?),
    }
}
