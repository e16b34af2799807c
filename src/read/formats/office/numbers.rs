//! A stored number as its cell shows it. Dates become ISO 8601, since 3/4/24 means two days.

use ssfmt::ast::{DatePart, FormatPart};
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

/// Excel's own limit.
const MAX_CODE_BYTES: usize = 1024;
const SIGNIFICANT_DIGITS: usize = 15;
/// The first day after the year 9999.
const END_OF_DATES: f64 = 2_958_466.0;
const SECONDS_OF_DAY: f64 = 86_400.0;

/// Nothing stands for Excel's General.
#[derive(Clone, Default)]
pub struct CellFormat(Option<(NumberFormat, FormatOptions)>);

impl CellFormat {
    pub fn of(code: &str, date_system: DateSystem) -> Self {
        let parsed = (code.len() <= MAX_CODE_BYTES).then(|| NumberFormat::parse(code).ok()).flatten();
        let is_general = |format: &NumberFormat| {
            let mut parts = format.sections().iter().flat_map(|section| &section.parts);
            parts.all(|part| matches!(part, FormatPart::GeneralNumber | FormatPart::TextPlaceholder))
        };
        let format = parsed.filter(|format| !is_general(format)).map(|format| as_iso_date(&format).unwrap_or(format));
        Self(format.map(|format| (format, FormatOptions { date_system, ..FormatOptions::default() })))
    }

    /// The code of a format that a file only numbers.
    pub fn built_in_code(id: u32) -> &'static str {
        match id {
            // These depend on the computer's region. Its currency is not known here.
            5 | 6 | 41 | 42 => "#,##0",
            7 | 8 | 43 | 44 => "#,##0.00",
            32 | 33 => "h:mm:ss",
            27..=31 | 34..=36 | 50..=58 => "yyyy-mm-dd",
            47 => "mm:ss.0",
            _ => ssfmt::format_code_from_id(id).unwrap_or("General"),
        }
    }

    /// What is no number stays as it is.
    pub fn show(&self, stored: &str) -> String {
        let Some(value) = stored.trim().parse::<f64>().ok().filter(|value| value.is_finite()) else {
            return stored.to_owned();
        };
        self.formatted(value).unwrap_or_else(|| general(stored.trim(), value))
    }

    /// Nothing where the format would hide the value, or show a dash for zero.
    fn formatted(&self, value: f64) -> Option<String> {
        let (format, options) = self.0.as_ref()?;
        let range = if format.is_date_format() { 0.0..END_OF_DATES } else { -1e15..1e15 };
        // ssfmt rounds 23:59:59.9 up to midnight, but keeps the day.
        let value = if shows_day(format) { (value * SECONDS_OF_DAY).round() / SECONDS_OF_DAY } else { value };
        let shown = range.contains(&value).then(|| format.try_format(value, options).ok())??;
        // The spaces only line up a column.
        let shown = shown.split_whitespace().collect::<Vec<_>>().join(" ");
        // A format may mark a loss by its colour alone.
        let lacks_sign = value < 0.0 && !shown.contains(['-', '−', '(', '△', '▲']);
        shown.contains(char::is_alphanumeric).then(|| if lacks_sign { format!("-{shown}") } else { shown })
    }
}

/// Without the noise of binary fractions, as in 0.30000000000000004.
fn general(stored: &str, value: f64) -> String {
    if stored.bytes().all(|digit| digit.is_ascii_digit()) {
        return stored.to_owned();
    }
    let rounded: f64 = format!("{value:.0$e}", SIGNIFICANT_DIGITS - 1).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-9..1e21).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:E}") }
}

fn shows_day(format: &NumberFormat) -> bool {
    format.sections().iter().any(|section| section.parts.contains(&FormatPart::DatePart(DatePart::Day2)))
}

/// The ISO form of a format that shows a day or a month, as exact as that is.
fn as_iso_date(format: &NumberFormat) -> Option<NumberFormat> {
    use DatePart::*;
    let parts = &format.sections().first()?.parts;
    let shows = |wanted: &[DatePart]| wanted.iter().any(|part| parts.contains(&FormatPart::DatePart(*part)));
    let date = match () {
        _ if shows(&[Day, Day2]) => "yyyy-mm-dd",
        _ if shows(&[Month, Month2, MonthAbbr, MonthFull]) && shows(&[Year2, Year3, Year4]) => "yyyy-mm",
        _ => return None,
    };
    let time = match () {
        _ if shows(&[Second, Second2]) => " hh:mm:ss",
        _ if shows(&[Hour, Hour2]) => " hh:mm",
        _ => "",
    };
    NumberFormat::parse(&format!("{date}{time}")).ok()
}
