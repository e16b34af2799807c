//! The `mcp` face: the Model Context Protocol on stdio or HTTP, with tools to search and to read.

mod advice;
mod arguments;
mod clients;
mod definitions;
pub mod http;
mod protocol;
mod tools;

use self::clients::Needs;
use self::protocol::{Handling, McpServer};
use crate::home::Context;
use crate::jsonrpc::{self, Message};

/// Serves until stdin closes.
pub fn serve_stdio(context: &Context) {
    let server = McpServer::new(context);
    let mut needs = Needs::default();
    jsonrpc::serve(|requests, Message { id, method, params }| {
        if method == "notifications/cancelled" {
            requests.cancel(&params["requestId"]);
        }
        if id.is_none() {
            return;
        }
        if method == protocol::INITIALIZE {
            needs = protocol::client_name(&params).map(Needs::of).unwrap_or_default();
        }
        match server.answer(&method, params, needs) {
            Handling::Ready(response) => jsonrpc::answer(id.as_ref(), response),
            Handling::Work(work) => requests.spawn(id, work),
        }
    });
    server.close();
}
