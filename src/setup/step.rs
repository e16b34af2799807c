//! The steps of a plan: what --print shows is what is applied.

use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;

use indicatif::DecimalBytes;
use serde::Serialize;

use super::build::Proof;
use super::facts::Runtime;
use super::fetch::Fetch;
use super::user_files::Salvage;
use crate::agents::{clients, dsh};
use crate::config::OptionChange;
use crate::runtime::store::Damage;
use crate::server::service;
use crate::server::supervisor::Launch;
use crate::sys::digest;

#[derive(Clone, Serialize)]
#[serde(tag = "step", rename_all = "camelCase")]
pub enum Step {
    Remove {
        what: &'static str,
        paths: Vec<PathBuf>,
        bytes: u64,
    },
    Fetch {
        #[serde(flatten)]
        fetch: Fetch,
        #[serde(skip)]
        runtime: Rc<Runtime>,
    },
    Build {
        path: PathBuf,
        python: Option<PathBuf>,
        #[serde(skip)]
        proof: Proof,
        #[serde(skip)]
        runtime: Rc<Runtime>,
    },
    Mend {
        path: PathBuf,
        damage: Vec<Damage>,
        #[serde(skip)]
        runtime: Rc<Runtime>,
    },
    WriteSettings {
        path: PathBuf,
    },
    Salvage(Salvage),
    UndoEdit,
    /// Loads the user's settings on the new runtime, before anything is switched.
    Try {
        settings: PathBuf,
        #[serde(skip)]
        runtime: Rc<Runtime>,
    },
    /// Has a new revision search a loopback engine, and then the user's own.
    TrySearch {
        #[serde(skip)]
        runtime: Rc<Runtime>,
        #[serde(skip)]
        is_automatic: bool,
    },
    Reload {
        #[serde(skip)]
        launch: Box<Launch>,
    },
    Remember {
        keys: Vec<&'static str>,
        /// Not shown: an address can hold a password.
        #[serde(skip)]
        changes: Vec<OptionChange>,
    },
    Activate {
        commit: String,
        date: String,
        /// The receipt is only proposed, until the start or reload that follows has worked.
        #[serde(skip)]
        awaits_server: bool,
        #[serde(skip)]
        runtime: Rc<Runtime>,
    },
    CopyBinary {
        path: PathBuf,
    },
    LinkCommand {
        path: PathBuf,
    },
    Stop,
    Start,
    /// To upstream's newest revision, by a plan of its own.
    Update,
    /// The same on an empty home, where the other steps follow from what that revision needs.
    #[serde(rename = "update")]
    BuildNewest,
    /// The first install's test search.
    Check,
    Evict {
        runtime: String,
        bytes: u64,
    },
    #[serde(untagged)]
    Service(service::ServiceStep),
    #[serde(untagged)]
    Dsh(dsh::DshStep),
    #[serde(untagged)]
    Client(clients::ClientStep),
}

impl Step {
    /// Whether it comes after all changes, when the locks are free again.
    pub fn is_follow_up(&self) -> bool {
        matches!(self, Self::Update | Self::Check)
    }

    /// `Activate` needs it too: until the receipt names the new runtime, another profile's clean could remove it.
    pub fn needs_store(&self) -> bool {
        let builds = matches!(self, Self::Fetch { .. } | Self::Build { .. } | Self::Mend { .. });
        let removes = matches!(self, Self::Remove { .. } | Self::Evict { .. });
        builds || removes || matches!(self, Self::Activate { .. } | Self::CopyBinary { .. })
    }

    /// Whether the user has installed or chosen something, so that notices about the setup are news.
    pub fn changes_setup(&self) -> bool {
        matches!(self, Self::Remember { .. } | Self::CopyBinary { .. } | Self::Activate { .. } | Self::Service(_))
    }

    pub fn download_bytes(&self) -> u64 {
        if let Self::Fetch { fetch, .. } = self { fetch.bytes } else { 0 }
    }

    pub fn freed_bytes(&self) -> u64 {
        if let Self::Remove { bytes, .. } | Self::Evict { bytes, .. } = self { *bytes } else { 0 }
    }

    /// Its fields, and its description as `message`.
    pub fn to_json(&self) -> serde_json::Value {
        let mut fields = serde_json::json!(self);
        fields["message"] = self.to_string().into();
        fields
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Remove { what, paths, bytes } => {
                let names = paths.iter().map(|path| path.file_name().unwrap_or_default().display().to_string());
                write!(out, "Remove {what} ({:.1}): {}", DecimalBytes(*bytes), some_of(names))
            }
            Self::Fetch { fetch, .. } => fetch.fmt(out),
            Self::Build { path, python: None, .. } => write!(out, "Build the runtime {}", path.display()),
            Self::Build { path, python: Some(python), .. } => {
                write!(out, "Build the runtime {} on {}", path.display(), python.display())
            }
            Self::Mend { damage, .. } => {
                let problems = damage.iter().map(|file| format!("{} is {}", file.path, file.problem));
                write!(out, "Mend the runtime: {}", some_of(problems))
            }
            Self::WriteSettings { path } => write!(out, "Write first-run settings to {}", path.display()),
            Self::Salvage(salvage) => salvage.fmt(out),
            Self::UndoEdit => write!(out, "Undo an interrupted edit of the settings"),
            Self::Try { settings, .. } => write!(out, "Check that SearXNG loads with {}", settings.display()),
            Self::TrySearch { .. } => write!(out, "Check that the new revision can search"),
            Self::Reload { .. } => write!(out, "Replace the running server once its successor is ready"),
            Self::Remember { keys, .. } => write!(out, "Save your options for next time: {}", keys.join(", ")),
            Self::Activate { commit, date, .. } => write!(out, "Use SearXNG {commit:.9} of {date}"),
            Self::CopyBinary { path } => write!(out, "Copy this program to {}", path.display()),
            Self::LinkCommand { path } => write!(out, "Put the command on your PATH, as {}", path.display()),
            Self::Stop => write!(out, "Stop SearXNG"),
            Self::Start => write!(out, "Start SearXNG"),
            Self::Update => write!(out, "Update to the newest revision, if that can search"),
            Self::BuildNewest => write!(out, "Install the newest revision, or the pinned one if that cannot search"),
            Self::Check => write!(out, "Check that a search finds things"),
            Self::Evict { runtime, bytes } => write!(out, "Remove the runtime {runtime} ({:.1})", DecimalBytes(*bytes)),
            Self::Service(step) => step.fmt(out),
            Self::Dsh(step) => step.fmt(out),
            Self::Client(step) => step.fmt(out),
        }
    }
}

fn some_of(names: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 6;
    let more = names.len().saturating_sub(SHOWN);
    // A download is named by its digest, of which the start is enough.
    let short =
        names.take(SHOWN).map(|name| if digest::is_hex(&name, digest::LENGTH) { name[..8].into() } else { name });
    short.chain((more > 0).then(|| format!("and {more} more"))).collect::<Vec<_>>().join(", ")
}
