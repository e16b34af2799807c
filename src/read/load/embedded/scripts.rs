//! Finds the JSON in a page's scripts, without running any.

use dom_query::{Document as Dom, NodeRef};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::read::html;

/// Names such as `window.__INITIAL_STATE__` and `window.__remixContext` begin so.
const STATE_PREFIX: &str = "__";
/// A bundle of code has thousands of such names, and the state comes first.
const MAX_STATES: usize = 20;

pub fn values(dom: &Dom) -> Vec<Value> {
    dom.select("script:not([src])").nodes().iter().flat_map(of_script).collect()
}

fn of_script(script: &NodeRef) -> Vec<Value> {
    let text = script.text();
    if !script.attr("type").is_some_and(|kind| kind.to_lowercase().contains("json")) {
        return text.match_indices(STATE_PREFIX).take(MAX_STATES).filter_map(|(at, _)| state(&text[at..])).collect();
    }
    match html::script_json(&text) {
        Some(Value::Array(table)) if script.attr("id").as_deref() == Some("__NUXT_DATA__") => of_nuxt(&table),
        // SvelteKit keeps each response that the server fetched, as a string.
        Some(response) if script.has_attr("data-sveltekit-fetched") => {
            response["body"].as_str().and_then(leading_json).into_iter().collect()
        }
        value => value.into_iter().collect(),
    }
}

/// The value of `__NAME = {…}` or `__NAME = JSON.parse("…")`.
fn state(code: &str) -> Option<Value> {
    let after_prefix = code.strip_prefix(STATE_PREFIX).filter(|rest| rest.starts_with(char::is_alphabetic))?;
    let after_name = after_prefix.trim_start_matches(|sign: char| sign.is_alphanumeric() || sign == '_');
    let value = after_name.trim_start_matches(['"', '\'', ']', ' ']).strip_prefix('=')?.trim_start();
    match value.strip_prefix("JSON.parse(") {
        Some(quoted) => leading_json(&leading_json::<String>(quoted)?),
        None => leading_json(value),
    }
}

/// Nuxt lists every value once, and an object's fields are positions in that list.
fn of_nuxt(table: &[Value]) -> Vec<Value> {
    let text_at =
        |position: &Value| table.get(usize::try_from(position.as_u64()?).ok()?).filter(|text| text.is_string());
    let with_texts = |fields: &serde_json::Map<String, Value>| {
        fields.iter().filter_map(|(name, position)| Some((name.clone(), text_at(position)?.clone()))).collect()
    };
    // The objects' places are lost, so they go in one list, where only a title or an address can choose.
    vec![table.iter().filter_map(Value::as_object).map(with_texts).map(Value::Object).collect()]
}

fn leading_json<T: DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}
