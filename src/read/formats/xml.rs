//! XML as a tree of elements, known by their names without prefixes. No entity is ever loaded or expanded.

use std::borrow::Cow;
use std::io::BufRead;
use std::str::FromStr;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::QName;
use quick_xml::{Reader, XmlVersion};

use crate::error::{Code, Error, Result};
use crate::read::download::unsupported;

const MAX_DEPTH: usize = 256;

/// The formats that are read this way never mix text and elements.
pub struct Element {
    tag: BytesStart<'static>,
    pub text: String,
    pub children: Vec<Element>,
}

/// Gives the root. The children of elements named `list` go to `each` and not into the tree, so that a long sheet
/// is never in memory at once.
pub fn parse(source: &mut dyn BufRead, list: &str, each: &mut dyn FnMut(Element) -> Result<()>) -> Result<Element> {
    let mut reader = Reader::from_reader(source);
    reader.config_mut().allow_dangling_amp = true;
    let mut buffer = Vec::new();
    let mut open: Vec<Element> = Vec::new();
    loop {
        buffer.clear();
        let closed = match reader.read_event_into(&mut buffer).map_err(malformed)? {
            Event::Start(_) if open.len() == MAX_DEPTH => return Err(too_deep()),
            Event::Start(tag) => {
                open.push(Element::new(tag));
                None
            }
            Event::Empty(tag) => Some(Element::new(tag)),
            Event::End(_) => open.pop(),
            Event::Eof => return Err(malformed("it ends too early")),
            other => {
                if let Some(element) = open.last_mut().filter(|element| element.children.is_empty()) {
                    element.text.push_str(&text_of(&other));
                }
                None
            }
        };
        match (closed, open.last_mut()) {
            (None, _) => {}
            (Some(root), None) => return Ok(root),
            // Office writes some content a second time, for its older versions.
            (Some(element), _) if element.name() == "Fallback" => {}
            (Some(element), Some(parent)) if parent.name() == list => each(element)?,
            (Some(element), Some(parent)) => parent.children.push(element),
        }
    }
}

fn text_of<'a>(event: &'a Event) -> Cow<'a, str> {
    match event {
        Event::Text(text) => text.xml10_content(),
        Event::CData(text) => text.xml10_content(),
        Event::GeneralRef(name) => {
            let written = format!("&{};", name.xml10_content());
            unescape(&written).unwrap_or(Cow::Borrowed(&written)).into_owned().into()
        }
        _ => Cow::Borrowed(""),
    }
}

impl Element {
    fn new(tag: BytesStart) -> Self {
        Self { tag: tag.into_owned(), text: String::new(), children: Vec::new() }
    }

    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        self.attribute_where(|key| key.local_name().into_inner() == name)
    }

    /// Such as `r:id`, on an element that also has an `id`.
    pub fn prefixed_attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        self.attribute_where(|key| key.prefix().is_some() && key.local_name().into_inner() == name)
    }

    fn attribute_where(&self, is_wanted: impl Fn(QName) -> bool) -> Option<Cow<'_, str>> {
        let found = self.tag.attributes().with_checks(false).flatten().find(|attribute| is_wanted(attribute.key))?;
        Some(found.normalized_value(XmlVersion::Explicit1_0).unwrap_or(found.value))
    }

    pub fn number<T: FromStr>(&self, attribute: &str) -> Option<T> {
        self.attribute(attribute)?.trim().parse().ok()
    }

    /// Nothing if the attribute is absent.
    pub fn flag(&self, attribute: &str) -> Option<bool> {
        self.attribute(attribute).map(|value| !matches!(&*value, "0" | "false" | "off"))
    }

    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name() == name)
    }

    pub fn children_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.name() == name)
    }

    /// A child of a child, and so on.
    pub fn at(&self, path: &[&str]) -> Option<&Element> {
        path.iter().try_fold(self, |element, name| element.child(name))
    }

    /// The `val` of a child, which is how Office writes most properties.
    pub fn property(&self, name: &str) -> Option<Cow<'_, str>> {
        self.child(name)?.attribute("val")
    }

    /// The descendants with this name, without those inside them.
    pub fn find_all<'a>(&'a self, name: &str) -> Vec<&'a Element> {
        let mut found = Vec::new();
        let mut pending: Vec<_> = self.children.iter().rev().collect();
        while let Some(element) = pending.pop() {
            match element.name() == name {
                true => found.push(element),
                false => pending.extend(element.children.iter().rev()),
            }
        }
        found
    }

    /// The text of the descendants with this name, run together.
    pub fn text_of_all(&self, name: &str) -> String {
        self.find_all(name).iter().map(|element| element.text.as_str()).collect()
    }
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    log::debug!("the XML is malformed: {cause}");
    unsupported("damaged: its XML is malformed")
}

fn too_deep() -> Error {
    Error::new(Code::TooLarge, format!("the file nests its XML more than {MAX_DEPTH} deep"), "use another source")
}
