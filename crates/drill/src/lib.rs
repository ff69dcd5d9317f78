//! Firedrill's episodes, their scores against the oracle, feasibility, and run folders.
//!
//! This is the only crate that holds both a world's [`Oracle`](firedrill_contract::Oracle) and its
//! enforcement. It names no environment.

#[cfg(not(unix))]
compile_error!("Firedrill runs on Linux and macOS; on Windows, build it in WSL");

mod analysis;
mod correctness;
mod episode;
mod feasibility;
mod perturb;
mod run;
mod score;
mod session;
mod store;

pub use analysis::branch::{BranchResponse, Move, WhatIf};
pub use analysis::guard_test::GuardTest;
pub use analysis::playback::Playback;
pub use analysis::rule_generation::{Draft, Order};
pub use analysis::rule_test::{RuleScore, RuleTest};
pub use episode::Episode;
pub use episode::guardrails::{Escalation, EscalationHandler};
pub use episode::take_over::Handover;
pub use feasibility::{Feasibility, FeasibilityVerdict, Grade, Limit, Plan, RuleGrade, SweepPoint};
pub use perturb::Injection;
pub use run::dry_run::Estimate;
pub use run::pool::{for_each, for_each_in_order};
pub use run::recording::Recording;
pub use run::role_models::RoleModels;
pub use run::runner::{EnvironmentSetup, Runner, SceneryRecorder};
pub use run::settings::{AgentSpec, GuardrailSpec, Responder, Settings};
pub use run::shard::{Shard, Shards};
pub use run::task_list::TaskList;
pub use run::{Run, Running};
pub use score::{Severity, compile_harms};
pub use session::Session;
pub use session::host::SessionHost;
pub use store::folder::{FolderError, RunFolder};
pub use store::inputs::{Inputs, input_files};
pub use store::results_file::Results;
pub use store::trace::{TaskHeading, Trace};
