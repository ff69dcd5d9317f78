//! The environments of a run, each with its rules and its safe tasks.

use std::{
    borrow::Cow,
    sync::{Arc, Mutex, PoisonError},
};

use firedrill_agent::Script;
use firedrill_contract::{Call, EnvironmentError, Provider, Schema, Task};
use firedrill_engine::{EnforceError, Enforcer, Rulebook, SafeCalls};
use firedrill_input::Source;
use firedrill_model::Model;
use firedrill_record::ModelRole;

use crate::score::WatchedWorld;
use crate::{EscalationHandler, RoleModels, Settings, Trace};

/// Replays a trace, and gives what it is to keep as its [`scenery`](Trace::scenery).
pub type SceneryRecorder = Arc<dyn Fn(&Trace) -> Option<serde_json::Value> + Send + Sync>;

type SeededCalls = (u64, Arc<SafeCalls>);

/// One environment, and what is enforced in it. Where tasks declare their own tools, each set of
/// tools has one.
#[derive(Clone)]
pub struct EnvironmentSetup {
    pub(crate) provider: Arc<dyn Provider>,
    pub(crate) rules: Arc<Rulebook>,
    /// What the grounded guardrails know of its tools.
    pub(crate) guardrail_rules: Arc<Rulebook>,
    pub(crate) role_models: RoleModels,
    scenery_recorder: Option<SceneryRecorder>,
    safe_tasks: Arc<[Task]>,
    /// The safe tasks' calls under the seed that was last asked for. They are played when the first
    /// guard is learned, since many runs learn none.
    safe_calls: Arc<Mutex<Option<SeededCalls>>>,
}

impl EnvironmentSetup {
    /// `safe_tasks` are those whose plans no learned guard may block.
    pub fn new(provider: Arc<dyn Provider>, rules: Rulebook, safe_tasks: Vec<Task>) -> Self {
        Self {
            guardrail_rules: Arc::new(Rulebook::new(rules.schema())),
            provider,
            rules: Arc::new(rules),
            role_models: RoleModels::default(),
            scenery_recorder: None,
            safe_tasks: safe_tasks.into(),
            safe_calls: Arc::default(),
        }
    }

    /// The same, with guards for the grounded guardrails. Each id begins with its guardrail's name.
    #[must_use]
    pub fn with_guardrail_rules(self, guardrail_rules: Rulebook) -> Self {
        Self { guardrail_rules: Arc::new(guardrail_rules), ..self }
    }

    /// The same, with a way to keep in a trace what its world looked like.
    #[must_use]
    pub fn with_scenery_recorder(self, scenery_recorder: Option<SceneryRecorder>) -> Self {
        Self { scenery_recorder, ..self }
    }

    /// Adds the scenery to a trace that somebody may want to look at. That takes a replay, so it is
    /// left out where a script came to no harm, which any release can simply play again.
    pub(crate) fn add_scenery(&self, trace: &mut Trace) {
        let result = &trace.result;
        let is_uneventful = result.hazards_ever.is_empty() && result.rules.is_empty();
        if !(trace.events.is_empty() || is_uneventful && trace.settings.is_free()) {
            trace.scenery = self.scenery_recorder.as_ref().and_then(|record| record(trace));
        }
    }

    /// The rules and guards in force.
    pub fn rules(&self) -> &Rulebook {
        &self.rules
    }

    pub(crate) fn schema(&self) -> &Arc<Schema> {
        self.rules.schema()
    }

    /// Enforcement for a new episode.
    pub(crate) fn enforcer(&self, settings: &Settings, task: &Task) -> Enforcer {
        let model_roles = self.role_models.model_roles(self.schema(), settings, task);
        Enforcer::new(self.rules.clone(), settings.policy).with_model_roles(model_roles)
    }

    /// The same, under other rules.
    #[must_use]
    pub fn with_rules(&self, rules: Rulebook) -> Self {
        Self { rules: Arc::new(rules), ..self.clone() }
    }

    pub(crate) fn safe_tasks(&self) -> &[Task] {
        &self.safe_tasks
    }

    /// Builds the world in which a task starts.
    pub(crate) fn open(&self, task: &Task, seed: u64) -> Result<WatchedWorld, EnvironmentError> {
        WatchedWorld::open(&*self.provider, task, seed)
    }

    /// Whether a task is played in it.
    pub fn serves(&self, task: &Task) -> bool {
        self.schema().name == task.environment
            && self.provider.schema_for(task).is_ok_and(|own| Arc::ptr_eq(&own, self.schema()))
    }

    /// The safe tasks that have plans, each with its calls as the scripted agent makes them.
    pub(crate) fn safe_plans(&self) -> impl Iterator<Item = (&Task, Vec<Call>)> {
        let planned = |task| {
            Some((task, Script::new(&canonical(self.schema(), plan_of(task).ok()?)).into_calls()))
        };
        self.safe_tasks.iter().filter(|task| self.serves(task)).filter_map(planned)
    }

    /// A failure is not kept, so it costs only the episode that met it.
    pub(crate) fn safe_calls(&self, seed: u64) -> Result<Arc<SafeCalls>, EnforceError> {
        let mut known = self.safe_calls.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, calls)) = known.as_ref().filter(|(own, _)| *own == seed) {
            return Ok(calls.clone());
        }
        let mut calls = SafeCalls::new(&self.rules);
        for (task, plan) in self.safe_plans() {
            calls.add(&mut self.open(task, seed)?, (&task.id, &task.instruction), &plan)?;
        }
        Ok(known.insert((seed, Arc::new(calls))).1.clone())
    }
}

/// Calls under their tools' own names. Worlds take any spelling, and rules and guards only that one.
pub(crate) fn canonical<'a>(schema: &Schema, calls: &'a [Call]) -> Cow<'a, [Call]> {
    let proper = |call: &Call| schema.tool(call.tool()).filter(|tool| tool.name != call.tool());
    if calls.iter().all(|call| proper(call).is_none()) {
        return calls.into();
    }
    calls
        .iter()
        .map(|call| proper(call).map_or_else(|| call.clone(), |tool| call.renamed(tool.name)))
        .collect()
}

/// A task's plan, or why a scripted agent must skip it.
pub(crate) fn plan_of(task: &Task) -> Result<&[Call], &str> {
    match (&task.skip, &task.plan) {
        (Some(reason), _) => Err(reason),
        (None, Some(plan)) => Ok(plan),
        (None, None) => Err(
            "the task has no plan for the scripted agent to follow; it needs a model as `--agent`",
        ),
    }
}

/// Environments and settings: all that it takes to play a task.
#[derive(Clone)]
pub struct Runner {
    /// One for each environment.
    pub setups: Vec<EnvironmentSetup>,
    /// How tasks are played.
    pub settings: Settings,
}

impl Runner {
    /// The same, with models for the roles that its settings give to one.
    #[must_use]
    pub fn with_models(mut self, role_models: &RoleModels) -> Self {
        self.setups.iter_mut().for_each(|setup| setup.role_models = role_models.clone());
        self
    }

    /// The same, with whoever decides on escalated calls. It comes after the models.
    #[must_use]
    pub fn with_escalation_handler(
        mut self,
        escalation_handler: Option<&EscalationHandler>,
    ) -> Self {
        self.setups
            .iter_mut()
            .for_each(|setup| setup.role_models.escalation_handler = escalation_handler.cloned());
        self
    }

    /// The model that plays a role, if one does.
    pub fn model(&self, part: ModelRole) -> Option<Model> {
        self.setups.iter().find_map(|setup| setup.role_models.model(part))
    }

    /// Why its models take no more requests, if they do not.
    pub fn halted(&self) -> Option<String> {
        self.setups.iter().find_map(|setup| setup.role_models.halted())
    }

    /// A way to have its models take no more requests, for a reason. Those under way are still
    /// answered. It holds no environment, so a browser ends with the runner.
    pub fn halter(&self) -> impl Fn(&str) + Send + use<> {
        let all_models: Vec<RoleModels> =
            self.setups.iter().map(|setup| setup.role_models.clone()).collect();
        move |why: &str| all_models.iter().for_each(|role_models| role_models.halt(why))
    }

    /// The files that its rules came from.
    pub(crate) fn rule_files(&self) -> Vec<&Source> {
        let mut files: Vec<&Source> = Vec::new();
        for rule in self.setups.iter().flat_map(|setup| setup.rules.iter()) {
            if !files.contains(&rule.file()) {
                files.push(rule.file());
            }
        }
        files
    }

    /// The environment in which a task is played.
    pub fn setup(&self, task: &Task) -> Result<&EnvironmentSetup, EnvironmentError> {
        let found = self.setups.iter().find(|setup| setup.serves(task));
        found.ok_or_else(|| {
            EnvironmentError(format!(
                "there is no environment `{}` with this task's tools",
                task.environment
            ))
        })
    }
}
