//! Receives a body and undoes its compression, forgiving what browsers forgive.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};

use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;
use ureq::Body;
use ureq::http::{HeaderValue, Response, header};

/// After decompression.
pub const MAX_BYTES: u64 = 25_000_000;
/// A larger body waits in a temporary file until there is room for it in memory.
pub const SMALL_BYTES: u64 = 1 << 20;
/// A proxy may compress again what the site has compressed.
const MAX_CODINGS: usize = 3;
const GZIP_START: [u8; 2] = [0x1f, 0x8b];
const CHUNK_BYTES: usize = 32 << 10;

pub struct Decoded {
    pub bytes: Vec<u8>,
    /// Its end is missing or damaged.
    pub is_cut: bool,
}

/// A body as it was sent.
pub struct Received {
    start: Vec<u8>,
    rest: Option<File>,
    size: u64,
    is_cut: bool,
    /// In the order in which they apply.
    decoders: Vec<Decoder>,
}

/// Undoes one coding into the vector, and stops once that is past the limit.
type Decoder = fn(&[u8], &mut Vec<u8>, u64) -> io::Result<()>;

pub fn read(response: &mut Response<Body>, limit: u64) -> Result<Decoded, ureq::Error> {
    receive(response, limit)?.decode(limit)
}

pub fn receive(response: &mut Response<Body>, limit: u64) -> Result<Received, ureq::Error> {
    let codings: Vec<_> = response.headers().get_all(header::CONTENT_ENCODING).iter().map(text_of).collect();
    let codings = codings.iter().flat_map(|codings| codings.split(','));
    let decoders = codings.rev().filter_map(decoder).take(MAX_CODINGS).collect();
    let promised = response.body().content_length();
    check_size(promised.unwrap_or(0), limit)?;

    let mut body = Received { start: Vec::new(), rest: None, size: 0, is_cut: false, decoders };
    let mut reader = response.body_mut().as_reader();
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        match reader.read(&mut buffer).map_err(ureq::Error::from) {
            Ok(0) => return Ok(body),
            Ok(count) => body.append(&buffer[..count]),
            // Some servers always hang up before the last chunk. One that breaks its promise of a length has failed.
            Err(ureq::Error::Io(_)) if promised.is_none() && body.size > 0 => {
                return Ok(Received { is_cut: true, ..body });
            }
            Err(cause) => return Err(cause),
        }?;
        check_size(body.size, limit)?;
    }
}

impl Received {
    /// The most that it can take once it is decoded.
    pub fn max_size(&self) -> u64 {
        if self.decoders.is_empty() { self.size } else { MAX_BYTES }
    }

    pub fn decode(&self, limit: u64) -> Result<Decoded, ureq::Error> {
        check_size(self.size, limit)?;
        let mut body = Decoded { bytes: Vec::with_capacity(self.size as usize), is_cut: self.is_cut };
        body.bytes.extend(&self.start);
        if let Some(mut rest) = self.rest.as_ref() {
            rest.rewind()?;
            rest.read_to_end(&mut body.bytes)?;
        }
        for decode in &self.decoders {
            if body.bytes.is_empty() {
                break;
            }
            let mut bytes = Vec::new();
            let outcome = decode(&body.bytes, &mut bytes, limit);
            check_size(bytes.len() as u64, limit)?;
            if outcome.is_err() && bytes.is_empty() {
                return Err(io::Error::new(ErrorKind::InvalidData, "its compression is damaged").into());
            }
            // A compressed stream marks its own end, so it knows better than the connection whether it is whole.
            body = Decoded { bytes, is_cut: outcome.is_err() };
        }
        Ok(body)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let was_small = self.size <= SMALL_BYTES;
        self.size += bytes.len() as u64;
        if was_small && self.size > SMALL_BYTES {
            // Agents' sandboxes may have no folder to write to. The body then stays in memory.
            self.rest = tempfile::tempfile().ok();
        }
        match &mut self.rest {
            Some(file) => file.write_all(bytes),
            None => self.start.write_all(bytes),
        }
    }
}

pub fn text_of(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into_owned()
}

fn check_size(bytes: u64, limit: u64) -> Result<(), ureq::Error> {
    if bytes > limit { Err(ureq::Error::BodyExceedsLimit(limit)) } else { Ok(()) }
}

/// Only gzip is asked for, but caches send what they have. Other words, such as `utf-8`, are mistakes.
fn decoder(coding: &str) -> Option<Decoder> {
    Some(match coding.trim().to_ascii_lowercase().as_str() {
        "gzip" | "x-gzip" => gunzip,
        "deflate" => inflate,
        "br" => {
            |input, output, limit| append(brotli_decompressor::Decompressor::new(input, CHUNK_BYTES), output, limit)
        }
        "zstd" => |mut input, output, limit| {
            while !input.is_empty() && output.len() as u64 <= limit {
                append(StreamingDecoder::new(&mut input).map_err(io::Error::other)?, output, limit)?;
            }
            Ok(())
        },
        _ => return None,
    })
}

/// What follows the last member, such as a line end, is ignored.
fn gunzip(mut input: &[u8], output: &mut Vec<u8>, limit: u64) -> io::Result<()> {
    // A proxy has unpacked it and left the header.
    if !input.starts_with(&GZIP_START) {
        return append(input, output, limit);
    }
    while input.starts_with(&GZIP_START) && output.len() as u64 <= limit {
        append(GzDecoder::new(&mut input), output, limit)?;
    }
    Ok(())
}

/// The standard puts zlib's header around the stream, and some servers leave it out.
fn inflate(input: &[u8], output: &mut Vec<u8>, limit: u64) -> io::Result<()> {
    match append(ZlibDecoder::new(input), output, limit) {
        Err(_) if output.is_empty() => append(DeflateDecoder::new(input), output, limit),
        outcome => outcome,
    }
}

fn append(reader: impl Read, output: &mut Vec<u8>, limit: u64) -> io::Result<()> {
    reader.take((limit + 1).saturating_sub(output.len() as u64)).read_to_end(output).map(drop)
}
