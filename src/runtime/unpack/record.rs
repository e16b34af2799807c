//! The digests that a wheel lists in its RECORD. The wheel itself is verified, so its files need no second hashing.

use std::collections::HashMap;
use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::archive::{Archive, Content};
use crate::error::Result;
use crate::sys::disk;

/// Each file's SHA-256 in hex and its size, by its name in the wheel.
#[derive(Default)]
pub struct WheelRecord(HashMap<String, (String, u64)>);

impl WheelRecord {
    pub fn of(wheel: &Archive) -> Result<Self> {
        let mut text = String::new();
        wheel.walk_zip(&mut |name, content| {
            // A wheel may hold the RECORD of a package that it has copied, in a deeper folder.
            if let (Some((top, "RECORD")), Content::File { data, .. }) = (name.split_once('/'), content)
                && top.ends_with(".dist-info")
            {
                text = io::read_to_string(data.take(disk::MAX_TEXT_BYTES)).unwrap_or_default();
            }
            Ok(())
        })?;
        Ok(Self::parse(&text))
    }

    /// A line that is not `name,sha256=…,size` is left out, and that file is then hashed.
    fn parse(text: &str) -> Self {
        let entry = |line: &str| {
            let (name, rest) = line.split_once(",sha256=")?;
            let (digest, size) = rest.split_once(',')?;
            let digest = URL_SAFE_NO_PAD.decode(digest).ok().filter(|bytes| bytes.len() == 32)?;
            Some((name.to_owned(), (hex::encode(digest), size.parse().ok()?)))
        };
        Self(text.lines().filter_map(entry).collect())
    }

    pub fn digest_of(&self, name: &str, size: u64) -> Option<&str> {
        self.0.get(name).filter(|(_, listed)| *listed == size).map(|(digest, _)| digest.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::digest;

    #[test]
    fn only_a_sound_line_with_the_files_size_gives_its_digest() {
        let empty = "47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU";
        let record =
            WheelRecord::parse(&format!("a.py,sha256={empty},0\r\nb.py,md5={empty},0\nc.py,sha256=AAAA,0\nRECORD,,"));
        assert_eq!(record.digest_of("a.py", 0), Some(digest::of_bytes(b"").as_str()));
        assert_eq!([("a.py", 1), ("b.py", 0), ("c.py", 0)].map(|(name, size)| record.digest_of(name, size)), [None; 3]);
    }
}
