//! Comma-, semicolon-, tab- or bar-separated values as a table. Each value stays as it is written.

use std::collections::HashMap;

use csv::{ReaderBuilder, StringRecord};

use super::grid::{Grid, GridSize};
use crate::read::document::{Builder, Document};
use crate::read::download::CSV;

/// Of two that fit equally well, the later wins: a comma is also a decimal sign.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const SAMPLED_RECORDS: usize = 100;
const SAMPLED_BYTES: usize = 1 << 20;
const MIN_RECORDS_OF_UNLABELLED: usize = 3;
const TOO_LARGE: &str = "The file is too large for a table, so its lines are given as they are.";
const UNCLOSED_QUOTE: &str = "The file has a quotation mark that is never closed, so its lines are given as they are.";

/// How well a separator splits the start of a text.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SeparatorFit {
    /// How many records have the commonest number of fields, of those that have several.
    regular_records: usize,
    separator_rank: usize,
    records: usize,
}

pub fn convert(text: &str) -> Document {
    let mut builder = Builder::default();
    let notice = match grid(text) {
        Ok(grid) => {
            grid.write(&mut builder);
            None
        }
        Err(notice) => {
            builder.plain(text);
            Some(notice.to_owned())
        }
    };
    Document { content_type: CSV.to_owned(), notices: notice.into_iter().collect(), ..builder.finish() }
}

/// For a file with no telling name or type: whether its records all have the same number of fields.
pub fn is_likely(text: &str) -> bool {
    let fit = best_fit(text);
    let is_json = text.trim_start().starts_with(['{', '[']);
    !is_json && fit.records >= MIN_RECORDS_OF_UNLABELLED && fit.regular_records == fit.records
}

fn grid(text: &str) -> Result<Grid, &'static str> {
    // Excel reads, and some programs write, a first line that names the separator.
    let named = text.strip_prefix("sep=").map(str::as_bytes).filter(|rest| matches!(rest, [_, b'\r' | b'\n', ..]));
    let separator = named.map_or_else(|| SEPARATORS[best_fit(text).separator_rank], |rest| rest[0]);
    let mut grid = Grid::default();
    grid.has_lines = true;
    let mut size = GridSize::default();
    let mut lines = LineCounter { text: text.as_bytes(), counted: 0, line: 1 };
    let mut last_start = 0;
    for record in records(text, separator).skip(usize::from(named.is_some())) {
        last_start = record.position().map_or(0, |position| position.byte() as usize);
        size.add_row(grid.add_row(lines.line_at(last_start), (0..).zip(record.iter().map(Into::into))));
        if size.is_past_limit() {
            return Err(TOO_LARGE);
        }
    }
    // Such a quote makes one value of all the later lines.
    let last = text.get(last_start..).unwrap_or_default().trim();
    if last.contains(['\n', '\r']) && last.matches('"').count() % 2 == 1 { Err(UNCLOSED_QUOTE) } else { Ok(grid) }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    // Tab-separated files mostly quote nothing, so a quote that is never closed there is text.
    let has_quoting = separator != b'\t' || text.matches('"').count().is_multiple_of(2);
    builder.delimiter(separator).quoting(has_quoting).has_headers(false).flexible(true);
    builder.from_reader(text.as_bytes()).into_records().flatten()
}

fn best_fit(text: &str) -> SeparatorFit {
    let sample = &text[..text.floor_char_boundary(SAMPLED_BYTES)];
    let fit = |(separator_rank, separator)| {
        let mut by_fields = HashMap::<usize, usize>::new();
        records(sample, separator).take(SAMPLED_RECORDS).for_each(|it| *by_fields.entry(it.len()).or_default() += 1);
        let regular = by_fields.iter().filter(|(fields, _)| **fields > 1).map(|(_, records)| *records).max();
        SeparatorFit { regular_records: regular.unwrap_or(0), separator_rank, records: by_fields.values().sum() }
    };
    let best = SEPARATORS.into_iter().enumerate().map(fit).max();
    best.expect("there are separators")
}

/// The csv crate counts neither a lone CR nor the empty lines before a record.
struct LineCounter<'a> {
    text: &'a [u8],
    counted: usize,
    line: u32,
}

impl LineCounter<'_> {
    /// The line of the first text from this byte on.
    fn line_at(&mut self, byte: usize) -> u32 {
        while let Some(&next) = self.text.get(self.counted)
            && (self.counted < byte || matches!(next, b'\r' | b'\n'))
        {
            self.counted += 1;
            self.line += u32::from(next == b'\n' || (next == b'\r' && self.text.get(self.counted) != Some(&b'\n')));
        }
        self.line
    }
}
