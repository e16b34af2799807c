//! Turns the parser's events into a tree that knows where each of its parts is written.

use std::collections::{HashMap, HashSet};
use std::iter::repeat_n;
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput, Tag};
use serde_json::{Map, Value};

use super::tree::{Child, Form, Node, Tree};
use super::words::{block_length, paste_fault, quoted_length, resolve};
use super::{Fault, YamlDialect, line_at};

/// SearXNG's whole default settings have under 100 KiB.
const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 64;
/// Counted with aliases expanded. SearXNG's whole default settings have about 7,000.
const MAX_VALUES: usize = 200_000;
const MAX_EXPANDED_BYTES: usize = 32 << 20;
const OUTDENTED: [&str; 3] =
    ["invalid indentation", "invalid indentation in flow construct", "invalid indentation in quoted scalar"];
const PADDING: usize = 64;
const MAX_REREAD_BYTES: usize = 4 << 20;
const SIZE_HINT: &str = "check that this is the file you meant";
const SYNTAX_HINT: &str = "correct the YAML there: indent with spaces, and quote a value that holds ': ' or ' #'";

pub fn tree(text: &str, reading: YamlDialect) -> Result<Tree, Fault> {
    if text.len() > MAX_BYTES {
        return Err(Fault { line: 1, message: "the file is larger than 4 MiB".into(), hint: SIZE_HINT });
    }
    let body = text.trim_start_matches('\u{feff}');
    let cursor = text.len() - body.len();
    // The parser would take it for the end of the text.
    if let Some(at) = text.find('\0') {
        let message = "the text is not UTF-8, or holds a zero byte".into();
        return Err(Fault { line: line_at(text.as_bytes(), at), message, hint: "save the file as UTF-8" });
    }
    // PyYAML lets a line inside brackets or quotes start at any column, so the parser is shown it indented.
    let mut outdented = HashSet::new();
    loop {
        let mut shown = String::new();
        let mut offsets = Vec::new();
        let mut at = cursor;
        for (index, line) in body.split_inclusive('\n').enumerate() {
            let padding = if outdented.contains(&(index + 1)) { PADDING } else { 0 };
            shown.extend(repeat_n(" ", padding).chain([line]));
            offsets.extend(repeat_n(at, padding).chain(line.char_indices().map(|(column, _)| at + column)));
            at += line.len();
        }
        match read(text, reading, cursor, &shown, offsets) {
            Err(fault) if OUTDENTED.contains(&&*fault.message) && outdented.len() < MAX_REREAD_BYTES / text.len() => {
                if !outdented.insert(fault.line) {
                    return Err(fault);
                }
            }
            outcome => return outcome,
        }
    }
}

fn read<'a>(
    text: &'a str,
    reading: YamlDialect,
    cursor: usize,
    shown: &'a str,
    offsets: Vec<usize>,
) -> Result<Tree, Fault> {
    let mut reader = TreeReader {
        text,
        reading,
        events: Parser::new_from_str(shown),
        offsets,
        cursor,
        anchors: HashMap::new(),
        size: Size::default(),
        comments: Vec::new(),
        repeated: Vec::new(),
    };
    let mut root = None;
    loop {
        match reader.event()? {
            (Event::StreamEnd, _) => break,
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            event if root.is_none() => root = Some(reader.node(event, 0)?),
            (Event::Scalar(value, ScalarStyle::Plain, ..), _) if matches!(&*value, "" | "~") => {}
            _ => return Err(reader.fault("a second document begins", "remove the `---` line between the two parts")),
        }
    }
    reader.next_token();
    let (root, value) = root.unwrap_or_else(|| (blank(cursor), Value::Null));
    Ok(Tree { root, value, comments: reader.comments, repeated: reader.repeated })
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

/// The parser says what comes next, and `cursor` follows it through the text, because the
/// parser's own positions leave out dashes, colons and comments.
struct TreeReader<'a> {
    text: &'a str,
    reading: YamlDialect,
    events: Parser<'a, StrInput<'a>>,
    /// The parser counts characters; this gives each one's byte.
    offsets: Vec<usize>,
    cursor: usize,
    anchors: HashMap<usize, (Value, Size)>,
    size: Size,
    comments: Vec<Range<usize>>,
    repeated: Vec<(String, usize)>,
}

impl<'a> TreeReader<'a> {
    fn event(&mut self) -> Result<(Event<'a>, Span), Fault> {
        let Some(next) = self.events.next_event() else { return Ok((Event::StreamEnd, Span::default())) };
        next.map_err(|cause| {
            let line = cause.marker().line();
            paste_fault(self.text, line).unwrap_or_else(|| Fault {
                line,
                message: cause.info().into(),
                hint: SYNTAX_HINT,
            })
        })
    }

    fn node(&mut self, (event, span): (Event, Span), depth: usize) -> Result<(Node, Value), Fault> {
        let before = self.size;
        self.limit_depth(depth)?;
        let ((mut node, mut value), anchor, tag) = match event {
            Event::Alias(anchor) => (self.alias(anchor, depth)?, 0, None),
            Event::Scalar(text, style, anchor, tag) => {
                let typed = tag.as_ref().is_none_or(|tag| is_standard(tag) && tag.suffix != "str");
                self.skip_properties(usize::from(anchor > 0) + usize::from(tag.is_some()));
                self.grow(Size { values: 1, bytes: text.len() })?;
                (self.scalar(&text, style, typed, span), anchor, tag)
            }
            Event::SequenceStart(anchor, ref tag) | Event::MappingStart(anchor, ref tag) => {
                self.skip_properties(usize::from(anchor > 0) + usize::from(tag.is_some()));
                self.grow(Size { values: 1, bytes: 0 })?;
                (self.collection(matches!(event, Event::MappingStart(..)), depth)?, anchor, tag.clone())
            }
            _ => return Err(self.fault("a value is missing", SYNTAX_HINT)),
        };
        node.tagged = tag.is_some();
        if let Some(tag) = tag.filter(|tag| !is_standard(tag)) {
            let handle = if tag.is_yaml_core_schema() { "!!" } else { "!" };
            value = Map::from_iter([(format!("{handle}{}", tag.suffix), value)]).into();
        }
        if anchor > 0 {
            let size = Size { values: self.size.values - before.values, bytes: self.size.bytes - before.bytes };
            self.grow(size)?;
            self.anchors.insert(anchor, (value.clone(), size));
        }
        Ok((node, value))
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<(Node, Value), Fault> {
        let start = self.next_token();
        let Some(&(_, size)) = self.anchors.get(&anchor) else {
            return Err(self.fault("an alias refers to the value that holds it", SYNTAX_HINT));
        };
        self.grow(size)?;
        let value = self.anchors[&anchor].0.clone();
        self.limit_depth(depth + height(&value))?;
        self.cursor = self.word_end(start);
        Ok((leaf(start..self.cursor), value))
    }

    fn scalar(&mut self, mut text: &str, style: ScalarStyle, typed: bool, span: Span) -> (Node, Value) {
        let start = self.next_token();
        let rest = &self.text[start..];
        let reported = self.offsets.get(span.end.index()).map_or(self.text.len(), |end| start.max(*end));
        let length = match style {
            ScalarStyle::Plain if text.is_empty() || (text == "~" && !rest.starts_with('~')) => {
                return (blank(self.cursor), Value::Null);
            }
            ScalarStyle::Plain if rest.starts_with(text) => text.len(),
            ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => quoted_length(rest),
            ScalarStyle::Literal | ScalarStyle::Folded => block_length(&self.text[start..reported]),
            ScalarStyle::Plain => self.text[start..reported].trim_ascii_end().len(),
        };
        if matches!(style, ScalarStyle::Literal | ScalarStyle::Folded) {
            let header = rest.split(['\r', '\n']).next().unwrap_or_default();
            self.comments.extend(header.find('#').map(|at| start + at..start + header.len()));
            // The parser adds a line break that the file does not have.
            if self.reading == YamlDialect::PyYaml && !rest[length..].contains(['\r', '\n']) {
                text = text.strip_suffix('\n').unwrap_or(text);
            }
        }
        self.cursor = start + length;
        let value = if typed && style == ScalarStyle::Plain { resolve(text) } else { text.into() };
        (leaf(start..self.cursor), value)
    }

    fn collection(&mut self, is_mapping: bool, depth: usize) -> Result<(Node, Value), Fault> {
        let start = self.next_token();
        let flow = self.take(if is_mapping { "{" } else { "[" });
        let mut entries = Vec::new();
        let mut values = Vec::new();
        loop {
            let mut event = self.event()?;
            if flow {
                self.take(",");
            }
            if matches!(event.0, Event::SequenceEnd | Event::MappingEnd) {
                break;
            }
            let start = self.next_token();
            let mut key = None;
            if is_mapping {
                self.take("? ");
                key = Some(self.key(event, depth + 1)?);
                self.take(":");
                event = self.event()?;
            } else if !flow {
                self.take("-");
            }
            let opened = self.cursor;
            let (node, value) = self.node(event, depth + 1)?;
            entries.push(Child { key, start, opened, node });
            values.push(value);
        }
        if flow {
            self.take(if is_mapping { "}" } else { "]" });
        }
        let value = if is_mapping { self.mapping(&entries, values) } else { values.into() };
        let form = if flow { Form::Flow } else { Form::Block };
        Ok((Node { form, span: start..self.cursor.max(start), tagged: false, entries }, value))
    }

    fn key(&mut self, event: (Event, Span), depth: usize) -> Result<String, Fault> {
        match self.node(event, depth)? {
            (_, Value::String(name)) => Ok(name),
            (node, Value::Array(_) | Value::Object(_)) => Err(Fault {
                line: line_at(self.text.as_bytes(), node.span.start),
                message: "a list or a mapping is used as a key".into(),
                hint: "quote a value that begins with {{, or fill in the template",
            }),
            (_, other) => Ok(other.to_string()),
        }
    }

    fn mapping(&mut self, entries: &[Child], values: Vec<Value>) -> Value {
        let mut own = Map::new();
        let mut merged = Vec::new();
        for (Child { key, start, .. }, value) in entries.iter().zip(values) {
            match (key.clone().unwrap_or_default(), value) {
                (key, Value::Array(sources)) if key == "<<" => merged.extend(sources),
                (key, source) if key == "<<" => merged.push(source),
                (key, value) => self.repeated.extend(own.insert(key.clone(), value).map(|_| (key, *start))),
            }
        }
        for (key, value) in merged.iter().filter_map(Value::as_object).flatten() {
            own.entry(key).or_insert_with(|| value.clone());
        }
        own.into()
    }

    /// Where the next token begins. The comments on the way are noted.
    fn next_token(&mut self) -> usize {
        let mut at = self.cursor;
        loop {
            let rest = self.text[at..].trim_ascii_start();
            at = self.text.len() - rest.len();
            let line_start = at == 0 || self.text[..at].ends_with(['\n', '\r', '\u{feff}']);
            if rest.starts_with('#') || (line_start && rest.starts_with('%')) {
                let end = at + rest.find(['\r', '\n']).unwrap_or(rest.len());
                if self.comments.last().is_none_or(|last| last.start < at) {
                    self.comments.push(at..end);
                }
                at = end;
            } else if line_start && rest.split_ascii_whitespace().next() == Some("---") {
                at += 3;
            } else {
                return at;
            }
        }
    }

    fn take(&mut self, sign: &str) -> bool {
        let at = self.next_token();
        let found = self.text[at..].starts_with(sign);
        if found {
            self.cursor = at + sign.len();
        }
        found
    }

    fn skip_properties(&mut self, count: usize) {
        for _ in 0..count {
            let start = self.next_token();
            self.cursor = self.word_end(start);
        }
    }

    fn word_end(&self, start: usize) -> usize {
        let rest = &self.text[start..];
        start + rest.find([' ', '\t', '\r', '\n', ',', '[', ']', '{', '}']).unwrap_or(rest.len())
    }

    fn limit_depth(&mut self, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH {
            return Err(self.fault("values are nested more than 64 deep", SIZE_HINT));
        }
        Ok(())
    }

    fn grow(&mut self, more: Size) -> Result<(), Fault> {
        self.size = Size { values: self.size.values + more.values, bytes: self.size.bytes + more.bytes };
        if self.size.values > MAX_VALUES || self.size.bytes > MAX_EXPANDED_BYTES {
            let message = "the file expands to more than 200,000 values or 32 MiB";
            return Err(self.fault(message, SIZE_HINT));
        }
        Ok(())
    }

    fn fault(&mut self, message: &str, hint: &'static str) -> Fault {
        Fault { line: line_at(self.text.as_bytes(), self.next_token()), message: message.into(), hint }
    }
}

fn blank(at: usize) -> Node {
    Node { form: Form::Blank, ..leaf(at..at) }
}

fn leaf(span: Range<usize>) -> Node {
    Node { form: Form::Leaf, span, tagged: false, entries: Vec::new() }
}

fn height(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(height).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(height).max().unwrap_or(0),
        _ => 0,
    }
}

fn is_standard(tag: &Tag) -> bool {
    tag.is_yaml_core_schema() && matches!(&*tag.suffix, "str" | "int" | "float" | "bool" | "null" | "seq" | "map")
}
