//! A proxy's address, as SearXNG can use it.

use url::Url;

use crate::error::{Code, Error, Result};
use crate::sys::http;
use crate::sys::logins::MASK;

const SCHEMES: [&str; 5] = ["http", "https", "socks4", "socks5", "socks5h"];
const MAX_LENGTH: usize = 2000;

pub struct Proxy(Url);

impl Proxy {
    /// No error repeats the address.
    pub fn parse(given: &str) -> Result<Self> {
        let refuse = |message: &str, hint: &str| Err(Error::new(Code::Usage, message, hint).with_option("proxy"));
        let given = given.trim();
        let is_bare = |url: &Url| url.path().len() <= 1 && url.query().or(url.fragment()).is_none();
        let is_one_word = given.len() <= MAX_LENGTH && !given.contains(char::is_whitespace);
        let Some(url) = http::parse_proxy(given).filter(|url| is_one_word && is_bare(url)) else {
            let hint = "write it as http://host:port or socks5h://user:password@host:port, \
                        with %23, %2F and %3F for #, / and ? in a password";
            return refuse("that is not the address of a proxy", hint);
        };
        if !SCHEMES.contains(&url.scheme()) {
            return refuse("SearXNG cannot use that kind of proxy", &format!("use one of {}", SCHEMES.join(", ")));
        }
        if url.port_or_known_default().is_none_or(|port| port == 0) {
            return refuse("the proxy's address has no port", "add it, as in socks5h://127.0.0.1:1080");
        }
        if url.password().unwrap_or(url.username()) == MASK {
            return refuse("the password in that address is masked", "write the real password in place of ***");
        }
        Ok(Self(url))
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }

    pub fn has_secret(&self) -> bool {
        self.as_str().contains('@')
    }
}
