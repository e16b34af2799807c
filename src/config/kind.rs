//! Turns a value, as it was typed or saved, into its one canonical form.

use std::net::{IpAddr, Ipv6Addr};
use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::{Map, Value, json};
use ureq::http::HeaderName;

use super::Endpoint;
use super::endpoint::split_addresses;
use crate::sys::logins;

const MAX_ITEMS: usize = 500;
const MAX_ENDPOINTS: usize = 16;
const MAX_SCANNED_PORTS: usize = 64;
/// The client sets these itself.
const RESERVED_HEADERS: [&str; 6] =
    ["host", "accept", "accept-encoding", "connection", "content-length", "transfer-encoding"];

#[derive(Clone, Copy)]
pub enum ValueKind {
    Choice(&'static [&'static str]),
    Number(u64, u64),
    NumberOrAll(u64, u64),
    Flag,
    FlagOrBrief,
    Text,
    Names,
    NamesOrOff,
    Hosts,
    Origins,
    EngineLimits,
    Endpoints,
    Language,
    Safesearch,
    Header,
    Ports,
    Ip,
    Path,
    Program,
    Browser,
    Source,
    Repository,
    Arguments,
    Variables,
}

impl ValueKind {
    /// Nothing for an empty value. The error says what would have been right. Paths start from `folder`.
    pub fn read(self, value: &Value, folder: &Path) -> Result<Option<Value>, String> {
        if value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty()) {
            return Ok(None);
        }
        let read = self.canonical(value, folder).ok_or_else(|| self.expected())?;
        let is_empty = read.as_array().is_some_and(Vec::is_empty) || read.as_object().is_some_and(Map::is_empty);
        Ok((!is_empty).then_some(read))
    }

    fn canonical(self, value: &Value, folder: &Path) -> Option<Value> {
        let word = || text(value).map(|text| text.trim().to_owned());
        let lower = || word().map(|word| word.to_lowercase());
        Some(match self {
            Self::Choice(choices) => json!(lower().filter(|word| choices.contains(&word.as_str()))?),
            Self::Number(least, most) => json!(word()?.parse::<u64>().ok().filter(|n| (least..=most).contains(n))?),
            Self::NumberOrAll(..) if lower()? == "all" => json!("all"),
            Self::NumberOrAll(least, most) => Self::Number(least, most).canonical(value, folder)?,
            Self::FlagOrBrief if lower()? == "brief" => json!("brief"),
            Self::Flag | Self::FlagOrBrief => json!(flag(&lower()?)?),
            Self::Text => json!(word()?),
            Self::NamesOrOff if lower().is_some_and(|word| flag(&word) == Some(false) || word == "none") => {
                json!("off")
            }
            Self::Names | Self::NamesOrOff => {
                json!(distinct(items(value, |text| text.split([',', '，', '、']).collect())?))
            }
            Self::Hosts => {
                let spell = |given: &String| match host_and_port(given)? {
                    (host, Some(port)) => Some(format!("{host}:{port}")),
                    (host, None) => Some(host),
                };
                let hosts = items(value, |text| text.split([',', '，', ' ']).collect())?;
                json!(distinct(hosts.iter().map(spell).collect::<Option<_>>()?))
            }
            Self::Origins => {
                let origins = items(value, |text| text.split([',', '，', ' ']).collect())?;
                json!(distinct(origins.iter().map(|given| origin(given)).collect::<Option<_>>()?))
            }
            Self::EngineLimits => super::limits::canonical(value)?,
            Self::Endpoints => {
                let addresses = items(value, split_addresses).filter(|found| found.len() <= MAX_ENDPOINTS)?;
                let spelled = addresses.iter().map(|address| Some(Endpoint::parse(address).ok()?.spelling()));
                json!(distinct(spelled.collect::<Option<_>>()?))
            }
            Self::Language => json!(super::language::canonical(&word()?)?),
            Self::Safesearch => match lower()?.as_str() {
                "0" | "off" | "none" | "false" => json!(0),
                "1" | "moderate" => json!(1),
                "2" | "strict" => json!(2),
                _ => return None,
            },
            Self::Header => json!(word().filter(|name| is_header_name(name))?),
            Self::Ports if flag(&lower()?) == Some(false) => json!("off"),
            Self::Ports => ports(&word()?).map(|range| json!(format!("{}-{}", range.start(), range.end())))?,
            Self::Ip if lower()? == "localhost" => json!("127.0.0.1"),
            Self::Ip => json!(word()?.trim_matches(['[', ']']).parse::<IpAddr>().ok()?),
            Self::Source if word().is_some_and(|word| is_named_source(&word)) => json!(word()),
            Self::Repository if word()?.contains("://") => json!(word()),
            Self::Browser if flag(&lower()?) == Some(false) || lower()? == "none" => json!("off"),
            Self::Browser if flag(&lower()?) == Some(true) || lower()? == "auto" => json!("auto"),
            Self::Program | Self::Browser if !word()?.contains(['/', '\\']) => match which::which(word()?) {
                Ok(found) => json!(found.to_str()?),
                Err(_) => json!(word()),
            },
            Self::Path | Self::Program | Self::Browser | Self::Source | Self::Repository => {
                json!(path(&text(value)?, folder)?)
            }
            Self::Arguments => json!(structure(value)?.as_array()?.iter().map(text).collect::<Option<Vec<_>>>()?),
            Self::Variables => {
                let variable = |(name, value): (&String, &Value)| Some((name.clone(), json!(text(value)?)));
                Value::Object(structure(value)?.as_object()?.iter().map(variable).collect::<Option<_>>()?)
            }
        })
    }

    fn expected(self) -> String {
        match self {
            Self::Choice(choices) => return format!("one of {}", choices.join(", ")),
            Self::Number(least, most) => return format!("a whole number from {least} to {most}"),
            Self::Endpoints => return format!("up to {MAX_ENDPOINTS} addresses that begin with http:// or https://"),
            Self::Ports => return format!("off, or a range of up to {MAX_SCANNED_PORTS} ports such as 8888-8896"),
            Self::NumberOrAll(least, most) => return format!("all, or a whole number from {least} to {most}"),
            Self::Flag => "true or false",
            Self::FlagOrBrief => "brief, true or false",
            Self::Origins => "origins such as http://localhost:8080 or tauri://localhost, with no wildcard",
            Self::EngineLimits => {
                "a mapping such as {brave: {burst: 5, perMinute: 2}, braveapi: {perMonth: 900}}, with burst and perMinute above 0"
            }
            Self::Text => "one line of text",
            Self::Names => "names with commas between them",
            Self::NamesOrOff => "off, or names with commas between them",
            Self::Hosts => "hosts such as wiki.lan or 10.0.0.5:8080, with no wildcard or range",
            Self::Language => "all, auto, or a code such as en or zh-CN",
            Self::Safesearch => "0 (off), 1 (moderate) or 2 (strict)",
            Self::Header => "the name of a header, such as X-API-Key or Authorization",
            Self::Ip => "an IP address of this machine, such as 127.0.0.1",
            Self::Path | Self::Program => "a path",
            Self::Browser => "off, auto, or the path of Chrome, Edge or Chromium",
            Self::Repository => "a repository's https:// address, or the folder of a checkout",
            Self::Source => "upstream, index, or a mirror's folder or URL",
            Self::Arguments => r#"a list, such as ["-m", "searx.webapp"]"#,
            Self::Variables => r#"a mapping, such as {"NAME": "value"}"#,
        }
        .into()
    }

    /// Whether a value may hold a secret, and so is not repeated in an error.
    pub fn is_sensitive(self) -> bool {
        matches!(self, Self::Endpoints | Self::Source | Self::Repository | Self::Variables | Self::Header)
    }

    pub fn masked(self, value: &Value) -> Value {
        match (self, value) {
            (Self::Endpoints, Value::Array(items)) => items.iter().map(|item| self.masked(item)).collect(),
            (Self::Endpoints | Self::Source | Self::Repository, Value::String(address)) => {
                json!(logins::masked_url(address))
            }
            (Self::Variables, Value::Object(variables)) => variables.keys().map(|name| (name, "***")).collect(),
            _ => value.clone(),
        }
    }
}

pub fn is_header_name(name: &str) -> bool {
    HeaderName::try_from(name).is_ok_and(|name| !RESERVED_HEADERS.contains(&name.as_str()))
}

/// From a name, an IP address or a whole web address, each with a port or none. The host is spelled as `Url` does.
pub fn host_and_port(given: &str) -> Option<(String, Option<u16>)> {
    let authority = given.split_once("://").map_or(Some(given), |(_, rest)| rest.split('/').next())?;
    let (host, port) = match authority.rsplit_once(':') {
        _ if authority.parse::<Ipv6Addr>().is_ok() => (format!("[{authority}]"), None),
        Some((host, port)) if !port.ends_with(']') => (host.to_owned(), Some(port.parse().ok()?)),
        _ => (authority.to_owned(), None),
    };
    let host = url::Host::parse(host.trim_end_matches('.')).ok().filter(|_| !host.contains('*'))?;
    Some((host.to_string(), port))
}

/// As a browser spells it in the `Origin` header.
fn origin(given: &str) -> Option<String> {
    let url = url::Url::parse(given).ok()?;
    let host = url.host_str().filter(|host| !host.contains('*'))?.to_lowercase();
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    Some(format!("{}://{host}{port}", url.scheme()))
}

/// `8888-8896`, or one port.
pub fn ports(range: &str) -> Option<RangeInclusive<u16>> {
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let range = first.trim().parse::<u16>().ok().filter(|port| *port > 0)?..=last.trim().parse().ok()?;
    (1..=MAX_SCANNED_PORTS).contains(&range.len()).then_some(range)
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()).filter(|text| !text.trim_end().contains(char::is_control)),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn flag(word: &str) -> Option<bool> {
    match word {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// A list or a mapping, which the command line can only give as JSON text.
fn structure(value: &Value) -> Option<Value> {
    value.as_str().map_or_else(|| Some(value.clone()), |text| serde_json::from_str(text).ok())
}

fn items(value: &Value, split: fn(&str) -> Vec<&str>) -> Option<Vec<String>> {
    let list = structure(value).filter(Value::is_array);
    let entries = list.as_ref().and_then(Value::as_array).map_or(std::slice::from_ref(value), Vec::as_slice);
    let texts: Vec<_> = entries.iter().map(text).collect::<Option<_>>()?;
    let pieces = texts.iter().flat_map(|text| split(text)).map(str::trim).filter(|piece| !piece.is_empty());
    Some(pieces.map(str::to_owned).collect::<Vec<_>>()).filter(|items| items.len() <= MAX_ITEMS)
}

fn distinct(items: Vec<String>) -> Vec<String> {
    items.iter().enumerate().filter(|(at, item)| !items[..*at].contains(item)).map(|(_, item)| item.clone()).collect()
}

fn is_named_source(source: &str) -> bool {
    matches!(source, "upstream" | "index") || source.contains("://")
}

fn path(text: &str, folder: &Path) -> Option<String> {
    let path = match Path::new(text).strip_prefix("~") {
        Ok(rest) => std::env::home_dir()?.join(rest),
        Err(_) => folder.join(text),
    };
    std::path::absolute(path).ok()?.into_os_string().into_string().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Key;

    fn read(key: &str, typed: &Value) -> Result<Option<Value>, String> {
        Key::named(key).unwrap().kind.read(typed, Path::new("."))
    }

    #[test]
    fn each_way_to_write_a_value_gives_its_one_form() {
        for (key, typed, meant) in [
            ("mode", json!(" LOCAL "), json!("local")),
            ("port", json!("0"), json!(0)),
            ("maxResults", json!(1000), json!(1000)),
            ("requestLog", json!("Off"), json!(false)),
            ("requestLog", json!(1), json!(true)),
            ("requestLog", json!("Brief"), json!("brief")),
            ("enginesPerSearch", json!("ALL"), json!("all")),
            ("enginesPerSearch", json!("3"), json!(3)),
            (
                "engineLimits",
                json!("{Brave: {burst: '5', per_minute: 0.5}, exaapi: {perMonth: 0}}"),
                json!({"brave": {"burst": 5, "perMinute": 0.5}, "exaapi": {"perMonth": 0}}),
            ),
            (
                "allowOrigins",
                json!("HTTPS://App.test:443/chat, tauri://localhost http://[::1]:80"),
                json!(["https://app.test", "tauri://localhost", "http://[::1]"]),
            ),
            ("engines", json!("a，b、 c,,a"), json!(["a", "b", "c"])),
            ("engines", json!(r#"["a", "b,c"]"#), json!(["a", "b", "c"])),
            ("baseURL", json!("HTTP://One.test:80/search?q=x"), json!(["http://one.test"])),
            ("language", json!("zh_CN.UTF-8"), json!("zh-CN")),
            ("language", json!("zh-Hant"), json!("zh-TW")),
            ("language", json!("sr-Latn-RS"), json!("sr-RS")),
            ("safesearch", json!("strict"), json!(2)),
            ("safesearch", json!(false), json!(0)),
            ("scanPorts", json!(8080), json!("8080-8080")),
            ("scanPorts", json!(false), json!("off")),
            ("bind", json!("localhost"), json!("127.0.0.1")),
            ("bind", json!("[0::1]"), json!("::1")),
            ("ensure.args", json!(["-p", 1]), json!(["-p", "1"])),
            ("ensure.env", json!(r#"{"A": true}"#), json!({"A": "true"})),
        ] {
            assert_eq!(read(key, &typed), Ok(Some(meant.clone())), "{key}: {typed}");
            assert_eq!(read(key, &meant), Ok(Some(meant)), "{key}: read again");
        }
    }

    #[test]
    fn an_empty_value_counts_as_none() {
        for (key, typed) in
            [("port", json!(null)), ("mode", json!(" ")), ("engines", json!(",")), ("ensure.env", json!({}))]
        {
            assert_eq!(read(key, &typed), Ok(None), "{key}");
        }
    }

    #[test]
    fn a_wrong_value_is_told_what_would_be_right() {
        for (key, typed, right) in [
            ("mode", json!("remote"), "auto, local, external"),
            ("port", json!(65536), "0 to 65535"),
            ("port", json!(1.5), "whole number"),
            ("requestLog", json!("maybe"), "brief, true or false"),
            ("enginesPerSearch", json!(0), "all, or"),
            ("engineLimits", json!({"brave": {"perHour": 5}}), "perMinute"),
            ("engineLimits", json!({"brave": {"burst": 0}}), "above 0"),
            ("engineLimits", json!({"brave": 5}), "a mapping"),
            ("allowOrigins", json!("*"), "no wildcard"),
            ("allowOrigins", json!("null"), "origins"),
            ("allowOrigins", json!("localhost:8080"), "http://localhost:8080"),
            ("engines", json!([["a"]]), "commas"),
            ("baseURL", json!("ftp://one.test"), "https://"),
            ("language", json!("english"), "zh-CN"),
            ("safesearch", json!(3), "2 (strict)"),
            ("authHeader", json!("Content-Length"), "header"),
            ("scanPorts", json!("9-1"), "range"),
            ("bind", json!("one.test"), "IP address"),
            ("ensure.command", json!("a\nb"), "one line"),
            ("ensure.args", json!("-p 1"), "a list"),
        ] {
            assert!(read(key, &typed).is_err_and(|said| said.contains(right)), "{key}: {typed}");
        }
    }
}
