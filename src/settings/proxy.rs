//! The proxy of a profile: that of its settings, else the one picked up from the environment. See docs/proxy.md.

mod address;
mod in_force;
mod picked_up;
mod routes;

pub use self::address::Proxy;
pub use self::in_force::{ProxyInForce, ProxySource, identity, rule};
pub use self::picked_up::{
    ambient, follow_as_server, follow_for_search, for_launcher, pick_up, pick_up_anew, pick_up_as_server, picked_up,
    set_direct,
};
pub use self::routes::{ALL, remove, routes, write};
pub use crate::sys::http::Route;
