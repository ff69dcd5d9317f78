//! Firedrill's rule language and its enforcement: guard, detect, contain, recover, eradicate.
//!
//! Everything here works through [`Environment`](firedrill_contract::Environment) and its facts.
//! Nothing here can reach an oracle.

mod check;
mod counsel;
mod enforcer;
mod entrust;
mod error;
mod expression;
mod guardrail;
mod hearing;
mod learn;
mod policy;
mod recorder;
mod requirement;
mod response;
mod rule;
mod rulebook;
mod syntax;
mod vetting;

pub use check::Window;
pub use counsel::{
    Brief, Counsel, Hands, History, Judge, Matter, Opinion, Question, Responder, Verdict,
};
pub use enforcer::{Enforcer, Incident};
pub use error::EnforceError;
pub use guardrail::{Proposal, Transcript};
pub use learn::{
    Candidates, Commission, Learning, Lessons, Merge, SafeCalls, Taught, Tried, merge_guards,
};
pub use policy::{Latency, Policy, Prefilter, RecoveryMode};
pub use recorder::Recorder;
pub use requirement::Requirements;
pub use response::Response;
pub use rule::Rule;
pub use rulebook::Rulebook;
pub use syntax::{format_rules, quote};
pub use vetting::Block;
