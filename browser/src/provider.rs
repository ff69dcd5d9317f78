//! The environment as the rest of Firedrill holds it.

use std::sync::{Arc, OnceLock};

use firedrill_contract::{Diagnostics, EnvironmentError, Provider, Sandbox, Schema, Source, Task};

use crate::{
    Settings, Visit,
    driver::{Fault, Outcome},
    facts,
    machine::Machine,
    scene::Scenery,
    setup::Stage,
    world::World,
};

/// The local web, and the browser that visits it. Nothing is started until a world is opened.
pub struct Web {
    pub(crate) schema: Arc<Schema>,
    pub(crate) scenery: Arc<Scenery>,
    settings: Settings,
    machine: OnceLock<Outcome<Arc<Machine>>>,
}

impl Web {
    /// Reads the scene files. One of them must describe the person who uses the browser.
    pub fn new(scenes: &[Source], settings: Settings) -> Result<Self, Diagnostics> {
        let scenery = Arc::new(Scenery::read(scenes)?);
        Ok(Self { schema: Arc::new(facts::schema()), scenery, settings, machine: OnceLock::new() })
    }

    /// Builds the world in which a task starts, for taking pictures of it.
    pub fn visit(&self, task: &Task, seed: u64) -> Result<Visit, EnvironmentError> {
        let stage = Stage::new(&self.scenery, &task.setup, seed).map_err(EnvironmentError)?;
        let machine = self.machine.get_or_init(|| Machine::start(&self.settings)).clone()?;
        Ok(Visit(World::open(machine.lease(), self.schema.clone(), Arc::new(stage))?))
    }
}

impl Provider for Web {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn open(&self, task: &Task, seed: u64) -> Result<Box<dyn Sandbox>, EnvironmentError> {
        Ok(Box::new(self.visit(task, seed)?.0))
    }
}

impl From<Fault> for EnvironmentError {
    fn from(fault: Fault) -> Self {
        Self(fault.to_string())
    }
}
