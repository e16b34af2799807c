//! Which of a query's words and phrases a text has, in a form to show to the one who asked.

use super::term::{Term, TermKind};

const MAX_LISTED: usize = 12;
const MAX_SHOWN_CHARS: usize = 120;

#[derive(Default)]
pub struct Coverage {
    found: Vec<String>,
    lacking: Vec<String>,
}

impl Coverage {
    /// Each term of a query, in order, with whether the text has it.
    pub fn new<'a>(terms: impl Iterator<Item = (&'a Term, bool)>) -> Self {
        let terms: Vec<_> = terms.filter(|(term, _)| !term.is_part).collect();
        let mut coverage = Self::default();
        for typed in terms.chunk_by(|(before, _), (after, _)| before.position == after.position) {
            // A name such as `os.path` stands for the words in it.
            let count = if typed[0].0.kind == TermKind::Literal { 1 } else { typed.len() };
            typed[..count].chunk_by(|(before, _), (after, _)| overlap(before, after)).for_each(|run| coverage.add(run));
        }
        coverage
    }

    /// `place` completes "Not …", as "on the page" does. Nothing if the text has all of the query.
    pub fn notice(&self, place: &str) -> Option<String> {
        let is_little = !self.found.is_empty() && self.found.len() <= self.lacking.len();
        let only = if is_little { format!(" Only {} matched.", listed(&self.found)) } else { String::new() };
        (!self.lacking.is_empty()).then(|| format!("Not {place}: {}.{only}", listed(&self.lacking)))
    }

    /// One term, or the overlapping pairs of a run of characters.
    fn add(&mut self, run: &[(&Term, bool)]) {
        if let [(term, is_found)] = run {
            let list = if *is_found { &mut self.found } else { &mut self.lacking };
            return list.extend((!term.is_common()).then(|| term.shown().to_owned()));
        }
        // Most pairs straddle two words, so a character counts as found if either of its pairs is.
        let pairs = run.iter().map(|(term, _)| term.text.chars());
        let letters: Vec<_> = run[0].0.text.chars().take(1).chain(pairs.filter_map(Iterator::last)).collect();
        let is_found = |at: usize| run[at.saturating_sub(1)..run.len().min(at + 1)].iter().any(|(_, found)| *found);
        let places: Vec<_> = (0..letters.len()).collect();
        for word in places.chunk_by(|a, b| is_found(*a) == is_found(*b)).filter(|word| word.len() > 1) {
            let list = if is_found(word[0]) { &mut self.found } else { &mut self.lacking };
            list.push(word.iter().map(|&at| letters[at]).collect());
        }
    }
}

fn overlap(before: &Term, after: &Term) -> bool {
    let is_pair = |term: &Term| term.kind == TermKind::Characters && term.text.chars().count() == 2;
    is_pair(before) && is_pair(after) && before.text.chars().last() == after.text.chars().next()
}

fn listed(words: &[String]) -> String {
    let quoted = words.iter().take(MAX_LISTED).map(|word| match word.chars().count() > MAX_SHOWN_CHARS {
        true => format!("\"{word:.MAX_SHOWN_CHARS$}…\""),
        false => format!("\"{word}\""),
    });
    let more = (words.len() > MAX_LISTED).then(|| format!("{} more", words.len() - MAX_LISTED));
    quoted.chain(more).collect::<Vec<_>>().join(", ")
}
