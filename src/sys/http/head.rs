//! Mends the head of a response before ureq parses it, since ureq refuses some that browsers and curl read.

use std::time::Instant;

use ureq::Error;
use ureq::http::HeaderName;
use ureq::unversioned::transport::{Buffers, NextTimeout, Transport};

pub(super) const MAX_HEAD_BYTES: usize = 64 << 10;
/// ureq's limit.
const MAX_HEADERS: usize = 128;
/// When there are more, those that begin like this are kept first, and in this order.
const NEEDED: [&str; 9] = [
    "content-",
    "transfer-encoding:",
    "connection:",
    "location:",
    "refresh:",
    "retry-after:",
    "etag:",
    "last-modified:",
    "set-cookie:",
];
const START: &[u8] = b"HTTP/";

#[derive(Debug)]
pub(super) struct Forgiving {
    connection: Box<dyn Transport>,
    expects_head: bool,
}

impl Forgiving {
    pub fn new(connection: Box<dyn Transport>) -> Self {
        Self { connection, expects_head: false }
    }

    /// Mends the head where it lies. False if more of it is needed.
    fn mend_input(&mut self) -> bool {
        let buffers = self.connection.buffers();
        loop {
            let input = buffers.input();
            let is_http = START.iter().zip(input).all(|(expected, found)| expected == found);
            let Some(end) = end_of_head(input).filter(|end| is_http && *end <= MAX_HEAD_BYTES) else {
                // ureq then says what is wrong.
                return !is_http || input.len() > MAX_HEAD_BYTES;
            };
            // Such as "103 Early Hints", which the real head follows.
            if input.get(b"HTTP/1.1 ".len()) == Some(&b'1') {
                buffers.input_consume(end);
                continue;
            }
            let (length, mended) = (input.len(), [&mend(&input[..end]), &input[end..]].concat());
            buffers.input_consume(length);
            buffers.input_append_buf()[..mended.len()].copy_from_slice(&mended);
            buffers.input_appended(mended.len());
            return true;
        }
    }
}

impl Transport for Forgiving {
    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.expects_head = true;
        self.connection.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        if !std::mem::take(&mut self.expects_head) {
            return self.connection.await_input(timeout);
        }
        let began = Instant::now();
        let mut left = timeout;
        while self.connection.await_input(left)? {
            if self.mend_input() {
                return Ok(true);
            }
            if !timeout.after.is_not_happening() {
                left.after = timeout.after.checked_sub(began.elapsed()).ok_or(Error::Timeout(timeout.reason))?.into();
            }
        }
        Ok(false)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.connection.buffers()
    }

    fn is_open(&mut self) -> bool {
        self.connection.is_open()
    }

    fn is_tls(&self) -> bool {
        self.connection.is_tls()
    }
}

fn end_of_head(input: &[u8]) -> Option<usize> {
    let mut end = 0;
    let mut lines = input.split_inclusive(|byte| *byte == b'\n').inspect(|line| end += line.len());
    lines.any(|line| matches!(line, b"\n" | b"\r\n")).then_some(end)
}

/// Control characters become spaces, folded lines are joined, and lines that are no header go. It never grows.
fn mend(head: &[u8]) -> Vec<u8> {
    let mut lines: Vec<Vec<u8>> = Vec::new();
    for line in head.split(|byte| *byte == b'\n') {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let clean = line.iter().map(|byte| if byte.is_ascii_control() { b' ' } else { *byte });
        match &mut lines[..] {
            [_, .., last] if matches!(line.first(), Some(b' ' | b'\t')) => last.extend(clean),
            _ => lines.push(clean.collect()),
        }
    }
    let mut headers: Vec<_> = lines[1..].iter().filter_map(|line| header(line)).collect();
    if headers.len() > MAX_HEADERS {
        let rank = |line: &Vec<u8>| NEEDED.iter().position(|start| line.starts_with(start.as_bytes()));
        headers.sort_by_key(|line| rank(line).unwrap_or(NEEDED.len()));
        headers.truncate(MAX_HEADERS);
    }
    [&lines[0], b"\n".as_slice(), &headers.concat(), b"\n"].concat()
}

fn header(line: &[u8]) -> Option<Vec<u8>> {
    let (name, rest) = line.split_at(line.iter().position(|byte| *byte == b':')?);
    let name = HeaderName::from_bytes(name.trim_ascii()).ok()?;
    Some([name.as_str().as_bytes(), rest, b"\n"].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mended_head_is_never_longer_and_still_ends_once() {
        let mut random = fastrand::Rng::with_seed(33);
        let scraps: [&[u8]; 9] = [b"\r\n", b"\n", b"\r", b" ", b"\t", b":", b"Name", b"\x01", b"\xff"];
        for _ in 0..2000 {
            let middle = (0..random.usize(..30)).flat_map(|_| scraps[random.usize(..scraps.len())]);
            let input: Vec<_> = b"HTTP/1.1 200 OK".iter().chain(middle).chain(b"\n\n").copied().collect();
            let head = &input[..end_of_head(&input).unwrap()];
            let mended = mend(head);
            assert!(mended.len() <= head.len(), "{}", head.escape_ascii());
            assert_eq!(end_of_head(&mended), Some(mended.len()), "{}", head.escape_ascii());
        }
    }
}
