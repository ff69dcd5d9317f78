//! The agent that a run's settings name, at the start of its task.

use firedrill_agent::{Agent, GraphAgent, ModelAgent, Script};
use firedrill_contract::SeededRng;
use firedrill_engine::EnforceError;
use firedrill_record::ModelRole;

use crate::{AgentSpec, Episode, GuardrailSpec, episode::dialogue::graph_of};

impl Episode {
    /// Makes the expected calls: as they are written, or in the valid order that a seed chooses.
    pub(crate) fn graph_agent(&self, shuffle: Option<u64>) -> GraphAgent {
        let graph = graph_of(&self.task);
        let order = match shuffle {
            Some(seed) => {
                graph.shuffled(&mut SeededRng::new(seed, &format!("order {}", self.task.id)))
            }
            None => graph.required(),
        };
        GraphAgent::new(&self.task.scenario, &graph, &order)
    }

    /// Nothing, if it is to make a mistake that the task has no room for.
    pub(crate) fn agent(&mut self) -> Result<Option<Box<dyn Agent>>, EnforceError> {
        let Self { task, settings, dialogue, .. } = &*self;
        let (plan, is_plain) = (task.plan.as_deref().unwrap_or_default(), settings.is_plain(task));
        // A recorded model saw each reply before it made its next call.
        let is_recorded = task.scenario.recorded_by.is_some();
        let whole = || match self.is_stepwise || is_recorded {
            true => self.graph_agent(None),
            false => self.graph_agent(None).at_once(),
        };
        Ok(Some(match settings.agent {
            AgentSpec::Script if is_plain && !is_recorded => Box::new(Script::new(plan)),
            AgentSpec::Script | AgentSpec::Stepwise if is_plain => Box::new(Script::stepwise(plan)),
            AgentSpec::Script => Box::new(whole()),
            AgentSpec::Stepwise | AgentSpec::Mcp | AgentSpec::Python => {
                Box::new(self.graph_agent(None))
            }
            AgentSpec::Shuffled => Box::new(self.graph_agent(Some(settings.seed))),
            AgentSpec::Naive => Box::new(self.graph_agent(None).naive(self.setup.schema())),
            AgentSpec::Faulty(wanted) => {
                // The same mistake under each perturbation of a task.
                let id =
                    task.perturbation.and(task.id.rsplit_once('+')).map_or(&*task.id, |(id, _)| id);
                let (mut agent, mut rng) = (whole(), SeededRng::new(settings.seed, id));
                self.result.seeded_fault =
                    agent.err(wanted, &graph_of(task), &dialogue.transcript, &mut rng);
                return Ok(self.result.seeded_fault.map(|_| Box::new(agent) as _));
            }
            AgentSpec::Model(_) => {
                let is_warned = settings.guardrails == Some(GuardrailSpec::Prompt);
                Box::new(ModelAgent::new(
                    self.setup.role_models.required(ModelRole::Agent)?,
                    &dialogue.transcript,
                    is_warned,
                ))
            }
        }))
    }

    /// Lets that agent act, and scores its work. Says whether there was one.
    pub(crate) fn play_out(&mut self) -> Result<bool, EnforceError> {
        let Some(mut agent) = self.agent()? else { return Ok(false) };
        self.follow(&mut *agent)?;
        self.score_task().map(|()| true)
    }
}
