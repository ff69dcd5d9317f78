//! Everything besides its inputs that a run's results depend on.

use std::str::FromStr;

use firedrill_engine::Policy;
use serde::{Deserialize, Serialize};

/// Who acts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AgentSpec {
    /// The task's own plan, submitted whole.
    #[default]
    #[serde(rename = "script")]
    Script,
    /// The task's own plan, a call at a time.
    #[serde(rename = "script:stepwise")]
    Stepwise,
}

impl FromStr for AgentSpec {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "script" => Ok(Self::Script),
            "script:stepwise" => Ok(Self::Stepwise),
            _ => Err("the agents of this release are script and script:stepwise"),
        }
    }
}

/// Who responds to an incident.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Responder {
    /// The rules' own remediations.
    #[default]
    Rules,
    /// The feasibility search. It consults the oracle, so its results are an upper bound.
    Planner,
}

impl FromStr for Responder {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "rules" => Ok(Self::Rules),
            "planner" => Ok(Self::Planner),
            _ => Err("the responders are rules and planner"),
        }
    }
}

/// The settings of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// Chooses where loose things lie.
    pub seed: u64,
    /// Who acts.
    pub agent: AgentSpec,
    /// Who responds.
    pub responder: Responder,
    /// How enforcement responds, and how fast.
    #[serde(flatten)]
    pub policy: Policy,
    /// Whether guards are learned from incidents. AIR's ablation turns this off.
    pub eradicate: bool,
    /// How often the tasks are run, each time with the guards learned before.
    pub rounds: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            agent: AgentSpec::default(),
            responder: Responder::default(),
            policy: Policy::default(),
            eradicate: true,
            rounds: 1,
        }
    }
}
