//! Where to insert or cut the entry in JSON that may have comments.

use std::ops::Range;

use jsonc_parser::ast::{Object, ObjectProp, Value as Node};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ParseResult, parse_to_ast};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Map, Value, json};

use super::entry::NAME;
use super::syntax::{Insertion, SyntaxError};

/// What some client accepts. A file with any other mistake is left for its owner to correct.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn parse(text: &str, key: &str) -> Result<Value, SyntaxError> {
    let Some(root) = tree(text, false)?.value else { return Ok(json!({})) };
    let not_object =
        |node: &Node, what| SyntaxError { offset: node.start(), message: format!("{what} must be {{…}}") };
    let object = root.as_object().ok_or_else(|| not_object(&root, "the file's content"))?;
    if let Some(servers) = member(object, key).filter(|servers| servers.value.as_object().is_none()) {
        return Err(not_object(&servers.value, key));
    }
    Ok(root.into())
}

/// The entry becomes the first member, because then no existing line needs a comma.
pub fn insertion(text: &str, key: &str, fields: &Map<String, Value>) -> Option<Insertion> {
    let parsed = tree(text, true).ok()?;
    let Some(root) = &parsed.value else {
        let gap = if text.trim().is_empty() || text.ends_with('\n') { "" } else { "\n" };
        return Some(Insertion { offset: text.len(), text: format!("{gap}{:#}\n", json!({key: {NAME: fields}})) });
    };
    let root = root.as_object()?;
    let (parent, name, value) = match member(root, key) {
        Some(servers) => (servers.value.as_object()?, NAME, json!(fields)),
        None => (root, key, json!({NAME: fields})),
    };
    let first = parent.properties.first();
    let open = parent.start() + 1;
    let comma = if first.is_some() { "," } else { "" };
    if first.is_some_and(|first| !text[open..first.start()].contains('\n')) {
        return Some(Insertion { offset: open, text: format!("\"{name}\":{value},") });
    }

    // A comment beside the opening brace stays there.
    let mut offset = open;
    for next in parsed.tokens.iter().flatten().filter(|token| token.range.start >= open) {
        let is_comment = matches!(next.token, Token::CommentLine(_) | Token::CommentBlock(_));
        if !is_comment || text[offset..next.range.start].contains('\n') {
            break;
        }
        offset = next.range.end;
    }
    let step = root.properties.first().map(|first| indent_at(text, first.start())).filter(|step| !step.is_empty());
    let step = step.unwrap_or("  ");
    let outer = indent_at(text, parent.start());
    let indent = first.map_or_else(|| format!("{outer}{step}"), |first| indent_at(text, first.start()).to_owned());
    let member = format!("\n\"{name}\": {}{comma}", pretty(&value, step)?).replace('\n', &format!("\n{indent}"));
    let closing = if text[offset..parent.end()].contains('\n') { String::new() } else { format!("\n{outer}") };
    Some(Insertion { offset, text: member + &closing })
}

/// The entry, one comma beside it, and its line if nothing else is on it.
pub fn removal(text: &str, section: &[&str]) -> Option<Vec<Range<usize>>> {
    let parsed = tree(text, true).ok()?;
    let entry = entry(parsed.value.as_ref()?, section)?;
    let tokens = parsed.tokens.as_ref()?.iter();
    let tokens = tokens.filter(|next| !matches!(next.token, Token::CommentLine(_) | Token::CommentBlock(_)));
    let after = tokens.clone().find(|next| next.range.start >= entry.end());
    let before = tokens.take_while(|next| next.range.end <= entry.start()).last();
    let comma = after.into_iter().chain(before).find(|next| next.token == Token::Comma);

    let rest_of_line = text[entry.end()..].lines().next().unwrap_or_default();
    let ends_line = matches!(rest_of_line.trim(), "" | ",");
    let start = if ends_line { text[..entry.start()].trim_end().len() } else { entry.start() };
    Some(
        comma
            .map(|comma| comma.range.start..comma.range.end)
            .into_iter()
            .chain(std::iter::once(start..entry.end()))
            .collect(),
    )
}

/// Each word of the entry's `command` and `args`.
pub fn words(text: &str, section: &[&str]) -> Option<Vec<Range<usize>>> {
    let root = tree(text, false).ok()?.value?;
    let entry = entry(&root, section)?.value.as_object()?;
    let parts = ["command", "args"].into_iter().filter_map(|name| member(entry, name)).map(|part| &part.value);
    let words = parts.flat_map(|part| part.as_array().map_or(std::slice::from_ref(part), |list| &list.elements));
    Some(words.map(|word| word.start()..word.end()).collect())
}

fn tree(text: &str, tokens: bool) -> Result<ParseResult<'_>, SyntaxError> {
    let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens };
    parse_to_ast(text, &collect, &DIALECT)
        .map_err(|error| SyntaxError { offset: error.range().start, message: error.kind().to_string() })
}

fn entry<'a>(root: &'a Node<'a>, section: &[&str]) -> Option<&'a ObjectProp<'a>> {
    let servers = section.iter().try_fold(root.as_object()?, |table, key| member(table, key)?.value.as_object())?;
    member(servers, NAME)
}

/// Of two members with one name, clients use the last.
fn member<'a>(object: &'a Object<'a>, name: &str) -> Option<&'a ObjectProp<'a>> {
    object.properties.iter().rfind(|member| member.name.as_str() == name)
}

fn indent_at(text: &str, offset: usize) -> &str {
    let line = text[..offset].rsplit_once('\n').map_or("", |(_, line)| line);
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn pretty(value: &Value, step: &str) -> Option<String> {
    let mut writer = serde_json::Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(step.as_bytes()));
    value.serialize(&mut writer).ok()?;
    String::from_utf8(writer.into_inner()).ok()
}
