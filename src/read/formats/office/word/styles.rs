//! What a paragraph or a run is, by its own properties and by those that it inherits from styles.

use std::collections::HashMap;

use crate::read::formats::office::runs::Baseline;
use crate::read::formats::xml::Element;

/// Styles may be based on each other in a circle.
const MAX_INHERITANCE: usize = 20;
/// The outline level of ordinary text.
const BODY_LEVEL: usize = 9;
const CODE_STYLES: [&str; 5] = ["code", "source code", "code block", "html preformatted", "preformatted text"];

/// By their ids, each without what it inherits.
pub struct Styles(HashMap<String, (Formatting, Option<String>)>);

/// What is not stated is inherited.
#[derive(Clone, Default)]
pub struct Formatting {
    /// From 0.
    outline_level: Option<usize>,
    pub list_id: Option<u32>,
    pub list_level: Option<usize>,
    pub is_code: Option<bool>,
    pub is_hidden: Option<bool>,
    pub is_struck: Option<bool>,
    pub baseline: Option<Baseline>,
}

impl Styles {
    pub fn of(root: Option<&Element>) -> Self {
        let entry = |style: &Element| {
            let id = style.attribute("styleId")?.into_owned();
            let by_name = Formatting::by_name(&style.property("name").unwrap_or_default());
            let own = Formatting::stated(style.child("pPr"), style.child("rPr"));
            Some((id, (by_name.or(&own), style.property("basedOn").map(Into::into))))
        };
        Self(root.iter().flat_map(|root| root.children_named("style")).filter_map(entry).collect())
    }

    pub fn of_paragraph(&self, paragraph: &Element) -> Formatting {
        let properties = paragraph.child("pPr");
        let style = properties.and_then(|it| it.property("pStyle")).unwrap_or_default();
        Formatting::stated(properties, None).or(&self.named(&style))
    }

    pub fn of_run(&self, run: &Element, paragraph: &Formatting) -> Formatting {
        let properties = run.child("rPr");
        let style = properties.and_then(|it| it.property("rStyle")).unwrap_or_default();
        Formatting::stated(None, properties).or(&self.named(&style)).or(paragraph)
    }

    pub fn named(&self, id: &str) -> Formatting {
        // A file with no styles of its own still uses the ids of Word's.
        let Some(style) = self.0.get(id) else { return Formatting::by_name(id) };
        let ancestry = std::iter::successors(Some(style), |(_, base)| self.0.get(base.as_ref()?));
        ancestry.take(MAX_INHERITANCE).fold(Formatting::default(), |whole, (own, _)| whole.or(own))
    }
}

impl Formatting {
    /// From 1.
    pub fn heading_level(&self) -> Option<usize> {
        self.outline_level.filter(|level| *level < BODY_LEVEL).map(|level| level + 1)
    }

    fn stated(paragraph: Option<&Element>, run: Option<&Element>) -> Self {
        let switch = |name| Some(run?.child(name)?.flag("val") != Some(false));
        Self {
            outline_level: paragraph.and_then(|it| it.child("outlineLvl")?.number("val")),
            list_id: paragraph.and_then(|it| it.at(&["numPr", "numId"])?.number("val")),
            list_level: paragraph.and_then(|it| it.at(&["numPr", "ilvl"])?.number("val")),
            is_code: None,
            is_hidden: switch("vanish"),
            is_struck: switch("strike").max(switch("dstrike")),
            baseline: run.and_then(|it| it.property("vertAlign")).map(|name| Baseline::named(&name)),
        }
    }

    /// Word's own styles have English names in every language.
    fn by_name(name: &str) -> Self {
        let name = name.to_lowercase();
        let heading = name.strip_prefix("heading").and_then(|level| level.trim().parse::<usize>().ok()?.checked_sub(1));
        let outline_level = match &*name {
            "title" => Some(0),
            // These are often based on the title.
            "subtitle" | "author" | "date" => Some(BODY_LEVEL),
            _ => heading,
        };
        Self { outline_level, is_code: CODE_STYLES.contains(&&*name).then_some(true), ..Self::default() }
    }

    fn or(self, inherited: &Self) -> Self {
        Self {
            outline_level: self.outline_level.or(inherited.outline_level),
            list_id: self.list_id.or(inherited.list_id),
            list_level: self.list_level.or(inherited.list_level),
            is_code: self.is_code.or(inherited.is_code),
            is_hidden: self.is_hidden.or(inherited.is_hidden),
            is_struck: self.is_struck.or(inherited.is_struck),
            baseline: self.baseline.or(inherited.baseline),
        }
    }
}
