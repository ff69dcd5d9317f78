//! Firedrill's rule language and its enforcement: guard, detect, contain, recover, eradicate.
//!
//! Everything here works through [`Environment`](firedrill_contract::Environment) and its facts.
//! Nothing here can reach an oracle.

mod enforcer;
mod error;
mod expression;
mod learn;
mod policy;
mod recorder;
mod response;
mod rule;
mod rulebook;
mod syntax;

pub use enforcer::{Block, Enforcer, Incident};
pub use error::EnforceError;
pub use learn::{Learning, SafeCalls, Taught, merge_guards};
pub use policy::{Latency, Policy, RecoveryMode};
pub use recorder::Recorder;
pub use response::Response;
pub use rule::Rule;
pub use rulebook::Rulebook;
pub use syntax::{format_rules, quote};
