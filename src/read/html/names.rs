//! The words in class names and ids.

/// Classes that begin so tell an element's state or its subject, not what it is.
const MODIFIERS: [&str; 6] = ["has-", "no-", "with-", "is-", "tag-", "category-"];

/// `siteFooter main-nav` gives `site footer main nav`.
pub fn words(names: &str) -> String {
    let is_modifier = |name: &str| MODIFIERS.iter().any(|start| name.starts_with(start)) || name.contains([':', '[']);
    let mut words = String::with_capacity(names.len());
    for name in names.split_ascii_whitespace().filter(|name| !is_modifier(name)) {
        let mut previous = b' ';
        for letter in name.bytes() {
            let is_edge =
                !previous.is_ascii_alphanumeric() || (previous.is_ascii_lowercase() && letter.is_ascii_uppercase());
            if letter.is_ascii_alphanumeric() {
                words.extend((is_edge && !words.is_empty()).then_some(' '));
                words.push(letter.to_ascii_lowercase().into());
            }
            previous = letter;
        }
    }
    words
}

/// Whether two lists of words, with spaces between them, have one in common.
pub fn shares(list: &str, words: &str) -> bool {
    words.split(' ').any(|word| lists(list, word))
}

pub fn lists(list: &str, word: &str) -> bool {
    // This runs for every class of every element. Searching is much faster than splitting, and few words are found.
    !word.is_empty() && list.contains(word) && list.split(' ').any(|entry| entry == word)
}
