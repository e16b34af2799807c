//! The managed server: the Python that serves, its supervisor, and the service that keeps that running.

pub mod background;
pub mod choice;
pub mod failed_engines;
pub mod launcher;
pub mod mending;
pub mod service;
pub mod supervisor;
