//! The folder that holds everything: its paths and locks, and the context that carries them.

pub mod builds;
pub mod cache;
pub mod command;
mod context;
mod layout;
pub mod lock;
pub mod running;
mod shell;

pub use self::context::Context;
pub use self::layout::{DEFAULT_PROFILE, Layout};
