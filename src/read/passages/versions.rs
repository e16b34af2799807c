//! A range of versions in a query, as in "between 1.90 and 1.93", and the titles that fall within it.

use crate::words::version_number;

const RANGE_WORDS: [&str; 11] = ["to", "through", "thru", "until", "up to", "-", "–", "->", "~", "到", "至"];

pub struct VersionRange {
    first: Vec<u64>,
    last: Vec<u64>,
}

impl VersionRange {
    /// Of a folded query.
    pub fn of(query: &str) -> Option<Self> {
        let query = query.replace("..", " to ");
        let [first, last] = versions(&query).collect::<Vec<_>>()[..] else { return None };
        let (before, after) = query.split_once(first)?;
        let between = after.split_once(last)?.0.trim_end_matches('v').trim();
        let is_joined = RANGE_WORDS.iter().any(|word| between == *word || between.starts_with(&format!("{word} ")));
        let is_range = is_joined || before.contains("between") || query.contains("之间");
        let [first, last] = [first, last].map(numbers);
        is_range.then(|| Self { first: first.clone().min(last.clone()), last: first.max(last) })
    }

    /// A range that ends at 1.93 holds 1.93.1 too.
    pub fn holds_title(&self, title: &str) -> bool {
        let Some(version) = versions(title).next().map(numbers) else { return false };
        version >= self.first && version[..version.len().min(self.last.len())] <= *self.last
    }
}

fn versions(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    runs.filter_map(|run| version_number(run.trim_matches('.')))
}

fn numbers(version: &str) -> Vec<u64> {
    version.split('.').map(|number| number.parse().unwrap_or(u64::MAX)).collect()
}
