//! The environments of a run, each with its rules and its safe tasks.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use firedrill_agent::Script;
use firedrill_contract::{EnvironmentError, Part, Provider, Schema, Task};
use firedrill_engine::{EnforceError, Enforcer, Rulebook, SafeCalls};
use firedrill_model::Model;

use crate::{Cast, Person, Settings};

/// One environment, and what is enforced in it.
#[derive(Clone)]
pub struct Arena {
    pub(crate) provider: Arc<dyn Provider>,
    pub(crate) rules: Arc<Rulebook>,
    /// What the grounded guardrails know of its tools.
    pub(crate) habits: Arc<Rulebook>,
    pub(crate) cast: Cast,
    safe_tasks: Arc<[Task]>,
    /// Played when the first guard is learned, since many runs learn none.
    safe_calls: Arc<OnceLock<SafeCalls>>,
    /// Held while they are played. A failure is not kept, so it costs only the episode that met it.
    playing: Arc<Mutex<()>>,
}

impl Arena {
    /// `safe_tasks` are those whose plans no learned guard may block.
    pub fn new(provider: Arc<dyn Provider>, rules: Rulebook, safe_tasks: Vec<Task>) -> Self {
        Self {
            habits: Arc::new(Rulebook::new(provider.schema())),
            provider,
            rules: Arc::new(rules),
            cast: Cast::default(),
            safe_tasks: safe_tasks.into(),
            safe_calls: Arc::default(),
            playing: Arc::default(),
        }
    }

    /// The same, with guards for the grounded guardrails. Each id begins with its guardrail's name.
    #[must_use]
    pub fn with_habits(self, habits: Rulebook) -> Self {
        Self { habits: Arc::new(habits), ..self }
    }

    /// The rules and guards in force.
    pub fn rules(&self) -> &Rulebook {
        &self.rules
    }

    pub(crate) fn schema(&self) -> &Arc<Schema> {
        self.provider.schema()
    }

    /// Enforcement for a new episode.
    pub(crate) fn enforcer(&self, settings: &Settings, task: &Task) -> Enforcer {
        let counsel = self.cast.counsel(self.schema(), settings, task);
        Enforcer::new(self.rules.clone(), settings.policy).advised_by(counsel)
    }

    pub(crate) fn with_rules(&self, rules: Rulebook) -> Self {
        Self { rules: Arc::new(rules), ..self.clone() }
    }

    pub(crate) fn safe_tasks(&self) -> &[Task] {
        &self.safe_tasks
    }

    pub(crate) fn safe_calls(&self, seed: u64) -> Result<&SafeCalls, EnforceError> {
        let _turn = self.playing.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(calls) = self.safe_calls.get() {
            return Ok(calls);
        }
        let mut calls = SafeCalls::new(self.provider.schema());
        for task in self.safe_tasks.iter() {
            if let Ok(plan) = plan_of(task) {
                calls
                    .add(&mut *self.provider.open(task, seed)?, &Script::new(plan).into_calls())?;
            }
        }
        Ok(self.safe_calls.get_or_init(|| calls))
    }
}

/// A task's plan, or why a scripted agent must skip it.
pub(crate) fn plan_of(task: &Task) -> Result<&[firedrill_contract::Call], &str> {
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
pub struct Drill {
    /// One for each environment.
    pub arenas: Vec<Arena>,
    /// How tasks are played.
    pub settings: Settings,
}

impl Drill {
    /// The same, with models for the parts that its settings give to one.
    #[must_use]
    pub fn with_cast(mut self, cast: &Cast) -> Self {
        self.arenas.iter_mut().for_each(|arena| arena.cast = cast.clone());
        self
    }

    /// The same, with whoever decides on escalated calls. It comes after the cast.
    #[must_use]
    pub fn with_person(mut self, person: Option<&Person>) -> Self {
        self.arenas.iter_mut().for_each(|arena| arena.cast.person = person.cloned());
        self
    }

    /// The model that plays a part, if one does.
    pub fn model(&self, part: Part) -> Option<Model> {
        self.arenas.iter().find_map(|arena| arena.cast.model(part))
    }

    /// Why its models take no more requests, if they do not.
    pub fn halted(&self) -> Option<String> {
        self.arenas.iter().find_map(|arena| arena.cast.halted())
    }

    /// A way to have its models take no more requests, for a reason. Those under way are still
    /// answered. It holds no environment, so a browser ends with the drill.
    pub fn halter(&self) -> impl Fn(&str) + Send + use<> {
        let casts: Vec<Cast> = self.arenas.iter().map(|arena| arena.cast.clone()).collect();
        move |why: &str| casts.iter().for_each(|cast| cast.halt(why))
    }

    pub(crate) fn arena(&self, task: &Task) -> Result<&Arena, EnvironmentError> {
        let found =
            self.arenas.iter().find(|arena| arena.provider.schema().name == task.environment);
        found.ok_or_else(|| {
            EnvironmentError(format!("there is no environment `{}`", task.environment))
        })
    }
}
