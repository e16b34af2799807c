//! Searching, the options, `rpc` and `mcp`.

mod client;
mod config;
mod credentials;
mod healing;
mod instance;
mod load;
mod managed;
mod mcp;
mod refusals;
mod replies;
mod requests;
mod rpc;
mod sharing;
