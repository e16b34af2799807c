//! Writes new values so that YAML 1.1 and 1.2 read them alike.

use serde_json::Value;

/// Whether a value takes lines of its own in block style.
pub fn has_lines(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => !entries.is_empty() && tagged(value).is_none(),
        _ => false,
    }
}

pub fn block(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) if has_lines(value) => items.iter().flat_map(|item| block_entry(None, item)).collect(),
        Value::Object(entries) if has_lines(value) => {
            entries.iter().flat_map(|(key, value)| block_entry(Some(key), value)).collect()
        }
        _ => vec![inline(value)],
    }
}

/// A key with its value, or a list's item.
pub fn block_entry(key: Option<&str>, value: &Value) -> Vec<String> {
    let lines = block(value).into_iter();
    match key {
        Some(key) if has_lines(value) => {
            [format!("{}:", text(key))].into_iter().chain(lines.map(|line| format!("  {line}"))).collect()
        }
        Some(_) => vec![inline_entry(key, value)],
        None => lines.enumerate().map(|(row, line)| format!("{} {line}", if row == 0 { '-' } else { ' ' })).collect(),
    }
}

pub fn inline(value: &Value) -> String {
    if let Some((tag, value)) = tagged(value) {
        return format!("{tag} {}", inline(value));
    }
    match value {
        Value::String(value) => text(value),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries: Vec<_> = entries.iter().map(|(key, value)| inline_entry(Some(key), value)).collect();
            format!("{{{}}}", entries.join(", "))
        }
        _ => value.to_string(),
    }
}

pub fn inline_entry(key: Option<&str>, value: &Value) -> String {
    key.map_or_else(|| inline(value), |key| format!("{}: {}", text(key), inline(value)))
}

fn tagged(value: &Value) -> Option<(&String, &Value)> {
    let is_tag = |key: &str| {
        let name = key.trim_start_matches('!');
        matches!(key.len() - name.len(), 1 | 2) && !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric())
    };
    value.as_object().filter(|entries| entries.len() == 1)?.iter().find(|(key, _)| is_tag(key))
}

fn text(value: &str) -> String {
    const RESERVED: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let plain = value.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && value.ends_with(|letter: char| letter.is_ascii_alphanumeric())
        && value.chars().all(|letter| letter.is_ascii_alphanumeric() || " ._/-".contains(letter))
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(value));
    if plain {
        return value.to_owned();
    }
    // JSON leaves these bare, and YAML 1.1 takes them for line breaks or refuses them.
    let escaped = |letter: char| match letter {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(letter))
        }
        _ => letter.into(),
    };
    Value::from(value).to_string().chars().map(escaped).collect()
}
