//! `engineLimits`: the user's own figures for an engine's allowance.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::yaml::Document;

/// Each figure that is given replaces the built-in one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EngineLimit {
    pub burst: Option<u32>,
    pub per_minute: Option<f64>,
    pub per_month: Option<u32>,
}

/// From a mapping, or its text. That is read as YAML, which includes JSON and needs no quotes in a shell.
pub fn canonical(value: &Value) -> Option<Value> {
    let typed = value.as_str().map(|text| Document::parse(text.as_bytes())).transpose().ok()?;
    let engines = typed.as_ref().map_or(value, Document::value).as_object()?;
    let engine = |(name, limits): (&String, &Value)| {
        let limits: Option<Map<_, _>> = limits.as_object()?.iter().map(|(name, value)| figure(name, value)).collect();
        Some((name.trim().to_lowercase(), Value::Object(limits?)))
    };
    engines.iter().map(engine).collect::<Option<_>>().map(Value::Object)
}

fn figure(name: &str, value: &Value) -> Option<(String, Value)> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let whole = text.parse::<u32>().ok();
    let (name, figure) = match name.to_lowercase().replace(['-', '_'], "").as_str() {
        "burst" => ("burst", json!(whole.filter(|burst| *burst > 0)?)),
        "permonth" => ("perMonth", json!(whole?)),
        "perminute" => {
            let rate = text.parse::<f64>().ok().filter(|rate| rate.is_normal() && *rate > 0.0)?;
            ("perMinute", whole.map_or(json!(rate), Value::from))
        }
        _ => return None,
    };
    Some((name.to_owned(), figure))
}
