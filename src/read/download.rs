//! A download's bytes as text, by the order of the HTML standard.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use super::Download;
use crate::read::html;

const MAX_DETECTED_BYTES: usize = 1 << 20;

/// A byte order mark overrides the encoding that is given to `decode`.
pub fn decode(Download { content_type, body, .. }: &Download) -> Cow<'_, str> {
    let declared = charset(content_type).or_else(|| html::declared_encoding(body));
    declared.unwrap_or_else(|| undeclared(body)).decode(body).0
}

fn charset(content_type: &str) -> Option<&'static Encoding> {
    let lower = content_type.to_ascii_lowercase();
    let label = lower.split(';').find_map(|parameter| parameter.trim().strip_prefix("charset="))?;
    Encoding::for_label_no_replacement(label.trim().trim_matches(['"', '\'']).as_bytes())
}

/// Excel saves CSV in the system's own encoding, and has no way to name it.
fn undeclared(body: &[u8]) -> &'static Encoding {
    let ascii = Encoding::ascii_valid_up_to(body);
    if str::from_utf8(&body[ascii..]).is_ok() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&body[..body.len().min(ascii + MAX_DETECTED_BYTES)], false);
    detector.guess(None, Utf8Detection::Allow)
}
