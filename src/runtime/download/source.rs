//! Where files may come from.

use std::fmt;
use std::path::PathBuf;

use url::Url;

use crate::error::{Code, Error, Result};
use crate::sys::http;

/// The value of --from.
#[derive(Clone, Debug, PartialEq)]
pub enum DownloadSource {
    /// Upstream, and the index for whatever is unreachable.
    Auto,
    Upstream,
    Index,
    /// A flat folder, on the disk or the web.
    Mirror(FileLocation),
}

#[derive(Clone, Debug, PartialEq)]
pub enum FileLocation {
    Web(Url),
    Disk(PathBuf),
}

/// Where one file is to be had.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The package index, through pip.
    Index,
    Direct(Location),
}

/// Where this program fetches a file itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// In this folder, under its own name.
    Mirror(FileLocation),
    /// At the first of these addresses that answers.
    Upstream(Vec<Url>),
    Checkout {
        folder: PathBuf,
        commit: String,
    },
}

impl DownloadSource {
    pub fn parse(text: Option<&str>) -> Result<Self> {
        Ok(match text {
            None => Self::Auto,
            Some("upstream") => Self::Upstream,
            Some("index") => Self::Index,
            Some(place) => Self::Mirror(FileLocation::parse(place)?),
        })
    }

    /// As the `source` option stores it, so that it means the same from any folder.
    pub fn saved(&self) -> Option<String> {
        match self {
            Self::Auto => None,
            Self::Upstream => Some("upstream".into()),
            Self::Index => Some("index".into()),
            Self::Mirror(FileLocation::Web(url)) => Some(url.to_string()),
            Self::Mirror(FileLocation::Disk(path)) => Some(path.display().to_string()),
        }
    }
}

impl FileLocation {
    pub fn parse(text: &str) -> Result<Self> {
        let place = match Url::parse(text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Some(Self::Web(url)),
            Ok(url) if url.scheme() == "file" => url.to_file_path().ok().map(Self::Disk),
            _ if text.contains("://") => None,
            _ => std::path::absolute(text).ok().map(Self::Disk),
        };
        // The text is not repeated: it may hold a password.
        place.ok_or_else(|| {
            let hint = "write a folder, or an address that starts with https://, http:// or file://";
            Error::new(Code::Usage, "that source is neither a folder nor a web address", hint)
        })
    }

    pub fn join(&self, name: &str) -> Self {
        match self {
            Self::Disk(folder) => Self::Disk(folder.join(name)),
            Self::Web(base) => {
                let mut url = base.clone();
                // Some servers read a plus sign in a path as a space.
                url.set_path(&format!("{}/{}", base.path().trim_end_matches('/'), name.replace('+', "%2B")));
                Self::Web(url)
            }
        }
    }
}

impl Origin {
    pub fn is_local(&self) -> bool {
        matches!(self, Self::Direct(location) if location.is_local())
    }
}

impl Location {
    pub fn is_local(&self) -> bool {
        matches!(self, Self::Mirror(FileLocation::Disk(_)) | Self::Checkout { .. })
    }
}

impl fmt::Display for FileLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Web(url) => formatter.write_str(&http::shown(url)),
            Self::Disk(path) => path.display().fmt(formatter),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Index => formatter.write_str("the package index"),
            Self::Direct(location) => location.fmt(formatter),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Mirror(place) => place.fmt(formatter),
            Self::Upstream(urls) => formatter
                .write_str(&urls.iter().map(Url::authority).map(without_login).collect::<Vec<_>>().join(" or ")),
            Self::Checkout { folder, .. } => folder.display().fmt(formatter),
        }
    }
}

fn without_login(authority: &str) -> &str {
    authority.rsplit('@').next().unwrap_or(authority)
}

impl serde::Serialize for Origin {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
