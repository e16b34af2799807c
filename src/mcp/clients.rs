//! How some clients must be answered otherwise than the rest. Each is known by the start of its name.

use serde_json::{Value, json};

/// They would give their model both the text and the JSON of a result.
const TEXT_ONLY: [&str; 1] = ["qwen-"];
/// Given JSON, VS Code shows its model only that. It puts a reply over 8,192 characters in a file, and cuts that file's
/// lines at 2,000.
const VS_CODE: [&str; 3] = ["Visual Studio Code", "Code - OSS", "VSCodium"];
const VS_CODE_REPLY_BYTES: usize = 7_800;
/// They refuse a call that the schema does not admit, such as `"2"` for a number, before it gets here.
const VALIDATING: [&str; 2] = ["gemini-cli", "qwen-"];
/// Gemini CLI cuts a result at 40,000 characters.
const MAX_REPLY_BYTES: usize = 34_000;
/// With a model that it does not know, Codex cuts out the middle of a result past 12,000 bytes.
/// Past 25,000 characters, Qwen Code shows its model only the start, and saves the rest in a file.
const LOWER_REPLY_LIMITS: [(&str, usize); 2] = [("codex", 11_500), ("qwen-", 24_000)];

#[derive(Clone, Copy, PartialEq)]
pub struct Needs {
    pub text_only: bool,
    pub wide_types: bool,
    pub max_reply_bytes: usize,
}

impl Default for Needs {
    fn default() -> Self {
        Self::of("")
    }
}

impl Needs {
    pub fn of(client: &str) -> Self {
        let is_among = |starts: &[&str]| starts.iter().any(|start| client.starts_with(start));
        let lower_limit = LOWER_REPLY_LIMITS.into_iter().find(|(start, _)| client.starts_with(start));
        let usual_limit = if is_among(&VS_CODE) { VS_CODE_REPLY_BYTES } else { MAX_REPLY_BYTES };
        Self {
            text_only: is_among(&TEXT_ONLY) || is_among(&VS_CODE),
            wide_types: is_among(&VALIDATING),
            max_reply_bytes: lower_limit.map_or(usual_limit, |(_, bytes)| bytes),
        }
    }
}

/// Has each argument admit what models write for it. Some models' APIs refuse a list of types,
/// and others any key beside `anyOf`, so the description stays inside the first choice.
pub fn widen_arguments(tool: &mut Value) {
    for argument in tool["inputSchema"]["properties"].as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
        let others: &[&str] = match argument["type"].as_str() {
            Some("string") => &["null"],
            Some("integer") => &["string", "boolean", "null"],
            _ => &["string", "null"],
        };
        let choices = [argument.take()].into_iter().chain(others.iter().map(|name| json!({"type": name})));
        *argument = json!({"anyOf": choices.collect::<Vec<_>>()});
    }
}
