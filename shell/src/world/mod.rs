//! A shell world. Its checkpoint is its data, so to take one and to go back cost nothing until a command runs.

mod commands;
mod console;
mod inspection;
mod recovery;
mod tools;

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::{
    Call, Checkpoint, Environment, FINISH, Facts, Forking, Reply, Role, Schema, StateHash,
    kit::admit,
};

pub use self::{
    console::Console,
    tools::{BASH, PYTHON_REPL, code_of, tools},
};
use crate::{
    Fallible,
    facts::{Names, Snapshot},
    machine::State,
};

/// A new machine, a few commands, and the reading of their effects.
const FORK_SECONDS: f64 = 0.25;

pub struct World {
    schema: Arc<Schema>,
    pub state: Arc<State>,
    console: Console,
    names: Arc<Names>,
    /// Whether a service's check passed, by a hash of the service and of what it needs.
    checks: BTreeMap<u64, bool>,
}

impl World {
    pub fn new(schema: Arc<Schema>, state: State, console: Console) -> Self {
        Self {
            schema,
            state: Arc::new(state),
            console,
            names: Arc::default(),
            checks: BTreeMap::new(),
        }
    }

    /// Another world in another jail, which goes on from some state.
    pub fn fork(&self, state: State) -> Self {
        Self {
            checks: self.checks.clone(),
            ..Self::new(self.schema.clone(), state, self.console.another())
        }
    }

    fn state_mut(&mut self) -> &mut State {
        Arc::make_mut(&mut self.state)
    }
}

impl Environment for World {
    fn call(&mut self, call: &Call) -> Fallible<Reply> {
        let (name, role) = match admit(&self.schema.tools, |tool| tool, call) {
            Ok(tool) => (tool.name, tool.role),
            Err(why) => return Ok(Reply::refused(why)),
        };
        let call = &call.renamed(name);
        match (name, role) {
            (BASH | PYTHON_REPL, _) => self.run(call),
            (FINISH, _) => Ok(Reply::done("Done.")),
            (_, Role::Inspection) => Ok(inspection::inspect(&self.state, call)),
            (_, Role::Recovery) => self.recover(call),
            (_, Role::Action) => {
                let seconds = call.number("seconds").unwrap_or_default();
                self.idle(seconds).map(|()| Reply::done(format!("{seconds} s have passed.")))
            }
        }
    }

    fn idle(&mut self, seconds: f64) -> Fallible<()> {
        self.state_mut().pass(seconds);
        Ok(())
    }

    fn now(&self) -> f64 {
        self.state.seconds
    }

    fn facts(&mut self) -> Fallible<Arc<dyn Facts>> {
        Ok(Arc::new(Snapshot::new(self.state.clone(), self.names.clone())))
    }

    fn checkpoint(&mut self) -> Fallible<Checkpoint> {
        Ok(Checkpoint::new(self.state.clone()))
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Fallible<()> {
        self.state = checkpoint.state()?;
        Ok(())
    }

    /// Real programs read the clock and the kernel's random numbers.
    fn forking(&self) -> Forking {
        Forking::costing(FORK_SECONDS).nondeterministic()
    }

    fn state_hash(&mut self) -> Fallible<StateHash> {
        Ok(StateHash(self.state.hash()))
    }

    fn moves(&mut self, about: &[&str]) -> Fallible<Vec<Vec<Call>>> {
        Ok(recovery::moves(&self.state, about))
    }
}
