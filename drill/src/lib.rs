//! Firedrill's episodes, their scores against the oracle, feasibility, and run folders.
//!
//! This is the only crate that holds both a world's [`Oracle`](firedrill_contract::Oracle) and its
//! enforcement. It names no environment.

mod arena;
mod audit;
mod episode;
mod feasibility;
mod folder;
mod pool;
mod replay;
mod run;
mod settings;
mod trace;

pub use arena::{Arena, Drill};
pub use audit::{Audit, RuleAudit};
pub use episode::Episode;
pub use feasibility::{Feasibility, Grade, Limit, Plan, RuleGrade, SweepPoint, Verdict};
pub use folder::{FolderError, Inputs, RunFolder};
pub use pool::for_each;
pub use replay::Replayed;
pub use run::Run;
pub use settings::{AgentSpec, Responder, Settings};
pub use trace::Trace;
