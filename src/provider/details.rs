//! The facts that engines for packages, repositories, papers and images give beside a link.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::text::{self, MAX_NAME, items};

const MAX_AUTHORS: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stars: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    license: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    authors: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    doi: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pdf_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repository_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    docs_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    image_url: Option<String>,
}

impl Details {
    pub(super) fn read(result: &Value) -> Option<Self> {
        let links = &result["links"];
        let line = |field: &str| text::line(&result[field], MAX_NAME);
        let repository_url = text::web_address(&result["source_code_url"]);
        let details = Self {
            version: line("version"),
            // Forges count stars here, and package indexes count downloads or give a text.
            stars: result["popularity"].as_u64().filter(|_| repository_url.is_some() && line("version").is_none()),
            license: line("license_name"),
            authors: items(&result["authors"])
                .filter_map(|name| text::line(name, MAX_NAME))
                .take(MAX_AUTHORS)
                .collect(),
            doi: line("doi"),
            pdf_url: text::web_address(&result["pdf_url"]),
            repository_url: repository_url.or_else(|| text::web_address(&links["Source code"])),
            docs_url: text::web_address(&links["Documentation"]),
            image_url: image_address(result),
        };
        (details != Self::default()).then_some(details)
    }

    /// Such as `version 1.2.0 · docs https://…`.
    pub fn to_text(&self) -> String {
        let facts = [
            ("version", self.version.clone()),
            ("stars", self.stars.map(|count| count.to_string())),
            ("license", self.license.clone()),
            ("by", (!self.authors.is_empty()).then(|| self.authors.join(", "))),
            ("DOI", self.doi.clone()),
            ("PDF", self.pdf_url.clone()),
            ("repository", self.repository_url.clone()),
            ("docs", self.docs_url.clone()),
            ("image", self.image_url.clone()),
        ];
        let facts = facts.into_iter().filter_map(|(label, value)| Some(format!("{label} {}", value?)));
        facts.collect::<Vec<_>>().join(" · ")
    }
}

/// Some engines leave the scheme out, as a page may.
fn image_address(result: &Value) -> Option<String> {
    let address = result["img_src"].as_str()?;
    let scheme = if address.starts_with("//") { "https:" } else { "" };
    text::web_address(&format!("{scheme}{address}").into())
}
