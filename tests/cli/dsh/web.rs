//! A running `dsh web`, as its own page and the card talk to it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::host::{Machine, Release, source};
use crate::support::sandbox::write;
use crate::support::{PATIENCE, signal, wait_until};

pub struct Web<'a> {
    machine: &'a Machine,
    child: Child,
    /// With no trailing slash.
    pub url: String,
    /// What DSH printed. On 0.2, it signs a browser in.
    pub login_url: String,
    pub cookie: String,
}

impl<'a> Web<'a> {
    pub fn start(machine: &'a Machine) -> Self {
        let mut rows = vec![json!({"insert": [{"id": "caller", "name": source("tests/dsh/caller.js")}]})];
        if machine.release == Release::Current {
            // The single-file DSH lacks a package that this needs, and would warn of it.
            rows.push(json!({"id": "office-to-pdf", "disabled": true}));
            // No variable moves the paid APIs to a mock.
            rows.push(
                json!({"id": "web-deepseek-api", "config": {"baseURL": format!("{}/tools", machine.model.0.url)}}),
            );
        }
        let patch = machine.sandbox.path("mocks.yml");
        write(&patch, &json!(rows).to_string());
        let args = ["--profile", "web", "--patch", patch.to_str().unwrap(), "--port", "0", "--no-open"];
        let mut child = machine.dsh(&args).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let login_url =
            lines.find_map(|line| Some(line.strip_prefix("dsh web: ")?.to_owned())).expect("DSH did not start");
        std::thread::spawn(move || lines.count());
        let url = url::Url::parse(&login_url).unwrap().origin().ascii_serialization();
        let login = agent().get(&login_url).call().unwrap();
        let cookie = login.headers().get("set-cookie").and_then(|cookie| cookie.to_str().ok()?.split(';').next());
        Self { machine, child, url, login_url, cookie: cookie.unwrap_or_default().to_owned() }
    }

    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
        let request = agent().post(format!("{}{path}", self.url));
        let mut response =
            headers.iter().fold(request, |all, (name, value)| all.header(*name, *value)).send(body).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        (response.status().as_u16(), serde_json::from_str(&text).unwrap_or_default())
    }

    pub fn json(&self, path: &str, body: &Value) -> Value {
        self.post(path, &[("Content-Type", "application/json"), ("Cookie", &self.cookie)], &body.to_string()).1
    }

    /// What the card would be answered: `result` or `error`.
    pub fn ask(&self, action: &str, mut input: Value) -> Value {
        input["action"] = action.into();
        self.json("/searxng-bootstrap/api", &input)
    }

    #[track_caller]
    pub fn act(&self, action: &str, input: Value) -> Value {
        let answer = self.ask(action, input);
        assert!(answer.is_object() && answer.get("error").is_none(), "{action}: {answer}");
        answer["result"].clone()
    }

    /// Calls DSH's web service as a tool does, without a whole turn.
    pub fn search(&self, query: &str) -> Value {
        self.json("/caller", &json!({"method": "search", "query": query}))
    }

    pub fn fetch(&self, url: &str) -> Value {
        self.json("/caller", &json!({"method": "fetch", "url": url}))
    }

    /// Switches the reader or the paid fetch on, and waits until DSH has taken the route that they need.
    pub fn allow_on_our_route(&self, action: &str) {
        self.act(action, json!({"allowed": true, "confirmed": true}));
        self.wait_for_our_route();
    }

    pub fn wait_for_our_route(&self) {
        wait_until("DSH takes the new route", || {
            let is_live = self.ask("state", json!({}))["result"]["route"]["live"]["fetch"] == "searxng-http";
            is_live && self.fetch("ftp://page.test/")["message"].to_string().contains("address_refused")
        });
    }

    /// An agent's turn in a new conversation, and what web_search told it. No query may repeat.
    pub fn turn(&self, query: &str) -> String {
        self.task(&format!("search:{query}"))
    }

    /// The same for web_fetch.
    pub fn fetch_turn(&self, url: &str) -> String {
        self.task(&format!("fetch:{url}"))
    }

    fn task(&self, task: &str) -> String {
        let session = self.session("create", json!({"cwd": self.machine.sandbox.path("project")}));
        let content = json!([{"type": "text", "text": task}]);
        let mut prompt = json!({"sessionId": session["sessionId"], "mode": "queue", "content": content});
        if self.machine.release == Release::Current {
            prompt["requestId"] = session["sessionId"].clone();
        }
        self.session("prompt", prompt);
        wait_until("the model hears the tool's answer", || self.machine.model.heard(task).is_some());
        wait_until("the turn is over", || !self.session("list", json!({})).to_string().contains(r#""running":true"#));
        self.machine.model.heard(task).unwrap()
    }

    #[track_caller]
    pub fn session(&self, action: &str, request: Value) -> Value {
        let parameter = if action == "list" { "_request" } else { "request" };
        let (method, payload) = match self.machine.release {
            Release::Current | Release::Next => (format!("session/{action}"), json!({"args": {parameter: request}})),
            Release::Older => (format!("session.{action}"), request),
        };
        let envelope = json!({"type": "client-request", "rpcId": "1", "method": method, "payload": payload});
        let answer = self.json(&format!("/api/{method}"), &envelope);
        assert_eq!(answer["result"]["ok"], true, "{answer}");
        answer["result"]["value"].clone()
    }

    pub fn end(mut self, how: &str) {
        signal(how, self.child.id());
        self.child.wait().unwrap();
    }
}

impl Drop for Web<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn agent() -> ureq::Agent {
    let settings = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
    settings.timeout_global(Some(PATIENCE)).build().into()
}
