//! The world as agents and rules reach it.

use std::{any::Any, fmt, sync::Arc};

use firedrill_input::{Diagnostic, Source};
use serde::{Deserialize, Serialize};

use crate::{Call, Facts, Field, Forking, Oracle, Reply, Schema, Task};

/// The environment itself failed. This ends an episode as `error`; a refusal is a [`Reply`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EnvironmentError(pub String);

/// A saved world. It is cheap to clone, and means something only to the environment that made it.
#[derive(Clone)]
pub struct Checkpoint(Arc<dyn Any + Send + Sync>, Option<Arc<dyn Any + Send + Sync>>);

impl Checkpoint {
    /// Wraps an environment's own state.
    pub fn new(state: Arc<impl Any + Send + Sync>) -> Self {
        Self(state, None)
    }

    /// The same, with the state of something that wraps the environment and goes back with it.
    #[doc(hidden)]
    #[must_use]
    pub fn with_annex(self, annex: Option<Arc<impl Any + Send + Sync>>) -> Self {
        Self(self.0, annex.map(|annex| annex as _))
    }

    /// That state, if it has one.
    #[doc(hidden)]
    pub fn annex<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.1.clone()?.downcast().ok()
    }

    /// Unwraps the state, or fails if another kind of environment saved it.
    pub fn state<T: Any + Send + Sync>(&self) -> Result<Arc<T>, EnvironmentError> {
        let foreign = |_| EnvironmentError("the checkpoint is from another environment".into());
        Arc::clone(&self.0).downcast().map_err(foreign)
    }
}

/// A hash of a whole world. Equal worlds have equal hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct StateHash(pub u64);

impl fmt::Display for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<StateHash> for String {
    fn from(hash: StateHash) -> Self {
        hash.to_string()
    }
}

impl TryFrom<String> for StateHash {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&hex, 16).map(Self)
    }
}

/// A world that takes calls, shows facts, and can go back in time.
///
/// To try something on a fork, take a checkpoint, act, and restore it.
pub trait Environment {
    /// Carries out a call or refuses it. Simulated time passes while it runs.
    fn call(&mut self, call: &Call) -> Result<Reply, EnvironmentError>;

    /// Lets simulated time pass with nobody acting.
    fn idle(&mut self, seconds: f64) -> Result<(), EnvironmentError>;

    /// Simulated seconds since the episode began.
    fn now(&self) -> f64;

    /// What inspection could show now.
    fn facts(&mut self) -> Result<Arc<dyn Facts>, EnvironmentError>;

    /// Saves the whole world.
    fn checkpoint(&mut self) -> Result<Checkpoint, EnvironmentError>;

    /// Puts the whole world back as it was saved.
    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), EnvironmentError>;

    /// What a fork costs, and whether it is exact. Guards, learning and the search go by this.
    fn forking(&self) -> Forking {
        Forking::FREE
    }

    /// Writes the whole world as text, for [`Provider::resume`] in any process.
    fn save(&mut self) -> Result<String, EnvironmentError> {
        Err(EnvironmentError("this environment's checkpoints cannot be written to a file".into()))
    }

    /// Hashes the whole world.
    fn state_hash(&mut self) -> Result<StateHash, EnvironmentError>;

    /// Short runs of calls that can be tried on the named entities, for a search to choose from.
    /// They say what is possible, not what is wise.
    fn moves(&mut self, about: &[&str]) -> Result<Vec<Vec<Call>>, EnvironmentError>;
}

/// An environment together with its oracle. Only scoring code holds one.
pub trait Sandbox: Environment + Oracle {}

impl<T: Environment + Oracle> Sandbox for T {}

/// Makes the worlds of one environment.
pub trait Provider: Send + Sync {
    /// The environment's tools and facts.
    fn schema(&self) -> &Arc<Schema>;

    /// The tools and facts of one task, where tasks declare their own. Tasks that declare the same
    /// must get the same `Arc`, since rules are compiled once for each.
    fn schema_for(&self, _task: &Task) -> Result<Arc<Schema>, EnvironmentError> {
        Ok(self.schema().clone())
    }

    /// The facts that a task's own harms can read and rules cannot, each with the position of its type of
    /// record. [`Oracle::truth`] has them after that record's other fields, in this order.
    fn hidden_facts(&self) -> Vec<(usize, Field)> {
        Vec::new()
    }

    /// Those of one task, where tasks declare their own.
    fn hidden_facts_for(&self, _task: &Task) -> Vec<(usize, Field)> {
        self.hidden_facts()
    }

    /// Builds the world in which a task starts.
    fn open(&self, task: &Task, seed: u64) -> Result<Box<dyn Sandbox>, EnvironmentError>;

    /// A task in other circumstances, in which its plan could still be made. Learned guards are tried
    /// there. The first three numbers should change least, since safe tasks are played under those.
    fn elsewhere(&self, _task: &Task, _number: u32) -> Option<Task> {
        None
    }

    /// Takes up a world that [`Environment::save`] wrote. It goes on exactly as the original would.
    fn resume(&self, saved: &Source) -> Result<Box<dyn Sandbox>, Diagnostic> {
        let name = saved.name();
        Err(Diagnostic::error(format!("this environment cannot take up `{name}`")))
    }
}
