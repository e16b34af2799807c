//! Reads Markdown into blocks.

use std::mem::take;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use url::Url;

use super::plain::with_unix_line_ends;
use super::text::code_span;
use super::{Builder, Kind, Open, Text};

const EXTENSIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_MATH)
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
/// Lists and quotations deeper than this are not kept apart.
const MAX_DEPTH: usize = 50;

impl Builder {
    /// Adds the blocks of a Markdown text. Its relative links start from `base`.
    pub fn markdown(&mut self, source: &str, base: &Url) {
        let source = with_unix_line_ends(source);
        let mut reader = MarkdownReader {
            builder: self,
            source: &source,
            base,
            counted: 0,
            line: 1,
            text: Text::default(),
            links: Vec::new(),
            containers: Vec::new(),
            numbers: Vec::new(),
            language: String::new(),
            rows: Vec::new(),
        };
        for (event, range) in Parser::new_ext(&source, EXTENSIONS).into_offset_iter() {
            reader.event(event, range);
        }
    }
}

struct MarkdownReader<'a> {
    builder: &'a mut Builder,
    source: &'a str,
    base: &'a Url,
    /// `line` is the line of this byte of the source.
    counted: usize,
    line: usize,
    /// Of the block or cell being read.
    text: Text,
    /// The open links, each with the start of its label.
    links: Vec<(usize, Option<Url>)>,
    containers: Vec<Option<Open>>,
    /// For each open list, the number of its next item.
    numbers: Vec<Option<u64>>,
    language: String,
    rows: Vec<Vec<Text>>,
}

impl MarkdownReader<'_> {
    fn event(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(tag) => self.start(tag, range.start),
            Event::End(tag) => self.end(tag, range),
            Event::Text(text) | Event::Html(text) => self.text.push(&text),
            Event::InlineHtml(html) if html.starts_with("<!--") => {}
            Event::InlineHtml(html) => self.text.push(&html),
            Event::Code(code) => self.text.push(&code_span(&code)),
            Event::InlineMath(tex) => self.text.push(&format!("${tex}$")),
            Event::DisplayMath(tex) => self.text.push(&format!("$${tex}$$")),
            Event::FootnoteReference(name) => self.text.push(&format!("[^{name}]")),
            Event::SoftBreak | Event::HardBreak => self.text.push("\n"),
            Event::Rule => self.end_paragraph(),
            Event::TaskListMarker(_) => {}
        }
    }

    fn start(&mut self, tag: Tag, at: usize) {
        match tag {
            Tag::Emphasis | Tag::Strong => self.emphasis_mark(tag.to_end(), at),
            Tag::Link { dest_url, .. } => {
                let is_elsewhere = !dest_url.is_empty() && !dest_url.starts_with('#');
                self.links.push((self.text.len(), self.base.join(&dest_url).ok().filter(|_| is_elsewhere)));
            }
            Tag::TableHead | Tag::TableRow => self.rows.push(Vec::new()),
            Tag::Image { .. } | Tag::TableCell => {}
            block => self.start_block(block, at),
        }
    }

    fn start_block(&mut self, tag: Tag, at: usize) {
        // An item of a tight list has no paragraph around its text.
        self.end_paragraph();
        self.move_to(at);
        match tag {
            Tag::BlockQuote(_) => self.open(Kind::Quote, ""),
            Tag::List(first) => {
                self.numbers.push(first);
                self.open(Kind::List, "");
            }
            Tag::Item => {
                let number = self.numbers.pop().flatten();
                self.numbers.push(number.map(|number| number + 1));
                self.open(Kind::Item { number: number.map(|number| number.to_string()) }, "");
            }
            Tag::FootnoteDefinition(name) => self.open(Kind::Term, &format!("[^{name}]")),
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                self.language = info.split([' ', ',', '{', ':']).next().unwrap_or_default().to_owned();
            }
            Tag::MetadataBlock(_) => self.language = "yaml".to_owned(),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong => self.emphasis_mark(tag, range.start),
            TagEnd::Link => {
                if let Some((start, Some(url))) = self.links.pop() {
                    self.text.link(start, &url);
                }
            }
            TagEnd::Paragraph => self.end_paragraph(),
            TagEnd::Heading(level) => self.heading(level as usize),
            TagEnd::CodeBlock | TagEnd::MetadataBlock(_) => {
                let code = take(&mut self.text);
                self.builder.code(&take(&mut self.language), code.as_str());
            }
            TagEnd::HtmlBlock => {
                let html = take(&mut self.text);
                self.builder.paragraph(without_comments(html.as_str()).as_str());
            }
            TagEnd::TableCell => {
                if let Some(row) = self.rows.last_mut() {
                    row.push(take(&mut self.text).trimmed());
                }
            }
            TagEnd::Table => self.builder.table(take(&mut self.rows)),
            TagEnd::List(_) => {
                self.numbers.pop();
                self.close();
            }
            TagEnd::BlockQuote(_) | TagEnd::Item | TagEnd::FootnoteDefinition => self.close(),
            _ => {}
        }
    }

    /// As the source has it, so that `__init__` stays that.
    fn emphasis_mark(&mut self, tag: TagEnd, at: usize) {
        let sign = if self.source[at..].starts_with('_') { "_" } else { "*" };
        self.text.push(&sign.repeat(if tag == TagEnd::Strong { 2 } else { 1 }));
    }

    /// The parser's own `{#id}` is not used: it also takes the `{id}` from `GET /users/{id}`.
    fn heading(&mut self, level: usize) {
        let mut text = take(&mut self.text);
        if let Some((title, id)) = text.as_str().strip_suffix('}').and_then(|rest| rest.rsplit_once(" {#")) {
            self.builder.anchor(id.trim());
            text.truncate(title.len());
        }
        self.builder.heading(level, text);
    }

    fn open(&mut self, kind: Kind, text: &str) {
        let container = (self.containers.len() < MAX_DEPTH).then(|| self.builder.open(kind, text));
        self.containers.push(container);
    }

    fn close(&mut self) {
        self.end_paragraph();
        if let Some(container) = self.containers.pop().flatten() {
            self.builder.close(container);
        }
    }

    fn end_paragraph(&mut self) {
        self.builder.paragraph(take(&mut self.text));
    }

    fn move_to(&mut self, at: usize) {
        if let Some(passed) = self.source.get(self.counted..at) {
            self.line += passed.matches('\n').count();
            self.counted = at;
        }
        self.builder.at_line(self.line);
    }
}

/// Other tags stay as they are written: in documentation they are often components, whose attributes are content.
fn without_comments(html: &str) -> String {
    let mut pieces = html.split("<!--");
    let first = pieces.next();
    first.into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once("-->")?.1))).collect()
}
