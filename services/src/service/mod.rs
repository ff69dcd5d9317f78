//! Declared services: tools that a file describes, over tables of state.

mod canned;
mod cause;
mod compile;
mod file;
mod reply;
mod rows;
mod state;
mod suite;
mod tool;
mod world;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use firedrill_contract::{EnvironmentError, Field, Provider, Sandbox, Schema, Task};
use firedrill_input::{Diagnostics, Source};
use xxhash_rust::xxh3::Xxh3;

use self::{compile::Service, suite::Setup, world::ServiceWorld};
use crate::table::Layout;

/// The environment's name.
pub const SERVICES: &str = "services";
/// The name of the built-in services.
const OFFICE: &str = "office";

/// Makes the worlds of declared services. Each set of files is compiled once.
pub struct Services {
    office: fn() -> Vec<Source>,
    /// By a hash of a task's `services`.
    compiled: Mutex<BTreeMap<u128, Arc<Service>>>,
    office_schema: OnceLock<Arc<Schema>>,
}

impl Services {
    /// `office` gives the files of the built-in services, and is not called until they are needed.
    pub fn new(office: fn() -> Vec<Source>) -> Self {
        Self { office, compiled: Mutex::default(), office_schema: OnceLock::new() }
    }

    /// Some services as one. None stands for the office.
    fn service(&self, files: &[Option<(&str, &str)>]) -> Result<Arc<Service>, Diagnostics> {
        let mut hash = Xxh3::new();
        for file in files {
            hash.update(file.map_or(OFFICE, |(_, text)| text).as_bytes());
            hash.update(&[0]);
        }
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(service) = compiled.get(&hash.digest128()) {
            return Ok(service.clone());
        }
        let sources = files.iter().flat_map(|file| match file {
            Some((name, text)) => vec![Source::new(name, text)],
            None => (self.office)(),
        });
        let service = Arc::new(Service::compile(&sources.collect::<Vec<_>>())?);
        Ok(compiled.entry(hash.digest128()).or_insert(service).clone())
    }

    fn service_of(&self, task: &Task) -> Result<Arc<Service>, EnvironmentError> {
        self.service(&Setup::files_of(task))
            .map_err(|problems| EnvironmentError(problems.to_string()))
    }
}

impl Provider for Services {
    /// That of the office.
    fn schema(&self) -> &Arc<Schema> {
        self.office_schema.get_or_init(|| match self.service(&[None]) {
            Ok(office) => office.schema.clone(),
            // Each task that needs the office says what is wrong with it.
            Err(_) => Arc::new(Layout::default().schema(SERVICES, Vec::new(), Vec::new())),
        })
    }

    fn schema_for(&self, task: &Task) -> Result<Arc<Schema>, EnvironmentError> {
        Ok(self.service_of(task)?.schema.clone())
    }

    fn hidden_facts(&self) -> Vec<(usize, Field)> {
        self.service(&[None]).map(|office| office.start.layout.hidden_facts()).unwrap_or_default()
    }

    fn hidden_facts_for(&self, task: &Task) -> Vec<(usize, Field)> {
        self.service_of(task).map(|own| own.start.layout.hidden_facts()).unwrap_or_default()
    }

    fn open(&self, task: &Task, _: u64) -> Result<Box<dyn Sandbox>, EnvironmentError> {
        Ok(Box::new(ServiceWorld::open(self.service_of(task)?, task)?))
    }
}
