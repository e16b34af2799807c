//! A model that calls web_search with what follows `search:` in the task, and repeats the tool's
//! answer; and DeepSeek's official search.

use serde_json::{Value, json};

use crate::support::mock::Request;
use crate::support::{Mock, Reply};

pub struct Model(pub Mock);

impl Model {
    pub fn new() -> Self {
        Self(Mock::new(|request| if is_official(request) { official_search() } else { complete(request) }))
    }

    /// What the tool told the model about this query.
    pub fn heard(&self, query: &str) -> Option<String> {
        let bodies = self.0.requests().into_iter().filter_map(|request| serde_json::from_slice(&request.body).ok());
        bodies.filter(|body| query_of(body).as_deref() == Some(query)).find_map(|body| tool_answer(&body))
    }

    pub fn paid_searches(&self) -> Vec<Request> {
        self.0.requests().into_iter().filter(is_official).collect()
    }
}

fn is_official(request: &Request) -> bool {
    request.path().ends_with("/messages")
}

fn official_search() -> Reply {
    let found = json!({"type": "web_search_result", "url": "https://example.org/official", "title": "Official result"});
    Reply::json(&json!({"content": [{"type": "web_search_tool_result", "tool_use_id": "1", "content": [found]}]}))
}

fn complete(request: &Request) -> Reply {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let (delta, reason) = match (tool_answer(&body), query_of(&body)) {
        (Some(answer), _) => (json!({"content": answer}), "stop"),
        (None, Some(query)) if body.get("tools").is_some() => {
            let function = json!({"name": "web_search", "arguments": json!({"queries": [query]}).to_string()});
            (json!({"tool_calls": [{"index": 0, "id": "c1", "type": "function", "function": function}]}), "tool_calls")
        }
        _ => (json!({"content": "Title"}), "stop"),
    };
    let event = |delta, reason| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]});
    let (first, last) = (event(delta, None), event(json!({}), Some(reason)));
    Reply::new(200, format!("data: {first}\n\ndata: {last}\n\ndata: [DONE]\n\n"))
        .header("Content-Type", "text/event-stream")
}

fn query_of(body: &Value) -> Option<String> {
    let mut tasks = body["messages"].as_array()?.iter().filter(|message| message["role"] == "user");
    tasks.find_map(|message| Some(message["content"].as_str()?.strip_prefix("search:")?.to_owned()))
}

fn tool_answer(body: &Value) -> Option<String> {
    let last = body["messages"].as_array()?.iter().rfind(|message| message["role"] == "tool")?;
    last["content"].as_str().map(str::to_owned)
}
