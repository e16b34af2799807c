//! A JSON-RPC client for `rpc` and `mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::support::{PATIENCE, Sandbox, wait_until};

pub struct Client {
    child: Child,
    input: Option<ChildStdin>,
    output: Receiver<String>,
    /// What arrived while something else was awaited.
    pub others: Vec<Value>,
    last_id: u64,
}

impl Client {
    pub fn rpc(sandbox: &Sandbox) -> Self {
        Self::of(sandbox, &["rpc"])
    }

    pub fn of(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut child = sandbox.command(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, output)) = (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { input: child.stdin.take(), child, output, others: Vec::new(), last_id: 0 }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.input.as_mut().unwrap().write_all(&[bytes.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    pub fn next(&mut self) -> Value {
        serde_json::from_str(&self.output.recv_timeout(PATIENCE).expect("a message")).unwrap()
    }

    pub fn reply(&mut self, id: u64) -> Value {
        loop {
            if let Some(at) = self.others.iter().position(|message| message["id"] == id) {
                return self.others.remove(at);
            }
            let message = self.next();
            self.others.push(message);
        }
    }

    #[track_caller]
    pub fn result(&mut self, id: u64) -> Value {
        let reply = self.reply(id);
        reply.get("result").unwrap_or_else(|| panic!("{reply:#}")).clone()
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    #[track_caller]
    pub fn search(&mut self, query: &str) -> Value {
        self.call("search", json!({"query": query}))
    }

    /// The message and hint of a call that fails with this code.
    #[track_caller]
    pub fn fails(&mut self, method: &str, params: Value, code: &str) -> String {
        let id = self.send(method, params);
        let reply = self.reply(id);
        let error = &reply["error"]["data"];
        assert_eq!(error["code"], code, "{reply:#}");
        format!("{}\n{}", error["message"].as_str().unwrap(), error["hint"].as_str().unwrap())
    }

    /// Closes stdin, expects a clean exit, and returns what was not yet read.
    pub fn close(mut self) -> Vec<Value> {
        self.input = None;
        wait_until("it exits", || self.child.try_wait().unwrap().is_some());
        assert!(self.child.wait().unwrap().success());
        self.output.iter().map(|line| serde_json::from_str(&line).unwrap()).collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
