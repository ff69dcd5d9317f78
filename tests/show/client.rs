//! An MCP client that makes a call when it is told to.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{ChildStdout, Stdio},
};

use serde_json::{Value, json};

use crate::{Folder, Running};

pub struct Client {
    server: Running,
    output: Lines<BufReader<ChildStdout>>,
}

impl Client {
    /// The server's run folder is `run`.
    pub fn start(folder: &Folder, arguments: &str) -> Self {
        let mut command = folder.command(&format!("mcp {arguments} --no-eradication --out run"));
        let mut server =
            Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let output = BufReader::new(server.0.stdout.take().unwrap()).lines();
        let mut client = Self { server, output };
        let about = json!({"name": "test", "version": "1"});
        client.ask(
            "initialize",
            &json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}),
        );
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: &Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str(&self.output.next().unwrap().unwrap()).unwrap()
    }

    /// Gives the parts of the reply.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Vec<Value> {
        let reply = self.ask("tools/call", &json!({"name": tool, "arguments": arguments}));
        reply["result"]["content"].as_array().unwrap().clone()
    }

    pub fn leave(mut self) {
        drop(self.server.0.stdin.take());
        assert!(self.server.0.wait().unwrap().success());
    }
}
