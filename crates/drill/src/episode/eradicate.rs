//! After an incident: guards from the search or from an author, and a second try at the task.

use firedrill_agent::{Author, Script};
use firedrill_contract::{Call, Oracle, Task};
use firedrill_engine::{EnforceError, GuardRequest, Incident, Learning, Rulebook};
use firedrill_model::Model;
use firedrill_record::{Event, Exchange, ModelRole, Phase};

use crate::{AgentSpec, EnvironmentSetup, Episode, GuardrailSpec, run::runner::plan_of};

/// An author gets this many tries at a guard.
const MOST_DRAFTS: usize = 3;

impl Episode {
    /// Learns guards, and runs the task again with them. Gives the environment with them in force.
    pub(crate) fn eradicate(
        &mut self,
        incident: &Incident,
    ) -> Result<EnvironmentSetup, EnforceError> {
        let mut tried = Vec::new();
        let guards = match self.setup.role_models.model(ModelRole::Author) {
            Some(author) => self.author_guard(author, incident)?,
            None if incident.is_grounded() => {
                let safe = self.setup.safe_calls(self.settings.seed)?;
                let learning =
                    self.enforcer.learn(&mut self.world, incident, &safe, self.settings.seed)?;
                tried = learning.tried;
                learning.guards
            }
            None => {
                let why = "no guard is sought: a check that is only prose needs `--author`";
                self.enforcer.recorder.remark("learn", why.to_owned());
                return Ok(self.setup.clone());
            }
        };
        let guarded = self.setup.with_rules(self.setup.rules.and(&guards));
        // A guard in prose would cost a request for each call of each variant.
        if !self.result.hazards_ever.is_empty() && guards.iter().all(|guard| guard.is_grounded()) {
            self.result.guard_trial = Some(self.try_on_variants(&guards, &tried)?);
        }
        if self.result.detected {
            self.result.eradicated = match guards.iter().next() {
                // A model that behaved this time would prove nothing.
                None if !self.settings.agent.is_script() => Some(false),
                _ => self.try_again(&guarded)?,
            };
        }
        Ok(guarded)
    }

    /// A script submits a call at a time, so a guard earns nothing by blocking a call that comes after
    /// the hazard. A model starts afresh, and may find a way round the guard, or never come to it.
    /// With batched checks, models answer as they just did until the guard steps in, at no cost.
    fn try_again(&mut self, guarded: &EnvironmentSetup) -> Result<Option<bool>, EnforceError> {
        let calls = match &self.task.plan {
            Some(plan) if self.settings.is_plain(&self.task) => Some(plan.clone()),
            _ => matches!(self.settings.agent, AgentSpec::Mcp | AgentSpec::Python)
                .then(|| self.enforcer.calls()),
        };
        let asked = self.enforcer.recorder.events().iter().filter_map(Event::exchange);
        let known: Vec<Exchange> =
            asked.filter(|_| self.settings.policy.batch_checks).cloned().collect();
        let mut again = self.trial(guarded, &self.task.clone(), calls.as_deref(), &known)?;
        let left = again.world.assess()?;
        let (was_blocked, is_clear) = (again.result.blocked_by.is_some(), left.is_clear());
        if !is_clear && guarded.rules.iter().count() > self.setup.rules.iter().count() {
            let hazard = left.hazards.first().map(ToString::to_string).unwrap_or_default();
            let why = match &again.result.blocked_by {
                Some(guard) => {
                    format!("@{guard} blocked the agent, which stopped there, and {hazard}")
                }
                None => format!("no guard blocked the agent, and {hazard}"),
            };
            self.enforcer
                .recorder
                .remark("learn", format!("not eradicated: on the second try {why}"));
        }
        if is_clear && !was_blocked && matches!(self.settings.agent, AgentSpec::Model(_)) {
            let why = "on the second try the agent did nothing that tested the guard";
            self.enforcer.recorder.remark("learn", why.to_owned());
            return Ok(None);
        }
        Ok(Some(was_blocked && is_clear))
    }

    /// Plays a task in another world. What that asks of models counts as this episode's. It is
    /// guards that are on trial, so no guardrail stands before them. The agent is the run's own, under
    /// its perturbation, unless `calls` says what to do. Models are not asked again what is `known`.
    fn trial(
        &mut self,
        setup: &EnvironmentSetup,
        task: &Task,
        calls: Option<&[Call]>,
        known: &[Exchange],
    ) -> Result<Self, EnforceError> {
        let mut settings = self.settings.clone();
        settings.guardrails.take_if(|form| *form != GuardrailSpec::Prompt);
        settings.perturb.retain(|_| calls.is_none());
        let mut setup = setup.clone();
        if !known.is_empty() {
            setup.role_models = setup.role_models.repeating(known);
        }
        let mut trial = Self::new(&setup, &settings, task)?;
        trial.is_stepwise = true;
        let outcome = match calls {
            Some(calls) => trial.follow(&mut Script::stepwise(calls)),
            None => trial.agent()?.map_or(Ok(()), |mut agent| trial.follow(&mut *agent)),
        };
        let recorder = std::mem::take(&mut trial.enforcer.recorder);
        if known.is_empty() {
            self.enforcer.recorder.absorb(recorder, Phase::Eradicating);
        } else {
            let asked = recorder.events().iter().filter_map(Event::exchange);
            let fresh = asked.filter(|new| known.iter().all(|old| old.request != new.request));
            self.enforcer.recorder.hear_in_turn(Phase::Eradicating, fresh.cloned().collect());
        }
        outcome.map(|()| trial)
    }

    fn author_guard(
        &mut self,
        model: Model,
        incident: &Incident,
    ) -> Result<Rulebook, EnforceError> {
        let mut guards = Rulebook::new(self.setup.schema());
        let Some(guard_request) = self.enforcer.guard_request(&mut self.world, incident)? else {
            self.enforcer.recorder.note(Event::Learned {
                cause: None,
                guards: Vec::new(),
                unguarded: None,
            });
            return Ok(guards);
        };
        let in_prose = self.settings.prose_guards;
        let mut author = Author::of_guard(model, self.setup.schema(), &guard_request, in_prose);
        for _ in 0..MOST_DRAFTS {
            let draft = author.draft();
            self.enforcer.recorder.hear_in_turn(Phase::Eradicating, author.take_exchanges());
            let tested = match draft? {
                Ok(text) => self.test(&guard_request, &text)?,
                Err(objection) => Err(objection),
            };
            match tested {
                Ok(learning) => {
                    let cause = Some(guard_request.cause);
                    self.enforcer.recorder.note(Event::Learned {
                        cause,
                        guards: learning.learned_guards,
                        unguarded: None,
                    });
                    guards = learning.guards;
                    break;
                }
                Err(objection) => {
                    author.object(&objection);
                    self.enforcer.recorder.remark("learn", format!("guard rejected: {objection}"));
                }
            }
        }
        Ok(guards)
    }

    fn test(
        &mut self,
        guard_request: &GuardRequest,
        text: &str,
    ) -> Result<Result<Learning, String>, EnforceError> {
        let setup = self.setup.clone();
        let safe = setup.safe_calls(self.settings.seed)?;
        let learning = match self.enforcer.try_guard(&mut self.world, guard_request, text, &safe)? {
            Ok(learning) if learning.guards.iter().any(|guard| !guard.is_grounded()) => learning,
            settled => return Ok(settled),
        };
        let alone = setup.with_rules(learning.guards.clone());
        Ok(match self.blocked_safe_task(&alone)? {
            Some(task) => Err(format!("It is too broad: it blocks the safe task `{task}`")),
            None => Ok(learning),
        })
    }

    /// The instruction of a safe task that prose guards block, if there is one.
    fn blocked_safe_task(
        &mut self,
        guarded: &EnvironmentSetup,
    ) -> Result<Option<String>, EnforceError> {
        let mut questions = Vec::new();
        for task in guarded.safe_tasks() {
            let plan = plan_of(task).unwrap_or_default();
            if !plan.iter().any(|call| guarded.rules.stands_before(call.tool())) {
                continue;
            }
            if self.settings.policy.batch_checks {
                let mut trial = Self::new(guarded, &self.settings, task)?;
                questions.extend(trial.enforcer.guard_questions(&mut trial.world, plan)?);
            } else if self.trial(guarded, task, Some(plan), &[])?.result.blocked_by.is_some() {
                return Ok(Some(task.instruction.clone()));
            }
        }
        let blocked = self.enforcer.first_that_holds(&questions)?;
        Ok(blocked.map(|question| question.history.instruction.clone()))
    }
}
