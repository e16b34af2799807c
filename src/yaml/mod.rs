//! Edits YAML text and keeps every byte that the edit does not concern.
