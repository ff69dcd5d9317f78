//! Worlds in Python. `firedrill_sandbox._serve` is the other side of the protocol.

mod description;
mod process;
mod suite;
mod world;

use std::{path::PathBuf, sync::Arc, time::Duration};

use firedrill_contract::{EnvironmentError, Provider, Sandbox, Schema, Task};
use firedrill_input::Source;
use serde_json::json;

use self::{
    description::{Description, RuleFile},
    process::Pool,
    world::RemoteWorld,
};
use crate::table::Layout;

/// The environment's name.
pub const PYTHON: &str = "python";

/// The class that the command line names. A task file never names one, since nothing in it may run.
pub struct PythonWorld {
    pool: Option<Pool>,
    description: Description,
    layout: Arc<Layout>,
    schema: Arc<Schema>,
}

impl PythonWorld {
    /// That of a command which names no class. It can open no task.
    pub fn unnamed() -> Self {
        let layout = Arc::new(Layout::default());
        let schema = Arc::new(layout.schema(PYTHON, Vec::new(), Vec::new()));
        Self { pool: None, description: Description::default(), layout, schema }
    }

    /// Has a Python load the class, and reads its tools and facts.
    pub fn start(
        python: PathBuf,
        class: &str,
        patience: Duration,
    ) -> Result<Self, EnvironmentError> {
        let pool = Pool::new(python, class.to_owned(), patience);
        let description: Description = pool.take()?.ask(json!({"op": "describe"}))?;
        let (layout, schema) = description.read().map_err(EnvironmentError)?;
        Ok(Self {
            pool: Some(pool),
            description,
            layout: Arc::new(layout),
            schema: Arc::new(schema),
        })
    }

    /// The rules that the class names. `pack` gives the files of a built-in pack.
    pub fn rules(&self, pack: impl Fn(&str) -> Vec<Source>) -> Vec<Source> {
        let read = |file: &RuleFile| match &file.text {
            Some(text) => vec![Source::new(&file.name, text)],
            None => pack(&file.name),
        };
        self.description.rules.iter().flat_map(read).collect()
    }

    fn pool_for(&self, task: &Task) -> Result<&Pool, EnvironmentError> {
        let wanted = task.setup["world"].as_str();
        let unnamed = || {
            let class = wanted
                .map_or("a world in Python".to_owned(), |own| format!("the Python world `{own}`"));
            EnvironmentError(format!("this task is played in {class}; name it with `--world`"))
        };
        self.pool
            .as_ref()
            .filter(|_| wanted.is_none_or(|own| own == self.description.name))
            .ok_or_else(unnamed)
    }
}

impl Provider for PythonWorld {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn schema_for(&self, task: &Task) -> Result<Arc<Schema>, EnvironmentError> {
        self.pool_for(task).map(|_| self.schema.clone())
    }

    fn open(&self, task: &Task, seed: u64) -> Result<Box<dyn Sandbox>, EnvironmentError> {
        Ok(Box::new(RemoteWorld::open(self, self.pool_for(task)?.take()?, task, seed)?))
    }
}
