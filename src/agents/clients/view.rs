//! What the parsers see of a client's file, and the way back from an offset in it to the file's bytes.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

const BOM: &[u8] = "\u{feff}".as_bytes();
/// No setting that is read here is this long.
const MIN_SKIPPED_BYTES: usize = 16 << 10;
const STAND_IN: &str = "0";

pub struct ParserView {
    pub text: String,
    /// Where a value was left out of `text`, and by how many bytes the file is longer for it.
    gaps: Vec<(usize, usize)>,
}

impl ParserView {
    /// Blanks the byte order mark and masks what is not UTF-8, such as a comment in a Windows code page.
    pub fn of_text(bytes: &[u8]) -> Self {
        let body = bytes.strip_prefix(BOM).unwrap_or(bytes);
        let mut text = " ".repeat(bytes.len() - body.len());
        for chunk in body.utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        Self { text, gaps: Vec::new() }
    }

    /// Also leaves out the long values beside `key`. Claude Code keeps many megabytes of history there.
    pub fn of_json(bytes: &[u8], key: &str) -> Self {
        let mut kept = Vec::new();
        let mut gaps = Vec::new();
        let mut position = 0;
        for (start, length) in long_values(bytes, key) {
            kept.extend(&bytes[position..start]);
            gaps.push((kept.len(), length - STAND_IN.len()));
            kept.extend(STAND_IN.as_bytes());
            position = start + length;
        }
        kept.extend(&bytes[position..]);
        mask_surrogates(&mut kept);
        Self { gaps, ..Self::of_text(&kept) }
    }

    pub fn file_offset(&self, offset: usize) -> usize {
        let earlier = self.gaps.iter().filter(|(start, _)| *start < offset);
        offset + earlier.map(|(_, missing)| missing).sum::<usize>()
    }
}

/// The start and length of each, in order. A file with comments or mistakes has none, and is parsed whole.
fn long_values(bytes: &[u8], key: &str) -> Vec<(usize, usize)> {
    let body = bytes.strip_prefix(BOM).unwrap_or(bytes);
    let members: BTreeMap<String, &RawValue> = serde_json::from_slice(body).unwrap_or_default();
    let others = members.iter().filter(|(name, _)| *name != key).map(|(_, value)| value.get());
    let long = others.filter(|value| value.len() >= MIN_SKIPPED_BYTES);
    let mut places: Vec<_> = long.map(|value| (value.as_ptr().addr() - bytes.as_ptr().addr(), value.len())).collect();
    places.sort_unstable();
    places
}

/// JavaScript writes half of a cut emoji as a lone `\ud83d`, which no Rust string can hold.
fn mask_surrogates(json: &mut [u8]) {
    let mut position = 0;
    while position < json.len() {
        position += match &json[position..] {
            [b'\\', b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'b' | b'A'..=b'B', _, _, rest @ ..]
                if starts_with_low_surrogate(rest) =>
            {
                r"\ud83d\ude00".len()
            }
            [b'\\', b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'f' | b'A'..=b'F', ..] => {
                json[position + 2] = b'e';
                2
            }
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
}

fn starts_with_low_surrogate(json: &[u8]) -> bool {
    matches!(json, [b'\\', b'u', b'd' | b'D', b'c'..=b'f' | b'C'..=b'F', ..])
}
