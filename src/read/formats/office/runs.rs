//! A paragraph's text, from its runs. Office splits a run anywhere, so neighbours that look alike are joined first.

use url::Url;

use crate::read::document::{Text, subscript, superscript};
use crate::sys::text::single_spaced;

/// What of a run's formatting changes its meaning.
#[derive(Clone, Default, PartialEq)]
pub struct RunStyle {
    pub baseline: Baseline,
    pub is_struck: bool,
    pub link: Option<Url>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Baseline {
    #[default]
    Normal,
    Raised,
    Lowered,
}

#[derive(Default)]
pub struct Runs(Vec<(RunStyle, String)>);

impl Baseline {
    /// From a `vertAlign` of Word or Excel.
    pub fn named(name: &str) -> Self {
        match name {
            "superscript" => Self::Raised,
            "subscript" => Self::Lowered,
            _ => Self::Normal,
        }
    }
}

impl Runs {
    pub fn push(&mut self, text: &str, style: &RunStyle) {
        match self.0.last_mut() {
            Some((last_style, last)) if last_style == style => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push((style.clone(), text.to_owned())),
        }
    }

    pub fn push_plain(&mut self, text: &str) {
        self.push(text, &RunStyle::default());
    }

    pub fn into_text(self) -> Text {
        let mut text = Text::default();
        for (style, words) in self.0 {
            let start = text.len();
            let core = words.trim();
            match style.baseline {
                Baseline::Raised if !core.is_empty() => text.push(&words.replacen(core, &superscript(core), 1)),
                Baseline::Lowered if !core.is_empty() => text.push(&words.replacen(core, &subscript(core), 1)),
                _ => text.push(&words),
            }
            if let Some(url) = &style.link {
                text.link(start, url);
            }
            if style.is_struck {
                text.mark(start, "~~");
            }
        }
        text
    }
}

/// A comment, as it stands beside the text that it is about. `author` may be empty.
pub fn comment(author: &str, text: &str) -> String {
    match single_spaced(author).as_str() {
        "" => format!("[comment: {}]", single_spaced(text)),
        author => format!("[comment by {author}: {}]", single_spaced(text)),
    }
}
