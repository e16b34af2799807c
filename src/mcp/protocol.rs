//! The protocol's revisions and methods, whatever carries them.

use std::io::Write;
use std::sync::Arc;

use serde_json::{Value, json};

use super::clients::{self, Needs};
use super::definitions;
use super::tools::{Tool, Tools};
use crate::event::Events;
use crate::home::Context;
use crate::jsonrpc::{Response, RpcError};
use crate::sys::sync::Cancel;

pub const INITIALIZE: &str = "initialize";
pub const CALL: &str = "tools/call";
/// The revisions that begin with `initialize`, newest first.
const WITH_HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The revision in which each request names it, and each result its own type.
pub const STATELESS: &str = "2026-07-28";
pub const REVISION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";
const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";
const UNSUPPORTED_REVISION: i32 = -32022;
const LIST_LIFE_MS: u64 = 3_600_000;

pub struct McpServer {
    tools: Arc<Tools>,
}

pub enum Handling {
    Ready(Response),
    Work(Work),
}

/// A tool call, which blocks and so needs a thread.
pub type Work = Box<dyn FnOnce(&Cancel) -> Response + Send>;

impl McpServer {
    pub fn new(context: &Context) -> Self {
        // Only the protocol may reach stdout.
        let events = Events::new(|event| drop(writeln!(std::io::stderr(), "{}", json!(event))));
        Self { tools: Arc::new(Tools::new(Context { events, ..context.clone() })) }
    }

    /// `needs` are those of the client that `initialize` named.
    pub fn answer(&self, method: &str, mut params: Value, needs: Needs) -> Handling {
        if let Err(error) = check_meta(&params) {
            return Handling::Ready(Err(error));
        }
        let is_stateless = revision(&params) == Some(STATELESS);
        let finish = move |result| if is_stateless { completed(result) } else { result };
        let needs = client_name(&params).map_or(needs, Needs::of);
        match (method, params["name"].as_str().and_then(Tool::named)) {
            (CALL, Some(tool)) => {
                let tools = self.tools.clone();
                let arguments = params["arguments"].take();
                Handling::Work(Box::new(move |cancel| Ok(finish(tools.call(tool, arguments, needs, cancel)))))
            }
            ("tools/list", _) => {
                let mut tools = definitions::tools(self.tools.can_read(), !needs.text_only);
                if needs.wide_types {
                    tools.iter_mut().for_each(clients::widen_arguments);
                }
                let list = json!({"tools": tools});
                Handling::Ready(Ok(finish(if is_stateless { cacheable(list) } else { list })))
            }
            _ => Handling::Ready(self.describe(method, &params).map(finish)),
        }
    }

    pub fn allows_origin(&self, origin: &str) -> bool {
        self.tools.config().is_ok_and(|config| config.allow_origins.iter().any(|allowed| allowed == origin))
    }

    pub fn close(&self) {
        self.tools.close();
    }

    /// The methods that need no work.
    fn describe(&self, method: &str, params: &Value) -> Response {
        let about = |mut result: Value| {
            result["capabilities"] = json!({"tools": {}});
            result["instructions"] = json!(definitions::instructions(self.tools.can_read()));
            result
        };
        Ok(match method {
            INITIALIZE | "ping" if revision(params) == Some(STATELESS) => {
                return Err(RpcError::method(method, "this revision has server/discover in its place"));
            }
            INITIALIZE => {
                let asked = WITH_HANDSHAKE.into_iter().find(|known| params["protocolVersion"] == *known);
                about(json!({"protocolVersion": asked.unwrap_or(WITH_HANDSHAKE[0]), "serverInfo": identity()}))
            }
            "server/discover" => cacheable(about(json!({"supportedVersions": revisions()}))),
            "ping" => json!({}),
            CALL => return Err(RpcError::parameter("there is no such tool; tools/list names them")),
            _ => return Err(RpcError::method(method, "this server offers only tools")),
        })
    }
}

/// As `initialize` gives it, or any request of the stateless revision.
pub fn client_name(params: &Value) -> Option<&str> {
    params["_meta"][CLIENT_KEY]["name"].as_str().or(params["clientInfo"]["name"].as_str())
}

/// The one that a request names itself.
pub fn revision(params: &Value) -> Option<&str> {
    params["_meta"][REVISION_KEY].as_str()
}

/// Whether the request has what the revision that it names requires.
pub fn check_meta(params: &Value) -> Result<(), RpcError> {
    check_revision(revision(params))?;
    match revision(params) {
        Some(STATELESS) if !params["_meta"][CAPABILITIES_KEY].is_object() => Err(lacks(CAPABILITIES_KEY)),
        _ => Ok(()),
    }
}

pub fn lacks(key: &str) -> RpcError {
    RpcError::parameter(&format!("_meta has no {key}"))
}

pub fn check_revision(asked: Option<&str>) -> Result<(), RpcError> {
    match asked {
        Some(asked) if !revisions().contains(&asked) => Err(RpcError {
            code: UNSUPPORTED_REVISION,
            message: "this revision of the protocol is not supported".into(),
            data: json!({"supported": revisions(), "requested": asked}).into(),
        }),
        _ => Ok(()),
    }
}

fn revisions() -> Vec<&'static str> {
    [&[STATELESS][..], &WITH_HANDSHAKE].concat()
}

fn completed(mut result: Value) -> Value {
    result["resultType"] = json!("complete");
    result["_meta"] = json!({SERVER_KEY: identity()});
    result
}

fn cacheable(mut result: Value) -> Value {
    result["ttlMs"] = json!(LIST_LIFE_MS);
    // The list depends on the client, so a gateway must not share it.
    result["cacheScope"] = json!("private");
    result
}

fn identity() -> Value {
    json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}
