//! A read as a caller asks for it.

use serde::Deserialize;

use super::budget::Budget;
use crate::error::{Code, Error, Result};

/// The parameters of `rpc`'s `read`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReadRequest {
    /// Not used in a batch.
    pub url: String,
    pub query: Option<String>,
    pub find: Option<String>,
    pub max_chars: Option<usize>,
    pub offset: Option<usize>,
    pub outline: Option<bool>,
    pub links: Option<bool>,
    pub raw: Option<bool>,
    /// The most that the caller can take, as JSON or as text.
    #[serde(skip)]
    pub max_bytes: Option<usize>,
}

impl ReadRequest {
    /// Its budget, if the request makes sense.
    pub(super) fn checked_budget(&self) -> Result<Budget> {
        if self.raw == Some(true) && (self.wants_outline() || self.wants_links()) {
            return Err(Error::new(Code::InvalidQuery, "raw text has no outline or links", "ask for one at a time"));
        }
        Budget::new(self.max_chars, self.max_bytes)
    }

    pub(super) fn query(&self) -> Option<&str> {
        self.query.as_deref().map(str::trim).filter(|query| !query.is_empty())
    }

    pub(super) fn find(&self) -> Option<&str> {
        self.find.as_deref().map(str::trim).filter(|text| !text.is_empty())
    }

    pub(super) fn wants_outline(&self) -> bool {
        self.outline == Some(true)
    }

    pub(super) fn wants_links(&self) -> bool {
        self.links == Some(true)
    }
}
