//! Where revisions of SearXNG come from.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::environment::Environment;
use crate::error::{Code, Error, Result};
use crate::fetch::{Origin, Place};

const UPSTREAM: &str = "https://github.com/searxng/searxng";
const IN_PATH: &AsciiSet = &CONTROLS.add(b'%');

pub struct Repository(Place);

impl Repository {
    pub fn chosen(env: &Environment) -> Result<Self> {
        let text = env.get("SEARXNG_REPO").unwrap_or(UPSTREAM);
        match Place::parse(text) {
            Ok(Place::Disk(folder)) if folder.is_dir() => Ok(Self(Place::Disk(folder))),
            Ok(Place::Web(mut url)) => {
                let path = url.path().trim_end_matches('/').trim_end_matches(".git").to_owned();
                url.set_path(&path);
                Ok(Self(Place::Web(url)))
            }
            _ => Err(Error::new(
                Code::InvalidConfig,
                "SEARXNG_REPO is neither a folder nor a web address",
                "name a repository's https:// address, or clone it and name the folder",
            )),
        }
    }

    /// GitHub, Codeberg and other forges serve a revision's archive at this path, with no API and no git.
    pub fn origin_of(&self, revision: &str) -> Origin {
        match self.0.join("archive").join(&format!("{}.tar.gz", utf8_percent_encode(revision, IN_PATH))) {
            Place::Web(url) => Origin::Upstream(vec![url]),
            Place::Disk(_) => Origin::Checkout { folder: self.0.to_string().into(), commit: revision.to_owned() },
        }
    }
}
