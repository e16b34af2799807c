//! The spelling in which a quotation is compared with a page: it ignores case and spacing, and nothing else.

use unicode_normalization::UnicodeNormalization;

use super::script::is_in_spaced_word;

/// What our Markdown adds to a page's own text.
const MARKS: [(&str, &str); 4] = [("**", ""), ("~~", ""), ("`", ""), ("\\|", "|")];

/// A text that is looked for as it is written.
#[derive(Clone)]
pub struct Quotation {
    pub spelling: String,
    /// It was copied from our Markdown, or is code, so the page keeps its marks too.
    has_marks: bool,
}

/// A page's text in that spelling, put together from its pieces.
#[derive(Default)]
pub struct Spelling {
    pub text: String,
    follows_space: bool,
}

impl Quotation {
    pub fn new(text: &str) -> Self {
        let mut spelling = Spelling::default();
        spelling.push(text);
        Self { spelling: spelling.text, has_marks: MARKS.iter().any(|(mark, _)| text.contains(mark)) }
    }

    /// Adds a piece of Markdown to the text that this is looked for in.
    pub fn spell(&self, markdown: &str, spelling: &mut Spelling) {
        if self.has_marks || !markdown.contains(['*', '~', '`', '\\']) {
            return spelling.push(markdown);
        }
        spelling.push(&MARKS.iter().fold(markdown.to_owned(), |text, (mark, plain)| text.replace(mark, plain)));
    }
}

impl Spelling {
    pub fn push(&mut self, text: &str) {
        match text.is_ascii() {
            true => text.chars().for_each(|letter| self.push_letter(letter.to_ascii_lowercase())),
            false => text.nfc().flat_map(char::to_lowercase).for_each(|letter| self.push_letter(letter)),
        }
    }

    /// A space is kept only where leaving it out would make another word, name or flag.
    fn push_letter(&mut self, letter: char) {
        if letter.is_whitespace() {
            self.follows_space = true;
            return;
        }
        // Typesetting changes these, and a keyboard has only the plain ones.
        let letter = match letter {
            '‘' | '’' => '\'',
            '“' | '”' => '"',
            '‐' | '‑' => '-',
            'ς' => 'σ',
            _ => letter,
        };
        let joins = |letter: char| is_in_spaced_word(letter) || matches!(letter, '.' | '-');
        if std::mem::take(&mut self.follows_space) && joins(letter) && self.text.ends_with(joins) {
            self.text.push(' ');
        }
        self.text.push(letter);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_case_and_spacing_are_ignored() {
        for (wanted, page, is_found) in [
            ("Max  Size", "the max\nsize.", true),
            ("f(a,b) = 1", "F(a, b)=1", true),
            ("水温是八十度", "水温是\n八十度", true),
            ("use foo now", "use `foo` **now**", true),
            ("use `foo`", "use `foo`", true),
            ("don't", "Don’t", true),
            ("café", "CAFE\u{301}", true),
            ("**kwargs", "kwargs", false),
            ("cafe", "café", false),
            ("機器", "机器", false),
            ("therapist", "the rapist", false),
            (".net", "the end. Networks", false),
        ] {
            let quotation = Quotation::new(wanted);
            let mut spelling = Spelling::default();
            quotation.spell(page, &mut spelling);
            assert_eq!(spelling.text.contains(&quotation.spelling), is_found, "{wanted}");
        }
    }
}
