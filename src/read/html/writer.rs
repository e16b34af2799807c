//! Writes the chosen nodes as blocks.

use std::collections::HashMap;
use std::mem::take;

use super::content::Reason;
use super::inline::{Mark, is_lowered, is_raised, is_struck};
use super::source::ParsedPage;
use super::tree::{FlatTree, NOTE_WORDS, heading_level, is_block};
use super::{code, icons, media};
use crate::read::document::{Builder, Document, Kind, Link, Open, Text};
use crate::read::document::{subscript, superscript};

const MAX_SIZE_BESIDE_HEADING: f32 = 45.0;
const MAX_OTHER_LINKS: usize = 5000;
const HIDDEN_MARK: &str = "[hidden on the page]";

pub fn write(source: ParsedPage) -> Document {
    let mut writer = BlockWriter {
        source,
        tree: source.tree,
        bylines: source.posts.iter().map(|post| (post.node, post.byline())).collect(),
        builder: Builder::default(),
        item_mark: None,
        line: Text::default(),
        marks: Vec::new(),
        anchors: Vec::new(),
        anchors_before_text: 0,
        lines_of_anchors: HashMap::new(),
        other_links: Vec::new(),
        is_one_line: false,
        in_hidden: false,
        last_text: None,
    };
    writer.node(0);
    writer.end_paragraph();
    writer.hand_over_anchors();
    let BlockWriter { other_links, lines_of_anchors, builder, .. } = writer;
    Document { other_links, lines_of_anchors, ..builder.finish() }
}

pub(super) struct BlockWriter<'a> {
    pub source: ParsedPage<'a>,
    pub tree: &'a FlatTree<'a>,
    /// By the post's node.
    bylines: HashMap<usize, String>,
    pub builder: Builder,
    /// It waits for the first words of a list's item.
    pub item_mark: Option<&'static str>,
    /// The paragraph being written.
    pub line: Text,
    /// Those that are open, each with its start in `line`. The innermost is last.
    pub marks: Vec<(Mark, usize)>,
    /// These wait for the next block.
    pub anchors: Vec<String>,
    /// How many of them stand before some text of `line`. The others lead to what follows it.
    pub anchors_before_text: usize,
    lines_of_anchors: HashMap<String, usize>,
    other_links: Vec<Link>,
    /// In a heading, a term or a cell, blocks only set words apart.
    pub is_one_line: bool,
    in_hidden: bool,
    /// The node that was written last.
    pub last_text: Option<usize>,
}

impl BlockWriter<'_> {
    pub fn children(&mut self, at: usize) {
        for child in self.tree.children(at) {
            self.node(child);
        }
    }

    pub fn node(&mut self, at: usize) {
        let node = &self.tree.nodes[at];
        if is_block(node.tag()) {
            self.block_edge();
            self.builder.demote(self.source.content.is_demoted[at]);
        }
        match () {
            _ if !self.source.content.keeps(at) => self.leave_out(at),
            _ if node.tag().is_empty() => self.text_node(at),
            _ if code::is_gutter(self.tree, at) => {}
            _ if self.needs_hidden_mark(at) => self.hidden(at),
            _ if self.is_post(at) && !self.is_one_line => self.post(at),
            _ if is_struck(self.tree, at) => self.marked(Mark::Struck, |writer| writer.element(at)),
            _ => self.element(at),
        }
        if is_block(node.tag()) {
            self.block_edge();
            self.builder.demote(self.source.content.is_demoted[node.parent]);
        }
    }

    fn element(&mut self, at: usize) {
        self.note_anchors(at);
        let node = &self.tree.nodes[at];
        match node.tag() {
            _ if let Some(label) = icons::in_sentence(self.tree, at) => self.text(&format!(" {label} ")),
            _ if node.is_media() => self.media(at),
            "br" if self.is_one_line => self.text(" "),
            "br" => self.line_break(),
            "a" => self.link(at),
            "b" | "strong" if !self.tree.is_heading(node.block) => self.bold(at),
            "sup" => self.raised(at, superscript),
            "sub" => self.raised(at, subscript),
            "span" if is_raised(node) => self.raised(at, superscript),
            "span" if is_lowered(node) => self.raised(at, subscript),
            "q" => self.between("“", at, "”"),
            // Style sheets set these apart, so pages put no space between them.
            "button" | "label" | "time" => self.between(" ", at, " "),
            "span" if node.has_style("display", "block") => self.between(" ", at, " "),
            _ if node.is_tick_box() => {
                self.text(if node.dom.has_attr("checked") { "[x] " } else { "[ ] " });
            }
            "pre" | "code" | "tt" | "kbd" | "samp" => self.code(at),
            _ if self.is_one_line => self.children(at),
            _ if let Some(&label) = self.source.panels.labels.get(&at) => self.panel(at, label),
            _ => self.container(at),
        }
    }

    pub fn container(&mut self, at: usize) {
        match self.tree.tag(at) {
            "ul" | "ol" | "menu" => self.list(at),
            "dl" => self.definitions(at),
            "details" => self.details(at),
            "table" => self.table(at),
            "blockquote" => self.within(Kind::Quote, |writer| writer.children(at)),
            _ if self.is_aside(at) => self.within(Kind::Quote, |writer| writer.children(at)),
            tag => match heading_level(tag) {
                Some(level) => self.heading(at, level),
                None => self.heading_first(at),
            },
        }
    }

    /// It is set apart, so that the text after it does not come under its heading.
    fn is_aside(&self, at: usize) -> bool {
        let node = &self.tree.nodes[at];
        let is_small_part = node.total < self.tree.nodes[node.parent].total / 2.0;
        let is_quotation = || self.tree.children(at).any(|child| self.tree.tag(child) == "blockquote");
        let is_titled_note = || {
            (node.is_named(NOTE_WORDS) || node.is_named("sidebar"))
                && self.tree.leading_heading(at).is_some_and(|it| it != at)
        };
        let is_apart = (node.tag() == "aside" && !node.is_named(NOTE_WORDS)) || is_titled_note();
        is_block(node.tag()) && is_apart && is_small_part && !is_quotation()
    }

    /// A few words beside a heading, such as its version or its date, belong under it and not to the section before.
    fn heading_first(&mut self, at: usize) {
        let tree = self.tree;
        let is_most = |child: &usize| tree.nodes[at].total - tree.nodes[*child].total <= MAX_SIZE_BESIDE_HEADING;
        let heading = tree.children(at).find(|&child| tree.is_heading(child) && tree.nodes[child].total > 0.0);
        let Some(heading) = heading.filter(is_most).filter(|_| is_block(tree.tag(at))) else {
            return self.children(at);
        };
        let (before, rest): (Vec<_>, Vec<_>) = tree.children(at).partition(|&child| child < heading);
        let (anchors, labels): (Vec<_>, Vec<_>) = before.into_iter().partition(|&it| tree.nodes[it].total == 0.0);
        [&anchors, &rest[..1], &labels, &rest[1..]].concat().into_iter().for_each(|child| self.node(child));
    }

    /// A picture in a heading or a cell is an ornament or an icon.
    fn media(&mut self, at: usize) {
        let is_wanted = !self.is_one_line && !self.source.content.is_demoted[at];
        if let Some(text) = media::describe(self.tree, at, self.source.base).filter(|_| is_wanted) {
            self.end_paragraph();
            self.hand_over_anchors();
            self.builder.paragraph(text);
        }
    }

    fn needs_hidden_mark(&self, at: usize) -> bool {
        self.source.content.is_hidden[at] && self.tree.nodes[at].total > 0.0 && !self.in_hidden
    }

    fn hidden(&mut self, at: usize) {
        self.in_hidden = true;
        if self.is_one_line {
            self.text(&format!(" {HIDDEN_MARK} "));
            self.element(at);
        } else {
            self.within(Kind::Quote, |writer| {
                writer.builder.paragraph(HIDDEN_MARK);
                writer.node(at);
            });
        }
        self.in_hidden = false;
    }

    pub fn is_post(&self, at: usize) -> bool {
        self.bylines.contains_key(&at)
    }

    fn post(&mut self, at: usize) {
        self.end_paragraph();
        self.note_anchors(at);
        self.hand_over_anchors();
        let post = self.builder.post(self.bylines[&at].as_str());
        self.children(at);
        self.close(post);
    }

    fn heading(&mut self, at: usize, level: usize) {
        let text = self.one_line(at);
        self.hand_over_anchors();
        self.builder.heading(level, text);
    }

    fn code(&mut self, at: usize) {
        let tree = self.tree;
        self.note_anchors_in_code(at);
        for listing in code::listings(self.source, at) {
            let text = listing.text.trim();
            let is_alone = self.line.is_empty() && tree.tag(tree.nodes[at].block) != "p";
            let has_lines = || tree.span(at).any(|node| matches!(tree.tag(node), "br" | "div" | "pre"));
            let is_block = tree.tag(at) == "pre" || (text.contains('\n') && (is_alone || has_lines()));
            if is_block && !self.is_one_line {
                self.end_paragraph();
                self.hand_over_anchors();
                self.builder.code(&listing.language, &listing.text);
            } else {
                self.inline_code(&listing.text);
            }
        }
    }

    /// A whole source file can be one listing, and links lead to its functions.
    fn note_anchors_in_code(&mut self, at: usize) {
        let tree = self.tree;
        let mut line = 0;
        for inner in tree.span(at).skip(1) {
            self.note_anchors(inner);
            self.lines_of_anchors.extend(tree.nodes[inner].anchors().filter(|_| line > 0).map(|name| (name, line)));
            match tree.tag(inner) {
                "" => line += tree.nodes[inner].dom.text().matches('\n').count(),
                "br" => line += 1,
                _ => {}
            }
        }
    }

    /// Keeps only the anchors and the links.
    pub fn leave_out(&mut self, at: usize) {
        let tree = self.tree;
        for inner in tree.span(at) {
            if self.source.content.left_out[inner] == Some(Reason::Moved) {
                self.note_anchors(inner);
                continue;
            }
            tree.nodes[inner].anchors().for_each(|name| self.builder.left_out_anchor(&name));
            let is_wanted = tree.tag(inner) == "a" && self.other_links.len() < MAX_OTHER_LINKS;
            if let Some(url) = (is_wanted && tree.nodes[inner].total > 0.0).then(|| self.target(inner)).flatten() {
                self.other_links.push(Link { text: tree.text(inner), url: url.into() });
            }
        }
    }

    pub fn note_anchors(&mut self, at: usize) {
        self.anchors.extend(self.tree.nodes[at].anchors());
    }

    pub fn hand_over_anchors(&mut self) {
        self.anchors.drain(..).for_each(|name| self.builder.anchor(&name));
    }

    pub fn open(&mut self, kind: Kind, text: Text) -> Open {
        self.end_paragraph();
        self.hand_over_anchors();
        self.builder.open(kind, text)
    }

    pub fn close(&mut self, block: Open) {
        self.end_paragraph();
        self.builder.close(block);
    }

    pub fn within(&mut self, kind: Kind, write: impl FnOnce(&mut Self)) {
        let block = self.open(kind, Text::default());
        write(self);
        self.close(block);
    }

    fn block_edge(&mut self) {
        if self.is_one_line { self.text(" ") } else { self.end_paragraph() }
    }

    pub fn end_paragraph(&mut self) {
        let mut line = take(&mut self.line);
        self.apply_open_marks(&mut line);
        if !line.as_str().trim().is_empty() {
            let after_text = self.anchors.split_off(self.anchors_before_text.min(self.anchors.len()));
            self.hand_over_anchors();
            self.builder.paragraph(line);
            self.anchors = after_text;
        }
    }
}
