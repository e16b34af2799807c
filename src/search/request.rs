//! A search as a caller asks for it. What it leaves out comes from the options.

use serde::Deserialize;
use serde_json::{Value, json};

use super::sites::Sites;
use crate::config::{self, Config, Credential, Endpoint, Layers};
use crate::error::{Code, Error, Result};
use crate::provider::Query;

/// The parameters of `rpc`'s `search`.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Request {
    pub query: String,
    pub max_results: Option<Value>,
    pub engines: Option<Value>,
    pub categories: Option<Value>,
    pub language: Option<Value>,
    pub safesearch: Option<Value>,
    #[serde(default)]
    pub sites: Vec<String>,
    #[serde(default)]
    pub exclude_sites: Vec<String>,
    pub time_range: Option<String>,
    pub page: Option<u32>,
    pub raw: Option<bool>,
    pub fresh: Option<bool>,
    pub credential: Option<CallCredential>,
    /// Instances to ask instead of those in the options.
    #[serde(skip)]
    pub urls: Vec<String>,
}

/// A credential for one call, or `false` for none at all. It is read by hand, because serde's errors quote what they refuse.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct CallCredential(Value);

impl Request {
    pub(super) fn resolve(self, options: &Layers) -> Result<(Config, Query, Sites)> {
        let overrides = [
            ("maxResults", self.max_results),
            ("engines", self.engines),
            ("categories", self.categories),
            ("language", self.language),
            ("safesearch", self.safesearch),
        ];
        let mut flags = config::canonical(&overrides).map_err(|error| Error { code: Code::InvalidQuery, ..error })?;
        // SearXNG asks the engines and the categories together, so a saved one would widen the other.
        let is_scope = |name: &str| matches!(name, "engines" | "categories");
        let names_scope = flags.iter().any(|(name, value)| is_scope(name) && value.is_some());
        let names_engines = flags.iter().any(|(name, value)| *name == "engines" && value.is_some());
        flags.retain(|(name, value)| value.is_some() || (names_scope && is_scope(name)));
        if !self.urls.is_empty() {
            // The service that `ensure` names belongs to another instance.
            flags.extend([
                ("baseURL", Some(json!(self.urls))),
                ("mode", Some(json!("external"))),
                ("ensure.enabled", Some(json!(false))),
            ]);
        }
        let config = CallCredential::apply(self.credential, options.config(&flags)?)?;
        let query = Query {
            text: self.query,
            raw: self.raw == Some(true),
            engines: config.engines.clone(),
            categories: config.categories.clone(),
            language: Some(config.language.clone()).filter(|language| language != "all"),
            time_range: self.time_range,
            safesearch: config.safesearch,
            page: self.page,
            names_engines,
            ..Query::default()
        };
        let mut query = query.checked()?;
        let sites = Sites::new(&mut query.text, &self.sites, &self.exclude_sites)?;
        Ok((config, query, sites))
    }
}

impl CallCredential {
    pub fn apply(given: Option<Self>, mut config: Config) -> Result<Config> {
        let Some(Self(fields)) = given else { return Ok(config) };
        if fields == false {
            config.auth_enabled = false;
            return Ok(config);
        }
        let (Some(url), Some(value)) = (fields["url"].as_str(), fields["value"].as_str()) else {
            let hint = r#"give {"url": "…", "value": "…"}, and "header" if the options do not name it"#;
            return Err(Error::new(Code::Usage, "the credential needs a url and a value, both as text", hint));
        };
        config.credential = Some(Credential::new(&config, &Endpoint::parse(url)?, fields["header"].as_str(), value)?);
        Ok(config)
    }
}
