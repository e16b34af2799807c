//! Questions for a person at a terminal.

use std::io::{IsTerminal, Read, Write};

use super::Console;
use crate::config::MAX_CREDENTIAL_BYTES;
use crate::error::{Error, Result};

/// Enter means yes. With no person there to answer, it is no.
pub fn confirm(console: &Console, question: &str) -> bool {
    if !std::io::stdin().is_terminal() || !console.is_watched() {
        return false;
    }
    // An empty outcome ends the live line, which would draw over the question.
    console.outcome(&(), String::new);
    if write!(std::io::stderr(), "{question} [Y/n] ").is_err() {
        return false;
    }
    let answer = std::io::stdin().lines().next().and_then(Result::ok);
    answer.is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}

/// Typed unseen at a terminal, or else all of stdin.
pub fn secret(label: &str) -> Result<String> {
    let stdin = std::io::stdin();
    let terminal = console::Term::stderr();
    let read = if stdin.is_terminal() && terminal.is_term() {
        terminal.write_str(&format!("{label} (not shown): ")).and_then(|()| terminal.read_secure_line())
    } else {
        std::io::read_to_string(stdin.lock().take(2 * MAX_CREDENTIAL_BYTES as u64))
    };
    let typed = read.map_err(|cause| Error::io("read the secret", &cause))?;
    // Windows PowerShell begins what it pipes with a byte order mark.
    Ok(typed.trim_start_matches('\u{feff}').to_owned())
}
