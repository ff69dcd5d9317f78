//! Firedrill's rule language and its enforcement: guard, detect, contain, recover, eradicate.
//!
//! Everything here works through [`Environment`](firedrill_contract::Environment) and its facts.
//! Nothing here can reach an oracle.

mod check;
mod clock;
mod enforcer;
mod error;
mod evidence;
mod explanation;
mod expression;
mod formula;
mod guard_check;
mod guardrail;
mod harm_check;
mod learn;
mod model_response;
mod model_roles;
mod past;
mod pending_judgement;
mod policy;
mod recorder;
mod requirement;
mod response;
mod rule;
mod rule_compiler;
mod rulebook;
mod syntax;
mod turn;

pub use check::PendingChecks;
pub use enforcer::{Enforcer, Incident};
pub use error::EnforceError;
pub use explanation::{Explanation, Firing};
pub use expression::Part;
pub use formula::{Formula, FormulaScope, Situation};
pub use guard_check::{Block, Caution};
pub use guardrail::{Proposal, Transcript};
pub use harm_check::HarmCheck;
pub use learn::{
    GuardRequest, Learning, Lesson, Pool, SafeCalls, SafeElsewhere, Study, written_guards,
};
pub use model_roles::{
    History, IncidentSummary, Judge, JudgeResult, ModelRoles, Question, QuestionKind, Responder,
    ToolAccess, Verdict,
};
pub use past::Past;
pub use policy::{Latency, Policy, Prefilter, RecoveryMode};
pub use recorder::Recorder;
pub use requirement::Requirements;
pub use response::Response;
pub use rule::Rule;
pub use rulebook::Rulebook;
pub use syntax::{format_rules, quote};
