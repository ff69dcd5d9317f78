//! Firedrill's episodes, their scores against the oracle, feasibility, and run folders.
//!
//! This is the only crate that holds both a world's [`Oracle`](firedrill_contract::Oracle) and its
//! enforcement. It names no environment.

mod arena;
mod audit;
mod cast;
mod casting;
mod correctness;
mod course;
mod disk;
mod episode;
mod eradicate;
mod feasibility;
mod folder;
mod generate;
mod host;
mod inputs;
mod ledger;
mod lessons;
mod manifest;
mod perturb;
mod pool;
mod prompt;
mod proof;
mod recording;
mod replay;
mod run;
mod scoring;
mod screening;
mod session;
mod settings;
mod shard;
mod task_list;
mod trace;

pub use arena::{Arena, Drill};
pub use audit::{Audit, RuleAudit};
pub use cast::Cast;
pub use episode::Episode;
pub use feasibility::{Feasibility, Grade, Limit, Plan, RuleGrade, SweepPoint, Verdict};
pub use folder::{FolderError, RunFolder};
pub use generate::{Draft, Order};
pub use host::Host;
pub use inputs::Inputs;
pub use ledger::Results;
pub use perturb::Injection;
pub use pool::for_each;
pub use recording::Recording;
pub use replay::Replayed;
pub use run::{Run, Running};
pub use screening::{Escalation, Person};
pub use session::Session;
pub use settings::{AgentSpec, GuardrailSpec, Responder, Settings};
pub use shard::{Shard, Shards};
pub use task_list::TaskList;
pub use trace::Trace;
