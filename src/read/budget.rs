//! How much text a reply may hold.

use crate::error::{Code, Error, Result};

pub const DEFAULT_CHARS: usize = 8_000;
pub const MAX_CHARS: usize = 1_000_000;
/// Kept free for the notice that a reply was shortened.
const NOTICE_BYTES: usize = 200;

#[derive(Clone, Copy)]
pub struct Budget {
    chars: usize,
    /// For a client that would cut a longer reply without a word.
    max_bytes: Option<usize>,
}

impl Budget {
    pub fn new(max_chars: Option<usize>, max_bytes: Option<usize>) -> Result<Self> {
        let chars = max_chars.unwrap_or(DEFAULT_CHARS);
        if !(1..=MAX_CHARS).contains(&chars) {
            let hint = "leave it out, or read a longer page in parts with the offset";
            return Err(Error::new(
                Code::InvalidQuery,
                format!("the budget must be from 1 to {MAX_CHARS} characters"),
                hint,
            ));
        }
        Ok(Self { chars, max_bytes })
    }

    /// Makes a reply for a number of characters, and again for fewer until its bytes fit. Says whether that was needed.
    pub fn spend<T>(self, make: impl Fn(usize) -> T, bytes_of: impl Fn(&T) -> usize) -> (T, bool) {
        let mut reply = make(self.chars);
        let Some(max_bytes) = self.max_bytes.map(|bytes| bytes - NOTICE_BYTES) else { return (reply, false) };
        let mut chars = self.chars;
        loop {
            let bytes = bytes_of(&reply);
            if bytes <= max_bytes || chars == 1 {
                return (reply, chars < self.chars);
            }
            // A little under the proportion, since some of the bytes are not the text's.
            chars = (chars.min(bytes) * (max_bytes / 20 * 19) / bytes).max(1);
            reply = make(chars);
        }
    }
}

/// `way_on` tells how to get the rest.
pub fn shortened(way_on: &str) -> String {
    format!("This reply is shorter than was asked for, because clients cut longer ones. {way_on}")
}
