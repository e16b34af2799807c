//! All unsafe and per-system code. Each system's file offers the same functions.
#![allow(unsafe_code)]

mod trim;
mod watch;
pub use trim::{trim_code_pages, trim_heap};
pub use watch::watch_removal;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;
