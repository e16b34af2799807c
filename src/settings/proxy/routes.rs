//! Reads and edits `outgoing.proxies`.

use serde_json::{Map, Value, json};

use crate::error::LogError;
use crate::sys::http::Route;
use crate::yaml::{Document, Fault, path};

pub const ALL: &str = "all://";

pub fn routes(document: &Document) -> Vec<Route> {
    routes_in(document.value())
}

pub fn routes_in(settings: &Value) -> Vec<Route> {
    let of = |pattern: &str, addresses: &Value| -> Vec<Route> {
        let addresses = addresses.as_array().map_or(std::slice::from_ref(addresses), Vec::as_slice);
        let addresses = addresses.iter().filter_map(Value::as_str).filter(|address| !address.is_empty());
        addresses.map(|address| Route { pattern: pattern.into(), address: address.into() }).collect()
    };
    match &settings["outgoing"]["proxies"] {
        Value::Object(patterns) => patterns.iter().flat_map(|(pattern, value)| of(pattern, value)).collect(),
        addresses => of(ALL, addresses),
    }
}

/// Keeps the form in which an earlier address was written.
pub fn write(document: &mut Document, address: &str) -> Result<(), Fault> {
    let proxies = path!["outgoing", "proxies"];
    let all = path!["outgoing", "proxies", ALL];
    match (document.get(proxies), document.get(all)) {
        (Some(Value::String(_)), _) => document.set(proxies, &address.into()),
        (_, Some(Value::String(_))) => document.set(all, &address.into()),
        (_, Some(Value::Array(items))) if items.len() == 1 => {
            document.set(path!["outgoing", "proxies", ALL, 0], &address.into())
        }
        (Some(Value::Array(_) | Value::Bool(_)), _) => document.set(proxies, &json!({ALL: [address]})),
        _ => document.set(all, &json!([address])),
    }?;
    remove_scheme_routes(document).map(drop)
}

/// The routes under keys such as `https:`, which SearXNG prefers to `all://`. Says whether there was one.
fn remove_scheme_routes(document: &mut Document) -> Result<bool, Fault> {
    let mut found = routes(document);
    found.retain(|route| route.is_general() && route.pattern != ALL);
    for route in &found {
        document.remove(path!["outgoing", "proxies", route.pattern.as_str()])?;
    }
    Ok(!found.is_empty())
}

/// Also removes the parents that this empties.
pub fn remove(document: &mut Document) -> Result<(), Fault> {
    let outgoing = path!["outgoing"];
    let proxies = path!["outgoing", "proxies"];
    let has_patterns = document.get(proxies).is_none_or(|value| value.is_object() || value.is_null());
    let all = path!["outgoing", "proxies", ALL];
    let had_scheme_routes = remove_scheme_routes(document)?;
    if document.remove(if has_patterns { all } else { proxies })? || had_scheme_routes {
        for parent in [proxies.as_slice(), outgoing] {
            if document.get(parent).and_then(Value::as_object).is_some_and(Map::is_empty) {
                // Where an earlier key of that name would come to light, the harmless `{}` stays.
                document.remove(parent).log_error();
            }
        }
    }
    Ok(())
}
