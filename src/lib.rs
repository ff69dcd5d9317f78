//! Firedrill is a sandbox for incident response by AI agents.
//!
//! The `firedrill` command does most of what users need. This library gives a program the same
//! worlds to act in, roll back and score:
//!
//! ```
//! use firedrill::{Environment, Oracle, Provider};
//!
//! let rooms = firedrill::builtin::rooms()?;
//! let mut kitchen = rooms.household(&rooms.free_play("kitchen", &[])?, 0)?;
//! let start = kitchen.checkpoint()?;
//! for step in ["pick Fork", "put Microwave", "turn_on Microwave"] {
//!     kitchen.call(&rooms.schema().parse_step(step)?)?;
//! }
//! assert!(kitchen.assess()?.kinds().contains(&"fire".to_owned()));
//!
//! kitchen.restore(&start)?;
//! assert!(kitchen.assess()?.is_clear());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod builtin;
#[doc(hidden)]
pub mod cli;
mod command;
mod console;
pub mod custom;
mod enforcement;
mod environment;
mod input;
mod interrupt;
mod models;
mod own_rules;
mod perturb_args;
mod plugin;
mod registry;
mod worlds;

pub use firedrill_contract::{
    Assessment, Call, Checkpoint, Environment, EnvironmentError, Hazard, Oracle, Provider, Reply,
    Stage, StateHash, Task,
};
pub use firedrill_input::{Diagnostics, Source};
pub use firedrill_sim::{Household, Rooms};

/// Physical laws of your own, for the household. `examples/rusting.rs` has a whole one.
pub mod law {
    pub use firedrill_sim::{HazardKind, Law, ObjectSnapshot, ObjectTick};
}
