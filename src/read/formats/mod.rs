//! Office files, books, tables and notebooks as documents.
//!
//! A server's label for such a file is often wrong, so its content decides what it is.

mod archive;
pub mod csv;
mod epub;
mod grid;
pub mod notebook;
mod office;
mod remarks;
mod transplant;
mod xml;

use self::archive::Archive;
use super::document::Document;
use crate::error::Result;

/// A zip file, of whichever format it holds.
pub fn of_archive(body: &[u8]) -> Result<Document> {
    let archive = Archive::open(body)?;
    if epub::is_in(&archive) { epub::convert(&archive) } else { office::convert(&archive) }
}
