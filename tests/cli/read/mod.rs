//! Reading pages, from loopback servers that each test allows by name.

mod browser;
mod budget;
mod failures;
mod fetching;
mod files;
mod formats;
mod impostors;
pub mod pdf;
mod places;
mod safety;
mod sources;

use crate::support::{Mock, Reply, Run, Sandbox};

fn typed(content_type: &str, body: impl Into<Vec<u8>>) -> Reply {
    Reply::new(200, body).header("Content-Type", content_type)
}

fn html(body: impl Into<Vec<u8>>) -> Reply {
    typed("text/html", body)
}

fn read(sandbox: &Sandbox, url: &str, flags: &[&str]) -> Run {
    sandbox.run(&[&["read", url, "--allow-host", "127.0.0.1"], flags].concat())
}

/// Serves the reply at `/docs/page`, and reads it whole.
fn read_reply(reply: Reply) -> Run {
    let bytes = reply.bytes();
    let site = Mock::raw(move |_, stream| drop(std::io::Write::write_all(stream, &bytes)));
    read(&Sandbox::new(), &format!("{}/docs/page", site.url), &["--max-chars", "1000000"])
}

fn markdown_of(reply: Reply) -> String {
    read_reply(reply).ok()["markdown"].as_str().unwrap().to_owned()
}

/// Paragraphs of running text, each with its number.
fn prose(count: usize) -> String {
    let paragraph =
        |number| format!("<p>Paragraph {number} goes on for a while, as prose does, and says little of note.</p>");
    (0..count).map(paragraph).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}
