//! What a mistyped name was probably meant to be.

const LONGEST_NAME: usize = 100;
const LIKE_ENOUGH: f64 = 0.8;

pub fn closest<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = (word.len() <= LONGEST_NAME).then(|| word.to_lowercase())?;
    let scored = names.into_iter().map(|name| (strsim::jaro_winkler(&word, &name.to_lowercase()), name));
    scored.filter(|(likeness, _)| *likeness >= LIKE_ENOUGH).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
