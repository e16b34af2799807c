//! Dates as pages write them.

use jiff::civil::Date;
use jiff::fmt::rfc2822;

use crate::sys::text::iso_date;

/// In English, German, French, Spanish, Italian, Portuguese, Dutch, Polish and Russian, as dates spell them.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero gennaio janeiro januari stycznia января",
    "february februar février febrero febbraio fevereiro februari lutego февраля",
    "march märz mrz mars marzo março maart marca марта",
    "april avril abril aprile kwietnia апреля",
    "may mai mayo maggio maio mei maja мая",
    "june juni juin junio giugno junho czerwca июня",
    "july juli juillet julio luglio julho lipca июля",
    "august août agosto augustus sierpnia августа",
    "september septembre septiembre settembre setembro września сентября",
    "october oktober octobre octubre ottobre outubro października октября",
    "november novembre noviembre novembro listopada ноября",
    "december dezember décembre diciembre dicembre dezembro grudnia декабря",
];
/// A year outside these is a placeholder, or no year.
const YEARS: std::ops::RangeInclusive<i16> = 1971..=2100;

/// The first date in a short text, as ISO 8601. One that could be read two ways, such as 3/4/2024, is none.
pub fn date(text: &str) -> Option<String> {
    let text = text.trim();
    if text.bytes().filter(u8::is_ascii_digit).count() <= "2024".len() {
        return None;
    }
    let has_real_year =
        |iso: &String| iso.get(..4).and_then(|year| year.parse().ok()).is_some_and(|it| YEARS.contains(&it));
    let in_mail_format = || iso_date(&rfc2822::parse(text).ok()?.strftime("%FT%T%:z").to_string());
    iso_date(text).or_else(in_mail_format).or_else(|| Some(in_words(text)?.to_string())).filter(has_real_year)
}

/// A run of digits or of letters, with what stands between it and the next.
struct DateToken<'a> {
    text: &'a str,
    gap: &'a str,
}

fn in_words(text: &str) -> Option<Date> {
    let text = text.to_lowercase();
    tokens(&text).windows(3).find_map(|three| {
        let [first, second, third] = [&three[0], &three[1], &three[2]];
        let is_joined_by = |gaps: &[&str]| gaps.contains(&first.gap) && second.gap == first.gap;
        let is_chinese = matches!(first.gap.trim(), "年" | "년") && matches!(second.gap.trim(), "月" | "월");
        let could_be_month = |token: &DateToken| token.number().is_some_and(|number| number <= 12);
        let (year, month, day) = match () {
            _ if first.year().is_some() && (is_chinese || is_joined_by(&["-", "/", "."])) => {
                (first, second.number().or(second.month())?, third)
            }
            _ if first.month().is_some() && second.number().is_some() => (third, first.month()?, second),
            _ if second.month().is_some() => (third, second.month()?, first),
            _ if !is_joined_by(&["-", "/", "."]) => return None,
            _ if !could_be_month(second) => (third, first.number()?, second),
            _ if !could_be_month(first) || first.gap == "." || first.text == second.text => {
                (third, second.number()?, first)
            }
            _ => return None,
        };
        Date::new(year.year()?, month, day.number()?).ok()
    })
}

fn tokens(text: &str) -> Vec<DateToken<'_>> {
    // Chinese and Korean write their words for year and month between the numbers.
    let is_gap = |letter: char| !letter.is_alphanumeric() || letter >= '\u{2e80}';
    let mut tokens = Vec::new();
    let mut rest = text.trim_start_matches(is_gap);
    while let Some(first) = rest.chars().next() {
        let is_other = |letter: char| is_gap(letter) || letter.is_ascii_digit() != first.is_ascii_digit();
        let (text, after) = rest.split_at(rest.find(is_other).unwrap_or(rest.len()));
        rest = after.trim_start_matches(is_gap);
        if !matches!(text, "st" | "nd" | "rd" | "th" | "of" | "de" | "er") {
            tokens.push(DateToken { text, gap: &after[..after.len() - rest.len()] });
        }
    }
    tokens
}

impl DateToken<'_> {
    fn number(&self) -> Option<i8> {
        self.text.parse().ok().filter(|_| self.text.len() <= 2)
    }

    fn year(&self) -> Option<i16> {
        self.text.parse().ok().filter(|year| YEARS.contains(year))
    }

    fn month(&self) -> Option<i8> {
        let names_it =
            |(names, _): &(&str, i8)| self.text.len() >= 3 && names.split(' ').any(|it| it.starts_with(self.text));
        MONTHS.into_iter().zip(1..).find(names_it).map(|(_, number)| number)
    }
}

#[cfg(test)]
mod tests {
    use super::date;

    #[test]
    fn a_date_is_found_in_its_usual_forms() {
        for text in [
            "2024-03-14",
            "By Ann | March 14th, 2024 at 5pm",
            "14 Mar 2024",
            "2024年3月14日 10:00",
            "14.3.2024",
            "3/14/2024",
            "Donnerstag, 14. März 2024",
            "14 de marzo de 2024",
            "14 марта 2024 г.",
        ] {
            assert_eq!(date(text).as_deref(), Some("2024-03-14"), "{text}");
        }
        assert_eq!(date("Thu, 14 Mar 2024 10:00:00 GMT").unwrap(), "2024-03-14T10:00:00+00:00");
        assert_eq!(date("2024-03-14T10:00:00.25+0800").unwrap(), "2024-03-14T10:00:00+08:00");
    }

    #[test]
    fn nothing_is_made_up() {
        for text in ["3/4/2024", "2 days ago", "March 2024", "0001-01-01T00:00:00Z", "1.2.3", "February 30, 2024", ""] {
            assert_eq!(date(text), None, "{text}");
        }
    }
}
