//! One read-only pass over everything that can be wrong.
