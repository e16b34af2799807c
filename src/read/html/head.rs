//! What a page declares about itself: its `title`, its `meta` tags and its JSON-LD.

use dom_query::{Document as Dom, NodeRef};
use url::Url;

use super::schema::LinkedData;
use crate::sys::text::single_spaced;

pub const SEPARATORS: [&str; 10] = [" | ", " - ", " – ", " — ", " · ", " :: ", " » ", " • ", "_", "｜"];

pub struct Head<'a> {
    /// As a browser's tab shows it.
    pub title: String,
    pub linked_data: LinkedData,
    pub links: Vec<NodeRef<'a>>,
    /// Each `meta` tag's name in lower case, with its content.
    tags: Vec<(String, String)>,
}

impl<'a> Head<'a> {
    pub fn of(dom: &'a Dom) -> Self {
        let found = dom.select("title:not(svg title), meta, link[rel], script[type*='ld+json' i]");
        let named = |name| found.nodes().iter().filter(move |node| node.has_name(name));
        Self {
            title: named("title").next().map(|title| single_spaced(&title.text())).unwrap_or_default(),
            linked_data: LinkedData::of(named("script").copied()),
            links: named("link").copied().collect(),
            tags: named("meta").filter_map(tag).filter(|(_, value)| !value.is_empty()).collect(),
        }
    }

    pub fn tagged(&self, name: &str) -> impl Iterator<Item = &str> {
        self.tags.iter().filter(move |(tag, _)| tag == name).map(|(_, content)| content.as_str())
    }

    /// The one that it gives as its own.
    pub fn address(&self) -> Option<Url> {
        let canonical = self.links.iter().find(|link| link.attr("rel").as_deref() == Some("canonical"));
        canonical
            .and_then(|link| link.attr("href")?.parse().ok())
            .or_else(|| self.tagged("og:url").next()?.parse().ok())
    }

    pub fn is_site_name(&self, text: &str) -> bool {
        let declared = self.linked_data.typed(&["WebSite"]).filter_map(|site| site["name"].as_str());
        let mut names = self.tagged("og:site_name").chain(self.tagged("application-name")).chain(declared);
        names.any(|name| is_same(name, text))
    }

    /// Whether the text is most of one of the page's titles, or the other way round.
    pub fn is_title(&self, text: &str) -> bool {
        let declared = self.linked_data.typed(&["Article", "Posting"]).filter_map(|it| it["headline"].as_str());
        let mut titles = self.tagged("og:title").chain(declared).chain([&*self.title]);
        let own = letters(text);
        let matches = |title: &str| {
            let title = letters(title);
            let is_most_of = |whole: &str, part: &str| 2 * part.len() > whole.len() && whole.contains(part);
            title.starts_with(&own) || is_most_of(&title, &own) || is_most_of(&own, &title)
        };
        !own.is_empty() && titles.any(matches) && !self.is_site_name(text)
    }
}

fn tag(meta: &NodeRef) -> Option<(String, String)> {
    // In the body, an `itemprop` may be a comment's or a teaser's.
    let in_head = meta.parent().is_some_and(|parent| parent.has_name("head"));
    let name = meta.attr("property").or(meta.attr("name")).or(meta.attr("itemprop").filter(|_| in_head))?;
    Some((name.to_lowercase(), single_spaced(&meta.attr("content")?)))
}

/// But for case and punctuation.
pub fn is_same(one: &str, other: &str) -> bool {
    !one.is_empty() && letters(one) == letters(other)
}

pub fn letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
