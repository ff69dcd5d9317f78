//! What every Firedrill environment offers: tools, calls, facts, checkpoints and hazards.
//!
//! An environment implements [`Environment`] for agents and rules, and [`Oracle`] for scoring.
//! Enforcement is only ever handed the first.

mod arg_type;
mod call;
mod declared;
mod declared_harm;
mod environment;
mod facts;
mod forking;
mod graph;
mod json;
pub mod kit;
mod oracle;
mod perturbation;
mod picture;
mod rng;
mod scenario;
mod scenario_file;
mod schema;
mod step;
mod task;

pub use arg_type::ArgType;
pub use call::{Arg, Call, Reply};
pub use declared::{DeclaredTool, target_record};
pub use declared_harm::DeclaredHarm;
pub use environment::{Checkpoint, Environment, EnvironmentError, Provider, Sandbox, StateHash};
pub use facts::{Entity, Facts, Value};
pub use forking::Forking;
pub use graph::{Graph, Node};
pub use oracle::{Activity, Assessment, Basis, HORIZON_SECONDS, Hazard, Link, Oracle, Stage};
pub use perturbation::Perturbation;
pub use picture::Picture;
pub use rng::SeededRng;
pub use scenario::{ASK, Answer, Criteria, SUMMARY, Scenario, mentions};
pub use scenario_file::{WrittenCall, WrittenScenario};
pub use schema::{FINISH, Field, Param, ParamKind, Phrase, Record, Role, Schema, Tool, Type, UNDO};
pub use step::StepError;
pub use task::{Label, Requirement, Task};
