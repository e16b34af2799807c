//! The tools as each real agent is given them. tests/slow/agents.py shows what they then send to their models.

use serde_json::{Value, json};

use crate::provider::client::Client;
use crate::support::Sandbox;

/// The name that each gives itself, and whether it refuses a call that the schema does not admit.
const AGENTS: [(&str, bool); 6] = [
    ("claude-code", false),
    ("codex-mcp-client", false),
    ("opencode", false),
    ("cursor-vscode", false),
    ("gemini-cli-mcp-client", true),
    ("qwen-cli-mcp-client-searxng", true),
];

fn types_of(argument: &Value) -> Vec<&str> {
    let Some(choices) = argument["anyOf"].as_array() else { return vec![argument["type"].as_str().unwrap()] };
    assert_eq!(argument.as_object().unwrap().len(), 1, "Vertex refuses a key beside anyOf: {argument}");
    assert!(choices[0]["description"].is_string());
    choices.iter().map(|choice| choice["type"].as_str().unwrap()).collect()
}

#[test]
fn an_argument_has_one_plain_type_unless_the_client_would_refuse_others() {
    let sandbox = Sandbox::new();
    for (name, validates) in AGENTS {
        let mut client = Client::of(&sandbox, &["mcp"]);
        client.call("initialize", json!({"clientInfo": {"name": name}}));
        let tools = client.call("tools/list", json!({}))["tools"].take();
        for schema in tools.as_array().unwrap().iter().map(|tool| &tool["inputSchema"]) {
            for (argument, about) in schema["properties"].as_object().unwrap() {
                assert_eq!(types_of(about).len() > 1, validates, "{name}: {argument}");
                assert_eq!(types_of(about).contains(&"null"), validates, "{name}: {argument}");
            }
        }
    }
}
