//! What the JSON and the TOML editor have in common.

#[derive(Clone, Copy)]
pub enum Syntax {
    /// With comments and trailing commas.
    Json,
    Toml,
}

pub struct SyntaxError {
    pub offset: usize,
    pub message: String,
}

pub struct Insertion {
    pub offset: usize,
    /// With `\n` for line ends.
    pub text: String,
}
