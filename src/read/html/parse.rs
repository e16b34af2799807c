//! Parses HTML as a browser with scripts turned off does.

use std::cell::Cell;

use dom_query::{Document, NodeId};
use encoding_rs::Encoding;
use html5ever::TokenizerResult;
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeBuilderOpts};

use crate::error::{Code, Error, Result};

/// Deeper than this, an element ends the last one of its name. The parser's time grows with the square of the depth.
const FLAT_DEPTH: usize = 256;
/// Only a page that keeps opening tags with new names gets this deep.
const MAX_DEPTH: usize = 1000;
/// Measuring the depth takes as long as the depth is.
const TAGS_BETWEEN_MEASURES: usize = 16;
/// A `<meta>` tag that names the encoding is sought this far.
const MAX_HEAD_BYTES: usize = 16 << 10;

pub fn parse(text: &str) -> Result<Document> {
    let (tokenizer, input) = tokenizer(text);
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();
    if tokenizer.sink.depth.get() > MAX_DEPTH {
        let message = format!("the page nests its tags more than {MAX_DEPTH} deep");
        return Err(Error::new(Code::TooLarge, message, "use another source"));
    }
    Ok(tokenizer.sink.builder.sink)
}

/// The encoding that XML's declaration or a `<meta>` tag names.
pub fn declared_encoding(body: &[u8]) -> Option<&'static Encoding> {
    let named = |label: &str| Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding);
    let head = String::from_utf8_lossy(&body[..body.len().min(MAX_HEAD_BYTES)]);
    let in_declaration = || {
        let (declaration, _) = head.strip_prefix("<?xml")?.split_once("?>")?;
        named(declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?)
    };
    let in_meta = || {
        let (tokenizer, input) = tokenizer(&head);
        loop {
            match tokenizer.feed(&input) {
                TokenizerResult::Done => return None,
                TokenizerResult::EncodingIndicator(label) if named(&label).is_some() => return named(&label),
                _ => {}
            }
        }
    };
    in_declaration().or_else(in_meta)
}

fn tokenizer(text: &str) -> (Tokenizer<Flattener>, BufferQueue) {
    let options = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
    let builder = TreeBuilder::new(Document::default(), options);
    let input = BufferQueue::default();
    input.push_back(StrTendril::from(text));
    (Tokenizer::new(Flattener { builder, tags: Cell::new(0), depth: Cell::new(0) }, TokenizerOpts::default()), input)
}

/// Makes siblings of tags that are never closed, as browsers do past some depth.
struct Flattener {
    builder: TreeBuilder<NodeId, Document>,
    tags: Cell<usize>,
    /// How many elements the builder held at the last measure.
    depth: Cell<usize>,
}

impl TokenSink for Flattener {
    type Handle = NodeId;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<NodeId> {
        match &token {
            _ if self.depth.get() > MAX_DEPTH => return TokenSinkResult::Continue,
            Token::TagToken(tag) if tag.kind == TagKind::StartTag => {
                // The end tag of a `br` makes another.
                if self.depth.get() > FLAT_DEPTH && &*tag.name != "br" {
                    let end = Tag { kind: TagKind::EndTag, self_closing: false, attrs: Vec::new(), ..tag.clone() };
                    let _ = self.builder.process_token(Token::TagToken(end), line);
                }
                if self.tags.replace(self.tags.get() + 1).is_multiple_of(TAGS_BETWEEN_MEASURES) {
                    self.builder.sink.errors.borrow_mut().clear();
                    self.depth.set(0);
                    self.builder.trace_handles(self);
                }
            }
            _ => {}
        }
        self.builder.process_token(token, line)
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

impl Tracer for Flattener {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.depth.set(self.depth.get() + 1);
    }
}
