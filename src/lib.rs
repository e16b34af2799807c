//! Installs and runs SearXNG. The stable interface is the command line; see the README.
//!
//! The modules stand in rows, and none imports from a row above its own.

// Faces
mod cli;
mod mcp;
mod rpc;

// Use cases
mod doctor;
mod engines;
mod search;
mod setup;
mod supervise;
mod update;

// Things
mod dsh;
mod launcher;
mod profile;
mod provider;
mod service;
mod settings;
mod store;

// Mechanisms
mod config;
mod context;
mod digest;
mod disk;
mod fetch;
mod http;
mod killpoint;
mod layout;
mod lock;
mod manifest;
mod os;
mod parallel;
mod python;
mod system_proxy;
mod unpack;
mod yaml;

// Vocabulary
mod environment;
mod error;
mod event;
mod finding;

pub use cli::run;
