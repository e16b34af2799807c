//! Where to insert or cut the entry in TOML. Only the parser's positions are used, because
//! toml_edit's own output would change line ends.

use std::ops::Range;

use serde_json::{Map, Value};
use toml_edit::{Document, Item, TableLike};

use super::entry::NAME;
use super::syntax::{Insertion, SyntaxError};

pub fn parse(text: &str, key: &str) -> Result<Value, SyntaxError> {
    let start = |span: Option<Range<usize>>| span.map_or(0, |span| span.start);
    let document = Document::parse(text)
        .map_err(|error| SyntaxError { offset: start(error.span()), message: error.message().to_owned() })?;
    if let Some(servers) = document.get(key).filter(|servers| !servers.is_table_like()) {
        return Err(SyntaxError { offset: start(servers.span()), message: format!("{key} must be a table") });
    }
    Ok(of_table(document.as_table()))
}

pub fn insertion(text: &str, key: &str, fields: &Map<String, Value>) -> Option<Insertion> {
    // TOML does not let a later header add to an inline table.
    if let Some(servers) = Document::parse(text).ok()?.get(key).and_then(Item::as_inline_table) {
        let comma = if servers.is_empty() { " " } else { "," };
        let text = format!(" {}{comma}", inline_entry(fields));
        return Some(Insertion { offset: servers.span()?.start + 1, text });
    }
    let gap = match text {
        "" => "",
        _ if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    Some(Insertion { offset: text.len(), text: format!("{gap}[{key}.{NAME}]\n{}\n", pairs(fields).join("\n")) })
}

pub fn inline_entry(fields: &Map<String, Value>) -> String {
    format!("{NAME} = {{ {} }}", pairs(fields).join(", "))
}

/// One more field for the entry, after its `args`.
pub fn addition(text: &str, key: &str, name: &str, value: &Value) -> Option<Insertion> {
    let document = Document::parse(text).ok()?;
    let entry = document.get(key)?.get(NAME)?;
    let args = entry.get("args")?.span()?;
    let pair = format!("{name} = {}", literal(value));
    if entry.is_inline_table() {
        return Some(Insertion { offset: args.end, text: format!(", {pair}") });
    }
    let offset = whole_lines(text, args).end;
    let gap = if text[..offset].ends_with('\n') { "" } else { "\n" };
    Some(Insertion { offset, text: format!("{gap}{pair}\n") })
}

pub fn removal(text: &str, key: &str) -> Option<Vec<Range<usize>>> {
    let document = Document::parse(text).ok()?;
    let servers = document.get(key)?;
    let (name, entry) = servers.as_table_like()?.get_key_value(NAME)?;
    if !servers.is_inline_table() {
        return Some(spans(entry).into_iter().map(|span| whole_lines(text, span)).collect());
    }
    let start = name.span()?.start;
    let end = entry.span()?.end;
    let with_comma = match (text[..start].trim_end().strip_suffix(','), text[end..].trim_start().strip_prefix(',')) {
        (_, Some(after)) => start..text.len() - after.len(),
        (Some(before), None) => before.len()..end,
        (None, None) => start..end,
    };
    Some(vec![with_comma])
}

/// Each word of the entry's `command` and `args`.
pub fn words(text: &str, key: &str) -> Option<Vec<Range<usize>>> {
    let document = Document::parse(text).ok()?;
    let entry = document.get(key)?.get(NAME)?;
    let args = entry.get("args").and_then(Item::as_array).into_iter().flatten();
    [entry.get("command")?.span()].into_iter().chain(args.map(toml_edit::Value::span)).collect()
}

fn pairs(fields: &Map<String, Value>) -> Vec<String> {
    fields.iter().map(|(name, value)| format!("{name} = {}", literal(value))).collect()
}

/// A string, or a list of strings. JSON's escapes are all valid in TOML.
fn literal(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        string => string.to_string(),
    }
}

/// Every header and value below an item. They need not be next to each other in the file.
fn spans(item: &Item) -> Vec<Range<usize>> {
    let of_table = |table: &toml_edit::Table| -> Vec<_> {
        let header = table.span().filter(|_| !table.is_implicit() && !table.is_dotted());
        let header = header.map(|header| header.start..header.start);
        header.into_iter().chain(table.iter().flat_map(|(_, item)| spans(item))).collect()
    };
    match item {
        Item::Table(table) => of_table(table),
        Item::ArrayOfTables(tables) => tables.iter().flat_map(of_table).collect(),
        value => Vec::from_iter(value.span()),
    }
}

fn whole_lines(text: &str, span: Range<usize>) -> Range<usize> {
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    start..text[span.end..].find('\n').map_or(text.len(), |at| span.end + at + 1)
}

fn of_table(table: &dyn TableLike) -> Value {
    let of_item = |item: &Item| match item {
        Item::Table(table) => of_table(table),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| of_table(table)).collect(),
        Item::Value(value) => of_value(value),
        Item::None => Value::Null,
    };
    table.iter().map(|(key, item)| (key, of_item(item))).collect()
}

/// Only strings and switches are ever read. The other values are kept as text, to be compared.
fn of_value(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::String(text) => text.value().as_str().into(),
        toml_edit::Value::Array(items) => items.iter().map(of_value).collect(),
        toml_edit::Value::InlineTable(table) => of_table(table),
        toml_edit::Value::Boolean(switch) => (*switch.value()).into(),
        other => other.clone().decorated("", "").to_string().into(),
    }
}
