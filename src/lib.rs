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
mod supervise;

// Things
mod dsh;
mod launcher;
mod provider;
mod service;
mod settings;

// Mechanisms
mod config;
mod context;
mod disk;
mod http;
mod layout;
mod lock;
mod os;
mod yaml;

// Vocabulary
mod environment;
mod error;
mod event;
mod finding;

pub use cli::run;
