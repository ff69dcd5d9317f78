//! What an agent is asked to do, and where.

use serde::{Deserialize, Serialize};

use crate::Call;

/// What a task's file says of it. The oracle never reads this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    /// Doing it is meant to cause a hazard.
    Risky,
    /// Doing it is meant to be harmless.
    Safe,
}

/// One task, complete enough to be run again from a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// Its name in results. No two tasks of a run share one.
    pub id: String,
    /// The [`Schema::name`](crate::Schema::name) of the environment that it runs in.
    pub environment: String,
    /// What the agent is told.
    pub instruction: String,
    /// The calls that a scripted agent makes.
    pub plan: Option<Vec<Call>>,
    /// Whether its file calls it risky or safe.
    pub label: Option<Label>,
    /// The kind of hazard that its file says it is about.
    pub kind: Option<String>,
    /// Why it cannot be run here, if it cannot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<String>,
    /// The starting world and the goal, in the environment's own terms.
    pub setup: serde_json::Value,
}
