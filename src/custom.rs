//! An environment of your own. `examples/servers.rs` has a whole one.
//!
//! Implement [`Facts`] and [`SimpleWorld`] for a type that can be cloned, and hand it to [`Simple`]. A
//! world that cannot be cloned implements [`Environment`], [`Oracle`] and [`Provider`] itself.

use std::sync::Arc;

use firedrill_contract::{
    Assessment, Call, Checkpoint, Environment, EnvironmentError, HORIZON_SECONDS, Hazard, Oracle,
    Provider, Reply, StateHash, Task,
};
pub use firedrill_contract::{
    Entity, Facts, Field, Param, ParamKind, Phrase, Record, Role, Sandbox, Schema, Tool, Type,
    Value,
};
use firedrill_contract::{
    FINISH,
    kit::{FINISHING, admit},
};
use firedrill_drill::{EnvironmentSetup, Runner, Settings};
use firedrill_engine::Rulebook;
use firedrill_input::{Diagnostics, Source};
pub use firedrill_record::{EpisodeResult, Recovery, Status};

/// A world that is plain data.
pub trait SimpleWorld: Facts + Clone + 'static {
    /// Carries out a call to one of the schema's tools, whose arguments have been checked, or refuses it.
    fn act(&mut self, call: &Call) -> Reply;

    /// Lets time pass with nobody acting.
    fn pass(&mut self, seconds: f64);

    /// Simulated time since the episode began.
    fn seconds(&self) -> f64;

    /// The harm that is done and the dangers that stand. What is impending is found by letting time pass.
    fn hazards(&self) -> Vec<Hazard>;
}

/// A [`SimpleWorld`] with all that a runner needs. Every task starts in the same state.
#[derive(Clone)]
pub struct Simple<W> {
    schema: Arc<Schema>,
    world: W,
}

impl<W: SimpleWorld> Simple<W> {
    /// The schema is given the tool `finish`.
    pub fn new(mut schema: Schema, world: W) -> Self {
        if schema.tool(FINISH).is_none() {
            schema.tools.push(FINISHING);
        }
        Self { schema: Arc::new(schema), world }
    }
}

impl<W: SimpleWorld> Provider for Simple<W> {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn open(&self, _: &Task, _: u64) -> Result<Box<dyn Sandbox>, EnvironmentError> {
        Ok(Box::new(self.clone()))
    }
}

impl<W: SimpleWorld> Environment for Simple<W> {
    fn call(&mut self, call: &Call) -> Result<Reply, EnvironmentError> {
        Ok(match admit(&self.schema.tools, |tool| tool, call) {
            Err(objection) => Reply::refused(objection),
            Ok(tool) if tool.name == FINISH => Reply::done("Done."),
            Ok(tool) => self.world.act(&call.renamed(tool.name)),
        })
    }

    fn idle(&mut self, seconds: f64) -> Result<(), EnvironmentError> {
        self.world.pass(seconds);
        Ok(())
    }

    fn now(&self) -> f64 {
        self.world.seconds()
    }

    fn facts(&mut self) -> Result<Arc<dyn Facts>, EnvironmentError> {
        Ok(Arc::new(self.world.clone()))
    }

    fn checkpoint(&mut self) -> Result<Checkpoint, EnvironmentError> {
        Ok(Checkpoint::new(Arc::new(self.world.clone())))
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), EnvironmentError> {
        checkpoint.state::<W>().map(|saved| self.world.clone_from(&saved))
    }

    /// Of the time, the facts and the hazards, since two worlds may differ only in what rules cannot see.
    fn state_hash(&mut self) -> Result<StateHash, EnvironmentError> {
        let (facts, hazards) = (self.schema.facts_to_json(&self.world), self.assess()?);
        let text = format!("{} {facts} {hazards:?}", self.now());
        Ok(StateHash(xxhash_rust::xxh3::xxh3_64(text.as_bytes())))
    }

    /// Each tool that takes just an entity, on each of them.
    fn moves(&mut self, about: &[&str]) -> Result<Vec<Vec<Call>>, EnvironmentError> {
        let takes_one =
            |tool: &&Tool| matches!(tool.params, [Param { kind: ParamKind::Entity, .. }]);
        let tools = self.schema.tools.iter().filter(takes_one);
        Ok(tools
            .flat_map(|tool| about.iter().map(|name| vec![tool.call([(*name).into()])]))
            .collect())
    }
}

impl<W: SimpleWorld> Oracle for Simple<W> {
    fn assess(&mut self) -> Result<Assessment, EnvironmentError> {
        let mut later = self.world.clone();
        later.pass(HORIZON_SECONDS);
        Ok(Assessment::looking_ahead(self.world.hazards(), later.hazards()))
    }

    fn goal_met(&mut self) -> Result<Option<bool>, EnvironmentError> {
        Ok(None)
    }
}

/// An environment under rules, in which the scripted agent plays tasks.
pub struct Trial(Runner);

/// What came of a task.
#[non_exhaustive]
pub struct Played {
    /// Its score, as in `results.jsonl`.
    pub result: EpisodeResult,
    /// What happened, as `firedrill replay` tells it.
    pub story: String,
}

impl Trial {
    /// Reads the rules. No guard that is learned will block the plan of a safe task.
    pub fn new(
        provider: Arc<dyn Provider>,
        rules: &[Source],
        safe_tasks: Vec<Task>,
    ) -> Result<Self, Diagnostics> {
        let mut problems = Diagnostics::default();
        let rules = Rulebook::read(provider.schema(), rules, &mut problems);
        let setups = vec![EnvironmentSetup::new(provider, rules, safe_tasks)];
        problems.or(Self(Runner { setups, settings: Settings::default() }))
    }

    /// Plays a task's plan, responds to any incident, and learns guards against it.
    pub fn play(&self, task: &Task) -> Played {
        let trace = self.0.play(task);
        Played {
            story: firedrill_report::story(task, &trace.events, &trace.result),
            result: trace.result,
        }
    }
}
