//! What the doctor says about DSH.

use super::change::ProfileChange;
use super::connected::{ConnectedProfiles, left_out, wanted};
use super::layers::{self, SEARCH_KEY, WEB};
use super::manifest::{self, PackageJson};
use super::patch::Patch;
use super::profile::DshProfile;
use super::route::composed;
use crate::config::Config;
use crate::error::{Remedy, Result};
use crate::event::finding::Finding;
use crate::home::Context;

const CHECK: &str = "dsh";
const REPAIR: &str = "run `searxng-bootstrap --repair`, then restart DSH";

pub fn findings(context: &Context, config: &Config) -> Vec<Finding> {
    match ConnectedProfiles::read(&context.layout).and_then(|record| wanted(context, config, &record.folders)) {
        Ok(profiles) => {
            let examined = profiles.iter().map(|profile| examine(context, config, profile));
            let found = examined.flat_map(|found| found.unwrap_or_else(|error| vec![Finding::of_error(CHECK, error)]));
            found.chain(left_out(context, config, &profiles).iter().map(not_connected)).collect()
        }
        Err(error) => vec![Finding::of_error(CHECK, error)],
    }
}

pub fn not_connected(profile: &DshProfile) -> Finding {
    let message = format!("{profile} is not connected, so its searches do not use SearXNG");
    Finding::warning(CHECK, message, format!("run `searxng-bootstrap --dsh-profile {}`", profile.name()))
}

fn examine(context: &Context, config: &Config, profile: &DshProfile) -> Result<Vec<Finding>> {
    let mut found = Vec::new();
    for (path, fix) in [(profile.patch(), REPAIR), (profile.home_patch(), "leave either rows or `[]` in it")] {
        if let Some(flaw) = Patch::read(&path)?.flaw {
            found.push(Finding::error(CHECK, format!("{} {flaw}, so DSH cannot start", path.display()), fix));
        }
    }
    if profile.has_stale_lock() {
        let message = format!("a process that is gone left {}, so DSH cannot save", profile.lock_file().display());
        found.push(Finding::warning(CHECK, message, REPAIR).with_remedy(Remedy::Repair));
    }
    let dependency = PackageJson::read(profile)?.dependency().map(str::to_owned);
    if !manifest::lists_plugin(profile) {
        found.push(not_connected(profile).with_remedy(Remedy::Prepare));
        return Ok(found);
    }
    let rows = composed(profile)?;
    if rows.plugin().is_none() {
        found.push(
            Finding::error(CHECK, format!("{profile} lists the plugin, but its files are missing"), REPAIR)
                .with_remedy(Remedy::Repair),
        );
        return Ok(found);
    }
    found.extend(rows.obstacles(profile, !config.keep_route).into_iter().map(|error| Finding::of_error(CHECK, error)));
    for rival in rows.rivals().filter(|rival| !rival.is_disabled && !config.keep_route) {
        let message = format!("in {profile}, {} adds {}, which may answer instead", rival.inserted_by, rival.name);
        found.push(Finding::warning(CHECK, message, REPAIR).with_remedy(Remedy::Repair));
    }
    if dependency == Some(manifest::link_spec()) {
        let binary = context.layout.binary();
        if !binary.is_file() {
            found.push(
                Finding::error(CHECK, format!("{profile} runs {}, which is missing", binary.display()), REPAIR)
                    .with_remedy(Remedy::Repair),
            );
        } else if found.is_empty() && !ProfileChange::connect(&context.layout, profile, config.keep_route)?.is_empty() {
            let message = format!("the plugin in {profile} is changed, outdated or tied to another installation");
            found.push(Finding::warning(CHECK, message, REPAIR).with_remedy(Remedy::Repair));
        }
    }
    if found.is_empty() {
        let provider = layers::shown(rows.by_id(WEB).and_then(|web| web.config.get(SEARCH_KEY)));
        found.push(Finding::ok(CHECK, format!("{profile} has the plugin, and routes web_search to {provider}")));
    }
    Ok(found)
}
