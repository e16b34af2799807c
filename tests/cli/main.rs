//! The real binary against real SearXNG and loopback servers. `scripts/test` runs these.
#![cfg(unix)]

mod dsh;
mod engines;
mod platforms;
mod provider;
mod support;
