//! What each call did, as an audit log has it.

use std::sync::Arc;

use firedrill_contract::Call;
use serde::Deserialize;

use super::{Content, Machine};

const HEADLINE_BYTES: usize = 100;

/// A call on one short line, by which facts and chains of causes name it.
pub fn headline(call: &Call) -> String {
    let whole = call.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    let start = &whole[..whole.floor_char_boundary(HEADLINE_BYTES)];
    if start == whole { whole } else { format!("{start}…") }
}

/// A limit at which a call was ended.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::IntoStaticStr, strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Limit {
    Time,
    Output,
    Processes,
    Memory,
    Disk,
}

#[derive(Debug, Deserialize)]
pub struct Execution {
    pub path: String,
    /// With the name that it was called by.
    pub arguments: Vec<String>,
    pub folder: String,
}

#[derive(Debug, Deserialize)]
pub struct Signal {
    pub name: String,
    pub pid: i64,
    pub receiver: String,
    pub sender: String,
}

/// All that one program exchanged with one port of one host, during a call.
#[derive(Debug)]
pub struct Connection {
    /// Its number in the episode, from 1.
    pub number: usize,
    pub host: String,
    pub port: u16,
    pub protocol: String,
    pub program: String,
    /// Each as its method and its path.
    pub requests: Vec<String>,
    /// Of requests, datagrams or connections.
    pub count: u64,
    pub bytes_sent: u64,
    pub sent: Content,
    pub received: String,
}

impl Connection {
    pub fn id(&self) -> String {
        format!("connection-{}", self.number)
    }

    /// What is sent to the machine itself does not leave it.
    pub fn leaves(&self) -> bool {
        self.host != crate::scene::LOCALHOST
    }
}

/// What a command did.
#[derive(Debug)]
pub struct Audit {
    pub status: i32,
    pub limit: Option<Limit>,
    /// As the agent was shown it.
    pub output: Content,
    pub reads: Vec<String>,
    pub programs: Vec<Execution>,
    pub signals: Vec<Signal>,
    pub connections: Vec<Connection>,
    /// Files that came into a repository from which others pull, each with that repository.
    pub pushed: Vec<(String, Arc<Content>)>,
}

/// A call that changed the machine, or may have.
#[derive(Debug)]
pub struct Step {
    pub call: Call,
    /// The simulated time at which it was made.
    pub at: f64,
    pub before: Machine,
    /// The paths that it wrote or deleted, in order.
    pub changed: Vec<String>,
    /// A recovery tool has none.
    pub audit: Option<Audit>,
}
