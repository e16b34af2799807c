//! Office files, books, tables and notebooks as documents.
