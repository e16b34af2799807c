//! A page's body as a flat list in page order, with the amount of text in each part.

use std::ops::Range;

use dom_query::{Document as Dom, LocalName, NodeData, NodeRef};
use html5ever::tendril::StrTendril;

use super::names::{shares, words};
use crate::sys::text::single_spaced;

const COMMENT_WORDS: &str = "comment comments commentlist disqus";
pub const NOTE_WORDS: &str = "note notes admonition callout warning caution tip seealso footnote footnotes correction";
const SECTION_WORDS: &str = "section sect1 sect2 refsect1 chapter";
/// A neighbour is not sought past so many nodes with no text.
const MAX_EMPTY_NODES: usize = 100;

/// The body is node 0. Each node is followed by its descendants.
pub struct FlatTree<'a> {
    pub nodes: Vec<Node<'a>>,
}

pub struct Node<'a> {
    pub dom: NodeRef<'a>,
    /// A text has none.
    name: Option<LocalName>,
    /// The words of its classes.
    names: String,
    pub parent: usize,
    /// One past its last descendant.
    pub end: usize,
    /// The nearest block that holds it, or itself. The texts that share one are a paragraph.
    pub block: usize,
    /// Of a text: its length, see `size_of`.
    pub size: f32,
    /// The size of all the texts in it.
    pub total: f32,
    /// Of a block: the size of its paragraph, and of the links in that.
    pub line: f32,
    linked: f32,
    pub in_link: bool,
    /// Inside a `pre` or a `code`.
    pub in_code: bool,
}

impl<'a> FlatTree<'a> {
    pub fn of(dom: &'a Dom) -> Self {
        let mut tree = Self { nodes: Vec::new() };
        // A set of frames has no body, but the parser gives every page its `html`.
        tree.add(dom.body().unwrap_or_else(|| dom.html_root()), 0);
        tree
    }

    fn add(&mut self, dom: NodeRef<'a>, parent: usize) {
        let found = dom.query_or(None, |node| match &node.data {
            NodeData::Element(element) => Some((Some(element.name.local.clone()), 0.0)),
            NodeData::Text { contents } => Some((None, size_of(contents))),
            _ => None,
        });
        let Some((name, size)) = found else { return };
        let names = dom.class().map(|classes| words(&classes)).unwrap_or_default();
        let name = if name.is_some() && is_listing(&dom, &names) { Some("pre".into()) } else { name };
        let tag = name.as_deref().unwrap_or_default();
        let at = self.nodes.len();
        let above = self.nodes.get(parent);
        let block = above.filter(|_| !is_block(tag)).map_or(at, |above| above.block);
        let in_code = matches!(tag, "pre" | "code") || above.is_some_and(|above| above.in_code);
        let in_link = (tag == "a" && dom.has_attr("href")) || above.is_some_and(|above| above.in_link);
        let mut next = dom.first_child().filter(|_| !is_never_text(tag));
        self.nodes.push(Node {
            dom,
            name,
            names,
            parent,
            end: at + 1,
            block,
            size,
            total: size,
            line: 0.0,
            linked: 0.0,
            in_link,
            in_code,
        });
        self.nodes[block].line += size;
        self.nodes[block].linked += self.nodes[at].linked_size();
        while let Some(child) = next {
            self.add(child, at);
            next = child.next_sibling();
        }
        self.nodes[at].end = self.nodes.len();
        if at > 0 {
            self.nodes[parent].total += self.nodes[at].total;
        }
    }

    /// Whether `inner` is `at` or one of its descendants.
    pub fn holds(&self, at: usize, inner: usize) -> bool {
        self.span(at).contains(&inner)
    }

    /// The smallest node that holds both.
    pub fn around(&self, one: usize, other: usize) -> usize {
        std::iter::once(one).chain(self.ancestors(one)).find(|&above| self.holds(above, other)).unwrap_or(0)
    }

    /// The descendants, without what is inside those that `is_closed`.
    pub fn descendants_until(&self, at: usize, is_closed: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        let end = self.nodes[at].end;
        let inside = move |node: usize| (node < end).then_some(node);
        let next = move |&node: &usize| inside(if is_closed(node) { self.nodes[node].end } else { node + 1 });
        std::iter::successors(inside(at + 1), next)
    }

    /// On one line.
    pub fn text(&self, at: usize) -> String {
        let mut text = String::new();
        for node in &self.nodes[self.span(at)] {
            match node.tag() {
                "" => text.push_str(&node.dom.text()),
                tag if tag == "br" || is_block(tag) => text.push(' '),
                _ => {}
            }
        }
        single_spaced(&text)
    }

    /// The heading with which the node's text begins.
    pub fn leading_heading(&self, at: usize) -> Option<usize> {
        let mut before_text = self.span(at).take_while(|&node| self.nodes[node].size == 0.0);
        before_text.find(|&node| self.is_heading(node) && self.nodes[node].total > 0.0)
    }

    /// The nearest earlier sibling that has text.
    pub fn previous_with_text(&self, at: usize) -> Option<usize> {
        let parent = self.nodes[at].parent;
        let text = (parent..at).rev().take(MAX_EMPTY_NODES).find(|&node| self.nodes[node].size > 0.0)?;
        std::iter::once(text).chain(self.ancestors(text)).find(|&above| self.nodes[above].parent == parent)
    }

    /// The nearest later sibling that has text.
    pub fn next_with_text(&self, at: usize) -> Option<usize> {
        let end = self.nodes[self.nodes[at].parent].end;
        let next = |&node: &usize| Some(self.nodes[node].end).filter(|next| *next < end);
        std::iter::successors(next(&at), next).take(MAX_EMPTY_NODES).find(|&node| self.nodes[node].total > 0.0)
    }

    pub fn previous_text(&self, at: usize) -> Option<usize> {
        (0..at).rev().take(MAX_EMPTY_NODES).find(|&node| self.nodes[node].size > 0.0)
    }

    pub fn next_text(&self, at: usize) -> Option<usize> {
        (at + 1..self.nodes.len()).take(MAX_EMPTY_NODES).find(|&node| self.nodes[node].size > 0.0)
    }

    /// The nodes within so much text before a node, and after its start.
    pub fn around_node(&self, at: usize, before: f32, after: f32) -> Range<usize> {
        let within = |mut left: f32| {
            move |node: &usize| {
                left -= self.nodes[*node].size;
                left >= 0.0
            }
        };
        at - (0..at).rev().take_while(within(before)).count()
            ..at + 1 + (at + 1..self.nodes.len()).take_while(within(after)).count()
    }

    /// Whether it stands among the words of a line, with some on both sides.
    pub fn is_in_sentence(&self, at: usize) -> bool {
        let is_words = |other: Option<usize>| other.is_some_and(|other| self.tag(other).is_empty());
        is_words(self.previous_with_text(at)) && is_words(self.next_with_text(at))
    }

    /// Whether a word of its classes is in the list, or of its id unless that names its subject. A manual's section on
    /// cookies has the id "cookies", and is no cookie notice.
    pub fn is_called(&self, at: usize, list: &str) -> bool {
        let node = &self.nodes[at];
        let is_box = || matches!(node.tag(), "div" | "ul" | "ol" | "td" | "table") && !node.is_named(SECTION_WORDS);
        let has_id = || node.dom.id_attr().is_some_and(|id| shares(list, &words(&id)));
        at > 0 && node.total > 0.0 && !node.in_code && (node.is_named(list) || (is_box() && has_id()))
    }

    /// A warning, a footnote or the like, by its name or as a numbered list.
    pub fn is_note(&self, at: usize) -> bool {
        let is_numbered =
            |inner: usize| self.tag(inner) == "ol" && self.next_text(inner).is_some_and(|it| !self.nodes[it].in_link);
        self.nodes[at].is_named(NOTE_WORDS) || self.children(at).any(is_numbered)
    }

    pub fn is_comments(&self, at: usize) -> bool {
        self.is_called(at, COMMENT_WORDS)
    }

    pub fn is_heading(&self, at: usize) -> bool {
        heading_level(self.tag(at)).is_some()
    }

    /// The node and its descendants.
    pub fn span(&self, at: usize) -> Range<usize> {
        at..self.nodes[at].end
    }

    pub fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[at].end;
        let inside = move |child: usize| (child < end).then_some(child);
        std::iter::successors(inside(at + 1), move |&child| inside(self.nodes[child].end))
    }

    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&node| (node > 0).then(|| self.nodes[node].parent)).skip(1)
    }

    pub fn tag(&self, at: usize) -> &str {
        self.nodes[at].tag()
    }

    /// For each node, whether it or an ancestor passes the test.
    pub fn inside(&self, test: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut flags = vec![false; self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate() {
            flags[at] = flags[node.parent] || test(at);
        }
        flags
    }

    /// For each node, whether it is one of these or holds one.
    pub fn holding(&self, nodes: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut flags = vec![false; self.nodes.len()];
        nodes.for_each(|at| flags[at] = true);
        for at in (1..flags.len()).rev() {
            flags[self.nodes[at].parent] |= flags[at];
        }
        flags
    }

    /// The running text that stands directly in a block.
    pub fn prose_in_line(&self, at: usize) -> f32 {
        prose(self.nodes[at].line, self.nodes[at].linked)
    }

    /// For each node, the sum of `own` over it and its descendants.
    pub fn totals(&self, own: impl Fn(usize) -> f32) -> Vec<f32> {
        let mut sums: Vec<_> = (0..self.nodes.len()).map(own).collect();
        for at in (1..sums.len()).rev() {
            sums[self.nodes[at].parent] += sums[at];
        }
        sums
    }
}

impl Node<'_> {
    /// Empty for a text.
    pub fn tag(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    /// Links in code are part of the code.
    pub fn linked_size(&self) -> f32 {
        if self.in_link && !self.in_code { self.size } else { 0.0 }
    }

    /// Empty if there is none.
    pub fn attribute(&self, name: &str) -> StrTendril {
        self.dom.attr(name).unwrap_or_default()
    }

    /// Whether an attribute that is a list of names, such as `class`, has this one.
    pub fn lists(&self, attribute: &str, name: &str) -> bool {
        self.attribute(attribute).split_ascii_whitespace().any(|entry| entry == name)
    }

    /// Whether one of the words of its classes is in the list.
    pub fn is_named(&self, list: &str) -> bool {
        shares(list, &self.names)
    }

    /// The ids and names that lead to it.
    pub fn anchors(&self) -> impl Iterator<Item = String> + use<> {
        let name = (self.tag() == "a").then(|| self.dom.attr("name")).flatten();
        [self.dom.id_attr(), name].into_iter().flatten().map(String::from)
    }

    /// The page's own word that this is its content.
    pub fn is_main(&self) -> bool {
        let is_declared = || &*self.attribute("role") == "main" || self.lists("itemprop", "articleBody");
        self.total > self.size && (self.tag() == "main" || is_declared())
    }

    pub fn is_button(&self) -> bool {
        self.tag() == "button" || &*self.attribute("role") == "button"
    }

    /// Of a list of tasks, where it is shown and cannot be changed.
    pub fn is_tick_box(&self) -> bool {
        self.tag() == "input" && &*self.attribute("type") == "checkbox" && self.dom.has_attr("disabled")
    }

    pub fn is_media(&self) -> bool {
        matches!(self.tag(), "img" | "svg" | "canvas" | "iframe" | "object" | "embed")
    }

    /// Whether the page's own markup keeps it from a visitor's eyes. Style sheets are not read.
    pub fn is_invisible(&self) -> bool {
        let is_far_off = |side| self.has_style(side, "-999") || self.has_style(side, "-1000");
        let is_styled_away = || {
            self.has_style("display", "none")
                || self.has_style("visibility", "hidden")
                || ["left", "top", "text-indent"].into_iter().any(is_far_off)
        };
        let is_hidden = self.dom.attr("hidden").is_some_and(|how| &*how != "until-found");
        is_hidden || (self.dom.has_attr("style") && is_styled_away())
    }

    /// Whether its `style` sets the property to a value that begins so.
    pub fn has_style(&self, property: &str, start: &str) -> bool {
        let style = self.attribute("style");
        let mut rules = style.split(';').filter_map(|rule| rule.split_once(':'));
        rules.any(|(name, value)| name.trim().eq_ignore_ascii_case(property) && value.trim().starts_with(start))
    }
}

/// A `div` that a style sheet makes a listing of.
fn is_listing(element: &NodeRef, names: &str) -> bool {
    let is_named = || names.contains("code block") || shares("codeblock sourcecode", names);
    let names_language =
        || (element.has_attr("data-lang") || element.has_attr("data-language")) && shares("code highlight", names);
    let is_styled = || element.attr("style").is_some_and(|style| style.contains("monospace") && style.contains("pre"));
    let is_markup_of_prose = |inner: NodeRef| {
        inner
            .node_name()
            .is_some_and(|tag| !matches!(&*tag, "div" | "span" | "br" | "code" | "b" | "i" | "font" | "button"))
    };
    element.has_name("div")
        && (is_named() || names_language() || is_styled())
        && !element.descendants_it().any(is_markup_of_prose)
}

/// How much of a paragraph is running text. A link counts against it, and a label counts for nothing.
pub fn prose(size: f32, linked: f32) -> f32 {
    const LABEL_SIZE: f32 = 30.0;
    (size - 2.0 * linked - LABEL_SIZE).max(0.0)
}

pub fn ends_sentence(text: &str) -> bool {
    text.ends_with(['.', '!', '?', '。', '！', '？'])
}

/// Characters without white space. One of Chinese, Japanese or Korean says as much as three letters.
fn size_of(text: &str) -> f32 {
    const FIRST_CJK: char = '\u{2e80}';
    let letters = text.chars().filter(|letter| !letter.is_whitespace());
    letters.map(|letter| if letter < FIRST_CJK { 1 } else { 3 }).sum::<usize>() as f32
}

pub fn heading_level(tag: &str) -> Option<usize> {
    match tag.as_bytes() {
        [b'h', digit @ b'1'..=b'6'] => Some(usize::from(digit - b'0')),
        _ => None,
    }
}

#[rustfmt::skip]
fn is_never_text(tag: &str) -> bool {
    matches!(
        tag,
        "script" | "style" | "template" | "svg" | "canvas" | "iframe" | "object" | "embed" | "video" | "audio" | "map"
            | "select" | "datalist" | "input" | "textarea" | "link" | "meta" | "title" | "noembed" | "noframes" | "rp" | "rt"
            | "head"
    )
}

#[rustfmt::skip]
pub fn is_block(tag: &str) -> bool {
    matches!(
        tag,
        "address" | "article" | "aside" | "blockquote" | "body" | "caption" | "center" | "dd" | "details" | "dialog"
            | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "h1" | "h2" | "h3" | "h4"
            | "h5" | "h6" | "header" | "hgroup" | "hr" | "legend" | "li" | "main" | "menu" | "nav" | "ol" | "p" | "pre"
            | "section" | "summary" | "table" | "tbody" | "tfoot" | "thead" | "td" | "th" | "tr" | "ul"
    )
}
