//! Reads a tool's arguments as models and workflow programs write them. Whatever has one plain meaning is
//! accepted: other tools' names, numbers as text, and placeholders for what was left out.

use serde_json::{Map, Value};

use crate::config::same_key;
use crate::error::{Code, Error, Result};

const PLACEHOLDERS: [&str; 5] = ["", "null", "none", "undefined", "nil"];
/// Some clients put all the arguments under one of these.
const WRAPPERS: [&str; 5] = ["input", "arguments", "args", "params", "kwargs"];
const MAX_NAMED: usize = 8;

/// One query or address, or a batch of them.
pub enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

/// Each method takes the names of one argument, the tool's own first. Case, `_` and `-` do not count.
pub struct Arguments {
    /// Those that no method has taken yet.
    fields: Map<String, Value>,
    /// Notices of arguments that another name for the same thing won over.
    overruled: Vec<String>,
}

impl Arguments {
    pub fn new(given: Value) -> Self {
        let mut fields = match object(&given) {
            Some(fields) => fields,
            None => Map::from_iter([("input".to_owned(), given)]),
        };
        for wrapper in WRAPPERS {
            if let Some(inner) = fields.get(wrapper).and_then(object) {
                fields.shift_remove(wrapper);
                inner.into_iter().for_each(|(name, value)| _ = fields.entry(name).or_insert(value));
            }
        }
        Self { fields, overruled: Vec::new() }
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.fields.iter().any(|(key, value)| is_given(value) && names.iter().any(|name| same_key(key, name)))
    }

    fn take(&mut self, names: &[&str], is_given: impl Fn(&Value) -> bool) -> Option<Value> {
        let mut entries = Vec::new();
        for name in names {
            let keys: Vec<_> = self.fields.keys().filter(|key| same_key(key, name)).cloned().collect();
            entries.extend(keys.iter().filter_map(|key| self.fields.shift_remove_entry(key)));
        }
        let mut given = entries.into_iter().filter(|(_, value)| is_given(value));
        let (used, value) = given.next()?;
        for (name, _) in given.filter(|(_, other)| *other != value).take(MAX_NAMED) {
            self.overruled.push(format!("`{}` was ignored, because `{}` was given.", quoted(&name), quoted(&used)));
        }
        Some(value)
    }

    /// A text under one of `names`, or a list of them there or under one of `plurals`.
    pub fn one_or_many(&mut self, names: &[&str], plurals: &[&str]) -> Result<OneOrMany> {
        // Here "null" is a word like any other, since someone may search for it.
        let one = self.take(names, |value| scalar(value).is_none_or(|text| !text.is_empty()));
        let many = self.take(plurals, is_given).map(|value| written_list(&value).unwrap_or(value));
        let is_list = many.as_ref().is_some_and(Value::is_array);
        let mut texts = Vec::new();
        for value in many.iter().chain(&one) {
            let is_beside_list = is_list && Some(value) == one.as_ref();
            for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                let text = scalar(item).or_else(|| names.iter().find_map(|name| scalar(item.get(name)?)));
                let text = text.ok_or_else(|| {
                    invalid(format!("`{}` must be a text, and `{}` a list of texts", names[0], plurals[0]))
                })?;
                let adds_nothing = is_beside_list && (is_placeholder(&text) || texts.contains(&text));
                texts.extend((!text.is_empty() && !adds_nothing).then_some(text));
            }
        }
        match texts.len() {
            0 => Err(invalid(format!("`{}` is missing", names[0]))),
            1 if !is_list => Ok(OneOrMany::One(texts.remove(0))),
            _ => Ok(OneOrMany::Many(texts)),
        }
    }

    /// Here "None" and "null" are texts, since a page may have them, unless the model fills in other arguments so too.
    pub fn exact_text(&mut self, names: &[&str]) -> Result<Option<String>> {
        let is_filler = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty() && is_placeholder(text));
        if self.fields.values().filter(|value| is_filler(value)).count() > 1 {
            return self.text(names);
        }
        let value = self.take(names, |value| is_given(value) || is_filler(value));
        value.map(|value| as_text(&value, names[0])).transpose()
    }

    pub fn text(&mut self, names: &[&str]) -> Result<Option<String>> {
        let value = self.take(names, is_given);
        value.map(|value| as_text(&value, names[0])).transpose()
    }

    /// Zero and less count as left out. `true` stands for `usual`, where the argument has such a value.
    pub fn number(&mut self, names: &[&str], usual: Option<usize>) -> Result<Option<usize>> {
        let Some(text) = self.text(names)? else { return Ok(None) };
        match text.to_lowercase().replace([',', '_'], "").as_str() {
            "false" => Ok(None),
            "true" if usual.is_some() => Ok(usual),
            digits => match digits.parse::<f64>() {
                Ok(number) if number.fract() == 0.0 => Ok(Some(number as usize).filter(|number| *number > 0)),
                _ => Err(invalid(format!("`{}` is not a whole number", names[0]))),
            },
        }
    }

    pub fn flag(&mut self, names: &[&str]) -> Result<Option<bool>> {
        let Some(text) = self.text(names)? else { return Ok(None) };
        match text.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(Some(true)),
            "false" | "no" | "off" | "0" => Ok(Some(false)),
            _ => Err(invalid(format!("`{}` must be true or false", names[0]))),
        }
    }

    /// From a list, a text with commas, or a list that was written out as a text.
    pub fn list(&mut self, names: &[&str]) -> Vec<String> {
        let Some(value) = self.take(names, is_given) else { return Vec::new() };
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let items = text.split([',', '，', '、']).map(|item| item.trim_matches(['[', ']', '"', '\'', ' ', '\n']));
        items.filter(|item| !is_placeholder(item)).map(str::to_owned).collect()
    }

    /// Notices that name what was not used.
    pub fn ignored(mut self) -> Vec<String> {
        let given = self.fields.iter().filter(|(_, value)| is_given(value));
        let names: Vec<_> = given.take(MAX_NAMED).map(|(name, _)| quoted(name)).collect();
        if !names.is_empty() {
            self.overruled.push(format!("Unknown arguments were ignored: {}.", names.join(", ")));
        }
        self.overruled
    }
}

/// SearXNG's word for a period as other search tools write it. Nothing for "any time".
pub fn time_range(given: &str) -> Option<String> {
    let word = given.to_lowercase().replace([' ', '_', '-'], "");
    let fillers = ["qdr:", "past", "last", "this", "one"];
    let range = match fillers.iter().fold(word.as_str(), |word, filler| word.strip_prefix(filler).unwrap_or(word)) {
        "any" | "all" | "anytime" | "alltime" | "nolimit" | "0" | "false" => return None,
        "d" | "pd" | "1d" | "24h" | "24hours" | "today" | "daily" => "day",
        "w" | "pw" | "1w" | "7d" | "7days" | "weekly" => "week",
        "m" | "pm" | "30d" | "30days" | "monthly" => "month",
        "y" | "py" | "1y" | "365d" | "yearly" => "year",
        known @ ("day" | "week" | "month" | "year") => known,
        _ => given,
    };
    Some(range.to_owned())
}

fn as_text(value: &Value, name: &str) -> Result<String> {
    scalar(value).ok_or_else(|| invalid(format!("`{name}` must be a text")))
}

/// A list that was written out as a text, in JSON or with Python's quotes.
fn written_list(value: &Value) -> Option<Value> {
    let text = value.as_str()?;
    let parse = |text: &str| serde_json::from_str(text).ok().map(Value::Array);
    parse(text).or_else(|| parse(&text.replace('\'', "\"")))
}

fn quoted(name: &str) -> String {
    format!("{:.40}", name.escape_debug().to_string())
}

fn object(value: &Value) -> Option<Map<String, Value>> {
    value.as_object().cloned().or_else(|| serde_json::from_str(value.as_str()?).ok())
}

/// A list of one stands for its item, and an empty one for no text.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Array(items) if items.len() <= 1 => scalar(items.first().unwrap_or(&Value::Null)),
        Value::Object(fields) if fields.is_empty() => Some(String::new()),
        _ => None,
    }
}

fn is_given(value: &Value) -> bool {
    *value != false && scalar(value).is_none_or(|text| !is_placeholder(&text))
}

fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.iter().any(|placeholder| text.eq_ignore_ascii_case(placeholder))
}

fn invalid(message: String) -> Error {
    Error::new(Code::InvalidQuery, message, "correct the arguments and call the tool again")
}
