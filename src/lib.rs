//! Installs and runs SearXNG. The stable interface is the command line; see the README.
//!
//! A module imports only from the rows below its own, or from a sibling that does not import it back.

// Without `run`, a build for fuzzing makes code for the converters alone.
#![cfg_attr(fuzzing, allow(unused))]

// Faces
mod cli;
mod jsonrpc;
mod mcp;
mod rpc;

// What a user asks for
mod doctor;
mod engines;
mod options;
mod proxy;
mod read;
mod search;
mod session;
mod setup;

// The SearXNG in use
mod instance;

// Things
mod agents;
mod config;
mod provider;
mod runtime;
mod server;
mod settings;

// Ground
mod error;
mod event;
mod home;
mod sys;
mod words;
mod yaml;

#[cfg(not(fuzzing))]
pub use cli::run;
#[cfg(fuzzing)]
pub use read::fuzz;
