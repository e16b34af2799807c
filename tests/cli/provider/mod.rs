//! Searching, the options, `rpc` and `mcp`.

mod client;
mod managed;
