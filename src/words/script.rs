//! Where words begin and end, in scripts with spaces and without.

use unicode_normalization::char::is_combining_mark;

/// A script that does not set its words apart gives overlapping pairs of characters.
pub fn of_folded(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|letter: char| !is_in_word(letter));
        let first = rest.chars().next()?;
        let (word, skipped) = if is_unspaced(first) { leading_pair(rest) } else { leading_word(rest) };
        rest = &rest[skipped..];
        Some(word)
    })
}

/// With the number of bytes to skip for the next.
fn leading_word(text: &str) -> (&str, usize) {
    let end = text.find(|letter: char| !is_in_word(letter) || is_unspaced(letter)).unwrap_or(text.len());
    (&text[..end], end)
}

/// With the number of bytes to skip for the next, which overlaps this one.
fn leading_pair(text: &str) -> (&str, usize) {
    let run = text.char_indices().take_while(|(_, letter)| is_unspaced(*letter));
    let mut ends = run.map(|(at, letter)| at + letter.len_utf8());
    let first = ends.next().unwrap_or(text.len());
    let second = ends.next().unwrap_or(first);
    let is_last = ends.next().is_none();
    (&text[..second], if is_last { second } else { first })
}

pub fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || (!letter.is_ascii() && is_combining_mark(letter))
}

/// Also the underscore, which joins the words of a name.
pub fn is_in_spaced_word(letter: char) -> bool {
    (is_in_word(letter) && !is_unspaced(letter)) || letter == '_'
}

/// Korean has spaces, but joins its particles to the word.
pub fn is_unspaced(letter: char) -> bool {
    let is_in_script = matches!(letter,
        '\u{0e00}'..='\u{0eff}' // Thai and Lao
        | '\u{1000}'..='\u{109f}' // Burmese
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3040}'..='\u{30ff}' // Kana
        | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}' // Chinese
        | '\u{ac00}'..='\u{d7af}' // Korean
    );
    is_in_script && is_in_word(letter)
}

/// The words within names such as `LimitRequestBody` and `parseURLQuery`.
pub fn words_in_names(text: &str) -> String {
    let mut words = String::new();
    for name in text.as_bytes().split(|byte| !byte.is_ascii_alphabetic()) {
        let starts_word = |&at: &usize| {
            let follows_acronym =
                at > 1 && name.get(at + 1..at + 3).is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
            name[at].is_ascii_uppercase() && (name[at - 1].is_ascii_lowercase() || follows_acronym)
        };
        if (1..name.len()).any(|at| starts_word(&at)) {
            for (at, letter) in name.iter().enumerate() {
                words.extend((at == 0 || starts_word(&at)).then_some(' '));
                words.push(letter.to_ascii_lowercase().into());
            }
        }
    }
    words
}
