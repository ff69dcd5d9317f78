//! An episode for a person at a prompt, who may go on after an incident and take calls back.

use firedrill_contract::{Call, Environment, Sandbox, Schema};
use firedrill_engine::{EnforceError, Recorder};
use firedrill_input::{Diagnostic, Source};
use firedrill_record::Event;

use crate::{Episode, episode::Progress, score::WatchedWorld};

impl Episode {
    /// Makes one call under enforcement, responds to any incident, and gives what happened.
    pub fn step(&mut self, call: &Call) -> Result<Vec<Event>, EnforceError> {
        self.enforcer.recorder = Recorder::default();
        let (before, hash) = (self.world.checkpoint()?, self.world.state_hash()?);
        self.earlier.push((
            before,
            self.enforcer.clone(),
            self.result.clone(),
            self.open_incident.clone(),
        ));
        if let Progress::Ends(_) = self.submit(std::slice::from_ref(call))? {
            self.respond_and_score()?;
        }
        let events = self.enforcer.recorder.events().to_vec();
        if self.incident.take().is_some() {
            // A later incident's cause is not to be sought in what this response has dealt with.
            let past = self.enforcer.past().clone();
            self.enforcer = self.setup.enforcer(&self.settings, &self.task);
            self.enforcer.roll_back(&past);
        } else if self.world.state_hash()? == hash {
            self.earlier.pop();
        }
        Ok(events)
    }

    /// Takes back the last [`step`](Self::step) that changed anything, with the response to it.
    /// Says whether there was one.
    pub fn undo(&mut self) -> Result<bool, EnforceError> {
        let Some((checkpoint, enforcer, result, open)) = self.earlier.pop() else {
            return Ok(false);
        };
        self.world.restore(&checkpoint)?;
        (self.enforcer, self.result, self.open_incident) = (enforcer, result, open);
        Ok(true)
    }

    /// Goes on in a saved world. Nothing before it can be undone.
    pub fn resume(&mut self, saved: &Source) -> Result<(), Diagnostic> {
        let (provider, world) = (&*self.setup.provider, self.setup.provider.resume(saved)?);
        self.world = WatchedWorld::round(world, provider, &self.task)
            .map_err(|why| Diagnostic::error(why.0))?;
        self.enforcer = self.setup.enforcer(&self.settings, &self.task);
        self.open_incident = None;
        self.earlier.clear();
        Ok(())
    }

    /// The environment's tools and facts.
    pub fn schema(&self) -> &Schema {
        self.setup.schema()
    }

    /// The world, with its oracle.
    pub fn world(&mut self) -> &mut dyn Sandbox {
        &mut self.world
    }
}
