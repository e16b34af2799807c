//! One XML file of an Office package, with its relationships: its references to other parts and to the web.

use std::collections::HashMap;

use url::Url;

use crate::error::Result;
use crate::read::formats::archive::{self, Archive};
use crate::read::formats::remarks::{Remark, Remarks};
use crate::read::formats::xml::Element;

pub struct OfficePart<'a> {
    archive: &'a Archive<'a>,
    pub remarks: &'a Remarks,
    name: String,
    relationships: Vec<Relationship>,
    by_id: HashMap<String, usize>,
}

struct Relationship {
    /// The last word of its type, such as `styles`.
    kind: String,
    /// A part's name, or an address.
    target: String,
}

impl<'a> OfficePart<'a> {
    /// The package as a whole has the empty name.
    pub fn open(archive: &'a Archive<'a>, remarks: &'a Remarks, name: String) -> Result<Self> {
        let list = archive::resolve(&name, &format!("_rels/{}.rels", name.rsplit('/').next().unwrap_or_default()));
        let listed = if archive.has(&list) { archive.xml(&list)?.children } else { Vec::new() };
        let attribute = |element: &Element, name| element.attribute(name).unwrap_or_default().into_owned();
        let relationship = |element: &Element| {
            let kind = attribute(element, "Type").rsplit('/').next().unwrap_or_default().to_owned();
            let target = attribute(element, "Target");
            let is_address = kind == "hyperlink" || attribute(element, "TargetMode") == "External";
            Relationship { kind, target: if is_address { target } else { archive::resolve(&name, &target) } }
        };
        let relationships = listed.iter().map(relationship).collect();
        let by_id = listed.iter().map(|element| attribute(element, "Id")).zip(0..).collect();
        Ok(Self { archive, remarks, name, relationships, by_id })
    }

    pub fn xml(&self) -> Result<Element> {
        self.archive.xml(&self.name)
    }

    /// As `xml::parse`.
    pub fn stream_xml(&self, list: &str, each: &mut dyn FnMut(Element) -> Result<()>) -> Result<Element> {
        self.archive.stream_xml(&self.name, list, each)
    }

    pub fn related_names(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.relationships.iter().filter(move |related| related.kind == kind).map(|related| related.target.as_str())
    }

    /// The parts of a kind that this one refers to.
    pub fn related(&self, kind: &str) -> Result<Vec<Self>> {
        let mut names: Vec<_> = self.related_names(kind).map(str::to_owned).collect();
        // Simple writers leave out the relationship to a part that has its usual name.
        let usual = archive::resolve(&self.name, &format!("{kind}.xml"));
        if names.is_empty() && self.archive.has(&usual) {
            names.push(usual);
        }
        names.iter().filter_map(|name| self.open_other(Some(name)).transpose()).collect()
    }

    /// The XML of the first such part.
    pub fn related_xml(&self, kind: &str) -> Result<Option<Element>> {
        self.related(kind)?.first().map(Self::xml).transpose()
    }

    /// The part that an attribute such as `r:id` refers to.
    pub fn referred_to(&self, element: &Element, attribute: &str) -> Result<Option<Self>> {
        self.open_other(self.target(element, attribute))
    }

    /// The address that the element's `r:id` refers to.
    pub fn link(&self, element: &Element) -> Option<Url> {
        self.target(element, "id")?.parse().ok()
    }

    fn target(&self, element: &Element, attribute: &str) -> Option<&str> {
        Some(&self.relationships[*self.by_id.get(&*element.prefixed_attribute(attribute)?)?].target)
    }

    fn open_other(&self, name: Option<&str>) -> Result<Option<Self>> {
        let name = name.filter(|name| self.archive.has(name));
        self.remarks.add(Remark::MissingParts, usize::from(name.is_none()));
        name.map(|name| Self::open(self.archive, self.remarks, name.to_owned())).transpose()
    }
}
