//! A running `mcp --listen`, and callers that speak HTTP to it byte by byte.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{PATIENCE, Sandbox};

pub struct Remote {
    pub child: Child,
    pub url: String,
    pub token: String,
}

pub struct Caller(pub BufReader<TcpStream>);

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

impl Remote {
    /// Its stderr, with --verbose, goes to the file `log` of the sandbox.
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.command(&["--json", "--verbose", "mcp", "--listen", "0"]);
        command.stdout(Stdio::piped()).stderr(std::fs::File::create(sandbox.path("log")).unwrap());
        let mut child = command.spawn().unwrap();
        let first = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let listening: Value = serde_json::from_str(&first).unwrap();
        let token = sandbox.run(&["mcp", "--print-token"]).ok()["token"].as_str().unwrap().to_owned();
        Self { child, url: listening["url"].as_str().expect(&first).to_owned(), token }
    }

    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://").trim_end_matches("/mcp")
    }

    pub fn connect(&self) -> Caller {
        let stream = TcpStream::connect(self.address()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Caller(BufReader::new(stream))
    }

    /// A whole POST with the token, and these further header lines.
    pub fn request(&self, headers: &str, body: &Value) -> String {
        post(&format!("Authorization: Bearer {}\r\n{headers}", self.token), &body.to_string())
    }

    pub fn ask(&self, request: &str) -> Answer {
        self.connect().send(request).answer()
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        self.ask(&self.request("", &call(tool, arguments))).json()["result"].take()
    }

    #[track_caller]
    pub fn assert_serves(&self) {
        let result = self.call("web_search", json!({"query": "tea"}));
        assert_eq!(result["structuredContent"]["sources"][0]["title"], "Result 1 for tea", "{result}");
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Caller {
    pub fn send(mut self, request: &str) -> Self {
        self.0.get_mut().write_all(request.as_bytes()).unwrap();
        self
    }

    pub fn answer(&mut self) -> Answer {
        let lines = self.0.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let head: String = lines.map(|line| line.to_lowercase() + "\n").collect();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap_or("0");
        let mut body = String::new();
        self.0.by_ref().take(length.parse().unwrap()).read_to_string(&mut body).unwrap();
        Answer { status: head.split(' ').nth(1).unwrap().parse().unwrap(), head, body }
    }

    /// Waits until the server closes the connection.
    pub fn assert_closed(mut self) {
        let outcome = self.0.read(&mut [0]).map_err(|cause| cause.kind());
        assert!(matches!(outcome, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{outcome:?}");
    }
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect(&self.head)
    }
}

pub fn post(headers: &str, body: &str) -> String {
    format!("POST /mcp HTTP/1.1\r\nHost: server\r\nContent-Length: {}\r\n{headers}\r\n{body}", body.len())
}

pub fn message(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

pub fn call(tool: &str, arguments: Value) -> Value {
    message("tools/call", json!({"name": tool, "arguments": arguments}))
}
