//! RSS and Atom.

use dom_query::{Document as Dom, NodeRef};
use html5ever::tendril::TendrilSink;
use quick_xml::escape::escape;

use super::entries::{Feed, FeedEntry};
use crate::read::download::{self, Download};

const SNIFFED_BYTES: usize = 4096;
const ROOTS: [&str; 3] = ["<rss", "<feed", "<rdf:RDF"];
const DATES: [&str; 4] = ["pubDate", "published", "dc:date", "updated"];

pub fn parse(download: &Download, media_type: &str) -> Option<Feed> {
    if !looks_like_feed(&download.body, media_type) {
        return None;
    }
    // Many feeds are not well-formed, and this parser reads them all the same.
    let xml = xml5ever::driver::parse_document(Dom::default(), Default::default()).one(&*download::decode(download));
    let root = xml.root().first_element_child()?;
    let channel = children(&root, "channel").next().unwrap_or(root);
    // RSS 1.0 has its items beside the channel.
    let holder = if children(&root, "item").next().is_some() { root } else { channel };
    let mut links = children(&channel, "link").chain(children(&channel, "atom:link"));
    let next = links.find(|link| link.attr("rel").as_deref() == Some("next")).and_then(|link| link.attr("href"));
    Some(Feed {
        title: title(&channel),
        about: first(&channel, &["description", "subtitle"]).map(|about| markup(&about)).unwrap_or_default(),
        next: next.map(|next| next.to_string()),
        entries: children(&holder, "item").chain(children(&root, "entry")).map(|each| entry(&each)).collect(),
    })
}

/// Servers call a feed XML or HTML. As plain text it is a file, whose lines are wanted as they are.
fn looks_like_feed(body: &[u8], media_type: &str) -> bool {
    if !media_type.ends_with("xml") && !download::is_html(media_type) {
        return false;
    }
    let start = String::from_utf8_lossy(&body[..body.len().min(SNIFFED_BYTES)]);
    let mut tags = start.match_indices('<').map(|(at, _)| &start[at..]);
    let root = tags.find(|tag| !tag.starts_with("<?") && !tag.starts_with("<!"));
    root.is_some_and(|root| ROOTS.iter().any(|name| root.starts_with(name)))
}

fn entry(entry: &NodeRef) -> FeedEntry {
    let author = first(entry, &["dc:creator", "author"]).map(|author| first(&author, &["name"]).unwrap_or(author));
    FeedEntry {
        title: title(entry),
        link: link(entry),
        date: first(entry, &DATES).map(|date| date.text().trim().to_owned()),
        author: author.map(|author| author.text().trim().to_owned()),
        summary: first(entry, &["description", "summary"]).map(|text| markup(&text)),
        content: first(entry, &["content:encoded", "content"]).map(|text| markup(&text)),
        attachments: children(entry, "enclosure").filter_map(|file| Some(file.attr("url")?.to_string())).collect(),
    }
}

fn title(parent: &NodeRef) -> String {
    let Some(title) = first(parent, &["title"]) else { return String::new() };
    let is_html = title.attr("type").as_deref() == Some("html");
    let text = if is_html { Dom::fragment(title.text()).root().text() } else { title.text() };
    text.trim().to_owned()
}

fn link(entry: &NodeRef) -> Option<String> {
    let mut links = children(entry, "link").filter(|link| link.attr("rel").is_none_or(|rel| &*rel == "alternate"));
    let link = links.next().map(|link| link.attr("href").unwrap_or_else(|| link.text()));
    let permalink = || first(entry, &["guid"]).map(|id| id.text()).filter(|id| id.trim().starts_with("http"));
    link.or_else(permalink).map(|link| link.trim().to_owned())
}

/// An element's content as HTML.
fn markup(element: &NodeRef) -> String {
    let is_atom = name(element) != "description" && name(element) != "content:encoded";
    match element.attr("type").as_deref() {
        _ if element.first_element_child().is_some() => element.inner_html().to_string(),
        None | Some("text") if is_atom => escape(&*element.text()).into_owned(),
        _ => element.text().to_string(),
    }
}

/// The first child with text, by the order of the names.
fn first<'a>(parent: &NodeRef<'a>, names: &[&str]) -> Option<NodeRef<'a>> {
    names.iter().flat_map(|name| children(parent, name)).find(|child| !child.text().trim().is_empty())
}

fn children<'a>(parent: &NodeRef<'a>, wanted: &str) -> impl Iterator<Item = NodeRef<'a>> {
    parent.element_children().into_iter().filter(move |child| name(child) == wanted)
}

/// With its prefix, which keeps `media:title` apart from `title`.
fn name(element: &NodeRef) -> String {
    let Some(name) = element.qual_name_ref() else { return String::new() };
    name.prefix.as_ref().map_or_else(|| name.local.to_string(), |prefix| format!("{prefix}:{}", name.local))
}
