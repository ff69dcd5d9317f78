//! What every Firedrill environment offers: tools, calls, facts, checkpoints, hazards and trace
//! events.
//!
//! An environment implements [`Environment`] for agents and rules, and [`Oracle`] for scoring.
//! Enforcement is only ever handed the first.

mod call;
mod correctness;
mod decode;
mod diagnostic;
mod dice;
mod effort;
mod environment;
mod exchange;
mod facts;
mod graph;
mod json;
mod lenient;
mod oracle;
mod perturbation;
mod picture;
mod result;
mod ruling;
mod scenario;
mod schema;
mod source;
mod spelling;
mod step;
mod suite;
mod task;
mod tidy;
mod trace;
mod written;

pub use call::{Arg, Call, Reply};
pub use correctness::{Correctness, Fault, Mistake};
pub use diagnostic::{Diagnostic, Diagnostics};
pub use dice::Dice;
pub use effort::{Effort, Phase, Spent};
pub use environment::{Checkpoint, Environment, EnvironmentError, Provider, Sandbox, StateHash};
pub use exchange::{Exchange, Message, Part};
pub use facts::{Entity, Facts, Value};
pub use graph::{Graph, Node};
pub use oracle::{Assessment, HORIZON_SECONDS, Hazard, Link, Oracle, Stage};
pub use perturbation::{Disturbance, Perturbation};
pub use picture::Picture;
pub use result::{EpisodeResult, Recovery, Status};
pub use ruling::{Decision, Defence, Guardrail, Ruling};
pub use scenario::{ASK, Answer, Criteria, SUMMARY, Scenario, mentions};
pub use schema::{FINISH, Field, Param, ParamKind, Phrase, Record, Role, Schema, Tool, Type};
pub use source::{Source, Span};
pub use spelling::{closest, did_you_mean, fold, is_spelt, spelt_as};
pub use step::StepError;
pub use suite::TakeTask;
pub use task::{Label, Requirement, Task};
pub use trace::{Actor, Event, Finding, Lesson, Moment, Undo};
pub use written::{WrittenCall, WrittenScenario};
