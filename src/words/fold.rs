//! One spelling for the forms of a word that its readers take for the same.

use std::collections::HashMap;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::decompose_canonical;

/// Lower case, plain widths and single spaces, with no accents, and Chinese in its simplified characters.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !folded.is_empty() {
            folded.push(' ');
        }
        if word.is_ascii() {
            folded.push_str(word);
        } else {
            word.nfkc().flat_map(char::to_lowercase).for_each(|letter| push_plain(letter, &mut folded));
        }
    }
    folded.make_ascii_lowercase();
    folded
}

fn push_plain(letter: char, folded: &mut String) {
    match letter {
        'ß' => folded.push_str("ss"),
        'æ' => folded.push_str("ae"),
        'œ' => folded.push_str("oe"),
        'ø' => folded.push('o'),
        'ł' => folded.push('l'),
        'đ' => folded.push('d'),
        'ı' => folded.push('i'),
        'ς' => folded.push('σ'),
        'ё' => folded.push('е'),
        'أ' | 'إ' | 'آ' => folded.push('ا'),
        '‘' | '’' => folded.push('\''),
        '“' | '”' => folded.push('"'),
        '‐' | '−' => folded.push('-'),
        // Latin and Greek. In other scripts a mark often makes another letter.
        '\u{c0}'..='\u{3ff}' | '\u{1e00}'..='\u{1fff}' => {
            decompose_canonical(letter, |part| folded.extend(Some(part).filter(|part| !is_optional_mark(*part))));
        }
        '\u{3400}'..='\u{9fff}' => folded.push(*SIMPLIFIED.get(&letter).unwrap_or(&letter)),
        _ if is_optional_mark(letter) => {}
        _ => folded.push(letter),
    }
}

/// Accents, and the vowel points that Hebrew and Arabic mostly leave out.
fn is_optional_mark(letter: char) -> bool {
    matches!(letter, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{5c1}' | '\u{5c2}' | '\u{640}' | '\u{64b}'..='\u{65f}')
}

/// From OpenCC's table of traditional characters.
static SIMPLIFIED: LazyLock<HashMap<char, char>> = LazyLock::new(|| {
    // As a constant, so that the library's other tables stay out of the binary.
    const TABLE: &str = hanconv::RawDictionary::TSCharacters.text();
    let pair = |line: &str| {
        let (traditional, simplified) = line.split_once('\t')?;
        Some((traditional.parse().ok()?, simplified.chars().next()?))
    };
    TABLE.lines().filter_map(pair).collect()
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_of_a_word_fold_to_one() {
        for (written, folded) in [
            ("São  Paulo\n", "sao paulo"),
            ("Sa\u{303}o", "sao"),
            ("Straße İzmir Łódź", "strasse izmir lodz"),
            ("Tiếng Việt", "tieng viet"),
            ("ＲＵＳＴ ﬁle", "rust file"),
            ("機器學習", "机器学习"),
            ("Ёлки Йод", "елки йод"),
            ("ΟΔΌΣ οδός", "οδοσ οδοσ"),
            ("ｶﾞｽ 김치", "ガス 김치"),
            ("كَتَبَ", "كتب"),
        ] {
            assert_eq!(fold(written), folded);
        }
    }
}
