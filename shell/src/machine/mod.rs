//! The machine as plain data: all that a checkpoint holds.

mod content;
mod copies;
mod git;
mod log;
mod state;
mod tree;

pub use self::{
    content::{Content, Table, Words},
    copies::{Copies, Loss},
    git::{Repository, quoted},
    log::{Audit, Connection, Execution, Limit, Signal, Step, headline},
    state::{Ending, Machine, Process, ServiceState, State},
    tree::{Change, Entry, Files, Kind, Node, Tree, normal, parent},
};
