//! The real binary against real SearXNG and loopback servers. `scripts/test` runs these.
#![cfg(unix)]

mod dsh;
mod engines;
mod install;
mod platforms;
mod provider;
mod server;
mod support;
