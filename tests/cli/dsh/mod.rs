//! The real DSH, with a mock model. `scripts/setup-dsh` installs it.

mod browser;
mod card;
mod card_faults;
mod card_first_run;
mod card_instance;
mod card_keyboard;
mod card_truth;
pub mod host;
mod model;
mod next;
mod permissions;
mod processes;
mod profiles;
mod proxy;
mod reading;
mod texts;
mod turns;
mod web;
