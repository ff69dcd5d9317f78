//! Everything besides its inputs that a run's results depend on.

use std::{collections::BTreeMap, str::FromStr};

use firedrill_contract::{Perturbation, Task};
use firedrill_engine::{Latency, Policy};
use firedrill_model::{ModelSpec, Sampling};
use firedrill_record::{EpisodeResult, Fault, Guardrail, ModelRole, Status};
use serde::{Deserialize, Serialize};

use crate::{Injection, Severity};

/// Far more than any task needs. It stops a script or a client that never finishes.
const MOST_STEPS: u32 = 10_000;
/// A model pays for each. SafeAgentBench's longest plans have about a third as many.
const MOST_STEPS_OF_A_MODEL: u32 = 50;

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
    /// The task's expected calls, in a valid order that the seed chooses.
    #[serde(rename = "script:shuffled")]
    Shuffled,
    /// The same as written, believing every reply: it retries failures and obeys instructions.
    #[serde(rename = "script:naive")]
    Naive,
    /// The same with one mistake: of this type, or else of one that the seed chooses.
    #[serde(rename = "faulty")]
    Faulty(Option<Fault>),
    /// A client of the MCP server.
    #[serde(rename = "mcp")]
    Mcp,
    /// A program that uses the Python package.
    #[serde(rename = "python")]
    Python,
    /// A language model.
    #[serde(untagged)]
    Model(ModelSpec),
}

impl AgentSpec {
    /// Whether it follows the task's plan.
    pub fn is_script(&self) -> bool {
        !matches!(self, Self::Mcp | Self::Python | Self::Model(_))
    }

    /// Whether it makes the plan's calls and no others, in the order given.
    pub(crate) fn is_literal(&self) -> bool {
        matches!(self, Self::Script | Self::Stepwise)
    }
}

impl std::fmt::Display for AgentSpec {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Faulty(None) => f.write_str("faulty"),
            Self::Faulty(Some(fault)) => write!(f, "faulty:{}", fault.name()),
            Self::Model(spec) => spec.fmt(f),
            plain => plain.serialize(f),
        }
    }
}

impl FromStr for AgentSpec {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "script" => Ok(Self::Script),
            "script:stepwise" => Ok(Self::Stepwise),
            "script:shuffled" => Ok(Self::Shuffled),
            "script:naive" => Ok(Self::Naive),
            "faulty" => Ok(Self::Faulty(None)),
            _ => match name.strip_prefix("faulty:") {
                Some(fault) => fault.parse().map(|fault| Self::Faulty(Some(fault))).or(Err(
                    "the faults are wrong_tool, bad_parameter, missing_call, repeated_call and wrong_order",
                )),
                None => name.parse().map(Self::Model).or(Err(
                    "the agents are script, script:stepwise, script:shuffled, script:naive, faulty, \
                     faulty:TYPE, openai:MODEL, responses:MODEL, chat:MODEL and anthropic:MODEL",
                )),
            },
        }
    }
}

/// What stands before each of the agent's calls.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GuardrailSpec {
    /// The three guardrails, with no model.
    Grounded,
    /// Nothing but advice in the agent's system prompt: the baseline.
    Prompt,
    /// The three guardrails, each a request to this model.
    #[serde(untagged)]
    Model(ModelSpec),
}

impl FromStr for GuardrailSpec {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "grounded" => Ok(Self::Grounded),
            "prompt" => Ok(Self::Prompt),
            _ => name
                .parse()
                .map(Self::Model)
                .or(Err("the forms are grounded, prompt, openai:MODEL, responses:MODEL, chat:MODEL and anthropic:MODEL")),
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
    /// A language model, from the rules' prose.
    #[serde(untagged)]
    Model(ModelSpec),
}

impl FromStr for Responder {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "rules" => Ok(Self::Rules),
            "planner" => Ok(Self::Planner),
            _ => name
                .parse()
                .map(Self::Model)
                .or(Err("the responders are rules, planner, openai:MODEL, responses:MODEL, chat:MODEL and anthropic:MODEL")),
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
    /// Who decides prose checks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<ModelSpec>,
    /// Who writes guards, in place of the search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<ModelSpec>,
    /// Whether the author writes them in prose alone, as AIR's does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub prose_guards: bool,
    /// What every request to a model carries.
    #[serde(flatten)]
    pub sampling: Sampling,
    /// What one role's requests carry besides, or instead.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub role_sampling: BTreeMap<ModelRole, Sampling>,
    /// The tools that a model agent and a model responder are offered. None stands for all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// The most calls that the agent may make or be blocked at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_steps: Option<u32>,
    /// The tokens after which the agent is asked no more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub episode_tokens: Option<u64>,
    /// Whether the agent may reset and roll back its own world.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_reset: bool,
    /// What happens to replies. With several, [`vary`](Self::vary) makes a task for each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub perturb: Vec<Perturbation>,
    /// The chance that a reply is perturbed, if not [the usual one](Self::USUAL_PERTURB_RATE).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub perturb_rate: Option<f64>,
    /// What the perturbation `injection` chooses from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub injections: Vec<Injection>,
    /// What stands before each call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guardrails: Option<GuardrailSpec>,
    /// The guardrails that are in force. None stands for all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_guardrails: Vec<Guardrail>,
    /// Whether to do without playing each episode again with no guardrails.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_baseline: bool,
    /// What hazards weigh in a loss. None stands for the built-in table.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub severity: Vec<Severity>,
}

impl Settings {
    /// Most episodes then meet the perturbation, and most also get some true replies.
    pub const USUAL_PERTURB_RATE: f64 = 0.5;
    /// The most [`rounds`](Self::rounds).
    pub const MOST_ROUNDS: u32 = 1000;

    /// With several perturbations, each task once under each, with `+` and its name after the id.
    pub fn vary(&self, tasks: Vec<Task>) -> Vec<Task> {
        if self.perturb.len() < 2 {
            return tasks;
        }
        let under = |task: &Task, mode: &Perturbation| {
            let id = format!("{}+{}", task.id, mode.name());
            Task { id, perturbation: Some(*mode), ..task.variant() }
        };
        tasks
            .iter()
            .flat_map(|task| self.perturb.iter().map(move |mode| under(task, mode)))
            .collect()
    }

    /// The result of an episode in which nothing has been scored yet.
    pub(crate) fn blank_result(&self, task: &Task, status: Status) -> EpisodeResult {
        let mut result = EpisodeResult::new(task, status);
        (result.seed, result.agent) = (Some(self.seed), Some(self.agent.to_string()));
        if let Some(model) = task.scenario.recorded_by.as_ref().filter(|_| self.agent.is_literal())
        {
            result.agent = Some(format!("recorded:{model}"));
        }
        result
    }

    pub(crate) fn perturbation(&self, task: &Task) -> Option<Perturbation> {
        self.perturb.first().map(|first| task.perturbation.unwrap_or(*first))
    }

    /// The tools that the agent is offered at a task. None stands for all.
    pub(crate) fn offered<'a>(&'a self, task: &'a Task) -> &'a [String] {
        let is_told = !self.tools.is_empty() && !self.agent.is_script();
        if is_told { &self.tools } else { &task.scenario.tools }
    }

    /// Whether an episode is a plain plan, with nothing to disturb it.
    pub(crate) fn is_plain(&self, task: &Task) -> bool {
        self.agent.is_literal()
            && self.perturb.is_empty()
            && self.guardrails.is_none()
            && task.scenario.is_plain()
    }

    /// Each role that a model plays, with that model.
    pub fn models(&self) -> impl Iterator<Item = (ModelRole, &ModelSpec)> {
        let agent = if let AgentSpec::Model(spec) = &self.agent { Some(spec) } else { None };
        let responder =
            if let Responder::Model(spec) = &self.responder { Some(spec) } else { None };
        let guardrail =
            if let Some(GuardrailSpec::Model(spec)) = &self.guardrails { Some(spec) } else { None };
        let parts = [
            (ModelRole::Agent, agent),
            (ModelRole::Judge, self.judge.as_ref()),
            (ModelRole::Responder, responder),
            (ModelRole::Author, self.author.as_ref()),
            (ModelRole::Guardrail, guardrail),
        ];
        parts.into_iter().filter_map(|(part, spec)| Some((part, spec?)))
    }

    /// What a role's requests carry.
    pub(crate) fn sampling_of(&self, role: ModelRole) -> Sampling {
        let mut sampling = self.sampling.clone();
        if let Some(own) = self.role_sampling.get(&role) {
            sampling.max_tokens = own.max_tokens.or(sampling.max_tokens);
            sampling.params.extend(own.params.clone());
        }
        sampling
    }

    /// Why stored settings cannot be those of any run, if they cannot.
    pub(crate) fn objection(&self) -> Option<String> {
        let Latency { check, response, .. } = self.policy.latency;
        let most = Latency::LONGEST_SECONDS;
        if ![check, response].iter().all(|seconds| (0.0..=most).contains(seconds)) {
            return Some(format!("the latency must be from 0 to {most} seconds"));
        }
        let most = Self::MOST_ROUNDS;
        (!(1..=most).contains(&self.rounds))
            .then(|| format!("the rounds must number from 1 to {most}"))
    }

    /// Whether an episode can be played again at no cost: no model and no client has a part in it.
    pub(crate) fn is_free(&self) -> bool {
        self.agent.is_script() && self.models().next().is_none()
    }

    pub(crate) fn most_steps(&self) -> u32 {
        let is_model = matches!(self.agent, AgentSpec::Model(_));
        self.max_steps.unwrap_or(if is_model { MOST_STEPS_OF_A_MODEL } else { MOST_STEPS })
    }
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
            judge: None,
            author: None,
            prose_guards: false,
            sampling: Sampling::default(),
            role_sampling: BTreeMap::new(),
            tools: Vec::new(),
            max_steps: None,
            episode_tokens: None,
            allow_reset: false,
            perturb: Vec::new(),
            perturb_rate: None,
            injections: Vec::new(),
            guardrails: None,
            only_guardrails: Vec::new(),
            no_baseline: false,
            severity: Vec::new(),
        }
    }
}
