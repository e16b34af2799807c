//! Writes blocks as Markdown, for a model to read.
//!
//! The general converters escape every `_`, `*` and `[`, which costs tokens and spoils names that a model copies.
//! Here only a line of prose that would pass for a heading or a fence is escaped.

use std::ops::Range;

use super::text::longest_backtick_run;
use super::{Document, Kind, Text};

/// Lists, descriptions and quotations deeper than this are not indented further.
const MAX_INDENTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Links {
    /// `[label](address)`
    Targets,
    /// The label alone.
    Labels,
}

/// A block's own text, or some of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub block: usize,
    /// Bytes of the block's text.
    pub range: Range<usize>,
}

pub struct Rendered {
    pub markdown: String,
    /// For each block or part, its bytes in `markdown`: whole lines, without its descendants and the line end.
    /// A block with no text has an empty range, where the next text starts.
    pub ranges: Vec<Range<usize>>,
    links: Links,
}

impl Document {
    pub fn render(&self, links: Links) -> Rendered {
        self.render_parts((0..self.blocks.len()).map(|at| self.whole(at)), links)
    }

    /// Writes just these, which are in page order. Each is indented as on the page, and a part of code is fenced.
    /// A heading, a term or a table's header is written only if it is among them.
    pub fn render_parts(&self, parts: impl IntoIterator<Item = Part>, links: Links) -> Rendered {
        let mut writer =
            MarkdownWriter { document: self, links, markdown: String::new(), previous: None, indents: Vec::new() };
        let written: Vec<_> = parts.into_iter().map(|part| writer.part(&part)).collect();
        let mut markdown = writer.markdown;
        markdown.truncate(markdown.trim_end_matches('\n').len());

        let mut ranges = vec![0..0; written.len()];
        let mut next = markdown.len();
        for (at, range) in written.into_iter().enumerate().rev() {
            ranges[at] = range.map_or(next..next, |range| range.start.min(next)..range.end.min(next));
            next = ranges[at].start;
        }
        Rendered { markdown, ranges, links }
    }

    /// All of a block's own text.
    pub fn whole(&self, block: usize) -> Part {
        Part { block, range: 0..self.blocks[block].text.len() }
    }
}

impl Rendered {
    /// Of a whole document: the byte of `markdown` at which a byte of a block's text is written.
    pub fn position(&self, document: &Document, at: usize, byte: usize) -> usize {
        let block = &document.blocks[at];
        let range = self.ranges[at].clone();
        if byte == 0 {
            return range.start;
        }
        let (before, after) = block.text.as_str().split_at(byte);
        let fence_lines = usize::from(matches!(block.kind, Kind::Code { .. }));
        let mut lines = self.markdown[range.clone()].split_inclusive('\n');
        let earlier_lines = lines.by_ref().take(fence_lines + before.matches('\n').count());
        let line_start = range.start + earlier_lines.map(str::len).sum::<usize>();
        if before.ends_with('\n') {
            return line_start;
        }
        // A line ends with its text, whatever it begins with, so count back from there.
        let line = lines.next().unwrap_or_default().trim_end_matches('\n');
        let mut rest = String::new();
        write_inline(&mut rest, &block.text, byte..byte + after.find('\n').unwrap_or(after.len()), self.links);
        line_start + line.floor_char_boundary(line.len().saturating_sub(rest.len()))
    }
}

struct MarkdownWriter<'a> {
    document: &'a Document,
    links: Links,
    markdown: String,
    previous: Option<Part>,
    /// Of the part being written, the outermost first.
    indents: Vec<Indent>,
}

/// What a list item, a term or a quotation puts before each line inside it.
struct Indent {
    block: usize,
    /// For the first line. It is taken when that is written.
    marker: Option<String>,
    rest: String,
}

impl MarkdownWriter<'_> {
    fn part(&mut self, part: &Part) -> Option<Range<usize>> {
        if part.range.is_empty() {
            return None;
        }
        let block = &self.document.blocks[part.block];
        let text = &block.text.as_str()[part.range.clone()];
        self.separate(part);
        let start = self.markdown.len();
        match &block.kind {
            Kind::Lines => self.markdown.push_str(text),
            Kind::Code { language } => self.code(language, text),
            Kind::Section { level } | Kind::Post { level } => {
                self.start_line(&"#".repeat(*level));
                self.markdown.push(' ');
                write_inline(&mut self.markdown, &block.text, part.range.clone(), self.links);
            }
            Kind::Table { columns } => {
                self.prose(&block.text, part.range.clone());
                self.markdown.push('\n');
                self.start_line(&format!("|{}", "---|".repeat(*columns)));
            }
            _ => self.prose(&block.text, part.range.clone()),
        }
        self.previous = Some(part.clone());
        Some(start..start + self.markdown[start..].trim_end_matches('\n').len())
    }

    /// Ends the previous part, and moves to the indents of this one.
    fn separate(&mut self, part: &Part) {
        let mut indents = self.indents_of(part.block);
        let shared = self.indents.iter().zip(&indents).take_while(|(old, new)| old.block == new.block).count();
        self.indents.truncate(shared);
        if let Some(previous) = &self.previous {
            let is_text_file = self.document.blocks[part.block].kind == Kind::Lines;
            let runs_on = is_text_file && previous.block == part.block && previous.range.end == part.range.start;
            let needs_blank_line = !is_text_file && !self.follows_closely(previous.block, part.block);
            if !runs_on && !self.markdown.ends_with('\n') {
                self.markdown.push('\n');
            }
            if needs_blank_line {
                self.start_line("");
                self.markdown.push('\n');
            }
        }
        self.indents.extend(indents.drain(shared..));
    }

    /// Rows, the items of a list, and a term with its description have no blank line between them.
    fn follows_closely(&self, previous: usize, at: usize) -> bool {
        let blocks = &self.document.blocks;
        let holds_previous = |block: usize| block <= previous && previous < blocks[block].end;
        let mut entered = at;
        for above in self.document.ancestors(at) {
            if holds_previous(above) {
                return match blocks[above].kind {
                    Kind::Table { .. } | Kind::List => true,
                    Kind::Term => above == previous,
                    Kind::Item { .. } => matches!(blocks[entered].kind, Kind::List | Kind::Code { .. }),
                    _ => false,
                };
            }
            entered = above;
        }
        false
    }

    fn indents_of(&self, at: usize) -> Vec<Indent> {
        let indent = |block: usize| {
            let marker = match &self.document.blocks[block].kind {
                Kind::Item { number: Some(number) } => format!("{number}. "),
                Kind::Item { number: None } => "- ".to_owned(),
                Kind::Term if block != at => ": ".to_owned(),
                Kind::Quote => return Some(Indent { block, marker: None, rest: "> ".to_owned() }),
                _ => return None,
            };
            Some(Indent { block, rest: " ".repeat(marker.len()), marker: Some(marker) })
        };
        let mut indents: Vec<_> = std::iter::once(at).chain(self.document.ancestors(at)).filter_map(indent).collect();
        indents.truncate(MAX_INDENTS);
        indents.reverse();
        indents
    }

    fn start_line(&mut self, text: &str) {
        let start = self.markdown.len();
        self.indent();
        if text.is_empty() {
            self.markdown.truncate(start + self.markdown[start..].trim_end().len());
        }
        self.markdown.push_str(text);
    }

    fn indent(&mut self) {
        for indent in &mut self.indents {
            self.markdown.push_str(indent.marker.take().as_ref().unwrap_or(&indent.rest));
        }
    }

    fn prose(&mut self, text: &Text, range: Range<usize>) {
        let mut start = range.start;
        for line in text.as_str()[range].split_inclusive('\n') {
            self.indent();
            if passes_for_markup(line) {
                self.markdown.push('\\');
            }
            write_inline(&mut self.markdown, text, start..start + line.len(), self.links);
            start += line.len();
        }
    }

    fn code(&mut self, language: &str, code: &str) {
        let fence = "`".repeat(longest_backtick_run(code).max(2) + 1);
        self.start_line(&format!("{fence}{language}"));
        for line in code.lines().chain([fence.as_str()]) {
            self.markdown.push('\n');
            self.start_line(line);
        }
    }
}

fn write_inline(markdown: &mut String, text: &Text, range: Range<usize>, links: Links) {
    let mut written = range.start;
    if links == Links::Targets || text.is_picture() {
        for (label, url) in text.links_in(range.clone()) {
            let says_its_address = text.as_str()[label.clone()].trim_end_matches('/') == url.trim_end_matches('/');
            if says_its_address {
                continue;
            }
            let target = url.replace('(', "%28").replace(')', "%29").replace(' ', "%20").replace('|', "%7C");
            markdown.push_str(&text.as_str()[written..label.start]);
            markdown.extend(["[", &text.as_str()[label.clone()], "](", &target, ")"]);
            written = label.end;
        }
    }
    markdown.push_str(&text.as_str()[written..range.end]);
}

fn passes_for_markup(line: &str) -> bool {
    let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with([' ', '\t']);
    is_heading || line.starts_with("```") || line.starts_with("~~~")
}
