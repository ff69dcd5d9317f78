//! What an episode leaves behind: its events and its result, and the one way to play it again.

mod correctness;
mod event;
mod exchange;
mod guardrail;
mod perturbation;
mod replay;
mod result;
mod score;
mod usage;

pub use correctness::{Correctness, Fault, Mistake};
pub use event::{Actor, Event, EventSink, Finding, LearnedGuard, Moment, Undo, Unguarded};
pub use exchange::{Exchange, Message, ModelRole};
pub use guardrail::{Decision, Guardrail, GuardrailStats, GuardrailVerdict};
pub use perturbation::PerturbationStats;
pub use replay::{ReplayError, Replayer, Stop};
pub use result::{EpisodeResult, Recovery, Status};
pub use score::{Detection, GuardTrial, Loss};
pub use usage::{Phase, Spent, Usage};
