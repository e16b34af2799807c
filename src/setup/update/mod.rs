//! Follows upstream without a new binary, and goes back.

pub(super) mod first;
pub mod follow;
mod pin;
mod revision;
mod switch;

pub(super) use self::switch::test_engines_again;
pub use self::switch::{Switched, refusal_behind, rollback, update};
