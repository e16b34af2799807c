//! The embedded plugin, and the two files of it that are made for each DSH profile.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::layers::{FETCH_KEY, Layer, Row, Rows, SEARCH_KEY, WEB};
use super::names::{PACKAGE, ROW};
use super::patch::Patch;
use super::profile::{DshProfile, PATCH_FILE};
use crate::error::{Code, Error, Result};
use crate::home::Layout;
use crate::sys::disk;

const LINK_FILE: &str = "link.json";
const LINK_FORMAT: u64 = 1;

/// What a user chose for a rival and means the same here. Its endpoint is not among them:
/// the command that connects DSH says where searches go.
const CARRIED_KEYS: [&str; 6] = ["language", "engines", "categories", "safesearch", "maxResults", "timeoutMs"];

macro_rules! embedded {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../../platform/dsh/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embedded![
    "package.json",
    "client.js",
    "card/advice.js",
    "card/api.js",
    "card/authentication.js",
    "card/card.css",
    "card/card.js",
    "card/downloads.js",
    "card/draft.js",
    "card/en-problems.js",
    "card/en.js",
    "card/engine-keys.js",
    "card/engine-table.js",
    "card/engines.js",
    "card/fields.js",
    "card/focus.js",
    "card/health.js",
    "card/kit.js",
    "card/options.js",
    "card/permissions.js",
    "card/problem.js",
    "card/process-proxy.js",
    "card/proxy.js",
    "card/revision.js",
    "card/route.js",
    "card/search.js",
    "card/server.js",
    "card/verdict.js",
    "card/zh-problems.js",
    "card/zh.js",
    "host/actions.js",
    "host/binary.js",
    "host/credentials.js",
    "host/endpoint.js",
    "host/environment.js",
    "host/failure.js",
    "host/fallback.js",
    "host/fetch.js",
    "host/host-web.js",
    "host/index.js",
    "host/job.js",
    "host/plugin.js",
    "host/preferences.js",
    "host/process-proxy.js",
    "host/providers.js",
    "host/removal.js",
    "host/row.js",
    "host/rpc.js",
    "host/state.js",
    "host/web-error.js",
];

/// Tells the plugin which binary to run, and for which profile.
#[derive(PartialEq, Serialize, Deserialize)]
struct Link {
    format: u64,
    binary: PathBuf,
    home: PathBuf,
    profile: String,
}

impl Link {
    fn to(layout: &Layout) -> Self {
        let home = layout.home().to_owned();
        let profile = layout.profile_name().to_owned();
        Self { format: LINK_FORMAT, binary: layout.binary(), home, profile }
    }
}

/// Whether the installed plugin points at this profile; none when there is no such plugin to ask.
pub fn owner(layout: &Layout, profile: &DshProfile) -> Option<bool> {
    let link: Link = disk::read_record(&profile.vendor().join(LINK_FILE), u64::MAX).ok()?.intact()?;
    Some(link.home == layout.home() && link.profile == layout.profile_name())
}

pub fn refuse_newer(profile: &DshProfile) -> Result<()> {
    disk::read_record::<Link>(&profile.vendor().join(LINK_FILE), LINK_FORMAT).map(drop)
}

/// Every file of the installed plugin, with its text.
pub fn files(layout: &Layout, profile: &DshProfile, bundle: &Patch) -> Vec<(PathBuf, String)> {
    let made = [(LINK_FILE, format!("{:#}\n", json!(Link::to(layout)))), (PATCH_FILE, bundle.text().to_owned())];
    let all = made.into_iter().chain(FILES.iter().map(|(name, text)| (*name, (*text).to_owned())));
    all.map(|(name, text)| (profile.vendor().join(name), text)).collect()
}

/// The plugin's own layer. Whatever can be said here is not said in the user's file, so that
/// removing the plugin takes it back.
pub fn bundle(profile: &DshProfile, others: &Rows, own: &Patch, keep_route: bool) -> Result<Patch> {
    let text = b"# Written by searxng-bootstrap. Put your changes in the profile's cordis.patch.yml.\n[]\n";
    let mut bundle = Patch::parse(&profile.vendor().join(PATCH_FILE), text)?;
    let without = own.over(others).with_home(profile);
    if without.plugin().is_none() {
        if let Some(taken) = without.by_id(ROW) {
            let message = format!("{} gives the row id {ROW} to {}", taken.inserted_by, taken.name);
            return Err(Error::new(Code::DshFailed, message, "give that row another id, then run the command again"));
        }
        let mut row = json!({"id": ROW, "name": PACKAGE});
        let carried = carried(&without);
        if !carried.is_empty() && !keep_route {
            row["config"] = carried.into();
        }
        bundle.append(json!({"insert": [row]}))?;
    }
    if keep_route {
        return Ok(bundle);
    }
    for rival in others.rivals().filter(|rival| !rival.is_disabled) {
        bundle.append(json!({"id": rival.id, "disabled": true}))?;
    }
    if let Some(mut settings) = others.by_id(WEB).and_then(|web| web.settings()) {
        let with = own.over(&others.with(&layer(), bundle.entries())).with_home(profile);
        settings.insert(SEARCH_KEY.into(), with.provider_id().into());
        // This row replaces DSH's own, where later releases choose `http`. Naming a provider would
        // switch off a fetch plugin that DSH picks by itself, so it is left out when there is one.
        if !with.0.iter().any(|row| row.name.contains("fetch")) {
            settings.entry(FETCH_KEY).or_insert("http".into());
        }
        bundle.append(json!({"id": WEB, "config": settings}))?;
    }
    Ok(bundle)
}

pub fn layer() -> Layer {
    Layer::Bundle(PACKAGE.into())
}

fn carried(rows: &Rows) -> Map<String, Value> {
    let chosen = rows.rivals().filter(|rival| !matches!(rival.configured_by, Layer::Bundle(_)));
    chosen.filter_map(Row::settings).flatten().filter(|(key, _)| CARRIED_KEYS.contains(&key.as_str())).collect()
}
