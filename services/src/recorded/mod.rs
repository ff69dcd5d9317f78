//! Recorded runs: an agent's calls and their replies, from a log.

mod effects;
mod log;
mod messages;
mod tools;
mod world;

use std::sync::{Arc, Mutex, PoisonError};

use firedrill_contract::{EnvironmentError, Provider, Sandbox, Schema, Task, kit::TakeTask};
use firedrill_input::{Diagnostics, Source};

pub(crate) use self::log::{Log, TELL};
pub use self::{effects::Effects, log::is_log};
use self::{tools::KnownTools, world::Playback};

/// The environment's name.
pub const RECORDED: &str = "recorded";

/// The recorded runs of one command. Logs declare no tools, so the schema is that of all the calls seen.
pub struct Recordings {
    effects: Effects,
    plain: Arc<Schema>,
    known: Mutex<KnownTools>,
}

impl Recordings {
    /// None so far.
    pub fn new(effects: Effects) -> Result<Self, EnvironmentError> {
        let known = KnownTools::new()?;
        Ok(Self { effects, plain: known.schema.clone(), known: Mutex::new(known) })
    }

    /// Hands over a task for each run in a file.
    pub fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        Log::each_in(source, problems, &mut |log, problems| {
            take(log.into_playback(&self.effects), problems);
        });
    }
}

impl Provider for Recordings {
    fn schema(&self) -> &Arc<Schema> {
        &self.plain
    }

    fn schema_for(&self, task: &Task) -> Result<Arc<Schema>, EnvironmentError> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner).add(task)
    }

    fn open(&self, task: &Task, _: u64) -> Result<Box<dyn Sandbox>, EnvironmentError> {
        Ok(Box::new(Playback::open(task)?))
    }
}
