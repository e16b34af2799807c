//! The HTTP client of the whole program: downloads, searches and pages share its connections, proxy rule and trust.

pub mod authorities;
mod client;
mod connect;
mod forward;
mod head;
mod host;
pub mod proxy;
pub mod redirect;
mod retry_after;
pub mod tls;
mod tunnel;

use url::Url;

pub use self::client::{HttpClient, HttpRequest, HttpTimeouts, was_cut};
pub use self::connect::UnknownProxy;
pub use self::host::{is_in_domain, is_loopback};
pub use self::proxy::*;
pub use self::retry_after::retry_after;
pub use self::tunnel::Tunnel;

pub const USER_AGENT: &str = concat!("searxng-bootstrap/", env!("CARGO_PKG_VERSION"));

/// The address without its credentials and query, for messages.
pub fn shown(url: &Url) -> String {
    let mut url = url.clone();
    let _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    url.into()
}
