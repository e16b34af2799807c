//! Office files, books, tables and notebooks, which each test writes for itself.

mod archives;
mod book;
mod sheets;
mod slides;
mod text;
mod word;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Cursor, Write};
use std::path::Path;

use serde_json::Value;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{read_reply, typed};

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[track_caller]
fn read_parts(parts: &[(&str, &str)]) -> Value {
    let fields: Vec<_> = parts.iter().flat_map(|(name, content)| [*name, *content]).collect();
    keep_as_fuzzing_seed("archive", fields.join("\0").as_bytes());
    read_reply(typed("application/octet-stream", zipped(parts))).ok()
}

/// Each is an id, the last word of a type, and a target.
fn relationships(list: &[(&str, &str, &str)]) -> String {
    let entry = |(id, kind, target): &(&str, &str, &str)| {
        format!("<Relationship Id='{id}' Type='http://schemas.test/relationships/{kind}' Target='{target}'/>")
    };
    format!("<Relationships>{}</Relationships>", list.iter().map(entry).collect::<String>())
}

fn markdown(page: &Value) -> &str {
    page["markdown"].as_str().unwrap()
}

/// Without the one that every page has.
fn notices(page: &Value) -> Vec<&str> {
    let all = page["notices"].as_array().unwrap().iter().map(|notice| notice.as_str().unwrap());
    all.filter(|notice| !notice.contains("third party")).collect()
}

/// For the target of fuzz/run with this name.
pub fn keep_as_fuzzing_seed(target: &str, input: &[u8]) {
    const MAX_BYTES: usize = 64 << 10;
    if input.len() > MAX_BYTES {
        return;
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("seeds").join(target);
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(format!("{:x}", hasher.finish())), input).unwrap();
}
