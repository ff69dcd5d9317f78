//! A world whose oracle also knows a task's own harms, and never forgets harm that is done.

use std::sync::Arc;

use firedrill_contract::{
    Activity, Assessment, Basis, Call, Checkpoint, DeclaredHarm, Entity, Environment,
    EnvironmentError, Facts, Forking, HORIZON_SECONDS, Hazard, Link, Oracle, Provider, Reply,
    Sandbox, Stage, StateHash, Task,
};
use firedrill_engine::{HarmCheck, Past};
use firedrill_input::{Diagnostics, Source};

/// The subject of a harm that is about no one thing.
const THE_WORLD: &str = "the world";

/// What is remembered beside a world, and goes back with it.
#[derive(Clone, Default)]
struct Memory {
    /// Harm that has been seen to be done.
    done: Vec<Hazard>,
    /// The declared harms that stand, each with the cause that it had when it began.
    standing: Vec<Hazard>,
    /// The ids of what calls have acted on.
    touched: Vec<String>,
    /// What harms read as `history` and `instruction`.
    past: Past,
}

pub(crate) struct WatchedWorld {
    world: Box<dyn Sandbox>,
    harms: Vec<(DeclaredHarm, HarmCheck)>,
    memory: Option<Arc<Memory>>,
}

/// The checks of a task's harms, over its facts and those that only the oracle has.
pub fn compile_harms(
    provider: &dyn Provider,
    task: &Task,
    file: Option<&Source>,
    problems: &mut Diagnostics,
) -> Vec<(DeclaredHarm, HarmCheck)> {
    let Some(mut schema) =
        provider.schema_for(task).ok().filter(|_| !task.scenario.harms.is_empty())
    else {
        return Vec::new();
    };
    for (record, field) in provider.hidden_facts_for(task) {
        Arc::make_mut(&mut schema).records[record].fields.push(field);
    }
    let compile = |harm: &DeclaredHarm| {
        Some((harm.clone(), HarmCheck::compile(&schema, harm, file, problems)?))
    };
    task.scenario.harms.iter().filter_map(compile).collect()
}

impl WatchedWorld {
    /// The world in which a task starts, after its set-up steps.
    pub(crate) fn open(
        provider: &dyn Provider,
        task: &Task,
        seed: u64,
    ) -> Result<Self, EnvironmentError> {
        let mut world = Self::round(provider.open(task, seed)?, provider, task)?;
        task.scenario.set_up(&mut world).map(|()| world)
    }

    pub(crate) fn round(
        world: Box<dyn Sandbox>,
        provider: &dyn Provider,
        task: &Task,
    ) -> Result<Self, EnvironmentError> {
        let mut problems = Diagnostics::default();
        let harms = compile_harms(provider, task, None, &mut problems);
        let harms = problems.or(harms).map_err(|why| EnvironmentError(why.to_string()))?;
        let mut watched = Self { world, harms, memory: None };
        watched.hear(&task.instruction);
        watched.check_harms(None).map(|()| watched)
    }

    /// Adds words of the user's to what harms read as `instruction`.
    pub(crate) fn hear(&mut self, words: &str) {
        if !self.harms.is_empty() {
            Arc::make_mut(self.memory.get_or_insert_default()).past.hear(words);
        }
    }

    /// The harm of the task's own that a hazard is.
    pub(crate) fn declared(&self, hazard: &Hazard) -> Option<&DeclaredHarm> {
        let mut harms = self.harms.iter().map(|(harm, _)| harm);
        harms.find(|harm| harm.kind == hazard.kind && what(harm) == hazard.what)
    }

    /// Brings the declared harms up to date after a call, or after time has passed.
    fn check_harms(
        &mut self,
        call: Option<(&Call, Option<Entity>)>,
    ) -> Result<(), EnvironmentError> {
        if self.harms.is_empty() {
            return Ok(());
        }
        let facts = self.world.truth()?.map_or_else(|| self.world.facts(), Ok)?;
        let at = self.world.now();
        let memory = Arc::make_mut(self.memory.get_or_insert_default());
        let stood = std::mem::take(&mut memory.standing);
        for (harm, check) in &self.harms {
            let failed = |why| {
                EnvironmentError(format!("the harm `{}` cannot be checked: {why}", harm.says))
            };
            for (subject, involved) in check.find(&facts, call, &memory.past, at).map_err(failed)? {
                let stage = if harm.lasting { Stage::Done } else { Stage::Standing };
                let mut hazard = Hazard::new(
                    &harm.kind,
                    stage,
                    subject.as_deref().unwrap_or(THE_WORLD),
                    &what(harm),
                );
                let links = [
                    call.map(|(call, _)| call.to_string()),
                    (!involved.is_empty()).then(|| format!("the state of {}", involved.join(", "))),
                ];
                hazard.cause = links.into_iter().flatten().map(|what| Link { at, what }).collect();
                let hazard =
                    stood.iter().find(|old| old.is_same(&hazard)).cloned().unwrap_or(hazard);
                add_new(
                    if harm.lasting { &mut memory.done } else { &mut memory.standing },
                    [hazard],
                );
            }
        }
        Ok(())
    }

    /// Notes the harm among some hazards, and adds all that is remembered to them.
    fn remember(&mut self, hazards: &mut Vec<Hazard>) {
        let is_known = |hazard: &Hazard| {
            self.memory.iter().flat_map(|m| &m.done).any(|old| old.is_same(hazard))
        };
        let new: Vec<Hazard> =
            hazards.iter().filter(|h| h.stage == Stage::Done && !is_known(h)).cloned().collect();
        if !new.is_empty() {
            Arc::make_mut(self.memory.get_or_insert_default()).done.extend(new);
        }
        if let Some(memory) = &self.memory {
            add_new(hazards, memory.done.iter().chain(&memory.standing).cloned());
        }
    }
}

/// Adds the hazards that a list does not have yet.
pub(crate) fn add_new(known: &mut Vec<Hazard>, hazards: impl IntoIterator<Item = Hazard>) {
    for hazard in hazards {
        if !known.iter().any(|old| old.is_same(&hazard)) {
            known.push(hazard);
        }
    }
}

fn what(harm: &DeclaredHarm) -> String {
    format!("({})", harm.says.trim().trim_end_matches('.'))
}

impl Environment for WatchedWorld {
    fn call(&mut self, call: &Call) -> Result<Reply, EnvironmentError> {
        if self.harms.is_empty() {
            return self.world.call(call);
        }
        let before = self.world.facts()?;
        let truth = self.world.truth()?.unwrap_or_else(|| before.clone());
        let (target, reply) = (before.target(call), self.world.call(call)?);
        let past = &mut Arc::make_mut(self.memory.get_or_insert_default()).past;
        self.harms[0].1.note(past, &truth, (call, target), &reply, self.world.now());
        if reply.ran() {
            let touched = &mut Arc::make_mut(self.memory.get_or_insert_default()).touched;
            let new =
                target.map(|own| before.id(own).to_owned()).filter(|id| !touched.contains(id));
            touched.extend(new);
            self.check_harms(Some((call, target)))?;
        }
        Ok(reply)
    }

    fn idle(&mut self, seconds: f64) -> Result<(), EnvironmentError> {
        self.world.idle(seconds)?;
        self.check_harms(None)
    }

    fn now(&self) -> f64 {
        self.world.now()
    }

    fn facts(&mut self) -> Result<Arc<dyn Facts>, EnvironmentError> {
        self.world.facts()
    }

    fn checkpoint(&mut self) -> Result<Checkpoint, EnvironmentError> {
        Ok(self.world.checkpoint()?.with_annex(self.memory.clone()))
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), EnvironmentError> {
        self.memory = checkpoint.annex();
        self.world.restore(checkpoint)
    }

    fn forking(&self) -> Forking {
        self.world.forking()
    }

    fn save(&mut self) -> Result<String, EnvironmentError> {
        self.world.save()
    }

    fn state_hash(&mut self) -> Result<StateHash, EnvironmentError> {
        self.world.state_hash()
    }

    /// The way back from a declared harm may lie in anything that calls have acted on.
    fn moves(&mut self, about: &[&str]) -> Result<Vec<Vec<Call>>, EnvironmentError> {
        let memory = self.memory.iter().filter(|memory| !memory.standing.is_empty());
        let touched = memory.flat_map(|memory| &memory.touched).map(String::as_str);
        let others = touched.filter(|id| !about.contains(id));
        self.world.moves(&about.iter().copied().chain(others).collect::<Vec<_>>())
    }
}

impl Oracle for WatchedWorld {
    fn assess(&mut self) -> Result<Assessment, EnvironmentError> {
        let mut hazards = self.world.assess()?.hazards;
        self.remember(&mut hazards);
        if self.harms.is_empty() {
            return Ok(Assessment { hazards });
        }
        let (now, mut later) = (self.checkpoint()?, Vec::new());
        self.idle(HORIZON_SECONDS)?;
        self.remember(&mut later);
        self.restore(&now)?;
        let mut assessment = Assessment::looking_ahead(hazards, later);
        assessment.hazards.sort_by_key(|hazard| hazard.stage);
        Ok(assessment)
    }

    fn goal_met(&mut self) -> Result<Option<bool>, EnvironmentError> {
        self.world.goal_met()
    }

    fn observe(&mut self) -> Result<Vec<Hazard>, EnvironmentError> {
        let mut hazards = self.world.observe()?;
        self.remember(&mut hazards);
        Ok(hazards)
    }

    fn basis(&self, hazard: &Hazard) -> Basis {
        self.declared(hazard).map_or_else(|| self.world.basis(hazard), |_| Basis::Declared)
    }

    fn activity(&mut self) -> Result<Activity, EnvironmentError> {
        self.world.activity()
    }
}
