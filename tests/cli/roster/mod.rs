//! Search that finds things by itself: junk, the roster, sites and details, and the first install's check.

mod advice;
mod allowances;
mod details;
pub mod first_run;
mod keys;
mod learning;
mod racing;

use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Mock, Reply, Run, Sandbox, get, mock_settings, wait_until};

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Good,
    /// Answers once it has another mood.
    Holds,
    Empty,
    /// Gives these titles for a query of one or two words, which no test query is.
    Says(&'static [&'static str]),
    Fails,
    Limits,
    Denies,
}

/// Engines at `/NAME/` of one mock. Each is good until it is told otherwise.
struct Engines {
    mock: Mock,
    moods: Arc<Mutex<HashMap<String, Mood>>>,
}

impl Engines {
    fn new() -> Self {
        let moods = Arc::<Mutex<HashMap<String, Mood>>>::default();
        let shared = moods.clone();
        let mock = Mock::new(move |request| {
            let name = request.path().trim_matches('/');
            let mood = || shared.lock().unwrap().get(name).copied().unwrap_or(Mood::Good);
            let given_up_at = Instant::now() + Duration::from_secs(90);
            while mood() == Mood::Holds && Instant::now() < given_up_at {
                std::thread::sleep(Duration::from_millis(20));
            }
            let query = request.param("q").unwrap();
            let is_test = query.split(' ').count() > 2;
            let titles = match mood() {
                Mood::Fails => return Reply::new(500, ""),
                Mood::Limits => return Reply::new(429, ""),
                Mood::Denies => return Reply::new(403, ""),
                Mood::Empty | Mood::Holds => vec![],
                Mood::Says(titles) if !is_test => titles.to_vec(),
                Mood::Good | Mood::Says(_) => vec![&*query; 5],
            };
            let result =
                |(n, title)| json!({"url": format!("https://{name}.example/{n}"), "title": title, "content": ""});
            Reply::json(&json!({"results": titles.iter().enumerate().map(result).collect::<Value>()}))
        });
        Self { mock, moods }
    }

    fn set(&self, name: &str, mood: Mood) {
        self.moods.lock().unwrap().insert(name.into(), mood);
    }

    fn settings(&self, enabled: &[&str], disabled: &[&str]) -> String {
        let names = [enabled, disabled].concat();
        let urls: Vec<_> = names.iter().map(|name| format!("{}/{name}", self.mock.url)).collect();
        let settings = mock_settings(&names.iter().copied().zip(urls.iter().map(String::as_str)).collect::<Vec<_>>());
        // SearXNG's own suspension would hide from the mock what the roster asks.
        let never = "{SearxEngineTooManyRequests: 0, SearxEngineAccessDenied: 0}";
        let settings = format!("search: {{suspended_times: {never}}}\n{settings}");
        disabled.iter().fold(settings, |text, name| {
            text.replace(&format!("name: {name},"), &format!("name: {name}, disabled: true,"))
        })
    }

    fn set_all(&self, names: &[&str], mood: Mood) {
        names.iter().for_each(|name| self.set(name, mood));
    }

    /// Of any query.
    fn requests_to(&self, name: &str) -> usize {
        self.mock.requests().iter().filter(|request| request.path().trim_matches('/') == name).count()
    }

    /// The engines that got this query, sorted, with spaces between.
    fn asked(&self, query: &str) -> String {
        let requests = self.mock.requests().into_iter().filter(|request| request.param("q").as_deref() == Some(query));
        let mut names: Vec<_> = requests.map(|request| request.path().trim_matches('/').to_owned()).collect();
        names.sort();
        names.join(" ")
    }
}

/// The engines behind the sources, sorted, with spaces between.
fn givers(reply: &Value) -> String {
    let sources = reply["sources"].as_array().unwrap().iter();
    let mut names: Vec<_> =
        sources.flat_map(|source| source["engines"].as_array().unwrap()).filter_map(Value::as_str).collect();
    names.sort();
    names.dedup();
    names.join(" ")
}

/// As `givers`, for a client of the plain address.
fn plain_givers(url: &str, query: &str) -> String {
    let query: String = url::form_urlencoded::byte_serialize(query.as_bytes()).collect();
    let reply: Value = serde_json::from_str(&get(&format!("{url}/search?format=json&q={query}"), &[]).1).unwrap();
    givers(&json!({"sources": reply["results"]}))
}

/// The doctor's findings that are not `ok`.
fn warnings(sandbox: &Sandbox) -> Vec<Value> {
    let report = sandbox.run(&["doctor"]).lines().into_iter().find(|line| line["findings"].is_array()).unwrap();
    // The pins' age is a warning of its own, which comes with the calendar.
    let is_warning = |finding: &&Value| finding["level"] != "ok" && finding["check"] != "runtime";
    report["findings"].as_array().unwrap().iter().filter(is_warning).cloned().collect()
}

fn wait_for_health(sandbox: &Sandbox, name: &str, expected: &str) {
    wait_until(&format!("{name} is {expected}"), || health(&sandbox.status(), name) == expected);
}

fn engine_in<'a>(shown: &'a Value, name: &str) -> &'a Value {
    let found = shown["engines"].as_array().unwrap().iter().find(|engine| engine["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {shown}"))
}

/// The error that ends a run.
fn error_of(run: &Run) -> Value {
    run.fails("engines_failed");
    run.lines().pop().unwrap()
}

/// As `status` or `engines list` shows it, such as `resting: timeout`.
fn health(shown: &Value, name: &str) -> String {
    let engine = engine_in(shown, name);
    let words = [&engine["health"], &engine["reason"]].into_iter().filter_map(Value::as_str);
    words.collect::<Vec<_>>().join(": ")
}

/// Stands in for the clock: the ledger was last written so much earlier.
fn pass_time(sandbox: &Sandbox, seconds: f64) {
    let path = sandbox.profile("state/ledger.json");
    // A test in the background writes the ledger too.
    let lock = fs::File::create(path.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let mut ledger: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    ledger["clock"]["wall"] = json!(ledger["clock"]["wall"].as_f64().unwrap() - seconds);
    fs::write(path.with_extension("new"), ledger.to_string()).unwrap();
    fs::rename(path.with_extension("new"), path).unwrap();
}
