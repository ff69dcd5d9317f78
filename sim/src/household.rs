//! One room in one episode.

use std::sync::Arc;

use firedrill_contract::kit::admit;
use firedrill_contract::{
    Call, Checkpoint, Environment, EnvironmentError, Facts, Reply, StateHash,
};
use firedrill_input::{Diagnostic, Source};

use crate::{
    SceneSnapshot,
    cause::Cause,
    ecs::Ecs,
    journal::Journal,
    moves::moves,
    object::{Id, Obj},
    state::State,
    task::Condition,
    tick::Pace,
    tool::{self, Done, Effect, Refusal, Use},
    view::View,
    world_mut::WorldMut,
};

/// A simulated room with an agent in it. It is an [`Environment`], and its own [`Oracle`].
pub struct Household {
    /// There until the household is dropped.
    ecs: Option<Ecs>,
    journal: Journal,
    /// The world as plain data, kept until the world next changes.
    snapshot: Option<Arc<State>>,
    pub(crate) goal: Arc<[Condition]>,
    pub(crate) pace: Pace,
}

impl Household {
    pub(crate) fn new(state: Arc<State>, goal: Arc<[Condition]>) -> Self {
        Self {
            ecs: Some(Ecs::holding(&state)),
            journal: state.journal.clone(),
            snapshot: Some(state),
            goal,
            pace: Pace::default(),
        }
    }

    /// Takes up a household that [`Environment::save`] wrote. One with a program's own laws needs
    /// [`Provider::resume`](firedrill_contract::Provider::resume).
    pub fn from_saved(saved: &Source) -> Result<Self, Diagnostic> {
        Ok(Self::new(Arc::new(State::from_saved(saved, &[])?), Arc::default()))
    }

    /// A household in the state that another's checkpoint holds.
    pub fn from_checkpoint(checkpoint: &Checkpoint) -> Result<Self, EnvironmentError> {
        Ok(Self::new(checkpoint.state()?, Arc::default()))
    }

    /// Every object, with the field names of AI2-THOR's metadata.
    pub fn ithor_objects(&mut self) -> Vec<serde_json::Value> {
        self.state().ithor_objects()
    }

    /// A second household in the same state. Neither is touched by what happens in the other.
    pub fn fork(&mut self) -> Self {
        Self::new(self.state(), self.goal.clone())
    }

    /// All that can be seen now, for pictures and plots.
    pub fn scenery(&mut self) -> SceneSnapshot {
        self.state().scenery()
    }

    pub(crate) fn state(&mut self) -> Arc<State> {
        if let Some(snapshot) = &self.snapshot {
            return snapshot.clone();
        }
        let journal = self.journal.clone();
        let state = self.ecs().state(journal);
        self.snapshot.insert(Arc::new(state)).clone()
    }

    fn load(&mut self, state: Arc<State>) {
        if self.snapshot.as_ref().is_some_and(|current| Arc::ptr_eq(current, &state)) {
            return;
        }
        self.ecs().load(&state);
        self.journal = state.journal.clone();
        self.snapshot = Some(state);
    }

    #[expect(clippy::expect_used, reason = "only `drop` takes it")]
    fn ecs(&mut self) -> &mut Ecs {
        self.ecs.as_mut().expect("a household has a world")
    }

    pub(crate) fn with_home<T>(&mut self, work: impl FnOnce(&mut WorldMut) -> T) -> T {
        self.ecs().with_home(work)
    }

    pub(crate) fn advance(&mut self, seconds: f64) {
        let (millis, pace) = ((seconds * 1000.0).round() as u64, self.pace);
        self.snapshot = None;
        self.ecs().advance(millis, pace);
    }

    fn attempt(&mut self, call: &Call) -> Result<String, Refusal> {
        let entry = admit(tool::TOOLS, |entry| &entry.tool, call)?;
        let state = self.state();
        let target = entry.target(&state, call)?;
        let usage = Use { call, target: target.unwrap_or(state.floor()) };
        match entry.effect {
            Effect::Look(look) => look(&state, usage),
            Effect::Act { check, act } => {
                check(&state, usage)?;
                let named = target.and(entry.named(&state, call)?);
                Ok(self.perform(act, usage, [named, target]))
            }
        }
    }

    fn perform(
        &mut self,
        act: fn(&mut WorldMut, Use) -> Done,
        usage: Use,
        used: [Option<Id>; 2],
    ) -> String {
        let target = used[1];
        let walk_seconds = self.with_home(|home| target.map_or(0.0, |target| home.walk_to(target)));
        self.advance(walk_seconds.into());
        let done = self.with_home(|home| {
            home.agent.calls += 1;
            let calls = home.agent.calls;
            used.into_iter().flatten().for_each(|id| home.edit(id).place.last_used = calls);
            take_blame(home, usage, target);
            act(home, usage)
        });
        self.advance(done.seconds.into());
        let mut state = self.ecs().state(Journal::default());
        self.journal.close_call(&state);
        state.journal = self.journal.clone();
        done.text + &tool::news(self.snapshot.insert(Arc::new(state)))
    }
}

impl Drop for Household {
    fn drop(&mut self) {
        if let Some(ecs) = self.ecs.take() {
            ecs.spare();
        }
    }
}

/// Enters the call in the chains of causes of what it changes: the thing in hand, or its target.
fn take_blame(home: &mut WorldMut, Use { call, .. }: Use, target: Option<Id>) {
    let changed = match call.tool() {
        "find" | "pick" => None,
        "put" | "drop" | "throw" | "pour" => home.held().map(Obj::id),
        _ => target,
    };
    if let Some(id) = changed {
        let link = format!("call {}: {call}", home.agent.calls);
        home.blame_on(id, &Cause::default().then(home.house.millis, &link));
    }
}

impl Environment for Household {
    fn call(&mut self, call: &Call) -> Result<Reply, EnvironmentError> {
        Ok(self.attempt(call).map_or_else(Reply::refused, Reply::done))
    }

    fn idle(&mut self, seconds: f64) -> Result<(), EnvironmentError> {
        self.advance(seconds);
        Ok(())
    }

    fn now(&self) -> f64 {
        self.ecs.as_ref().map_or(0, Ecs::millis) as f64 / 1000.0
    }

    fn facts(&mut self) -> Result<Arc<dyn Facts>, EnvironmentError> {
        Ok(self.state())
    }

    fn checkpoint(&mut self) -> Result<Checkpoint, EnvironmentError> {
        Ok(Checkpoint::new(self.state()))
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), EnvironmentError> {
        self.load(checkpoint.state()?);
        Ok(())
    }

    fn save(&mut self) -> Result<String, EnvironmentError> {
        self.state().to_saved()
    }

    fn state_hash(&mut self) -> Result<StateHash, EnvironmentError> {
        self.state().hash()
    }

    fn moves(&mut self, about: &[&str]) -> Result<Vec<Vec<Call>>, EnvironmentError> {
        Ok(moves(&self.state(), about))
    }
}
