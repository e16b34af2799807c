//! The header with which a server asks for a pause.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use ureq::http::{HeaderMap, header};

/// It is a number of seconds or a date. A date counts from the server's own clock, since ours may differ.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let date = |name| DateTimeParser::new().relaxed_weekday(true).parse_timestamp(text(name)?).ok();
    if let Ok(seconds) = text(header::RETRY_AFTER)?.parse() {
        return Duration::try_from_secs_f32(seconds).ok();
    }
    date(header::RETRY_AFTER)?.duration_since(date(header::DATE).unwrap_or_else(Timestamp::now)).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_seconds_or_a_date_by_the_servers_clock() {
        let seconds = |value: &str| {
            let pairs = [(header::RETRY_AFTER, value), (header::DATE, "Tue, 05 Mar 2024 10:00:00 GMT")];
            retry_after(&pairs.into_iter().map(|(name, value)| (name, value.parse().unwrap())).collect())
                .map(|pause| pause.as_secs())
        };
        assert_eq!([seconds("120"), seconds("Tue, 05 Mar 2024 10:02:00 GMT")], [Some(120); 2]);
        assert_eq!(["-1", "soon", "inf", "Tue, 05 Mar 2024 09:00:00 GMT"].map(seconds), [None; 4]);
    }
}
