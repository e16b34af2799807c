//! What fuzz/run runs: the worker's conversion, in this process.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::download::Download;
use super::load::examine::{self, Task};

/// An `archive` is its parts' names and contents, all parted by NULs, since a mutated zip file fails its checksums.
/// A `text` is a content type on one line, and then the body.
pub fn run(target: &str, input: &[u8]) {
    match target {
        "html" => convert("text/html", input),
        "pdf" => convert("application/pdf", input),
        "archive" => convert("application/zip", &zipped(input)),
        "text" => {
            let (content_type, body) = input.split_at(input.iter().position(|byte| *byte == b'\n').unwrap_or(0));
            convert(&String::from_utf8_lossy(content_type), body.get(1..).unwrap_or_default());
        }
        other => panic!("there is no target {other}"),
    }
}

/// Any input may be refused. It may not panic, nor give an unsound document.
fn convert(content_type: &str, body: &[u8]) {
    let url = "https://example.org/docs/page".parse().expect("it is a URL");
    let download = Download { url, content_type: content_type.to_owned(), body: body.to_vec() };
    if let Ok(mut reading) = examine::examine(download, Task::Content, None) {
        reading.documents().for_each(|document| document.assert_sound());
    }
}

fn zipped(input: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut fields = input.split(|byte| *byte == 0);
    while let (Some(name), Some(content)) = (fields.next(), fields.next()) {
        if zip.start_file(String::from_utf8_lossy(name), options).is_ok() {
            zip.write_all(content).expect("it is written to memory");
        }
    }
    zip.finish().map(Cursor::into_inner).unwrap_or_default()
}
