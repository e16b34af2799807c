//! An article's text in the forms that data gives it: HTML, Markdown, plain text, or an editor's tree of blocks.

use serde_json::Value;
use url::Url;

use super::escaped;
use crate::error::Result;
use crate::read::convert;
use crate::read::document::Document;
use crate::read::download::Download;

const HTML_SIGNS: [&str; 4] = ["</p>", "<br", "</div>", "</li>"];
/// Fields in which content systems wrap a text.
const WRAPPERS: [&str; 5] = ["rendered", "html", "markdown", "json", "raw"];
/// Fields in which editors name a block's kind, its children and its text.
const KINDS: [&str; 5] = ["listItem", "style", "nodeType", "type", "_type"];
const CHILDREN: [&str; 2] = ["children", "content"];
const TEXTS: [&str; 3] = ["text", "value", "code"];

#[derive(PartialEq)]
pub enum Body {
    Html(String),
    Markdown(String),
}

impl Body {
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) if !is_prose(text) => None,
            Value::String(text) if is_html(text) => Some(Self::Html(text.clone())),
            Value::String(text) => Some(Self::Markdown(text.clone())),
            Value::Array(blocks) if blocks.iter().all(is_block) => Some(Self::Html(blocks.iter().map(block).collect())),
            Value::Object(_) if is_block(value) => Some(Self::Html(block(value))),
            _ => WRAPPERS.iter().find_map(|name| Self::of(value.get(name)?)),
        }
    }

    /// By schema.org it is plain text, though sites leave tags or entities in it.
    pub fn of_plain(text: &str) -> Self {
        if is_html(text) {
            return Self::Html(text.to_owned());
        }
        Self::Html(text.lines().map(|line| format!("<p>{}</p>", line.replace('<', "&lt;"))).collect())
    }

    pub fn len(&self) -> usize {
        let (Self::Html(text) | Self::Markdown(text)) = self;
        text.len()
    }

    pub fn convert(&self, title: &str, url: &Url) -> Result<Document> {
        match self {
            Self::Html(html) => convert::of_fragment(html, title, url),
            Self::Markdown(text) => {
                // The first heading gives the title.
                let needs_title = !title.is_empty() && !text.trim_start().starts_with("# ");
                let text = if needs_title { format!("# {}\n\n{text}", title.replace('\n', " ")) } else { text.clone() };
                let content_type = "text/markdown; charset=utf-8".to_owned();
                let found = convert::of(&Download { url: url.clone(), content_type, body: text.into_bytes() })?;
                Ok(Document { content_type: "text/html".to_owned(), ..found })
            }
        }
    }
}

/// Not a token, an encoded file or more JSON.
fn is_prose(text: &str) -> bool {
    let has_words = text.contains(' ') || !text.is_ascii();
    has_words && !text.starts_with("{\"") && !text.starts_with("[{")
}

/// Markdown may have such tags too, in its code or beside its own headings.
fn is_html(text: &str) -> bool {
    let has_markdown = text.lines().any(|line| line.starts_with("```") || line.starts_with("## "));
    let has_tags = text.trim_start().starts_with('<') || HTML_SIGNS.iter().any(|sign| text.contains(sign));
    has_tags && !has_markdown
}

/// Something with a title is an article of a list, and no block of one.
fn is_block(value: &Value) -> bool {
    kind(value).is_some() && value.get("title").is_none()
}

fn kind(value: &Value) -> Option<&str> {
    KINDS.iter().find_map(|name| value[name].as_str())
}

/// Contentful, Sanity, ProseMirror, Slate and Strapi differ in little but their words for the same kinds.
fn block(value: &Value) -> String {
    let inner = match CHILDREN.iter().find_map(|name| value[name].as_array()) {
        Some(children) => children.iter().map(block).collect(),
        None => TEXTS.iter().chain(&CHILDREN).find_map(|name| value[name].as_str()).map(escaped).unwrap_or_default(),
    };
    let kind = kind(value).unwrap_or_default().to_lowercase().replace(['-', '_'], "");
    let tag = match kind.as_str() {
        "h1" | "h2" | "heading" | "heading1" | "heading2" => "h2",
        "h3" | "h4" | "heading3" | "heading4" => "h3",
        "paragraph" | "normal" | "block" => "p",
        "code" | "codeblock" => "pre",
        "blockquote" | "quote" => "blockquote",
        "list" | "bulletlist" | "unorderedlist" => "ul",
        "orderedlist" => "ol",
        "listitem" | "bullet" | "number" => "li",
        "table" => "table",
        "tablerow" => "tr",
        "tablecell" | "tableheader" | "tableheadercell" => "td",
        "hardbreak" => return "<br>".to_owned(),
        "" | "text" | "span" | "link" | "hyperlink" | "entryhyperlink" | "inlinecode" | "strong" | "emphasis" => "span",
        _ => "div",
    };
    format!("<{tag}>{inner}</{tag}>")
}
