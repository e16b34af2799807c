//! An EPUB book: its chapters in reading order.

use std::collections::{HashMap, HashSet};

use url::Url;

use super::archive::{self, Archive};
use super::remarks::{Remark, Remarks};
use super::transplant;
use super::xml::Element;
use crate::error::Result;
use crate::read::document::{self, Builder, Document, Kind};
use crate::read::download::{self, Download, unsupported};
use crate::read::html;
use crate::sys::text::single_spaced;

const MEDIA_TYPE: &str = "application/epub+zip";
const CONTAINER: &str = "META-INF/container.xml";
const ENCRYPTION: &str = "META-INF/encryption.xml";

/// A file that the book's manifest lists.
struct ManifestItem {
    name: String,
    media_type: String,
    is_navigation: bool,
}

pub fn is_in(archive: &Archive) -> bool {
    archive.has(CONTAINER)
}

pub fn convert(archive: &Archive) -> Result<Document> {
    let container = archive.xml(CONTAINER)?;
    let root = container.find_all("rootfile").into_iter().find_map(|root| root.attribute("full-path"));
    let root = root.ok_or_else(|| unsupported("a damaged EPUB"))?;
    let package = archive.xml(&root)?;
    let manifest = manifest(&package, &root);
    let encrypted = encrypted_files(archive)?;
    let titles = chapter_titles(archive, &manifest);

    let remarks = Remarks::default();
    let mut builder = Builder::default();
    for reference in package.find_all("itemref") {
        let item = reference.attribute("idref").and_then(|id| manifest.get(&*id));
        match item.filter(|item| archive.has(&item.name)) {
            None => remarks.add(Remark::MissingParts, 1),
            Some(item) if encrypted.contains(&archive::key(&item.name)) => {
                return Err(unsupported("an EPUB that is locked by DRM"));
            }
            Some(item) if item.media_type.starts_with("image/") && !item.media_type.contains("svg") => {
                remarks.add(Remark::Pictures, 1);
            }
            Some(item) => {
                let dom = parse_xhtml(archive, &item.name)?;
                remarks.add(Remark::Pictures, dom.select("img, image").length());
                bracket_note_marks(&dom);
                let chapter = html::convert_whole(&dom, &inner_address());
                let has_heading = chapter.blocks.iter().any(|block| matches!(block.kind, Kind::Section { .. }));
                if let Some(title) = titles.get(&archive::key(&item.name)).filter(|_| !has_heading) {
                    builder.heading(1, title.as_str());
                }
                transplant::append(&mut builder, chapter);
            }
        }
    }
    let about = BookMetadata(package.child("metadata").unwrap_or(&package));
    Ok(Document {
        title: about.texts("title").next().unwrap_or_default(),
        author: about.authors(),
        published_at: about.date("publication"),
        updated_at: about.modified(),
        content_type: MEDIA_TYPE.to_owned(),
        notices: remarks.notices(),
        ..builder.finish()
    })
}

/// By their ids.
fn manifest(package: &Element, root: &str) -> HashMap<String, ManifestItem> {
    let entry = |item: &Element| {
        let media_type = item.attribute("media-type").unwrap_or_default().into_owned();
        let is_navigation = item.attribute("properties").is_some_and(|all| all.split(' ').any(|one| one == "nav"));
        let name = archive::resolve(root, &item.attribute("href")?);
        Some((item.attribute("id")?.into_owned(), ManifestItem { name, media_type, is_navigation }))
    };
    package.find_all("item").into_iter().filter_map(entry).collect()
}

/// Fonts are often among them in a book that is not locked.
fn encrypted_files(archive: &Archive) -> Result<HashSet<String>> {
    if !archive.has(ENCRYPTION) {
        return Ok(HashSet::new());
    }
    let list = archive.xml(ENCRYPTION)?;
    Ok(list.find_all("CipherReference").iter().filter_map(|file| Some(archive::key(&file.attribute("URI")?))).collect())
}

/// The first title that the table of contents has for each file. Many books only style their headings.
fn chapter_titles(archive: &Archive, manifest: &HashMap<String, ManifestItem>) -> HashMap<String, String> {
    let mut titles = HashMap::new();
    let mut add = |list: &ManifestItem, target: &str, title: &str| {
        titles.entry(archive::key(&archive::resolve(&list.name, target))).or_insert_with(|| single_spaced(title));
    };
    if let Some(list) = manifest.values().find(|item| item.is_navigation)
        && let Ok(dom) = parse_xhtml(archive, &list.name)
    {
        for link in dom.select_single("nav").select("a[href]").nodes() {
            add(list, &link.attr_or("href", ""), &link.text());
        }
    } else if let Some(list) = manifest.values().find(|item| item.media_type.contains("dtbncx"))
        && let Ok(root) = archive.xml(&list.name)
    {
        let mut pending: Vec<_> = root.find_all("navPoint").into_iter().rev().collect();
        while let Some(point) = pending.pop() {
            let target = point.child("content").and_then(|content| content.attribute("src"));
            if let (Some(target), Some(label)) = (target, point.at(&["navLabel", "text"])) {
                add(list, &target, &label.text);
            }
            pending.extend(point.find_all("navPoint").into_iter().rev());
        }
    }
    titles
}

/// Links within the book lead to no web address, so they are kept as their labels.
fn inner_address() -> Url {
    Url::parse("epub:/").expect("it is a URL")
}

/// Many chapters are not well-formed, so HTML's parser reads them. To that, `<title/>` would never end.
fn parse_xhtml(archive: &Archive, name: &str) -> Result<dom_query::Document> {
    let file = Download { url: inner_address(), content_type: String::new(), body: archive.bytes(name)? };
    let mut html = String::new();
    for piece in download::decode(&file).split_inclusive('>') {
        let empty_tag = piece.strip_suffix("/>").and_then(|start| start.rsplit_once('<'));
        match empty_tag.and_then(|(_, tag)| tag.split_whitespace().next()).filter(|name| *name != "br") {
            Some(name) => html.extend([&piece[..piece.len() - "/>".len()], "></", name, ">"]),
            None => html.push_str(piece),
        }
    }
    html::parse(&html)
}

/// Only the book's styles raise them, and 12 with note 3 would read as 123.
fn bracket_note_marks(dom: &dom_query::Document) {
    for mark in dom.select(r"a[epub\:type~=noteref], a[role=doc-noteref]").nodes() {
        mark.set_text(format!("[{}]", mark.text().trim().trim_matches(['[', ']'])));
    }
}

struct BookMetadata<'a>(&'a Element);

impl BookMetadata<'_> {
    fn texts(&self, name: &str) -> impl Iterator<Item = String> {
        self.0.find_all(name).into_iter().map(|element| single_spaced(&element.text)).filter(|text| !text.is_empty())
    }

    fn authors(&self) -> Option<String> {
        let is_author = |creator: &&Element| creator.attribute("role").is_none_or(|role| role == "aut");
        let names = self.0.find_all("creator").into_iter().filter(is_author).map(|it| single_spaced(&it.text));
        // Converters write this where they were given no name.
        let names: Vec<_> = names.filter(|name| !name.is_empty() && name != "Unknown").collect();
        (!names.is_empty()).then(|| names.join(", "))
    }

    /// A date that names no event is that of publication.
    fn date(&self, event: &str) -> Option<String> {
        let is_wanted = |date: &&Element| date.attribute("event").as_deref().unwrap_or("publication") == event;
        self.0.find_all("date").into_iter().filter(is_wanted).find_map(|date| document::date(&date.text))
    }

    fn modified(&self) -> Option<String> {
        let is_wanted = |meta: &&Element| meta.attribute("property").is_some_and(|name| name == "dcterms:modified");
        let stated = self.0.find_all("meta").into_iter().find(is_wanted);
        stated.and_then(|meta| document::date(&meta.text)).or_else(|| self.date("modification"))
    }
}
